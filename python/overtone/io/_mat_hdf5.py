"""MAT-files of version 7.3, which are HDF5 files with every array transposed."""

import math
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from ._errors import ReadError
from ._parts import DEEPEST, MOST_BYTES, MOST_MEMBERS, at_most, cut_short
from ._values import LONGEST_TEXT, Unread, Value, text_rows


def variables(path: Path) -> dict[str, Value]:
    try:
        with h5py.File(path, "r", locking=False) as file:
            return _Reader().members(file, 1)
    except ReadError:
        raise
    except (OSError, RuntimeError, LookupError, TypeError, ValueError, OverflowError) as error:
        raise cut_short(str(error)) from None


class _Reader:
    def __init__(self) -> None:
        self._bytes = self._members = 0
        # Cells may share their contents, and so describe a tree far larger than the file. What is
        # shared is read once, and its members and bytes are counted every time.
        self._known: dict[int, tuple[Value, int, int]] = {}

    def members(self, group: Any, depth: int) -> dict[str, Value]:
        self._count(len(group))
        return {
            name: self._value(group[name], depth)
            if isinstance(group.get(name, getlink=True), h5py.HardLink)
            else Unread("a link")
            for name in group
            if isinstance(name, str) and not name.startswith("#")
        }

    def _value(self, node: Any, depth: int) -> Value:
        at_most(depth, DEEPEST, "levels of nesting")
        address = h5py.h5o.get_info(node.id).addr
        if address in self._known:
            value, members, size = self._known[address]
            self._count(members, size)
        else:
            members, size = self._members, self._bytes
            value = self._read(node, depth)
            self._known[address] = value, self._members - members, self._bytes - size
        return value

    def _read(self, node: Any, depth: int) -> Value:
        kind = node.attrs.get("MATLAB_class", "")
        kind = kind.decode("ascii", errors="replace") if isinstance(kind, bytes) else str(kind)
        if "MATLAB_sparse" in node.attrs:
            return Unread("a sparse matrix")
        if isinstance(node, h5py.Group):
            return self.members(node, depth + 1)
        if not isinstance(node, h5py.Dataset) or "MATLAB_object_decode" in node.attrs:
            return Unread(f"a MATLAB {kind}")
        if node.attrs.get("MATLAB_empty") or not node.size:
            return np.empty((0, 0))
        if node.external or node.is_virtual:
            return Unread("stored in another file")
        is_cell = h5py.check_dtype(ref=node.dtype) is h5py.Reference
        if not is_cell and node.dtype.kind not in "biuf":
            return Unread("an array of complex numbers" if node.dtype.names else "of unknown type")

        size = math.prod(node.shape)
        self._count(0, max(size, math.prod(node.chunks or ())) * node.dtype.itemsize)
        if is_cell:
            self._count(size)
            items = np.empty(size, object)
            for index, reference in enumerate(np.ravel(node[()])):
                items[index] = self._value(node.file[reference], depth + 1)
            return np.atleast_2d(items.reshape(node.shape).T)
        if kind != "char":
            return np.asarray(node[()]).T
        if node.ndim != 2 or size > LONGEST_TEXT:
            return Unread("a large or many-dimensional text")
        self._count(node.shape[1] - 1)
        return text_rows(node[()].T)

    def _count(self, members: int, size: int = 0) -> None:
        self._members += members
        self._bytes += size
        at_most(self._bytes, MOST_BYTES, "bytes once decompressed")
        at_most(self._members, 2 * MOST_MEMBERS, "cells, fields and lines of text")
