"""Named arrays, as MAT and NumPy files hold them: which is meant, its axis and its neighbours."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._arrays import Floats
from ._axis import is_count, is_monotonic
from ._errors import ReadError, listing, option, quote
from ._mat_dataset import dataset_spectra, is_dataset
from ._parts import DEEPEST, at_most, choose, menu, size_of, undecided, unit_in
from ._spectra import Spectra
from ._values import Unread, Value, cells, is_numeric, matrix

_MOST_VARIABLES = 100_000
_MOST_CELLS = 20_000_000
_AXIS = re.compile(
    r"wave.*|wl.?|wn.?|wv.?|wvl.*|lambda.*|lamda|freq.*|.*axis.*|.*shifts?|nm|ppm|cm_?1|w[ln]_.*"
)
_SPECTRA = re.compile(r"x|spectra|spectrum|spec")
_IDS = re.compile(r"(samples?_?)?(ids?|names?)|samples?|obj_?labels?")


def spectra_among(variables: Mapping[str, Value], part: str | None) -> Spectra:
    flat: dict[str, Value] = {}
    for count, (name, value) in enumerate(_flattened("", dict(variables), 0), 1):
        at_most(count, _MOST_VARIABLES, "variables and fields")
        flat[name] = value
    held = {name: v["data"] if is_dataset(v) else v for name, v in flat.items()}
    arrays = {name: value for name, value in held.items() if is_numeric(value)}
    parts = {name: size_of(array.shape) for name, array in arrays.items()}
    unread = {name: value.what for name, value in held.items() if isinstance(value, Unread)}
    if not arrays:
        others = f"; it holds {menu(unread)}, which cannot be read" if unread else ""
        raise ReadError(f"it holds no array of real numbers{others}")

    axes = {name: array.ravel() for name, array in arrays.items() if _may_be_axis(array)}
    if part is None:
        chosen = _default(arrays, axes, parts | unread)
    elif (chosen := choose(part, parts | unread)) in unread:
        raise ReadError(f"{quote(chosen)} is {unread[chosen]}, which cannot be read")
    if is_dataset(value := flat[chosen]):
        spectra = dataset_spectra(chosen, value)
    else:
        axes.pop(chosen, None)
        spectra = _with_neighbours(chosen, matrix(chosen, arrays[chosen]), flat, axes)
    if part is None and len(parts | unread) > 1:
        others = menu({name: text for name, text in (parts | unread).items() if name != chosen})
        note = (
            f"Read {quote(chosen)} ({parts[chosen]}); {option('part')} chooses another: {others}."
        )
        spectra.notes.insert(0, note)
    return replace(spectra, part=chosen, parts=list(parts))


def _flattened(name: str, value: Value, depth: int) -> Iterator[tuple[str, Value]]:
    """Fields under MATLAB's names for them, such as s.X and c{2}."""
    at_most(depth, DEEPEST, "levels of nesting")
    if isinstance(value, dict) and not (name and is_dataset(value)):
        yield name, np.empty(0)  # so that empty structures count towards the limit
        for field, item in value.items():
            yield from _flattened(f"{name}.{field}" if name else field, item, depth + 1)
        return
    yield name, value
    if isinstance(value, np.ndarray) and value.dtype == object:
        for index, item in enumerate(value.ravel("F"), 1):
            if not isinstance(item, np.ndarray) or item.size > 1 or item.dtype == object:
                yield from _flattened(f"{name}{{{index}}}", item, depth + 1)


def _leaf(name: str) -> str:
    return name.rpartition(".")[2].lower()


def _may_be_axis(array: NDArray[Any]) -> bool:
    is_vector = 1 < array.size == max(array.shape, default=1)
    return is_vector and is_monotonic(array.ravel()) and bool(np.isfinite(array).all())


def _default(
    arrays: dict[str, NDArray[Any]], axes: dict[str, NDArray[Any]], parts: dict[str, str]
) -> str:
    named = {name: len(axis) for name, axis in axes.items() if _AXIS.fullmatch(_leaf(name))}
    lengths = set(named.values())
    matrices = [name for name, array in arrays.items() if array.size > max(array.shape, default=1)]
    vectors = [name for name, array in arrays.items() if array.size > 1 and name not in named]
    for choices in (
        matrices or vectors or list(arrays),
        [name for name in matrices if _SPECTRA.fullmatch(_leaf(name))],
        [name for name in matrices or vectors if lengths.intersection(arrays[name].shape)],
    ):
        if len(choices) == 1:
            return choices[0]
    raise undecided(parts)


def _with_neighbours(
    name: str, X: Floats, flat: dict[str, Value], axes: dict[str, NDArray[Any]]
) -> Spectra:
    """The matrix with the axis, names and values that lie beside it in its structure or file."""
    home = name.rpartition(".")[0]
    notes = []
    near = [other for other in axes if other.rpartition(".")[0] == home]
    named = [o for o in near if _AXIS.fullmatch(_leaf(o))] or [
        other for other in axes if "." not in other and _AXIS.fullmatch(other.lower())
    ]
    lengths = {len(axes[other]) for other in named}
    if X.shape[1] > 1 and X.shape[0] in lengths and X.shape[1] not in lengths:
        X = np.ascontiguousarray(X.T)
        notes.append(f"The columns of {quote(name)} were read as spectra, to match the axis.")
    n, p = X.shape
    if p == 1 and n in lengths:
        notes.append(f"{quote(name)} stays a column of {n} samples, though an axis is as long.")
    # Sorted reference values rise too, but there are seldom more of them than channels.
    unnamed = [other for other in near if p > max(n, 9) and n > 1 and not is_count(axes[other])]
    found = [other for other in named or unnamed if len(axes[other]) == p]
    axis = found[0] if len(found) == 1 else None
    if axis:
        square = " The matrix is square; its rows were taken as spectra." * (n == p)
        notes.append(f"The axis was taken from {quote(axis)}.{square}")
    elif found:
        notes.append(f"No axis was taken, since it could be any of {listing(found)}.")

    columns: dict[str, list[str]] = {}
    for other, value in flat.items():
        is_beside = other.rpartition(".")[0] == home and other not in (name, *found)
        if is_beside and n * len(columns) < _MOST_CELLS and (texts := cells(value, n)):
            columns[other.rpartition(".")[2]] = texts
    ids = next((other for other in columns if _IDS.fullmatch(other.lower())), None)
    return Spectra(
        X,
        axes[axis].astype(float) if axis else None,
        unit_in(_leaf(axis)) if axis else None,
        ids=columns.pop(ids) if ids else None,
        columns=columns if p > 1 else {},
        notes=notes,
    )
