"""Wavelength selection inside an outer loop."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _targets
from ._calibrate import loop_options
from ._call import Progress, Settings, warn
from ._lines import line_of, selector_line, stated_axis
from ._measured import measured
from ._native import core
from ._selection import Selection, Selections


def method_lines(method: Any) -> list[str]:
    return [
        "all" if isinstance(one, str) and one.strip().lower() == "all" else selector_line(one)
        for one in (method if isinstance(method, list | tuple) else [method])
    ]


def select_wavelengths(
    X: Any,
    y: Any,
    method: Any,
    *,
    wavelengths: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    preprocess: Any = None,
    folds: int | None = None,
    max_components: int = 20,
    repeats: int = 1,
    random_state: int | None = 0,
    device: str = "auto",
    target: str | None = None,
    axis_unit: str | None = None,
    progress: Progress | bool | None = None,
) -> Any:
    """Select channels, and measure in an outer loop whether that beats the full spectrum.

    It returns a `Selection` for one method, and `Selections` for a list or for "all".

    Parameters
    ----------
    X : array of shape (samples, channels), data frame or Dataset
        As for `calibrate`.
    y : array of shape (samples,)
        Numbers.
    method : str, selector, or a list of these
        Such as "cars", "cars(n_iterations=30)" or an instance from `overtone.select`. "all" stands
        for every selector that is not otherwise listed, at its defaults.
    wavelengths : array of shape (channels,)
    groups : array of shape (samples,)
        Samples with one label stay in one fold, in the selectors' own folds too.
    preprocess : str, list of methods or Pipeline
        Steps before the selector, such as "snv". The full spectrum gets them too. They must leave
        channels, and those that learn are refitted in every fold.
    folds : int from 3 to 20, or None
        Of the outer loop. None means 10, or fewer for a small set.
    max_components : int
        Of the PLS model that follows the selector. A selector's own models have `n_components`.
    repeats : int from 1 to 100
        Deal the folds this many times, which makes errors and frequencies firmer.
    random_state : int
        Seed for the folds, and for selectors and steps that have none of their own.
    device : "auto", "cpu", "cuda", "webgpu" or "scalar"
    target, axis_unit : str
        The response's name and the axis's unit, for the report.
    progress : callable, bool or None
        As for `calibrate`.
    """
    lines = method_lines(method)
    given = measured(X, stated_axis(wavelengths, preprocess), axis_unit)
    if target is None and isinstance(getattr(y, "name", None), str):
        target = y.name
    if target in (given.names or ()):
        raise ValueError(f"X holds the target {target!r} itself; pass only the spectral columns")
    if _targets.several(y) is not None:
        raise ValueError("selection takes one response; give y as a single column")
    if _targets.holds_labels(y):
        raise ValueError(f"selection needs numbers, but {target or 'y'} holds classes")
    inputs = _arrays.named_inputs(X=given.X, y=y, wavelengths=given.wavelengths, groups=groups)
    options = {"preprocess": line_of(preprocess), **loop_options(folds, max_components, repeats)}
    settings = Settings(device, random_state, progress)
    run = core.select_wavelengths(settings, inputs, options | {"methods": lines})
    run |= options | {
        "reference": inputs["y"].flatten(),
        "n_features": given.X.shape[1],
        "columns": given.names,
        "wavelengths": None if given.wavelengths is None else given.wavelengths.copy(),
        "axis_unit": given.axis_unit,
        "target": None if target is None else str(target),
        "groups": None if groups is None else [str(label) for label in np.ravel(groups)],
        "random_state": settings.seed,
    }

    found = [Selection(own, run) for own in run["selections"] if not own["refusal"]]
    if lines != ["all"] and not isinstance(method, list | tuple):
        return found[0]
    refused = {own["method"]: own["refusal"] for own in run["selections"] if own["refusal"]}
    for name, reason in refused.items():
        warn(refusal_note(name, reason))
    return Selections(found, refused)


def refusal_note(method: str, reason: str) -> str:
    return f"Left out {method}: {reason.replace(method.partition('(')[0] + ': ', '', 1)}."
