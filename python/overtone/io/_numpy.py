"""NumPy's .npy and .npz files. Pickled objects are never loaded."""

import math
import tokenize
import zipfile
import zlib
from pathlib import Path
from typing import IO

import numpy as np
from numpy.lib import format as npy

from ._errors import ReadError
from ._parts import MOST_BYTES, MOST_VALUES, at_most, cut_short, no_parts
from ._spectra import Spectra
from ._values import LONGEST_TEXT, Unread, Value, is_numeric, matrix, text_rows
from ._variables import spectra_among

_MOST_ARRAYS = 10_000
_UNREAD = {
    "O": "an array of pickled objects",
    "c": "an array of complex numbers",
    "V": "an array of records",
}
# What zipfile, and NumPy's parser of headers, raise for damaged input.
_DAMAGE = (
    ValueError, TypeError, SyntaxError, LookupError, OverflowError, EOFError, OSError,
    RuntimeError, SystemError, tokenize.TokenError, zipfile.BadZipFile, zlib.error,
)  # fmt: skip


def read(path: Path, part: str | None, encoding: str) -> Spectra:
    with path.open("rb") as file:
        start = file.read(6)
        file.seek(0)
        try:
            if start.startswith(b"PK"):
                arrays = _archive(file, encoding)
            elif start == npy.MAGIC_PREFIX:
                arrays = {"": _array(file, path.stat().st_size, encoding)}
            else:
                raise ReadError("it does not start as a .npy or .npz file does")
        except ReadError:
            raise
        except _DAMAGE as error:
            raise cut_short(str(error)[:200]) from None
    if start.startswith(b"PK"):
        return spectra_among(arrays, part)
    no_parts(part)
    if isinstance(value := arrays[""], Unread):
        raise ReadError(f"it holds {value.what}, which is not read; save an array of real numbers")
    if not is_numeric(value):
        raise ReadError("it holds no numbers")
    return Spectra(matrix(path.stem, value))


def _archive(file: IO[bytes], encoding: str) -> dict[str, Value]:
    arrays = {}
    with zipfile.ZipFile(file) as archive:
        members = [member for member in archive.infolist() if member.filename.endswith(".npy")]
        at_most(len(members), _MOST_ARRAYS, "arrays")
        at_most(sum(member.file_size for member in members), MOST_BYTES, "bytes once decompressed")
        for member in members:
            # zipfile puts no bound on what the other methods expand to.
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise ReadError("it is compressed by a method that NumPy does not write")
            with archive.open(member) as stream:
                arrays[member.filename[:-4]] = _array(stream, member.file_size, encoding)
    return arrays


def _array(file: IO[bytes], size: int, encoding: str) -> Value:
    is_first_version = npy.read_magic(file) == (1, 0)
    width = 2 if is_first_version else 4
    at_most(int.from_bytes(file.read(width), "little"), 10_000, "bytes in an array's header")
    file.seek(npy.MAGIC_LEN)
    header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
    shape, _, dtype = header(file)
    if dtype.kind not in "biufUS":
        return Unread(_UNREAD.get(dtype.kind, f"an array of {dtype.name}"))
    at_most(math.prod(shape), MOST_VALUES, "values")
    needed, held = math.prod(shape) * dtype.itemsize, size - file.tell()
    if needed != held:
        raise cut_short(f"an array declares {needed:,} bytes and has {held:,}")
    if dtype.kind in "US" and not 0 < needed <= LONGEST_TEXT:
        return Unread("a large or empty text")
    file.seek(0)
    values = npy.read_array(file, allow_pickle=False)
    if dtype.kind == "S":
        return np.char.decode(values, encoding, errors="replace")
    if dtype.kind == "U":
        codes = values.reshape(-1, 1).view(dtype.str[0] + "u4")
        return text_rows(codes).reshape(shape)
    return values
