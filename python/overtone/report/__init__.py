"""A calibration's report, as one self-contained HTML file."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .. import _targets
from .._calibration import Calibration
from .._calibrations import Calibrations
from .._classification import Classification
from .._searched import Searched
from ._class_findings import ClassFindings, evaluate_classes
from ._document import AnyFindings, write_document
from ._evaluation import Evaluation, evaluate
from ._findings import Findings

__all__ = ["Evaluation", "evaluate", "write_report"]


def write_report(
    path: str | os.PathLike[str],
    calibration: Searched | Calibrations,
    *,
    test: tuple[Any, Any] | Evaluation | None = None,
    command: Sequence[str] | None = None,
    checksums: Mapping[str, str] | None = None,
    lines: Sequence[int] | None = None,
    notes: Sequence[str] = (),
    unit: str | None = None,
    credit: str | None = None,
) -> None:
    """Write the report. An earlier file at `path` stays whole until the new one is complete.

    Parameters
    ----------
    test : (X, y) or Evaluation
        Samples that the search has not seen. `evaluate` also takes their ids and axis, and counts
        copies of calibration spectra.
    command : list of str
        The words of the command that made the calibration. Without it, a Python call is shown.
    checksums : dict
        The SHA-256 of each data file, by name.
    lines : list of int
        The line of the data file that each calibration sample came from.
    notes : list of str
        Sentences to show after the calibration's own warnings.
    unit : str
        Of the response, such as "%".
    credit : str
        A sentence on where the data came from.
    """
    if isinstance(calibration, Calibrations):
        tests = _tests_by_target(calibration, test)
        found = [_findings(m, tests.get(k), lines, notes, unit) for k, m in calibration.items()]
    else:
        found = [_findings(calibration, test, lines, notes, unit)]
    write_document(Path(path), found, command, checksums or {}, credit)


def _tests_by_target(models: Calibrations, test: Any) -> dict[str, Any]:
    """Each target is tested on the samples that have a value for it."""
    if test is None:
        return {}
    X, y = test
    named = isinstance(y, Mapping) or hasattr(y, "columns")
    columns = _targets.several(y, None if named else list(models)) or {}
    if missing := [name for name in models if name not in columns]:
        raise ValueError(f"the test set's y has no column {missing[0]!r}")
    tests = {}
    for name, model in models.items():
        rows = _targets.present(columns[name])
        spectra = model._conformed(X, None, None, None, False)
        if len(rows) != len(spectra):
            raise ValueError(f"y has {len(rows)} samples, but X has {len(spectra)}")
        tests[name] = spectra[rows], np.asarray(columns[name])[rows]
    return tests


def _findings(
    model: Any, test: Any, lines: Sequence[int] | None, notes: Sequence[str], unit: str | None
) -> AnyFindings:
    if not isinstance(model, Calibration | Classification):
        raise TypeError(f"a report needs a Calibration; got {type(model).__name__}")
    if lines is not None and len(lines) != len(model.ids):
        raise ValueError(f"lines has {len(lines)} samples, the calibration {len(model.ids)}")
    if isinstance(model, Classification):
        return ClassFindings(model, test and evaluate_classes(model, *test), lines, notes)
    if test is not None and not isinstance(test, Evaluation):
        test = evaluate(model, *test)
    return Findings(model, test, lines, notes, unit)
