"""Level 5 MAT-files (-v6 and -v7). SciPy's reader can crash the process on one wrong byte."""

import math
import struct
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._parts import DEEPEST, MOST_BYTES, MOST_MEMBERS, at_most, cut_short
from ._values import LONGEST_TEXT, Unread, Value, text_rows

_MATRIX, _COMPRESSED, _UTF8 = 14, 15, 16
_NUMBERS = {
    1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 9: "f8", 12: "i8", 13: "u8",
    16: "u1", 17: "u2", 18: "u4",
}  # fmt: skip
_CELL, _STRUCTURE, _OBJECT, _TEXT, _OPAQUE = 1, 2, 3, 4, 17
_COMPLEX = 0x800
_UNREAD = {5: "a sparse matrix", 16: "a function handle"}

_Elements = Iterator[tuple[int, memoryview]]


class Level5:
    def __init__(self, data: bytes, encoding: str) -> None:
        self._body = memoryview(data)[128:]
        self._order = "<" if data[126:128] == b"IM" else ">"
        self._encoding = encoding
        self._members = 0

    def variables(self) -> dict[str, Value]:
        elements = []
        for kind, data in self._elements(self._body):
            self._count(1)
            size = self._inflated_size(data) if kind == _COMPRESSED else len(data)
            elements.append((kind, data, size))
        at_most(sum(size for _, _, size in elements), MOST_BYTES, "bytes once decompressed")
        found = {}
        for kind, data, size in elements:
            stored = _inflate(data, size, whole=True)[8:] if kind == _COMPRESSED else data
            name, value = self._array(_MATRIX if kind == _COMPRESSED else kind, stored, 1)
            # MATLAB keeps the insides of its objects in a variable without a name.
            if name:
                found[name] = value
        return found

    def _inflated_size(self, data: memoryview) -> int:
        kind, size = struct.unpack(self._order + "II", _inflate(data[:4096], 8, whole=False))
        if kind != _MATRIX:
            raise cut_short("a compressed variable is not an array")
        return int(8 + size)

    def _elements(self, data: memoryview) -> _Elements:
        place = 0
        while place < len(data):
            if place + 8 > len(data):
                raise cut_short("a tag is incomplete")
            kind, size = struct.unpack_from(self._order + "II", data, place)
            if kind >> 16:  # up to four bytes may share the tag
                yield kind & 0xFFFF, data[place + 4 : place + 4 + min(4, kind >> 16)]
                place += 8
                continue
            if place + 8 + size > len(data):
                raise cut_short(f"an element declares {size:,} bytes, more than there are")
            yield kind, data[place + 8 : place + 8 + size]
            place += 8 + size + (0 if kind == _COMPRESSED else -size % 8)

    def _array(self, kind: int, data: memoryview, depth: int) -> tuple[str, Value]:
        at_most(depth, DEEPEST, "levels of nesting")
        if kind != _MATRIX:
            raise cut_short(f"an element of type {kind} stands where an array should")
        if not data:
            return "", np.empty((0, 0))
        rest = self._elements(data)
        flags = self._whole_numbers(rest)[0]
        if flags & 0xFF == _OPAQUE:
            name, _, made_of = (self._name(_next(rest)[1]) for _ in range(3))
            return name, Unread(f"a MATLAB {made_of}")
        shape = self._whole_numbers(rest)
        if len(shape) < 2 or math.prod(max(1, length) for length in shape) > 1 << 48:
            raise cut_short("an array has impossible dimensions")
        return self._name(_next(rest)[1]), self._value(flags, shape, rest, depth)

    def _value(self, flags: int, shape: list[int], rest: _Elements, depth: int) -> Value:
        kind, size = flags & 0xFF, math.prod(shape)
        if kind in _UNREAD or flags & _COMPLEX:
            return Unread(_UNREAD.get(kind, "an array of complex numbers"))
        if kind == _TEXT:
            return self._text(shape, rest)
        if 6 <= kind <= 15:
            return _shaped(self._numbers(*_next(rest)), shape)
        if kind not in (_CELL, _STRUCTURE, _OBJECT):
            raise cut_short(f"an array is of the unknown class {kind}")

        fields = None if kind == _CELL else self._fields(kind, rest)
        self._count(size * max(1, len(fields or ())))
        items = np.empty(size, object)
        for index in range(size):
            items[index] = (
                self._array(*_next(rest), depth + 1)[1]
                if fields is None
                else {field: self._array(*_next(rest), depth + 1)[1] for field in fields}
            )
        value: Value = items[0] if fields is not None and size == 1 else _shaped(items, shape)
        return value

    def _fields(self, kind: int, rest: _Elements) -> list[str]:
        if kind == _OBJECT:
            _next(rest)  # the name of its class
        width, names = max(1, self._whole_numbers(rest)[0]), _next(rest)[1]
        self._count(len(names) // width)
        return [self._name(names[i : i + width]) for i in range(0, len(names), width)]

    def _text(self, shape: list[int], rest: _Elements) -> Value:
        kind, data = _next(rest) if math.prod(shape) else (0, memoryview(b""))
        if not data:
            return np.empty(0, str)
        if len(shape) > 2 or len(data) > LONGEST_TEXT:
            return Unread("a large or many-dimensional text")
        codes = self._numbers(kind, data)
        if codes.itemsize == 1:
            text = str(data, "utf-8" if kind == _UTF8 else self._encoding, errors="replace")
            codes = np.frombuffer(text.encode("utf-32-le", errors="replace"), "<u4")
        if shape[0] > 1 and codes.size != math.prod(shape):
            return Unread("a text of uneven rows")
        self._count(shape[0] - 1)
        return text_rows(codes.reshape(-1, shape[0]).T)

    def _numbers(self, kind: int, data: memoryview) -> NDArray[Any]:
        if kind not in _NUMBERS or len(data) % int(_NUMBERS[kind][1]):
            raise cut_short(f"an element of type {kind} does not hold numbers")
        return np.frombuffer(data, self._order + _NUMBERS[kind])

    def _whole_numbers(self, rest: _Elements) -> list[int]:
        values = self._numbers(*_next(rest))
        if values.dtype.kind == "f" or not 0 < len(values) <= DEEPEST or values.min() < 0:
            raise cut_short("an array has impossible flags or dimensions")
        return [int(value) for value in values]

    def _name(self, data: memoryview) -> str:
        return bytes(data[:4096]).partition(b"\0")[0].decode("utf-8", errors="replace")

    def _count(self, more: int) -> None:
        self._members += more
        at_most(self._members, 2 * MOST_MEMBERS, "cells, fields and lines of text")


def _next(elements: _Elements) -> tuple[int, memoryview]:
    if (element := next(elements, None)) is None:
        raise cut_short("an array is incomplete")
    return element


def _shaped(values: NDArray[Any], shape: list[int]) -> NDArray[Any]:
    if values.size != math.prod(shape):
        raise cut_short(f"an array declares {math.prod(shape):,} values and has {values.size:,}")
    return values.reshape(shape, order="F")


def _inflate(data: memoryview, size: int, whole: bool) -> memoryview:
    stream = zlib.decompressobj()
    try:
        # Asking for more than there is reaches the checksum; some writers add padding.
        inflated = stream.decompress(data, size + 8 * whole)
    except zlib.error as error:
        raise cut_short(f"a variable does not decompress ({error})") from None
    if len(inflated) < size or (whole and not stream.eof):
        raise cut_short("a compressed variable is not of its declared size")
    return memoryview(inflated)[:size]
