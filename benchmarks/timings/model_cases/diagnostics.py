"""Diagnostics. The peers take limits from the training rows, so ours do too."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import permutation_test_score

from . import Case, Large, Peer, Task
from ._peers import COMPONENTS, TEN, UNSCALED, n4m

_LIMIT = TEN | {"limit": "percentile"}


def _ikpls_press(task: Task) -> Callable[[], Any]:
    from ikpls.fast_cross_validation.numpy import PLS

    model = PLS(algorithm=2, scale_X=False, scale_Y=False)

    def squares(known: Any, predicted: Any) -> Any:
        return ((predicted - known) ** 2).sum(axis=(1, 2))

    folds = np.arange(len(task.y))
    return lambda: sum(
        model.cross_validate(
            task.X, task.y, COMPONENTS, folds, squares, n_jobs=1, verbose=0
        ).values()
    )


def _one_standard_error(task: Task) -> Callable[[], Any]:
    """nirs4all-methods has only the rule, so its own PLS makes the folds' errors."""
    from n4m import roles

    def error(count: int, test: Any) -> float:
        model = roles.PLSRegression(n_components=count, **UNSCALED).fit(
            task.X[~test], task.y[~test]
        )
        return float(np.sqrt(np.mean((model.predict(task.X[test]).ravel() - task.y[test]) ** 2)))

    tests = [np.arange(len(task.y)) % 5 == fold for fold in range(5)]
    counts = range(1, COMPONENTS + 1)
    return lambda: roles.ModelSelection().run(
        np.array([[error(a, t) for t in tests] for a in counts])
    )


def _sklearn_shuffles(task: Task) -> Callable[[], Any]:
    model = PLSRegression(COMPONENTS, scale=False)
    return lambda: permutation_test_score(model, task.X, task.y, cv=5, n_permutations=99)


def _new(task: Task) -> dict[str, Any]:
    return {"X_target": task.new}


# It refits without each row.
_REFITS = replace(n4m("ApproximatePress", None, {"max_components": COMPONENTS}), most_rows=250)
_DISTANCES = n4m("PLSDiagnostics", None, TEN | UNSCALED)

CASES = {
    "approximate_press": Case(peers=[_REFITS]),
    "approximate_press exact": Case(
        {"method": "exact"},
        [Peer("ikpls", _ikpls_press)],
        lambda method, task: method.fit(task.X, task.y).press_[1:],
        lead=10,
    ),
    "one_se_rule": Case({"cv": 5}, [Peer("nirs4all-methods", _one_standard_error, None)]),
    "permutation_test": Case(
        TEN | {"n_permutations": 99, "cv": 5},
        [Peer("scikit-learn", _sklearn_shuffles, None)],
        work=lambda method, task: method.fit(task.X, task.y).permuted_rmse_,
        large=Large(5000, 1000, parameters=TEN | {"n_permutations": 999}),
    ),
    "pls_diagnostic_t2": Case(_LIMIT, [_DISTANCES]),
    "pls_diagnostic_q": Case(_LIMIT, [_DISTANCES]),
    "pls_diagnostic_dmodx": Case(_LIMIT, [_DISTANCES]),
    "pls_monitoring": Case(_LIMIT, [n4m("PLSMonitoring", None, TEN | UNSCALED, _new)]),
}
