"""What the text of one cell means."""

import math
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from ._errors import ReadError, listing, quote

DIGITS = r"[+-]?(?:[0-9]+(?:[.,][0-9]+|\.)?|[.,][0-9]+)(?:[eE][+-]?[0-9]+)?"
NUMBER = re.compile(DIGITS)
# 1,234 is a thousand times larger in one country than in the next.
MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")
OTHER_MARK = {".": ",", ",": "."}

# "n.d." is absent on purpose: "not detected" is a low value, not an unknown one.
MISSING = frozenset({"", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "-", "?", "."})
SENTINELS = (-999.0, -999.25, -999.9, -999.99, -9999.0, -9999.9, -9999.99, -99999.0, -999999.0)


def clean(cell: str) -> str:
    """Drop padding, and compose accents so that text which looks equal is equal."""
    return unicodedata.normalize("NFC", cell.strip())


def number(cell: str) -> float | None:
    """The finite number in a clean cell, written with either decimal mark."""
    if not NUMBER.fullmatch(cell):
        return None
    value = float(cell.replace(",", "."))
    return value if math.isfinite(value) else None


def numbers(text: str, separator: str, decimal: str) -> NDArray[np.float64]:
    """The values of joined cells, not finite wherever a cell is unreadable."""
    other = OTHER_MARK[decimal]
    if other not in text and text.strip():
        # NumPy's parser rounds correctly, which the default one in pandas does not.
        with suppress(ValueError):
            return np.loadtxt([text.replace(",", ".")], delimiter=separator, comments=None, ndmin=1)
    values = [None if other in cell else number(cell.strip()) for cell in text.split(separator)]
    return np.array(values, dtype=np.float64)


def reference_value(cell: str, decimal: str) -> float | None:
    """A number or percentage; NaN for a missing mark; None for anything else.

    Reference values are often typed in beside exported spectra, so the other decimal mark is
    accepted wherever it cannot be a thousands separator.
    """
    if cell.casefold() in MISSING:
        return math.nan
    cell = cell.removesuffix("%").rstrip()
    if OTHER_MARK[decimal] in cell and MAYBE_THOUSANDS.fullmatch(cell):
        return None
    return number(cell)


def why_unreadable(cell: str, decimal: str) -> str:
    if not cell:
        return "the cell is empty"
    if cell.casefold() in MISSING:
        return f"{quote(cell)} marks a missing value"
    if OTHER_MARK[decimal] in cell and re.fullmatch(r"[+-]?[0-9.,]+ ?%?", cell):
        return (
            f"{quote(cell)} is not a number with the decimal mark {decimal!r} "
            "(thousands separators are not read)"
        )
    if cell[0] in "<>≤≥":
        return f"{quote(cell)} is a limit, not a value"
    return f"{quote(cell)} is not a number"


def find_column(name: str, names: Sequence[str]) -> int:
    """The position of a name: matched exactly, else ignoring case and padding."""
    if name in names:
        return names.index(name)
    wanted = clean(str(name)).casefold()
    found = [i for i, other in enumerate(names) if other.casefold() == wanted]
    if len(found) == 1:
        return found[0]
    if found:
        raise ReadError(
            f"{quote(str(name))} could mean {listing([names[i] for i in found])}; match the case"
        )
    raise ReadError(f"no column {quote(str(name))}; the columns are {listing(names, 60)}")
