"""Element-wise expressions over arrays."""

import numbers
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ._call import Settings
from ._native import core
from ._resident import DeviceArray, from_dlpack, host_array, on_cuda


class Output(NamedTuple):
    name: str
    # "sum", "minimum" or "maximum"; empty for an array.
    reduction: str
    value: Any


def _number(name: str, value: Any) -> int | float:
    if not isinstance(value, numbers.Integral | np.bool_):
        return float(value)
    if not -(2**63) <= int(value) < 2**63:
        raise ValueError(f"{name} is beyond int64; pass float({name})")
    return int(value)


def _broadcast(hosted: dict[str, Any], handles: Mapping[str, DeviceArray]) -> dict[str, Any]:
    shapes = {name: array.shape for name, array in (hosted | dict(handles)).items()}
    if len(set(shapes.values())) < 2:
        return hosted
    try:
        shape = np.broadcast_shapes(*shapes.values())
    except ValueError:
        listed = ", ".join(f"{name} is {own}" for name, own in shapes.items())
        raise ValueError(f"the shapes do not match: {listed}") from None
    return {name: np.ascontiguousarray(np.broadcast_to(a, shape)) for name, a in hosted.items()}


def compiled_operands(operands: Mapping[str, Any]) -> tuple[dict[str, Any], bool]:
    """As the library takes them, and whether any is a handle."""
    plain, hosted, handles = {}, {}, {}
    for name, value in operands.items():
        if type(value) is np.ndarray:
            hosted[name] = host_array(name, value)
        elif isinstance(value, DeviceArray):
            handles[name] = value
        elif isinstance(value, numbers.Real | np.bool_):
            plain[name] = _number(name, value)
        elif on_cuda(value):
            handles[name] = from_dlpack(value)
        else:
            hosted[name] = host_array(name, value)
    arrays = {name: core.DeviceArray.share(a) for name, a in _broadcast(hosted, handles).items()}
    return plain | arrays | {name: own._ready() for name, own in handles.items()}, bool(handles)


def outputs_of(expression: str, operands: Mapping[str, Any], device: str) -> list[Output]:
    if not isinstance(expression, str):
        raise TypeError(f"expression must be text; got {expression!r}")
    given, resident = compiled_operands(operands)
    outputs = []
    for name, reduction, array in core.band_math(Settings(device), expression, given):
        if reduction:
            value = array.as_numpy()[()]
        else:
            value = DeviceArray(array) if resident else array.as_numpy()
        outputs.append(Output(name, reduction, value))
    return outputs


def bandmath(
    expression: str,
    operands: Mapping[str, Any] | None = None,
    /,
    *,
    device: str = "auto",
    **named: Any,
) -> Any:
    """Evaluate an expression for each element of some arrays, in one pass.

    >>> ndvi = bandmath("(nir - red) / (nir + red)", nir=a, red=b)

    The text is compiled by overtone, and never run as Python. Integers do not wrap: a difference
    of unsigned counts may be negative. docs/band-math.md has the functions and the types.

    Parameters
    ----------
    expression : str
        Several are parted by ";", "," or line breaks, and may be named: "d = a - b; top = max(d)".
    operands, **named : arrays, DeviceArrays or numbers
        What the names stand for. Arrays on the host are broadcast, at the cost of a copy.

    Returns
    -------
    An array, or a number for `sum`, `min` or `max` of one argument. Several outputs give a tuple,
    and named ones a dict. If any operand is a `DeviceArray` or lies on a GPU, the arrays returned
    are `DeviceArray`s.
    """
    outputs = outputs_of(expression, {**(operands or {}), **named}, device)
    if outputs[0].name:
        return {output.name: output.value for output in outputs}
    return outputs[0].value if len(outputs) == 1 else tuple(output.value for output in outputs)
