"""Every model, diagnostic and transfer: against its peers on one core, and on a GPU."""

import io
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import redirect_stdout
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

import overtone as ot
from overtone._native import core

from . import machine, traces
from .clock import timed
from .model_cases import Case, Task, cases
from .report import Figure, Report, duration, factor

FAMILIES = ("models", "diagnostics", "transfer")
SHAPES = ((250, 50), (2000, 700))
_BUDGET = 0.1


def _chosen(names: Sequence[str] | None) -> Iterator[tuple[str, Case]]:
    known = cases()
    for name in names or ot.methods():
        if core.method_info(name)["family"] in FAMILIES:
            own = {key: case for key, case in known.items() if key.split()[0] == name}
            yield from (own or {name: Case()}).items()


def _fit_and_apply(method: Any, task: Task) -> Any:
    second = {"classifier": "labels", "transfer": "primary"}.get(method._info["kind"], "y")
    method.fit(task.X, getattr(task, second))
    if not method._info["operations"]:
        return method
    operations = ("predict", "statistic", "transform")
    return getattr(method, next(name for name in operations if hasattr(method, name)))(task.new)


def _work(key: str, case: Case, parameters: Any, task: Task, device: str) -> Callable[[], Any]:
    method = ot.create(key.split()[0], **(parameters(task) if callable(parameters) else parameters))
    if hasattr(method, "device"):
        method.set_params(device=device)
    return partial(case.work or _fit_and_apply, method, task)


def _gap(ours: Any, theirs: Any, tolerance: float) -> float:
    ours, theirs = (np.asarray(result, dtype=float).ravel() for result in (ours, theirs))
    gap = float(np.abs(theirs - ours).max() / (ours.std() or np.abs(ours).max() or 1))
    if not gap <= tolerance:
        raise ArithmeticError(f"it disagrees by {gap:.1e}")
    return gap


def _race(report: Report, key: str, case: Case, task: Task) -> dict[str, Figure | str]:
    ours = timed(_work(key, case, case.parameters, task, "cpu"), _BUDGET, least=3)
    laps = []
    for peer in (peer for peer in case.peers if machine.installed(peer.package)):
        own = replace(task, X=task.X[: peer.most_rows], y=task.y[: peer.most_rows])
        fewer = f", on {len(own.y)} rows" if len(own.y) < len(task.y) else ""
        with report.guard(f"{key} of {peer.package}"):
            with redirect_stdout(io.StringIO()):
                run = timed(peer.prepare(own), _BUDGET, least=3)
            laps.append(
                (run.seconds, peer.package + ("*" if peer.tolerance is None else "") + fewer)
            )
            if peer.tolerance is not None:
                _gap(ours.result, run.result, peer.tolerance)
    if not laps:
        return {"Time": duration(ours.seconds), "Fastest peer": "none", "Lead": ""}
    seconds, package = min(laps)
    return {
        "Time": duration(ours.seconds),
        "Fastest peer": Figure(seconds, f"{duration(seconds)} ({package})"),
        "Lead": factor(seconds / ours.seconds).at_least(factor(case.lead)),
    }


def on_one_core(report: Report, names: Sequence[str] | None) -> None:
    for rows, channels in SHAPES:
        report.table(
            f"Models on {rows:,} x {channels}",
            "One core, called from Python: a fit, and its use on 100 new spectra. A peer marked * "
            "draws other random numbers or runs another algorithm, so only its time is compared.",
        )
        task = Task.of(rows, channels)
        for key, case in _chosen(names):
            with report.guard(key), machine.threads(1), warnings.catch_warnings():
                warnings.simplefilter("ignore")
                report.row({"Method": key} | _race(report, key, case, task))


def on_gpu(report: Report, names: Sequence[str] | None) -> None:
    machine.require_gpu()
    report.table(
        "Models on the GPU",
        "A fit and its use on new spectra, from ordinary memory, copies included. The gain's "
        f"target is for {machine.TARGET_CORES} cores.",
    )
    task = None
    large = [(key, case, case.large) for key, case in _chosen(names) if case.large]
    for key, case, size in sorted(large, key=lambda entry: (entry[2].rows, entry[2].channels)):
        with report.guard(f"{key} on the GPU"), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            shape = size.rows, size.channels, size.new_rows
            if task is None or (*task.X.shape, len(task.new)) != shape:
                task = Task.of(*shape)
            work = partial(_work, key, case, size.parameters or case.parameters, task)
            gpu, cpu = timed(work("cuda"), 0.5, warm=True), timed(work("cpu"), 0.5)
            gap = _gap(cpu.result, gpu.result, size.tolerance)
            report.row(
                {
                    "Method": key,
                    "Size": "{:,} x {:,}, {:,} new".format(*shape),
                    "GPU": duration(gpu.seconds),
                    f"{machine.CORES} cores": duration(cpu.seconds),
                    "Gain": factor(cpu.seconds / gpu.seconds).at_least(factor(3)),
                    "Auto": duration(timed(work("auto"), 0.2).seconds),
                    "Disagreement": Figure(gap, f"{gap:.0e}"),
                    "Trace": traces.summary(traces.traced(work("cuda"))),
                }
            )
