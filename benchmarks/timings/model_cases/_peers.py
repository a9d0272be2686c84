"""Peers that several families of models share."""

from collections.abc import Callable
from typing import Any

from . import Peer, Task

COMPONENTS = 10
TEN = {"n_components": COMPONENTS}
UNSCALED = {"scale_x": False, "scale_y": False}

Given = Callable[[Task], dict[str, Any]]


def n4m(
    name: str,
    tolerance: float | None = None,
    settings: dict[str, Any] | Given = TEN,
    inputs: Given = lambda _: {},
    y: str = "y",
) -> Peer:
    def prepare(task: Task) -> Callable[[], Any]:
        from n4m import roles

        method = getattr(roles, name)(**(settings(task) if callable(settings) else settings))
        others, second = inputs(task), getattr(task, y) if y else None
        if hasattr(method, "run"):
            return lambda: method.run(task.X, second, **others)
        use = "predict" if hasattr(method, "predict") else "transform"
        return lambda: getattr(method.fit(task.X, second, **others), use)(task.new)

    return Peer("nirs4all-methods", prepare, tolerance)


def sklearn(make: Callable[[], Any], tolerance: float | None = 1e-5, y: str = "y") -> Peer:
    def prepare(task: Task) -> Callable[[], Any]:
        model = make()
        use = "predict" if hasattr(model, "predict") else "transform"
        return lambda: getattr(model.fit(task.X, getattr(task, y)), use)(task.new)

    return Peer("scikit-learn", prepare, tolerance)


def thirds(task: Task) -> list[int]:
    width = task.X.shape[1]
    return [width // 3, width // 3, width - 2 * (width // 3)]
