"""The nested search of `overtone.calibrate`, written with scikit-learn and SciPy.

Each preprocessing is applied once and each fit serves every component count. A fit without folds a
and b serves the inner loops of both, so ten folds take 45 + 10 fits a recipe, not 90 + 10.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from joblib import Parallel, delayed
from scipy.signal import savgol_filter

import overtone as ot

from .data import Floats, Problem
from .peers import sklearn_paths

_BLEND_POWER = 8


@dataclass(frozen=True)
class Outcome:
    """One recipe's results. Curves run from zero components up."""

    rmsecv: Floats
    # For each sample: its outer fold's least inner squared error, and its prediction at that count.
    inner_error: Floats
    held_out: Floats


def _preprocess(X: Floats, steps: str) -> Floats:
    if steps.startswith("snv"):
        X = (X - X.mean(axis=1, keepdims=True)) / X.std(axis=1, ddof=1, keepdims=True)
    if found := re.search(r"savgol\(window_length=(\d+), deriv=(\d+)\)", steps):
        X = savgol_filter(X, int(found[1]), 2, deriv=int(found[2]))
    return X


def _try_recipe(problem: Problem) -> Outcome:
    X, y, ids = problem.X, problem.y, problem.fold_ids

    def predict(tested: np.ndarray) -> Floats:
        paths = sklearn_paths(X[~tested], y[~tested], X[tested], problem.components)
        return np.column_stack([np.full(len(paths), y[~tested].mean()), paths])

    inner = np.zeros((problem.folds, problem.components + 1))
    for a, b in combinations(range(problem.folds), 2):
        tested = (ids == a) | (ids == b)
        squares = (predict(tested) - y[tested, None]) ** 2
        inner[a] += squares[ids[tested] == b].sum(axis=0)
        inner[b] += squares[ids[tested] == a].sum(axis=0)

    paths = np.empty((len(y), problem.components + 1))
    for fold in range(problem.folds):
        paths[ids == fold] = predict(ids == fold)
    # The model itself, whose predictions are not needed here.
    sklearn_paths(X.copy(), y, X[:1], problem.components)
    return Outcome(
        np.sqrt(((paths - y[:, None]) ** 2).mean(axis=0)),
        inner.min(axis=1)[ids],
        paths[np.arange(len(y)), inner.argmin(axis=1)[ids]],
    )


def start_workers(processes: int) -> None:
    """Start the processes and their imports, which are not to be timed."""
    Parallel(processes)(delayed(_preprocess)(np.eye(2), "") for _ in range(8 * processes))


def search(problem: Problem, recipes: Sequence[ot.Recipe], processes: int) -> list[Outcome]:
    """Try each recipe's preprocessing and region. Pass the widest first, to balance the load."""
    prepared = {name: _preprocess(problem.X, name) for name in {r.preprocessing for r in recipes}}

    def posed(recipe: ot.Recipe) -> Problem:
        X = np.ascontiguousarray(prepared[recipe.preprocessing][:, recipe.start : recipe.end])
        return Problem(X, problem.y, problem.fold_ids, problem.components)

    workers = Parallel(processes, batch_size=1, max_nbytes=None)
    return list(workers(delayed(_try_recipe)(posed(recipe)) for recipe in recipes))


def expected_rmse(outcomes: Sequence[Outcome], y: Floats) -> float:
    """The outer loop's error, when each fold blends the recipes by their inner errors."""
    errors = np.array([outcome.inner_error for outcome in outcomes])
    weights = (errors.min(axis=0) / errors) ** _BLEND_POWER
    blend = np.average([outcome.held_out for outcome in outcomes], axis=0, weights=weights)
    return float(np.sqrt(np.mean((blend - y) ** 2)))
