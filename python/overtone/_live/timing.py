"""Timing rivals side by side."""

import math
import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import overtone as ot

from .._call import KernelCall
from .._native import core

GPUS = ("cuda", "webgpu")
ROUNDS = 3
# A round repeats a short call for about this long.
_ROUND_SECONDS = 0.004


def clocked(call: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = call()
    return time.perf_counter() - start, result


def race(arms: Mapping[str, Callable[[], Any]], rounds: int = ROUNDS) -> dict[str, float]:
    """Each arm's median over the rounds, whose order alternates. The caller warms the arms up."""
    times: dict[str, list[float]] = {name: [] for name in arms}
    for turn in range(rounds):
        for name in reversed(list(arms)) if turn % 2 else arms:
            laps = [clocked(arms[name])[0]]
            while sum(laps) < _ROUND_SECONDS:
                laps.append(clocked(arms[name])[0])
            times[name].append(statistics.median(laps))
    return {name: statistics.median(own) for name, own in times.items()}


def engaged(calls: Sequence[KernelCall], kernel: str | None = None) -> bool:
    """Whether the trace shows a kernel launched on the GPU."""
    return any(
        call.device in GPUS and call.launches > 0 and kernel in (None, call.kernel)
        for call in calls
    )


def break_even(sizes: Sequence[float], gains: Sequence[float | None]) -> float | None:
    """The size from which the gain stays above one, interpolated in logarithms."""
    known = [(size, gain) for size, gain in zip(sizes, gains, strict=True) if gain]
    losing = [place for place, (_, gain) in enumerate(known) if gain <= 1]
    if not known or (losing and losing[-1] == len(known) - 1):
        return None
    if not losing:
        return known[0][0]
    (small, loss), (large, gain) = known[losing[-1] : losing[-1] + 2]
    return float(small * (large / small) ** (-math.log(loss) / math.log(gain / loss)))


def machine(device: str = "auto") -> dict[str, Any]:
    gpu = core.automatic_gpu() if device == "auto" else device
    found = {device.name: device for device in ot.devices()}
    return {
        "version": ot.__version__,
        "cpu": found["cpu"].description,
        "gpu": found[gpu].description,
        "device": gpu,
        "has_gpu": found[gpu].available,
    }
