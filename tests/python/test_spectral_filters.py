"""The filters that measure distances between spectra."""

from itertools import combinations

import numpy as np
import pytest
from chemotools.outliers import HotellingT2, QResiduals
from numpy.testing import assert_allclose, assert_equal
from scipy import stats
from scipy.spatial.distance import mahalanobis
from sklearn.covariance import MinCovDet
from sklearn.decomposition import PCA
from sklearn.ensemble import IsolationForest
from sklearn.neighbors import LocalOutlierFactor

import overtone as ot
from overtone.outliers import (
    IsolationForestFilter,
    LocalOutlierFactorFilter,
    MahalanobisFilter,
    PCALeverageFilter,
    PCAResidualFilter,
    RobustMahalanobisFilter,
)


def pca(X, count):
    return PCA(count, svd_solver="full").fit(X)


def log_determinant(rows):
    return np.linalg.slogdet(np.atleast_2d(np.cov(rows.T)))[1]


@pytest.mark.parametrize("channels", [slice(None), slice(0, 100, 20)])
def test_mahalanobis(channels, meat):
    X, new = meat[0][:, channels], meat[2][:, channels]
    model = pca(X, 5)
    precision = np.linalg.inv(np.cov(model.transform(X).T))
    expected = np.array([mahalanobis(t, np.zeros(5), precision) for t in model.transform(new)])
    fitted = MahalanobisFilter(5, confidence=0.8).fit(X)
    assert_allclose(fitted.statistic(new), expected, rtol=1e-7)
    assert_allclose(fitted.global_h(new), expected**2 / 5, rtol=1e-7)
    assert_allclose(fitted.threshold_**2, stats.chi2.ppf(0.8, 5))
    assert_equal(fitted.mask(new), expected <= fitted.threshold_)
    assert_allclose(np.sum(fitted.statistic(X) ** 2), 5 * 171)


@pytest.mark.filterwarnings("ignore:.*beyond the distance")
@pytest.mark.parametrize(
    ("cls", "counts"),
    [
        (MahalanobisFilter, [50, 3, 4]),
        (RobustMahalanobisFilter, [20, 3, 4]),
        (PCALeverageFilter, [10, 7, 4]),
        (PCAResidualFilter, [10, 7, 3]),
    ],
)
def test_default_components(cls, counts, distinct_meat):
    X = distinct_meat[0]
    assert [cls().fit(part).n_components_ for part in (X, X[:9], X[:, ::25])] == counts


@pytest.mark.parametrize(
    ("cls", "count"),
    [
        (MahalanobisFilter, 3),
        (RobustMahalanobisFilter, 3),
        (PCALeverageFilter, 3),
        (PCAResidualFilter, 2),
    ],
)
def test_components_stop_at_the_rank(cls, count, tecator):
    X = np.random.default_rng(0).random((60, 3)) @ tecator.X[:3]
    with pytest.warns(ot.OvertoneWarning, match=f"used {count} components.*for the 4 asked"):
        fitted = cls(4).fit(X)
    assert fitted.n_components_ == count
    assert fitted.mask(X).mean() > 0.7
    with pytest.raises(ValueError, match="all the spectra are the same"):
        cls().fit(np.tile(X[0], (20, 1)))


@pytest.mark.parametrize(
    "cls",
    [
        MahalanobisFilter,
        RobustMahalanobisFilter,
        PCALeverageFilter,
        PCAResidualFilter,
        LocalOutlierFactorFilter,
    ],
)
def test_a_value_on_the_threshold_is_kept(cls, meat):
    X, new = meat[0], meat[2]
    values = cls(4).fit(X).statistic(new)
    fitted = cls(4, threshold=values[7]).fit(X)
    assert_equal(fitted.mask(new), values <= values[7])
    assert_equal(fitted.fit_mask(X), fitted.training_statistic_ <= values[7])


def test_a_limit_that_no_training_sample_can_reach_is_reported(tecator):
    with pytest.warns(ot.OvertoneWarning, match="beyond the distance that any of 8"):
        MahalanobisFilter().fit(tecator.X[:8])


@pytest.mark.parametrize("seed", range(3))
def test_mcd_finds_the_best_of_all_subsets(seed, distinct_meat):
    X = distinct_meat[0][12 * seed : 12 * seed + 12]
    scores = pca(X, 2).transform(X)
    best = min(combinations(range(12), 7), key=lambda rows: log_determinant(scores[list(rows)]))
    assert_equal(np.flatnonzero(RobustMahalanobisFilter(2).fit(X).support_), best)


@pytest.mark.parametrize(("fraction", "size"), [(None, 88), (0.1, 88), (0.75, 129), (1, 172)])
def test_mcd_is_reweighted_and_consistent(fraction, size, meat):
    X, new = meat[0], meat[2]
    fitted = RobustMahalanobisFilter(4, support_fraction=fraction).fit(X)
    assert fitted.support_.sum() == size

    def scores(spectra):
        return (spectra - fitted.mean_) @ fitted.components_.T

    def squared(spectra, rows, share, ddof):
        factor = share / stats.chi2.cdf(stats.chi2.ppf(share, 4), 6)
        covariance = factor * np.cov(scores(X[rows]).T, ddof=ddof)
        gaps = scores(spectra) - scores(X[rows]).mean(0)
        return np.sum(gaps * np.linalg.solve(covariance, gaps.T).T, axis=1)

    limit = stats.chi2.ppf(0.975, 4)
    raw = squared(X, fitted.support_, size / 172, 0)
    assert raw[fitted.support_].max() <= raw[~fitted.support_].min(initial=np.inf)
    assert_allclose(fitted.statistic(new) ** 2, squared(new, raw <= limit, 0.975, 1), rtol=1e-8)
    assert_equal(fitted.fit_mask(X), squared(X, raw <= limit, 0.975, 1) <= limit)
    assert_allclose(fitted.location_, scores(X[raw <= limit]).mean(0))
    white = fitted.whitening_ @ fitted.covariance_ @ fitted.whitening_.T
    assert_allclose(white, np.eye(4), atol=1e-10)


@pytest.mark.parametrize("rows", [400, 825])
def test_mcd_agrees_with_scikit_learn(rows, public):
    X = public("nirsoil.csv.gz").X[:rows, ::4]
    scores = pca(X, 5).transform(X)
    theirs = MinCovDet(random_state=0).fit(scores)
    fitted = RobustMahalanobisFilter(5, support_fraction=(theirs.raw_support_.sum() + 0.5) / rows)
    kept = fitted.fit_mask(X)
    assert fitted.support_.sum() == theirs.raw_support_.sum()
    own = log_determinant(scores[fitted.support_])
    assert own <= log_determinant(scores[theirs.raw_support_]) + 0.01
    assert np.mean(kept == (theirs.dist_ <= stats.chi2.ppf(0.975, 5))) > 0.97


@pytest.mark.parametrize("rows", [300, 700, 4000])
@pytest.mark.parametrize("shift", [1, 1e6])
def test_a_cluster_of_outliers_masks_itself_only_from_the_classical_distance(rows, shift, mixtures):
    X = mixtures(rows, 40)[0]
    bad = np.arange(rows) < 0.3 * rows
    X[bad] += shift * np.cos(np.linspace(0, 9, 40))
    kept = RobustMahalanobisFilter(4).fit_mask(X)
    assert not kept[bad].any()
    assert kept[~bad].mean() > 0.93
    assert MahalanobisFilter(4).fit_mask(X)[bad].mean() > 0.8


@pytest.mark.parametrize("span", [0, 2])
def test_mcd_reports_an_exact_fit(span, distinct_meat):
    X = distinct_meat[0][:60].copy()
    X[:40] = X[0] + np.random.default_rng(0).random((40, span)) @ (X[1 : 1 + span] - X[0])
    with pytest.warns(ot.OvertoneWarning, match="span fewer than the 3 components"):
        fitted = RobustMahalanobisFilter(3).fit(X)
    assert np.isfinite(fitted.statistic(X)).all()
    assert fitted.training_mask_[:40].mean() > 0.9
    assert not fitted.training_mask_[40:].any()


def test_t2_and_its_two_limits(meat):
    X, new = meat[0], meat[2]
    theirs = HotellingT2(pca(X, 6), confidence=0.9).fit(X)
    fitted = PCALeverageFilter(6, confidence=0.9).fit(X)
    assert_allclose(fitted.statistic(new), theirs.predict_residuals(new), rtol=1e-7)
    assert_allclose(fitted.threshold_, theirs.critical_value_ * 173 / 172)
    assert_allclose(fitted.training_threshold_, 171**2 / 172 * stats.beta.ppf(0.9, 3, 82.5))
    assert_equal(fitted.fit_mask(X), fitted.statistic(X) <= fitted.training_threshold_)
    assert_equal(fitted.mask(X), fitted.statistic(X) <= fitted.threshold_)
    assert fitted.fit_mask(X).sum() < fitted.mask(X).sum()


@pytest.mark.parametrize("count", [1, 4, 12])
def test_q_and_the_jackson_mudholkar_limit(count, meat):
    X, new = meat[0], meat[2]
    theirs = QResiduals(pca(X, count), method="jackson-mudholkar").fit(X)
    fitted = PCAResidualFilter(count, limit="parametric").fit(X)
    assert_allclose(fitted.statistic(new), theirs.predict_residuals(new), rtol=1e-6)
    assert_allclose(fitted.threshold_, theirs.critical_value_, rtol=1e-6)
    by_default = PCAResidualFilter(count)
    assert_equal(by_default.fit_mask(X), fitted.statistic(X) <= fitted.threshold_)


def test_box_limit_where_the_exponent_is_not_positive():
    X = np.random.default_rng(0).normal(size=(300, 80)) * ([30, 5] + [1] * 78)
    one, two, three = (np.sum(pca(X, 80).explained_variance_[1:] ** i) for i in (1, 2, 3))
    assert 2 * one * three > 3 * two**2
    expected = two / one * stats.chi2.ppf(0.95, one**2 / two)
    assert_allclose(PCAResidualFilter(1, limit="parametric").fit(X).threshold_, expected)


@pytest.mark.parametrize("cls", [PCALeverageFilter, PCAResidualFilter])
def test_percentile_limit(cls, meat):
    fitted = cls(5, limit="percentile", confidence=0.9).fit(meat[0])
    assert_allclose(fitted.threshold_, np.percentile(fitted.statistic(meat[0]), 90))
    assert fitted.training_threshold_ == fitted.threshold_


def test_held_out_limits_are_those_of_pca(meat):
    X, options = meat[0], {"cv": 6, "random_state": 3, "confidence": 0.9}
    groups = np.arange(172) // 2
    model = ot.models.PCA(5, **options).fit(X, groups=groups)
    for cls, limit in (PCALeverageFilter, model.t2_limit_), (PCAResidualFilter, model.q_limit_):
        assert_allclose(cls(5, limit="held_out", **options).fit(X, groups=groups).threshold_, limit)


@pytest.mark.parametrize("name", ["gasoline.csv", "corn_m5.csv", "raman_tablets.csv.gz"])
def test_false_alarms_of_q_on_new_spectra(name, public):
    X = public(name).X
    X = X[:, :: X.shape[1] // 200]
    alarms = {"held_out": [], "parametric": []}
    for seed in range(40):
        train, new = np.split(X[np.random.default_rng(seed).permutation(len(X))], [45])
        for limit, rates in alarms.items():
            rates.append(1 - PCAResidualFilter(limit=limit).fit(train).mask(new).mean())
    print(name, {k: np.mean(v) for k, v in alarms.items()})
    assert 0.02 < np.mean(alarms["held_out"]) < 0.07
    assert np.mean(alarms["parametric"]) > 0.15


def test_false_alarms_when_a_large_set_tests_few_folds(mixtures):
    fitted = PCAResidualFilter(6).fit(mixtures(6000, 40)[0])
    assert 0.035 < 1 - fitted.mask(mixtures(6000, 40, seed=1)[0]).mean() < 0.065
    assert 0.04 < 1 - fitted.training_mask_.mean() < 0.06


def test_repeated_scans_do_not_tighten_the_limit_if_grouped(mixtures):
    X, new = np.repeat(mixtures(30)[0], 4, axis=0), mixtures(500, seed=1)[0]
    assert PCAResidualFilter().fit(X).mask(new).mean() < 0.7
    assert PCAResidualFilter().fit(X, groups=np.arange(120) // 4).mask(new).mean() > 0.85


@pytest.mark.parametrize("samples", [None, 16])
def test_isolation_forest_converges_to_scikit_learn(samples, meat):
    X, new = meat[0], meat[2]
    theirs = IsolationForest(n_estimators=400, max_samples=samples or 172, random_state=0).fit(X)
    fitted = IsolationForestFilter(0.2, n_estimators=4000, max_samples=samples).fit(X)
    gaps = fitted.statistic(new) + theirs.score_samples(new)
    assert np.abs(gaps).max() < 0.025
    assert abs(gaps.mean()) < 0.005
    assert_allclose(fitted.threshold_, np.quantile(fitted.statistic(X), 0.8))
    assert_equal(fitted.training_mask_, fitted.mask(X))


def test_isolation_forest_cuts_only_channels_that_vary():
    X = np.ones((3, 50))
    X[2, 31] = 2
    usual = 2 * (np.log(2) + np.euler_gamma) - 4 / 3
    assert_allclose(
        IsolationForestFilter().fit(X).statistic(X), 2 ** (-np.array([2, 2, 1]) / usual)
    )
    assert_allclose(IsolationForestFilter().fit(X[:2]).statistic(X), 0.5)


def test_isolation_forest_seed_and_sizes(meat):
    X = meat[0]
    first, second = (IsolationForestFilter(random_state=s).fit(X).threshold_ for s in (1, 2))
    assert first != second
    with pytest.warns(ot.OvertoneWarning, match="used all 172 samples"):
        IsolationForestFilter(max_samples=500).fit(X)
    with pytest.raises(ValueError, match="n_estimators times max_samples"):
        IsolationForestFilter(n_estimators=100_000).fit(np.vstack([X, X]))


@pytest.mark.parametrize("count", [None, 3])
def test_local_outlier_factor(count, distinct_meat):
    X, new = np.split(distinct_meat[0], [150])
    theirs = LocalOutlierFactor(count or 20, contamination=0.1, novelty=True).fit(X)
    fitted = LocalOutlierFactorFilter(count).fit(X)
    assert_allclose(fitted.training_statistic_, -theirs.negative_outlier_factor_, rtol=1e-7)
    assert_allclose(fitted.statistic(new), -theirs.score_samples(new), rtol=1e-7)
    assert_equal(fitted.mask(new), theirs.predict(new) > 0)
    assert_equal(fitted.fit_mask(X), theirs.negative_outlier_factor_ >= theirs.offset_)


def test_local_outlier_factor_of_few_or_repeated_samples(distinct_meat):
    X = distinct_meat[0][:8]
    assert LocalOutlierFactorFilter().fit(X).n_neighbors_ == 7
    with pytest.warns(ot.OvertoneWarning, match="used 7 neighbors"):
        LocalOutlierFactorFilter(8).fit(X)
    with pytest.warns(ot.OvertoneWarning, match="4 samples equal all their 3 neighbors"):
        fitted = LocalOutlierFactorFilter(3).fit(X[[0, 0, 0, *range(8)]])
    assert_allclose(fitted.training_statistic_[:4], 1)
