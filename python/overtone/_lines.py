"""Steps as users give them: a line of text, a list of methods, or a Pipeline."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ._native import core


def is_pipeline(steps: Any) -> bool:
    return hasattr(steps, "fit_training_set")


def stated_axis(wavelengths: Any, steps: Any) -> Any:
    """The axis that a call or the Pipelines among its steps state, if any does."""
    entries = steps if isinstance(steps, list | tuple) else [steps]
    stated = [wavelengths, *(entry.wavelengths for entry in entries if is_pipeline(entry))]
    axes = [axis for axis in stated if axis is not None]
    if not all(np.array_equal(np.ravel(axes[0]), np.ravel(axis)) for axis in axes[1:]):
        raise ValueError("a Pipeline has other wavelengths than the call or another Pipeline")
    return axes[0] if axes else None


def stored_steps(steps: Any) -> list[dict[str, Any]]:
    """Unfitted, as the library takes them."""
    if steps is None:
        return []
    if is_pipeline(steps):
        if steps.model is not None:
            raise ValueError("give the steps alone here; this Pipeline also has a model")
        stored = stored_steps(steps.steps)
        for parameters in (step["parameters"] for step in stored):
            if parameters.get("random_state", 0) is None:
                parameters["random_state"] = steps.random_state
        return stored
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


def selector_line(selector: Any) -> str:
    """Its full name, and the parameters that are not at their defaults."""
    if not isinstance(selector, str):
        if isinstance(selector, type) or not hasattr(selector, "_new_step"):
            raise TypeError(
                f"a selector must be text or an instance from overtone.select; got {selector!r}"
            )
        selector = line_of(selector)
    return str(core.line_of_selector(selector.encode(errors="replace").decode()))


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
