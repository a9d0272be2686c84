"""Tables whose first column is the axis: one spectrum as an instrument exports it, or many."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from .._arrays import Floats
from ._axis import AXIS_NAME, is_count, is_monotonic, named_axis, position
from ._blocks import check_decoded
from ._cells import MAYBE_THOUSANDS, OTHER_MARK, clean, numbers
from ._errors import ReadError, option, quote
from ._in_rows import fitted, unreadable_value
from ._layout import find_decimal, is_id_name
from ._parts import MOST_VALUES, at_most, choose, no_parts, signal_in, undecided, unit_in
from ._records import JOIN, Record, Table
from ._request import Request
from ._spectra import Spectra

_FEWEST_STEPS = 10
_RAW_SIGNAL = re.compile(r"\b(dark|reference|background|signal|intensity|counts)\b", re.IGNORECASE)
_COMMENT = re.compile(r"\s*(#|//|>>>)")


def is_in_columns(head: Sequence[Record]) -> bool:
    """Whether the first column is beyond doubt the axis, and not ids or reference values."""
    start = _start(head)
    if start is None:
        return False
    rows = [_trimmed(record) for record in head[start:]]
    places = np.array([p for row in rows if (p := position(row[0])) is not None])
    width = max(map(len, rows[:3]))
    above = [_trimmed(record, _margin(head[start])) for record in head[max(start - 2, 0) : start]]
    # A row of units may lie between the header and the values.
    headers = [row for row in above[:-1] if AXIS_NAME.search(row[0])] + above[-1:]
    corner, *names = next((row for row in headers if len(row) == width), [""])
    across = np.array([p for name in names if (p := position(name)) is not None])
    if not is_monotonic(places) or is_id_name(corner):
        return False
    if AXIS_NAME.search(corner):
        return is_count(across) if _is_regular(across) else True
    if not _is_regular(places) or is_count(places):
        return False
    by_ones = (np.abs(np.diff(places)) == 1).all()
    return width == 2 or not (corner or by_ones or len(across) > 1)


def read_columns(table: Table, request: Request, stem: str) -> Spectra:
    """`stem` names a spectrum that has no name of its own."""
    head, start = table.head, _start(table.head)
    if start is None:
        raise ReadError("no run of rows starts with a wavelength and goes on with values")
    margin = _margin(head[start])
    top = [cells for r in head[start:] if position((cells := _trimmed(r, margin))[0]) is not None]
    width = max(map(len, top))
    decimal = request.decimal or find_decimal(top, range(1, width), None, table.separator)
    records = (record for record in table.records() if record.line >= head[start].line)
    names, values, below = _body(records, margin, width, decimal, request.drop_incomplete)
    axis = named_axis(names, (names[0], names[-1])) if len(set(names)) == len(names) else None
    if axis is None or axis.values is None:
        raise ReadError("the first column repeats a wavelength; keep one spectrum to a column")

    # Some programs repeat the axis before each spectrum.
    kept = [j for j in range(1, width) if not np.array_equal(values[j - 1], axis.values)]
    if not kept:
        raise ReadError("every column repeats the axis")
    labels = _label_rows(head[:start], margin, width, len(kept))
    header = [[""] * width, *labels, *(row for row in labels if AXIS_NAME.search(row[0]))][-1]
    if other := [j for j in kept if header[0] and header[j] == header[0]]:
        raise ReadError(
            f"it is not a set of spectra on one axis: column {margin + other[0] + 1}, "
            f"{quote(header[0])}, differs from the first"
        )
    if start:
        _check_axis_is_first(_trimmed(head[start - 1], margin), values)
    notes = []
    if not is_monotonic(axis.values):
        notes.append("The axis neither rises nor falls throughout; file order was kept.")
    X = values[np.array(kept) - 1]
    found = Spectra(
        X,
        axis.values,
        axis.unit or unit_in(header[0]),
        ids=[stem],
        channel_names=names,
        notes=notes,
        decimal=decimal,
        layout="columns",
    )
    footers = _label_rows(below, margin, width, len(kept)) if len(kept) > 1 else []
    if len(below) > len(footers):
        notes.append(f"The values end before line {below[0].line}; the text below was skipped.")
    titles = [header[j] for j in kept]
    if _are_signals(titles):
        return _one_signal(found, titles, request.part)
    no_parts(request.part)
    signals = set(map(signal_in, titles))
    found = replace(found, signal=signals.pop() if len(signals) == 1 else None)
    if len(kept) == 1 and (not titles[0] or found.signal or _RAW_SIGNAL.search(titles[0])):
        return found
    return _named(found, labels + footers, header, kept)


def _check_axis_is_first(header: list[str], values: Floats) -> None:
    if len(header) == len(values) + 1 and not AXIS_NAME.search(header[0]):
        for name, own in zip(header[1:], values, strict=True):
            if AXIS_NAME.search(name) and not signal_in(name) and is_monotonic(own):
                raise ReadError(f"the axis seems to be {quote(name)}; make it the first column")


def _margin(record: Record) -> int:
    """The number of empty columns to the left of the table."""
    return next(i for i, cell in enumerate(chain(record.cells(), "-")) if cell)


def _trimmed(record: Record, margin: int | None = None) -> list[str]:
    cells = record.cells()[_margin(record) if margin is None else margin :] or [""]
    while len(cells) > 1 and not cells[-1]:
        cells.pop()
    return cells


def _start(head: Sequence[Record]) -> int | None:
    """The first of three records that begin with a place on an axis."""
    firsts = [(_margin(record), position(_trimmed(record)[0])) for record in head]
    for i in range(len(head) - 2):
        margins, places = zip(*firsts[i : i + 3], strict=True)
        if len(set(margins)) == 1 and None not in places and len(head[i].cells()) > margins[0] + 1:
            return i
    return None


def _is_regular(places: Floats) -> bool:
    """Whether the steps change only slowly, as on any axis, but for a few gaps."""
    if len(places) < _FEWEST_STEPS or not is_monotonic(places):
        return False
    steps = np.diff(places)
    return bool(np.mean(np.abs(steps[1:] / steps[:-1] - 1) < 0.3) > 0.8)


def _body(
    records: Iterator[Record], margin: int, width: int, decimal: str, keep_gaps: bool
) -> tuple[list[str], Floats, list[Record]]:
    """The axis as typed, each other column as a row, and the records below them."""
    names: list[str] = []
    matrix = bytearray()
    below: list[Record] = []
    first = 0
    for record in records:
        first = first or record.line
        name = clean([*record.text.split(JOIN, margin + 1)[margin:], ""][0])
        if position(name) is None:
            if name[:1].isdigit() and JOIN in record.text:
                raise ReadError(f"line {record.line}: {quote(name)} is not a wavelength")
            below.append(record)
            continue
        if below:
            raise ReadError(
                f"line {below[0].line} interrupts the values, which go on at line {record.line}; "
                "keep one table to a file"
            )
        if OTHER_MARK[decimal] in name and MAYBE_THOUSANDS.fullmatch(name):
            raise ReadError(
                f"line {record.line}: {quote(name)} seems to hold a thousands separator, as the "
                f"values use the decimal mark {decimal!r}; save the axis without it"
            )
        at_most((len(names) + 1) * (width - 1), MOST_VALUES, "values or more")
        text = fitted(record, margin + width, first).split(JOIN, margin + 1)[-1]
        values = numbers(text, JOIN, decimal)
        if not keep_gaps and not np.isfinite(values).all():
            bad = int(np.isfinite(values).argmin())
            where = f"line {record.line}, column {margin + bad + 2}"
            raise unreadable_value(where, text.split(JOIN)[bad], decimal)
        names.append(name)
        matrix += values.data
    return names, np.frombuffer(matrix).reshape(len(names), width - 1).T, below


def _label_rows(records: Sequence[Record], margin: int, width: int, count: int) -> list[list[str]]:
    """The last records, as far as they say something of most of `count` spectra."""
    rows: list[list[str]] = []
    for record in reversed(records):
        cells = _trimmed(record, margin)
        is_header = bool(AXIS_NAME.search(cells[0]))
        if len(cells) > width or 2 * sum(map(bool, cells[1:])) <= count - (width > count + 1):
            break
        # Above a single spectrum, every "name, value" line of a preamble has the right width.
        if not is_header and (_COMMENT.match(cells[0]) or (width == 2 and (rows or cells[0]))):
            break
        check_decoded(*record)
        rows.insert(0, cells + [""] * (width - len(cells)))
    return rows


def _are_signals(titles: list[str]) -> bool:
    """Whether the columns are one scan's absorbance, reference and so on, not several samples."""
    kinds = {signal_in(title) or bool(_RAW_SIGNAL.search(title)) for title in titles}
    named = [kind for kind in map(signal_in, titles) if kind]
    return len(kinds - {False}) > 1 and len(named) == len(set(named))


def _one_signal(found: Spectra, titles: list[str], part: str | None) -> Spectra:
    parts = dict.fromkeys(titles, "a column")
    treated = [title for title in titles if signal_in(title)]
    if part is None and len(treated) > 1:
        raise undecided(parts)
    if part is None:
        found.notes.append(f"Read {quote(treated[0])}; {option('part')} can name another column.")
    part = treated[0] if part is None else choose(part, parts)
    X = found.X[[titles.index(part)]]
    return replace(found, X=X, signal=signal_in(part), part=part, parts=titles)


def _named(found: Spectra, rows: list[list[str]], header: list[str], kept: list[int]) -> Spectra:
    paired = len(kept) + 1 < len(header)
    columns: dict[str, list[str]] = {}
    for row in rows:
        cells = [row[j] or (row[j - 1] if paired and j - 1 not in kept else "") for j in kept]
        name = row[0].rstrip(": ")
        if not name or AXIS_NAME.search(name) or (paired and not row[kept[0]]):
            named = any(is_id_name(other[0]) for other in rows) or "id" in columns
            name = "label" if named or len(set(cells)) < len(cells) else "id"
        while name in columns:
            name += "_"
        columns[name] = cells
    id_name = next(filter(is_id_name, columns), None)
    ids = columns[id_name] if id_name else None
    return replace(found, ids=ids, columns=columns, id_name=id_name)
