"""A calibration's report, as one self-contained HTML file."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from .._calibration import Calibration
from ._evaluation import Evaluation, evaluate
from ._findings import Findings
from ._page import page
from ._staging import staged

__all__ = ["Evaluation", "evaluate", "write_report"]


def write_report(
    path: str | os.PathLike[str],
    calibration: Calibration,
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
    if not isinstance(calibration, Calibration):
        raise TypeError(f"a report needs a Calibration; got {type(calibration).__name__}")
    if lines is not None and len(lines) != len(calibration.ids):
        raise ValueError(f"lines has {len(lines)} samples, the calibration {len(calibration.ids)}")
    if test is not None and not isinstance(test, Evaluation):
        test = evaluate(calibration, *test)
    findings = Findings(calibration, test, lines, notes, unit)
    text = page(findings, command, checksums or {}, credit)
    with staged(Path(path)) as (draft,), draft.open("w", encoding="utf-8") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
