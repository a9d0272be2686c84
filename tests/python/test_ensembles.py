"""Ensembles, and the searches among operators."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal
from scipy.signal import detrend, savgol_filter

import overtone as ot
from model_oracles import agree, deflating_pls, leading, least_squares, sklearn_pls
from overtone.models import AOMPLS, POPPLS, BaggingPLS, BoostingPLS, RandomSubspacePLS


def test_bagging(meats):
    X, Y, new, _ = meats
    draws = np.random.default_rng(0).multinomial(172, np.full(172, 1 / 172), 12)
    members = [sklearn_pls(5).fit(X.repeat(own, 0), Y.repeat(own, 0)) for own in draws]
    model = BaggingPLS(5).fit(X, Y, draws=draws.T)
    each = np.array([member.predict(new) for member in members])
    agree(model.predict(new), each.mean(0))
    agree(model.spread(new), each.std(0, ddof=1))
    errors = np.ma.array([member.predict(X) - Y for member in members])
    errors[draws > 0] = np.ma.masked
    assert_allclose(model.oob_rmse_, np.sqrt((errors.mean(0) ** 2).mean()))


def test_bagging_draws_groups_whole(mixtures):
    X, noise = mixtures(30)[0].repeat(4, 0), np.random.default_rng(0).normal(size=30).repeat(4)
    assert BaggingPLS(15).fit(X, noise).oob_rmse_ < 0.5 * noise.std()
    assert BaggingPLS(15).fit(X, noise, groups=np.arange(120) // 4).oob_rmse_ > 0.9 * noise.std()


def test_random_subspaces(meat):
    X, y, new, _ = meat
    model = RandomSubspacePLS(4, n_estimators=15, max_features=20, random_state=3).fit(X, y)
    masks = model.member_coef_ != 0
    assert_equal(masks.sum(1), 20)
    assert len(np.unique(masks, axis=0)) == 15
    each = [sklearn_pls(4).fit(X[:, mask], y).predict(new[:, mask]) for mask in masks]
    agree(model.predict(new), np.mean(each, 0))


def test_boosting(meats):
    X, Y, new, _ = meats
    residuals, expected = Y - Y.mean(0), Y.mean(0)
    for _ in range(20):
        member = sklearn_pls(2).fit(X, residuals)
        residuals, expected = (
            residuals - 0.4 * member.predict(X),
            expected + 0.4 * member.predict(new),
        )
    agree(BoostingPLS(2, n_estimators=20, learning_rate=0.4).fit(X, Y).predict(new), expected)
    X, new = X[:, ::25], new[:, ::25]
    shrunk = (1 - 0.9**7) * (least_squares(X, Y, new) - Y.mean(0)) + Y.mean(0)
    agree(BoostingPLS(4, n_estimators=7, learning_rate=0.1).fit(X, Y).predict(new), shrunk)


def usual_bank():
    """Spectra times each of these are a view."""
    eye = np.eye(100)
    filters = [(11, 2, 0), (21, 3, 0), (11, 2, 1), (21, 3, 1), (11, 2, 2), (3, 1, 1)]
    bank = [savgol_filter(eye, *shape, mode="constant") for shape in filters]
    powers = np.vander(np.linspace(-1, 1, 100), 3)
    return [eye, *bank[:5], detrend(eye), eye - powers @ np.linalg.pinv(powers), bank[5]]


def staged(X, y, new, views):
    views = iter(views)

    def rule(E, F):
        view = next(views)
        return view @ leading(view.T @ E.T @ F)

    return deflating_pls(X, y, new, views.__length_hint__(), rule)


def cross_validated(predict, X, y, folds):
    errors = [
        predict(X[folds != k], y[folds != k], X[folds == k]) - y[folds == k] for k in range(3)
    ]
    return np.sqrt(np.mean(np.concatenate(errors) ** 2))


@pytest.mark.parametrize("device", ["cpu", "scalar"])
def test_aom_pls_is_a_grid_search(device, meat):
    X, y, new, _ = meat
    folds, bank = np.arange(172) % 3, usual_bank()

    def error(view, count):
        return cross_validated(
            lambda a, b, c: sklearn_pls(count).fit(a, b).predict(c), X @ view, y, folds
        )

    errors = np.array([[error(view, count) for count in range(1, 7)] for view in bank])
    model = AOMPLS(max_components=6, device=device).fit(X, y, folds=folds)
    agree(model.cv_rmse_[:, 1:], errors)
    best, count = np.unravel_index(errors.argmin(), errors.shape)
    agree(
        model.predict(new), sklearn_pls(count + 1).fit(X @ bank[best], y).predict(new @ bank[best])
    )


@pytest.mark.parametrize("device", ["cpu", "scalar"])
def test_pop_pls_is_greedy(device, meats):
    X, Y, new, _ = meats
    folds, bank = np.arange(172) % 3, usual_bank()
    model = POPPLS(max_components=5, device=device).fit(X, Y, folds=folds)
    chosen, curve = [], []
    for count in range(1, 6):
        lines = [[*chosen, view] for view in bank]
        errors = [
            cross_validated(lambda *data, own=own: staged(*data, own), X, Y, folds) for own in lines
        ]
        assert_allclose(model.cv_rmse_[:, count], errors, rtol=1e-7)
        chosen, curve = lines[np.argmin(errors)], [*curve, min(errors)]
    agree(model.predict(new), staged(X, Y, new, chosen[: np.argmin(curve) + 1]))
    assert len(set(model.operators_)) > 1


def test_any_linear_line_is_an_operator(meat):
    X, y, new, _ = meat
    line = "detrend(1) | savgol(7, deriv=1)"
    model = AOMPLS([line], max_components=6).fit(X, y)
    steps = ot.Pipeline(line).fit(X)
    oracle = sklearn_pls(model.n_components_).fit(steps.transform(X), y)
    agree(model.predict(new), oracle.predict(steps.transform(new)))
    agree(POPPLS([line], max_components=6).fit(X, y).predict(new), model.predict(new))
    with pytest.raises(ValueError, match="'snv': it is not linear"):
        AOMPLS(["snv"]).fit(X, y)
