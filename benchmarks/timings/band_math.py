"""Band math and cubes: against NumPy and numexpr, and against the GPU's own bandwidth."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

import overtone as ot

from . import machine, traces
from .clock import timed
from .data import soil_nitrogen
from .report import Figure, Report, duration, factor, gigabytes

_BEYOND_CACHE = 1 << 25
_NDVI = "(a - b) / (a + b)"
# For each, NumPy's fastest way: temporaries are reused, and counts are widened as they are read.
_EXPRESSIONS: dict[str, tuple[tuple[str, ...], Callable[[Any, Any], Any]]] = {
    _NDVI: (("float32", "float64", "uint16"), lambda a, b: _ratio(a, b)),
    "2.5 * (a - b) / (a + 2.4 * b + 1)": (
        ("float32", "float64"),
        lambda a, b: 2.5 * (a - b) / (a + 2.4 * b + 1),
    ),
    "where(a > b, a - b, 0)": (("float32",), lambda a, b: np.where(a > b, a - b, 0)),
    "sqrt(a * a + b * b)": (("float64",), lambda a, b: np.sqrt(a * a + b * b)),
    "-log10(a / b)": (("float32", "float64"), lambda a, b: -np.log10(a / b)),
    "sum((a - b) ** 2)": (("float64",), lambda a, b: ((a - b) ** 2).sum()),
    "a + b": (("float64",), np.add),
}


def _ratio(a: Any, b: Any) -> Any:
    real = a.dtype if a.dtype.kind == "f" else np.float64
    gap = np.subtract(a, b, dtype=real)
    return np.divide(gap, np.add(a, b, dtype=real), out=gap)


def _bands(dtype: str, size: int) -> dict[str, Any]:
    counts = np.random.default_rng(0).integers(1, 4096, (2, size), np.uint16)
    return {"a": counts[0].astype(dtype), "b": counts[1].astype(dtype)}


def _cases(size: int) -> Iterator[tuple[str, str, dict[str, Any]]]:
    for dtype in ("uint16", "float32", "float64"):
        bands = _bands(dtype, size)
        for text, (dtypes, _) in _EXPRESSIONS.items():
            if dtype in dtypes:
                yield text, dtype, bands


def _check(ours: Any, theirs: Any) -> None:
    if not np.allclose(ours, theirs, rtol=1e-5, atol=1e-6):
        raise RuntimeError("the answers differ")


def on_cpu(report: Report) -> None:
    import numexpr

    report.table("Band math on the CPU", f"{_BEYOND_CACHE:,} elements, into a new array.")
    for text, dtype, bands in _cases(_BEYOND_CACHE):
        with report.guard(f"{text} of {dtype}"):
            cells: dict[str, Figure | str] = {"Expression": text, "Type": dtype}
            plain = timed(partial(_EXPRESSIONS[text][1], *bands.values()), least=3)
            for count in sorted({1, machine.CORES}):
                numexpr.set_num_threads(count)
                with machine.threads(count):
                    ours = timed(partial(ot.bandmath, text, bands, device="cpu"), least=3)
                _check(ours.result, plain.result)
                peer = timed(partial(numexpr.evaluate, text, bands), least=3).seconds
                cells[f"{count} core(s)"] = duration(ours.seconds)
                if count == 1:
                    cells["Over NumPy"] = factor(plain.seconds / ours.seconds).at_least(factor(1.5))
                cells[f"Over numexpr on {count}"] = factor(peer / ours.seconds).at_least(factor(1))
            report.row(cells)


def on_gpu(report: Report) -> None:
    machine.require_gpu()
    size = 1 << 28
    report.table(
        "Band math on resident data",
        f"{size:,} elements. A call's bytes read and written, against a copy within the GPU.",
    )
    for text, dtype, bands in _cases(size):
        with report.guard(f"{text} of {dtype}"):
            handles = {name: ot.to_device(band, "cuda") for name, band in bands.items()}
            large = ot.bandmath("float64(a)", handles)
            copy = 2 * large.nbytes / timed(partial(ot.to_device, large, "cuda"), 0.05).seconds
            call = partial(ot.bandmath, text, handles, device="cuda")
            ours = timed(call, 0.05)
            expected = ot.bandmath(text, bands, device="cpu")
            _check(np.asarray(ours.result).ravel()[::97], np.ravel(expected)[::97])
            rate = (2 * handles["a"].nbytes + ours.result.nbytes) / ours.seconds
            report.row(
                {
                    "Expression": text,
                    "Type": dtype,
                    "Time": duration(ours.seconds),
                    "Rate": gigabytes(rate, "/s"),
                    "Copy": gigabytes(copy, "/s"),
                    "Share": factor(rate / copy).at_least(factor(0.8)),
                    "Trace": traces.summary(traces.traced(call)),
                }
            )


def in_chunks(report: Report) -> None:
    machine.require_gpu()
    report.table(
        "Chunked write-back",
        "From and to ordinary memory, against uploading all, computing, and one copy at the end.",
    )
    bands = _bands("float64", 1 << 26)
    for text in (_NDVI, "a + b, a - b, a * b, a / b"):

        def at_the_end(text: str = text) -> list[Any]:
            found = ot.bandmath(text, {name: ot.to_device(a, "cuda") for name, a in bands.items()})
            return [own.to_numpy() for own in (found if isinstance(found, tuple) else [found])]

        call = partial(ot.bandmath, text, bands, device="cuda")
        chunked, whole = timed(call, least=3), timed(at_the_end, least=3)
        if not np.array_equal(np.ravel(chunked.result), np.ravel(whole.result)):
            raise RuntimeError("the answers differ")
        report.row(
            {
                "Expression": text,
                "In chunks": duration(chunked.seconds),
                "At the end": duration(whole.seconds),
                "Gain": factor(whole.seconds / chunked.seconds).at_least(factor(1.3)),
                "Trace": traces.summary(traces.traced(call)),
            }
        )


def cubes(report: Report) -> None:
    report.table(
        "A linear model over a float32 cube in memory",
        "400 x 400 x 700, on one core, over the time of NumPy's sum of the cube.",
    )
    X, y = soil_nitrogen()
    cube = X.astype(np.float32)[np.arange(160_000) % len(X)].reshape(400, 400, -1)
    layouts = {"BIP": cube, "BIL": np.ascontiguousarray(cube.swapaxes(1, 2)).swapaxes(1, 2)}
    for steps in ("none", "usual"):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ot.OvertoneWarning)
            model = ot.calibrate(X, y, linear_only=True, preprocess=steps)
        for layout, values in layouts.items():
            with report.guard(f"{steps} on {layout}"), machine.threads(1):
                ours = timed(partial(model.predict_cube, values), least=3)
                _check(ours.result[0], model.predict(cube[0]))
                summing = timed(values.sum, least=3).seconds
                assessing = timed(partial(model.assess_cube, values)).seconds
                report.row(
                    {
                        "Branches": ", ".join(model.coefficients),
                        "Layout": layout,
                        "Values": duration(ours.seconds),
                        "Over the sum": factor(ours.seconds / summing).at_most(factor(3)),
                        "With intervals and flags": duration(assessing),
                    }
                )
