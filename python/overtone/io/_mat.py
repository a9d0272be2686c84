"""MATLAB's files."""

from pathlib import Path

from ._errors import ReadError
from ._parts import contents
from ._spectra import Spectra
from ._variables import spectra_among


def read(path: Path, part: str | None, encoding: str) -> Spectra:
    with path.open("rb") as file:
        version = file.read(128)[124:]
    if version in (b"\0\1IM", b"\1\0MI"):
        from ._mat_level5 import Level5

        return spectra_among(Level5(contents(path), encoding).variables(), part)
    if version in (b"\0\2IM", b"\2\0MI"):
        from ._mat_hdf5 import variables

        return spectra_among(variables(path), part)
    raise ReadError(
        "it does not start as a MAT-file of level 5 or version 7.3 does; in MATLAB or Octave, "
        "save it with -v7"
    )
