"""The spectra of one file of any format, with the options of `read` applied."""

from dataclasses import replace
from itertools import compress
from pathlib import Path

import numpy as np

from ._axis import named_axis
from ._cells import find_column
from ._errors import ReadError, naming, option, place
from ._formats import format_of, read_format
from ._parts import cell
from ._request import Request
from ._spectra import Spectra, left_out
from ._tables import read_table, stem_of, table_format


def read_file(path: Path, request: Request) -> tuple[str, Spectra]:
    """The format's name, and the spectra."""
    if name := format_of(path):
        found = read_format(path, name, request.part, request.encoding)
        if request.layout == "columns":
            found = _transposed(found)
        if found.ids is None and len(found.X) == 1:
            found = replace(found, ids=[stem_of(path)])
        return name, found
    return table_format(path), read_table(path, request)


def finished(found: Spectra, request: Request) -> Spectra:
    """Spectra with ids, headers and no gaps. A table in rows has had all this as it was read."""
    if found.layout == "rows":
        return found
    return _complete(_with_ids(_cropped(found, request), request.id_column), request)


def _transposed(found: Spectra) -> Spectra:
    if found.wavelengths is not None or found.ids or found.columns:
        raise ReadError(f"the file says which way its spectra lie; leave out {option('layout')}")
    return replace(found, X=found.X.T, ids=found.channel_names, channel_names=None)


def _cropped(found: Spectra, request: Request) -> Spectra:
    axis = found.wavelengths
    places = range(1, found.X.shape[1] + 1) if axis is None else axis.tolist()
    names = found.channel_names or list(map(cell, places))
    kept = range(len(names))
    if request.channels is not None:
        kept = named_axis(names, request.channels).columns
    span = slice(kept.start, kept.stop)
    return replace(
        found,
        X=np.ascontiguousarray(found.X[:, span]),
        wavelengths=None if axis is None else axis[span],
        channel_names=names[span],
    )


def _with_ids(found: Spectra, id_column: str | None) -> Spectra:
    columns, name = found.columns, found.id_name
    if found.ids is not None and name is None:
        name = "id"
        while name in columns and columns[name] != found.ids:
            name += "_"
        columns = {name: found.ids} | columns
    if id_column is not None:
        with naming(option("id_column")):
            name = list(columns)[find_column(id_column, list(columns))]
    ids = [str(row + 1) for row in range(len(found.X))] if name is None else list(columns[name])
    return replace(found, ids=ids, columns=columns, id_name=name)


def _complete(found: Spectra, request: Request) -> Spectra:
    assert found.ids is not None and found.channel_names is not None
    whole = np.asarray(np.isfinite(found.X).all(axis=1))
    if whole.all():
        return found
    if not request.drop_incomplete:
        row = int(whole.argmin())
        channel = found.channel_names[int(np.isfinite(found.X[row]).argmin())]
        raise ReadError(
            f"{place(None, found.ids[row], channel)}: the value is missing; leave out such spectra "
            f"with {option('drop_incomplete')}, or such channels with {option('channels')}"
        )
    return replace(
        found,
        X=found.X[whole],
        ids=list(compress(found.ids, whole)),
        columns={name: list(compress(cells, whole)) for name, cells in found.columns.items()},
        notes=found.notes + left_out(list(compress(found.ids, ~whole)), int(whole.sum())),
    )
