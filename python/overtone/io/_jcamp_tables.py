"""The tables of JCAMP-DX: plain numbers, and the packed, squeezed and difference forms."""

import math
import re
from array import array
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .._arrays import Floats
from ._errors import ReadError, quote
from ._parts import at_most

MOST_POINTS = 1 << 24
_LONGEST_TABLE = 1 << 28

_NUMBER = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)"
_PLAIN = re.compile(rf"{_NUMBER}(?:[Ee][+-]?[0-9]+)?|[^\s,;]")
# E and e are also digits of the squeezed form, where an exponent needs its sign.
_PACKED = re.compile(rf"{_NUMBER}(?:[Ee][+-][0-9]{{2,3}})?|[@%A-Za-s][0-9]*\.?[0-9]*|[^\s,;]")
_PACKED_SIGN = re.compile(
    r"[@%A-DF-Za-df-s]|(?<![0-9.])[Ee]|^[ \t]*[0-9.+-]+[Ee][0-9Ee]*[ \t]*$", re.MULTILINE
)
_LINE = re.compile(r".*\n?")
_SQUEEZED, _DIFFERENCES = (
    {letter: str(digit) for digit, letter in enumerate(letters, -9)}
    for letters in ("ihgfedcba@ABCDEFGHI", "rqponmlkj%JKLMNOPQR")
)
_REPEATS = {letter: str(digit) for digit, letter in enumerate("STUVWXYZs", 1)}


class Table(NamedTuple):
    text: str  # without comments
    line: int  # where it starts in the file
    points: int  # as declared


class Mark(NamedTuple):
    """The abscissa that opens a line."""

    line: int
    point: int
    text: str


def pairs(table: Table) -> tuple[Floats, Floats]:
    """(XY..XY)"""
    values = array("d")
    for line, tokens in _lines(table, _PLAIN):
        values.extend(_number(token, line) for token in tokens)
    _check_count(table, len(values) / 2)
    return np.array(values[::2]), np.array(values[1::2])


def ordinates(table: Table) -> tuple[Floats, list[Mark]]:
    """(X++(Y..Y))"""
    values = array("d")
    marks = []
    step = None  # the last difference, while values come as differences
    for line, tokens in _lines(table, _PACKED if _PACKED_SIGN.search(table.text) else _PLAIN):
        # A line that ends in a difference has its last value repeated on the next.
        check, step, may_repeat = step is not None, None, False
        _number(tokens[0], line)
        marks.append(Mark(line, len(values) - check, tokens[0]))
        for token in tokens[1:]:
            letter = token[0]
            if letter in _REPEATS:
                if not may_repeat or "." in token:
                    raise ReadError(f"line {line}: the repeat count {quote(token)} is misplaced")
                more = float(_REPEATS[letter] + token[1:]) - 1
                if len(values) + more > MOST_POINTS:
                    raise ReadError(
                        f"line {line}: the repeat count {quote(token)} passes the limit of "
                        f"{MOST_POINTS:,} points"
                    )
                run = values[-1] + (step or 0.0) * np.arange(1.0, more + 1)
                values.frombytes(run.tobytes())
            elif letter in _DIFFERENCES:
                if check or not values or math.isnan(values[-1]):
                    raise ReadError(f"line {line}: the difference {quote(token)} follows no value")
                step = float(_DIFFERENCES[letter] + token[1:])
                values.append(values[-1] + step)
            else:
                value, step = _number(_SQUEEZED.get(letter, letter) + token[1:], line), None
                if not check:
                    values.append(value)
                elif not math.isclose(value, values[-1], rel_tol=1e-12, abs_tol=1e-9):
                    raise ReadError(
                        f"line {line}: the check value is {value:.15g}, but the line before ends "
                        f"in {values[-1]:.15g}; a line is damaged or missing"
                    )
                check = False
            may_repeat = letter not in _REPEATS
    _check_count(table, len(values))
    return np.array(values), marks


def _lines(table: Table, token: re.Pattern[str]) -> Iterator[tuple[int, list[str]]]:
    at_most(len(table.text), _LONGEST_TABLE, "characters in one table")
    for line, match in enumerate(_LINE.finditer(table.text), table.line):
        if tokens := token.findall(match[0]):
            yield line, tokens


def _number(token: str, line: int) -> float:
    try:
        return math.nan if token == "?" else float(token)
    except ValueError:
        raise ReadError(f"line {line}: {quote(token)} is not part of a number") from None


def _check_count(table: Table, found: float) -> None:
    if found != table.points:
        raise ReadError(
            f"line {table.line}: the table holds {found:,.10g} points, but NPOINTS declares "
            f"{table.points:,}; if the table is whole, correct NPOINTS"
        )
