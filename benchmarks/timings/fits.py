"""One fit and one cross-validation, where nothing is shared with other work."""

import time
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np

import overtone as ot

from . import jax_peer, machine, peers, traces
from .clock import Way, race, timed
from .data import Floats, Problem, simulated_problem
from .report import DEVICE_TOLERANCE, Report, Skipped, duration, factor, gigabytes

# Rows, channels and components.
_SHAPES = ((250, 50, 10), (80, 700, 10), (1000, 300, 15), (10_000, 300, 20), (500, 4200, 20))
_FOLDS = 10
# OpenBLAS's threads spin for up to about this long after a peer's last product.
_SETTLING_SECONDS = 0.15


def _fit(problem: Problem, device: str) -> Any:
    return ot.models.PLS(n_components=problem.components, device=device).fit(problem.X, problem.y)


def _predictions(problem: Problem, model: Any) -> Floats:
    return np.atleast_2d(model.predict(problem.X[: peers.COMPARED_ROWS]))


def _validate(problem: Problem, device: str) -> Floats:
    X, y, folds = problem.X, problem.y, problem.fold_ids
    result = ot.cross_validate(X, y, folds, problem.components, device=device, progress=False)
    return result.rmse[None, 1:]


def _compare(report: Report, threads: int, with_gpu: bool) -> None:
    device = "auto" if with_gpu else "cpu"
    names = [*peers.NAMES, jax_peer.NAME] if with_gpu else peers.NAMES

    def row(work: str, call: Callable[[], Any], answer: Floats, ways: Iterable[Way]) -> None:
        time.sleep(_SETTLING_SECONDS if threads > 1 else 0)
        seconds = timed(call, 0.2).seconds
        others = race(report, f"{work} of {problem.shape}", ways, answer, problem.y)
        report.row(
            {
                "Work": work,
                "Shape, components": f"{problem.shape}, {problem.components}",
                "overtone": duration(seconds),
                **others.cells(names),
                "Over the best peer": factor(others.least() / seconds).at_least(factor(1)),
                "Disagreement": others.disagreement,
            }
        )

    for rows, channels, components in _SHAPES:
        problem = simulated_problem(rows, channels, _FOLDS, components)
        with machine.threads(threads):
            fit = partial(_fit, problem, device)
            ways = [*peers.fit_ways(problem), *(jax_peer.fit_ways(problem) if with_gpu else [])]
            row("fit", fit, _predictions(problem, fit()), ways)

            validate = partial(_validate, problem, device)
            ways = list(peers.validation_ways(problem, threads))
            ways += jax_peer.validation_ways(problem) if with_gpu else []
            row(f"{_FOLDS} folds", validate, validate(), ways)


def on_one_core(report: Report) -> None:
    report.table(
        "One fit and one cross-validation on one core", "From NumPy arrays, through each API."
    )
    _compare(report, 1, with_gpu=False)


def on_all_cores(report: Report) -> None:
    if machine.CORES == 1:
        raise Skipped("it needs several cores")
    with_gpu = jax_peer.available()
    report.table(
        f"One fit and one cross-validation on {machine.CORES} cores",
        "A peer gives its threads to BLAS or to the folds, whichever is faster."
        + (" JAX has the GPU, and overtone chooses its device." if with_gpu else ""),
    )
    _compare(report, machine.CORES, with_gpu)


def large_fit(report: Report) -> None:
    machine.require_gpu()
    problem = simulated_problem(100_000, 2000, _FOLDS, 20)
    report.table(
        "One large fit on the GPU",
        f"{problem.components} components of {problem.shape} from ordinary memory, copies "
        f"included. The gain's target is for {machine.TARGET_CORES} cores. Only ikpls is timed "
        "beside it, as the other peers take many seconds.",
    )
    on_gpu = partial(_fit, problem, "cuda")
    gpu, cpu = timed(on_gpu, 1, warm=True), timed(partial(_fit, problem, "cpu"), 1.5, warm=True)
    runs = [traces.traced(on_gpu) for _ in range(5)]
    rates = [
        sum(c.bytes_to_device for c in ran) / sum(c.upload_seconds for c in ran) for ran in runs
    ]
    ours, reference = _predictions(problem, gpu.result), _predictions(problem, cpu.result)
    ways = [way for way in peers.fit_ways(problem) if way.peer == "ikpls"]
    ways += jax_peer.fit_ways(problem, both=True) if jax_peer.available() else []
    others = race(report, "the large fit", ways, ours, problem.y)
    report.row(
        {
            "GPU": duration(gpu.seconds),
            f"{machine.CORES} cores": duration(cpu.seconds),
            "Gain": factor(cpu.seconds / gpu.seconds).at_least(factor(3)),
            "Upload": gigabytes(float(np.median(rates)), "/s").at_least(gigabytes(30e9, "/s")),
            **others.cells(["ikpls", jax_peer.NAME]),
            "Disagreement with the CPU": report.disagreement(
                "the large fit", ours, reference, problem.y, DEVICE_TOLERANCE
            ),
            "With the peers": others.disagreement,
            "Trace": traces.summary(runs[0]),
        }
    )
