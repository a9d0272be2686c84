"""The calibration search for classes."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_equal
from scipy.special import softmax
from sklearn import metrics
from sklearn.cross_decomposition import PLSRegression

import overtone as ot


@pytest.fixture(scope="module")
def model(grades):
    return ot.calibrate(*grades[:2], target="grade")


@pytest.fixture(scope="module")
def jars(public):
    data = public("mayonnaise.csv")
    return data.X, *(np.array(data.labels(name)) for name in ("oil_type", "sample", "set"))


def test_mayonnaise(jars):
    X, oil, sample, part = jars
    train = part == "train"
    model = ot.calibrate(X[train], oil[train].astype(int), groups=sample[train], classes=True)
    assert (model.predict(X[~train]) == oil[~train].astype(int)).sum() >= 40
    assert all(len(set(model.fold_ids[sample[train] == name])) == 1 for name in sample[train])


def test_an_oil_that_it_never_saw_is_none_of_these(jars):
    X, oil, sample, part = jars
    known = oil != "4"
    train = known & (part == "train")
    model = ot.calibrate(X[train], oil[train], groups=sample[train], classes=True)
    assert model.assess(X[~known]).none_of_these.mean() > 0.8
    assert model.assess(X[known & ~train]).none_of_these.mean() < 0.2


def test_outer_loop_is_pls_and_a_discriminant_that_never_saw_the_fold(distinct_meat):
    X, y = distinct_meat[0][:, ::15], np.digitize(distinct_meat[1], [10, 25])
    model = ot.calibrate(X, y, classes=True, preprocess="none", folds=4, max_components=5)
    Y, folds = np.eye(3)[y], model.fold_ids

    def predicted(count, train, test):
        pls = PLSRegression(count, scale=False, tol=1e-20, max_iter=10000)
        return pls.fit(X[train], Y[train]).predict(X[test])

    for fold in range(4):
        train = folds != fold
        inner = np.zeros((5, *Y.shape))
        for count, other in np.ndindex(5, 4):
            inner[count, folds == other] = predicted(
                count + 1, train & (folds != other), folds == other
            )
        best = ((inner - Y)[:, train] ** 2).sum(axis=(1, 2)).argmin()
        means = np.array([inner[best, train & (y == k)].mean(0) for k in range(3)])
        gaps = (inner[best] - means[y])[train]
        within = gaps.T @ gaps / (train.sum() - 3)
        within += (1e-3 * within.trace() / 3 + 1e-8) * np.eye(3)
        away = predicted(best + 1, train, ~train)[:, None] - means
        squares = np.einsum("ika,ab,ikb->ik", away, np.linalg.inv(within), away)
        expected = softmax(np.log(Y[train].mean(0)) - squares / 2, axis=1)
        assert_allclose(model.held_out_probabilities[~train], expected, atol=1e-4)


def test_rates_are_those_of_scikit_learn(model):
    pair = model.reference, model.held_out
    assert_equal(model.confusion, metrics.confusion_matrix(*pair))
    assert model.expected_accuracy == pytest.approx(metrics.accuracy_score(*pair))
    assert_allclose(model.sensitivity, metrics.recall_score(*pair, average=None))
    assert_allclose(model.precision, metrics.precision_score(*pair, average=None))
    others = metrics.multilabel_confusion_matrix(*pair)[:, 0]
    assert_allclose(model.specificity, others[:, 0] / others.sum(1))


def test_predictions_and_flags(model, grades):
    _, _, new, labels = grades
    result = model.assess(new)
    assert_equal(result.label, model.predict(new))
    assert_allclose(result.probabilities.sum(1), 1)
    assert (result.label == labels).mean() > 0.85
    assert result.none_of_these.mean() < 0.15
    assert model.assess(new[:, ::-1]).none_of_these.all()
    with pytest.raises(ValueError, match="level must be"):
        model.assess(new, 95)


def test_saving_and_pickling(model, grades, tmp_path):
    model.save(tmp_path / "grade.ovt")
    for copy in ot.load(tmp_path / "grade.ovt"), pickle.loads(pickle.dumps(model)):
        assert_equal(vars(copy.assess(grades[2])), vars(model.assess(grades[2])))
        assert repr(copy) == repr(model)


def test_the_order_of_rows_and_the_container_do_not_matter(model, grades):
    X, labels, new, _ = grades
    other = ot.calibrate(X[::-1], pd.Series(labels[::-1], dtype="category"))
    assert_allclose(other.predict_proba(new), model.predict_proba(new), atol=1e-3)


def test_steps_that_learn_and_repeats(grades):
    model = ot.calibrate(*grades[:2], preprocess=["msc", "snv"], folds=4, repeats=2)
    assert {recipe.preprocessing for recipe in model.recipes if recipe.weight} == {"msc", "snv"}
    assert model.expected_accuracy == pytest.approx(model.repeat_accuracy.mean())
    assert (model.predict(grades[2]) == grades[3]).mean() > 0.85


def test_random_labels_are_not_flattered(distinct_meat):
    X, accuracies = distinct_meat[0][:60], []
    for seed in range(20):
        labels = np.random.default_rng(seed).permutation(["a", "b"] * 30)
        with pytest.warns(ot.OvertoneWarning, match="cannot be told apart"):
            accuracies.append(ot.calibrate(X, labels, folds=5, max_components=8).expected_accuracy)
    assert np.mean(accuracies) < 0.55


def test_a_wrong_label_is_a_suspect(distinct_meat):
    X, fat = distinct_meat
    labels = np.where(fat > 18, "rich", "lean")
    labels[fat.argmax()] = "lean"
    assert ot.calibrate(X, labels).suspects[0].row == fat.argmax()


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["a"] * 60, "only one class, 'a'"),
        (["a"] * 59 + ["b"], "class 'b' has only one sample"),
        (["a", "b"] * 29 + ["a", None], "missing value .* at sample 59"),
        (["a", "b"] * 29 + ["a", ""], "empty label at sample 59"),
        (["a", "b"] * 29 + ["a", np.nan], "missing value .* at sample 59"),
        (["a", "b", "b "] * 20, "'b ' is nearly 'b'"),
        ([f"c{i}" for i in range(60)], "at most 50 classes"),
        (["1.5", "2.5"] * 29 + ["3", "n.d."], "real numbers.*n.d."),
    ],
)
def test_unusable_labels_are_named(labels, message, distinct_meat):
    with pytest.raises(ValueError, match=message):
        ot.calibrate(distinct_meat[0][:60], labels)


@pytest.mark.filterwarnings("ignore::overtone.OvertoneWarning")
def test_numbers_stay_numbers_unless_asked(distinct_meat):
    X, rich = distinct_meat[0][:40], distinct_meat[1][:40] > 15
    for y in rich, rich.astype(int), rich.astype(int).astype(str):
        assert type(ot.calibrate(X, y, folds=3)) is ot.Calibration
        assert ot.calibrate(X, y, folds=3, classes=True).predict(X).dtype.kind == y.dtype.kind


def test_report_keeps_labels_as_text(grades, tmp_path):
    X, labels, new, known = grades
    model = ot.calibrate(X, np.char.add("<b>", labels), folds=3)
    model.report(tmp_path / "r.html", test=(new, np.char.add("<b>", ["odd", *known[1:]])))
    page = (tmp_path / "r.html").read_text()
    assert "&lt;b&gt;lean" in page
    assert "<b>lean" not in page
    assert "1 test samples are of classes that the model does not know" in page


@pytest.mark.parametrize("seed", range(3))
def test_repeated_scans_without_groups_are_noticed(seed, jars):
    X, _, sample, _ = jars
    labels = np.random.default_rng(seed).choice(["a", "b"], 54)[
        np.unique(sample, return_inverse=True)[1]
    ]
    with pytest.warns(ot.OvertoneWarning) as raised:
        ot.calibrate(X, labels, folds=4, preprocess="snv")
    assert any("near-identical" in str(entry.message) for entry in raised)
