"""score_subsets, cross_validate, and the selector built on them."""

import warnings
from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal
from scipy.stats import linregress
from sklearn.cross_decomposition import PLSRegression
from sklearn.metrics import r2_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline

import overtone as ot
from overtone.preprocess import MSC, SNV, Crop, SavitzkyGolay
from overtone.select import SynergyIntervalPLS

# Tecator holds some spectra twice.
pytestmark = pytest.mark.filterwarnings("ignore:About .* near-identical")

UNEQUAL_FOLDS = np.minimum(np.arange(172) % 7, 3)
MASKS = np.random.default_rng(0).random((40, 100)) < np.linspace(0.15, 1, 40)[:, None]


def held_out(X, y, folds, count, *steps, scale=False):
    model = make_pipeline(*steps, PLSRegression(count, scale=scale, tol=1e-28, max_iter=5000))
    return cross_val_predict(model, X, y, cv=PredefinedSplit(folds))


def rmsecv(X, y, folds, count):
    return np.sqrt(np.mean((held_out(X, y, folds, count) - y) ** 2))


@pytest.mark.parametrize("device", ["auto", "cpu", "scalar"])
def test_scores_are_pooled_errors_of_refitted_models(device, meat):
    X, y, _, _ = meat
    scores = ot.score_subsets(X, y, MASKS, folds=UNEQUAL_FOLDS, max_components=9, device=device)
    assert scores.shape == (40, 9)
    for row, count in (0, 1), (11, 9), (39, 6):
        expected = rmsecv(X[:, MASKS[row]], y, UNEQUAL_FOLDS, count)
        assert scores[row, count - 1] == pytest.approx(expected, rel=1e-8)


def test_score_does_not_depend_on_the_other_subsets(meat):
    X, y, _, _ = meat
    together = ot.score_subsets(X, y, MASKS, device="cpu")
    assert_equal(ot.score_subsets(X, y, MASKS[17:18], device="cpu"), together[17:18])
    assert_equal(ot.score_subsets(X, y, MASKS[::-1].astype(int), device="cpu"), together[::-1])
    assert ot.score_subsets(X, y, MASKS[:0]).shape == (0, 15)


def test_narrow_subset_repeats_its_last_score(meat):
    X, y, _, _ = meat
    [curve] = ot.score_subsets(X, y, [np.arange(100) % 40 == 0], UNEQUAL_FOLDS, 200)
    assert_allclose(curve[2:], rmsecv(X[:, ::40], y, UNEQUAL_FOLDS, 3))


def test_weights_repeat_rows_in_fits_and_errors(meat):
    X, y, _, _ = meat
    weights = np.arange(172) % 3
    repeated = [values.repeat(weights, axis=0) for values in (X, y, UNEQUAL_FOLDS)]
    expected = ot.score_subsets(*repeated[:2], MASKS, repeated[2], 8)
    assert_allclose(
        ot.score_subsets(X, y, MASKS, UNEQUAL_FOLDS, 8, sample_weight=weights), expected
    )
    curve = ot.cross_validate(X, y, UNEQUAL_FOLDS, 8, sample_weight=weights).rmse
    assert_allclose(curve[1:], expected[-1])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"masks": np.vstack([MASKS[:2], 0 * MASKS[:1]])}, "subset 2 has no channels"),
        ({"masks": MASKS[:, 1:]}, "99 columns, but X has 100"),
        ({"masks": [np.arange(100)]}, "booleans"),
        ({"masks": MASKS[0]}, "a row for each subset"),
        ({"folds": 173}, "173 folds from 172 sample"),
        ({"folds": np.zeros(172)}, "at least 2 folds"),
        ({"folds": UNEQUAL_FOLDS[1:]}, "cover 171 samples"),
        ({"folds": 5, "groups": np.arange(172) % 3}, "5 folds from 3 group"),
        ({"folds": UNEQUAL_FOLDS, "groups": np.arange(172) // 2}, "one group but in different"),
        ({"folds": UNEQUAL_FOLDS, "sample_weight": UNEQUAL_FOLDS == 0}, "weight of zero"),
        ({"max_components": 0}, "max_components"),
        ({"max_components": 10**12}, "max_components"),
        ({"y": np.zeros(5)}, "y has 5 samples"),
        ({"device": "gpu"}, "device must be one of"),
    ],
)
def test_bad_request_is_refused(changes, message, meat):
    with pytest.raises(ValueError, match=message):
        ot.score_subsets(**{"X": meat[0], "y": meat[1], "masks": MASKS} | changes)


@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize(
    "steps",
    [[], [SNV(), Crop(5)], [SavitzkyGolay(deriv=1), MSC()], [SynergyIntervalPLS(4, n_intervals=5)]],
)
def test_learned_steps_are_refitted_in_every_fold(steps, scale, meat):
    X, y, _, _ = meat
    result = ot.cross_validate(X, y, UNEQUAL_FOLDS, 6, steps=steps, scale=scale)
    expected = held_out(X, y, UNEQUAL_FOLDS, 6, *steps, scale=scale)
    assert_allclose(result.predictions[:, 6], expected, atol=1e-6)
    assert_allclose(result.rmse, np.sqrt(np.mean((result.predictions - y[:, None]) ** 2, axis=0)))


def test_filters_and_augmenters_touch_training_rows_only(meat):
    X, y, _, _ = meat
    leverage, mixup = ot.outliers.LeverageFilter(n_components=4), ot.augment.Mixup()
    result = ot.cross_validate(X, y, UNEQUAL_FOLDS, 5, steps=[leverage, mixup])
    train = np.flatnonzero(UNEQUAL_FOLDS != 1)
    train = train[leverage.fit(X[train]).mask(X[train])]
    extra = mixup.augment(X[train], y[train])
    model = PLSRegression(5, scale=False).fit(np.r_[X[train], extra.X], np.r_[y[train], extra.y])
    assert_allclose(result.predictions[UNEQUAL_FOLDS == 1, 5], model.predict(X[UNEQUAL_FOLDS == 1]))


def test_axis_is_carried_through_the_steps(meat, tecator):
    X, y, _, _ = meat
    by_axis = [Crop(20), SNV(), SavitzkyGolay(), Crop(ranges=(900, 950))]
    by_place = [Crop(20), SNV(), SavitzkyGolay(), Crop(5, end=31)]
    curves = [
        ot.cross_validate(X, y, 4, 5, steps=steps, wavelengths=tecator.wavelengths).rmse
        for steps in (by_axis, by_place)
    ]
    assert_equal(*curves)


def test_copies_across_folds_are_noticed(distinct_meat):
    sample = np.arange(120) // 3
    X, y = distinct_meat[0][sample], distinct_meat[1][sample]
    with pytest.warns(ot.OvertoneWarning, match="near-identical"):
        ot.cross_validate(X, y, 10)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        ot.cross_validate(X, y, 10, groups=sample)


def test_folds_from_a_splitter(meat):
    X, y, _, _ = meat
    assert_equal(ot.cross_validate(X, y, ot.split.VenetianBlinds(4)).fold_ids, np.arange(172) % 4)
    with pytest.raises(ValueError, match="each sample once"):
        ot.cross_validate(X, y, ot.split.KennardStone())


def test_several_responses(meat):
    X, y, _, _ = meat
    Y = np.column_stack([y, np.sqrt(y)])
    result = ot.cross_validate(X, Y, UNEQUAL_FOLDS, 4)
    assert result.rmse.shape == (2, 5)
    assert_allclose(result.predictions[:, :, 4], held_out(X, Y, UNEQUAL_FOLDS, 4), atol=1e-6)


def test_unrelated_response_does_best_with_the_mean(distinct_meat):
    noise = np.random.default_rng(1).normal(size=193)
    with pytest.warns(ot.OvertoneWarning, match="better than the mean"):
        result = ot.cross_validate(distinct_meat[0], noise)
    assert result.rmse.min() > 0.97 * result.rmse[0]
    assert result.rmse[0] == pytest.approx(noise.std(), rel=0.02)


@pytest.mark.filterwarnings("ignore:no number of components")
def test_small_set_adapts_folds_and_components(meat):
    with pytest.warns(ot.OvertoneWarning, match="supports only 2 of the 15"):
        result = ot.cross_validate(meat[0][:4], meat[1][:4])
    assert sorted(result.fold_ids) == [0, 1, 2, 3]


def test_interval_search_matches_brute_force(meat):
    X, y, _, _ = meat
    groups = np.arange(172) // 4
    selector = SynergyIntervalPLS(4, n_intervals=6).fit(X, y, groups=groups)
    assert all(len(set(selector.fold_ids_[groups == group])) == 1 for group in range(43))
    intervals = np.array_split(np.arange(100), 6)
    errors = {}
    for pair in combinations(range(6), 2):
        columns = np.concatenate([intervals[i] for i in pair])
        errors[pair] = min(rmsecv(X[:, columns], y, selector.fold_ids_, a) for a in range(1, 5))
    ranking = sorted(errors, key=errors.get)
    assert_equal(selector.ranking_, ranking)
    assert_allclose(selector.ranking_rmse_, sorted(errors.values()))
    assert_equal(selector.get_support(indices=True), np.hstack([intervals[i] for i in ranking[0]]))
    assert_equal(selector.scores_ == selector.scores_.max(), selector.support_)


def test_interval_search_finds_planted_columns_among_many_unions():
    X = np.random.default_rng(0).normal(size=(30, 80))
    selector = SynergyIntervalPLS(3, n_intervals=80, n_combined=3, cv=3)
    selector.fit(X, X[:, [70, 75, 79]].sum(1))
    assert selector.get_support(indices=True).tolist() == [70, 75, 79]
    with pytest.raises(ValueError, match="unions; the limit"):
        selector.set_params(n_combined=20).fit(X, X[:, 0])


def test_prediction_statistics(meat):
    y = meat[3]
    predicted = 0.9 * y + np.random.default_rng(0).normal(1, 2, 43)
    figures, errors = ot.prediction_statistics(y, predicted), predicted - y
    assert figures.rmsep == pytest.approx(np.sqrt(np.mean(errors**2)))
    assert (figures.bias, figures.sep) == pytest.approx((errors.mean(), errors.std(ddof=1)))
    assert figures.slope == pytest.approx(linregress(predicted, y).slope)
    assert figures.r2 == pytest.approx(r2_score(y, predicted))
    assert figures.rpd == pytest.approx(y.std() / errors.std())
    assert np.isnan(ot.prediction_statistics([1], [2]).slope)
