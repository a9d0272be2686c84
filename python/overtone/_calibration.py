"""The result of the calibration search."""

import os
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays
from ._arrays import Flags, Floats, Integers
from ._call import Settings
from ._measured import Measured, measured
from ._native import core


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


@dataclass(frozen=True, eq=False)
class Recipe:
    """One candidate of the search: PLS on columns `start` to `end` - 1 after `preprocessing`.

    `rmsecv` chose among the recipes and is therefore optimistic. `curve` holds it for every
    component count from zero. `weight` is the recipe's share of the model.
    """

    preprocessing: str
    start: int
    end: int
    first_wavelength: float | None
    last_wavelength: float | None
    n_components: int
    rmsecv: float
    weight: float
    curve: Floats


@dataclass(frozen=True)
class Suspect:
    """A calibration sample that deserves a second look. `row` counts from zero."""

    row: int
    id: str
    reason: str


class Calibration:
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
        self._model = core.Calibration.restore(stored)
        stored = self._model.store()
        summary, metadata = stored["summary"], stored["metadata"]
        self.expected_rmse: float = summary["expected_rmse"]
        self.plain_rmse: float = summary["plain_rmse"]
        self.mean_rmse: float = summary["mean_rmse"]
        self.repeat_rmse: Floats = summary["repeat_rmse"]
        self.blocking_penalty: float = summary["blocking_penalty"]
        self.predictable: bool = summary["predictable"]
        self.notes: list[str] = summary["notes"]
        self.reference: Floats = summary["reference"]
        self.held_out: Floats = summary["held_out"]
        self.plain_held_out: Floats = summary["plain_held_out"]
        self.held_out_t2: Floats = summary["held_out_t2"]
        self.held_out_q: Floats = summary["held_out_q"]
        self.fold_ids: Integers = summary["fold_ids"]
        self.duplicates: int = summary["duplicates"]
        self.strategy: str = summary["strategy"]
        self.max_components: int = summary["max_components"]
        self.random_state: int = summary["seed"]
        self.n_features: int = stored["n_features"]
        self.wavelengths: Floats | None = stored["wavelengths"]
        self.axis_unit: str | None = stored["axis_unit"] or None
        self.signal: str | None = stored["signal"] or None
        self.intercept: float = stored["intercept"]
        self.mean_spectrum: Floats = stored["domain"]["mean"]
        branches = {branch["line"] or "raw": branch for branch in stored["branches"]}
        self.coefficients: dict[str, Floats] = {k: b["coefficients"] for k, b in branches.items()}
        self.coefficient_axes: dict[str, Floats | None] = {
            name: branch["axis"] if len(branch["axis"]) else None
            for name, branch in branches.items()
        }
        self.preprocess: list[str] | None = summary["preprocess"] or None
        self.left_out: Integers = summary["left_out"]
        self._candidates: int = summary["candidates"]
        self.target: str | None = metadata.get("target")
        self.groups: list[str] | None = metadata.get("groups")
        self.ids: list[str] = metadata.get("ids") or [
            str(row + 1) for row in range(len(self.reference))
        ]
        self.recipes = [
            Recipe(*(recipe[field.name] for field in fields(Recipe)))
            for recipe in summary["recipes"]
        ]
        self.suspects = [
            Suspect(found["row"], self.ids[found["row"]], found["reason"])
            for found in summary["suspects"]
        ]
        self._known = Measured(np.empty(0), self.wavelengths, "", metadata.get("columns"))

    def __repr__(self) -> str:
        return (
            f"<Calibration of {self.target or 'y'} on {len(self.reference)} samples: "
            f"expected RMSE {self.expected_rmse:.4g}, plain PLS {self.plain_rmse:.4g}>"
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._model.store(),)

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

    def _conformed(
        self, X: Any, wavelengths: Any, axis_unit: str | None, signal: str | None, resample: bool
    ) -> Floats:
        given = measured(X, wavelengths, axis_unit, self._known)
        inputs = _arrays.named_inputs(X=given.X, wavelengths=given.wavelengths)
        resampled: Floats | None = self._model.conform(
            Settings(), inputs, given.axis_unit, signal or "", bool(resample)
        )
        return given.X if resampled is None else resampled
