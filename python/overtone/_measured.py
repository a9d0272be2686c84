"""Spectra together with what is known of their axis, from an array, a data frame or a Dataset."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from . import _arrays
from ._arrays import Floats
from ._call import warn


@dataclass(frozen=True, eq=False)
class Measured:
    X: Floats
    wavelengths: Floats | None = None
    axis_unit: str = ""
    names: list[str] | None = None
    signal: str = ""


def measured(
    X: Any, wavelengths: Any, axis_unit: str | None, known: Measured | None = None
) -> Measured:
    """Named columns are put in the order that `known`, the model's own description, has them."""
    X = X.to_frame().T if hasattr(X, "to_frame") else X
    if hasattr(X, "channel_names"):
        found = replace(_of_dataset(X, known), signal=getattr(X, "signal", None) or "")
    elif names := _arrays.column_names(X):
        found = _of_frame(X, names, known)
    else:
        array = _arrays.floats("X", X)
        found = Measured(_arrays.spectra(array[None] if array.ndim == 1 else array))
    if wavelengths is not None:
        axis = _arrays.flat("wavelengths", _arrays.floats("wavelengths", wavelengths))
        _check_same_order(found.wavelengths, axis)
        found = replace(found, wavelengths=axis)
    return replace(found, axis_unit=axis_unit) if axis_unit else found


def row_names(X: Any) -> list[str] | None:
    """The ids of a Dataset, or the index of a data frame."""
    if not (hasattr(X, "columns") or hasattr(X, "channel_names")):
        return None
    names = X.ids if hasattr(X, "channel_names") else getattr(X, "index", None)
    return None if names is None else [str(name) for name in names]


def _check_same_order(own: Floats | None, given: Floats) -> None:
    """Other values may correct the headers, but the same ones in another order are a mistake."""
    if own is not None and not np.array_equal(own, given) and set(own) == set(given):
        raise ValueError("wavelengths is in another order than the columns of X; leave it out")


def _of_dataset(data: Any, known: Measured | None) -> Measured:
    if known and known.names and (data.wavelengths is None or known.wavelengths is None):
        order = _arrays.match_columns(known.names, data.channel_names)
        return Measured(data.X if order is None else data.X.take(order, axis=1))
    return Measured(data.X, data.wavelengths, data.axis_unit or "", data.channel_names)


def _of_frame(frame: Any, names: list[str], known: Measured | None) -> Measured:
    from .io._axis import spelled_axis

    if known and known.names and (known.wavelengths is None or set(known.names) <= set(names)):
        return Measured(_arrays.spectra_by_name(frame, known.names), known.wavelengths)
    axis = None if _arrays.is_numbering(names) else spelled_axis(names)
    if axis is None:
        return Measured(_arrays.spectra_by_name(frame, known.names if known else None), names=names)
    others = [name for place, name in enumerate(names) if place not in axis.columns]
    if others and known is None:
        warn(f"These columns of X are not on its axis, and were left out: {', '.join(others)}.")
    channels = [names[place] for place in axis.columns]
    return Measured(
        _arrays.spectra_by_name(frame, channels), axis.values, axis.unit or "", channels
    )
