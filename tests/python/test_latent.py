"""PCA, the T² and Q diagnostics, and direct standardisation."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal
from sklearn import decomposition
from sklearn.cross_decomposition import PLSRegression
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline

import overtone as ot
from overtone.diagnostics import HotellingT2, QResiduals
from overtone.models import PCA, PLS
from overtone.transfer import DirectStandardization


@pytest.mark.parametrize("device", ["cpu", "scalar"])
@pytest.mark.parametrize("rows", [40, 172])
def test_pca_matches_scikit_learn(rows, device, meat):
    X, X_test = meat[0][:rows], meat[2]
    ours = PCA(12, device=device).fit(X)
    theirs = decomposition.PCA(12, svd_solver="full").fit(X)
    assert_allclose(ours.components_, theirs.components_, atol=1e-8)
    assert_allclose(ours.explained_variance_ratio_, theirs.explained_variance_ratio_, rtol=1e-8)
    scores = theirs.transform(X_test)
    assert_allclose(ours.hotelling_t2(X_test), np.sum(scores**2 / theirs.explained_variance_, 1))
    left = X_test - theirs.inverse_transform(scores)
    assert_allclose(ours.q_residuals(X_test), np.sum(left**2, 1), rtol=1e-6)


@pytest.mark.parametrize("shape", [(300, 50), (50, 300)])
def test_pca_of_well_conditioned_data(shape):
    X = np.random.default_rng(0).normal(size=shape)
    expected = decomposition.PCA(3, svd_solver="full").fit_transform(X)
    assert_allclose(PCA(3).fit_transform(X), expected, atol=1e-9)


def test_pca_gives_thodbergs_error(meat):
    X, y, X_test, y_test = meat
    predicted = make_pipeline(PCA(10), LinearRegression()).fit(X, y).predict(X_test)
    assert ot.prediction_statistics(y_test, predicted).rmsep == pytest.approx(2.778532, abs=6e-7)


def test_pca_stops_at_the_rank(tecator):
    X = np.random.default_rng(0).random((30, 3)) @ tecator.X[[0, 50, 100]]
    with pytest.warns(ot.OvertoneWarning, match="used 3 of the 4 components"):
        assert PCA(4).fit_transform(X).shape == (30, 3)


def test_statistics_match_their_formulas(meat):
    X, y, X_test, _ = meat
    oracle = PLSRegression(6, scale=False).fit(X, y)
    scores = oracle.transform(X_test)
    t2, q = HotellingT2(n_components=6).fit(X, y), QResiduals(model=PLS(6)).fit(X, y)
    expected = np.sum(scores**2 / oracle.x_scores_.var(0, ddof=1), axis=1)
    assert_allclose(t2.statistic(X_test), expected)
    assert_allclose(t2.contributions(X_test).sum(1), expected)
    assert t2.statistic(X).sum() == pytest.approx(6 * 171)
    left = X_test - oracle.inverse_transform(scores)
    assert_allclose(q.contributions(X_test), left**2, atol=1e-12)
    assert_allclose(q.statistic(X_test), np.sum(left**2, axis=1), rtol=1e-6)


def test_false_alarms_match_the_level(mixtures):
    """With few samples and many components, limits from training residuals fail badly."""
    rates = []
    for seed in range(30):
        (X, y), (new, _) = mixtures(40, seed=seed), mixtures(300, seed=100 + seed)
        q, t2 = (
            QResiduals(model=PLS(10)).fit(X, y),
            HotellingT2(model=PCA(6), confidence=0.9).fit(X),
        )
        pca = PCA(10).fit(X)
        from_training = q.statistic(new) > np.quantile(q.statistic(X), 0.95)
        flags = [~q.mask(new), ~t2.mask(new), pca.q_residuals(new) > pca.q_limit_]
        rates.append(np.mean([*flags, pca.hotelling_t2(new) > pca.t2_limit_, from_training], 1))
    *honest, flattering = np.mean(rates, axis=0)
    assert_allclose(honest, [0.05, 0.1, 0.05, 0.05], atol=0.03)
    assert flattering > 0.5


def test_pca_limit_is_that_of_the_diagnostic(mixtures):
    X, _ = mixtures(150, 300)
    assert PCA(8).fit(X).q_limit_ == pytest.approx(QResiduals(model=PCA(8)).fit(X).limit_, rel=1e-9)
    assert PCA(8, limits=False).fit(X).q_limit_ is None


def test_diagnostic_with_a_model_is_stored_whole(meat, tmp_path):
    X, y, _, _ = meat
    fitted = QResiduals(model=PLS(4, scale=True)).fit(X, y)
    fitted.save(tmp_path / "q.ovt")
    loaded = ot.load(tmp_path / "q.ovt")
    assert loaded.model.get_params() == fitted.model.get_params()
    assert_equal(loaded.statistic(X), PLS(4, scale=True).fit(X, y).q_residuals(X))
    with pytest.raises(ValueError, match="model must have scores and loadings"):
        QResiduals(model=ot.preprocess.SNV()).fit(X, y)


@pytest.mark.parametrize("centre", [True, False])
def test_direct_standardisation_is_the_pseudo_inverse(centre, distinct_meat):
    X = distinct_meat[0]
    secondary, primary = X[:15], np.log(X[:15, ::2])
    means = [block.mean(0) * centre for block in (secondary, primary)]
    transfer = np.linalg.pinv(secondary - means[0], rcond=1e-10) @ (primary - means[1])
    fitted = DirectStandardization(fit_intercept=centre).fit(secondary, primary=primary)
    assert_allclose(fitted.transform(X), (X - means[0]) @ transfer + means[1], atol=1e-8)
    assert fitted.rank_ == 15 - centre
    assert DirectStandardization(4).fit(secondary, primary).basis_.shape == (4, 100)


def test_direct_standardisation_moves_corn_between_instruments(public):
    primary, secondary = public("corn_m5.csv"), public("corn_mp5.csv")
    y, test = primary.reference("protein"), primary.reference("id") % 4 == 0
    model = PLS(10).fit(primary.X[~test], y[~test])
    moved = DirectStandardization().fit(secondary.X[~test][::2], primary.X[~test][::2])
    spectra = secondary.X[test], moved.transform(secondary.X[test])
    before, after = (ot.prediction_statistics(y[test], model.predict(X)).rmsep for X in spectra)
    assert after < before / 4
