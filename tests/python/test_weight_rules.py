"""The variants of PLS that change how weights are chosen, or what the rows count for."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_equal
from scipy.linalg import null_space
from scipy.optimize import lsq_linear, minimize, minimize_scalar
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.pipeline import make_pipeline

import overtone as ot
from model_oracles import agree, deflating_pls, leading, least_squares, sklearn_pls, soft, unit

pytestmark = pytest.mark.filterwarnings("ignore:.*no target spectra:overtone.OvertoneWarning")
LINEAR = [
    name
    for name in ot.methods()
    if ot.create(name)._info["kind"] == "regressor" and hasattr(type(ot.create(name)), "coef_")
]
REGRESSORS = [name for name in ot.methods() if ot.create(name)._info["kind"] == "regressor"]


def example(name, **changes):
    return ot.create(name, **ot.create(name)._info["example"] | changes)


@pytest.mark.parametrize("name", LINEAR)
def test_coefficients_and_intercept_give_the_prediction(name, meat):
    X, y, new, _ = meat
    for changes in [{}, {"scale": True}][: 1 + hasattr(example(name), "scale")]:
        model = example(name, **changes).fit(X, y)
        agree(np.ravel(new @ model.coef_.T + model.intercept_), model.predict(new), 1e-9)


@pytest.mark.parametrize("name", sorted(set(REGRESSORS) - {"pls_cox"}))
def test_constant_response_is_predicted_with_a_warning(name, meat):
    with pytest.warns(ot.OvertoneWarning, match="is constant"):
        model = example(name).fit(meat[0], np.full(172, 0.1))
    assert_allclose(model.predict(meat[2]), 0.1, atol=1e-12)


@pytest.mark.parametrize(
    "name",
    ["pcr", "cppls", "continuum_regression", "ecr", "sparse_simpls", "rosa", "n_pls", "pls_glm"],
)
def test_fitting_stops_at_the_rank(name, meat):
    amounts = np.random.default_rng(0).uniform(size=(40, 3))
    X = amounts @ meat[0][[0, 43, 139]]
    with pytest.warns(ot.OvertoneWarning, match="used 3 of the 6"):
        model = example(name, n_components=6).fit(X, amounts[:, 0])
    agree(model.predict(X), amounts[:, 0])


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("weighted_pls", {}),
        ("cppls", {}),
        ("continuum_regression", {"alpha": 0.5}),
        ("ecr", {"alpha": 1}),
        ("ridge_pls", {"alpha": 0}),
        ("missing_aware_nipals", {}),
        ("sparse_simpls", {"eta": 0}),
        ("group_sparse_pls", {"alpha": 0}),
        ("fused_sparse_pls", {"l1": 0, "fusion": 0}),
        ("recursive_pls", {}),
        ("di_pls", {}),
        ("rosa", {}),
        ("so_pls", {}),
        ("n_pls", {"modes": [100, 1]}),
        ("kernel_pls_rbf", {"kernel": "linear"}),
        ("lw_pls", {"bandwidth": 1e30}),
        ("boosting_pls", {"n_estimators": 1, "learning_rate": 1}),
        ("random_subspace_pls", {"max_features": 100, "n_estimators": 2}),
    ],
)
def test_the_limiting_case_is_pls(name, settings, meat):
    X, y, new, _ = meat
    model = ot.create(name, n_components=8, **settings).fit(X, y)
    agree(model.predict(new), sklearn_pls(8).fit(X, y).predict(new))


@pytest.mark.parametrize("rows", [40, 172])
@pytest.mark.parametrize("device", ["cpu", "scalar"])
def test_pcr(rows, device, meats):
    X, Y, new = meats[0][:rows], meats[1][:rows], meats[2]
    expected = make_pipeline(PCA(12, svd_solver="full"), LinearRegression()).fit(X, Y).predict(new)
    agree(ot.models.PCR(12, device=device).fit(X, Y).predict(new), expected)


def test_ecr(meats):
    X, Y, new, _ = meats

    def rule(E, F):
        return np.linalg.eigh(0.999 * E.T @ E + 0.001 * E.T @ F @ F.T @ E)[1][:, -1]

    ours = ot.create("ecr", n_components=6, alpha=0.001).fit(X, Y)
    agree(ours.predict(new), deflating_pls(X, Y, new, 6, rule))
    ours = ot.create("ecr", n_components=6, alpha=0).fit(X, Y)
    agree(ours.predict(new), ot.models.PCR(6).fit(X, Y).predict(new))


def test_continuum_regression_reaches_least_squares_and_pcr(meat):
    X, y, new = meat[0][:, ::10], meat[1], meat[2][:, ::10]
    ours = ot.create("continuum_regression", n_components=1, alpha=0).fit(X, y)
    agree(ours.predict(new), least_squares(X, y, new))
    ours = ot.create("continuum_regression", n_components=3, alpha=0.999999).fit(X, y)
    agree(ours.predict(new), ot.models.PCR(3).fit(X, y).predict(new), 1e-3)


@pytest.mark.parametrize("alpha", [0.2, 0.8])
def test_continuum_weights_maximise_the_criterion(alpha, meat):
    X, y = meat[0][:, ::20] - meat[0][:, ::20].mean(0), meat[1]
    model = ot.create("continuum_regression", n_components=3, alpha=alpha).fit(X, y)
    S, s, W = X.T @ X, X.T @ y, model.x_rotations_

    def loss(w):
        w = unit(w)
        return -np.log((w @ s) ** 2) - (alpha / (1 - alpha) - 1) * np.log(w @ S @ w)

    for a in range(3):
        free = null_space((S @ W[:, :a]).T) if a else np.eye(5)
        starts = np.random.default_rng(0).normal(size=(10, 5 - a))
        best = min(minimize(lambda v, free=free: loss(free @ v), start).fun for start in starts)
        assert loss(W[:, a]) <= best + 1e-9


def powered_weights(E, targets, responses, gamma):
    rho = np.corrcoef(E.T, responses.T)[: E.shape[1], E.shape[1] :]
    rho, spread = rho / np.abs(rho).max(), E.std(0) / E.std(0).max()
    W = np.sign(rho) * np.abs(rho) ** (gamma / (1 - gamma))
    W *= spread[:, None] ** ((1 - gamma) / gamma)
    Q, R = np.linalg.qr(E @ W)
    left, correlations, _ = np.linalg.svd(Q.T @ np.linalg.qr(targets)[0])
    return W @ np.linalg.solve(R, left[:, 0]), correlations[0]


def test_cppls_with_further_responses(meats):
    X, Y, new, _ = meats
    own = Y[:, :2] - Y[:, :2].mean(0)
    expected = deflating_pls(X, Y[:, :2], new, 4, lambda E, _: powered_weights(E, own, Y, 0.7)[0])
    model = ot.create("cppls", n_components=4, lower=0.7, upper=0.7)
    agree(model.fit(X, Y[:, :2], Y_add=Y[:, 2:]).predict(new), expected)


def test_cppls_finds_the_best_power(meat):
    X, y = meat[0] - meat[0].mean(0), (meat[1] - meat[1].mean())[:, None]
    model = ot.create("cppls", n_components=1, lower=0.1, upper=0.99).fit(X, y)
    best = minimize_scalar(lambda gamma: -powered_weights(X, y, y, gamma)[1], bounds=(0.1, 0.99))
    assert powered_weights(X, y, y, model.gammas_[0])[1] >= -best.fun - 1e-9
    for gamma, merit in (0, X.var(0)), (1, np.abs(X.T @ y[:, 0]) / X.std(0)):
        model = ot.create("cppls", n_components=1, lower=gamma, upper=gamma).fit(X, y)
        assert_equal(np.flatnonzero(model.coef_[0]), [merit.argmax()])


def test_ridge_pls(meats):
    X, Y, new, _ = meats
    rows = np.vstack([X - X.mean(0), np.sqrt(0.5) * np.eye(100)])
    values = np.vstack([Y - Y.mean(0), np.zeros((100, 3))])
    oracle = sklearn_pls(4).fit(np.vstack([rows, -rows]), np.vstack([values, -values]))
    ours = ot.create("ridge_pls", n_components=4, alpha=0.5).fit(X, Y)
    agree(ours.predict(new), oracle.predict(new - X.mean(0)) + Y.mean(0))
    ours = ot.create("ridge_pls", n_components=5, alpha=0.5).fit(X[:, ::20], Y)
    agree(ours.predict(new[:, ::20]), Ridge(0.5).fit(X[:, ::20], Y).predict(new[:, ::20]))


@pytest.mark.parametrize("name", ["weighted_pls", "pcr", "cppls", "opls", "sparse_simpls", "rosa"])
def test_whole_weights_repeat_rows(name, meat):
    X, y, new, _ = meat
    weights = np.arange(172) % 3
    expected = example(name).fit(X.repeat(weights, 0), y.repeat(weights)).predict(new)
    agree(example(name).fit(X, y, sample_weight=weights).predict(new), expected, 1e-6)


def test_robust_pls_follows_the_paper(meat):
    X, y, new, _ = meat

    def fair(sizes):
        return 1 / (1 + sizes / np.median(sizes) / 4) ** 2

    E, f = X - np.median(X, 0), y - np.median(y)
    weights, last = fair(np.abs(f)) * fair(np.linalg.norm(E, axis=1)), 0
    for _ in range(30):
        rows, values = E * np.sqrt(weights)[:, None], f * np.sqrt(weights)
        fit = sklearn_pls(4).fit(np.vstack([rows, -rows]), np.hstack([values, -values]))
        T = E @ fit.x_rotations_ / np.linalg.norm(rows @ fit.x_rotations_, axis=0)
        slopes = T.T @ (weights * f)
        residuals = f - T @ slopes
        weights = fair(np.abs(residuals - np.median(residuals)))
        weights *= fair(np.linalg.norm(T - np.median(T, 0), axis=1))
        change, last = abs(np.linalg.norm(slopes) - last), np.linalg.norm(slopes)
        if change <= 0.01 * last:
            break
    b = fit.coef_[0]
    ours = ot.models.RobustPLS(4, center="columnwise").fit(X, y)
    agree(ours.predict(new), new @ b + np.median(y - X @ b))


def test_gross_errors_barely_move_robust_pls(meat):
    X, y, new, _ = meat
    spoiled = y + 300 * (np.arange(172) % 20 == 0)

    def shift(model):
        return np.std(model.fit(X, y).predict(new) - model.fit(X, spoiled).predict(new))

    assert shift(ot.models.RobustPLS(5)) < 0.1 * shift(ot.models.PLS(5))
    with pytest.warns(ot.OvertoneWarning, match="did not converge in 2"):
        ot.models.RobustPLS(5, max_iter=2, tol=0).fit(X, y)


def test_nipals_sums_over_observed_cells(meat):
    X, y, new, _ = meat
    random = np.random.default_rng(0)
    X, new = (np.where(random.random(a.shape) < 0.1, np.nan, a) for a in (X, new))

    def slopes(table, v):
        return np.nansum(table * v, 1) / (~np.isnan(table) @ v**2)

    E, f, G = X - np.nanmean(X, 0), y - y.mean(), new - np.nanmean(X, 0)
    expected = np.full(len(new), y.mean())
    for _ in range(4):
        w = unit(slopes(E.T, f))
        t, t_new = slopes(E, w), slopes(G, w)
        p, c = slopes(E.T, t), f @ t / (t @ t)
        E, G, f = E - np.outer(t, p), G - np.outer(t_new, p), f - c * t
        expected += c * t_new
    agree(ot.models.MissingAwareNIPALS(4).fit(X, y).predict(new), expected)
    X[:, 7] = np.nan
    with pytest.raises(ValueError, match="column 7"):
        ot.models.MissingAwareNIPALS(4).fit(X, y)


def test_inverse_regression_is_classical_least_squares(meats):
    X, Y, new, _ = meats
    B = np.linalg.pinv(np.linalg.pinv(Y - Y.mean(0)) @ (X - X.mean(0)))
    ours = ot.create("mir_pls", n_components=3).fit(X, Y)
    agree(ours.predict(new), (new - X.mean(0)) @ B + Y.mean(0))


@pytest.mark.parametrize("columns", [1, slice(None)])
def test_sparse_pls_refits_simpls_on_its_active_set(columns, meats):
    X, Y = meats[0], meats[1][:, columns].reshape(172, -1)
    active, residuals = np.zeros(100, bool), Y - Y.mean(0)
    for count in range(1, 6):
        Z, v = X.T @ residuals, np.ones(100)
        for _ in range(200):
            v = Z[:, 0] if Y.shape[1] == 1 else Z @ Z.T @ unit(Z @ Z.T @ v)
            v = soft(v, 0.9 * np.abs(v).max())
        active |= v != 0
        fit = ot.models.PLS(count, algorithm="simpls").fit(X[:, active], Y)
        residuals = Y - fit.predict(X[:, active])
    ours = ot.models.SparsePLS(5, eta=0.9).fit(X, Y)
    assert_equal(ours.support_, active)
    assert not active.all() and not ours.coef_[:, ~active].any()
    agree(ours.predict(meats[2]), fit.predict(meats[2][:, active]))


def test_group_sparse_pls(meats):
    X, Y, new, _ = meats
    groups = np.repeat(np.arange(8), [5, 10, 15, 20, 20, 15, 10, 5])

    def rule(E, F):
        w = leading(E.T @ F)
        for _ in range(300):
            z = E.T @ F @ F.T @ E @ w
            strength = np.sqrt(np.bincount(groups, z**2) / np.bincount(groups))
            w = unit(z * np.maximum(1 - 0.6 * strength.max() / strength, 0)[groups])
        return w

    ours = ot.models.GroupSparsePLS(3, groups=groups, alpha=0.6).fit(X, Y)
    agree(ours.predict(new), deflating_pls(X, Y, new, 3, rule))
    kept = ot.models.GroupSparsePLS(1, groups=groups, n_groups_keep=2).fit(X, Y[:, 1]).coef_ != 0
    assert sorted(np.bincount(groups, kept) / np.bincount(groups)) == [0] * 6 + [1] * 2


def test_fused_sparse_pls_solves_the_penalty_exactly(meat):
    X, y, new, _ = meat
    D = np.diff(np.eye(100), axis=0)

    def rule(E, F):
        z = E.T @ F[:, 0] / np.abs(E.T @ F).max()
        dual = lsq_linear(D.T, z, (-0.3, 0.3), method="bvls", tol=1e-14, max_iter=1000).x
        return soft(z - D.T @ dual, 0.05)

    ours = ot.models.FusedSparsePLS(4, l1=0.05, fusion=0.3).fit(X, y)
    agree(ours.predict(new), deflating_pls(X, y, new, 4, rule))


def test_recursive_pls_forgets_by_weight_or_window(meats):
    X, Y, new, _ = meats
    fading = ot.models.RecursivePLS(5, forgetting=0.98).fit(X[:20], Y[:20])
    window = ot.models.RecursivePLS(5, window=60).fit(X[:20], Y[:20])
    for rows in [slice(i, i + 1) for i in range(20, 50)] + [slice(50, 172)]:
        fading.partial_fit(X[rows], Y[rows])
        window.partial_fit(X[rows], Y[rows])
    weighted = ot.models.PLS(5).fit(X, Y, sample_weight=0.98 ** np.arange(172)[::-1])
    agree(fading.predict(new), weighted.predict(new))
    agree(window.predict(new), sklearn_pls(5).fit(X[-60:], Y[-60:]).predict(new))
    before = fading.predict(new)
    with pytest.raises(ValueError, match="response"):
        fading.partial_fit(X[:2], Y[:2, :1])
    assert_equal(fading.predict(new), before)


def test_domain_invariant_pls(meat):
    X, y, new, _ = meat
    target = new * np.linspace(0.9, 1.2, 100) + 0.3
    E, G, f = X - X.mean(0), target - target.mean(0), y - y.mean()
    W, P, c = [], [], []
    for _ in range(4):
        values, vectors = np.linalg.eigh(E.T @ E / len(E) - G.T @ G / len(G))
        D = vectors * np.abs(values) @ vectors.T
        w = unit(np.linalg.solve(np.eye(100) + 1e4 * D / (f @ f), E.T @ f))
        t, u = E @ w, G @ w
        W, P, c = [*W, w], [*P, E.T @ t / (t @ t)], [*c, f @ t / (t @ t)]
        E, G, f = E - np.outer(t, P[-1]), G - np.outer(u, G.T @ u / (u @ u)), f - c[-1] * t
    b = np.transpose(W) @ np.linalg.solve(np.array(P) @ np.transpose(W), c)
    ours = ot.create("di_pls", n_components=4, alpha=1e4).fit(X, y, target=target)
    agree(ours.predict(target), (target - target.mean(0)) @ b + y.mean())


def test_partial_fit_matches_responses_by_name(meats):
    X, Y = meats[0], pd.DataFrame(meats[1], columns=["water", "fat", "protein"])
    models = [ot.models.RecursivePLS(5).fit(X[:80], Y[:80]) for _ in range(2)]
    models[0].partial_fit(X[80:], Y[80:])
    assert_equal(models[1].partial_fit(X[80:], Y[80:].iloc[:, ::-1]).coef_, models[0].coef_)
