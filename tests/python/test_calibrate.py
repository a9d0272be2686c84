"""The search and its outer loop."""

import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal
from scipy.signal import savgol_filter
from scipy.stats import zscore
from sklearn.cross_decomposition import PLSRegression

import overtone as ot


def quietly(*arguments, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ot.OvertoneWarning)
        return ot.calibrate(*arguments, **options)


def candidates(X):
    """The documented search space, for fewer than 93 channels."""
    p = X.shape[1]
    regions = [(0, 4), (0, 2), (1, 3), (2, 4), (0, 1), (1, 2), (2, 3), (3, 4)]
    for start in X, zscore(X, axis=1, ddof=1):
        filtered = [
            savgol_filter(start, w, 2, deriv=d) for d in (1, 2) for w in (7, 15) if 3 * w <= p
        ]
        for prepared in start, *filtered:
            for first, last in regions:
                yield prepared[:, p * first // 4 : p * last // 4]


def paths(X, y, train, test, count):
    model = PLSRegression(count, scale=False).fit(X[train], y[train])
    parts = model.transform(X[test]) * model.y_loadings_[0]
    return y[train].mean() + np.cumsum(np.column_stack([np.zeros(test.sum()), parts]), axis=1)


def search(spaces, y, folds, test, count, power):
    """Chooses and fits on the rows outside `test`, and predicts those in it."""
    errors, predictions = [], []
    for X in spaces:
        inner = [(~test & (folds != f), folds == f) for f in np.unique(folds[~test])]
        curve = sum(np.sum((paths(X, y, a, b, count) - y[b, None]) ** 2, 0) for a, b in inner)
        errors.append(np.sqrt(curve.min()))
        predictions.append(paths(X, y, ~test, test, count)[:, curve.argmin()])
    return np.average(predictions, axis=0, weights=(min(errors) / np.array(errors)) ** power)


@pytest.mark.parametrize(("strategy", "power"), [("blend", 16), ("best", np.inf)])
def test_whole_search_matches_scikit_learn(strategy, power, distinct_meat):
    X, y = distinct_meat[0][:70, ::3], distinct_meat[1][:70]
    ours = quietly(X[:60], y[:60], strategy=strategy, folds=3, max_components=4, linear_only=True)
    spaces, folds = list(candidates(X)), np.r_[ours.fold_ids, [-1] * 10]
    assert len(ours.recipes) == len(spaces)
    assert_allclose(ours.predict(X[60:]), search(spaces, y, folds, folds == -1, 4, power), 1e-6)

    spaces, y, folds = [space[:60] for space in spaces], y[:60], folds[:60]
    for fold in range(3):
        test = folds == fold
        assert_allclose(ours.held_out[test], search(spaces, y, folds, test, 4, power), 1e-6)
        assert_allclose(ours.plain_held_out[test], search(spaces[:1], y, folds, test, 4, 1), 1e-6)
    assert ours.expected_rmse == pytest.approx(np.sqrt(np.mean((ours.held_out - y) ** 2)))
    assert ours.plain_rmse == pytest.approx(np.sqrt(np.mean((ours.plain_held_out - y) ** 2)))


def test_tecator(meat, tecator):
    X, y, X_test, y_test = meat
    model = ot.calibrate(X, y, tecator.wavelengths, linear_only=True)
    rmsep = ot.prediction_statistics(y_test, model.predict(X_test)).rmsep
    assert model.predictable
    assert model.expected_rmse < 0.9 * model.plain_rmse
    assert rmsep == pytest.approx(model.expected_rmse, rel=0.25)
    assert len(model.recipes) == 112
    assert sum(recipe.weight for recipe in model.recipes) == pytest.approx(1)
    by_hand = X_test @ model.coefficients["raw"] + model.intercept
    by_hand += zscore(X_test, axis=1, ddof=1) @ model.coefficients["snv"]
    assert_allclose(model.predict(X_test), by_hand, atol=1e-8)


def test_exact_copies_and_groups_share_a_fold(tecator):
    groups = np.arange(215) // 2
    model = quietly(tecator, tecator.reference("fat"), groups=groups, max_components=3)
    copies = np.unique(tecator.X, axis=0, return_inverse=True)[1].ravel()
    for labels in groups, copies:
        assert all(len(set(model.fold_ids[labels == label])) == 1 for label in labels)
    assert ot.calibrate(tecator, tecator.reference("fat")).duplicates == 22


def test_row_order_and_threads_do_not_matter(meat):
    X, y, X_test, _ = meat
    first = ot.calibrate(X, y, device="cpu")
    order = np.random.default_rng(0).permutation(172)
    shuffled = ot.calibrate(X[order], y[order])
    assert_equal(shuffled.fold_ids, first.fold_ids[order])
    assert_allclose(shuffled.predict(X_test), first.predict(X_test), atol=1e-4)
    try:
        ot.set_num_threads(5)
        assert_equal(ot.calibrate(X, y, device="cpu").predict(X_test), first.predict(X_test))
    finally:
        ot.set_num_threads(None)


def test_repeats_give_the_spread_and_the_seed_is_recorded(meat):
    model = ot.calibrate(*meat[:2], repeats=3, random_state=7)
    assert len(set(model.repeat_rmse)) == 3
    assert model.expected_rmse == pytest.approx(np.sqrt(np.mean(model.repeat_rmse**2)))
    assert model.random_state == 7
    assert model.repeat_rmse[0] == ot.calibrate(*meat[:2], random_state=7).expected_rmse


@pytest.mark.parametrize("rows", [12, 40, 193])
def test_pure_noise_is_not_predictable(rows, distinct_meat):
    for seed in range(5):
        noise = np.random.default_rng(seed).normal(size=rows)
        model = quietly(distinct_meat[0][:rows], noise)
        assert not model.predictable
        assert any("not predictable" in note for note in model.notes)
        assert model.expected_rmse > model.recipes[0].rmsecv


def test_constant_response(meat):
    with pytest.warns(ot.OvertoneWarning, match="constant"):
        model = ot.calibrate(meat[0], np.full(172, 0.1))
    result = model.assess(meat[2])
    assert_allclose([result.lower, result.value, result.upper], 0.1)
    assert not model.predictable


@pytest.mark.parametrize(("rows", "groups"), [(12, None), (60, np.arange(60) % 3)])
def test_small_set_shrinks_the_search_and_says_so(rows, groups, mixtures):
    with pytest.warns(ot.OvertoneWarning, match="estimate is rough"):
        model = ot.calibrate(*mixtures(rows), groups=groups)
    assert len(model.recipes) == 14
    assert model.predictable


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (7, {}, "at least 8 different samples; got 7"),
        (40, {"groups": np.arange(40) % 2}, "at least 3 groups; got 2"),
        (40, {"groups": np.arange(40) % 4, "folds": 5}, "5 folds from 4 group"),
        (40, {"groups": ["a", None] * 20}, "groups has a missing value"),
        (40, {"folds": 21}, "folds must be from 3 to 20"),
        (40, {"strategy": "all"}, "strategy must be one of"),
        (40, {"repeats": 10**6}, "repeats must be from 1 to 100"),
        (40, {"wavelengths": [1, 2]}, "wavelengths has 2 values"),
        (40, {"y": np.ones((40, 2, 2))}, "one or two dimensions"),
        (40, {"y": [np.nan] * 40}, "y has a missing value"),
        (40, {"y": ["fat"] * 40, "classes": False}, "y must be an array of real numbers"),
        (40, {"ids": ["a"]}, "ids has 1 samples"),
    ],
)
def test_bad_request_is_refused(rows, options, message, mixtures):
    X, y = mixtures(rows)
    with pytest.raises(ValueError, match=message):
        ot.calibrate(**{"X": X, "y": y} | options)


@pytest.mark.parametrize("channels", [1, 2, 9, 25])
def test_few_channels(channels, mixtures):
    X, y = mixtures(200)
    X = X[:, 10 : 10 + channels]
    model = quietly(X[:150], y[:150])
    assert model.predictable
    assert model.assess(X[150:]).in_domain.mean() > 0.8


@pytest.mark.parametrize(("x_unit", "y_unit"), [(1e-12, 1e15), (1e9, 1e-12)])
def test_units_do_not_matter(x_unit, y_unit, mixtures):
    X, y = mixtures(80)
    plain = ot.calibrate(X[:60], y[:60]).assess(X[60:])
    scaled = ot.calibrate(x_unit * X[:60], y_unit * y[:60]).assess(x_unit * X[60:])
    assert_allclose(scaled.upper / y_unit, plain.upper, rtol=1e-6)
    assert_equal(scaled.in_domain, plain.in_domain)


def test_uneven_axis_is_resampled_within_the_model(meat):
    X, y, X_test, _ = meat
    axis = 1e7 / np.arange(850, 1050, 2)
    with pytest.warns(ot.OvertoneWarning, match="resampled"):
        model = ot.calibrate(X, y**2, axis, strategy="best", max_components=2, linear_only=True)
    best = model.recipes[0]
    window, deriv = map(
        int, "".join(c for c in best.preprocessing if c in "0123456789,").split(",")
    )
    rows = np.r_[X, X_test]
    rows = zscore(rows, axis=1, ddof=1) if best.preprocessing.startswith("snv") else rows
    even = [np.interp(-np.linspace(axis[0], axis[-1], 100), -axis, row) for row in rows]
    seen = savgol_filter(even, window, 2, deriv=deriv)[:, best.start : best.end]
    expected = PLSRegression(best.n_components, scale=False).fit(seen[:172], y**2)
    assert_allclose(model.predict(X_test), expected.predict(seen[172:]), rtol=1e-6)


@pytest.mark.parametrize("row", [3, 44, 120])
def test_value_typed_ten_times_too_large_heads_the_suspects(row, distinct_meat):
    X, y = distinct_meat[0], distinct_meat[1].copy()
    y[row] *= 10
    model = quietly(X, y, ids=[f"meat {i}" for i in range(193)])
    assert model.suspects[0].id == f"meat {row}"
    assert_equal(model.reference, y)


def test_spoiled_spectrum_is_a_suspect(mixtures):
    X, y = mixtures(100)
    X[8, 110] += 1
    suspects = ot.calibrate(X, y).suspects
    assert [suspect.row for suspect in suspects if "spectrum" in suspect.reason] == [8]


def test_response_that_follows_the_batch_is_noticed(mixtures):
    random = np.random.default_rng(0)
    batch = np.arange(100) // 20
    X = mixtures(100)[0] + random.normal(0, 0.02, (5, 120))[batch]
    y = random.normal(size=5)[batch] + random.normal(0, 0.1, 100)
    assert any("measuring order or batch" in note for note in quietly(X, y).notes)
    assert not quietly(X, y, groups=batch).predictable


def test_batches_of_raman_tablets_are_noticed(public):
    data = public("raman_tablets.csv.gz")
    with pytest.warns(ot.OvertoneWarning, match="measuring order or batch"):
        ot.calibrate(data, data.reference("active"))


def test_copies_that_would_join_all_the_groups_are_named(tecator):
    batch = np.arange(215) // 43
    model = quietly(tecator, tecator.reference("fat"), groups=batch)
    assert len(set(zip(batch, model.fold_ids, strict=True))) == len(set(model.fold_ids)) == 5
    assert any("exact copies of one in another group" in note for note in model.notes)


def test_noise_shared_within_groups_is_not_predictable(distinct_meat):
    group = np.arange(40) // 8
    for seed in range(20):
        random = np.random.default_rng(seed)
        X = distinct_meat[0][5 * seed + group] + random.normal(0, 1e-4, (40, 100))
        y = random.normal(size=5)[group] + random.normal(0, 0.01, 40)
        assert not quietly(X, y, groups=group).predictable


@pytest.mark.parametrize("scans", [2, 3, 12])
def test_repeated_scans_are_noticed_unless_grouped(scans, distinct_meat):
    random = np.random.default_rng(0)
    sample = random.permutation(np.arange(30 * scans) // scans)
    X = distinct_meat[0][sample] + random.normal(0, 1e-5, (len(sample), 100))
    y = random.normal(size=30)[sample] + random.normal(0, 0.01, len(sample))
    assert any("near-identical" in note for note in quietly(X, y).notes)
    grouped = quietly(X, y, groups=sample)
    assert not any("near-identical" in note for note in grouped.notes)
    assert grouped.expected_rmse > 0.8 * grouped.mean_rmse
    assert not quietly(X, y, groups=sample, linear_only=True).predictable


def test_progress_is_reported_and_its_exception_stops_the_work(mixtures):
    seen = []
    ot.calibrate(*mixtures(50), progress=lambda task, fraction: seen.append(fraction))
    assert seen == sorted(seen)
    assert (seen[0], seen[-1]) == (0, 1)
    with pytest.raises(ZeroDivisionError):
        ot.calibrate(*mixtures(50), progress=lambda task, fraction: 1 / 0)
