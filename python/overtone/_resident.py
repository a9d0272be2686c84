"""Arrays that stay on a device between calls."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._call import Settings
from ._device_view import DeviceView
from ._native import core

# DLPack's numbers for them.
_DEVICE_TYPES = {"cpu": 1, "cuda": 2, "webgpu": 15}


class DeviceArray:
    """A handle to an array on a device, as `to_device` and `from_dlpack` return it.

    `bandmath`, `blas`, `Pipeline` and PLS read it where it lies, and so do the other methods, if it
    holds float64. CuPy and PyTorch share its memory through their own `from_dlpack`.
    """

    def __init__(self, array: Any, shared: bool = False) -> None:
        self._array = array
        self._writable = True
        # Whether another library can write to it.
        self._shared = shared
        self._mirror: NDArray[Any] | None = None
        self._spectra: Any = None
        self.shape: tuple[int, ...] = tuple(array.shape)
        self.dtype: np.dtype[Any] = np.dtype(array.dtype)
        self.device: str = array.device

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("an array without dimensions has no length")
        return self.shape[0]

    def __bool__(self) -> bool:
        raise TypeError("a DeviceArray has no truth value; use to_numpy()")

    def __repr__(self) -> str:
        return f"<DeviceArray of {self.dtype}, shape {self.shape}, on {self.device}>"

    def to_numpy(self) -> NDArray[Any]:
        """A copy on the host."""
        copy: NDArray[Any] = self._ready().to_host(Settings()).as_numpy()
        return copy

    def view(self) -> "DeviceView":
        """The same memory, which can be sliced and transposed for `overtone.blas`."""
        return DeviceView(self)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("a DeviceArray becomes a NumPy array only as a copy")
        return np.asarray(self.to_numpy(), dtype)

    def __reduce__(self) -> tuple[Any, ...]:
        return to_device, (self.to_numpy(), "cpu" if self.device == "cpu" else "auto")

    def __dlpack_device__(self) -> tuple[int, int]:
        return _DEVICE_TYPES[self.device], 0

    def __dlpack__(self, *, stream: Any = None, **options: Any) -> Any:
        # overtone's work is complete when a call returns, so no stream need wait.
        array = self._ready()
        self._shared, self._mirror, self._spectra = True, None, None
        if options.pop("copy", None):
            array = array.to_device(Settings(self.device))
        return array.as_dlpack().__dlpack__(**options)

    def _ready(self) -> Any:
        if self._shared:
            self._array.wait()
        return self._array

    def _mirrored(self) -> NDArray[Any]:
        """The values for a method's checks on the host. Kernels read the original instead."""
        mirror = self._mirror
        if mirror is None:
            mirror = self._ready().mirror(Settings()).as_numpy()
            mirror.flags.writeable = False
            self._mirror = None if self._shared else mirror
        return mirror

    def _pending(self) -> Any:
        """As spectra that come to the host only if the CPU needs them, and then once."""
        spectra = self._spectra
        if spectra is None:
            array = self._ready()
            if self.dtype != np.float64:
                array = core.band_math(Settings(), "float64(x)", {"x": array})[0][2]
            spectra = core.Spectra.of(array)
            self._spectra = None if self._shared or self.dtype != np.float64 else spectra
        return spectra.copy()


def resident_spectra(values: Any) -> Any:
    """Pending spectra from a handle to a table on CUDA, and None from anything else."""
    if not isinstance(values, DeviceArray) or values.device != "cuda":
        return None
    suits = values.ndim == 2 and values.size > 0 and values.dtype.kind != "c"
    # Another type needs a float64 copy beside it.
    fits = values.dtype == np.float64 or core.suits_a_twin(values.shape)
    return values._pending() if suits and fits else None


def on_cuda(values: Any) -> bool:
    return hasattr(values, "__dlpack_device__") and values.__dlpack_device__()[0] == 2


def host_array(name: str, values: Any) -> NDArray[Any]:
    """Contiguous, aligned and in the machine's byte order; copied only if need be."""
    if type(values) is not np.ndarray and np.ma.is_masked(values):
        real = np.result_type(values.dtype, np.float32)
        values = np.ma.filled(values.astype(real), np.nan)
    array = np.asarray(values)
    if array.dtype.kind not in "biuf" or array.itemsize > 8:
        raise TypeError(
            f"{name} must hold booleans, integers, float32 or float64; got {array.dtype}"
        )
    if array.flags.c_contiguous and array.flags.aligned and array.dtype.isnative:
        return array.astype(np.float32) if array.dtype == np.float16 else array
    return host_array(name, array.astype(array.dtype.newbyteorder("="), order="C"))


def from_dlpack(array: Any) -> DeviceArray:
    """A handle that shares the memory of a contiguous CuPy, PyTorch, JAX or NumPy array."""
    if not hasattr(array, "__dlpack__"):
        raise TypeError(f"a {type(array).__name__} does not speak DLPack; use to_device")
    try:
        handle = DeviceArray(core.DeviceArray.share(array), shared=True)
    except TypeError:
        # The owner's own refusal says why, as for a tensor that requires a gradient.
        array.__dlpack__()
        raise
    handle._writable = not isinstance(array, np.ndarray) or array.flags.writeable
    return handle


def to_device(array: Any, device: str = "auto") -> DeviceArray:
    """Copy an array to a device, where it stays for as long as the handle lives.

    "auto" means the GPU if there is one with room, and otherwise the host, so that a script runs
    anywhere. Later changes to the original do not reach the copy.
    """
    if isinstance(array, np.ndarray) and array.dtype == np.complex64:
        array = from_dlpack(np.require(array, requirements=["C", "A"]))
    elif not isinstance(array, DeviceArray):
        array = from_dlpack(array if on_cuda(array) else host_array("array", array))
    return DeviceArray(array._ready().to_device(Settings(device)))
