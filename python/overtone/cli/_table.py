"""The clean table that commands write: commas, decimal points, and a spectrum in each row."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from .._arrays import Floats
from ..report._staging import staged
from ._console import write
from ._csv import cell

if TYPE_CHECKING:
    from ..io import Dataset

_DECIMAL_COMMA = re.compile(r"[<>+-]?\s*\d*,\d+([eE][+-]?\d+)?\s*%?")


def columns_of(data: "Dataset", rows: Iterable[int]) -> dict[str, list[str]]:
    """The columns beside the spectra as they were typed, but with decimal points."""

    def plain(text: str) -> str:
        return text.replace(",", ".") if _DECIMAL_COMMA.fullmatch(text) else text

    columns = {}
    for name, cells in data._cells.items():
        own = [cells[row] for row in rows]
        commas = data._origins[name].decimal == "," and cells != data.ids
        columns[name] = list(map(plain, own)) if commas else own
    return columns


def axis_headers(axis: Floats, unit: str | None) -> list[str]:
    """With the unit only if `read` knows it, so that the table reads back."""
    from ..io._axis import position

    known = unit and position(f"1 {unit}") is not None
    return [f"{place:.12g} {unit}" if known else f"{place:.12g}" for place in axis]


def _lines(columns: dict[str, list[str]], headers: list[str], X: Floats) -> Iterator[str]:
    yield ",".join([*map(cell, columns), *headers])
    for row, spectrum in enumerate(X):
        beside = [cell(cells[row]) for cells in columns.values()]
        yield ",".join([*beside, *map(repr, spectrum.tolist())])


def write_table(
    out: Path | None, columns: dict[str, list[str]], headers: list[str], X: Floats
) -> None:
    """To the file, or else to standard output."""
    lines = _lines(columns, headers, X)
    if out is None:
        write(lines)
        return
    out.parent.mkdir(parents=True, exist_ok=True)
    with (
        staged(out) as (draft,),
        draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        file.writelines(f"{line}\n" for line in lines)
