"""Eigenvector's dataset objects. Their labels are cells indexed by mode, content or name, set."""

from collections.abc import Iterator
from itertools import compress
from typing import Any, TypeGuard

import numpy as np
from numpy.typing import NDArray

from ._errors import ReadError, quote
from ._parts import unit_in
from ._spectra import Spectra
from ._values import Value, cells, is_numeric, matrix

_ROWS, _COLUMNS = 0, 1
_MOST_SETS = 1000


def is_dataset(value: Value) -> TypeGuard[dict[str, Value]]:
    return isinstance(value, dict) and "data" in value and _grid(value, "axisscale") is not None


def dataset_spectra(name: str, fields: dict[str, Value]) -> Spectra:
    data = fields["data"]
    assert is_numeric(data)
    X = matrix(name, data)
    n, p = X.shape
    notes = []

    def texts(field: str, value: Value, count: int) -> list[str]:
        if (found := cells(value, count)) is None:
            raise ReadError(f"the {field} of {quote(name)} does not match its {n} x {p} values")
        return found

    ids = None
    columns: dict[str, list[str]] = {}
    for field in ("label", "axisscale", "class"):
        for index, title, value in _sets(fields, field, _ROWS):
            found = texts(field, value, n)
            if field == "class":
                names = _class_names(fields, index)
                found = [names.get(code, code) for code in found]
            if field == "label" and ids is None:
                ids = found
            else:
                title = title or field
                columns[f"{title} {index + 1}" if title in columns else title] = found
    if not (rows := _included(fields, _ROWS, n)).all():
        columns["included"] = ["yes" if row else "no" for row in rows]
        notes.append(
            f"The dataset excludes {n - rows.sum()} of its {n} rows. They were read, and the "
            "column 'included' marks them."
        )
    if not (kept := _included(fields, _COLUMNS, p)).all():
        X = X.compress(kept, axis=1)
        notes.append(f"Left out {p - kept.sum()} of {p} columns, which the dataset excludes.")

    axis = unit = channel_names = None
    if scale := next(_sets(fields, "axisscale", _COLUMNS), None):
        _, title, value = scale
        if not is_numeric(value) or value.size != p or not np.isfinite(value.ravel()[kept]).all():
            raise ReadError(f"the axisscale of {quote(name)} is not {p} finite numbers")
        axis, unit = value.ravel()[kept].astype(float), unit_in(title)
    if labels := next(_sets(fields, "label", _COLUMNS), None):
        channel_names = list(compress(texts("label", labels[2], p), kept))
    return Spectra(
        X, axis, unit, ids=ids, columns=columns, channel_names=channel_names, notes=notes
    )


def _grid(fields: dict[str, Value], field: str) -> NDArray[Any] | None:
    value = fields.get(field)
    if isinstance(value, np.ndarray) and value.dtype == object and value.size and len(value) > 1:
        return value.reshape(*value.shape[:2], -1)
    return None


def _sets(fields: dict[str, Value], field: str, mode: int) -> Iterator[tuple[int, str, Value]]:
    """The index, name and content of each set that is not empty."""
    if (grid := _grid(fields, field)) is not None:
        for index, (value, *title) in enumerate(grid[mode].T[:_MOST_SETS]):
            if not isinstance(value, np.ndarray) or value.size:
                yield index, "".join((title and cells(title[0], 1)) or []), value


def _class_names(fields: dict[str, Value], index: int) -> dict[str, str]:
    grid = _grid(fields, "classlookup")
    table = grid[_ROWS, index, 0] if grid is not None and index < grid.shape[1] else None
    if not isinstance(table, np.ndarray) or table.shape[1:] != (2,):
        return {}
    codes, names = (cells(column, len(table)) or [] for column in table.T)
    return dict(zip(codes, names, strict=False))


def _included(fields: dict[str, Value], mode: int, count: int) -> NDArray[np.bool_]:
    # Early versions spell the field without its last letter.
    for _, _, value in (*_sets(fields, "include", mode), *_sets(fields, "includ", mode)):
        if is_numeric(value) and (mask := np.isin(np.arange(1, count + 1), value)).any():
            return mask
    return np.ones(count, bool)
