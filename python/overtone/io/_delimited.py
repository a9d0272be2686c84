"""Delimited text with one spectrum per row."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from itertools import chain
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ._cells import OTHER_MARK, SENTINELS, clean, number, reference_value, why_unreadable
from ._dataset import Dataset
from ._errors import ReadError, listing, option, place, quote
from ._layout import Layout, find_layout
from ._records import JOIN, Line, Record, find_separator, read_lines, split_records

MAX_VALUES = 500_000_000
MAX_TABLE_CELLS = 50_000_000

_SEPARATORS = {",": ",", ";": ";", "\t": "\t", "\\t": "\t", "tab": "\t"}
_OTHER_FORMATS = {
    "spreadsheet": r"\.(xls[xmb]?|ods)",
    "JCAMP-DX": r"\.(jdx|dx|jcm|jcamp)",
    "SPC": r"\.spc",
    "OPUS": r"\.[0-9]{1,3}",
    "MATLAB": r"\.mat",
    "ENVI": r"\.(hdr|raw|bil|bip|bsq)",
    "archive": r"\.(zip|7z|bz2|xz|tar|tgz|zst)",
}
_LAST_ROWS = 6
_SUMMARY = re.compile(r"((grand )?totals?|sum|mean|average|median|sd|st\.?dev):?", re.IGNORECASE)

_Numbered = TypeVar("_Numbered", Line, Record)


class _Rows(NamedTuple):
    X: NDArray[np.float64]  # (n, p)
    others: list[list[str]]  # n rows of the cells that are not channels
    ids: list[str]
    lines: list[int]


def read(
    path: str | os.PathLike[str],
    *,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str = "utf-8-sig",
    id_column: str | None = None,
    channels: str | Sequence[str | float] | None = None,
    drop_incomplete: bool = False,
) -> Dataset:
    """Read a table with a header row and one spectrum per row.

    Parameters
    ----------
    path : str or path
        A comma-, semicolon- or tab-separated file; gzipped if the name ends in ".gz".
    separator : {",", ";", "tab"}, optional
        Found from the file by default. A tab character serves for "tab".
    decimal : {".", ","}, optional
        Found from the file by default.
    encoding : str, default "utf-8-sig"
        The text encoding. The default is UTF-8 with or without a byte-order mark.
    id_column : str, optional
        The header of the column that identifies the samples.
    channels : "FIRST:LAST" or a pair, optional
        The headers of the first and last spectral columns, inclusive. By default the channels
        are the run of numeric headers.
    drop_incomplete : bool, default False
        Leave out rows whose spectrum has a missing or non-numeric cell, and note how many.

    Raises
    ------
    ReadError
        If the file is malformed, ambiguous, too large or in another format.
    OSError
        If the file cannot be opened.
    """
    path = Path(path)
    notes: list[str] = []
    try:
        _check_request(path, separator, decimal)
        with closing(read_lines(path, encoding)) as lines:
            top = _take_head(lines)
            separator = _SEPARATORS[separator] if separator else find_separator(top)
            records = split_records(chain(top, lines), separator)
            head = _take_head(records)
            if not head:
                raise ReadError("the file is empty")
            layout = find_layout(head, separator, decimal, id_column, channels, notes)
            body = (record for record in chain(head, records) if record.line > layout.header_line)
            rows = _read_rows(body, layout, drop_incomplete, notes)
    except ReadError as error:
        raise ReadError(f"{path}: {error}") from None
    return _assemble(path, layout, rows, notes)


def _check_request(path: Path, separator: str | None, decimal: str | None) -> None:
    if separator not in (None, *_SEPARATORS):
        raise ReadError(f"{option('separator')} must be ',', ';' or 'tab'; got {separator!r}")
    if decimal not in (None, *OTHER_MARK):
        raise ReadError(f"{option('decimal')} must be '.' or ','; got {decimal!r}")
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    for kind, suffixes in _OTHER_FORMATS.items():
        if re.fullmatch(suffixes, suffix) and path.is_file():
            raise ReadError(
                f"{kind} files ({suffix}) are not read yet; save the spectra as CSV, one per row"
            )


def _take_head(items: Iterator[_Numbered]) -> list[_Numbered]:
    """Enough lines to get past any title, without holding many long ones."""
    head: list[_Numbered] = []
    size = long_lines = 0
    for item in items:
        head.append(item)
        size += len(item[1])
        long_lines += len(item[1]) > 1000
        if len(head) == 200 or (size > 200_000 and long_lines >= 4):
            break
    return head


def _cut(record: Record, layout: Layout) -> tuple[list[str], str]:
    """The cells of a row that are not channels, and its spectrum, still joined."""
    width, channels = len(layout.names), layout.axis.columns
    found = record.text.count(JOIN) + 1
    text, *surplus = record.text.rsplit(JOIN, max(found - width, 0))
    if found < width or any(map(str.strip, surplus)):
        hint = "look for a missing cell, a cut-off file or text below the table"
        if found > width:
            hint = "look for an unnamed column, or a separator or decimal comma outside quotes"
        raise ReadError(
            f"line {record.line}, starting {quote(text.partition(JOIN)[0].strip())}, has {found} "
            f"cell{'s' * (found > 1)} but the header on line {layout.header_line} names {width} "
            f"columns; {hint}"
        )
    *before, text = text.split(JOIN, channels.start)
    text, *after = text.rsplit(JOIN, width - channels.stop)
    return [clean(cell) for cell in before + after], text


def _parse_spectrum(text: str, decimal: str) -> NDArray[np.float64]:
    """The values of a spectrum, not finite wherever a cell is unreadable."""
    other = OTHER_MARK[decimal]
    if other not in text and text.strip():
        # NumPy's parser rounds correctly, which the default one in pandas does not.
        with suppress(ValueError):
            return np.loadtxt([text.replace(",", ".")], delimiter=JOIN, comments=None, ndmin=1)
    values = [None if other in cell else number(cell.strip()) for cell in text.split(JOIN)]
    return np.array(values, dtype=np.float64)


def _read_rows(
    records: Iterable[Record], layout: Layout, drop_incomplete: bool, notes: list[str]
) -> _Rows:
    channels, at = layout.axis.columns, layout.id_column
    if at is not None and at > channels.start:
        at -= len(channels)
    # A bytearray grows in place, where a list of rows would need a second copy to be stacked.
    matrix = bytearray()
    others, ids, lines, dropped = [], [], [], []
    coded = ""
    for count, record in enumerate(records, 1):
        if count * len(channels) > MAX_VALUES:
            raise ReadError(f"the spectra hold more than the limit of {MAX_VALUES:,} values")
        if count * (len(layout.names) - len(channels)) > MAX_TABLE_CELLS:
            raise ReadError(f"more than the limit of {MAX_TABLE_CELLS:,} cells are not channels")
        cells, text = _cut(record, layout)
        sample = str(count) if at is None else cells[at]
        values = _parse_spectrum(text, layout.decimal)
        if not np.isfinite(values).all():
            if drop_incomplete:
                dropped.append(sample)
                continue
            bad = int(np.isfinite(values).argmin())
            why = why_unreadable(text.split(JOIN)[bad].strip(), layout.decimal)
            check = f"check {option('decimal')}" if "decimal mark" in why else "correct it"
            raise ReadError(
                f"{place(record.line, sample, layout.names[channels[bad]])}: {why}; {check}, "
                f"or leave out such rows with {option('drop_incomplete')}"
            )
        if _repeats_header(cells, values, layout):
            raise ReadError(f"line {record.line} repeats the header; remove it")
        if not coded and "-999" in text and (hits := np.isin(values, SENTINELS)).any():
            coded = place(record.line, sample, layout.names[channels[int(hits.argmax())]])
        matrix += values.data
        others.append(cells)
        ids.append(sample)
        lines.append(record.line)

    if not ids:
        raise ReadError(f"all {len(dropped)} spectra have a missing or non-numeric cell")
    _refuse_summaries(others, lines, {0, at})
    if dropped:
        notes.append(
            f"Left out {len(dropped)} of {len(dropped) + len(ids)} rows for a missing or "
            f"non-numeric cell in the spectrum: {listing(dropped, 10)}."
        )
    if coded:
        notes.append(f"A value that may be a code for missing was kept, first at {coded}.")
    return _Rows(np.frombuffer(matrix).reshape(len(ids), len(channels)), others, ids, lines)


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


def _assemble(path: Path, layout: Layout, rows: _Rows, notes: list[str]) -> Dataset:
    channels, taken = layout.axis.columns, set(layout.names)
    positions = chain(range(channels.start), range(channels.stop, len(layout.names)))
    typed: dict[str, list[str]] = {}
    table: dict[str, list[str] | NDArray[np.float64]] = {}
    for position, cells in zip(positions, zip(*rows.others, strict=True), strict=True):
        name, is_id = layout.names[position], position == layout.id_column
        if not name:
            if not any(cells):
                continue
            name = "id" if is_id and "id" not in taken else f"column {position + 1}"
            while name in taken:
                name += "_"
        table[name] = typed[name] = list(cells)
        if not is_id:
            values = [reference_value(cell, layout.decimal) for cell in cells]
            if None not in values:
                table[name] = np.array(values, dtype=np.float64)

    counts = Counter(rows.ids)
    if blank := counts.pop("", 0):
        notes.append(f"The id is empty in {blank} of {len(rows.ids)} rows.")
    if repeated := [sample for sample, count in counts.items() if count > 1]:
        notes.append(f"Some ids occur more than once: {listing(repeated, 5)}.")
    return Dataset(
        X=rows.X,
        wavelengths=layout.axis.values,
        channel_names=layout.names[channels.start : channels.stop],
        axis_unit=layout.axis.unit,
        table=pd.DataFrame(table, index=pd.RangeIndex(len(rows.ids))),
        ids=rows.ids,
        path=path,
        notes=notes,
        _cells=typed,
        _lines=rows.lines,
        _decimal=layout.decimal,
    )
