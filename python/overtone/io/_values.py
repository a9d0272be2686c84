"""The values that MAT and NumPy files hold under a name."""

from typing import Any, NamedTuple, TypeAlias, TypeGuard

import numpy as np
from numpy.typing import NDArray

from .._arrays import Floats
from ._errors import ReadError, quote
from ._parts import MOST_VALUES, at_most, cell, size_of

LONGEST_TEXT = 1 << 26


class Unread(NamedTuple):
    """Something that is not read, such as 'a sparse matrix'."""

    what: str


# An array of numbers, of text or of values (a cell array); a structure; or neither.
Value: TypeAlias = "NDArray[Any] | dict[str, Value] | Unread"


def is_numeric(value: object) -> TypeGuard[NDArray[Any]]:
    return isinstance(value, np.ndarray) and value.dtype.kind in "biuf" and value.size > 0


def text_rows(codes: NDArray[Any]) -> NDArray[np.str_]:
    """The rows of a matrix of character codes."""
    text = codes.astype("<u4", order="C").tobytes().decode("utf-32-le", errors="replace")
    return np.frombuffer(text.encode("utf-32-le"), f"<U{codes.shape[1]}")


def matrix(name: str, values: NDArray[Any]) -> Floats:
    if values.ndim > 2:
        raise ReadError(
            f"{quote(name)} is {size_of(values.shape)}, not a set of spectra on one axis; reshape "
            "it to one spectrum per row, or give an image to ot.Cube"
        )
    at_most(values.size, MOST_VALUES, "values")
    return np.require(np.atleast_2d(values), float, ("C", "A", "W"))


def cells(value: "Value | None", count: int) -> list[str] | None:
    """A list of so many numbers or texts, as text."""
    if not isinstance(value, np.ndarray) or not value.size == count == max(value.shape, default=1):
        return None
    if is_numeric(value):
        return [cell(number) for number in (value * 1 if value.dtype == bool else value).flat]
    if value.dtype.kind == "U":
        return [text.strip() for text in value.ravel().tolist()]
    if not all(isinstance(item, np.ndarray) and item.dtype != object for item in value.flat):
        return None
    found = [cells(item, 1) if item.size else [""] for item in value.flat]
    return [item[0] for item in found if item] if all(found) else None
