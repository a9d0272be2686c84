"""The layout of a table, judged from its first records: header, ids, channels, decimal mark."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ._axis import (
    AXIS_NAME,
    IN_COLUMNS,
    SETTLE,
    Axis,
    even_step,
    find_axis,
    is_count,
    is_monotonic,
    named_axis,
)
from ._blocks import check_decoded
from ._cells import MAYBE_THOUSANDS, NUMBER, OTHER_MARK, find_column, number
from ._errors import ReadError, option, quote
from ._parts import signal_in, unit_in
from ._records import JOIN, Table
from ._request import Request

MAX_COLUMNS = 1_000_000

_ID_NAME = re.compile(
    r"id|(?:sample|spectrum|file)[ ._-]?(?:id|name|no|number|code)?|name", re.IGNORECASE
)

Rows = Sequence[Sequence[str]]


class Layout(NamedTuple):
    header_line: int
    first_line: int
    names: list[str]  # one per column; empty for an unnamed one
    axis: Axis
    id_column: int | None
    decimal: str
    signal: str | None


def find_layout(table: Table, request: Request, notes: list[str]) -> Layout:
    head, separator = table.head, table.separator
    id_name, channels = request.id_column, request.channels
    if any(record.text.count(JOIN) >= MAX_COLUMNS for record in head):
        raise ReadError(f"the table has more than the limit of {MAX_COLUMNS:,} columns")
    cells = [record.cells() for record in head]
    start = find_header(cells, separator)
    line, rows = head[start].line, cells[start + 1 :]
    if start:
        notes.append(f"The header is line {line}; the text above it was skipped.")
    if not rows:
        raise ReadError(f"there are no spectra below the header on line {line}")
    check_decoded(*head[start])
    names = cells[start]
    row_names = _has_row_names(names, rows)
    if row_names:
        names = ["", *names]
        notes.append("The header is one cell short, so each row was taken to start with its name.")
    while not names[-1]:
        names.pop()
    # Ragged rows are reported, in file order, when the rows themselves are read.
    rows = [row + [""] * (len(names) - len(row)) for row in rows]

    try:
        id_column = None if id_name is None else find_column(id_name, names)
    except ReadError as error:
        raise ReadError(f"{option('id_column')}: {error}") from None
    check_unique(names, line)
    if channels is None:
        axis = find_axis(names, id_column, notes)
        if id_column != 0 and request.layout != "rows":
            _check_spectra_are_rows(axis, names[0], rows)
        _check_header_is_axis(axis, rows, line)
        for lost in _lost_channels(axis.columns, len(names), rows):
            if row_names:
                raise ReadError(
                    f"the header on line {line} is one cell short and may lack its last name; "
                    f"add it or, if each row starts with a row name, {SETTLE}"
                )
            notes.append(
                f"Column {lost + 1}, {quote(names[lost])}, was not read as a channel, though its "
                "values continue the spectra; correct its header if it is one."
            )
    else:
        axis = named_axis(names, channels)
        if axis.values is not None and not is_monotonic(axis.values):
            notes.append("The axis neither rises nor falls throughout; file order was kept.")
    if id_column is None:
        id_column = _find_ids(names, axis.columns, rows, notes)
    elif id_column in axis.columns:
        raise ReadError(f"{option('id_column')} names one of the channels; got {id_name!r}")

    decimal = request.decimal or find_decimal(rows, axis.columns, id_column, separator)
    if axis.values is not None:
        grouped = re.compile(rf"[1-9][0-9]?[{OTHER_MARK[decimal]}][0-9]{{3}}(?![0-9])")
        if all(grouped.match(names[i]) for i in axis.columns):
            raise ReadError(
                f"the header {quote(names[axis.columns[0]])} seems to hold a thousands separator, "
                f"as the values use the decimal mark {decimal!r}; save the header without it"
            )
    # Some exports describe the axis and the values in the corner, above the ids.
    corner = names[0] if id_column == 0 and AXIS_NAME.search(names[0]) else ""
    axis = axis._replace(unit=axis.unit or unit_in(corner))
    return Layout(line, head[start + 1].line, names, axis, id_column, decimal, signal_in(corner))


def find_header(cells: Rows, separator: str) -> int:
    """The first record about as full as the fullest; titles and export details are sparser."""
    filled = [sum(map(bool, row)) for row in cells]
    if max(filled) < 2:
        raise ReadError(
            f"no row has two cells separated by {separator!r}. Commas, semicolons, tabs and "
            f"spaces are read; choose between them with {option('separator')}"
        )
    return next(i for i, count in enumerate(filled) if count > 1 and 2 * count + 1 >= max(filled))


def is_id_name(name: str) -> bool:
    return bool(_ID_NAME.fullmatch(name.rstrip(".:")))


def _could_be_ids(cells: Sequence[str]) -> bool:
    return len(set(cells)) == len(cells) and not any((number(cell) or 0) % 1 for cell in cells)


def _has_row_names(names: Sequence[str], rows: Rows) -> bool:
    """Whether the header is short as R's write.table leaves it, not for lack of its last name."""
    width = len(names)
    longer = [row for row in rows if len(row) == width + 1]
    named = max(i for i, name in enumerate(names) if name) + 1
    if 2 * len(longer) <= len(rows) or not names[0] or not any(row[named] for row in longer):
        return False
    first, second = ([row[i] for row in longer] for i in (0, 1))
    if is_id_name(names[0]):
        return all(map(str.isdigit, first)) and _could_be_ids(first) and _could_be_ids(second)
    return _could_be_ids(first)


def check_unique(names: Sequence[str], line: int) -> None:
    seen: dict[str, int] = {}
    for column, name in enumerate(names, 1):
        if name and seen.setdefault(name, column) != column:
            data = ", or add a header row if the file has no header" if number(name) else ""
            raise ReadError(
                f"line {line}: duplicate header {quote(name)} in columns {seen[name]} and "
                f"{column}; rename one{data}"
            )


def _check_header_is_axis(axis: Axis, rows: Rows, line: int) -> None:
    """Refuse a first spectrum that passes for an axis, and an axis that passes for a spectrum."""
    assert axis.values is not None
    # None becomes NaN, which fails every comparison below.
    top = np.array([[number(row[i]) for i in axis.columns] for row in rows[:2]], dtype=float)
    if is_count(axis.values):
        if len(top) == 2 and is_monotonic(top[0]) and top[0].min() > 10 * np.abs(top[1]).max():
            raise ReadError(
                f"line {line} numbers the channels and the next row looks like their wavelengths; "
                f"keep one header row or, if that row is a spectrum, {SETTLE}"
            )
        return
    if len(axis.values) > 2 and even_step(axis.values) and (axis.values % 1 == 0).all():
        return
    size, row_size = np.abs(axis.values).mean(), np.abs(top[0]).mean()
    same_way = np.mean(np.sign(np.diff(top[0])) == np.sign(np.diff(axis.values)))
    if size / 5 < row_size < size * 5 and same_way >= 0.75:
        raise ReadError(
            f"line {line} looks like a spectrum, so the file has no header; add a row of "
            f"wavelengths or, if that line is the header, {SETTLE}"
        )


def _check_spectra_are_rows(axis: Axis, corner: str, rows: Rows) -> None:
    """Refuse a table whose first column is the axis and whose headers are sample numbers."""
    assert axis.values is not None
    numbers = [number(row[0]) for row in rows]
    values = np.array([value for value in numbers if value is not None])
    if len(values) < 3 or None in numbers[-3:] or not is_monotonic(values) or is_count(values):
        return
    if is_id_name(corner) and (values % 1 == 0).all():
        return
    unnamed = not corner or number(corner) is not None
    stepped = unnamed and len(values) >= 10 and even_step(values) not in (None, 1)
    if stepped or AXIS_NAME.search(corner) or is_count(axis.values):
        raise ReadError(
            f"the first column ({values[0]:g}, {values[1]:g}, ...) looks like the axis; for "
            f"spectra in columns, {IN_COLUMNS}, and if each row is a spectrum give 'rows'"
        )


def _lost_channels(channels: range, width: int, rows: Rows) -> Iterator[int]:
    """The neighbours whose values continue the spectra, as a mistyped end header leaves."""
    for end, beside in ((channels[0], channels[0] - 1), (channels[-1], channels[-1] + 1)):
        if 0 <= beside < width:
            inner, outer = (np.array([number(r[i]) for r in rows], float) for i in (end, beside))
            if np.abs(outer - inner).mean() < 0.1 * np.abs(inner).mean():
                yield beside


def _find_ids(names: Sequence[str], channels: range, rows: Rows, notes: list[str]) -> int | None:
    used = [i for i in range(len(names)) if i not in channels and any(row[i] for row in rows)]
    named = [i for i in used if is_id_name(names[i])]
    named.sort(key=lambda i: names[i].casefold() != "id")
    if used and used[0] < channels.start:
        first = [row[used[0]] for row in rows]
        # R and pandas put row numbers in an unnamed column, beside any real ids.
        if not names[used[0]] and not (named and all(cell.isdigit() for cell in first)):
            return used[0]
        is_text = all(any(map(str.isalpha, cell)) and number(cell) is None for cell in first)
        if not named and is_text and len(set(first)) == len(first):
            notes.append(f"The ids were taken from the first column, {quote(names[used[0]])}.")
            return used[0]
    if named:
        return named[0]
    notes.append(f"The samples are numbered by row; {option('id_column')} can name an id column.")
    return None


def find_decimal(rows: Rows, channels: range, id_column: int | None, separator: str) -> str:
    """The mark that most spectral values use or, if they are whole, most reference values."""
    others = [i for i in range(len(rows[0])) if i not in channels and i != id_column]
    for columns in (channels, others):
        cells = [row[i] for row in rows for i in columns if i < len(row)]
        marked = [cell for cell in cells if ("." in cell or "," in cell) and NUMBER.fullmatch(cell)]
        if not marked:
            continue
        sure = [cell for cell in marked if not MAYBE_THOUSANDS.fullmatch(cell)]
        mark = Counter("," if "," in cell else "." for cell in sure or marked).most_common()[0][0]
        if not sure and mark != ("," if separator == ";" else "."):
            raise ReadError(
                f"in values such as {quote(marked[0])}, {mark!r} could be a decimal mark or a "
                f"thousands separator; give it as {option('decimal')} if it is the decimal mark, "
                "or save the file without thousands separators"
            )
        return mark
    return "," if separator == ";" else "."
