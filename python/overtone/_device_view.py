"""Strided parts of an array on a device."""

import copy
import operator
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from ._native import core

if TYPE_CHECKING:
    from ._resident import DeviceArray


def _address(array: NDArray[Any]) -> int:
    return int(array.__array_interface__["data"][0])


class DeviceView:
    """Part of a `DeviceArray`, for `overtone.blas`. It takes slices, integers, `T`, `reshape`."""

    def __init__(self, base: "DeviceArray") -> None:
        self._base = base
        # NumPy works out offsets and strides on this stand-in of bytes, which is never read.
        flat = as_strided(np.empty(1, np.uint8), (base.size,), (1,), writeable=False)
        self._places = flat.reshape(base.shape)
        self._origin = _address(flat)
        self.dtype = base.dtype
        self.device = base.device

    @property
    def shape(self) -> tuple[int, ...]:
        return self._places.shape

    @property
    def ndim(self) -> int:
        return self._places.ndim

    @property
    def T(self) -> "DeviceView":
        return self._with(self._places.T)

    def reshape(self, *shape: int) -> "DeviceView":
        if not self._places.flags.c_contiguous:
            raise ValueError("only a contiguous view can be reshaped")
        return self._with(self._places.reshape(*shape))

    def __getitem__(self, key: Any) -> "DeviceView":
        parts = key if isinstance(key, tuple) else (key,)
        plain = [part if isinstance(part, slice) else operator.index(part) for part in parts]
        whole: Any = (*plain, Ellipsis)
        return self._with(self._places[whole])

    def __repr__(self) -> str:
        return f"<DeviceView of {self.dtype}, shape {self.shape}, on {self.device}>"

    def to_numpy(self) -> NDArray[Any]:
        """A copy on the host, of a vector or a matrix that `overtone.blas` takes."""
        from .blas import copy

        out: NDArray[Any] = copy(self, out=np.empty(self.shape, self.dtype))
        return out

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("a DeviceView becomes a NumPy array only as a copy")
        return np.asarray(self.to_numpy(), dtype)

    def _with(self, places: NDArray[Any]) -> "DeviceView":
        other = copy.copy(self)
        other._places = places
        return other

    def _operand(self, written: bool) -> Any:
        base, places = self._base, self._places
        if written:
            base._mirror = None
        offset = _address(places) - self._origin if places.size else 0
        return core.BlasOperand.view(
            base._ready(), offset, places.shape, places.strides, base._writable
        )
