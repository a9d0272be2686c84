"""A BLAS call from Python's arrays and words."""

import numbers
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ._call import Settings
from ._device_view import DeviceView
from ._native import core
from ._resident import DeviceArray, on_cuda

_WORDS = {"uplo": ("lower", "upper"), "diag": ("non-unit", "unit"), "side": ("left", "right")}
_WANTED = {"cscal": "complex64", "copy": "float32, float64 or complex64"}
_TYPES = (np.dtype(np.float32), np.dtype(np.float64), np.dtype(np.complex64))


def _choice(name: str, value: Any) -> int:
    if name not in _WORDS:
        if not isinstance(value, bool | np.bool_):
            raise TypeError(f"{name} must be True or False; got {value!r}")
        return int(value)
    if not isinstance(value, str) or value.lower() not in _WORDS[name]:
        raise ValueError("{} must be {!r} or {!r}; got {!r}".format(name, *_WORDS[name], value))
    return _WORDS[name].index(value.lower())


def real_number(name: str, value: Any) -> float:
    if not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a real number; got {value!r}")
    return float(value)


def _is_handle(array: Any) -> bool:
    return isinstance(array, DeviceArray | DeviceView) or on_cuda(array)


def _on_host(name: str, array: Any, written: bool, wanted: str) -> Any:
    if np.ma.is_masked(array):
        raise ValueError(f"{name} has masked values; fill them first")
    if written and not isinstance(array, np.ndarray):
        raise TypeError(
            f"{name} must be a NumPy array or lie on a device; got {type(array).__name__}"
        )
    own = np.asarray(array)
    if own.dtype not in _TYPES:
        raise ValueError(f"{name} must hold {wanted}; got {own.dtype}")
    if not own.flags.aligned or any(stride % own.itemsize for stride in own.strides):
        raise ValueError(f"{name} must be aligned, with strides of whole elements")
    return own


def _operand(
    routine: str, name: str, array: Any, ranks: Sequence[int], written: bool = False
) -> Any:
    if isinstance(array, DeviceArray):
        array = array.view()
    elif not _is_handle(array):
        array = _on_host(name, array, written, _WANTED.get(routine, "float32 or float64"))
    if array.ndim not in ranks:
        kinds = " or ".join("a vector" if rank == 1 else "a matrix" for rank in ranks)
        raise ValueError(f"{name} must be {kinds}; got the shape {tuple(array.shape)}")
    if isinstance(array, DeviceView):
        return array._operand(written)
    if isinstance(array, np.ndarray):
        return core.BlasOperand.share(array, array.flags.writeable)
    core.wait_for_cuda()
    return core.BlasOperand.share(array, True)


def request(
    routine: str, arrays: Mapping[str, Any], out: Sequence[Any], options: Mapping[str, Any]
) -> Any:
    """`arrays` are by name: a vector's is in lower case."""
    names = core.blas_arrays(routine)

    def ranks(name: str) -> list[int]:
        if routine == "copy":
            return [1, 2]
        return [1 if name.islower() else 2]

    words = {
        name: _choice(name, value)
        for name, value in options.items()
        if name in _WORDS or name.startswith("trans")
    }
    words.setdefault("trans_a", words.get("trans", 0))
    return core.blas_request(
        routine,
        *(
            _operand(routine, name, arrays[name], ranks(name)) if name in arrays else None
            for name in names
        ),
        [_operand(routine, "out", own, ranks(names[2]), written=True) for own in out],
        *(real_number(name, options.get(name, 1)) for name in ("alpha", "beta")),
        [words.get(name, 0) for name in ("uplo", "trans_a", "trans_b", "diag", "side")],
        options.get("param", [0] * 5),
    )


def call(routine: str, arrays: Mapping[str, Any], out: Any, device: str, **options: Any) -> Any:
    """Gives the number, or the arrays in the form that `out` has or would have."""
    several = isinstance(out, (tuple, list) if routine in ("swap", "rot", "rotm") else tuple)
    targets = [] if out is None else list(out) if several else [out]
    try:
        prepared = request(routine, arrays, targets, options)
    except (TypeError, ValueError) as error:
        raise type(error)(f"{routine}: {error}") from None
    number, made = prepared.run(Settings(device))
    result = core.blas_arrays(routine)[2]
    if not result or targets:
        return out if result else number
    vector = np.ndim(arrays["x"]) == 1 if routine == "copy" else result.islower()
    made = [array.flattened() if vector else array for array in made]
    handles = any(map(_is_handle, arrays.values()))
    made = [DeviceArray(array) if handles else array.as_numpy() for array in made]
    return made[0] if len(made) == 1 else tuple(made)
