"""The finished models in a file that a command is given."""

from collections.abc import Sequence
from typing import Any

import overtone as ot

from .._model import Model


def load_finished(path: str) -> Any:
    loaded = ot.load(path)
    if not isinstance(loaded, Model | ot.Calibrations):
        raise ValueError(
            f"{path} holds a fitted {type(loaded).__name__}, not a calibration, so it has no "
            "intervals or domain; use it in Python with overtone.load"
        )
    return loaded


def models_in(path: str, targets: Sequence[str] | None = None) -> dict[str, Any]:
    """By target. Of several models, `targets` choose; a single one takes the name it is given."""
    loaded = load_finished(path)
    if not isinstance(loaded, ot.Calibrations):
        if targets and len(targets) > 1:
            raise ValueError(f"{path} holds one model, so it takes one --target")
        return {targets[0] if targets else loaded.target or "": loaded}
    if unknown := [name for name in targets or () if name not in loaded]:
        raise ValueError(f"{path} has models of {', '.join(loaded)}, but not of {unknown[0]}")
    return {name: loaded[name] for name in targets or loaded}
