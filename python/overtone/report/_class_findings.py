"""What is said of a classification, alike in the report and at the command line."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import _arrays
from .._arrays import Integers
from .._classification import ClassAssessment, Classification, confusion_of
from .._targets import label_key
from ._evaluation import LEVEL, new_spectra
from ._findings import SearchFindings
from ._wording import some_of

# Below this sensitivity a class is missed too often to decide anything by.
_ROUGH = 0.8


@dataclass(frozen=True, eq=False)
class ClassEvaluation:
    """How a classification did on samples with known labels.

    `confusion` counts those of the model's own classes, and `strangers` marks the others. `copies`
    counts spectra that equal a calibration spectrum, if those were given.
    """

    reference: list[str]
    assessment: ClassAssessment
    confusion: Integers
    strangers: _arrays.Flags
    copies: int | None

    @property
    def score(self) -> str:
        return f"{self.confusion.trace():,} of {self.confusion.sum():,}"

    @property
    def flagged(self) -> int:
        return int(self.assessment.none_of_these.sum())


def evaluate_classes(
    model: Classification, X: Any, y: Any, *, calibration_spectra: Any = None, **measurement: Any
) -> ClassEvaluation:
    result = model.assess(X, LEVEL, **measurement)
    labels = _arrays.flat("y", np.asarray(y)).tolist()
    if len(labels) != len(result.label):
        raise ValueError(f"y has {len(labels)} samples, but X has {len(result.label)}")
    places = {label_key(label): place for place, label in enumerate(model.classes.tolist())}
    codes = np.array([places.get(label_key(label), -1) for label in labels])
    known = codes >= 0
    confusion = confusion_of(codes[known], result.probabilities.argmax(1)[known], len(places))
    new = None if calibration_spectra is None else new_spectra(X, calibration_spectra)
    copies = None if new is None else int((~new).sum())
    return ClassEvaluation([str(label) for label in labels], result, confusion, ~known, copies)


@dataclass(frozen=True, eq=False)
class ClassFindings(SearchFindings):
    calibration: Classification
    test: ClassEvaluation | None = None
    lines: Sequence[int] | None = None
    notes: Sequence[str] = ()

    @property
    def grade(self) -> str:
        if not self.calibration.predictable:
            return "none"
        return "rough" if self.calibration.sensitivity.min() < _ROUGH else "good"

    @property
    def verdict(self) -> str:
        can = f"These spectra can tell the classes of {self.target} apart"
        return {
            "good": can,
            "rough": f"{can}, but not all of them well",
            "none": can.replace(" can ", " cannot ", 1),
        }[self.grade]

    @property
    def expected(self) -> str:
        return f"{self.calibration.expected_accuracy:.1%} right"

    def rates(self) -> list[list[str]]:
        """A table with its header."""
        model = self.calibration
        columns = model.sensitivity, model.specificity, model.precision
        return [["Class", "Samples", "Sensitivity", "Specificity", "Precision"]] + [
            [str(name), f"{count:,}", *("n/a" if np.isnan(r) else f"{r:.1%}" for r in rates)]
            for name, count, *rates in zip(
                model.classes, model.confusion.sum(1), *columns, strict=True
            )
        ]

    def confusion(self, counts: Integers) -> list[list[str]]:
        """A table with its header."""
        names = [str(name) for name in self.calibration.classes]
        rows = [[name, *map(str, row)] for name, row in zip(names, counts, strict=True)]
        return [["True \\ predicted", *names], *rows]

    def _test_warnings(self) -> list[str]:
        test, found = self.test, []
        if test is None:
            return []
        if test.copies:
            found.append(
                f"{test.copies:,} of the {len(test.reference):,} test spectra are exact copies of "
                "calibration spectra, so they are no independent test."
            )
        if test.strangers.any():
            names = sorted({test.reference[row] for row in np.flatnonzero(test.strangers)})
            found.append(
                f"{test.strangers.sum():,} test samples are of classes that the model does not "
                f"know ({some_of(names, 5)}). It flagged "
                f"{test.assessment.none_of_these[test.strangers].sum():,} as none of its own."
            )
        return found
