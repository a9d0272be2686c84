"""What the results of a search share, whether it was for a number or for classes."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from . import _arrays
from ._arrays import Floats, Integers
from ._call import Settings
from ._measured import Measured, measured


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


class Searched:
    """A compiled model, with the parts of its record that every search leaves."""

    def __init__(self, model: Any) -> None:
        self._model = model
        self._read(model.store())

    def _read(self, stored: dict[str, Any]) -> None:
        summary, metadata = stored["summary"], stored["metadata"]
        self.predictable: bool = summary["predictable"]
        self.notes: list[str] = summary["notes"]
        self.fold_ids: Integers = summary["fold_ids"]
        self.duplicates: int = summary["duplicates"]
        self.strategy: str = summary["strategy"]
        self.max_components: int = summary["max_components"]
        self.random_state: int = summary["seed"]
        self.n_features: int = stored["n_features"]
        self.wavelengths: Floats | None = stored["wavelengths"]
        self.axis_unit: str | None = stored["axis_unit"] or None
        self.signal: str | None = stored["signal"] or None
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
            str(row + 1) for row in range(len(self.fold_ids))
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

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._model.store(),)

    def _conformed(
        self, X: Any, wavelengths: Any, axis_unit: str | None, signal: str | None, resample: bool
    ) -> Floats:
        given = measured(X, wavelengths, axis_unit, self._known)
        inputs = _arrays.named_inputs(X=given.X, wavelengths=given.wavelengths)
        resampled: Floats | None = self._model.conform(
            Settings(), inputs, given.axis_unit, signal or "", bool(resample)
        )
        return given.X if resampled is None else resampled
