"""Selectors that score the channels from one model, or change its weights."""

import numpy as np
import pytest
from chemotools.feature_selection import SRSelector, VIPSelector
from numpy.testing import assert_allclose, assert_equal
from scipy import stats

from overtone import select
from selector_oracles import Replay, coefficients, kept, pls, steps, top, vip


def standardised(X, rows=slice(None)):
    return (X - X[rows].mean(0)) / X[rows].std(0, ddof=1)


def deflating_pls(X, y, count, weigh):
    """The weights, and the coefficients at each count, of NIPALS with another weight step."""
    X, y = X - X.mean(0), y - y.mean()
    W, P, c = [], [], []
    for _ in range(count):
        w = weigh(X, y, W)
        t = X @ w
        W.append(w)
        P.append(X.T @ t / (t @ t))
        c.append(y @ t / (t @ t))
        X, y = X - np.outer(t, P[-1]), y - c[-1] * t
    W, P = np.transpose(W), np.transpose(P)
    return W, np.cumsum(W @ np.linalg.inv(P.T @ W) * c, 1)


def curve(X, y, folds, fit, prepare=lambda X, rows: X):
    squares = 0
    for fold in set(folds):
        train = folds != fold
        own = prepare(X, train)
        predicted = (own[~train] - own[train].mean(0)) @ fit(own[train], y[train])[1]
        squares += ((predicted + y[train].mean() - y[~train, None]) ** 2).sum(0)
    return np.sqrt(squares / len(y))


def test_vip_matches_chemotools(meat):
    X, y, _, _ = meat
    own = select.VIP(6).fit(X, y)
    theirs = VIPSelector(pls(X, y, 6)).fit(X)
    assert_allclose(own.scores_, theirs.feature_scores_, rtol=1e-8)
    assert_equal(own.support_, theirs.support_mask_)
    assert np.mean(own.scores_**2) == pytest.approx(1)
    assert_equal(kept(select.VIP(6, top_k=7).fit(X, y)), top(own.scores_, 7))


def test_vip_sums_over_the_responses(meats):
    X, Y, _, _ = meats
    assert_allclose(select.VIP(3).fit(X, Y).scores_, vip(X, Y, 3), rtol=1e-3)


def test_count_of_components_is_cross_validated_if_not_given(lean):
    own = select.VIP().fit(*lean)
    count = Replay(own, *lean, 10).score(range(17))[1]
    assert own.n_components_ == count
    assert_allclose(own.scores_, vip(*lean, count), rtol=1e-7)


def test_coefficients(lean):
    X, y = lean
    sizes = np.abs(coefficients(X, y, 4))
    own = select.Coefficients(4).fit(X, y)
    assert_allclose(own.scores_, sizes, rtol=1e-8)
    Replay(own, X, y, 4).check_best_prefix(np.argsort(-sizes))
    own = select.Coefficients(4, threshold=10, standardize=True).fit(X, y)
    assert_equal(own.support_, sizes * X.std(0, ddof=1) >= 10)


def test_selectivity_ratio_matches_chemotools(meat):
    X, y = np.diff(meat[0], 2), meat[1]
    X -= X.mean(0)
    expected = SRSelector(pls(X, y, 5)).fit(X).feature_scores_
    own = select.SelectivityRatio(5).fit(X + 1, y)
    assert_allclose(own.scores_, expected, rtol=1e-5)
    assert_equal(own.support_, expected >= 1)
    own = select.SelectivityRatio(5, alpha=0.001).fit(X, y)
    assert_equal(own.support_, expected >= stats.f.isf(0.001, 170, 169))


def test_significance_multivariate_correlation(meat):
    X, y = np.diff(meat[0], 2), meat[1]
    b = coefficients(X, y, 5)
    centred = X - X.mean(0)
    along = np.outer(centred @ b, b) / (b @ b)
    expected = 170 * (along**2).sum(0) / ((centred - along) ** 2).sum(0)
    own = select.SMC(5).fit(X, y)
    assert_allclose(own.scores_, expected, rtol=1e-6)
    assert_equal(own.support_, expected >= stats.f.isf(0.05, 1, 170))


def test_weighted_variable_contribution(lean):
    X, y = lean
    model = pls(standardised(X), y, 4)
    gains = model.y_loadings_[0] ** 4 * (model.x_scores_**2).sum(0)
    expected = np.sqrt(17 * model.x_weights_**2 @ gains / gains.sum())
    assert_allclose(select.WVC(4, normalize=False).fit(X, y).scores_, expected, rtol=1e-8)
    own = select.WVC(4).fit(X, y)
    assert_allclose(own.scores_, expected / expected.max(), rtol=1e-8)
    Replay(own, X, y, 4, prepare=standardised).check_best_prefix(np.argsort(-expected))
    assert_allclose(select.WVC(1, normalize=False).fit(X, y).scores_, vip(standardised(X), y, 1))
    cut = select.WVCThreshold(4, mode="filter", reference="median", factor=0.9).fit(X, y)
    assert_equal(cut.support_, expected >= 0.9 * np.median(expected))


def contribution_cut(threshold, count):
    def fit(X, y):
        gains = []

        def weigh(X, y, earlier):
            w = X.T @ y / np.linalg.norm(X.T @ y)
            t = X @ w
            gains.append((y @ t / (t @ t)) ** 4 * (t @ t))
            contribution = np.sqrt(gains @ np.square([*earlier, w]))
            return np.where(contribution < threshold * contribution.max(), 0, w)

        return deflating_pls(X, y, count, weigh)

    return fit


def test_contribution_is_cut_inside_the_loop(meat):
    X, y = np.diff(meat[0]), meat[1]
    thresholds = [0, 0.3, 0.5, 0.7]
    own = select.WVCThreshold(3, thresholds=thresholds, min_selected=1).fit(X, y)
    fits = [contribution_cut(threshold, 3) for threshold in thresholds]
    errors = [curve(X, y, own.fold_ids_, fit, standardised)[-1] for fit in fits]
    assert_allclose(own.history_rmse_, errors, rtol=1e-6)
    assert_equal(own.history_, [fit(standardised(X), y)[0].any(1) for fit in fits])
    assert own.history_[0].all() and not own.history_[-1].all()
    assert own.threshold_ == thresholds[np.argmin(errors)]
    assert_equal(own.support_, own.history_[np.argmin(errors)])


def test_hotelling_distances_of_the_weights(meat):
    X, y = np.diff(meat[0], 2), meat[1]
    W = pls(X, y, 4).x_weights_
    W = W - W.mean(0)
    expected = np.sum(W @ np.linalg.inv(np.cov(W.T)) * W, 1)
    own = select.HotellingT2(4).fit(X, y)
    assert_allclose(own.scores_, expected, rtol=1e-7)
    assert own.scores_.sum() == pytest.approx(4 * 97)
    limits = 97**2 / 98 * stats.beta.isf([0.2, 0.15, 0.1, 0.05, 0.01], 2, 46.5)
    sets = [top(expected, max(5, np.sum(expected > limit))) for limit in limits]
    Replay(own, X, y, 4).check_best_of(sets)


def soft_threshold(threshold, count):
    def weigh(X, y, earlier):
        z = X.T @ y / np.abs(X.T @ y).max()
        w = np.sign(z) * np.maximum(np.abs(z) - threshold, 0)
        return w / np.linalg.norm(w)

    return lambda X, y: deflating_pls(X, y, count, weigh)


def test_soft_thresholds(meat):
    X, y = meat[:2]
    own = select.SoftThresholdPLS(5).fit(X, y)
    fits = [soft_threshold(threshold, 5) for threshold in np.arange(10) / 10]
    curves = np.array([curve(X, y, own.fold_ids_, fit) for fit in fits])
    assert_allclose(own.history_rmse_, curves.min(1), rtol=1e-6)
    sizes = [np.abs(fit(X, y)[1][:, c.argmin()]) for fit, c in zip(fits, curves, strict=True)]
    assert_equal(own.history_, np.array(sizes) > 1e-9)
    best = curves.min(1).argmin()
    assert own.threshold_ == pytest.approx(best / 10)
    assert_allclose(own.scores_, sizes[best], rtol=1e-6, atol=1e-9)
    assert_equal(own.support_, own.history_[best])


def test_iterative_predictor_weighting(lean):
    X, y = lean
    own = select.IPW(3, n_iterations=4, threshold=0.01).fit(X, y)
    z = np.ones(17)
    for cycle in range(5):
        columns = np.flatnonzero(z)
        assert_equal(steps(own)[cycle], columns)
        replay = Replay(own, X, y, 3, prepare=lambda X, rows, z=z: standardised(X, rows) * z)
        error, count = replay.score(columns)
        assert own.history_rmse_[cycle] == pytest.approx(error, rel=1e-6)
        if cycle < 4:
            z = np.abs(coefficients(standardised(X) * z, y, count))
            z = np.where(z / z.sum() < 0.01, 0, z / z.sum())
    assert_allclose(own.scores_, z, rtol=1e-6)
    assert 0 < own.support_.sum() < 17


def test_one_component_weighs_by_powers_of_the_correlation(lean):
    powers = np.abs(np.corrcoef(lean[0].T, lean[1])[-1, :-1]) ** 6
    own = select.IPW(1, n_iterations=6, threshold=0).fit(*lean)
    assert_allclose(own.scores_, powers / powers.sum())


def test_figures_of_plsvarsel(meat):
    """From version 0.9.13 of that R package, on the same spectra."""
    X, y = meat[:2]
    cases = [
        (select.SMC(5, top_k=1), [0.78571977, 0.92903925, 0.01040873]),
        (select.WVC(5), [1, 0.61524121, 0.41694715]),
        (select.SoftThresholdPLS(5, thresholds=[0.6]), [21.86683857, 21.88159876, 9.7883533]),
    ]
    for own, expected in cases:
        assert_allclose(own.fit(X, y).scores_[[0, 40, 99]], expected, atol=1e-8)
    sets = select.WVCThreshold(6).fit(np.diff(X), y).history_
    assert_equal(sets.sum(1), [98, 98, 72, 62, 45, 35, 33, 30, 19])
    assert_equal(sets @ np.arange(99), [4801, 4765, 3050, 2255, 1636, 994, 971, 897, 637])
    shaving = select.Shaving(5, cv=172).fit(X, y)
    assert_allclose(shaving.history_rmse_[[2, 9, 17]], [3.169266, 3.254846, 10.594542], atol=1e-6)
