"""Strided parts of an array on a device."""

import operator
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from ._native import core

if TYPE_CHECKING:
    from ._resident import DeviceArray


# The offset, shape and strides, in elements.
_Place = tuple[int, tuple[int, ...], tuple[int, ...]]


def _address(array: NDArray[Any]) -> int:
    return int(array.__array_interface__["data"][0])


class DeviceView:
    """Part of a `DeviceArray`, for `overtone.blas`. It takes slices, integers, `T`, `reshape`."""

    def __init__(self, base: "DeviceArray") -> None:
        self._base = base
        # NumPy works out offsets and strides on this stand-in of bytes, which is never read.
        flat = as_strided(np.empty(1, np.uint8), (base.size,), (1,), writeable=False)
        self._origin = _address(flat)
        self._places = flat.reshape(base.shape)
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
        """The same entries in another shape, by rows. The view must be contiguous."""
        if not self._places.flags.c_contiguous:
            raise ValueError("only a contiguous view can be reshaped")
        return self._with(self._places.reshape(*shape))

    def __getitem__(self, key: Any) -> "DeviceView":
        parts = key if isinstance(key, tuple) else (key,)
        plain = [
            own if own is ... or isinstance(own, slice) else operator.index(own) for own in parts
        ]
        whole: Any = (*plain, *[...] * (... not in plain))
        return self._with(self._places[whole])

    def __len__(self) -> int:
        return len(self._places)

    def __reduce__(self) -> tuple[Any, ...]:
        return _view_at, (self._base, self._place(self._places))

    def __repr__(self) -> str:
        return f"<DeviceView of {self.dtype}, shape {self.shape}, on {self.device}>"

    def to_numpy(self) -> NDArray[Any]:
        """A copy on the host."""
        from .blas import copy

        if self.ndim in (1, 2) and self.dtype.kind in "fc":
            out: NDArray[Any] = copy(self, out=np.empty(self.shape, self.dtype))
            return out
        offset, shape, strides = self._place(self._places)
        values = self._base.to_numpy().reshape(-1)[offset:]
        return as_strided(values, shape, [step * values.itemsize for step in strides]).copy()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("a DeviceView becomes a NumPy array only as a copy")
        return np.asarray(self.to_numpy(), dtype)

    def _place(self, places: NDArray[Any]) -> _Place:
        return _address(places) - self._origin if places.size else 0, places.shape, places.strides

    def _with(self, places: NDArray[Any]) -> "DeviceView":
        return _view_at(self._base, self._place(places))

    def _operand(self, written: bool) -> Any:
        base = self._base
        if written:
            base._mirror = base._spectra = None
        return core.BlasOperand.view(base._ready(), *self._place(self._places), base._writable)


def _view_at(base: "DeviceArray", place: _Place) -> DeviceView:
    view = DeviceView(base)
    view._places = as_strided(view._places.reshape(-1)[place[0] :], *place[1:])
    return view
