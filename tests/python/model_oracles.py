"""What the tests of the models share: plain NumPy and scikit-learn as the references."""

import numpy as np
from numpy.testing import assert_allclose
from sklearn.cross_decomposition import PLSRegression


def sklearn_pls(components, scale=False):
    return PLSRegression(components, scale=scale, tol=1e-28, max_iter=5000)


def agree(ours, expected, tolerance=1e-7):
    """To within a share of the expected values' standard deviation."""
    assert np.shape(ours) == np.shape(expected)
    assert_allclose(ours, expected, rtol=0, atol=tolerance * np.std(expected))


def agree_but_for_signs(ours, expected, tolerance=1e-7):
    for own, other in zip(ours.T, expected.T, strict=True):
        agree(own * np.sign(own @ other), other, tolerance)


def unit(v):
    return v / np.linalg.norm(v)


def leading(matrix):
    return np.linalg.svd(matrix, full_matrices=False)[0][:, 0]


def soft(z, cut):
    return np.sign(z) * np.maximum(np.abs(z) - cut, 0)


def deflating_pls(X, y, new, components, rule):
    """The textbook loop with the weights rule(X, Y) on the deflated data: its predictions."""
    Y = np.reshape(y, (len(X), -1))
    E, F, new = X - X.mean(0), Y - Y.mean(0), new - X.mean(0)
    predicted = np.tile(Y.mean(0), (len(new), 1))
    for _ in range(components):
        w = unit(rule(E, F))
        t, t_new = E @ w, new @ w
        p, c = E.T @ t / (t @ t), F.T @ t / (t @ t)
        E, F, new = E - np.outer(t, p), F - np.outer(t, c), new - np.outer(t_new, p)
        predicted += np.outer(t_new, c)
    return predicted.reshape(len(new), *np.shape(y)[1:])


def least_squares(X, y, new):
    slopes = np.linalg.lstsq(X - X.mean(0), y - y.mean(0), rcond=None)[0]
    return (new - X.mean(0)) @ slopes + y.mean(0)
