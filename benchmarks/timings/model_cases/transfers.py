"""Transfers. Every training spectrum is a standard."""

from collections.abc import Callable
from typing import Any

from sklearn.linear_model import LinearRegression

from . import Case, Peer, Task

_HALF_WINDOW = 5
_WINDOW = 2 * _HALF_WINDOW + 1


def _n4m(name: str, tolerance: float | None, **settings: Any) -> Peer:
    def prepare(task: Task) -> Callable[[], Any]:
        from n4m import roles

        method = getattr(roles, name)(**settings)
        return lambda: method.fit(task.X, X_target=task.primary).transform(task.new)

    return Peer("nirs4all-methods", prepare, tolerance)


def _least_squares(task: Task) -> Callable[[], Any]:
    return lambda: LinearRegression().fit(task.X, task.primary).predict(task.new)


def _predictions(task: Task) -> tuple[Any, Any]:
    """A channel stands for a model's predictions."""
    return task.X[:, :1], task.new[:, :1]


def _correct(method: Any, task: Task) -> Any:
    known, new = _predictions(task)
    return method.fit(known, task.y).transform(new)


def _n4m_line(task: Task) -> Callable[[], Any]:
    from n4m.domain_adaptation.standardization import slope_bias_correction

    known, new = (column.ravel() for column in _predictions(task))
    return lambda: slope_bias_correction(known, task.y, new)


def _sklearn_line(task: Task) -> Callable[[], Any]:
    known, new = _predictions(task)
    return lambda: LinearRegression().fit(known, task.y).predict(new)


def _pds_peers(tolerance: float | None) -> list[Peer]:
    # Both fit each window by least squares, and the first has no intercept.
    return [
        _n4m("PDS", None, window_half_width=_HALF_WINDOW),
        _n4m("PiecewiseDirectStandardization", tolerance, window_size=_WINDOW),
    ]


CASES = {
    "ds": Case(
        peers=[
            _n4m("DS", None),
            _n4m("DirectStandardization", 1e-4),
            Peer("scikit-learn", _least_squares),
        ]
    ),
    "pds": Case({"half_window": _HALF_WINDOW}, _pds_peers(None)),
    "pds at full rank": Case(
        {"half_window": _HALF_WINDOW, "n_components": _WINDOW}, _pds_peers(1e-4)
    ),
    "sst": Case({"n_components": 10}),
    "slope_bias": Case(
        peers=[Peer("nirs4all-methods", _n4m_line), Peer("scikit-learn", _sklearn_line)],
        work=_correct,
    ),
}
