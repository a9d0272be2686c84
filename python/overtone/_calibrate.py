"""The calibration search."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays
from ._calibration import Calibration
from ._call import Progress, Settings
from ._lines import alternatives, stated_axis
from ._measured import measured
from ._native import core


def _labels(name: str, values: Any, count: int) -> list[str] | None:
    if values is None:
        return None
    labels = [str(label) for label in _arrays.flat(name, np.asarray(values))]
    if len(labels) != count:
        raise ValueError(f"{name} has {len(labels)} samples, but X has {count}")
    return labels


def calibrate(
    X: Any,
    y: ArrayLike,
    wavelengths: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    random_state: int | None = 0,
    device: str = "auto",
    *,
    preprocess: Any = None,
    linear_only: bool = False,
    strategy: str = "blend",
    folds: int | None = None,
    max_components: int = 20,
    repeats: int = 1,
    target: str | None = None,
    ids: ArrayLike | None = None,
    axis_unit: str | None = None,
    signal: str | None = None,
    progress: Progress | bool | None = None,
) -> Calibration:
    """Search preprocessing, regions and component counts, and validate the whole search.

    Parameters
    ----------
    X : array of shape (samples, channels), data frame or Dataset
        At least 8 samples. A frame's or Dataset's headers serve as `wavelengths`, and its row
        labels as `ids`. Columns beside such an axis are left out, with a warning.
    y : array of shape (samples,)
    wavelengths : array of shape (channels,)
    groups : array of shape (samples,)
        Samples with one label, such as scans of one specimen, stay in one fold. At least 3 groups.
    random_state : int
        Seed for dealing the folds. The order of the rows does not affect them.
    device : "auto", "cpu", "cuda" or "scalar"
    preprocess : str, list of methods, Pipeline, or a list of these
        Steps to use in place of those that the search would try, such as "snv | detrend". Several
        pipelines are weighed against each other. Among them may be "none"; "usual", which is the
        default set; and "wide", which adds detrending before SNV. Steps that learn are refitted in
        every fold, which takes longer.
    linear_only : bool
        Leave out kernel and local models, so that the model is its coefficients.
    strategy : "blend" or "best"
        Weigh every recipe by its error, or keep the single best.
    folds : int from 3 to 20, or None
        Of the outer loop. None means 10, or fewer for a small set.
    max_components : int
    repeats : int from 1 to 100
        Deal the folds this many times; `repeat_rmse` then shows the spread.
    target, ids
        Names for the response and the samples, stored with the model.
    axis_unit, signal : str
        Such as "nm" and "absorbance". New spectra that state others are refused.
    progress : callable, bool or None
        Called with a task's name and the fraction done. True prints to standard error once work
        has taken a second; None does so if that is a terminal.
    """
    given = measured(X, stated_axis(wavelengths, preprocess), axis_unit)
    inputs = _arrays.named_inputs(X=given.X, y=y, wavelengths=given.wavelengths, groups=groups)
    if target is None and isinstance(getattr(y, "name", None), str):
        target = y.name  # type: ignore[union-attr]
    if target in (given.names or ()):
        raise ValueError(f"X holds the target {target!r} itself; pass only the spectral columns")
    if ids is None and (hasattr(X, "columns") or hasattr(X, "channel_names")):
        ids = X.ids if hasattr(X, "channel_names") else getattr(X, "index", None)
        ids = None if ids is None else [str(label) for label in ids]
    metadata = {
        "target": None if target is None else str(target),
        "ids": _labels("ids", ids, len(given.X)),
        "groups": _labels("groups", groups, len(given.X)),
        "columns": given.names,
    }
    options = {
        "preprocess": alternatives(preprocess),
        "linear_only": bool(linear_only),
        "strategy": str(strategy),
        "folds": 0 if folds is None else _arrays.whole_number("folds", folds, 3),
        "max_components": _arrays.whole_number("max_components", max_components, 1),
        "repeats": _arrays.whole_number("repeats", repeats, 1),
        "axis_unit": str(given.axis_unit),
        "signal": str(signal or ""),
    }
    model = core.Calibration.search(Settings(device, random_state, progress), inputs, options)
    return Calibration(model.store() | {"metadata": metadata})
