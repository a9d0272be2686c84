"""Whether device="auto" takes the faster device for the engine's work, and what choosing costs."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

import overtone as ot
from overtone._live.offload import RIGHT
from overtone._live.timing import race
from overtone._native import core

from . import machine, traces
from .data import simulate
from .report import Figure, Report, duration, factor

Shape = tuple[int, int]
# The counts of operations were tuned on other shapes than these.
SHAPES = ((90, 720), (260, 230), (700, 760), (2000, 310), (4800, 580), (17000, 440))


def _works(rows: int, channels: int) -> Iterator[tuple[str, Callable[[str], Any]]]:
    X, y = simulate(rows, channels)
    masks = np.random.default_rng(0).random((3000, channels)) < 0.5

    def method(name: str, device: str, **parameters: Any) -> Any:
        return ot.create(name, device=device, **parameters)

    yield "one fit", lambda device: method("pls", device, n_components=12).fit(X, y)
    yield "10 folds", lambda device: ot.cross_validate(X, y, 10, 12, device=device)
    for count in (12, 200, 3000):
        score = partial(ot.score_subsets, X, y, masks[:count], 5, 12)
        yield f"{count} subsets", lambda device, score=score: score(device=device)
    line = "snv | savgol(11, deriv=1) | autoscale"
    yield "pipeline", lambda device: ot.Pipeline(line, ot.models.PLS(12), device=device).fit(X, y)
    yield "PCA", lambda device: method("pca", device, n_components=12).fit(X)
    yield "bagging", lambda device: method("bagging_pls", device, n_components=8).fit(X, y)
    yield "intervals", lambda device: method("bipls_select", device).fit(X, y)
    if rows < 10_000:
        yield "kernel PLS", lambda device: method("kernel_pls_rbf", device).fit(X, y)
        local = partial(method, "lw_pls", n_components=8)
        yield "local PLS", lambda device: local(device).fit(X, y).predict(X[:60])


def engine_choices(report: Report, shapes: tuple[Shape, ...] = SHAPES) -> None:
    machine.require_gpu()
    ot.cost_model(measure=True)
    report.table("The choice of device for the engine", "Medians of three alternating rounds.")
    losses = []
    for shape in shapes:
        for name, work in _works(*shape):
            with report.guard(f"{name} at {shape}"), warnings.catch_warnings():
                warnings.simplefilter("ignore")
                arms = {device: partial(work, device) for device in ("cuda", "cpu", "auto")}
                ran = {device: traces.traced(arm) for device, arm in arms.items()}
                traces.summary(ran["cuda"])
                places = {call.device for call in ran["auto"]}
                times = race(arms)
                # Where auto took one device throughout, it is that arm, and timing it adds noise.
                chosen = places.pop() if len(places) == 1 else "auto"
                losses.append(times[chosen] / min(times["cpu"], times["cuda"]))
                cells: dict[str, Figure | str] = {"Work": name, "Shape": "{} x {}".format(*shape)}
                for device in ("cpu", "cuda"):
                    predicted = sum(call.predicted_seconds for call in ran[device])
                    kernels = sum(call.actual_seconds for call in traces.traced(arms[device]))
                    cells[device] = duration(times[device])
                    cells[f"{device} kernels"] = duration(kernels)
                    cells[f"{device} predicted"] = duration(predicted)
                cells |= {"auto": duration(times["auto"]), "Chosen": chosen.replace("auto", "both")}
                report.row(cells | {"Loss": factor(losses[-1])})
    report.table("The score of those choices", f"Right means within {RIGHT - 1:.0%} of the faster.")
    right = float(np.mean(np.array(losses) <= RIGHT))
    report.row(
        {
            "Cells": str(len(losses)),
            "Right": Figure(right, f"{right:.1%}").at_least(Figure(0.97, "97%")),
            "Worst": factor(max(losses)).at_most(factor(1.5)),
        }
    )


def decision_cost(report: Report) -> None:
    report.table("The cost of a decision", "The mean of 100,000, within the library.")
    for name, operations in {"Small work": 1e4, "Large work": 1e13}.items():
        core.decision_seconds(operations)
        taken = duration(core.decision_seconds(operations))
        report.row({"Work": name, "Time": taken.at_most(duration(2e-6))})
