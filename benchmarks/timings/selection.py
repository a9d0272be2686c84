"""Max-min selection from many spectra: time and memory, and the CPU beside the GPU."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any

import numpy as np

import overtone as ot

from . import machine, traces
from .clock import timed
from .data import Floats, simulate
from .report import Figure, Report, Skipped, duration, factor, gigabytes

_ROWS = (10_000, 50_000)
_CHANNELS = 700
_METHODS = ("split_kennard_stone", "split_spxy", "split_duplex")
# With fewer cores, all the pairs of the larger set of noise would take minutes.
_CORES_FOR_NOISE = 8

Cells = dict[str, Figure | str]


def _data(kind: str, rows: int) -> tuple[Floats, Floats]:
    if kind == "spectra":
        return simulate(rows, _CHANNELS)
    random = np.random.default_rng(0)
    return random.standard_normal((rows, _CHANNELS)), random.standard_normal(rows)


def _picks(name: str, X: Floats, y: Floats, device: str) -> Any:
    splitter = ot.create(name, device=device)
    if hasattr(splitter, "selection_order"):
        return splitter.selection_order(X, y)
    return next(splitter.split(X, y))[1]


def _resident(field: str) -> int:
    size = machine.system_field("/proc/self/status", field)
    if size is None:
        raise Skipped("it needs Linux, to read the peak of memory")
    return 1024 * int(size.split()[0])


def _on_cpu(kind: str, rows: int) -> list[tuple[float, int, Any]]:
    """In a fresh process: each method's seconds, the peak of memory so far, and its picks."""
    before = _resident("VmRSS")
    X, y = _data(kind, rows)
    outcomes = []
    for name in _METHODS:
        run = timed(partial(_picks, name, X, y, "cpu"))
        outcomes.append((run.seconds, _resident("VmHWM") - before, run.result))
    return outcomes


def _on_gpu(name: str, X: Floats, y: Floats, expected: Any) -> Cells:
    cells: Cells = {}
    for device, title in ("cuda", "GPU"), ("auto", "auto"):
        work = partial(_picks, name, X, y, device)
        ran = traces.traced(work)
        run = timed(work)
        if not np.array_equal(run.result, expected):
            raise ArithmeticError(f"the picks on device {device} differ from the CPU's")
        cells[title] = duration(run.seconds)
        if device == "cuda":
            trace = traces.summary(ran)
    return cells | {"auto chose": ran[-1].device, "Picks": "equal", "Trace of the GPU": trace}


def max_min_selection(report: Report) -> None:
    gpu = machine.has_gpu()
    report.table(
        "Max-min selection",
        f"{_CHANNELS} channels, with a quarter of the rows left for testing. No few directions "
        "describe white noise, so there every pair takes a whole dot product. The peak is that of "
        "the data and the methods so far, on the CPU." + ("" if gpu else " There is no GPU."),
    )
    for kind in "spectra", "white noise":
        for rows in _ROWS if kind == "spectra" or machine.CORES >= _CORES_FOR_NOISE else _ROWS[:1]:
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as child:
                outcomes = child.submit(_on_cpu, kind, rows).result()
            data = _data(kind, rows) if gpu else None
            for name, (seconds, peak, picks) in zip(_METHODS, outcomes, strict=True):
                cells: Cells = {
                    "Data": f"{kind}, {rows:,} rows",
                    "Method": name,
                    "Peak memory": gigabytes(peak),
                    "Over the data": factor(peak / (8 * rows * _CHANNELS)).at_most(factor(3)),
                    f"{machine.CORES} cores": duration(seconds),
                }
                with report.guard(f"{name} on {kind}, {rows:,} rows"):
                    report.row(cells | (_on_gpu(name, *data, picks) if data else {}))
