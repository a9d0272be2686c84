"""Tables in text, workbooks and Parquet: which sheet is meant, and which way the spectra lie."""

import re
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ._blocks import file_text
from ._errors import ReadError, listing, naming, option, quote
from ._in_columns import is_in_columns, read_columns
from ._in_rows import read_rows
from ._layout import Layout, find_layout
from ._parts import choose, no_parts, undecided
from ._records import Table
from ._request import SEPARATORS, Request
from ._spectra import Spectra

_FORMATS = {
    "workbook": r"\.(xls[xm]?|ods)",
    "Parquet": r"\.(parquet|pq)",
    "binary workbook": r"\.xlsb",
    "archive": r"\.(zip|7z|bz2|xz|tar|tgz|zst)",
}


class Opened(NamedTuple):
    table: Table
    request: Request  # what is left of it to apply
    sheet: str | None = None
    sheets: tuple[str, ...] = ()


def table_format(path: Path) -> str:
    suffix = path.suffix.lower()
    return next((name for name, form in _FORMATS.items() if re.fullmatch(form, suffix)), "text")


@contextmanager
def open_table(
    path: Path, request: Request, suits: Callable[[Table, Request], object]
) -> Iterator[Opened]:
    """Of a workbook, the sheet that is asked for, or the only one that `suits` does not refuse."""
    kind = table_format(path)
    if kind == "text":
        with closing(file_text(path, request.encoding)) as texts:
            yield Opened(Table(texts, SEPARATORS.get(request.separator or "")), request)
    elif kind == "Parquet":
        from ._parquet import parquet_text

        yield Opened(Table(parquet_text(path), "\t"), replace(request, decimal="."))
    elif kind == "workbook":
        found = _open_sheet(path, request, suits)
        with naming(f"sheet {quote(found.sheet or '')}") if found.sheets else nullcontext():
            yield found
    else:
        path.stat()
        remedy = "unpack it" if kind == "archive" else "save it as .xlsx"
        raise ReadError(f"{kind} files ({path.suffix}) are not read; {remedy}")


def _open_sheet(path: Path, request: Request, suits: Callable[[Table, Request], object]) -> Opened:
    from ._sheets import Workbook

    book, rest = Workbook(path), replace(request, part=None)
    names = book.visible
    if request.part is not None:
        names = [choose(request.part, dict.fromkeys(book.names, "a sheet"))]
    tables, causes = {}, []
    for name in names:
        try:
            table = Table(book.text(name, request.decimal or "."), "\t")
            if len(names) > 1:
                suits(table, rest)
            tables[name] = table
        except ReadError as error:
            causes.append(f"sheet {quote(name)}: {error}")
    if not tables:
        raise ReadError(". In ".join(causes[:3]) or "it has no visible sheet")
    if len(tables) > 1:
        raise undecided(dict.fromkeys(tables, "a sheet"))
    ((name, table),) = tables.items()
    return Opened(table, rest, name, tuple(book.names) if len(book.names) > 1 else ())


def _layout(table: Table, request: Request, notes: list[str] | None = None) -> Layout | None:
    """The layout of spectra in rows, or None for spectra in columns."""
    if request.layout == "columns":
        return None
    try:
        return find_layout(table, request, [] if notes is None else notes)
    except ReadError:
        if request.layout is None and is_in_columns(table.head):
            return None
        raise


def read_table(path: Path, request: Request) -> Spectra:
    with open_table(path, request, _layout) as (table, rest, sheet, sheets):
        notes: list[str] = []
        if layout := _layout(table, rest, notes):
            no_parts(rest.part)
            found = read_rows(table, layout, rest.drop_incomplete, notes)
        else:
            found = read_columns(table, rest, stem_of(path))
    if not sheets:
        return found
    if request.part is None:
        others = listing([name for name in sheets if name != sheet], 5)
        found.notes.append(
            f"Read the sheet {quote(sheet or '')}, not {others}; {option('references_part')} "
            "can join one that holds reference values."
        )
    return replace(found, part=sheet, parts=list(sheets))


def stem_of(path: Path) -> str:
    """A file's name as a sample's. The number that ends an OPUS file's name tells scans apart."""
    name = Path(path.stem if path.suffix.lower() == ".gz" else path.name)
    return name.name if name.suffix[1:].isdecimal() else name.stem
