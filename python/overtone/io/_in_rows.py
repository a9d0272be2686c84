"""Tables with one spectrum per row."""

import re
from collections import deque
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._call import Settings
from .._native import core
from ._blocks import Block, Line, check_decoded, is_decoded
from ._cells import clean, numbers, why_unreadable
from ._errors import ReadError, option, place, quote
from ._layout import Layout
from ._records import JOIN, Record, Table, record_of
from ._spectra import Spectra, left_out

MAX_VALUES = 500_000_000
MAX_TABLE_CELLS = 50_000_000

_LAST_ROWS = 6
_SUMMARY = re.compile(r"((grand )?totals?|sum|mean|average|median|sd|st\.?dev):?", re.IGNORECASE)


class _Row(NamedTuple):
    line: int
    others: list[str]  # the cells that are not channels
    values: NDArray[np.float64]
    unreadable: tuple[int, str] | None = None  # a channel and its cell


def read_rows(table: Table, layout: Layout, drop_incomplete: bool, notes: list[str]) -> Spectra:
    channels, at = layout.axis.columns, layout.id_column
    if at is not None and at > channels.start:
        at -= len(channels)
    # A bytearray grows in place, where a list of rows would need a second copy to be stacked.
    matrix = bytearray()
    others, ids, lines, dropped = [], [], [], []
    for count, (line, cells, values, unreadable) in enumerate(_rows(table, layout), 1):
        if count * len(channels) > MAX_VALUES:
            raise ReadError(f"the spectra hold more than the limit of {MAX_VALUES:,} values")
        if count * len(cells) > MAX_TABLE_CELLS:
            raise ReadError(f"more than the limit of {MAX_TABLE_CELLS:,} cells are not channels")
        sample = str(count) if at is None else cells[at]
        if unreadable and drop_incomplete:
            dropped.append(sample)
            continue
        if unreadable:
            where = place(line, sample, layout.names[channels[unreadable[0]]])
            raise unreadable_value(where, unreadable[1], layout.decimal)
        if _repeats_header(cells, values, layout):
            raise ReadError(f"line {line} repeats the header; remove it")
        matrix += values.data
        others.append(cells)
        ids.append(sample)
        lines.append(line)

    notes += left_out(dropped, len(ids))
    _refuse_summaries(others, lines, {0, at})
    columns, id_name = _columns(layout, others)
    return Spectra(
        np.frombuffer(matrix).reshape(len(ids), len(channels)),
        layout.axis.values,
        layout.axis.unit,
        layout.signal,
        ids,
        columns,
        layout.names[channels.start : channels.stop],
        notes=notes,
        id_name=id_name,
        lines=lines,
        decimal=layout.decimal,
        layout="rows",
    )


def unreadable_value(where: str, cell: str, decimal: str) -> ReadError:
    why = why_unreadable(cell.strip(), decimal)
    check = f"check {option('decimal')}" if "decimal mark" in why else "correct it"
    return ReadError(
        f"{where}: {why}; {check}, or leave out such spectra with {option('drop_incomplete')}"
    )


def _rows(table: Table, layout: Layout) -> Iterator[_Row]:
    blocks = table.blocks()
    waiting: deque[Line] = deque()

    def lines() -> Iterator[Line]:
        while waiting or (block := next(blocks, None)):
            if not waiting and block:
                waiting.extend(block.lines())
            yield waiting.popleft()

    for whole in blocks:
        block = whole.since(layout.first_line)
        if (rows := _in_bulk(block, table.separator, layout)) is not None:
            yield from rows
            continue
        waiting.extend(block.lines())
        while waiting:
            record = record_of(*waiting.popleft(), lines(), table.separator)
            if record.filled:
                yield _row(record, layout)


def _in_bulk(block: Block, separator: str, layout: Layout) -> Iterator[_Row] | None:
    """A block's rows by the compiled parser; None if its lines are not one record each."""
    first, count = layout.axis.columns.start, len(layout.axis.columns)
    if block.size * count >= len(block.text) or not is_decoded(block.text):
        return None
    X, rest, plain = core.parse_rows(
        Settings(), block.text, separator, layout.decimal, len(layout.names), first, count
    )
    if any(text.count('"') % 2 for text in rest):
        return None

    def rows() -> Iterator[_Row]:
        width = len(layout.names) - count + 1
        for line, (text, values, parsed) in enumerate(
            zip(rest, X, plain.tolist(), strict=True), block.first
        ):
            record = record_of(line, text, iter(()), separator)
            if parsed:
                cells = record.cells()
                yield _Row(line, cells[:first] + cells[first + 1 : width], values)
            elif record.filled:
                yield _row(record, layout)

    return rows()


def _row(record: Record, layout: Layout) -> _Row:
    check_decoded(*record)
    channels = layout.axis.columns
    text = fitted(record, len(layout.names), layout.header_line)
    *before, text = text.split(JOIN, channels.start)
    text, *after = text.rsplit(JOIN, len(layout.names) - channels.stop)
    row = _Row(record.line, list(map(clean, before + after)), numbers(text, JOIN, layout.decimal))
    if (readable := np.isfinite(row.values)).all():
        return row
    bad = int(readable.argmin())
    return row._replace(unreadable=(bad, text.split(JOIN)[bad]))


def fitted(record: Record, width: int, header_line: int) -> str:
    """A record without its empty cells past the last column, once it has one for each."""
    found = record.text.count(JOIN) + 1
    text, *surplus = record.text.rsplit(JOIN, max(found - width, 0))
    if found < width or any(map(str.strip, surplus)):
        hint = "look for a missing cell, a cut-off file or text below the table"
        if found > width:
            hint = "look for an unnamed column, or a separator or decimal comma outside quotes"
        raise ReadError(
            f"line {record.line}, starting {quote(text.partition(JOIN)[0].strip())}, has {found} "
            f"cell{'s' * (found > 1)} but the header on line {header_line} names {width} "
            f"columns; {hint}"
        )
    return text


def _refuse_summaries(rows: list[list[str]], lines: list[int], columns: set[int | None]) -> None:
    """Refuses a row such as "Mean" among the last few, where a spreadsheet's formulas go."""
    for row in range(max(2, len(rows) - _LAST_ROWS), len(rows)):
        for column, label in enumerate(rows[row]):
            # A word that recurs in its column is a class, such as a grade called "average".
            if (
                column in columns
                and _SUMMARY.fullmatch(label)
                and sum(other[column] == label for other in rows) == 1
            ):
                raise ReadError(
                    f"line {lines[row]}, {quote(label)}, looks like a summary of the rows above; "
                    "remove it, or rename it if it is a sample"
                )


def _repeats_header(cells: list[str], values: NDArray[np.float64], layout: Layout) -> bool:
    """Whether a row is a second header, as joining two exports leaves."""
    axis = layout.axis.values
    if axis is None or values[0] != axis[0] or not np.array_equal(values, axis):
        return False
    channels = layout.axis.columns
    return cells == layout.names[: channels.start] + layout.names[channels.stop :]


def _columns(layout: Layout, rows: list[list[str]]) -> tuple[dict[str, list[str]], str | None]:
    """The cells beside the spectra by name, and the name of the ids."""
    channels, taken = layout.axis.columns, set(layout.names)
    positions = chain(range(channels.start), range(channels.stop, len(layout.names)))
    columns, id_name = {}, None
    for position, cells in zip(positions, zip(*rows, strict=True), strict=True):
        name, is_id = layout.names[position], position == layout.id_column
        if not name:
            if not any(cells):
                continue
            name = "id" if is_id and "id" not in taken else f"column {position + 1}"
            while name in taken:
                name += "_"
        columns[name] = list(cells)
        id_name = name if is_id else id_name
    return columns, id_name
