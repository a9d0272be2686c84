"""Every BLAS routine beside cuBLAS, in the cells of `overtone sweep blas`."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

from overtone._live.blas import Bench
from overtone._live.blas_cells import ROUTINES, SIZES, SWEEPS
from overtone._native import core

from . import machine
from .report import Figure, Report, duration, factor

Cells = Sequence[dict[str, Any]]
LARGEST = SIZES[-1]
# Its vector or matrix is the largest that one binding of NVIDIA's Vulkan driver holds.
LARGEST_BOUND = 16380


@cache
def _bench(dtype: str, gpu: str) -> tuple[Bench, float]:
    bench = Bench(dtype, LARGEST, gpu)
    return bench, bench.copy_bandwidth()


def _cells(name: str, gpu: str, sizes: Iterable[int], sweeps: Sequence[str] = SWEEPS) -> Cells:
    bench, copy_rate = _bench(ROUTINES[name].dtype, gpu)
    cache_bytes = core.gpu_bytes("cuda")[1]
    cells = [
        own.record(copy_rate, cache_bytes)
        for own in bench.sweep(ROUTINES[name], sweeps, list(sizes))
    ]
    if faults := [cell for cell in cells if cell["outcome"] not in ("timed", "too large")]:
        raise RuntimeError(f"{name}: {faults[0]}")
    return [cell for cell in cells if cell["outcome"] == "timed"]


def _share(value: float) -> Figure:
    return Figure(value, f"{value:.0%}")


def _by_size(
    report: Report, cells: Cells, goals: dict[int, float], spreads: dict[int, float], share: float
) -> None:
    for size, goal in goals.items():
        own = [cell for cell in cells if cell["size"] == size]
        times, ratios = ([cell[key] for cell in own] for key in ("seconds", "ratio"))
        least, spread = (
            _share(min(cell["share_of_copy"] for cell in own)),
            factor(max(times) / min(times)),
        )
        report.row(
            {
                "n": str(size),
                "Best": duration(min(times)),
                "Worst over best": spread.at_most(factor(spreads[size]))
                if size in spreads
                else spread,
                "Least share of copy": least.at_least(_share(share))
                if size == LARGEST and share
                else least,
                "Least ratio": factor(min(ratios)).at_least(factor(goal)),
                "Greatest ratio": factor(max(ratios)),
                "Fits L2": "yes" if all(cell["fits_l2"] for cell in own) else "no",
            }
        )


def on_cuda(report: Report, names: Sequence[str] | None) -> None:
    machine.require_gpu()
    report.table(
        "dtrmv on CUDA", f"Every cell. A copy moves {_bench('float64', 'cuda')[1] / 1e9:.0f} GB/s."
    )
    goals = {n: 8.0 if n >= 4096 else 5.0 if n >= 1024 else 1.0 for n in SIZES}
    _by_size(report, _cells("dtrmv", "cuda", SIZES), goals, {LARGEST: 1.25}, 0.85)
    report.table("The other routines on CUDA", "Ratios to cuBLAS, in every cell from n = 1024.")
    for name in ROUTINES:
        if name == "dtrmv" or (names and name not in names):
            continue
        with report.guard(name):
            cells = _cells(name, "cuda", (n for n in SIZES if n >= 1024))
            worst = min(cells, key=lambda cell: cell["ratio"])
            largest = factor(min(cell["ratio"] for cell in cells if cell["size"] == LARGEST))
            goal = {"dsymv": 1.5, "dtrsv": 2}.get(name)
            report.row(
                {
                    "Routine": name,
                    "Kernels": " and ".join(sorted({cell["kernel"] for cell in cells})),
                    "Least": factor(worst["ratio"]).at_least(factor(0.95)),
                    "Where": "{size}, {sweep} {setting}".format(**worst),
                    "Under 0.95x": f"{sum(cell['ratio'] < 0.95 for cell in cells)} of {len(cells)}",
                    "Greatest": factor(max(cell["ratio"] for cell in cells)),
                    "Least at the largest n": largest.at_least(factor(goal)) if goal else largest,
                }
            )


def on_webgpu(report: Report) -> None:
    machine.require_gpu()
    machine.require_gpu("webgpu")
    mode = "native float64" if core.has_whole_float64("webgpu") else "pairs of float32"
    report.table(f"dtrmv through WebGPU, in {mode}", "Every cell, beside cuBLAS on the same card.")
    sizes = [n for n in SIZES if n >= 4096]
    _by_size(
        report,
        _cells("dtrmv", "webgpu", sizes),
        dict.fromkeys(sizes, 3),
        dict.fromkeys(sizes, 1.5),
        0,
    )
    report.table(
        f"Bandwidth through WebGPU, in {mode}", f"At n = {LARGEST_BOUND}, the worse layout."
    )
    for name in ("dtrmv", "dgemv", "daxpy"):
        cells = _cells(name, "webgpu", [LARGEST_BOUND], ["stride" if name == "daxpy" else "layout"])
        least = _share(min(cell["share_of_copy"] for cell in cells))
        report.row({"Routine": name, "Share of copy": least.at_least(_share(0.6))})
