"""An ENVI cube's pixels, or an ENVI spectral library, as a set of spectra."""

import math
from pathlib import Path

import numpy as np

from ._envi import EnviFile
from ._errors import ReadError
from ._formats import envi_header
from ._parts import MOST_VALUES, at_most, no_parts
from ._spectra import Spectra


def read(path: Path, part: str | None, encoding: str) -> Spectra:
    no_parts(part)
    header = None if path.suffix.lower() == ".hdr" else envi_header(path)
    try:
        return _spectra(EnviFile(header, path) if header else EnviFile(path))
    except ReadError as error:
        raise ReadError(str(error).removeprefix(f"{path}: ")) from None


def _spectra(file: EnviFile) -> Spectra:
    at_most(math.prod(file.shape), MOST_VALUES, "values (ot.Cube streams a cube of any size)")
    lines, samples, bands = file.shape
    is_library = file.is_library
    if is_library and bands != 1:
        raise ReadError(f"a spectral library has 1 band; the header says {bands}")
    count, bands = (lines, samples) if is_library else (lines * samples, bands)
    notes = file.notes

    marks = file.numbers("bbl", bands)
    good = np.arange(bands) if marks is None else np.flatnonzero(marks)
    if not len(good):
        raise ReadError("its bad-band list (bbl) marks every band as bad")
    if len(good) < bands:
        notes.append(f"Left out {bands - len(good)} of {bands} bands, which the header marks bad.")

    X = np.empty((count, len(good)))
    kept = np.empty(count, bool)
    ignored = file.numbers("data ignore value", 1)
    if ignored is not None and file.dtype.kind == "f":
        ignored = ignored.astype(file.dtype)
    seen = filled = 0
    for strip in file.strips():
        rows = strip.reshape(-1, bands)[:, good].astype(float, copy=False)
        if ignored is not None:
            rows[rows == ignored] = np.nan
        kept[seen : seen + len(rows)] = has_data = ~np.isnan(rows).all(axis=1)
        X[filled : (filled := filled + int(has_data.sum()))] = rows[has_data]
        seen += len(rows)
    if not filled:
        raise ReadError("every value is marked as no data")
    if filled < count:
        notes.append(f"Left out {count - filled:,} of {count:,} spectra, which hold no data.")
    X = X[:filled]

    for name, size, apply in (
        ("data gain values", bands, np.multiply),
        ("data offset values", bands, np.add),
        ("reflectance scale factor", 1, np.divide),
    ):
        values = file.numbers(name, size)
        if values is not None and (values != (apply is not np.add)).any():
            apply(X, np.broadcast_to(values, bands)[good], out=X)
            notes.append(f"Applied the header's {name}.")

    def names(field: str, size: int, chosen: list[int]) -> list[str] | None:
        listed = [name.strip() for name in file.text(field).split(",")]
        if file.text(field) and len(listed) != size:
            notes.append(f"Ignored the {field}: there are {len(listed)} where {size} are needed.")
        return [listed[i] for i in chosen] if file.text(field) and len(listed) == size else None

    axis = file.numbers("wavelength", bands)
    if axis is not None and not np.isfinite(axis).all():
        raise ReadError("its wavelengths are not all finite numbers")
    places = np.flatnonzero(kept)
    columns = {}
    if not is_library:
        texts = np.array([str(i) for i in range(max(lines, samples))], object)
        columns["line"], columns["sample"] = (texts[i].tolist() for i in divmod(places, samples))
        notes.append(f"Each pixel of the {lines} x {samples} cube is a spectrum, counted from 0.")
    return Spectra(
        X,
        None if axis is None else axis[good],
        None if axis is None else file.axis_unit,
        ids=names("spectra names", count, places.tolist()) if is_library else None,
        columns=columns,
        channel_names=names("band names", bands, good.tolist()) if axis is None else None,
        notes=notes,
    )
