"""ikpls on JAX. Times include copies to and from the GPU, and exclude compilation."""

import os
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .clock import Way
from .data import Flags, Floats, Problem
from .peers import COMPARED_ROWS, IKPLS_SETTINGS, squared_errors

NAME = "ikpls on JAX"
# Enough to fill a GPU, while the copies of X for them and their folds take a few gigabytes.
_SUBSETS_TOGETHER = 256


def start(cache_folder: str) -> None:
    """Set JAX up in this process."""
    # It would otherwise take most of the GPU's memory as it starts.
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    import jax

    jax.config.update("jax_enable_x64", True)
    jax.config.update("jax_compilation_cache_dir", cache_folder)
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
    if jax.default_backend() != "gpu":
        raise RuntimeError("JAX finds no GPU")


def _model(algorithm: int) -> Any:
    from ikpls.jax import PLS

    return PLS(algorithm, **IKPLS_SETTINGS)


def _predict(fitted: Any, X: Any) -> Any:
    coefficients, *_, x_mean, y_mean, _, _ = fitted
    return (X - x_mean) @ coefficients + y_mean


def fit(problem: Problem, algorithm: int) -> Way:
    model = _model(algorithm)

    def call() -> Any:
        fitted = model.stateless_fit(problem.X, problem.y, problem.components)
        np.asarray(fitted[0])
        return fitted

    def answer(fitted: Any) -> Floats:
        return np.ravel(_predict(fitted, problem.X[:COMPARED_ROWS])[-1])

    return Way(NAME, f"algorithm {algorithm}", call, answer=answer)


def _mapped(algorithm: int, problem: Problem) -> Callable[[Flags], Floats]:
    """Maps fits over folds of equal size and over masks. A channel set to zero drops out of PLS."""
    import jax

    model = _model(algorithm)
    held_out = problem.fold_ids == np.arange(problem.folds)[:, None]
    tested, trained = (np.nonzero(f)[1].reshape(problem.folds, -1) for f in (held_out, ~held_out))

    def curve(X: Any, y: Any, rows: Any, mask: Any) -> Any:
        def errors(train: Any, test: Any) -> Any:
            fitted = model.stateless_fit(X[train] * mask, y[train], problem.components)
            return squared_errors(y[test, None], _predict(fitted, X[test] * mask))

        return (jax.vmap(errors)(*rows).sum(axis=0) / len(y)) ** 0.5

    curves = jax.jit(jax.vmap(curve, in_axes=(None, None, None, 0)))
    return lambda masks: np.asarray(curves(problem.X, problem.y, (trained, tested), masks))


def validation(problem: Problem, algorithm: int) -> Way:
    call = partial(_mapped(algorithm, problem), np.ones((1, problem.X.shape[1]), bool))
    return Way(NAME, f"vmap, algorithm {algorithm}", call)


def subsets(problem: Problem, algorithm: int) -> Way:
    call = partial(_mapped(algorithm, problem), problem.random_masks(_SUBSETS_TOGETHER))
    return Way(NAME, f"vmap, algorithm {algorithm}", call, count=_SUBSETS_TOGETHER)


class _ClockWithoutCompiling:
    """Stands still while JAX traces or compiles, which the fast cross-validation does each time."""

    def __init__(self) -> None:
        import jax

        self._spans: list[tuple[float, float]] = []
        jax.monitoring.register_event_time_span_listener(self._note)

    def _note(self, event: str, start: float, end: float, **_: Any) -> None:
        if event.startswith("/jax/core/compile/"):
            # A span ends after those nested in it, and replaces them.
            self._spans = [span for span in self._spans if span[0] < start] + [(start, end)]

    def __call__(self) -> float:
        return time.perf_counter() - sum(end - start for start, end in self._spans)


def fast_subset(problem: Problem, algorithm: int) -> Way:
    from ikpls.fast_cross_validation.jax import PLS

    subset = problem.on(problem.random_masks(1)[0])
    given = (subset.X, subset.y, subset.components, subset.fold_ids.tolist(), squared_errors)
    model = PLS(algorithm, copy=False, **IKPLS_SETTINGS)
    return Way(
        NAME,
        f"fast CV {algorithm}",
        partial(model.cross_validate, *given, show_progress=False),
        answer=lambda errors: np.sqrt(sum(errors.values()) / len(subset.y)),
        now=_ClockWithoutCompiling(),
    )
