"""`overtone.read`."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from .._arrays import Floats
from ._cells import SENTINELS, reference_value
from ._dataset import Dataset, Origin
from ._errors import ReadError, listing, naming, option, place
from ._files import finished, read_file
from ._folder import read_folder
from ._references import Joined, join, read_references
from ._request import Request
from ._spectra import Spectra


def read(
    path: str | os.PathLike[str],
    *,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str = "utf-8-sig",
    id_column: str | None = None,
    channels: str | Sequence[str | float] | None = None,
    drop_incomplete: bool = False,
    layout: str | None = None,
    part: str | None = None,
    references: str | os.PathLike[str] | None = None,
    references_part: str | None = None,
) -> Dataset:
    """Read spectra on one axis, with whatever else is known of each.

    Parameters
    ----------
    path : str or path
        Delimited text (gzipped if the name ends in ".gz"), a workbook, a Parquet, JCAMP-DX, SPC,
        OPUS, ENVI, MAT or NumPy file, or a folder of such files.
    separator : {",", ";", "tab", "space"}, optional
        Found from the file by default. The character itself serves for its name.
    decimal : {".", ","}, optional
        Found from the file by default.
    encoding : str, default "utf-8-sig"
        The text encoding. The default is UTF-8 with or without a byte-order mark.
    id_column : str, optional
        The header of the column that identifies the samples.
    channels : "FIRST:LAST" or a pair, optional
        The headers of the first and last channels, inclusive. By default the channels of a table
        are the run of numeric headers.
    drop_incomplete : bool, default False
        Leave out spectra that have a missing or non-numeric value, and note how many.
    layout : {"rows", "columns"}, optional
        Which way the spectra of a table or a bare matrix lie. Found from a table by default.
    part : str, optional
        The sheet, variable, block or signal, where the file holds several.
    references : str or path, optional
        A second table, whose columns are joined to the spectra by sample name.
    references_part : str, optional
        The sheet or variable of `references`, or without them of `path`, that holds that table.

    Raises
    ------
    ReadError
        If the file is malformed, ambiguous or too large.
    OSError
        If the file cannot be opened.
    """
    # Messages need a name, which "." lacks.
    path = Path(path) if Path(path).name else Path(path).resolve()
    second = Path(references) if references is not None else path if references_part else None
    with naming(path):
        request = Request(
            separator, decimal, encoding, id_column, channels, drop_incomplete, layout, part
        )
        name, found = (
            read_folder(path, request, second) if path.is_dir() else read_file(path, request)
        )
        found = finished(found, request)
    if second is None:
        return _dataset(path, name, found, None)
    try:
        with naming(second):
            table = read_references(second, replace(request, part=references_part))
            return _dataset(path, name, found, join(found, table))
    except ReadError as error:
        raise ReadError(str(error).replace(option("part"), option("references_part"))) from None


def _dataset(path: Path, format: str, found: Spectra, joined: Joined | None) -> Dataset:
    assert found.ids is not None and found.channel_names is not None
    cells = dict(found.columns)
    origins = dict.fromkeys(cells, Origin(path, found.lines, found.decimal))
    notes = [*found.notes, *_coded(found), *_on_ids(found.ids)]
    if joined:
        cells |= joined.references.columns
        origins |= dict.fromkeys(joined.references.columns, joined.references.origin)
        notes += joined.notes
    table = {
        name: own if name == found.id_name else _typed(own, origins[name].decimal)
        for name, own in cells.items()
    }
    return Dataset(
        X=found.X,
        wavelengths=found.wavelengths,
        channel_names=found.channel_names,
        axis_unit=found.axis_unit,
        table=pd.DataFrame(table, index=pd.RangeIndex(len(found.ids))),
        ids=found.ids,
        path=path,
        notes=notes,
        _cells=cells,
        _origins=origins,
        _lines=found.lines,
        format=format,
        layout=found.layout,
        signal=found.signal,
        part=found.part,
        parts=found.parts,
        unmatched=joined.unmatched if joined else {},
    )


def _typed(cells: list[str], decimal: str) -> list[str] | Floats:
    values = []
    for cell in cells:
        if (value := reference_value(cell, decimal)) is None:
            return cells
        values.append(value)
    return np.array(values, dtype=np.float64)


def _coded(found: Spectra) -> list[str]:
    assert found.ids is not None and found.channel_names is not None
    for row in np.flatnonzero(found.X.min(axis=1) <= max(SENTINELS)).tolist():
        if (hits := np.isin(found.X[row], SENTINELS)).any():
            line = found.lines[row] if found.lines else None
            where = place(line, found.ids[row], found.channel_names[int(hits.argmax())])
            return [f"A value that may be a code for missing was kept, first at {where}."]
    return []


def _on_ids(ids: list[str]) -> list[str]:
    counts, notes = Counter(ids), []
    if blank := counts.pop("", 0):
        notes.append(f"The id is empty in {blank} of {len(ids)} rows.")
    if repeated := [sample for sample, count in counts.items() if count > 1]:
        notes.append(f"Some ids occur more than once: {listing(repeated, 5)}.")
    return notes
