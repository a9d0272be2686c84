"""Orthogonal, multi-block and multi-way models."""

import itertools

import numpy as np
import pytest
from chemotools.projection import OrthogonalPLS
from numpy.testing import assert_allclose, assert_equal
from sklearn.cross_decomposition import PLSSVD, PLSCanonical
from tensorly.regression.cp_plsr import CP_PLSR

import overtone as ot
from model_oracles import agree, agree_but_for_signs, leading, least_squares, sklearn_pls, unit
from overtone.models import NPLS, O2PLS, OPLS, OPLSDA, PLSDA, ROSA, SOPLS, OnPLS


def split(X):
    return np.split(X, [30, 60], axis=1)


def test_opls(meat):
    X, y, new, _ = meat
    model = OPLS(5).fit(X, y)
    agree(model.predict(new), sklearn_pls(6).fit(X, y).predict(new))
    oracle = OrthogonalPLS(5).fit(X, y)
    agree(
        model.filter(new) - model.filter(X).mean(0),
        oracle.transform(new) - oracle.transform(X).mean(0),
    )
    T = model.transform(X)
    assert_allclose(np.corrcoef(y, T.T)[0, 2:], 0, atol=1e-9)
    assert np.corrcoef(y, T[:, 0])[0, 1] > 0.9
    agree(model.s_plot_covariance_, np.cov(T[:, 0], X.T)[0, 1:])
    agree(model.s_plot_correlation_, np.corrcoef(T[:, 0], X.T)[0, 1:])


def test_opls_da(grades):
    X, labels, new, _ = grades
    ours = OPLSDA(4).fit(X, labels == "rich")
    agree(ours.decision_function(new), PLSDA(5).fit(X, labels == "rich").decision_function(new))
    assert ours.transform(X)[labels == "rich", 0].mean() > 0
    with pytest.raises(ValueError, match="y has 3 classes"):
        OPLSDA().fit(X, labels)


def filtered(E, W, count, new):
    for _ in range(count):
        w = leading((E - E @ W @ W.T).T @ E @ W)
        p = E.T @ E @ w / np.sum((E @ w) ** 2)
        E, new = E - np.outer(E @ w, p), new - np.outer(new @ w, p)
    return E, new


def test_o2pls(meats):
    X, Y, new, Y_new = meats
    W, _, C = np.linalg.svd((X - X.mean(0)).T @ (Y - Y.mean(0)), full_matrices=False)
    E, G = filtered(X - X.mean(0), W[:, :2], 3, new - X.mean(0))
    F, H = filtered(Y - Y.mean(0), C[:2].T, 1, Y_new - Y.mean(0))
    W, _, C = np.linalg.svd(E.T @ F, full_matrices=False)
    W, C = W[:, :2], C[:2].T
    model = O2PLS(2, n_x_orthogonal=3, n_y_orthogonal=1).fit(X, Y)
    agree(model.predict(new), G @ W @ np.linalg.pinv(E @ W) @ F @ C @ C.T + Y.mean(0))
    spectra = H @ C @ np.linalg.pinv(F @ C) @ E @ W @ W.T
    agree((Y_new - model.y_mean_) @ model.inverse_coef_.T, spectra)
    agree_but_for_signs(model.transform(new), G @ W)


def test_o2pls_limiting_cases(meats):
    X, Y, new, _ = meats
    oracle = PLSSVD(2, scale=False).fit(X, Y)
    agree_but_for_signs(
        O2PLS(2, n_x_orthogonal=0, n_y_orthogonal=0).fit(X, Y).x_weights_, oracle.x_weights_
    )
    agree(
        O2PLS(1, n_x_orthogonal=3, n_y_orthogonal=0).fit(X, Y[:, 1]).predict(new),
        OPLS(3).fit(X, Y[:, 1]).predict(new),
    )


@pytest.mark.parametrize("rows", [25, 172])
def test_on_pls_with_two_blocks(rows, meat):
    first, second = np.split(meat[0][:rows], [40], axis=1)
    oracle = PLSCanonical(3, scale=False, algorithm="svd").fit(first, second)
    scores = OnPLS(n_joint=3, n_unique=0).fit([first, second]).transform([first, second])
    agree_but_for_signs(scores, np.hstack(oracle.transform(first, second)), 1e-6)
    unique = OnPLS(n_unique=[2, 0]).fit([first, second]).unique_scores([first, second])
    agree_but_for_signs(
        unique,
        O2PLS(2, n_x_orthogonal=2, n_y_orthogonal=0).fit(first, second).orthogonal_scores(first),
        1e-6,
    )


def test_on_pls_weights_are_stationary(meat):
    X = meat[0] - meat[0].mean(0)
    model = OnPLS(n_joint=1, n_unique=1).fit(split(X))
    rest = X - model.unique_scores(X) @ model.unique_loadings_
    scores = model.transform(X)
    for b, block in enumerate(split(rest)):
        agree(split(model.weights_)[b][b], unit(block.T @ (scores.sum(1) - scores[:, b])))


def sequential(blocks, Y, new_blocks, counts):
    T, T_new = np.ones((len(Y), 1)), np.ones((len(new_blocks[0]), 1))
    for block, new, count in zip(blocks, new_blocks, counts, strict=True):
        if count:
            D = np.linalg.lstsq(T, block, rcond=None)[0]
            fit = sklearn_pls(count).fit(block - T @ D, Y)
            T, T_new = (
                np.hstack([t, fit.transform(x - t @ D)]) for t, x in [(T, block), (T_new, new)]
            )
    return T_new @ np.linalg.lstsq(T, Y, rcond=None)[0]


@pytest.mark.parametrize("counts", [(2, 3, 2), (3, 0, 2)])
def test_so_pls(counts, meats):
    X, Y, new, _ = meats
    expected = sequential(split(X), Y, split(new), counts)
    units = np.repeat([1e3, 1, 1e-3], [30, 30, 40])
    agree(SOPLS(n_components=counts).fit(split(X * units), Y).predict(new * units), expected)


def test_so_pls_at_full_rank_is_least_squares(meat):
    X, y, new = meat[0][:, ::12], meat[1], meat[2][:, ::12]
    agree(SOPLS([4, 5], n_components=[4, 5]).fit(X, y).predict(new), least_squares(X, y, new))


def test_so_pls_chooses_counts_by_cross_validation(meat):
    X, y = meat[0][:60], meat[1][:60]
    folds = np.arange(60) % 3

    def error(counts):
        parts = [(folds != k, folds == k) for k in range(3)]
        return sum(
            np.sum((sequential(split(X[a]), y[a], split(X[b]), counts) - y[b]) ** 2)
            for a, b in parts
        )

    errors = {counts: error(counts) for counts in itertools.product(range(4), repeat=3)}
    grid = SOPLS(max_components=3, search="grid").fit(split(X), y, folds=folds)
    assert tuple(grid.block_components_) == min(errors, key=errors.get)
    chosen = ()
    for b in range(3):
        chosen += (int(np.argmin([errors[(*chosen, a, *[0] * (2 - b))] for a in range(4)])),)
    assert tuple(SOPLS(max_components=3).fit(split(X), y, folds=folds).block_components_) == chosen


def test_rosa(meat):
    X, y, new, _ = meat
    E, r = X - X.mean(0), y - y.mean()
    masks = np.repeat(np.eye(3), [30, 30, 40], axis=1)
    T, V, order = np.empty((172, 0)), np.empty((100, 0)), []
    for _ in range(7):
        offers = masks * (E.T @ r)
        scores = [unit(E @ v - T @ (T.T @ E @ v)) for v in offers]
        order.append(np.argmax(np.abs(scores @ r)))
        T, V = np.column_stack([T, scores[order[-1]]]), np.column_stack([V, offers[order[-1]]])
        r = r - T @ (T.T @ r)
    units = np.repeat([1e3, 1, 1e-3], [30, 30, 40])
    model = ROSA(7).fit(split(X * units), y)
    assert_equal(model.block_order_, order)
    agree(model.predict(new * units), least_squares(X @ V, y, new @ V))


def test_n_pls_on_three_modes_follows_the_paper(meat):
    """The weights iterate, so it agrees to 1e-6."""
    X, y, new, _ = meat
    rest, r, weights = X - X.mean(0), y - y.mean(), []
    for _ in range(4):
        Z = (rest.T @ r).reshape(5, 4, 5)
        b, c = (
            np.linalg.svd(np.moveaxis(Z, m, 0).reshape(Z.shape[m], -1))[0][:, 0] for m in (1, 2)
        )
        for _ in range(2000):
            a = np.einsum("ijk,j,k", Z, b, c)
            b = np.einsum("ijk,i,k", Z, a, c) / (a @ a)
            c = np.einsum("ijk,i,j", Z, a, b) / (a @ a) / (b @ b)
        weights.append(
            np.einsum("i,j,k", a, b, c).ravel() / np.linalg.norm(np.kron(np.kron(a, b), c))
        )
        rest = rest - np.outer(rest @ weights[-1], weights[-1])
        W = np.transpose(weights)
        r = y - least_squares(X @ W, y, X @ W)
    model = NPLS(4).fit(X.reshape(-1, 5, 4, 5), y)
    agree(model.predict(new.reshape(-1, 5, 4, 5)), least_squares(X @ W, y, new @ W), 1e-6)


def test_n_pls_matches_tensorly(meat):
    modes = 10, 10
    X, y, new = meat[0].reshape(-1, *modes), meat[1], meat[2].reshape(-1, *modes)
    oracle = CP_PLSR(4, tol=1e-14, n_iter_max=500).fit(X, y[:, None])
    model = NPLS(4).fit(X, y)
    agree(model.predict(new), oracle.predict(new)[:, 0])
    agree_but_for_signs(model.transform(new), oracle.transform(new), 1e-7)
    assert model.mode_weights_.shape == (sum(modes), 4)
    with pytest.raises(ValueError, match="shape"):
        model.predict(new.reshape(-1, 2, 50))


def test_n_pls_with_several_responses_and_one_mode_is_pls(meats):
    X, Y, new, _ = meats
    agree(NPLS(4).fit(X, Y).predict(new), sklearn_pls(4).fit(X, Y).predict(new))
    with pytest.warns(ot.OvertoneWarning, match=r"component\(s\) .* did not converge"):
        NPLS(3, modes=[10, 10], max_iter=1).fit(X, Y)


def test_a_number_of_blocks_cuts_equal_ones(meat):
    X, y, new, _ = meat
    assert_equal(
        ROSA(4, blocks=4).fit(X, y).predict(new), ROSA(4, blocks=[25] * 4).fit(X, y).predict(new)
    )
