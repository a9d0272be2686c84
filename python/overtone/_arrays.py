"""Turns what users pass into the arrays that the library takes."""

import numbers
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]


def whole_number(name: str, value: Any, least: int, most: int = 2**63 - 1) -> int:
    if isinstance(value, bool) or not isinstance(value, int | numbers.Integral):
        raise TypeError(f"{name} must be a whole number; got {value!r}")
    if not least <= int(value) <= most:
        bound = f"at least {least}" if value < least else f"at most {most}"
        raise ValueError(f"{name} must be {bound}; got {value}")
    return int(value)


def floats(name: str, values: Any) -> Floats:
    """Aligned, contiguous float64, copied only if need be."""
    if hasattr(values, "toarray"):
        raise TypeError(f"{name} is sparse; make it dense with {name}.toarray()")
    if hasattr(values, "_mirrored"):
        values = values._mirrored()
    try:
        array = np.asarray(values)
        if array.dtype.kind == "c":
            raise ValueError("Complex data not supported")
        if array.dtype.kind in "mM":
            raise ValueError("it holds dates or durations")
        if array.dtype.kind == "O" and hasattr(values, "isna"):
            array = np.where(values.isna(), np.nan, array)
        array = np.asarray(array, dtype=np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise type(error)(f"{name} must be an array of real numbers: {error}") from None
    if type(values) is not np.ndarray and np.ma.is_masked(values):
        return np.where(np.ma.getmaskarray(values), np.nan, array)
    return array if array.flags.aligned else array.copy()


def spectra(values: Any, name: str = "X") -> Floats:
    array = floats(name, values.X if hasattr(values, "channel_names") else values)
    if array.ndim != 2:
        raise ValueError(
            f"{name} must have a row for each spectrum; got the shape {array.shape}. "
            "Reshape your data with .reshape(1, -1) if it is a single spectrum."
        )
    return array


def columns(name: str, values: Any) -> Floats:
    """A table; a flat array becomes one column."""
    array = floats(name, values)
    if array.ndim not in (1, 2):
        raise ValueError(f"{name} must have one or two dimensions; got the shape {array.shape}")
    return array[:, None] if array.ndim == 1 else array


def flat(name: str, array: NDArray[Any]) -> NDArray[Any]:
    if array.ndim != 1 and array.shape[1:] != (1,):
        raise ValueError(f"{name} must be a single column; got the shape {array.shape}")
    return array.ravel()


def labelled(values: Any) -> NDArray[Any]:
    """As an array in which a NaN among words has not become a word."""
    array = np.asarray(values)
    if array.dtype.kind == "U" and isinstance(values, list | tuple) and (array == "nan").any():
        return np.array(values, dtype=object)
    return array


def encode(name: str, values: Any) -> tuple[NDArray[Any], Integers]:
    """The distinct labels, sorted, and each row's place among them."""
    labels = flat(name, labelled(values))
    if labels.dtype.kind in "fO":
        for row, label in enumerate(labels.tolist()):
            if not isinstance(label, str | numbers.Number | np.bool_) or label != label:
                raise ValueError(f"{name} has a missing value (NaN) at sample {row}")
    try:
        distinct, codes = np.unique(labels, return_inverse=True)
    except TypeError:
        raise ValueError(f"{name} mixes text and numbers") from None
    return distinct, codes.astype(np.int64)


def named_inputs(**given: Any) -> dict[str, Any]:
    """The inputs of a call, by name; those that are None are left out."""
    return {
        name: columns(name, encode(name, values)[1] if name == "groups" else values)
        for name, values in given.items()
        if values is not None
    }


def column_names(table: Any) -> list[str] | None:
    names = getattr(table, "columns", getattr(table, "channel_names", None))
    return None if names is None else [str(name) for name in names]


def is_numbering(names: Sequence[str]) -> bool:
    """Whether these are the labels that a data frame gets when it is given none."""
    return all(name == str(place) for place, name in enumerate(names))


def match_columns(known: Sequence[str], given: Sequence[str], table: str = "X") -> list[int] | None:
    """Where each known column lies among those given; None if they can be taken as they come."""
    if list(known) == list(given):
        return None
    places = {name: place for place, name in enumerate(given)}
    missing = [name for name in known if name not in places]
    if missing and is_numbering(given):
        return None
    if missing:
        raise ValueError(
            f"{table} lacks {len(missing)} of the columns that the model was fitted on, "
            f"such as {missing[0]!r}"
        )
    if len(places) < len(given) or len(set(known)) < len(known):
        raise ValueError(
            f"the columns of {table} cannot be matched by name, because some names repeat"
        )
    return [places[name] for name in known]


def spectra_by_name(table: Any, known: Sequence[str] | None, name: str = "X") -> Floats:
    """A data frame's columns in the order that a model knows them; any other array as it is."""
    given = column_names(table)
    order = None if known is None or given is None else match_columns(known, given, name)
    if order is not None and hasattr(table, "channel_names"):
        return spectra(table, name).take(order, axis=1)
    chosen = table if order is None else table[[table.columns[place] for place in order]]
    return spectra(chosen, name)
