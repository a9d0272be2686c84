"""What the results of a search share, whether it was for a number or for classes."""

import os
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

from ._arrays import Floats, Integers
from ._model import Model


@dataclass(frozen=True, eq=False)
class Recipe:
    """One candidate of the search: PLS on columns `start` to `end` - 1 after `preprocessing`.

    `rmsecv` chose among the recipes and is therefore optimistic. `curve` holds it for every
    component count from zero. `weight` is the recipe's share of the linear model.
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


class Searched(Model):
    """A model with the parts of its record that every search leaves."""

    _repeats: int

    def _read(self, stored: dict[str, Any]) -> None:
        super()._read(stored)
        summary, metadata = stored["summary"], stored["metadata"]
        self.predictable: bool = summary["predictable"]
        self.fold_ids: Integers = summary["fold_ids"]
        self.duplicates: int = summary["duplicates"]
        self.strategy: str = summary["strategy"]
        self.max_components: int = summary["max_components"]
        self.preprocess: list[str] | None = summary["preprocess"] or None
        self.left_out: Integers = summary["left_out"]
        self.fingerprint: str | None = summary.get("fingerprint")
        self._candidates: int = summary["candidates"]
        self.groups: list[str] | None = metadata.get("groups")
        self._ids: list[str] | None = metadata.get("ids")
        self.recipes = [
            Recipe(*(recipe[field.name] for field in fields(Recipe)))
            for recipe in summary["recipes"]
        ]
        self.suspects = [
            Suspect(found["row"], self._id_of(found["row"]), found["reason"])
            for found in summary["suspects"]
        ]

    def _id_of(self, row: int) -> str:
        return self._ids[row] if self._ids else str(row + 1)

    @cached_property
    def ids(self) -> list[str]:
        return [self._id_of(row) for row in range(len(self.fold_ids))]

    def report(
        self, path: str | os.PathLike[str], *, test: Any = None, unit: str | None = None
    ) -> None:
        """Write a self-contained HTML report. `test` is (X, y) of other samples."""
        from .report import write_report

        write_report(path, self, test=test, unit=unit)
