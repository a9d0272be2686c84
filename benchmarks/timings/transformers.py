"""Short ways to name a peer of a preprocessing step."""

import importlib
from collections.abc import Callable
from functools import partial
from typing import Any

from .data import Floats, Spectra
from .step_cases import Peer

_PACKAGES = {"n4m": "nirs4all-methods", "sklearn": "scikit-learn"}


def transformer(
    path: str, *settings: Any, learns: bool = False, tolerance: float | None = 1e-9, **options: Any
) -> Peer:
    """The class at a dotted path. As with ours, fitting is timed only if it `learns`."""
    module, _, name = path.rpartition(".")
    root = path.partition(".")[0]

    def prepare(data: Spectra) -> Callable[[], Any]:
        method = getattr(importlib.import_module(module), name)(*settings, **options)
        return partial(method.fit_transform if learns else method.fit(data.X).transform, data.X)

    return Peer(_PACKAGES.get(root, root), prepare, tolerance)


def n4m(path: str, *settings: Any, **options: Any) -> Peer:
    return transformer(f"n4m.transform.{path}", *settings, **options)


def chemotools(path: str, *settings: Any, **options: Any) -> Peer:
    return transformer(f"chemotools.{path}", *settings, **options)


def formula(package: str, function: Callable[[Floats], Any], tolerance: float = 1e-9) -> Peer:
    return Peer(package, lambda data: partial(function, data.X), tolerance)
