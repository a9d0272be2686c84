"""Reference values from a second file or sheet, joined to spectra by sample name."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

from ._blocks import check_decoded
from ._cells import number
from ._dataset import Origin
from ._errors import ReadError, listing, option, quote
from ._formats import format_of, read_format
from ._in_rows import MAX_TABLE_CELLS, fitted
from ._layout import check_unique, find_decimal, find_header, is_id_name
from ._parts import at_most, cell, no_parts
from ._records import Record, Table
from ._request import Request
from ._spectra import Spectra
from ._tables import open_table


class References(NamedTuple):
    columns: dict[str, list[str]]
    origin: Origin


class Joined(NamedTuple):
    """The reference columns in the order of the spectra, empty where a sample has no row."""

    references: References
    unmatched: dict[str, list[str]]
    notes: list[str]


def read_references(path: Path, request: Request) -> References:
    if name := format_of(path):
        return _of_matrix(path, read_format(path, name, request.part, request.encoding))
    with open_table(path, request, _header) as (table, rest, _, _):
        no_parts(rest.part)
        header = _header(table, rest)
        names = header.cells()
        while not names[-1]:
            names.pop()
        check_decoded(*header)
        check_unique(names, header.line)
        rows: list[list[str]] = []
        lines = []
        for record in table.records():
            if record.line > header.line:
                check_decoded(*record)
                at_most(len(rows) * len(names), MAX_TABLE_CELLS, "cells or more")
                rows.append(Record(record.line, fitted(record, len(names), header.line)).cells())
                lines.append(record.line)
        if not rows:
            raise ReadError(f"there are no values below the header on line {header.line}")
        decimal = rest.decimal or find_decimal(rows[:200], range(0), 0, table.separator)
    columns = {
        name or f"column {place}": list(cells)
        for place, (name, *cells) in enumerate(zip(names, *rows, strict=True), 1)
        if name or any(cells)
    }
    return References(columns, Origin(path, lines, decimal))


def _header(table: Table, _: Request) -> Record:
    cells = [record.cells() for record in table.head]
    full = [sum(map(bool, row)) for row in cells]
    # In a table of two or three columns, a line of a title is nearly as full as the header.
    named = (i for i, row in enumerate(cells) if full[i] > 1 and any(map(is_id_name, row)))
    start = 0 if max(full) == 1 else next(named, None)
    start = find_header(cells, table.separator) if start is None else start
    if any(number(name) is not None for name in cells[start][-1:]) and not any(
        map(is_id_name, cells[start])
    ):
        raise ReadError(f"line {table.head[start].line} holds values; add a row of column names")
    return table.head[start]


def _of_matrix(path: Path, found: Spectra) -> References:
    count, stem = found.X.shape[1], found.part or path.stem
    names = found.channel_names or [f"{stem} {j + 1}" if count > 1 else stem for j in range(count)]
    columns = {n: list(map(cell, own)) for n, own in zip(names, found.X.T.tolist(), strict=True)}
    return References(({"id": found.ids} if found.ids else {}) | columns, Origin(path, None, "."))


def join(spectra: Spectra, references: References) -> Joined:
    assert spectra.ids is not None
    columns = dict(references.columns)
    unmatched: dict[str, list[str]] = {}
    if spectra.id_name is None:
        rows = _in_order(spectra.ids, len(next(iter(columns.values()))))
        notes = ["The spectra have no names, so the references were paired with them in order."]
    else:
        rows, unmatched = _by_name(spectra, columns.pop(_key(spectra, columns)), references)
        notes = [
            f"Only the {side} have {len(names):,} of the names: {listing(names)}."
            for side, names in unmatched.items()
            if names
        ]
    joined = {}
    for name, cells in columns.items():
        own = ["" if row is None else cells[row] for row in rows]
        there = spectra.columns.get(name)
        if there is None:
            joined[name] = own
        elif any(new and new != old for new, old in zip(own, there, strict=True)):
            raise ReadError(f"the spectra have a column {quote(name)} too, and it differs")
    lines = references.origin.lines
    origin = references.origin._replace(
        lines=lines and [r if r is None else lines[r] for r in rows]
    )
    return Joined(References(joined, origin), unmatched, notes)


def _in_order(ids: list[str], count: int) -> list[int | None]:
    if ids != [str(row + 1) for row in range(count)]:
        raise ReadError(
            f"it has {count:,} rows for {len(ids):,} spectra, which have no names to be joined by; "
            f"{option('id_column')} can name a column of them"
        )
    return list(range(count))


def _key(spectra: Spectra, columns: dict[str, list[str]]) -> str:
    """The column headed as the spectra's ids are, else one headed as ids are, else the first."""
    same = [name for name in columns if name.casefold() == str(spectra.id_name).casefold()]
    return next(iter([*same, *filter(is_id_name, columns), *columns]))


def _by_name(
    spectra: Spectra, names: list[str], references: References
) -> tuple[list[int | None], dict[str, list[str]]]:
    """Names match exactly, else as the name of a spectrum's file, else ignoring case."""
    assert spectra.ids is not None
    exact: dict[str, int] = {}
    conflicting = set()
    for row, name in enumerate(names):
        first = exact.setdefault(name, row)
        if any(cells[row] != cells[first] for cells in references.columns.values()):
            conflicting.add(first)
    exact.pop("", None)
    spellings = Counter(name.casefold() for name in {*spectra.ids} | {*exact})
    own = {*spectra.ids}
    # Where three spellings meet, case tells samples apart.
    loose = {
        name.casefold(): row
        for name, row in exact.items()
        if name not in own and spellings[name.casefold()] <= 2
    }
    files = spectra.columns.get("file", spectra.ids)
    rows = [
        exact.get(sample, exact.get(file, loose.get(sample.casefold(), loose.get(file.casefold()))))
        for sample, file in zip(spectra.ids, files, strict=True)
    ]
    used = {row for row in rows if row is not None}
    if not used:
        raise ReadError(
            f"no name matches: the spectra begin with {listing(spectra.ids[:3])} and the "
            f"references with {listing(names[:3])}"
        )
    if twice := sorted(used & conflicting):
        raise ReadError(f"{quote(names[twice[0]])} has several rows that differ; keep one")
    alone = [sample for sample, row in zip(spectra.ids, rows, strict=True) if row is None]
    return rows, {
        "spectra": list(dict.fromkeys(alone)),
        "references": [name for name, row in exact.items() if row not in used],
    }
