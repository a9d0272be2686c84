"""Galactic (Thermo GRAMS) SPC files, with the new header or the old."""

import struct
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._arrays import Floats
from ._errors import ReadError
from ._parts import MOST_MEMBERS, MOST_VALUES, at_most, cell, contents, cut_short, unit_in
from ._spectra import Spectra
from ._traces import Trace, gather

_SHORT, _MULTIPLE, _UNEVEN_Z, _LABELS, _OWN_X, _LISTED_X = 1, 4, 8 | 16, 32, 64, 128
_FLOAT = -128
_UNITS = {
    1: "cm-1", 2: "µm", 3: "nm", 4: "s", 5: "min", 6: "Hz", 7: "kHz", 8: "MHz", 9: "m/z",
    10: "ppm", 11: "days", 12: "years", 13: "cm-1", 14: "eV", 18: "degrees", 19: "°F", 20: "°C",
    21: "K", 23: "ms", 24: "µs", 25: "ns", 26: "GHz", 27: "cm", 28: "m", 29: "mm", 30: "h",
}  # fmt: skip
_SIGNALS = {
    1: "interferogram", 2: "absorbance", 3: "kubelka-munk", 4: "counts", 5: "volts",
    10: "absorbance", 11: "percent", 12: "intensity", 13: "relative intensity", 14: "energy",
    128: "transmittance", 129: "reflectance", 130: "single beam", 131: "emission",
}  # fmt: skip


class _Header(NamedTuple):
    flags: int
    exponent: int
    points: int  # or the place of the directory, if each subfile has its own axis
    first: float
    last: float
    subfiles: int
    x_type: int
    y_type: int
    z_type: int
    labels: bytes
    log: int = 0
    z_step: float = 0
    planes: int = 0
    w_step: float = 0


class _File:
    def __init__(self, data: bytes) -> None:
        self._data = data
        version = data[1:2]
        if version not in (b"K", b"L", b"M"):
            raise ReadError(
                "it does not start as a Galactic SPC file does. Shimadzu, Bruker EPR and EDAX "
                "use the same ending for other formats; export those as text"
            )
        self._order = ">" if version == b"L" else "<"
        self._old = version == b"M"
        self.end = 224 if self._old else 512
        self.head = self._old_header() if self._old else self._new_header()
        self.notes: list[str] = []

    def traces(self, encoding: str) -> Iterator[Trace]:
        head = self.head
        unit, signal, z_name = self._names(encoding)
        multiple = head.flags & _MULTIPLE
        count = head.subfiles if multiple else 1
        at_most(count, MOST_MEMBERS, "subfiles")
        own_x = head.flags & _OWN_X
        axis = None if own_x else self._axis()
        for index in range(count):
            place = self._unpack("I", head.points + 12 * index)[0] if own_x and head.points else 0
            exponent, z, z_next, points, w = self._unpack("xb2xff4xI4xf4x", place or self.end)
            place = (place or self.end) + 32
            if axis is None:
                x = self._array("f4", points, place)
                place += x.nbytes
            else:
                x, points = axis, head.points
            if not multiple:
                exponent = head.exponent
            elif head.exponent == _FLOAT and exponent == 0:
                exponent = _FLOAT
                self.notes[:] = ["Subfiles state no number type; the header's, float, was taken."]
            kind = "f4" if exponent == _FLOAT else "i2" if head.flags & _SHORT else "i4"
            y = self._array(kind, points, place)
            self.end = max(self.end, place + y.nbytes)

            if index == 0:
                z_first, z_step, w_first = z, head.z_step or z_next - z, w
            plane, within = divmod(index, max(1, count // max(1, head.planes)))
            facts = {}
            if count > 1:
                even = z_first + within * z_step
                facts[z_name] = cell(np.float32(z if head.flags & _UNEVEN_Z else even))
            if head.planes:
                facts["w"] = cell(np.float32(w_first + plane * head.w_step if head.w_step else w))
            load = partial(self._scaled, x, y, exponent)
            yield Trace(str(index + 1), points, unit, signal, load, facts=facts)

        if head.log > len(self._data):
            raise cut_short("its log lies past its end")
        if not own_x and (unread := (head.log or len(self._data)) - self.end) >= 32 + head.points:
            self.notes.append(f"{unread:,} bytes after the last declared subfile were ignored.")

    def _new_header(self) -> _Header:
        return _Header(*self._unpack("B2xbIddIBBB187x30sI60xfIf188x", 0))

    def _old_header(self) -> _Header:
        flags, exponent, points, first, last, x, y, year, labels = self._unpack(
            "BxhfffBBH174x30s", 0
        )
        if not (points >= 1 and points.is_integer()) or flags & (_OWN_X | _LISTED_X):
            raise cut_short("the header's point count or flags are impossible")
        # This header does not count the subfiles.
        size = 32 + int(points) * (2 if flags & _SHORT else 4)
        count, rest = divmod(len(self._data) - self.end, size)
        if rest and flags & _MULTIPLE:
            raise cut_short(f"subfile {count + 1} is incomplete")
        flags |= _LABELS if year >> 12 == 15 else 0
        return _Header(flags, exponent, int(points), first, last, count, x, y, year >> 12, labels)

    def _names(self, encoding: str) -> tuple[str | None, str | None, str]:
        head = self.head
        labels = [*head.labels.split(b"\0"), b"", b""] if head.flags & _LABELS else [b""] * 3
        x, y, z = (label.decode(encoding, errors="replace").strip() for label in labels[:3])
        z_unit = _UNITS.get(head.z_type)
        return (
            unit_in(x) or _UNITS.get(head.x_type),
            y.lower() or _SIGNALS.get(head.y_type),
            z or (f"z ({z_unit})" if z_unit else "z"),
        )

    def _axis(self) -> Floats:
        head = self.head
        at_most(head.points, MOST_VALUES, "values")
        if head.flags & _LISTED_X:
            listed = self._array("f4", head.points, self.end)
            self.end += listed.nbytes
            return listed.astype(float)
        self._array("i2", head.points, self.end)  # before any memory is spent on the count
        return np.linspace(head.first, head.last, head.points)

    def _scaled(self, x: NDArray[Any], y: NDArray[Any], exponent: int) -> tuple[Floats, Floats]:
        if self._old and y.itemsize == 4 and exponent != _FLOAT:
            y = y.view("<u2").reshape(-1, 2)[:, ::-1].copy().view("<i4").ravel()
        shift = 0 if exponent == _FLOAT else exponent - 8 * y.itemsize
        return x.astype(float, copy=False), np.ldexp(y.astype(float), shift)

    def _unpack(self, layout: str, place: int) -> tuple[Any, ...]:
        try:
            return struct.unpack_from(self._order + layout, self._data, place)
        except struct.error:
            raise cut_short(f"a header at byte {place:,} runs past its end") from None

    def _array(self, kind: str, count: int, place: int) -> NDArray[Any]:
        if place + count * int(kind[1]) > len(self._data):
            raise cut_short(f"{count:,} points at byte {place:,} run past its end")
        return np.frombuffer(self._data, self._order + kind, count, place)


def read(path: Path, part: str | None, encoding: str) -> Spectra:
    file = _File(contents(path))
    traces = list(file.traces(encoding))
    if not traces:
        raise ReadError("it holds no spectra")
    return gather(traces, part, file.notes)
