"""Whether each method gains from a GPU."""

import signal
import statistics
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

import overtone as ot

from .._arrays import Floats
from .._call import forced_device
from .._native import core
from .timing import GPUS, ROUNDS, break_even, clocked, engaged
from .workloads import workload

SIZES = ((250, 50), (2000, 400), (20000, 1000))
BENEFITS, MARGINAL = 1.4, 1.2
# Without a GPU, the ratio of shorter times than this says nothing.
PROXY_FLOOR = 1e-3
# In standard deviations of the CPU's results.
TOLERANCE = 1e-5
# Slower calls than this are timed once.
_REPEATED_BELOW = 0.1


class _OverTimeError(Exception):
    pass


@contextmanager
def _time_limit(seconds: float) -> Iterator[None]:
    """The library polls for signals, so this cancels it as Ctrl-C would."""

    def interrupt(*_: object) -> None:
        raise _OverTimeError

    before = signal.signal(signal.SIGALRM, interrupt)
    signal.setitimer(signal.ITIMER_REAL, min(max(seconds, 1e-6), 1e8))
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)


@dataclass(frozen=True)
class _Arm:
    seconds: float
    result: Floats
    on_gpu: bool


def _timed(work: Callable[[], Floats], device: str, limit: float) -> _Arm | None:
    """None if a call passes the limit."""
    try:
        with forced_device(device):
            with _time_limit(limit), ot.trace() as calls:
                first, result = clocked(work)
            # A GPU's first call may load code, so it never counts.
            repeats = ROUNDS if first < _REPEATED_BELOW else int(engaged(calls))
            times = [clocked(work)[0] for _ in range(repeats)]
    except _OverTimeError:
        return None
    return _Arm(statistics.median(times or [first]), result, engaged(calls))


def _disagreement(own: _Arm | None, cpu: _Arm | None) -> float | None:
    if own is None or cpu is None:
        return None
    if own.result.shape != cpu.result.shape:
        return float(np.finfo(float).max)
    scale = np.nanstd(cpu.result) or np.nanmax(np.abs(cpu.result)) or 1
    return float(np.nanmax(np.abs(own.result - cpu.result)) / scale)


def _at_size(name: str, size: tuple[int, int], devices: Sequence[str], limit: float) -> Any:
    # An example is written for 100 channels, and may not suit others.
    for example in (True, False):
        try:
            work = workload(name, *size, example)
            arms = {device: _timed(work, device, limit) for device in devices}
            break
        except (ValueError, TypeError, MemoryError, ot.DeviceError) as error:
            refusal = str(error)
    else:
        return {"rows": size[0], "channels": size[1], "refusal": refusal}
    cpu, gpu = arms.get("cpu"), next((arms[own] for own in GPUS if own in arms), None)
    gpu = gpu if gpu and gpu.on_gpu else None
    return {
        "rows": size[0],
        "channels": size[1],
        "settings": "example" if example else "defaults",
        "scalar": (scalar := arms.get("scalar")) and scalar.seconds,
        "cpu": cpu and cpu.seconds,
        "gpu": gpu and gpu.seconds,
        "over_limit": [device for device, arm in arms.items() if arm is None],
        "scalar_disagreement": _disagreement(scalar, cpu),
        "gpu_disagreement": _disagreement(gpu, cpu),
    }


def gain_of(timing: dict[str, Any], proxy: bool) -> float | None:
    """None unless both arms finished and agree."""
    rival = "scalar" if proxy else "gpu"
    gap = timing.get(f"{rival}_disagreement")
    if gap is None or not gap <= TOLERANCE:
        return None
    if proxy:
        return timing["scalar"] / timing["cpu"] if timing["scalar"] >= PROXY_FLOOR else None
    return float(timing["cpu"] / timing["gpu"])


def judged(timings: Sequence[dict[str, Any]], proxy: bool) -> dict[str, Any]:
    gains = [gain_of(timing, proxy) for timing in timings]
    known = [gain for gain in gains if gain]
    best = max(known, default=None)
    verdict = "not applicable"
    if best and best >= MARGINAL:
        verdict = "benefits" if best >= BENEFITS else "marginal"
    sizes = [timing["rows"] * timing["channels"] for timing in timings]
    return {
        "gain": best,
        "grows": known[-1] > 1.1 * known[0] if len(known) > 1 else None,
        "break_even": None if proxy else break_even(sizes, gains),
        "verdict": verdict,
        "timings": [own | {"gain": gain} for own, gain in zip(timings, gains, strict=True)],
    }


def diagnose(name: str, sizes: Sequence[tuple[int, int]], gpu: str | None, limit: float) -> Any:
    """An arm is left out of a size at which, growing with the data, it would pass the limit."""
    info = core.method_info(name)
    can_move = any(parameter["name"] == "device" for parameter in info["parameters"])
    devices = ["cpu", "scalar", *([gpu] if can_move and gpu else [])]
    timings: list[dict[str, Any]] = []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for place, size in enumerate(sizes):
            last = timings[-1] if timings else {}
            devices = [device for device in devices if device not in last.get("over_limit", [])]
            growth = np.prod(size) / np.prod(sizes[place - 1])
            if "scalar" in devices and (last.get("scalar") or 0) * growth > limit:
                devices.remove("scalar")
            if "cpu" not in devices or (len(devices) == 1 and place > 1):
                break
            timings.append(_at_size(name, size, devices, limit))
    return {"method": name, "family": info["family"]} | judged(timings, gpu is None)
