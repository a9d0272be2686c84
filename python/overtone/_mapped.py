"""Arrays that lie in a file, mapped a part at a time."""

import mmap
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Mapped:
    """Where a memory-mapped array lies. It is small enough to send, and holds no pages."""

    path: Path
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: np.dtype[Any]

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: slice) -> "Mapped":
        first, last, _ = rows.indices(len(self))
        shape = (last - first, *self.shape[1:])
        return replace(self, offset=self.offset + first * self.strides[0], shape=shape)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        whole = np.memmap(self.path, np.uint8, "r")
        return np.ndarray(self.shape, self.dtype, whole, self.offset, self.strides)


def in_its_file(array: Any) -> Any:
    """A memory-mapped array as a `Mapped`, if its file holds what it does; else the array."""
    root = array
    while isinstance(getattr(root, "base", None), np.ndarray):
        root = root.base
    if not isinstance(root, np.memmap) or not isinstance(root.base, mmap.mmap):
        return array
    if root.mode == "c" or root.filename is None or np.ma.isMaskedArray(array):
        return array
    offset = root.offset + array.ctypes.data - root.ctypes.data
    mapped = Mapped(Path(root.filename), offset, array.shape, array.strides, array.dtype)
    # The name may have passed to another file since the array was mapped.
    some = slice(None, None, max(len(array) // 4, 1))
    try:
        same = np.asarray(mapped)[some].tobytes() == array[some].tobytes()
    except (OSError, TypeError, ValueError):
        return array
    return mapped if same else array
