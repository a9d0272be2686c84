"""Spectra with their axis, ids and reference columns."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, NoReturn

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ._axis import even_step
from ._cells import SENTINELS, find_column, reference_value, why_unreadable
from ._errors import ReadError, naming, place, quote


class Origin(NamedTuple):
    """Where a column was typed, so that errors can point there."""

    path: Path
    lines: Sequence[int | None] | None
    decimal: str


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """What `read` found in a file: n spectra of p channels.

    Attributes
    ----------
    X : ndarray of shape (n, p)
        The spectra, as C-contiguous float64.
    wavelengths : ndarray of shape (p,) or None
        The axis in file order. None if the file has none, or its headers are not numbers.
    channel_names : list of str
        The channel headers as typed.
    axis_unit : str or None
        The unit that the headers state, such as "nm" or "cm-1".
    table : DataFrame of n rows
        The ids, as text, and every other column that is not a channel.
    ids : list of str
        The ids as typed, or row numbers from 1 if there is no id column.
    path : Path
        The file or folder that was read.
    notes : list of str
        Sentences that say what was assumed or left out.
    format, layout : str, str or None
        Such as "text" or "OPUS"; and "rows" or "columns" for a table.
    signal : str or None
        What the values are, such as "absorbance", if the file says.
    part, parts : str or None, list of str
        The sheet, variable or block that was read, and all that the file offers.
    unmatched : dict of lists
        After a join, the names that only the "spectra" or only the "references" have.
    """

    X: NDArray[np.float64]
    wavelengths: NDArray[np.float64] | None
    channel_names: list[str]
    axis_unit: str | None
    table: pd.DataFrame
    ids: list[str]
    path: Path
    notes: list[str]
    _cells: dict[str, list[str]]  # as typed
    _origins: dict[str, Origin]
    _lines: list[int] | None  # of each spectrum, if it is a row of text
    format: str = "text"
    layout: str | None = None
    signal: str | None = None
    part: str | None = None
    parts: list[str] = field(default_factory=list)
    unmatched: dict[str, list[str]] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"<Dataset {self.path.name!r}: {len(self.X)} spectra; {self.describe_axis()}>"

    def describe_axis(self) -> str:
        """The axis in one line, such as "100 channels, 850 to 1048 nm, step 2"."""
        axis, names = self.wavelengths, self.channel_names
        if len(names) == 1:
            return f"1 channel, {names[0]}"
        if axis is None:
            return f"{len(names)} channels, {names[0]} to {names[-1]}"
        unit = f" {self.axis_unit}" if self.axis_unit else ""
        step, steps = even_step(axis), np.abs(np.diff(axis))
        spacing = (
            f"step {abs(step):g}" if step else f"uneven steps of {steps.min():g} to {steps.max():g}"
        )
        return f"{len(names)} channels, {axis[0]:.8g} to {axis[-1]:.8g}{unit}, {spacing}"

    def reference(self, name: str) -> NDArray[np.float64]:
        """A column of reference values, shape (n,), with NaN where one is missing.

        `12.3%` reads as 12.3. Limits such as `<0.05`, text, and codes such as -999 raise
        `ReadError`. The name is matched exactly, else ignoring case and padding.
        """
        name, cells = self._column(name)
        values, decimal = np.empty(len(cells)), self._origins[name].decimal
        for row, cell in enumerate(cells):
            value = reference_value(cell, decimal)
            if value is None or value in SENTINELS:
                why = why_unreadable(cell, decimal)
                if value is not None:
                    why = f"{quote(cell)} looks like a code for a missing value"
                self._refuse(row, name, f"{why}; enter the value, or leave the cell empty")
            values[row] = value
        percent = np.array([cell.endswith("%") for cell in cells])
        plain = np.flatnonzero(~percent & ~np.isnan(values) & (values != 0))
        if percent.any() and plain.size and np.abs(values[plain]).max() < 1 < values[percent].min():
            why = f"{quote(cells[plain[0]])} may be a fraction among percentages"
            self._refuse(int(plain[0]), name, f"{why}; write the whole column one way")
        return values

    def labels(self, name: str, *, allow_empty: bool = False) -> list[str]:
        """A column of group or class labels, as typed.

        An empty cell raises `ReadError` unless it is allowed, and so does one label spelled in two
        ways, which would split its group.
        """
        name, cells = self._column(name)
        spellings: dict[str, str] = {}
        for row, cell in enumerate(cells):
            if not cell and not allow_empty:
                self._refuse(row, name, "the cell is empty, and every sample needs a label")
            key = unicodedata.normalize("NFKC", cell).casefold().rstrip(".")
            if spellings.setdefault(key, cell) != cell:
                why = f"{quote(cell)} is nearly the label {quote(spellings[key])}"
                self._refuse(row, name, f"{why}; spell them alike, or further apart if they differ")
        return list(cells)

    def _column(self, name: str) -> tuple[str, list[str]]:
        names = list(self._cells)
        with naming(self.path):
            name = names[find_column(name, names)]
        return name, self._cells[name]

    def _refuse(self, row: int, column: str, why: str) -> NoReturn:
        path, lines, _ = self._origins[column]
        where = place(lines[row] if lines else None, self.ids[row], column)
        raise ReadError(f"{path}: {where}: {why}")
