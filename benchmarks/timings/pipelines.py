"""Steps and a model on spectra that stay on the GPU."""

from functools import partial

import overtone as ot
from overtone._live.timing import race

from . import machine, traces
from .data import Floats, simulate
from .report import Figure, Report, duration, factor

_LINES = ("snv | savgol(11, deriv=1)", "snv | savgol(11, deriv=1) | emsc | autoscale")
_SHAPES = ((2000, 400), (50_000, 1000))
_COMPONENTS = 20
# Each device holds a fit within 1e-7 of the exact answer.
_TOLERANCE = 2e-7


def _fitted(line: str, device: str, X: Floats | ot.DeviceArray, y: Floats) -> ot.Pipeline:
    return ot.Pipeline(line, ot.models.PLS(_COMPONENTS), device=device).fit(X, y)


def _moved(ran: list[ot.KernelCall], X: Floats) -> str:
    traces.summary(ran)
    up = sum(call.bytes_to_device for call in ran) / X.nbytes
    return f"{up:.2f}, {sum(call.bytes_from_device for call in ran) / X.nbytes:.3f}"


def _fit(report: Report, line: str, X: Floats, y: Floats) -> None:
    arms = {device: partial(_fitted, line, device, X, y) for device in ("cpu", "cuda", "auto")}
    arms["handle"] = partial(_fitted, line, "cuda", ot.to_device(X, "cuda"), y)
    answers = {name: arm().predict(X) for name, arm in arms.items()}
    times = race(arms, 5)
    cells: dict[str, Figure | str] = {"Steps": line, "Shape": "{:,} x {:,}".format(*X.shape)}
    cells |= {name: duration(seconds) for name, seconds in times.items()}
    report.row(
        cells
        | {
            "Moved": _moved(traces.traced(arms["cuda"]), X),
            "With a handle": _moved(traces.traced(arms["handle"]), X),
            "Disagreement": report.disagreement(
                f"{line} on the GPU",
                [answers["cuda"], answers["handle"]],
                [answers["cpu"]] * 2,
                y,
                _TOLERANCE,
            ),
        }
    )


def _apply(report: Report, line: str, X: Floats, y: Floats) -> None:
    pipeline, handle = _fitted(line, "auto", X, y), ot.to_device(X, "cuda")
    arms = {
        "Predict": partial(pipeline.predict, X),
        "From a handle": partial(pipeline.predict, handle),
        "Transform": partial(pipeline.transform, X),
        "To a handle": partial(pipeline.transform_on_device, handle),
        "Copy": partial(ot.to_device, handle, "cuda"),
    }
    for name in ("From a handle", "To a handle", "Copy"):
        traces.summary(traces.traced(arms[name]))
    times = race(arms, 5)
    answers = [arms["From a handle"](), pipeline.model_.predict(arms["To a handle"]().to_numpy())]
    cells: dict[str, Figure | str] = {"Steps": line, "Shape": "{:,} x {:,}".format(*X.shape)}
    cells |= {name: duration(seconds) for name, seconds in times.items()}
    report.row(
        cells
        | {
            "In copies": factor(times["To a handle"] / times["Copy"]),
            "Disagreement": report.disagreement(
                f"applying {line} on the GPU", answers, [arms["Predict"]()] * 2, y, _TOLERANCE
            ),
        }
    )


def on_gpu(report: Report) -> None:
    machine.require_gpu()
    ot.cost_model(measure=True)
    sets = [simulate(*shape) for shape in _SHAPES]
    report.table(
        "Fitting a pipeline",
        f"With PLS of {_COMPONENTS} components. Bytes moved are up and down, in sizes of X.",
    )
    for X, y in sets:
        for line in _LINES:
            _fit(report, line, X, y)
    report.table("Applying a pipeline", "Arrays are on the CPU. The copy is of X, on the GPU.")
    for X, y in sets:
        for line in _LINES:
            _apply(report, line, X, y)
