"""Models of several blocks or modes. The blocks are the thirds of the spectrum."""

from typing import Any

from . import Case, Large, Task
from ._peers import TEN, n4m, thirds

_EACH = [4, 3, 3]


def _blocks(task: Task) -> dict[str, Any]:
    return {"blocks": thirds(task)}


def _ranges(task: Task) -> dict[str, Any]:
    first, second, third = thirds(task)
    cuts = [0, first, first + second, first + second + third]
    return {"blocks": [cuts[place : place + 2] for place in range(3)]}


CASES = {
    "mb_pls": Case(
        lambda task: TEN | _ranges(task), [n4m("MBPLS", inputs=_blocks)], large=Large(100_000, 2000)
    ),
    "rosa": Case(lambda task: TEN | _ranges(task), [n4m("ROSA", inputs=_blocks)]),
    "so_pls": Case(
        lambda task: {"n_components": _EACH} | _ranges(task),
        [n4m("SOPLS", None, {"n_components_per_block": _EACH}, _blocks)],
    ),
    "on_pls": Case(
        _ranges, [n4m("OnPLS", None, {"n_joint": 2, "n_unique_per_block": [1] * 3}, _blocks, y="")]
    ),
    "o2pls": Case(
        {"n_components": 2},
        [n4m("O2PLS", None, {"n_predictive": 2}, y="responses")],
        lambda method, task: method.fit(task.X, task.responses).predict(task.new),
    ),
    "n_pls": Case(
        lambda task: TEN | {"modes": [10, task.X.shape[1] // 10]},
        [n4m("NPLS", None, lambda task: TEN | {"mode_j": 10, "mode_k": task.X.shape[1] // 10})],
    ),
}
