"""Which files are in an instrument's or a program's own format, and the reader of each."""

import importlib
from pathlib import Path

import numpy as np

from ._envi import DATA_ENDINGS
from ._errors import ReadError
from ._spectra import Spectra

OPUS_MAGIC = b"\n\n\xfe\xfe"

_SUFFIXES = {
    ".jdx": "JCAMP-DX",
    ".dx": "JCAMP-DX",
    ".jcm": "JCAMP-DX",
    ".jcamp": "JCAMP-DX",
    ".spc": "SPC",
    ".mat": "MAT",
    ".npy": "NumPy",
    ".npz": "NumPy",
    ".hdr": "ENVI",
}
_READERS = {
    "JCAMP-DX": "._jcamp",
    "SPC": "._spc",
    "OPUS": "._opus",
    "MAT": "._mat",
    "NumPy": "._numpy",
    "ENVI": "._envi_spectra",
}


def format_of(path: Path) -> str | None:
    """The name of the file's format; None for a table or anything else."""
    suffix = path.suffix.lower()
    if suffix in _SUFFIXES:
        return _SUFFIXES[suffix]
    if suffix[1:].isdecimal() and _start(path) == OPUS_MAGIC:
        return "OPUS"
    return "ENVI" if envi_header(path) else None


def read_format(path: Path, format: str, part: str | None, encoding: str) -> Spectra:
    """The spectra of a file. Errors do not name the file."""
    if path.exists() and not path.is_file():
        raise ReadError(f"{format} is read only from a regular file, not from a pipe or a folder")
    reader = importlib.import_module(_READERS[format], __package__)
    try:
        # Damaged numbers overflow; they come back as values that are not finite.
        with np.errstate(all="ignore"):
            spectra: Spectra = reader.read(path, part, encoding)
    except MemoryError:
        raise ReadError("there is not enough memory for its values") from None
    return spectra


def envi_header(data: Path) -> Path | None:
    """The ENVI header that lies beside a file of values."""
    if not data.is_file():
        return None
    stems = [data.name, data.stem] if data.suffix.lower() in DATA_ENDINGS else [data.name]
    beside = (data.with_name(stem + end) for stem in stems for end in (".hdr", ".HDR", ".Hdr"))
    return next((path for path in beside if b"ENVI" in _start(path, 16).upper()), None)


def _start(path: Path, size: int = 4) -> bytes:
    try:
        # What is read from a pipe would be lost to its reader.
        if not path.is_file():
            return b""
        with path.open("rb") as file:
            return file.read(size)
    except OSError:
        return b""
