"""ENVI files: a header of text beside the raw values."""

import math
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._arrays import Floats
from ._errors import ReadError, listing, quote

_LONGEST_HEADER = 1 << 21
_STRIP_BYTES = 1 << 25
_LONGEST_LINE = 1 << 30
_TYPES = {1: "u1", 2: "i2", 3: "i4", 4: "f4", 5: "f8", 12: "u2", 13: "u4", 14: "i8", 15: "u8"}
DATA_ENDINGS = ("", ".img", ".dat", ".raw", ".bin", ".bsq", ".bil", ".bip", ".sli")
_UNITS = {
    "nm": "nm",
    "nanometers": "nm",
    "um": "µm",
    "µm": "µm",
    "microns": "µm",
    "micrometers": "µm",
    "wavenumber": "cm-1",
    "cm-1": "cm-1",
}
_FIELD = re.compile(
    r"^[ \t]*([^=;\n{} \t][^=\n{}]{0,200})=[ \t]*(?:\{([^{}]*)\}|(.*))", re.MULTILINE
)
_GEOGRAPHY = ("map info", "coordinate system string", "projection info", "x start", "y start")


class EnviFile:
    """A cube on disk. `notes` say what was assumed. `data` names the file of values."""

    def __init__(self, path: str | os.PathLike[str], data: Path | None = None) -> None:
        self.path = Path(path)
        self.notes: list[str] = []
        self._fields = self._read_header()
        lines, samples, bands = (self._whole(name, 1) for name in ("lines", "samples", "bands"))
        self.shape = lines, samples, bands
        code = self._whole("data type", 1)
        if code not in _TYPES:
            raise self._error(f"data type {code} is not one of real numbers: {sorted(_TYPES)}")
        order = self._whole("byte order", 0, "0, little-endian")
        if order > 1:
            raise self._error(f"byte order must be 0 or 1; got {order}")
        self._stored = np.dtype("<>"[order] + _TYPES[code])
        self.dtype = np.dtype(_TYPES[code])
        self._offset = self._whole("header offset", 0, "0")
        self._interleave = self._fields.get("interleave", "bsq" if bands == 1 else "").lower()
        if self._interleave not in ("bsq", "bil", "bip"):
            raise self._error(f"interleave must be bsq, bil or bip; got {quote(self._interleave)}")
        self.data_path = self._checked([data] if data else self._find_data())
        self.axis_unit = _UNITS.get(self._fields.get("wavelength units", "").lower())
        self.geography = {name: self._fields[name] for name in _GEOGRAPHY if name in self._fields}

    @property
    def is_library(self) -> bool:
        """An image of one band, in which each line is a spectrum."""
        return "spectral library" in self.text("file type").lower()

    def text(self, name: str) -> str:
        return self._fields.get(name, "")

    def numbers(self, name: str, count: int) -> Floats | None:
        if not self._fields.get(name):
            return None
        try:
            values = np.array(self._fields[name].replace(",", " ").split(), dtype=float)
        except ValueError as error:
            raise self._error(f"{name} must hold numbers: {error}") from None
        if len(values) != count:
            raise self._error(
                f"{name} lists {len(values)} numbers where {count} are needed; a decimal mark "
                "must be a point"
            )
        return values

    def strips(self, span: range | None = None) -> Iterator[NDArray[Any]]:
        """Runs of whole lines, as (lines, samples, bands), without mapping the file."""
        lines, samples, bands = self.shape
        size, span = self.dtype.itemsize, span or range(lines)
        step = max(1, min(_STRIP_BYTES // (samples * bands * size), (1 << 19) // samples))
        with self.data_path.open("rb") as file:

            def read(place: int, into: NDArray[Any]) -> None:
                file.seek(self._offset + size * place)
                if file.readinto(into.data) != into.nbytes:
                    raise self._error(f"{self.data_path.name} was cut short while it was read")

            for first in span[::step]:
                count = min(step, span.stop - first)
                values = np.empty(count * samples * bands, self._stored)
                if self._interleave == "bsq":
                    for band, plane in enumerate(values.reshape(bands, -1)):
                        read((band * lines + first) * samples, plane)
                else:
                    read(first * samples * bands, values)
                yield self._arranged(values.astype(self.dtype, copy=False), count)

    def _arranged(self, values: NDArray[Any], lines: int) -> NDArray[Any]:
        _, samples, bands = self.shape
        if self._interleave == "bsq":
            return values.reshape(bands, lines, samples).transpose(1, 2, 0)
        if self._interleave == "bil":
            return values.reshape(lines, bands, samples).transpose(0, 2, 1)
        return values.reshape(lines, samples, bands)

    def _error(self, message: str) -> ReadError:
        return ReadError(f"{self.path}: {message}")

    def _read_header(self) -> dict[str, str]:
        with self.path.open(encoding="utf-8-sig", errors="replace") as file:
            text = file.read(_LONGEST_HEADER + 1)
        if not text.lstrip().upper().startswith("ENVI"):
            raise self._error("an ENVI header starts with 'ENVI'; name the cube's .hdr file")
        if len(text) > _LONGEST_HEADER:
            raise self._error(f"the header is longer than {_LONGEST_HEADER:,} characters")
        fields = {}
        for name, listed, plain in _FIELD.findall(re.sub(r"(?m)^;.*", "", text)):
            if plain.startswith("{"):
                raise self._error(f"the list of {quote(name.strip())} is not closed by '}}'")
            fields[" ".join(name.lower().split())] = (listed or plain).strip()
        return fields

    def _whole(self, name: str, least: int, assumed: str | None = None) -> int:
        text = self._fields.get(name)
        if text is None and assumed:
            self.notes.append(f"The header has no {name}; it was taken as {assumed}.")
            return 0
        if text is None or not re.fullmatch("[0-9]{1,18}", text) or int(text) < least:
            got = "the header has none" if text is None else f"got {quote(text)}"
            raise self._error(f"{name} must be a whole number of at least {least}; {got}")
        return int(text)

    def _find_data(self) -> list[Path]:
        names = {(self.path.stem + ending).casefold() for ending in DATA_ENDINGS}
        found = sorted(
            path
            for path in self.path.parent.iterdir()
            if path.name.casefold() in names and path.is_file() and path.name != self.path.name
        )
        if not found:
            endings = ", ".join(DATA_ENDINGS[1:])
            raise self._error(
                f"there is no {quote(self.path.stem)} beside it, nor one with {endings}"
            )
        return found

    def _checked(self, found: list[Path]) -> Path:
        needed = self._offset + math.prod(self.shape) * self.dtype.itemsize
        found = [path for path in found if path.stat().st_size == needed] or found
        if len(found) > 1:
            names_found = listing([path.name for path in found])
            raise self._error(f"its values could be in any of {names_found}; move all but one")
        size = found[0].stat().st_size
        sizes = f"{found[0].name} has {size:,} bytes, where the header describes {needed:,}"
        # A whole line more means that the header is wrong, and every spectrum with it.
        line = (needed - self._offset) // self.shape[0]
        if not needed <= size < needed + line:
            raise self._error(sizes)
        if line > _LONGEST_LINE:
            raise self._error(f"a line has {line:,} bytes; the limit is {_LONGEST_LINE:,}")
        if size > needed:
            self.notes.append(f"{sizes}; the rest was ignored.")
        return found[0]


def write_header(
    path: Path,
    size: tuple[int, int],
    names: Sequence[str],
    dtype: np.dtype[Any],
    geography: Mapping[str, str],
) -> None:
    """For little-endian maps in BSQ order."""
    fields = {
        "samples": size[1],
        "lines": size[0],
        "bands": len(names),
        "header offset": 0,
        "file type": "ENVI Standard",
        "data type": next(code for code, own in _TYPES.items() if own == dtype.str[1:]),
        "interleave": "bsq",
        "byte order": 0,
        "data ignore value": "nan",
        "band names": f"{{{', '.join(names)}}}",
    } | {
        name: text if name.endswith("start") else f"{{{text}}}" for name, text in geography.items()
    }
    lines = (f"{name} = {value}\n" for name, value in fields.items())
    path.write_text("ENVI\n" + "".join(lines), encoding="utf-8")
