"""What `y` asks for: a number, classes, or several of these."""

import re
from collections.abc import Mapping
from decimal import Decimal, InvalidOperation
from typing import Any

import numpy as np

from . import _arrays
from ._arrays import Flags

_NUMERIC = re.compile(
    r"\s*[<>~]?\s*[+-]?([\d.,]*\d[.,]?(e[+-]?\d+)?\s*%?|nan|inf(inity)?)\s*", re.I
)


def holds_labels(values: Any) -> bool:
    """Whether it is all words. Numbers with a stray word among them are a fault, not classes."""
    array = _arrays.labelled(values)
    if array.dtype.kind not in "OU":
        return False
    given = array.ravel()[present(array.ravel())].tolist()
    return bool(given) and all(isinstance(v, str) and not _NUMERIC.fullmatch(v) for v in given)


def present(values: Any) -> Flags:
    """Which samples have a value or a label."""
    array = _arrays.labelled(values)
    if array.dtype.kind not in "OU":
        return np.asarray(~np.isnan(_arrays.floats("y", values)).ravel())
    kinds = (str, int, float, np.number, np.bool_)
    return np.array([isinstance(v, kinds) and v == v and v != "" for v in array.ravel()], bool)


def label_key(label: object) -> object:
    """What two spellings of one label have in common, such as "1", "1.0" and "001"."""
    text = str(label).strip()
    try:
        return Decimal(text.replace(",", ".")) if text[-1:].isdigit() else text
    except InvalidOperation:
        return text


def several(y: Any, names: Any = None) -> dict[str, Any] | None:
    """The columns of a mapping, or of a table that has more than one, by name."""
    if isinstance(y, Mapping):
        own, columns = list(y), list(y.values())
    elif (
        len(shape := getattr(y, "shape", None) or np.asarray(y, object).shape) != 2 or shape[1] < 2
    ):
        return None
    elif hasattr(y, "iloc"):
        own, columns = list(y.columns), [y.iloc[:, place] for place in range(shape[1])]
    else:
        own = _arrays.column_names(y) or [f"y{place + 1}" for place in range(shape[1])]
        columns = list(np.asanyarray(y).T)
    names = [str(n) for n in (own if names is None else np.atleast_1d(names))]
    if len(names) != len(columns) or not columns:
        raise ValueError(f"y has {len(columns)} columns, but there are {len(names)} targets")
    if len(set(names)) < len(names):
        raise ValueError(f"each target needs a name of its own; got {', '.join(names)}")
    return dict(zip(names, columns, strict=True))
