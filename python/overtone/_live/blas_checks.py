"""A BLAS routine's result on the GPU against the CPU's, before it is timed."""

import math
from typing import Any

import numpy as np

import overtone as ot

from .._blas_call import call
from .._native import core
from .blas_cells import Routine
from .timing import engaged

# Of a larger result, about so many evenly spaced entries are compared with the CPU's.
_CHECKED_ENTRIES = 2**17


def _expected(
    routine: Routine, hosted: dict[str, Any], options: dict[str, Any], picks: slice
) -> list[Any]:
    """The CPU's result, or only the picked entries of a long vector or columns of a matrix."""
    stem, out = routine.stem, routine.written
    if not out or (routine.level == 2 and out[0].islower()):
        result = call(stem, hosted, None, "cpu", **options)
        return [result[picks] if out else np.array(result)]
    if routine.level == 1:
        result = call(
            stem, {name: own[picks] for name, own in hosted.items()}, None, "cpu", **options
        )
        return list(result) if len(out) == 2 else [result]

    def columns(matrix: Any) -> Any:
        return np.ascontiguousarray(matrix[:, picks])

    old = columns(hosted[out[0]])
    if routine.triangle != out[0] and routine.level == 3:
        narrow = {name: own if name == "A" else columns(own) for name, own in hosted.items()}
        return [call(stem, narrow, None, "cpu", **options)]
    # The rest add one product of two factors, or two.
    factors = [hosted[name].reshape(len(old), -1) for name in routine.arrays if name not in out]
    factors = [own.T if options.get("trans") else own for own in factors]
    u, v = factors[0], hosted["B"].T if stem == "gemmtr" else factors[-1]
    new = ot.blas.gemm(u, columns(v.T), old, device="cpu")
    if stem.startswith("syr2"):
        new = ot.blas.gemm(v, columns(u.T), new, device="cpu")
    below = np.arange(len(old))[:, None] - np.arange(len(old))[picks]
    unused = {"lower": below < 0, "upper": below > 0}.get(options.get("uplo", ""), False)
    return [np.where(unused, old, new)]


def check(
    routine: Routine,
    hosted: dict[str, Any],
    held: dict[str, Any],
    options: dict[str, Any],
    gpu: str,
) -> tuple[str, bool, bool]:
    """Whose kernel ran, whether it was launched, and whether it agrees with the CPU."""
    out = tuple(held[name] for name in routine.written)
    picks = slice(
        None, None, -(1 + math.prod(out[0].shape) // _CHECKED_ENTRIES | 1) if out else None
    )
    expected = _expected(routine, hosted, options, picks)
    with ot.trace() as calls:
        result = call(routine.stem, held, out or None, gpu, **options)
    found = [(own[picks] if own.ndim == 1 else own[:, picks]).to_numpy() for own in out] or [result]
    first = hosted[routine.arrays[0]]
    depth = len(first) if routine.level > 1 or not out else 1
    roundoff = max(np.finfo(first.dtype).eps, 0 if core.has_whole_float64(gpu) else 2**-45)
    tolerance = 0 if routine.stem == "iamax" else 8 * roundoff * math.sqrt(depth)
    agrees = all(
        np.max(np.abs(own - right)) <= tolerance * np.max(np.abs(right))
        for own, right in zip(found, expected, strict=True)
    )
    return calls[0].detail.split(";")[0].rpartition(", ")[2], engaged(calls, "blas"), bool(agrees)
