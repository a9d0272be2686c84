"""A calibration applied to a test set."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _arrays
from .._arrays import Flags, Floats
from .._calibration import Assessment, Calibration
from .._measured import measured
from .._validation import PredictionStatistics, prediction_statistics

LEVEL = 0.95


@dataclass(frozen=True, eq=False)
class Evaluation:
    """How a calibration did on samples with known reference values.

    Attributes
    ----------
    covered : int
        Samples whose reference value lies within their 95% interval.
    flagged : int
        Samples outside the domain.
    copies : int or None
        Spectra that equal a calibration spectrum. None if those were not given.
    without_copies : PredictionStatistics or None
        For the other samples, if there are both kinds.
    """

    ids: list[str]
    reference: Floats
    assessment: Assessment
    statistics: PredictionStatistics
    covered: int
    flagged: int
    copies: int | None
    without_copies: PredictionStatistics | None


def evaluate(
    calibration: Calibration,
    X: Any,
    y: ArrayLike,
    *,
    ids: ArrayLike | None = None,
    calibration_spectra: Any = None,
    **measurement: Any,
) -> Evaluation:
    """Predict a test set and compare with its reference values.

    Copies are only looked for among `calibration_spectra`. Other keywords,
    such as `wavelengths` and `resample`, go to `Calibration.assess`.
    """
    result = calibration.assess(X, LEVEL, **measurement)
    reference = _arrays.flat("y", _arrays.floats("y", y))
    statistics = prediction_statistics(reference, result.value)
    given = getattr(X, "ids", range(1, len(reference) + 1)) if ids is None else ids
    names = [str(name) for name in _arrays.flat("ids", np.asarray(given))]
    if len(names) != len(reference):
        raise ValueError(f"ids has {len(names)} samples, but X has {len(reference)}")
    copies = without_copies = None
    if calibration_spectra is not None:
        new = new_spectra(X, calibration_spectra)
        copies = int((~new).sum())
        if copies and new.any():
            without_copies = prediction_statistics(reference[new], result.value[new])
    return Evaluation(
        ids=names,
        reference=reference,
        assessment=result,
        statistics=statistics,
        covered=int(((result.lower <= reference) & (reference <= result.upper)).sum()),
        flagged=int((~result.in_domain).sum()),
        copies=copies,
        without_copies=without_copies,
    )


def new_spectra(X: Any, calibration_spectra: Any) -> Flags:
    spectra, known = (measured(table, None, None).X for table in (X, calibration_spectra))
    # Adding zero gives -0.0 the bytes of 0.0.
    rows = [(row + 0.0).tobytes() for row in spectra]
    new = set(rows)
    new.difference_update((row + 0.0).tobytes() for row in known)
    return np.array([row in new for row in rows])
