"""The calibration search."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _targets
from ._calibration import Calibration
from ._calibrations import Calibrations
from ._call import Progress, Settings
from ._classification import Classification
from ._lines import alternatives, selector_line, stated_axis
from ._measured import Measured, measured, row_names


def _labels(name: str, values: Any, count: int) -> list[str] | None:
    if values is None:
        return None
    labels = [str(label) for label in _arrays.flat(name, np.asarray(values))]
    if len(labels) != count:
        raise ValueError(f"{name} has {len(labels)} samples, but X has {count}")
    return labels


def loop_options(folds: int | None, max_components: int, repeats: int) -> dict[str, int]:
    return {
        "folds": 0 if folds is None else _arrays.whole_number("folds", folds, 3),
        "max_components": _arrays.whole_number("max_components", max_components, 1),
        "repeats": _arrays.whole_number("repeats", repeats, 1),
    }


def calibrate(
    X: Any,
    y: Any,
    wavelengths: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    random_state: int | None = 0,
    device: str = "auto",
    *,
    preprocess: Any = None,
    selector: Any = None,
    linear_only: bool = False,
    strategy: str = "blend",
    folds: int | None = None,
    max_components: int = 20,
    repeats: int = 1,
    classes: bool | None = None,
    drop_missing: bool = False,
    target: str | Sequence[str] | None = None,
    ids: ArrayLike | None = None,
    axis_unit: str | None = None,
    signal: str | None = None,
    progress: Progress | bool | None = None,
) -> Any:
    """Search preprocessing, regions and models, and validate the whole search.

    It returns a `Calibration` for numbers, a `Classification` for labels, and `Calibrations` for
    several targets.

    Parameters
    ----------
    X : array of shape (samples, channels), data frame or Dataset
        At least 8 samples. A frame's or Dataset's headers serve as `wavelengths`, and its row
        labels as `ids`. Columns beside such an axis are left out, with a warning.
    y : array of shape (samples,), or a table or dict of such columns
        Numbers, or words that name classes.
    wavelengths : array of shape (channels,)
    groups : array of shape (samples,)
        Samples with one label, such as scans of one specimen, stay in one fold. At least 3 groups.
    random_state : int
        Seed for dealing the folds. The order of the rows does not affect them.
    device : "auto", "cpu", "cuda", "webgpu" or "scalar"
    preprocess : str, list of methods, Pipeline, or a list of these
        Steps to use in place of those that the search would try, such as "snv | detrend". Several
        pipelines are weighed against each other. Among them may be "none"; "usual", which is the
        default set; and "wide", which adds detrending before SNV. Steps that learn are refitted in
        every fold, which takes longer.
    selector : str or selector
        Such as "cars" or "cars(n_iterations=30)". Each preprocessing is then also tried on the
        channels that this keeps. It is refitted in every fold, which takes far longer.
    linear_only : bool
        Leave out kernel and local models, so that the model is its coefficients.
    strategy : "blend" or "best"
        Weigh every recipe by its error, or keep the single best.
    folds : int from 3 to 20, or None
        Of the outer loop. None means 10, or fewer for a small set.
    max_components : int
    repeats : int from 1 to 100
        Deal the folds this many times; `repeat_rmse` then shows the spread.
    classes : bool or None
        True takes numbers as classes too, and False refuses words.
    drop_missing : bool
        Leave out, for each target, the samples that have no value for it.
    target, ids
        Names for the response or responses and the samples, stored with the model.
    axis_unit, signal : str
        Such as "nm" and "absorbance". New spectra that state others are refused.
    progress : callable, bool or None
        Called with a task's name and the fraction done. True prints to standard error once work
        has taken a second; None does so if that is a terminal.
    """
    given = measured(X, stated_axis(wavelengths, preprocess), axis_unit)
    ids = row_names(X) if ids is None else ids
    count = len(given.X)
    samples = {"ids": _labels("ids", ids, count), "groups": _labels("groups", groups, count)}
    options = {
        "preprocess": alternatives(preprocess),
        "selector": "" if selector is None else selector_line(selector),
        "linear_only": bool(linear_only),
        "strategy": str(strategy),
        **loop_options(folds, max_components, repeats),
        "axis_unit": str(given.axis_unit),
        "signal": str(signal or given.signal),
    }
    settings = Settings(device, random_state, progress)

    def search(values: Any, name: Any) -> Any:
        if name in (given.names or ()):
            raise ValueError(f"X holds the target {name!r} itself; pass only the spectral columns")
        own, kept, known = given, groups, samples
        if drop_missing:
            rows = _targets.present(values)
            if len(rows) != count:
                raise ValueError(f"y has {len(rows)} samples, but X has {count}")
            own, values = replace(given, X=given.X[rows]), _arrays.labelled(values)[rows]
            kept = None if groups is None else np.asarray(groups)[rows]
            known = samples | {"ids": samples["ids"] or [str(row + 1) for row in range(count)]}
            known = {k: v and np.array(v)[rows].tolist() for k, v in known.items()}
        metadata = {"target": None if name is None else str(name), **known, "columns": given.names}
        return _search(settings, own, values, kept, classes, options, metadata)

    if (columns := _targets.several(y, target)) is None:
        named = getattr(y, "name", None)
        return search(y, named if target is None and isinstance(named, str) else target)
    for name, values in columns.items():
        if not drop_missing and not _targets.present(values).all():
            raise ValueError(
                f"{name} has a missing value (NaN) at sample {_targets.present(values).argmin()}; "
                "drop_missing=True leaves such samples out of that target alone"
            )
    models = {}
    for name, values in columns.items():
        try:
            models[name] = search(values, name)
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None
    return Calibrations(models)


def _search(
    settings: Settings,
    given: Measured,
    y: Any,
    groups: Any,
    classes: bool | None,
    options: dict[str, Any],
    metadata: dict[str, Any],
) -> Any:
    kind: Any = Calibration
    labels = []
    if classes or (classes is None and _targets.holds_labels(y)):
        distinct, y = _arrays.encode("y", y)
        kind, labels = Classification, distinct.tolist()
        if "" in labels:
            raise ValueError(f"y has an empty label at sample {y.argmin()}")
        spellings: dict[object, object] = {}
        for label in labels:
            if (other := spellings.setdefault(_targets.label_key(label), label)) != label:
                raise ValueError(f"the label {label!r} is nearly {other!r}; spell them alike")
        metadata = metadata | {"labels": labels}
    inputs = _arrays.named_inputs(X=given.X, y=y, wavelengths=given.wavelengths, groups=groups)
    model = kind._compiled.search(settings, inputs | {"classes": [str(c) for c in labels]}, options)
    return kind(model.store() | {"metadata": metadata})
