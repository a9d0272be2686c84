"""What every finished model shares: its description of spectra, its file, and its predictions."""

import os
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays
from ._arrays import Flags, Floats
from ._call import Settings
from ._cube_maps import Maps, joined, model_strips
from ._measured import Measured, measured, row_names
from ._monitoring import Validation, validation_of
from ._native import core


class Model:
    """A compiled model. `_kind` names it in a model file."""

    _kind: ClassVar[str]
    _compiled: ClassVar[Any]
    _layers: ClassVar[tuple[str, ...]] = ("value", "lower", "upper", "in_domain")

    def __init__(self, stored: dict[str, Any]) -> None:
        self._model = self._compiled.restore(stored)
        self._read(self._model.store())

    def _read(self, stored: dict[str, Any]) -> None:
        self.notes: list[str] = stored["summary"]["notes"]
        self.random_state: int = stored["summary"]["seed"]
        self.n_features: int = stored["n_features"]
        self.wavelengths: Floats | None = stored["wavelengths"]
        self.axis_unit: str | None = stored["axis_unit"] or None
        self.signal: str | None = stored["signal"] or None
        self.target: str | None = stored["metadata"].get("target")
        self._known = Measured(np.empty(0), self.wavelengths, "", stored["metadata"].get("columns"))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._model.store(),)

    def _conformed(
        self, X: Any, wavelengths: Any, axis_unit: str | None, signal: str | None, resample: bool
    ) -> Floats:
        given = measured(X, wavelengths, axis_unit, self._known)
        inputs = _arrays.named_inputs(X=given.X, wavelengths=given.wavelengths)
        resampled: Floats | None = self._model.conform(
            Settings(), inputs, given.axis_unit, signal or given.signal, bool(resample)
        )
        return given.X if resampled is None else resampled

    def assess_cube(
        self,
        cube: Any,
        level: float = 0.95,
        *,
        signal: str | None = None,
        resample: bool = False,
        client: Any = None,
    ) -> Maps:
        """`assess` for each pixel of a `Cube`, an ENVI header or an array.

        The layers are "value", "lower", "upper" and "in_domain"; for a classification "class" (a
        place in `classes`), "probability" and "none_of_these". Bands that the model does not have
        are left out, and `resample` also interpolates across bad ones. With a
        `dask.distributed.Client`, its workers share the lines.
        """
        return joined(model_strips(self, cube, float(level), signal, bool(resample), client))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a model file, which `overtone.load` opens.

        It holds no calibration spectrum, unless the model has `holds_spectra` set.
        """
        core.write_model(path, self._kind, self._model.store())


@dataclass(frozen=True, eq=False)
class Assessment:
    """Predictions with their intervals, and whether each spectrum is like the calibration set.

    A spectrum is `in_domain` if its T² and Q are within both limits and, for a non-linear model,
    its interval reaches the range of the reference values. Outside the domain neither the value
    nor its interval can be trusted.
    """

    value: Floats
    lower: Floats
    upper: Floats
    in_domain: Flags
    t2: Floats
    q: Floats
    t2_limit: float
    q_limit: float


class Quantitative(Model):
    """A model of a number."""

    expected_rmse: float

    def _read(self, stored: dict[str, Any]) -> None:
        super()._read(stored)
        # How many independent samples the expected error and the limits rest on.
        parts = stored, stored.get("primary", stored)
        self._evidence: float = min(part["errors"]["independent"] for part in parts)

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

    def predict_cube(
        self, cube: Any, *, signal: str | None = None, resample: bool = False, client: Any = None
    ) -> Floats:
        """The "value" of `assess_cube` alone, which is much faster. A masked pixel is NaN."""
        return joined(model_strips(self, cube, None, signal, bool(resample), client))["value"]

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

    def validate(
        self,
        X: Any,
        y: ArrayLike,
        level: float = 0.95,
        *,
        time: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        ids: ArrayLike | None = None,
        alpha: float = 0.01,
        max_rmsep: float | None = None,
        wavelengths: ArrayLike | None = None,
        axis_unit: str | None = None,
        signal: str | None = None,
        resample: bool = False,
    ) -> Validation:
        """Check on new samples that the model does what its calibration led one to expect.

        Parameters
        ----------
        time : numbers, dates or ISO 8601 text
            When each sample was measured. By default the rows are taken to be in that order.
        groups : array with a label for each sample
            Rows with one label, such as replicate scans, count as one sample.
        alpha : float
            The significance level of each check.
        max_rmsep : float
            Also fail if the RMSEP is above this.
        level, wavelengths, axis_unit, signal, resample
            As for `assess`.
        """
        found = self.assess(
            X, level, wavelengths=wavelengths, axis_unit=axis_unit, signal=signal, resample=resample
        )
        ids = row_names(X) if ids is None else ids
        return validation_of(
            self, found, y, float(level), float(alpha), max_rmsep, ids=ids, time=time, groups=groups
        )
