"""The sweep of band math over width, intensity, size and residence."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

import overtone as ot

from .._bandmath import compiled_operands
from .._native import core
from .timing import break_even, engaged, race

WIDTHS = ("uint8", "int32", "int64", "float64")
INTENSITIES = (1, 4, 16, 256)
POWERS = range(10, 27, 2)
# By which the library wants a GPU to be faster.
_MARGIN = 1.05
# A choice is right if its device is within this factor of the faster one.
RIGHT = 1.1

# Each uses the last value, so none can be skipped, and together they keep it within 0 to 255.
_CHAIN = ("x = {} - b", "x = max({}, 1)", "x = {} + a", "x = min({}, 99)")


@dataclass(frozen=True)
class Cell:
    """Times are in seconds. `cpu` and its `control` always read arrays on the host."""

    shape: str
    width: str
    operations: int
    size: int
    resident: bool
    cpu: float
    control: float
    # None if the GPU did not run.
    gpu: float | None
    # What asking for the CPU takes with these very operands.
    cpu_as_given: float
    agrees: bool | None
    chosen: str
    predicted_cpu: float
    predicted_gpu: float | None

    @property
    def gain(self) -> float | None:
        return self.cpu / self.gpu if self.gpu and self.agrees else None

    def loss(self, on_gpu: bool) -> float:
        """The time of that choice over the better one's."""
        assert self.gpu is not None
        return (self.gpu if on_gpu else self.cpu_as_given) / min(self.gpu, self.cpu_as_given)


def expression(shape: str, width: str, operations: int) -> str:
    if shape == "expand":
        return "a + b, a - b, a * b, max(a, b)"
    if shape == "reduce":
        return "sum(a * b)"
    if operations == 1:
        return f"{width}(max(a, b))"
    steps = (
        _CHAIN[k % 4].replace("x", f"x{k}", 1).format(f"x{k - 1}" if k else "a")
        for k in range(operations)
    )
    return f"{'; '.join(steps)}; {width}(x{operations - 1})"


def _same(first: Any, second: Any, rough: bool) -> bool:
    if isinstance(first, tuple):
        return all(_same(*pair, rough) for pair in zip(first, second, strict=True))
    if isinstance(first, np.floating):
        return math.isclose(first, second, rel_tol=1e-12)
    if rough and first.dtype == np.float64:
        return np.allclose(first, second, rtol=1e-11, atol=1e-11)
    return np.array_equal(first, second)


def _on_gpu(text: str, operands: dict[str, Any], expected: Any, gpu: str) -> bool | None:
    """Whether the GPU's whole output is as expected; None if it did not run."""
    try:
        with ot.trace() as calls:
            found = ot.bandmath(text, operands, device=gpu)
    except ot.DeviceError:
        return None
    return (
        _same(expected, found, not core.has_whole_float64(gpu))
        if engaged(calls, "band_math")
        else None
    )


def _cells(
    shape: str, width: str, text: str, hosted: Any, handles: Any, gpu: str
) -> Iterator[Cell]:
    def arm(operands: dict[str, Any], device: str) -> Any:
        return partial(ot.bandmath, text, operands, device=device)

    expected = arm(hosted, "cpu")()
    given = {False: hosted, True: handles}
    agrees = {key: own and _on_gpu(text, own, expected, gpu) for key, own in given.items()}
    del expected
    arms = {"cpu": arm(hosted, "cpu")}
    if agrees[False] is not None:
        arms["cold"] = arm(hosted, gpu)
    if agrees[True] is not None:
        arms |= {"resident": arm(handles, gpu), "fetched": arm(handles, "cpu")}
    passed_over = "cold" in arms and gpu != core.automatic_gpu()
    times = race(arms | {"control": arms["cpu"]})
    for resident, operands in given.items():
        # Beside another GPU that "auto" prefers, only the predictions show what it would do.
        with ot.trace() as calls:
            arm(operands or hosted, gpu if passed_over else "auto")()
        decision = next(call for call in calls if call.kernel == "band_math")
        gains = (
            _MARGIN * (decision.predicted_gpu_seconds or math.inf) < decision.predicted_cpu_seconds
        )
        yield Cell(
            shape=shape,
            width=width,
            operations=core.band_operations(text, compiled_operands(hosted)[0]),
            size=hosted["a"].size,
            resident=resident,
            cpu=times["cpu"],
            control=times["control"],
            gpu=times.get("resident" if resident else "cold"),
            cpu_as_given=times.get("fetched" if resident else "cpu", times["cpu"]),
            agrees=agrees[resident],
            chosen=(gpu if gains else "cpu") if passed_over else decision.device,
            predicted_cpu=decision.predicted_cpu_seconds,
            predicted_gpu=decision.predicted_gpu_seconds,
        )


def _handles(hosted: dict[str, Any], gpu: str) -> dict[str, Any] | None:
    try:
        return {name: ot.to_device(array, gpu) for name, array in hosted.items()}
    except ot.DeviceError:
        return None


def sweep(
    widths: Sequence[str], intensities: Sequence[int], powers: Sequence[int], gpu: str
) -> Iterator[Cell]:
    """Of `cell_count` cells."""
    works = [("map", operations) for operations in intensities] + [("expand", 4), ("reduce", 2)]
    counts = np.random.default_rng(0).integers(0, 100, (2, 1 << max(powers)), np.uint8)
    for width, power in itertools.product(widths, powers):
        hosted = {
            name: row[: 1 << power].astype(width) for name, row in zip("ab", counts, strict=True)
        }
        handles = _handles(hosted, gpu)
        for shape, operations in works:
            yield from _cells(
                shape, width, expression(shape, width, operations), hosted, handles, gpu
            )


def cell_count(widths: Sequence[str], intensities: Sequence[int], powers: Sequence[int]) -> int:
    return 2 * len(widths) * (len(intensities) + 2) * len(powers)


def series(cells: Sequence[Cell]) -> dict[tuple[str, str, int, bool], list[Cell]]:
    """By shape, width, operations and residence, each in order of size."""
    found: dict[tuple[str, str, int, bool], list[Cell]] = {}
    for cell in cells:
        found.setdefault((cell.shape, cell.width, cell.operations, cell.resident), []).append(cell)
    return found


def break_even_of(cells: Sequence[Cell]) -> float | None:
    return break_even([cell.size for cell in cells], [cell.gain for cell in cells])


def _score(rule: str, losses: Sequence[float]) -> dict[str, Any]:
    right = sum(loss <= RIGHT for loss in losses)
    return {"rule": rule, "cells": len(losses), "right": right, "worst": max(losses)}


def scores(cells: Sequence[Cell]) -> list[dict[str, Any]]:
    """Of the cost model, and of the threshold on elements that hindsight shows to be the best."""
    timed = [cell for cell in cells if cell.gain]
    if not timed:
        return []

    def threshold(least: int) -> dict[str, Any]:
        losses = [cell.loss(cell.resident or cell.size >= least) for cell in timed]
        return _score(f"GPU if resident, or from 2^{least.bit_length() - 1} elements", losses)

    best = max(map(threshold, sorted({cell.size for cell in timed})), key=lambda own: own["right"])
    return [_score("cost model", [cell.loss(cell.chosen != "cpu") for cell in timed]), best]


def noise(cells: Sequence[Cell]) -> dict[str, float]:
    """By what factor two timings of the same work on the CPU differ."""
    gaps = [max(cell.cpu, cell.control) / min(cell.cpu, cell.control) for cell in cells]
    return {"median": float(np.median(gaps)), "95%": float(np.quantile(gaps, 0.95))}
