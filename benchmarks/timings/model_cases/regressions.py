"""Regressions on one block, with ten components."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.ensemble import BaggingRegressor
from sklearn.linear_model import LinearRegression, Ridge, RidgeCV
from sklearn.pipeline import make_pipeline

from . import Case, Large, Peer, Task
from ._peers import COMPONENTS, TEN, UNSCALED, n4m, sklearn

_ALPHAS = np.logspace(-6, 2, 20)
_OPERATORS = [
    "none",
    "detrend(degree=1)",
    "detrend(degree=2)",
    "savgol(window_length=5, polyorder=2)",
    "savgol(window_length=7, polyorder=2)",
    "savgol(window_length=7, polyorder=2, deriv=1)",
    "savgol(window_length=11, polyorder=2, deriv=2)",
    "norris_williams(segment=5, gap=5)",
    "first_derivative",
]
_SEARCH = {"max_components": COMPONENTS, "cv": 5}


def _pls() -> Any:
    return PLSRegression(COMPONENTS, scale=False)


def _weights(task: Task) -> dict[str, Any]:
    return {"sample_weight": np.linspace(0.5, 2, len(task.y))}


def _weighted(method: Any, task: Task) -> Any:
    return method.fit(task.X, task.y, **_weights(task)).predict(task.new)


def _ikpls(algorithm: int, weighted: bool) -> Peer:
    def prepare(task: Task) -> Callable[[], Any]:
        from ikpls.numpy import PLS

        model = PLS(algorithm=algorithm, scale_X=False, scale_Y=False)
        weights = _weights(task)["sample_weight"] if weighted else None

        def work() -> Any:
            model.fit(task.X, task.y, COMPONENTS, weights)
            return model.predict(task.new, COMPONENTS)

        return work

    return Peer("ikpls", prepare)


def _bands(task: Task) -> Any:
    return np.arange(task.X.shape[1]) // 10


def _window(task: Task) -> int:
    return len(task.X) // 2


CASES = {
    "pls": Case(
        TEN,
        [
            sklearn(_pls),
            _ikpls(1, False),
            _ikpls(2, False),
            n4m("PLSRegression", 1e-5, TEN | UNSCALED),
        ],
    ),
    "weighted_pls": Case(
        TEN,
        [_ikpls(1, True), _ikpls(2, True), n4m("WeightedPLS", None, TEN | UNSCALED, _weights)],
        _weighted,
    ),
    "pca": Case(
        TEN | {"limits": False},
        [
            sklearn(lambda: PCA(COMPONENTS, svd_solver="covariance_eigh"), None),
            sklearn(lambda: PCA(COMPONENTS, svd_solver="randomized"), None),
        ],
    ),
    "pcr": Case(
        TEN,
        [
            sklearn(
                lambda: make_pipeline(
                    PCA(COMPONENTS, svd_solver="covariance_eigh"), LinearRegression()
                )
            ),
            n4m("PCR", 1e-5, TEN | UNSCALED),
        ],
        large=Large(100_000, 2000),
    ),
    "ridge": Case(
        {"alpha": 0.01},
        [sklearn(lambda: Ridge(0.01)), n4m("Ridge", 1e-5, {"alpha": 0.01, "scale_x": False})],
    ),
    "ridge choosing alpha": Case({"alphas": _ALPHAS}, [sklearn(lambda: RidgeCV(_ALPHAS))]),
    "ridge_pls": Case(TEN | {"alpha": 0.1}, [n4m("RidgePLS", None, TEN | UNSCALED)]),
    "cppls": Case(TEN, [n4m("CPPLS")]),
    "continuum_regression": Case(TEN, [n4m("ContinuumRegression")]),
    "ecr": Case(TEN, [n4m("ECR")]),
    "mir_pls": Case({"n_components": 1}, [n4m("MIRPLS", None, {"n_components": 1})]),
    "missing_aware_nipals": Case(TEN, [n4m("MissingAwareNIPALS", 1e-5)]),
    "robust_pls": Case(TEN | {"max_iter": 5}, [n4m("RobustPLS", None, TEN | UNSCALED)]),
    "recursive_pls": Case(
        lambda task: TEN | {"window": _window(task)},
        [n4m("RecursivePLS", None, lambda task: TEN | {"window_size": _window(task)})],
    ),
    "sparse_simpls": Case(TEN, [n4m("SparseSIMPLS")]),
    "fused_sparse_pls": Case(TEN, [n4m("FusedSparsePLS")]),
    "group_sparse_pls": Case(
        lambda task: TEN | {"groups": _bands(task)},
        [n4m("GroupSparsePLS", inputs=lambda task: {"feature_groups": _bands(task)})],
    ),
    "pls_glm": Case(TEN, [n4m("PLSGLM")]),
    "pls_cox": Case(
        TEN,
        [n4m("PLSCox", y="survival")],
        lambda method, task: method.fit(task.X, task.survival).predict(task.new),
    ),
    "di_pls": Case(
        TEN,
        [n4m("DIPLS", inputs=lambda task: {"X_target": task.primary})],
        lambda method, task: method.fit(task.X, task.y, target=task.primary).predict(task.new),
    ),
    "kernel_pls_rbf": Case(
        TEN | {"gamma": 0.01},
        [n4m("KernelPLS", None, TEN | {"gamma": 0.01})],
        large=Large(20_000, 1000),
    ),
    "gpr_pls": Case(TEN | {"optimize": False}, [n4m("GPRPLS")], large=Large(15_000, 700)),
    "lw_pls": Case(
        TEN | {"n_neighbors": 100},
        [n4m("LWPLS", None, TEN | {"n_neighbors": 100})],
        lead=10,
        large=Large(20_000, 700, 5000, TEN | {"n_neighbors": 500}),
    ),
    "bagging_pls": Case(
        TEN, [n4m("BaggingPLS"), sklearn(lambda: BaggingRegressor(_pls(), 50), None)], lead=10
    ),
    "random_subspace_pls": Case(
        TEN | {"max_features": 25},
        [
            n4m("RandomSubspacePLS", None, TEN | {"features_per_subspace": 25}),
            sklearn(lambda: BaggingRegressor(_pls(), 50, max_features=25, bootstrap=False), None),
        ],
    ),
    "boosting_pls": Case({"n_components": 2}, [n4m("BoostingPLS", None, {"n_components": 2})]),
    "aom_pls": Case(
        _SEARCH | {"operators": _OPERATORS},
        [n4m("AOMPLS", None, _SEARCH | UNSCALED)],
        large=Large(100_000, 2000, parameters={"max_components": 20}),
    ),
    "pop_pls": Case(_SEARCH | {"operators": _OPERATORS}, [n4m("POPPLS", None, _SEARCH | UNSCALED)]),
}
