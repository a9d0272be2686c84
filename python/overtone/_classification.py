"""The result of the search for classes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arrays import Flags, Floats, Integers
from ._call import Settings
from ._native import core
from ._searched import Searched


@dataclass(frozen=True, eq=False)
class ClassAssessment:
    """Each spectrum's likeliest class, and whether it is like any class at all.

    `probabilities` has a column for each of the model's `classes`, and takes for granted that the
    spectrum belongs to one. `none_of_these` is true where `remoteness` is above one; the label
    cannot then be trusted.
    """

    label: NDArray[Any]
    probabilities: Floats
    remoteness: Floats
    none_of_these: Flags


def confusion_of(reference: Integers, predicted: Integers, classes: int) -> Integers:
    counts = np.bincount(reference * classes + predicted, minlength=classes**2)
    return counts.reshape(classes, classes).astype(np.int64)


class Classification(Searched):
    """A finished classifier with the evidence for it, as `calibrate` returns it for labels.

    Attributes
    ----------
    classes : array of shape (k,)
        Sorted.
    expected_accuracy : float
        The share of new samples that it gets right, from an outer loop that no choice has seen.
    chance_accuracy : float
        The share of the commonest class.
    repeat_accuracy : array of shape (repeats,)
    confusion : array of shape (k, k)
        From the outer loop's first repeat: a row for each true class, a column for each predicted.
    sensitivity, specificity, precision : arrays of shape (k,)
        For each class, the share of its samples that were found, of the others that were not taken
        for it, and of those taken for it that were right. The last is NaN if none was.
    reference, held_out, held_out_probabilities, fold_ids : arrays with a row for each sample
    suspects : list of Suspect
        Samples that may be mislabelled.
    recipes : list of Recipe
        Their errors are those of the classes' indicators, which are zero or one.
    predictable, notes, left_out, duplicates, fingerprint, and the settings
        As for a `Calibration`.
    """

    _kind = "classification"
    _compiled = core.Classification
    _layers = ("class", "probability", "none_of_these")

    def _read(self, stored: dict[str, Any]) -> None:
        super()._read(stored)
        summary = stored["summary"]
        self.classes: NDArray[Any] = np.array(stored["metadata"].get("labels", stored["classes"]))
        self.expected_accuracy: float = summary["expected_accuracy"]
        self.chance_accuracy: float = summary["chance_accuracy"]
        self.repeat_accuracy: Floats = summary["repeat_accuracy"]
        self._repeats = len(self.repeat_accuracy)
        self.held_out_probabilities: Floats = summary["held_out_probabilities"]
        self.reference: NDArray[Any] = self.classes[summary["reference"]]
        self.held_out: NDArray[Any] = self.classes[summary["held_out"]]
        self.confusion = confusion_of(summary["reference"], summary["held_out"], len(self.classes))
        right, own, taken = self.confusion.diagonal(), self.confusion.sum(1), self.confusion.sum(0)
        self.sensitivity: Floats = right / own
        self.specificity: Floats = 1 - (taken - right) / (own.sum() - own)
        self.precision: Floats = right / np.where(taken > 0, taken, np.nan)

    def __repr__(self) -> str:
        return (
            f"<Classification of {self.target or 'y'} on {len(self.reference)} samples: "
            f"{len(self.classes)} classes, expected accuracy {self.expected_accuracy:.1%}>"
        )

    def predict(self, X: Any, **measurement: Any) -> NDArray[Any]:
        """The likeliest class of each spectrum. It takes the keywords of `assess`."""
        labels: NDArray[Any] = self.classes[self.predict_proba(X, **measurement).argmax(axis=1)]
        return labels

    def predict_proba(
        self,
        X: Any,
        *,
        wavelengths: ArrayLike | None = None,
        axis_unit: str | None = None,
        signal: str | None = None,
        resample: bool = False,
    ) -> Floats:
        """A column for each of `classes`."""
        spectra = self._conformed(X, wavelengths, axis_unit, signal, resample)
        values: Floats = self._model.probabilities(Settings(), spectra)
        return values

    def assess(
        self,
        X: Any,
        level: float = 0.95,
        *,
        wavelengths: ArrayLike | None = None,
        axis_unit: str | None = None,
        signal: str | None = None,
        resample: bool = False,
    ) -> ClassAssessment:
        """Predict, and flag spectra that are like none of the classes.

        About the share `level` of ordinary new samples are not flagged. The other arguments are
        those of `Calibration.assess`.
        """
        spectra = self._conformed(X, wavelengths, axis_unit, signal, resample)
        found = self._model.assess(Settings(), spectra, float(level))
        return ClassAssessment(
            self.classes[found["label"]],
            found["probabilities"],
            found["remoteness"],
            found["none_of_these"].astype(bool),
        )
