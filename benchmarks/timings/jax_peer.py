"""ikpls on JAX. Times include copies to and from the GPU, and exclude compilation."""

import os
import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

import numpy as np

from .clock import Way
from .data import Flags, Floats, Problem
from .machine import has_gpu, installed
from .peers import COMPARED_ROWS, IKPLS_SETTINGS, squared_errors

NAME = "ikpls on JAX"
# Enough to fill a GPU, while the copies of X for them and their folds take a few gigabytes.
_SUBSETS_TOGETHER = 256


@cache
def _jax() -> Any:
    # JAX would otherwise take most of the GPU's memory as it starts.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    import jax

    jax.config.update("jax_enable_x64", True)
    return jax


def available() -> bool:
    usable = has_gpu() and installed("ikpls") and installed("jax")
    return bool(usable) and _jax().default_backend() == "gpu"


def _model(algorithm: int) -> Any:
    _jax()
    from ikpls.jax import PLS

    return PLS(algorithm, **IKPLS_SETTINGS)


def _advised(problem: Problem) -> int:
    """The algorithm that ikpls advises. Compiling both for every shape would take minutes."""
    return 2 if problem.X.shape[0] > problem.X.shape[1] else 1


def _predict(fitted: Any, X: Any) -> Any:
    coefficients, *_, x_mean, y_mean, _, _ = fitted
    return (X - x_mean) @ coefficients + y_mean


def fit_ways(problem: Problem, both: bool = False) -> Iterator[Way]:
    def fit(model: Any) -> Any:
        fitted = model.stateless_fit(problem.X, problem.y, problem.components)
        np.asarray(fitted[0])
        return fitted

    def answer(fitted: Any) -> Floats:
        return np.ravel(_predict(fitted, problem.X[:COMPARED_ROWS])[-1])

    for algorithm in (1, 2) if both else (_advised(problem),):
        call = partial(fit, _model(algorithm))
        yield Way(NAME, f"algorithm {algorithm}", call, answer=answer, warm=True)


def _mapped(algorithm: int, problem: Problem) -> Callable[[Flags], Floats]:
    """Maps fits over folds of equal size and over masks. A channel set to zero drops out of PLS."""
    jax, model = _jax(), _model(algorithm)
    held_out = problem.fold_ids == np.arange(problem.folds)[:, None]
    tested, trained = (np.nonzero(f)[1].reshape(problem.folds, -1) for f in (held_out, ~held_out))

    def curve(X: Any, y: Any, mask: Any) -> Any:
        def errors(train: Any, test: Any) -> Any:
            fitted = model.stateless_fit(X[train] * mask, y[train], problem.components)
            return squared_errors(y[test, None], _predict(fitted, X[test] * mask))

        return (jax.vmap(errors)(trained, tested).sum(axis=0) / len(y)) ** 0.5

    curves = jax.jit(jax.vmap(curve, in_axes=(None, None, 0)))
    return lambda masks: np.asarray(curves(problem.X, problem.y, masks))


def validation_ways(problem: Problem) -> Iterator[Way]:
    algorithm = _advised(problem)
    call = partial(_mapped(algorithm, problem), np.ones((1, problem.X.shape[1]), bool))
    yield Way(NAME, f"vmap, algorithm {algorithm}", call, warm=True)


class _ClockWithoutCompiling:
    """Stands still while JAX traces or compiles, which the fast cross-validation does each time."""

    def __init__(self) -> None:
        self._spans: list[tuple[float, float]] = []
        _jax().monitoring.register_event_time_span_listener(self._note)

    def _note(self, event: str, start: float, end: float, **_: Any) -> None:
        if event.startswith("/jax/core/compile/"):
            # A span ends after those nested in it, and replaces them.
            self._spans = [span for span in self._spans if span[0] < start] + [(start, end)]

    def __call__(self) -> float:
        return time.perf_counter() - sum(end - start for start, end in self._spans)


def _fast(problem: Problem) -> Floats:
    from ikpls.fast_cross_validation.jax import PLS

    X, y, folds = problem.X, problem.y, problem.fold_ids.tolist()
    errors = PLS(2, copy=False, **IKPLS_SETTINGS).cross_validate(
        X, y, problem.components, folds, squared_errors, show_progress=False
    )
    return np.asarray(np.sqrt(sum(errors.values()) / len(y)))


def subset_ways(problem: Problem, masks: Flags) -> Iterator[Way]:
    masks = masks[:_SUBSETS_TOGETHER]
    for algorithm in (1, 2):
        call = partial(_mapped(algorithm, problem), masks)
        yield Way(NAME, f"vmap, algorithm {algorithm}", call, count=len(masks), warm=True)
    call = partial(_fast, problem.on(masks[0]))
    yield Way(NAME, "fast CV 2", call, warm=True, now=_ClockWithoutCompiling())
