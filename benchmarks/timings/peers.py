"""The peers on the CPU, each called in the ways that may be its fastest.

All centre and do not scale, fit once for every component count, and skip what checks they can.
"""

import importlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import sklearn
from sklearn.cross_decomposition import PLSRegression
from threadpoolctl import ThreadpoolController

from .clock import Way
from .data import Floats, Problem
from .machine import installed

NAMES = ("scikit-learn", "ikpls", "nirs4all-methods")
IKPLS_SETTINGS = {"scale_X": False, "scale_Y": False}
_N4M_SETTINGS = {"center_x": True, "center_y": True, "scale_x": False, "scale_y": False}
_MODULES = {
    "ikpls": ("ikpls.numpy", "ikpls.fast_cross_validation.numpy"),
    "nirs4all-methods": ("n4m.roles", "n4m.model_selection.sweep"),
}
# Beyond this, a way that forms X'X takes many seconds and cannot be its peer's fastest.
_WIDEST_GRAM = 2000
# How many spectra a single fit's predictions are compared on.
COMPARED_ROWS = 50

# Takes training spectra, which it may overwrite, their responses, test spectra and a component
# count. Gives a row of predictions for each test spectrum, from one component up.
Paths = Callable[[Floats, Floats, Floats, int], Floats]


def _loaded(peer: str) -> bool:
    """Whether an optional peer is there. It is imported now, so that no timed call has to."""
    if not installed(peer):
        return False
    # A broken peer fails again in its own call, where that costs only its own cell.
    with suppress(Exception):
        for module in _MODULES[peer]:
            importlib.import_module(module)
    return True


def _sklearn_fit(X: Floats, y: Floats, components: int, copy: bool = True) -> Any:
    with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
        return PLSRegression(components, scale=False, copy=copy).fit(X, y)


def sklearn_paths(X: Floats, y: Floats, tested: Floats, components: int) -> Floats:
    x_mean, y_mean = X.mean(axis=0), y.mean()
    model = _sklearn_fit(X, y.copy(), components, copy=False)
    steps = (tested - x_mean) @ model.x_rotations_ * model.y_loadings_
    return np.asarray(y_mean + steps.cumsum(axis=1))


def _ikpls_fit(algorithm: int, X: Floats, y: Floats, components: int, copy: bool = True) -> Any:
    from ikpls.numpy import PLS

    return PLS(algorithm, copy=copy, **IKPLS_SETTINGS).fit(X, y, components)


def _ikpls_paths(algorithm: int, X: Floats, y: Floats, tested: Floats, components: int) -> Floats:
    model = _ikpls_fit(algorithm, X, y, components, copy=False)
    return np.asarray(model.predict(tested)[..., 0].T)


def squared_errors(y: Any, predicted: Any) -> Any:
    """A metric as ikpls calls it, on NumPy or JAX arrays: one sum for each component count."""
    return ((predicted - y) ** 2).sum(axis=(1, 2))


def _ikpls_fast(algorithm: int, jobs: int, problem: Problem) -> Floats:
    from ikpls.fast_cross_validation.numpy import PLS

    X, y = problem.X, problem.y
    errors = PLS(algorithm, copy=False, **IKPLS_SETTINGS).cross_validate(
        X, y, problem.components, problem.fold_ids.tolist(), squared_errors, n_jobs=jobs, verbose=0
    )
    return np.asarray(np.sqrt(sum(errors.values()) / len(y)))


def _n4m_fit(X: Floats, y: Floats, components: int) -> Any:
    # Its `latent.PLS` cross-validates as it fits, and its other solvers take twice as long.
    from n4m.roles import PLSRegression

    return PLSRegression(n_components=components, solver="simpls", **_N4M_SETTINGS).fit(X, y)


def _n4m_paths(X: Floats, y: Floats, tested: Floats, components: int) -> Floats:
    model = _n4m_fit(X, y, components)
    # It shows no y loadings. They are the slopes of y on the scores, which are orthogonal.
    scores = model.transform(X)
    loadings = (y - y.mean()) @ scores / (scores**2).sum(axis=0)
    return np.asarray(y.mean() + (model.transform(tested) * loadings).cumsum(axis=1))


def _n4m_sweep(problem: Problem) -> Floats:
    from n4m.model_selection.sweep import pls_cross_validate

    result = pls_cross_validate(
        problem.X,
        problem.y,
        cv=problem.folds,
        fold_ids=problem.fold_ids,
        component_grid=range(1, problem.components + 1),
        score_only=True,
        **_N4M_SETTINGS,
    )
    return np.asarray(result["candidate_scores"][:, -1])


def _fold_by_fold(paths: Paths, problem: Problem, each: Callable[..., Any] = map) -> Floats:
    X, y = problem.X, problem.y

    def errors(fold: int) -> Any:
        tested = problem.fold_ids == fold
        predicted = paths(X[~tested], y[~tested], X[tested], problem.components)
        return ((predicted - y[tested, None]) ** 2).sum(axis=0)

    return np.asarray(np.sqrt(sum(each(errors, range(problem.folds))) / len(y)))


def _folds_on_threads(paths: Paths, threads: int) -> Callable[[Problem], Floats]:
    pool, libraries = ThreadPoolExecutor(threads), ThreadpoolController()

    def validate(problem: Problem) -> Floats:
        with libraries.limit(limits=1):
            return _fold_by_fold(paths, problem, pool.map)

    return validate


def _algorithms(problem: Problem) -> list[int]:
    rows, channels = problem.X.shape
    return [1, 2] if channels <= max(_WIDEST_GRAM, rows) else [1]


def fit_ways(problem: Problem) -> Iterator[Way]:
    """One fit that leaves X as it was. Its answer is its predictions for the first rows."""
    given = (problem.X, problem.y, problem.components)
    compared = problem.X[:COMPARED_ROWS]

    def predictions(model: Any, *options: int) -> Floats:
        return np.ravel(model.predict(compared.copy(), *options))

    yield Way("scikit-learn", "NIPALS", partial(_sklearn_fit, *given), answer=predictions)
    for algorithm in _algorithms(problem) if _loaded("ikpls") else []:
        yield Way(
            "ikpls",
            f"algorithm {algorithm}",
            partial(_ikpls_fit, algorithm, *given),
            answer=lambda model: predictions(model, problem.components),
        )
    if _loaded("nirs4all-methods"):
        yield Way("nirs4all-methods", "SIMPLS", partial(_n4m_fit, *given), answer=predictions)


def _validators(
    problem: Problem, threads: int
) -> Iterator[tuple[str, str, Callable[[Problem], Floats]]]:
    loops: list[tuple[str, str, Paths]] = [("scikit-learn", "NIPALS", sklearn_paths)]
    for algorithm in _algorithms(problem) if _loaded("ikpls") else []:
        loops.append(("ikpls", f"algorithm {algorithm}", partial(_ikpls_paths, algorithm)))
        yield "ikpls", f"fast CV {algorithm}", partial(_ikpls_fast, algorithm, 1)
        if threads > 1:
            yield "ikpls", f"fast CV {algorithm}, jobs", partial(_ikpls_fast, algorithm, threads)
    if _loaded("nirs4all-methods"):
        loops.append(("nirs4all-methods", "SIMPLS", _n4m_paths))
        if 2 in _algorithms(problem):
            yield "nirs4all-methods", "sweep", _n4m_sweep
    for peer, name, paths in loops:
        # The wheel of nirs4all-methods has no threads of its own.
        if threads == 1 or peer != "nirs4all-methods":
            yield peer, name, partial(_fold_by_fold, paths)
        if threads > 1:
            yield peer, f"{name}, folds on threads", _folds_on_threads(paths, threads)


def validation_ways(problem: Problem, threads: int = 1) -> Iterator[Way]:
    """One cross-validation. Its answer is the RMSECV from one component up."""
    for peer, name, validate in _validators(problem, threads):
        yield Way(peer, name, partial(validate, problem), warm=name.endswith("jobs"))


def subset_ways(problem: Problem, masks: Any) -> Iterator[Way]:
    """A cross-validation for each mask, on one thread."""

    def score(validate: Callable[[Problem], Floats]) -> list[Floats]:
        return [validate(problem.on(mask)) for mask in masks]

    for peer, name, validate in _validators(problem, 1):
        yield Way(peer, name, partial(score, validate), count=len(masks))
