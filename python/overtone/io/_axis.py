"""Which columns are channels, and the axis that their headers spell."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._cells import DIGITS, find_column, number
from ._errors import ReadError, listing, option, quote

SETTLE = f"name the spectral columns as FIRST:LAST with {option('channels')}"
IN_COLUMNS = f"give 'columns' as {option('layout')}"
AXIS_NAME = re.compile(
    r"wave[ ._]?(length|number)|raman.?shift|lambda|\b(nm|cm.?-1|wl)\b", re.IGNORECASE
)

_UNITS = {
    "nm": "nm",
    "µm": "[µμu]m|microns?",
    "cm-1": r"cm\^?[-\u2212.]1|cm⁻¹|1/cm",
    "eV": "eV",
    "keV": "keV",
    "ppm": "ppm",
    "THz": "THz",
}
# R turns 1100 into X1100, and writes the columns of a matrix as NIR.900 nm or NIR.900.nm.
_HEADER = re.compile(
    rf"(X|[a-z]+[._])?({DIGITS})(?:[\s._]*[(\[]?({'|'.join(_UNITS.values())})[)\]]?)?",
    re.IGNORECASE,
)
_THOUSANDS = re.compile(r"(?<=\d)\s(?=\d{3}(?!\d))")
_MOST_STRAYS = 10


class Axis(NamedTuple):
    columns: range
    values: NDArray[np.float64] | None  # (p,)
    unit: str | None


class _Header(NamedTuple):
    column: int
    value: float
    prefix: str
    unit: str | None

    @property
    def style(self) -> tuple[str, str | None]:
        return self.prefix, self.unit

    @property
    def may_be_year(self) -> bool:
        return self.unit is None and self.value.is_integer() and 1900 <= self.value <= 2100


def _parse(column: int, name: str) -> _Header | None:
    match = _HEADER.fullmatch(_THOUSANDS.sub("", name))
    if not match or (value := number(match[2])) is None:
        return None
    units = (u for u, form in _UNITS.items() if re.fullmatch(form, match[3], re.IGNORECASE))
    return _Header(column, value, (match[1] or "").lower(), next(units) if match[3] else None)


def position(cell: str) -> float | None:
    """The place on an axis that a cell such as "1100", "1100 nm" or "X1100" spells."""
    header = _parse(0, cell)
    return header.value if header and header.prefix in ("", "x") else None


def is_monotonic(values: NDArray[np.float64]) -> bool:
    return bool((values[1:] > values[:-1]).all() or (values[1:] < values[:-1]).all())


def even_step(values: NDArray[np.float64]) -> float | None:
    """The step of an axis that is evenly spaced but for rounding."""
    if len(values) < 2 or not is_monotonic(values):
        return None
    step = float(values[-1] - values[0]) / (len(values) - 1)
    grid = np.linspace(values[0], values[-1], len(values))
    return step if np.abs(values - grid).max() <= 0.05 * abs(step) else None


def is_count(values: NDArray[np.float64]) -> bool:
    """Whether the values run 0, 1, 2... or 1, 2, 3..."""
    return bool(values[0] in (0, 1) and (np.diff(values) == 1).all())


def named_axis(names: Sequence[str], channels: str | Sequence[str | float]) -> Axis:
    """The channels from one header to another, inclusive and in file order."""
    ends: Sequence[str | float] = channels
    if isinstance(channels, str):
        # Headers may hold colons themselves, as times do.
        cuts = [(channels[: m.start()], channels[m.end() :]) for m in re.finditer(":", channels)]
        ends = max(cuts, key=lambda cut: sum(end in names for end in cut), default=())
    if not isinstance(ends, Sequence) or len(ends) != 2 or "" in ends:
        raise ReadError(f"{option('channels')} must be two headers, FIRST:LAST; got {channels!r}")
    headers = [_parse(i, name) for i, name in enumerate(names)]

    def locate(end: str) -> int:
        same = [h.column for h in headers if h and h.value == number(end.strip())]
        try:
            return same[0] if len(same) == 1 else find_column(end, names)
        except ReadError as error:
            raise ReadError(f"{option('channels')}: {error}") from None

    first, last = sorted(locate(str(end)) for end in ends)
    columns = range(first, last + 1)
    parsed = [h for h in headers[first : last + 1] if h]
    if len(parsed) < len(columns):
        return Axis(columns, None, None)
    units = sorted({h.unit for h in parsed if h.unit})
    if len(units) > 1:
        raise ReadError(f"{option('channels')} spans more than one unit: {listing(units)}")
    return Axis(columns, np.array([h.value for h in parsed]), units[0] if units else None)


def find_axis(names: Sequence[str], id_column: int | None, notes: list[str]) -> Axis:
    """The longest run of adjacent numeric headers that share a style and a direction."""
    headers = [h for i, name in enumerate(names) if i != id_column and (h := _parse(i, name))]
    rising = 2 * sum(a.value < b.value for a, b in pairwise(headers)) >= len(headers) - 1
    runs = [headers[:1]]
    for a, b in pairwise(headers):
        in_order = a.value < b.value if rising else a.value > b.value
        if not (in_order and a.column + 1 == b.column and a.style == b.style):
            runs.append([])
        runs[-1].append(b)
    run = max(runs, key=len)
    if len(headers) < 2:
        raise ReadError(
            f"the header ({listing(names, 6)}) has no run of wavelengths. If each row is a "
            f"spectrum, {SETTLE}; if each column is, {IN_COLUMNS}"
        )

    strays = [h for other in runs if other is not run for h in other]
    for stray in strays:
        if len(strays) > _MOST_STRAYS or not _is_clearly_apart(stray, run):
            raise ReadError(
                f"the numeric headers do not form one rising or falling axis: "
                f"{quote(names[stray.column])} (column {stray.column + 1}) is apart from "
                f"{quote(names[run[0].column])} to {quote(names[run[-1].column])}. "
                f"If the file has no header row, add one; otherwise {SETTLE}"
            )
    for _ in ("last end", "first end"):
        if _ends_in_year(run, names):
            strays.append(run.pop())
        run.reverse()
    if strays:
        apart = listing([names[h.column] for h in sorted(strays)])
        notes.append(f"Kept in the table and not read as a channel, being off the axis: {apart}.")
    columns = range(run[0].column, run[-1].column + 1)
    return Axis(columns, np.array([h.value for h in run]), run[0].unit)


def spelled_axis(names: Sequence[str]) -> Axis | None:
    """The axis of a data frame, whose columns may come in any order; None if they spell none."""
    headers = [h for i, name in enumerate(names) if (h := _parse(i, name))]
    values = np.array([h.value for h in headers])
    if len(headers) < max(2, len(names) / 2):
        return None
    try:
        return find_axis(names, None, [])
    except ReadError:
        if len(headers) == len(names) and len({h.style for h in headers}) == 1:
            return Axis(range(len(names)), values, headers[0].unit)
        raise ValueError(
            f"the column names of X ({listing(names, 6)}) do not form one axis; "
            "pass only the spectral columns, or an array"
        ) from None


def _is_clearly_apart(stray: _Header, run: Sequence[_Header]) -> bool:
    if len(run) < 3 or not (stray.may_be_year or stray.style != run[0].style):
        return False
    # A header within a few steps of an end may be a channel that is misplaced or misspelled.
    ends = ((run[0], run[1]), (run[-1], run[-2]))
    return all(abs(stray.value - a.value) > 3 * abs(a.value - b.value) for a, b in ends)


def _ends_in_year(run: Sequence[_Header], names: Sequence[str]) -> bool:
    """Whether the last header is clearly a year; refuses an end that is merely odd.

    The gap before the end is compared with the steps next to it, not with the whole axis, which
    may hold detector gaps or change its step.
    """
    gaps = [abs(a.value - b.value) for a, b in pairwise(run[-20:])]
    length = 1  # consecutive years are judged together
    while length < len(gaps) and gaps[-length] == 1 and run[-length - 1].may_be_year:
        length += 1
    for tail in sorted({1, length}):
        gap, steps = gaps[-tail], gaps[:-tail][-8:]
        if not steps:
            continue
        year = all(h.may_be_year for h in run[-tail:])
        regular = len(steps) > 1 and max(steps) <= 1.25 * min(steps)
        if year and regular and tail == 1 and gap > 10 * max(steps):
            return True
        if year and regular:
            odd = not 0.8 * min(steps) <= gap <= 1.25 * max(steps)
        else:
            odd = (year or tail == 1) and gap > (4 if year or regular else 10) * max(steps)
        if odd:
            raise ReadError(
                f"column {quote(names[run[-tail].column])} may or may not be a channel: it lies "
                f"{gap:g} from {quote(names[run[-tail - 1].column])}, where the axis steps by "
                f"{steps[-1]:g}. If the file has no header row, add one; otherwise {SETTLE}"
            )
    return False
