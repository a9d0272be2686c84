"""Steps as users give them: a line of text, a list of methods, or a Pipeline."""

from collections.abc import Sequence
from typing import Any

from ._native import core


def stored_steps(steps: Any) -> list[dict[str, Any]]:
    """Unfitted, as the library takes them."""
    if hasattr(steps, "fit_training_set"):
        if steps.model is not None:
            raise ValueError("give the steps alone here; this Pipeline also has a model")
        steps = steps.steps
    if isinstance(steps, str):
        return list(core.parse_steps(steps.encode(errors="replace").decode()))
    out: list[dict[str, Any]] = []
    for step in [steps] if hasattr(steps, "_new_step") else steps:
        if isinstance(step, type) or not (isinstance(step, str) or hasattr(step, "_new_step")):
            raise TypeError(f"steps must be text or instances of overtone methods; got {step!r}")
        out += stored_steps(step) if isinstance(step, str) else [step._new_step().store()]
    return out


def line_of(steps: Any) -> str:
    return str(core.line_of_steps(stored_steps(steps)))


def alternatives(preprocess: Any) -> list[str]:
    """A line for each pipeline. A list of methods is one pipeline, and any other list several."""
    if preprocess is None:
        return []
    if isinstance(preprocess, str) and preprocess.strip().lower() in ("usual", "wide"):
        return [preprocess.strip().lower()]
    if isinstance(preprocess, str) or not isinstance(preprocess, Sequence):
        return [line_of(preprocess)]
    methods = [hasattr(entry, "_new_step") for entry in preprocess]
    if all(methods):
        return [line_of(preprocess)]
    if any(methods):
        raise ValueError("preprocess mixes methods and whole pipelines; put each in its own list")
    return [line for entry in preprocess for line in alternatives(entry or "")]
