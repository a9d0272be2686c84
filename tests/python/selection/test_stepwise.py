"""Replays of the selectors that add or drop channels or intervals step by step."""

from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal
from scipy.linalg import qr
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from overtone import select
from selector_oracles import (
    Replay,
    coefficients,
    kept,
    pls,
    selectivity_ratio,
    steps,
    top,
    vip,
)


def test_backward_elimination_by_error(lean):
    own = select.BackwardElimination(3, cv=3).fit(*lean)
    replay = Replay(own, *lean, 3)
    replay.check_best_of(replay.eliminate(np.arange(17)[:, None], 4))
    assert_allclose(own.scores_, own.history_.mean(0))
    intervals = select.BackwardIntervalPLS(3, n_intervals=17, min_intervals=4, cv=3).fit(*lean)
    assert_equal(intervals.history_, own.history_)


@pytest.mark.parametrize("rows", [30, 172], ids=["wide", "tall"])
def test_steps_that_share_a_base_are_scored_as_if_alone(rows, meat):
    X, y = meat[0][:rows], meat[1][:rows]
    own = select.BackwardElimination(4, cv=3, min_features=60).fit(X, y)
    replay = Replay(own, X, y, 4)
    replay.check_best_of(steps(own))
    assert_equal(steps(own)[-1], replay.eliminate(steps(own)[-2][:, None], 60)[-1])


def shaved(replay, rate, surplus, fewest):
    path = [np.arange(replay.X.shape[1])]
    while len(path[-1]) > fewest:
        scores = rate(replay.X[:, path[-1]], replay.y, replay.score(path[-1])[1])
        path.append(path[-1][top(scores, max(fewest, len(scores) - max(1, surplus(scores))))])
    return path


def test_backward_elimination_by_vip(meat):
    own = select.BackwardElimination(4, criterion="vip").fit(*meat[:2])
    replay = Replay(own, *meat[:2], 4)
    replay.check_best_of(shaved(replay, vip, lambda scores: np.sum(scores < 1), 5))


RATINGS = {
    "sr": selectivity_ratio,
    "vip": vip,
    "coef": lambda *model: np.abs(coefficients(*model)),
    "weight": lambda *model: np.abs(pls(*model).x_weights_[:, -1]),
}


@pytest.mark.parametrize("criterion", RATINGS)
def test_shaving(criterion, lean):
    own = select.Shaving(4, criterion=criterion).fit(*lean)
    replay = Replay(own, *lean, 4)
    replay.check_best_of(shaved(replay, RATINGS[criterion], lambda s: round(0.2 * len(s)), 2))


@pytest.mark.parametrize(
    ("layout", "intervals"),
    [
        ({"n_intervals": 7}, np.array_split(np.arange(100), 7)),
        ({"width": 30}, np.split(np.arange(100), [30, 60, 90])),
        ({"width": 20, "step": 16}, np.arange(0, 81, 16)[:, None] + np.arange(20)),
        ({"n_intervals": 1}, [np.arange(100)]),
    ],
)
def test_forward_intervals(layout, intervals, meat):
    own = select.IntervalPLS(4, cv=3, **layout).fit(*meat[:2])
    replay = Replay(own, *meat[:2], 4)
    assert_allclose(own.interval_rmse_, [replay(i) for i in intervals], rtol=1e-6)
    assert own.full_rmse_ == pytest.approx(replay(range(100)))
    path = [min(intervals, key=replay)]
    while True:
        wider = min((np.union1d(path[-1], interval) for interval in intervals), key=replay)
        if replay(wider) >= replay(path[-1]):
            break
        path.append(wider)
    replay.check_best_of(path)
    assert_equal(kept(own.set_params(max_intervals=1).fit(*meat[:2])), path[0])


@pytest.mark.parametrize("rows", [30, 172], ids=["wide", "tall"])
def test_backward_intervals(rows, meat):
    X, y = meat[0][:rows], meat[1][:rows]
    own = select.BackwardIntervalPLS(4, n_intervals=9, min_intervals=2, cv=3).fit(X, y)
    replay = Replay(own, X, y, 4)
    replay.check_best_of(replay.eliminate(np.array_split(np.arange(100), 9), 2))


def test_synergy_intervals_log_every_union_in_order(meat):
    X, y = meat[0][:30], meat[1][:30]
    own = select.SynergyIntervalPLS(4, n_intervals=6, n_combined=4, cv=3).fit(X, y)
    replay = Replay(own, X, y, 4)
    unions = map(np.hstack, combinations(np.array_split(np.arange(100), 6), 4))
    replay.check_best_of(sorted(unions, key=replay))


def least_squares(selector, X, y):
    def error(columns):
        folds = PredefinedSplit(selector.fold_ids_)
        predicted = cross_val_predict(LinearRegression(), X[:, np.sort(columns)], y, cv=folds)
        return np.sqrt(np.mean((predicted - y) ** 2))

    return error


def pivots(X, start, length):
    X = X - X.mean(0)
    X[:, start] *= 1e6
    return qr(X, pivoting=True)[2][:length]


def test_successive_projections_are_the_pivots_of_qr(lean):
    X, y = lean
    own = select.SPA(max_features=5, min_features=2, cv=3).fit(X, y)
    error = least_squares(own, X, y)
    chains = [pivots(X, start, 5) for start in range(17)]
    best = min((chain[:k] for chain in chains for k in range(2, 6)), key=error)
    assert_equal(kept(own), np.sort(best))
    assert_equal(own.order_, chains[own.order_[0]])
    assert_allclose(own.history_rmse_, [error(own.order_[:k]) for k in range(2, 6)], rtol=1e-7)
    assert_equal(own.set_params(start=11).fit(X, y).order_, chains[11])


def test_projections_among_the_channels_of_high_vip(lean):
    X, y = lean
    scores = vip(X, y, 3)
    pool = np.flatnonzero(scores >= 0.8)
    own = select.VIPSPA(3, vip_threshold=0.8, max_features=4).fit(X, y)
    assert 4 < len(pool) < 17
    assert_equal(own.order_, pool[select.SPA(max_features=4).fit(X[:, pool], y).order_])
    own.set_params(scoring="pls", all_starts=False).fit(X, y)
    chain = pool[pivots(X[:, pool], scores[pool].argmax(), 4)]
    Replay(own, X, y, 3).check_best_of([chain[:k] for k in range(1, 5)])


@pytest.mark.parametrize("responses", [1, 3])
def test_covariance_selection(responses, meats):
    X, Y = meats[0], meats[1][:, :responses]
    own = select.CovSel(max_features=8).fit(X, Y)
    rest, order = X - X.mean(0), []
    for _ in range(8):
        order.append(((rest.T @ Y) ** 2).sum(1).argmax())
        pick = rest[:, order[-1]]
        rest = rest - np.outer(pick, pick @ rest) / (pick @ pick)
    assert_equal(own.order_, order)
    errors = [least_squares(own, X, Y)(order[:k]) for k in range(1, 9)]
    assert_allclose(own.history_rmse_, errors, rtol=1e-7)
    assert_equal(kept(own), np.sort(order[: np.argmin(errors) + 1]))
