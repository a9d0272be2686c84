"""Every registered method that is no step or model, at its declaration's example settings."""

import inspect
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

import overtone as ot
from overtone._native import core

from . import machine, models, steps
from .clock import timed
from .data import simulate
from .report import Report, duration

_ROWS = 1000
# The declarations' examples are written for this many.
_CHANNELS = 100
_BUDGET = 0.03


def _inputs(info: dict[str, Any]) -> dict[str, Any]:
    X, y = simulate(_ROWS, _CHANNELS)
    if info["kind"] == "classifier":
        y = np.digitize(y, np.quantile(y, [1 / 3, 2 / 3])).astype(float)
    known = {
        "y": y,
        "primary": 0.02 + 1.1 * np.roll(X, 1, axis=1),
        "wavelengths": np.linspace(1100, 2500, _CHANNELS),
        "groups": np.arange(_ROWS) // 4,
        "sample_weight": np.ones(_ROWS),
    }
    needed = [
        field["name"] for field in info["inputs"] if field["required"] or field["name"] == "y"
    ]
    return {"X": X} | {name: known[name] for name in needed}


def _seconds(method: Callable[..., Any], inputs: dict[str, Any]) -> float:
    accepted = inspect.signature(method).parameters
    call = partial(method, **{name: value for name, value in inputs.items() if name in accepted})

    def finish() -> Any:
        result = call()
        return list(result) if isinstance(result, Iterator) else result

    return timed(finish, _BUDGET).seconds


def every_method(report: Report) -> None:
    report.table("Other methods", f"{_ROWS:,} x {_CHANNELS} on one core, called from Python.")
    for name in ot.methods():
        if core.method_info(name)["family"] in steps.FAMILIES + models.FAMILIES:
            continue
        with report.guard(name), machine.threads(1), warnings.catch_warnings():
            warnings.simplefilter("ignore", ot.OvertoneWarning)
            info = core.method_info(name)
            method, inputs = ot.create(name, **info["example"]), _inputs(info)
            fit = duration(_seconds(method.fit, inputs))
            operations = [operation["name"] for operation in info["operations"]]
            times = [f"{op} {duration(_seconds(getattr(method, op), inputs))}" for op in operations]
            report.row(
                {"Method": name, "Kind": info["kind"], "Fit": fit, "Operations": ", ".join(times)}
            )
