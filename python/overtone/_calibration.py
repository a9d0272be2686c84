"""The result of the calibration search."""

import os
from dataclasses import dataclass
from typing import Any

from numpy.typing import ArrayLike

from ._arrays import Flags, Floats
from ._call import Settings
from ._native import core
from ._searched import Recipe as Recipe
from ._searched import Searched
from ._searched import Suspect as Suspect


@dataclass(frozen=True, eq=False)
class Assessment:
    """Predictions with their intervals, and whether each spectrum is like the calibration set.

    A spectrum is `in_domain` if its T² and Q are within both limits. Outside the domain neither the
    value nor its interval can be trusted.
    """

    value: Floats
    lower: Floats
    upper: Floats
    in_domain: Flags
    t2: Floats
    q: Floats
    t2_limit: float
    q_limit: float


class Calibration(Searched):
    """A finished model with the evidence for it, as `calibrate` and `load` return it.

    Attributes
    ----------
    expected_rmse : float
        The error on new samples, from an outer loop that no choice has seen.
    plain_rmse, mean_rmse : float
        The same for plain cross-validated PLS, and for always predicting the mean.
    repeat_rmse : array of shape (repeats,)
        `expected_rmse` for each dealing of the folds.
    blocking_penalty : float
        The best recipe's RMSECV with neighbouring rows as folds, over that with random folds.
    predictable : bool
        Whether the model beats the mean by more than chance would.
    notes : list of str
        Every warning that the search gave.
    recipes : list of Recipe
        All that were tried, best first. Plain PLS is last if it was only tried for comparison.
    suspects : list of Suspect
        Worst first. None is left out of the model for being one.
    left_out : array of int
        Rows that a filter in `preprocess` kept from any part of the model. They are still tested.
    reference, held_out, plain_held_out, held_out_t2, held_out_q, fold_ids : arrays of shape (n,)
        Each calibration sample's reference value, and its outer-loop results in the first repeat.
    coefficients : dict of arrays
        The prediction is `intercept` plus each of these times the spectrum: as it is for "raw", and
        otherwise after the steps that the key names, such as "snv". Linear steps are folded in.
    coefficient_axes : dict of arrays or None
        Where each of those lies: in wavelengths, or without them in channels counted from zero.
        None if the steps give something other than channels.
    mean_spectrum : array of shape (channels,)
    duplicates : int
        Exact copies of other spectra, which were kept in their originals' folds.
    n_features, wavelengths, axis_unit, signal, target, ids, groups, preprocess, strategy, \
max_components, random_state
        As given to `calibrate`. Ids and groups are text, and `preprocess` is a list of lines.
    """

    def __init__(self, stored: dict[str, Any]) -> None:
        super().__init__(core.Calibration.restore(stored))

    def _read(self, stored: dict[str, Any]) -> None:
        super()._read(stored)
        summary = stored["summary"]
        self.expected_rmse: float = summary["expected_rmse"]
        self.plain_rmse: float = summary["plain_rmse"]
        self.mean_rmse: float = summary["mean_rmse"]
        self.repeat_rmse: Floats = summary["repeat_rmse"]
        self.blocking_penalty: float = summary["blocking_penalty"]
        self.reference: Floats = summary["reference"]
        self.held_out: Floats = summary["held_out"]
        self.plain_held_out: Floats = summary["plain_held_out"]
        self.held_out_t2: Floats = summary["held_out_t2"]
        self.held_out_q: Floats = summary["held_out_q"]
        self.intercept: float = stored["intercept"]
        self.mean_spectrum: Floats = stored["domain"]["mean"]

    def __repr__(self) -> str:
        return (
            f"<Calibration of {self.target or 'y'} on {len(self.reference)} samples: "
            f"expected RMSE {self.expected_rmse:.4g}, plain PLS {self.plain_rmse:.4g}>"
        )

    def predict(
        self,
        X: Any,
        *,
        wavelengths: ArrayLike | None = None,
        axis_unit: str | None = None,
        signal: str | None = None,
        resample: bool = False,
    ) -> Floats:
        """One value for each spectrum. `assess` explains the arguments, and adds the checks."""
        spectra = self._conformed(X, wavelengths, axis_unit, signal, resample)
        values: Floats = self._model.predict(Settings(), spectra)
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
    ) -> Assessment:
        """Predict, with an interval and a domain flag.

        Parameters
        ----------
        X : array, data frame or Dataset
            A data frame's columns are matched by name.
        level : float
            About this share of ordinary new samples lie within their intervals, and the same share
            are in the domain.
        wavelengths, axis_unit, signal
            Refused if they differ from the model's.
        resample : bool
            Interpolate from another axis in the same units, instead of refusing it.
        """
        spectra = self._conformed(X, wavelengths, axis_unit, signal, resample)
        result = self._model.assess(Settings(), spectra, float(level))
        return Assessment(**result | {"in_domain": result["in_domain"].astype(bool)})

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a model file, which `overtone.load` opens. It holds no calibration spectrum."""
        core.write_model(path, "calibration", self._model.store())

    def report(
        self, path: str | os.PathLike[str], *, test: Any = None, unit: str | None = None
    ) -> None:
        """Write a self-contained HTML report. `test` is (X, y) of other samples."""
        from .report import write_report

        write_report(path, self, test=test, unit=unit)
