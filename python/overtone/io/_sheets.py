"""The sheets of a workbook, each as the text of a table."""

import csv
import datetime
import io
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from ._errors import ReadError
from ._parts import at_most, cell

MOST_UNPACKED = 1 << 30
MOST_CELLS = 50_000_000

_ROWS_AT_ONCE = 64
_FILLED_CELL = re.compile(rb' r="([A-Z]{1,3})([0-9]{1,9})"[^<>]{0,200}(?<!/)>')


class Workbook:
    def __init__(self, path: Path) -> None:
        at_most(path.stat().st_size, MOST_UNPACKED, "bytes")
        with _as_workbook():
            if zipfile.is_zipfile(path):
                _check_size(path)
            self._book = CalamineWorkbook.from_filelike(io.BytesIO(path.read_bytes()))
        sheets = [s for s in self._book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
        self.names = [sheet.name for sheet in sheets]
        self.visible = [s.name for s in sheets if s.visible == SheetVisibleEnum.Visible]

    def text(self, name: str, decimal: str) -> Iterator[str]:
        """Tab-separated, with a line for each row."""
        with _as_workbook():
            sheet = self._book.get_sheet_by_name(name)
        if sheet.end is None:
            return
        at_most((sheet.end[0] + 1) * (sheet.end[1] + 1), MOST_CELLS, "cells in a sheet")
        rows = iter(sheet.iter_rows())
        while some := list(islice(rows, _ROWS_AT_ONCE)):
            lines = io.StringIO()
            writer = csv.writer(lines, delimiter="\t", lineterminator="\n")
            writer.writerows(_cells(row, decimal) for row in some)
            yield lines.getvalue()


def _cells(row: Iterable[object], decimal: str) -> Iterator[str]:
    for value in row:
        if isinstance(value, float):
            yield cell(value).replace(".", decimal)
        elif isinstance(value, datetime.datetime):
            yield value.isoformat(" ")
        else:
            yield " ".join(str(value).splitlines())


@contextmanager
def _as_workbook() -> Iterator[None]:
    try:
        yield
    except ReadError:
        raise
    except BaseException as error:
        damage = CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError
        # A panic of the Rust library is no Exception, and has no class to import.
        if isinstance(error, damage) or type(error).__name__ == "PanicException":
            raise ReadError(f"it is not a workbook, or is damaged or locked: {error}") from None
        raise


def _check_size(path: Path) -> None:
    """The library holds each sheet as a full rectangle, and ends the process if it cannot."""
    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
        at_most(sum(member.file_size for member in members), MOST_UNPACKED, "bytes unpacked")
        for member in members:
            height, width, tail = 0, 0, b""
            with archive.open(member) as file:
                while piece := file.read(1 << 22):
                    found = _FILLED_CELL.findall(tail + piece)
                    tail = piece[-256:]
                    height = max([height, *map(int, {row for _, row in found})])
                    width = max([width, *map(_column_number, {name for name, _ in found})])
            if height * width > MOST_CELLS:
                raise ReadError(
                    f"a sheet spans {height:,} rows and {width:,} columns; the limit is "
                    f"{MOST_CELLS:,} cells. Look for a stray cell far from the table"
                )


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(letters[::-1]))
