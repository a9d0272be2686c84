"""Methods by name, and model files."""

import os
from typing import Any

from . import _declarations
from ._calibrations import MODEL_KINDS, restore_calibrations
from ._native import core

_KINDS = (*MODEL_KINDS, "calibrations", "pipeline", "step")


def methods() -> list[str]:
    """The name of every method, sorted."""
    return list(core.methods())


def describe(name: str) -> str:
    """A method's purpose, parameters, results, citation and example."""
    return _declarations.docstring(core.method_info(str(name)))


def create(name: str, /, **parameters: Any) -> Any:
    """Any method by name: the same object as its class gives."""
    from ._classes import class_of

    return class_of(str(name))(**parameters)


def load(path: str | os.PathLike[str]) -> Any:
    """The model, pipeline or method in a model file. Loading never refits or runs code."""
    root = core.read_model(path)
    try:
        kind = root.get("kind") if isinstance(root, dict) else None
        if kind not in _KINDS or not isinstance(root.get("content"), dict):
            raise ValueError(f"it holds a model of the unknown kind {kind!r}; upgrade overtone")
        if kind in MODEL_KINDS:
            return MODEL_KINDS[kind](root["content"])
        if kind == "calibrations":
            return restore_calibrations(root["content"])
        from ._classes import restore
        from ._pipeline import restore_pipeline

        return (restore if kind == "step" else restore_pipeline)(root["content"])
    except (KeyError, TypeError, IndexError) as error:
        raise ValueError(
            f"cannot load {os.fspath(path)}: an entry is missing or wrong: {error}"
        ) from None
    except ValueError as error:
        raise ValueError(f"cannot load {os.fspath(path)}: {error}") from None
