"""Spectra together with what is known of their axis, from an array, a data frame or a Dataset."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from . import _arrays
from ._arrays import Floats


@dataclass(frozen=True, eq=False)
class Measured:
    X: Floats
    wavelengths: Floats | None
    axis_unit: str
    names: list[str] | None


def _axis_of(names: list[str] | None) -> Floats | None:
    if names is None or _arrays.is_numbering(names):
        return None
    try:
        axis = np.array(names, dtype=np.float64)
    except ValueError:
        return None
    return axis if np.isfinite(axis).all() else None


def measured(
    X: Any, wavelengths: Any, axis_unit: str | None, known: Measured | None = None
) -> Measured:
    """What is passed explicitly wins. Named columns are put in the order that `known` has them."""
    if hasattr(X, "channel_names"):
        found = Measured(X.X, X.wavelengths, X.axis_unit or "", X.channel_names)
        if known and known.names and (X.wavelengths is None or known.wavelengths is None):
            order = _arrays.match_columns(known.names, X.channel_names)
            found = Measured(X.X if order is None else X.X.take(order, axis=1), None, "", None)
    elif names := _arrays.column_names(X):
        found = _of_frame(X, names, known if wavelengths is None else None)
    else:
        array = _arrays.floats("X", X)
        found = Measured(_arrays.spectra(array[None] if array.ndim == 1 else array), None, "", None)
    if wavelengths is not None:
        axis = _arrays.flat("wavelengths", _arrays.floats("wavelengths", wavelengths))
        found = replace(found, wavelengths=axis)
    return replace(found, axis_unit=axis_unit) if axis_unit else found


def _of_frame(frame: Any, names: list[str], known: Measured | None) -> Measured:
    axis = _axis_of(names)
    if known and known.names:
        by_axis = axis is not None and known.wavelengths is not None
        if not by_axis or set(known.names) <= set(names):
            return Measured(_arrays.spectra_by_name(frame, known.names), None, "", None)
    return Measured(_arrays.spectra(frame), axis, "", names)
