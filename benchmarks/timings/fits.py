"""One fit and one cross-validation, where nothing is shared with other work."""

import time
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np

import overtone as ot

from . import machine, peers, traces
from .clock import Way, race, timed
from .data import Floats, Problem, simulated_problem
from .report import DEVICE_TOLERANCE, Report, Skipped, duration, factor, gigabytes

# Rows, channels and components.
SHAPES = ((250, 50, 10), (80, 700, 10), (1000, 300, 15), (10_000, 300, 20), (500, 4200, 20))
FOLDS = 10
LARGE_SHAPE = (100_000, 2000, FOLDS, 20)
# OpenBLAS's threads spin for up to about this long after a peer's last product.
_SETTLING_SECONDS = 0.15


def fit(problem: Problem, device: str) -> Any:
    return ot.models.PLS(n_components=problem.components, device=device).fit(problem.X, problem.y)


def predictions(problem: Problem, model: Any) -> Floats:
    return np.asarray(model.predict(problem.X[: peers.COMPARED_ROWS]))[None]


def validate(problem: Problem, device: str) -> Floats:
    X, y, folds = problem.X, problem.y, problem.fold_ids
    result = ot.cross_validate(X, y, folds, problem.components, device=device, progress=False)
    return result.rmse[None, 1:]


def _compare(report: Report, threads: int) -> None:
    def row(work: str, call: Callable[[], Any], answer: Floats, ways: Iterable[Way]) -> None:
        time.sleep(_SETTLING_SECONDS if threads > 1 else 0)
        seconds = timed(call, 0.2).seconds
        others = race(report, f"{work} of {problem.shape}", ways, answer, problem.y)
        report.row(
            {
                "Work": work,
                "Shape, components": f"{problem.shape}, {problem.components}",
                "overtone": duration(seconds),
                **others.cells(peers.NAMES),
                "Over the best peer": others.lead(seconds, 1),
                "Disagreement": others.disagreement,
            }
        )

    for rows, channels, components in SHAPES:
        problem = simulated_problem(rows, channels, FOLDS, components)
        with machine.threads(threads):
            call = partial(fit, problem, "cpu")
            row("fit", call, predictions(problem, call()), peers.fit_ways(problem))
            call = partial(validate, problem, "cpu")
            row(f"{FOLDS} folds", call, call(), peers.validation_ways(problem, threads))


def on_one_core(report: Report) -> None:
    report.table(
        "One fit and one cross-validation on one core", "From NumPy arrays, through each API."
    )
    _compare(report, 1)


def on_all_cores(report: Report) -> None:
    if machine.CORES == 1:
        raise Skipped("it needs several cores")
    report.table(
        f"One fit and one cross-validation on {machine.CORES} cores",
        "A peer gives its threads to BLAS or to the folds, whichever is faster.",
    )
    _compare(report, machine.CORES)


def large_fit(report: Report) -> None:
    machine.require_gpu()
    problem = simulated_problem(*LARGE_SHAPE)
    report.table(
        "One large fit on the GPU",
        f"{problem.components} components of {problem.shape} from ordinary memory, copies "
        f"included. The gain's target is for {machine.TARGET_CORES} cores. Only ikpls is timed "
        "beside it, as the other peers take many seconds.",
    )
    on_gpu = partial(fit, problem, "cuda")
    gpu, cpu = timed(on_gpu, 1, warm=True), timed(partial(fit, problem, "cpu"), 1, warm=True)
    runs = [traces.traced(on_gpu) for _ in range(5)]
    rates = [
        sum(c.bytes_to_device for c in ran) / sum(c.upload_seconds for c in ran) for ran in runs
    ]
    ours, reference = predictions(problem, gpu.result), predictions(problem, cpu.result)
    ways = [way for way in peers.fit_ways(problem) if way.peer == "ikpls"]
    others = race(report, "the large fit", ways, ours, problem.y)
    report.row(
        {
            "GPU": duration(gpu.seconds),
            f"{machine.CORES} cores": duration(cpu.seconds),
            "Gain": factor(cpu.seconds / gpu.seconds).at_least(factor(3)),
            "Upload": gigabytes(float(np.median(rates)), "/s").at_least(gigabytes(30e9, "/s")),
            **others.cells(["ikpls"]),
            "Disagreement with the CPU": report.disagreement(
                "the large fit", ours, reference, problem.y, DEVICE_TOLERANCE
            ),
            "With ikpls": others.disagreement,
            "Trace": traces.summary(runs[0]),
        }
    )
