"""Timing a BLAS routine beside cuBLAS, on resident data, once its result has been checked."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

import overtone as ot

from .._blas_call import request
from .._call import Settings
from .._native import core
from .blas_cells import PADDINGS, Routine, Setting, settings_of
from .blas_checks import check
from .timing import ROUNDS, machine

_ROUND_SECONDS = 3e-4
_MOST_REPEATS = 40
# A vector's span is kept within this many bytes, and any array within a share of the GPU's memory.
_LONGEST_SPAN = 2**32
_FACTORS: dict[str, dict[str, Any]] = {
    "rot": {"alpha": 0.6, "beta": 0.8},
    "rotm": {"param": [-1, 0.6, -0.8, 0.8, 0.6]},
}
_FACTORS |= {"cscal": _FACTORS["rot"]}


@dataclass(frozen=True)
class Timing:
    # What the routine must read and write, and how much memory that touches.
    bytes: int
    footprint: int
    # "own kernel" or "cuBLAS".
    kernel: str
    agrees: bool
    # None unless the trace showed a launch and the result agreed.
    seconds: float | None = None
    cublas_seconds: float | None = None

    @property
    def ratio(self) -> float | None:
        return self.cublas_seconds / self.seconds if self.seconds and self.cublas_seconds else None


@dataclass(frozen=True)
class Cell:
    sweep: str
    label: str
    size: int
    # None if a vector would span too much memory.
    timing: Timing | None

    def record(self, copy_rate: float, cache_bytes: int) -> dict[str, Any]:
        own = self.timing
        place = {"sweep": self.sweep, "setting": self.label, "size": self.size}
        if own is None or own.seconds is None:
            outcome = "too large" if own is None else "not engaged" if own.agrees else "wrong"
            return place | {"outcome": outcome}
        return place | {
            "outcome": "timed",
            "kernel": own.kernel,
            "seconds": own.seconds,
            "cublas_seconds": own.cublas_seconds,
            "ratio": own.ratio,
            "bytes_per_second": own.bytes / own.seconds,
            "share_of_copy": own.bytes / own.seconds / copy_rate,
            "fits_l2": own.footprint <= cache_bytes if cache_bytes else None,
        }


def _race(arms: Sequence[tuple[Any, str, Any]]) -> list[float]:
    """Of each request, on its device and with its kernel."""

    def timed(place: int, repeats: int) -> float:
        prepared, device, kernel = arms[place]
        return float(prepared.time(Settings(device), kernel, repeats))

    firsts = [timed(place, 1) for place in range(len(arms))]
    if min(firsts) > 0.01:
        return firsts
    repeats = [min(math.ceil(_ROUND_SECONDS / first) + 1, _MOST_REPEATS) for first in firsts]
    rounds = []
    for turn in range(ROUNDS):
        order = list(range(len(arms)))[:: -1 if turn % 2 else 1]
        times = {place: timed(place, repeats[place]) for place in order}
        rounds.append([times[place] for place in sorted(order)])
    # At its power limit a card changes its clock in steps of a tenth, so only the times of one
    # round can be compared. This is the round of the median ratio.
    return sorted(rounds, key=lambda own: own[-1] / own[0])[ROUNDS // 2]


def _unset(count: int, dtype: Any, gpu: str) -> ot.DeviceView:
    return ot.DeviceArray(
        core.DeviceArray.allocate(Settings(gpu), np.empty(1, dtype), count)
    ).view()


def _copy_bandwidth(gpu: str) -> float:
    part = min(2**22, core.gpu_bytes(gpu)[0] // 8192)
    source, target = _unset(64 * part, float, gpu), _unset(64 * part, float, gpu)
    ot.blas.copy(np.random.default_rng(0).random(part), out=source[:part], device=gpu)
    for row in range(1, 64):
        ot.blas.copy(source[:part], out=source.reshape(64, -1)[row], device=gpu)
    prepared = request("copy", {"x": source}, [target], {})
    arms = [(prepared, gpu, kernel) for kernel in (core.BlasKernel.driver, core.BlasKernel.own)]
    return 16 * source.shape[0] / min(_race(arms))


class Bench:
    """Random values on the host and on the GPU, from which every cell of one type is cut."""

    def __init__(self, dtype: str, largest: int, gpu: str = "cuda") -> None:
        self._dtype, self._largest = np.dtype(dtype), largest
        self._has_cublas = machine("cuda")["has_gpu"]
        # The one that is timed, and then cuBLAS's.
        self.gpus = [gpu, *["cuda"] * (gpu != "cuda" and self._has_cublas)]

    def copy_bandwidth(self) -> float:
        """Bytes read and written each second by the fastest copy, beyond the cache."""
        return max(map(_copy_bandwidth, self.gpus))

    @cached_property
    def _host(self) -> Any:
        count = (self._largest + 2) * (self._largest + PADDINGS[-1]) + 512
        real = np.finfo(self._dtype).dtype
        parts = self._dtype.itemsize // real.itemsize
        block = np.random.default_rng(0).random(min(parts * count, 2**22 + 3), real) - 0.5
        # Small enough to keep a triangle with a diagonal near one well conditioned.
        return np.resize(block / math.sqrt(self._largest), parts * count).view(self._dtype)

    @cached_property
    def _pools(self) -> dict[str, Any]:
        return {gpu: ot.to_device(self._host, gpu).view() for gpu in self.gpus}

    def _operands(
        self, routine: Routine, n: int, setting: Setting, gpu: str | None
    ) -> dict[str, Any]:
        """In memory of their own on a GPU, or else as parts of the host's values."""
        operands = {}
        for place, name in enumerate(routine.arrays):
            pitch = n + setting.padding
            count = n * pitch if name.isupper() else n * n if routine.level == 1 else n
            step = 1 if name.isupper() else setting.stride
            values = slice(101 * place, 101 * place + count)
            own = self._host[values]
            if gpu:
                own = _unset(count * step, self._dtype, gpu)[::step]
                ot.blas.copy(self._pools[gpu][values], out=own, device=gpu)
                if name == "A" and routine.has("diag"):
                    ot.blas.axpy(
                        1,
                        np.ones(n, self._dtype),
                        own[:: pitch + 1],
                        out=own[:: pitch + 1],
                        device=gpu,
                    )
            elif name != "A" and routine.has("diag"):
                # A's diagonal is about to change.
                own = ot.blas.copy(own, device="cpu")
            if name.isupper():
                own = own.reshape(n, pitch)[:, :n]
                own = own.T if setting.layout == "column-major" else own
            operands[name] = own
        return operands

    def measure(self, routine: Routine, n: int, setting: Setting) -> Timing | None:
        gpu = self.gpus[0]
        longest = n * n * setting.stride if routine.level == 1 else n * (n + setting.padding)
        span = longest * self._dtype.itemsize
        if span > core.gpu_bytes(gpu)[0] // 6 or (routine.level == 1 and span > _LONGEST_SPAN):
            return None
        hosted, held = (self._operands(routine, n, setting, own) for own in (None, gpu))
        options = _options(routine, setting)
        diagonal = np.einsum("ii->i", hosted["A"]) if routine.has("diag") else np.empty(0)
        before = diagonal.copy()
        diagonal += 1
        try:
            kernel, launched, agrees = check(routine, hosted, held, options, gpu)
        finally:
            diagonal[:] = before

        def prepared(own: dict[str, Any]) -> Any:
            return request(routine.stem, own, [own[name] for name in routine.written], options)

        arms = [(prepared(held), gpu, core.BlasKernel.fastest)]
        peers = held if len(self.gpus) == 1 else self._operands(routine, n, setting, "cuda")
        arms += [(prepared(peers), "cuda", core.BlasKernel.vendor)] * self._has_cublas
        times = _race(arms) if launched and agrees else []
        return Timing(*_bytes(routine, n, setting), kernel, agrees, *times)

    def sweep(
        self, routine: Routine, sweeps: Sequence[str], sizes: Sequence[int]
    ) -> Iterator[Cell]:
        for n in sizes:
            known: dict[Setting, Timing | None] = {}
            for sweep in sweeps:
                for label, setting in settings_of(routine, sweep).items():
                    if setting not in known:
                        known[setting] = self.measure(routine, n, setting)
                    yield Cell(sweep, label, n, known[setting])


def _options(routine: Routine, setting: Setting) -> dict[str, Any]:
    options: dict[str, Any] = {
        key: getattr(setting, key) for key in ("trans", "uplo", "diag") if routine.has(key)
    }
    if routine.stem == "scal" or (routine.level == 3 and routine.has("diag")):
        options["alpha"] = 0.99
    return options | _FACTORS.get(routine.stem, {})


def _bytes(routine: Routine, n: int, setting: Setting) -> tuple[int, int]:
    size = np.dtype(routine.dtype).itemsize
    moved = footprint = 0
    for name in routine.arrays:
        count = (
            n * (n + 1) // 2
            if name == routine.triangle
            else n * n
            if name.isupper() or routine.level == 1
            else n
        )
        moved += count * size * (2 if name in routine.written and routine.stem != "copy" else 1)
        # Memory moves in sectors of 32 bytes.
        footprint += count * (size if name.isupper() else min(32, size * setting.stride))
    return moved, footprint
