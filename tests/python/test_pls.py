import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_equal
from sklearn.cross_decomposition import PLSRegression
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import overtone as ot
from overtone.models import PLS, PLSDA, MultiBlockPLS

every_algorithm = pytest.mark.parametrize(
    "algorithm", ["auto", "nipals", "simpls", "kernel", "wide_kernel"]
)
scaled_or_not = pytest.mark.parametrize("scale", [False, True])


def rmse(errors):
    return np.sqrt(np.mean(errors**2))


def oracle(count, scale=False):
    return PLSRegression(count, scale=scale, tol=1e-28, max_iter=5000)


@pytest.fixture(scope="module")
def responses(tecator):
    return np.column_stack([tecator.reference(name) for name in ("water", "fat", "protein")])


@every_algorithm
@scaled_or_not
def test_one_response_matches_scikit_learn(algorithm, scale, meat):
    X, y, X_test, _ = meat
    ours = PLS(12, algorithm=algorithm, scale=scale).fit(X, y)
    theirs = oracle(12, scale).fit(X, y)
    assert_allclose(ours.predict(X_test), theirs.predict(X_test), atol=1e-7 * y.std(), rtol=0)
    assert_allclose(X_test @ ours.coef_ + ours.intercept_, ours.predict(X_test), rtol=1e-9)
    ratios = abs(ours.transform(X_test) / theirs.transform(X_test))[:, :3]
    assert_allclose(ratios / (ratios[0] if algorithm == "simpls" else 1), 1)


@pytest.mark.parametrize("algorithm", ["auto", "nipals", "kernel", "wide_kernel"])
@scaled_or_not
def test_several_responses_match_scikit_learn(algorithm, scale, tecator, responses):
    X = tecator.X
    ours = PLS(8, algorithm=algorithm, scale=scale).fit(X, responses)
    assert_allclose(ours.predict(X), oracle(8, scale).fit(X, responses).predict(X), atol=1e-6)
    assert_allclose(X @ ours.coef_.T + ours.intercept_, ours.predict(X), rtol=1e-9)
    reference = PLS(8, scale=scale, device="scalar").fit(X, responses)
    assert_allclose(ours.x_weights_, reference.x_weights_, atol=1e-6)


# RMSEP at 5, 10 and 15 components from R's pls 2.8-1 and scikit-learn 1.9.
@every_algorithm
@pytest.mark.parametrize(
    ("target", "steps", "scale", "figures"),
    [
        ("water", [], False, [2.761112, 2.188438, 1.789225]),
        ("fat", [], False, [3.047834, 2.592311, 1.971828]),
        ("protein", [], False, [1.187720, 0.846510, 0.562085]),
        ("fat", [], True, [2.990280, 2.581214, 2.077149]),
        ("fat", [ot.create("pp_snv")], False, [2.033411, 2.093131, 2.086111]),
        ("fat", [ot.create("pp_savgol", deriv=2)], False, [2.693914, 2.052460, 1.965016]),
    ],
)
def test_tecator_figures(algorithm, target, steps, scale, figures, tecator):
    X, y = tecator.X, tecator.reference(target)
    for count, figure in zip([5, 10, 15], figures, strict=True):
        model = make_pipeline(*steps, PLS(count, algorithm=algorithm, scale=scale))
        predicted = model.fit(X[:172], y[:172]).predict(X[172:])
        assert rmse(predicted - y[172:]) == pytest.approx(figure, abs=6e-7)


@pytest.mark.parametrize(
    ("algorithm", "figures"),
    [("kernel", [3.049626, 2.605279, 1.940794]), ("simpls", [3.049558, 2.631242, 1.939503])],
)
def test_tecator_figures_for_three_responses(algorithm, figures, tecator, responses):
    for count, figure in zip([5, 10, 15], figures, strict=True):
        model = PLS(count, algorithm=algorithm).fit(tecator.X[:172], responses[:172])
        errors = model.predict(tecator.X[172:]) - responses[172:]
        assert rmse(errors[:, 1]) == pytest.approx(figure, abs=6e-7)


@pytest.mark.parametrize(
    ("file", "test_file", "target", "figures"),
    [
        ("gasoline.csv", None, "octane", [0.278033, 0.611641]),
        ("corn_m5.csv", None, "moisture", [0.054275, 0.020924, 0.012105]),
        ("corn_m5.csv", None, "oil", [0.126058, 0.054640, 0.046489]),
        ("corn_m5.csv", None, "protein", [0.221530, 0.135160, 0.091522]),
        ("corn_m5.csv", None, "starch", [0.518704, 0.323402, 0.177294]),
        ("corn_m5.csv", "corn_mp5.csv", "protein", [1.184289, 1.282111, 0.679229]),
        ("corn_m5.csv", "corn_mp6.csv", "protein", [1.408612, 1.350983, 0.813275]),
        ("nirsoil.csv.gz", None, "Nt", [0.823068, 0.724311, 0.712266]),
        ("nirsoil.csv.gz", None, "Ciso", [0.875995, 0.849084, 0.816302]),
        ("nirsoil.csv.gz", None, "CEC", [4.755920, 3.730109, 3.884999]),
    ],
)
def test_public_figures(file, test_file, target, figures, public):
    data = public(file)
    y = data.reference(target)
    corn = "set" not in data.table
    held = data.reference("id") % 4 == 0 if corn else np.array(data.labels("set")) == "test"
    train, test = ~held & ~np.isnan(y), held & ~np.isnan(y)
    for count, figure in zip([5, 10, 15], figures, strict=False):
        predicted = (
            PLS(count).fit(data.X[train], y[train]).predict(public(test_file or file).X[test])
        )
        assert rmse(predicted - y[test]) == pytest.approx(figure, abs=6e-7)


def test_gasoline_table_of_the_pls_vignette(public):
    data = public("gasoline.csv")
    X, y = data.X, data.reference("octane")
    curve = ot.cross_validate(X[:50], y[:50], folds=50, max_components=10).rmse[1:]
    published = [1.357, 0.2966, 0.2524, 0.2476, 0.2398, 0.2319, 0.2386, 0.2316, 0.2449, 0.2673]
    assert [float(f"{value:.4g}") for value in curve] == published
    tested = [rmse(PLS(a).fit(X[:50], y[:50]).predict(X[50:]) - y[50:]) for a in range(1, 11)]
    published = [1.1696, 0.2445, 0.2341, 0.3287, 0.2780, 0.2703, 0.3301, 0.3571, 0.4090, 0.6116]
    assert np.round(tested, 4).tolist() == published


def test_raman_figures(public):
    data = public("raman_tablets.csv.gz")
    curve = ot.cross_validate(data.X, data.reference("active"), np.arange(120) % 10).rmse
    assert_allclose(curve[[5, 10, 15]], [0.626913, 0.498241, 0.525397], atol=6e-7)


def test_mayonnaise_figures(public):
    data = public("mayonnaise.csv")
    oil, train = np.array(data.labels("oil_type")), np.array(data.labels("set")) == "train"
    models = [PLSDA(count).fit(data.X[train], oil[train]) for count in (5, 10, 15, 20)]
    assert [sum(m.predict(data.X[~train]) == oil[~train]) for m in models] == [27, 34, 40, 42]


@every_algorithm
@given(st.integers(4, 40), st.integers(1, 19), st.integers(0, 999))
def test_all_components_give_least_squares(algorithm, spare, channels, seed):
    random = np.random.default_rng(seed)
    X, y = random.normal(3, 1, (channels + spare, channels)), random.normal(size=channels + spare)
    model = PLS(channels, algorithm=algorithm).fit(X, y)
    assert_allclose(model.coef_, LinearRegression().fit(X, y).coef_, atol=1e-8)


@every_algorithm
@scaled_or_not
def test_stops_at_the_rank(algorithm, scale, tecator):
    amounts = np.random.default_rng(0).random((30, 3))
    X, y = amounts @ tecator.X[[0, 50, 100]], amounts[:, 0] + np.linspace(0, 0.01, 30)
    with pytest.warns(ot.OvertoneWarning, match="used 3 of the 4 components"):
        model = PLS(4, algorithm=algorithm, scale=scale).fit(X, y)
    assert model.n_components_ == 3
    assert_allclose(model.coef_, PLS(3, scale=scale).fit(X, y).coef_, atol=1e-6)


def test_components_are_capped_for_a_small_set(meat):
    with pytest.warns(ot.OvertoneWarning, match="used 4 of the 10 components"):
        assert PLS(10).fit(meat[0][:5], meat[1][:5]).transform(meat[2]).shape == (43, 4)


@every_algorithm
@scaled_or_not
def test_constant_response(algorithm, scale, meat):
    X, y, X_test, _ = meat
    model = PLS(5, algorithm=algorithm, scale=scale)
    alone = model.fit(X, y).predict(X_test)
    with pytest.warns(ot.OvertoneWarning, match="the response is constant"):
        assert_equal(model.fit(X, np.full(172, 0.1)).predict(X_test), 0.1)
    with pytest.warns(ot.OvertoneWarning, match="response 0 is constant"):
        both = model.fit(X, np.column_stack([np.full(172, 0.1), y])).predict(X_test)
    assert_equal(both[:, 0], 0.1)
    assert_allclose(both[:, 1], alone, atol=1e-7)


@every_algorithm
def test_autoscaling_gives_constant_channels_no_weight(algorithm, meat):
    X, y, _, _ = meat
    rounded = (0.1 + np.arange(172)) - np.arange(172.0)
    rounded = np.where(rounded > 0.1, np.nextafter(0.1, 1), 0.1)
    model = PLS(5, algorithm=algorithm, scale=True).fit(np.column_stack([0 * y + 7, rounded, X]), y)
    assert_equal(model.coef_[:2], 0)
    assert_allclose(model.coef_[2:], PLS(5, scale=True).fit(X, y).coef_, atol=1e-6)


@every_algorithm
def test_tied_responses_are_solved_directly(algorithm):
    X = np.linalg.qr(np.column_stack([np.ones(20), np.random.default_rng(0).random((20, 5))]))[0]
    Y = X[:, 1:3] * [1, 1 + 1e-9]
    model = PLS(2, algorithm=algorithm).fit(X[:, 1:], Y)
    assert_allclose(model.predict(X[:, 1:]), Y, atol=1e-12)
    assert abs(model.x_weights_[1, 0]) == pytest.approx(1, abs=1e-6)


@scaled_or_not
def test_explained_variance_and_residuals_use_the_scaling_of_the_fit(scale, tecator, responses):
    X, model = tecator.X, PLS(4, scale=scale).fit(tecator.X, responses)
    scores = model.transform(X)
    for block, ratios in (X, model.x_variance_ratio_), (responses, model.y_variance_ratio_):
        scaled = (block - block.mean(0)) / (block.std(0, ddof=1) if scale else 1)
        fitted = [np.outer(t, t @ scaled) / (t @ t) for t in scores.T]
        assert_allclose(ratios, [np.sum(part**2) / np.sum(scaled**2) for part in fitted])
        if block is X:
            assert_allclose(model.q_residuals(X), np.sum((scaled - sum(fitted)) ** 2, 1), rtol=1e-6)


def test_shapes_follow_the_response_and_pipelines_get_x_scores(meat):
    X, y, X_test, _ = meat
    assert PLS(3).fit(X, y).predict(X_test[:1]).shape == (1,)
    assert PLS(3).fit(X, y[:, None]).predict(X_test).shape == (43, 1)
    chained = make_pipeline(PLS(3), LinearRegression()).fit(X, y)
    assert_allclose(chained.predict(X_test), PLS(3).fit(X, y).predict(X_test))


@every_algorithm
@scaled_or_not
def test_weights_repeat_or_drop_rows(algorithm, scale, meat):
    X, y, X_test, _ = meat
    weights = np.arange(172) % 3
    weighted = PLS(6, algorithm=algorithm, scale=scale).fit(X, y, sample_weight=weights)
    repeated = oracle(6, scale).fit(X.repeat(weights, axis=0), y.repeat(weights))
    assert_allclose(weighted.predict(X_test), repeated.predict(X_test), atol=1e-6)


def test_missing_response_is_named(tecator, responses):
    broken = responses.copy()
    broken[5, 2] = np.nan
    with pytest.raises(ValueError, match=r"y has a missing value.*sample 5, column 2"):
        PLS().fit(tecator.X, broken)


def test_parallel_grid_search(meat):
    X, y, _, _ = meat
    pipeline = make_pipeline(ot.preprocess.MSC(), PLS())
    grid = {"pls__n_components": [2, 9]}
    scores = [
        GridSearchCV(pipeline, grid, cv=ot.split.VenetianBlinds(), n_jobs=jobs)
        .fit(X, y)
        .cv_results_
        for jobs in (1, -1)
    ]
    assert_equal(scores[0]["mean_test_score"], scores[1]["mean_test_score"])


def test_discriminant_is_pls_on_indicators(meat):
    X, fat, X_test, _ = meat
    labels = np.array(["b", "c", "a"])[np.digitize(fat, [10, 25])]
    model = PLSDA(6).fit(X, labels)
    expected = oracle(6).fit(X, labels[:, None] == model.classes_).predict(X_test)
    assert_allclose(model.decision_function(X_test), expected, atol=1e-7)
    assert_equal(model.predict(X_test), model.classes_[expected.argmax(1)])


@pytest.mark.parametrize("scaling", ["sqrt_width", "frobenius", "none"])
def test_multi_block_is_pls_on_the_scaled_blocks(scaling, meat):
    X, y, _, _ = meat
    blocks = [X[:, :20] - X[:, :20].mean(0), 50 * (X[:, 20:] - X[:, 20:].mean(0))]
    size = {"sqrt_width": lambda b: np.sqrt(b.shape[1]), "frobenius": np.linalg.norm}
    scaled = np.hstack([block / size.get(scaling, lambda _: 1)(block) for block in blocks])
    expected = oracle(4).fit(scaled, y)
    model = MultiBlockPLS(4, block_scaling=scaling).fit(blocks, y)
    assert_allclose(model.predict(blocks), expected.predict(scaled), atol=1e-7)
    assert_allclose(model.block_importances_[0], np.sum(expected.x_weights_[:20] ** 2, 0))
    assert_allclose(model.block_importances_.sum(0), 1)
    super_scores = np.sum(model.block_scores(blocks) * np.sqrt(model.block_importances_), axis=1)
    assert_allclose(super_scores, model.transform(blocks), atol=1e-9)
    by_range = MultiBlockPLS(4, blocks=[(0, 20), (20, 100)], block_scaling=scaling)
    assert_equal(by_range.fit(np.hstack(blocks), y).coef_, model.coef_)


@pytest.mark.parametrize(
    ("blocks", "message"),
    [([30, 60], "add up to 90"), ([(0, 50), (40, 100)], "overlap"), ([100, 0], "empty")],
)
def test_bad_blocks(blocks, message, meat):
    with pytest.raises(ValueError, match=message):
        MultiBlockPLS(blocks=blocks).fit(*meat[:2])


def test_blocks_in_another_order_are_refused(meat):
    X, y, _, _ = meat
    with pytest.raises(ValueError, match=r"widths \[70, 30\]"):
        MultiBlockPLS(blocks=[30, 70]).fit(X, y).predict([X[:, 30:], X[:, :30]])
    frame = pd.DataFrame(X).add_prefix("band ")
    first, second = frame.iloc[:, :50], frame.iloc[:, 50:]
    model = MultiBlockPLS().fit([first, second], y)
    assert_equal(model.predict([first.iloc[:, ::-1], second]), model.predict(X))
    with pytest.raises(ValueError, match="lacks 50 of the columns"):
        model.predict([second, first])


def test_dataset_serves_as_x(tecator):
    fat = tecator.reference("fat")
    assert_equal(
        PLS().fit(tecator, fat).predict(tecator), PLS().fit(tecator.X, fat).predict(tecator.X)
    )
