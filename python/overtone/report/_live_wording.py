"""The tables of the sweep and the diagnosis, for a terminal and for a page."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from .._live import offload
from .._live.diagnosis import TOLERANCE
from .._live.timing import GPUS
from ._wording import duration, number

NOT_ENGAGED = "NOT-ENGAGED"


class Table(NamedTuple):
    title: str
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]


def ratio(gain: float | None) -> str:
    return "" if gain is None else f"{number(gain, 2 if gain < 10 else 3)}x"


def machine_lines(machine: dict[str, Any]) -> list[str]:
    return [f"CPU: {machine['cpu']}", f"GPU: {machine['gpu']}"]


def work_name(shape: str, operations: int) -> str:
    names = {"expand": "4 outputs", "reduce": "reduction"}
    return names.get(shape, f"{operations} operation{'s' * (operations > 1)}")


def _outcome(cell: offload.Cell) -> str:
    return NOT_ENGAGED if cell.gpu is None else ratio(cell.gain) or "WRONG"


def _break_even(cells: Sequence[offload.Cell]) -> str:
    if all(cell.gpu is None for cell in cells):
        return NOT_ENGAGED
    size = offload.break_even_of(cells)
    if size is None:
        return "never"
    return f"2^{math.log2(size):.1f}" if size > cells[0].size else "always"


def sweep_summary(cells: Sequence[offload.Cell]) -> list[Table]:
    lines = offload.series(cells)
    widths = list(dict.fromkeys(cell.width for cell in cells))
    works = list(dict.fromkeys((cell.shape, cell.operations) for cell in cells))
    tables = [
        Table(
            f"Break-even size in elements, {'resident' if resident else 'cold'}",
            ["Work", *widths],
            [
                [work_name(shape, count)]
                + [_break_even(lines.get((shape, own, count, resident), [])) for own in widths]
                for shape, count in works
            ],
        )
        for resident in (False, True)
    ]
    rows = [
        [own["rule"], f"{own['right']} of {own['cells']}", ratio(own["worst"])]
        for own in offload.scores(cells)
    ]
    headers = ["Rule", "Within 10% of the faster device", "Worst"]
    return [*tables, Table("Choosing the device", headers, rows)] if rows else tables


def sweep_cells(cells: Sequence[offload.Cell]) -> Table:
    headers = ["Width", "Work", "Size", "Data", "CPU", "Control", "GPU", "GPU's gain", "auto"]
    rows = [
        [
            cell.width,
            work_name(cell.shape, cell.operations),
            f"2^{cell.size.bit_length() - 1}",
            "resident" if cell.resident else "cold",
            *map(duration, (cell.cpu, cell.control, cell.gpu)),
            _outcome(cell),
            cell.chosen,
        ]
        for line in offload.series(cells).values()
        for cell in line
    ]
    return Table("Every cell", headers, rows)


def noise_line(cells: Sequence[offload.Cell]) -> str:
    noise = offload.noise(cells)
    return (
        f"Noise: two timings of the CPU differ by {noise['median'] - 1:.1%} in the median cell, "
        f"and by up to {noise['95%'] - 1:.0%} in 19 of 20."
    )


def _time_of(timing: dict[str, Any], arm: str) -> str:
    if set(GPUS if arm == "gpu" else [arm]) & set(timing.get("over_limit", [])):
        return "over the limit"
    return duration(timing.get(arm))


def _agreement(timing: dict[str, Any]) -> str:
    if "refusal" in timing:
        return "refused"
    gaps = [timing[key] for key in ("scalar_disagreement", "gpu_disagreement")]
    worst = max((gap for gap in gaps if gap is not None), default=None)
    return "" if worst is None else f"{worst:.0e}" + ("" if worst <= TOLERANCE else " DIFFER")


def diagnosis_table(methods: Sequence[dict[str, Any]], proxy: bool) -> Table:
    gain, verdict = ("Proxy", "Verdict (proxy)") if proxy else ("Gain", "Verdict")
    headers = ["Method", "Size", "Scalar", "CPU", "GPU", gain, "Disagreement", "Grows"]
    rows = []
    for method in methods:
        even = method["break_even"]
        summary = [
            {True: "yes", False: "no", None: ""}[method["grows"]],
            "" if even is None else f"{float(f'{even:.2g}'):,.0f} values",
            method["verdict"],
        ]
        for place, timing in enumerate(method["timings"]):
            rows.append(
                [
                    "" if place else method["method"],
                    f"{timing['rows']:,} x {timing['channels']:,}",
                    _time_of(timing, "scalar"),
                    _time_of(timing, "cpu"),
                    _time_of(timing, "gpu") or ("" if proxy else NOT_ENGAGED),
                    ratio(timing["gain"]),
                    _agreement(timing),
                    *(["", "", ""] if place else summary),
                ]
            )
    return Table("Every method", [*headers, "Break-even", verdict], rows)


def family_table(methods: Sequence[dict[str, Any]], proxy: bool) -> Table:
    rows = []
    for family in [*sorted({method["family"] for method in methods}), "all"]:
        own = [method for method in methods if family in (method["family"], "all")]
        verdicts = [method["verdict"] for method in own]
        counts = [verdicts.count(word) for word in ("benefits", "marginal", "not applicable")]
        doubled = sum((method["gain"] or 0) >= 2 for method in own)
        rows.append([family, *map(str, (*counts, doubled))])
    title = "Verdicts by the proxy" if proxy else "Verdicts"
    return Table(title, ["Family", "Benefits", "Marginal", "Not applicable", "Gain 2x"], rows)


def diagnosis_lead(proxy: bool) -> str:
    measure = (
        "No GPU ran. The figures are a proxy: the tuned CPU path's gain over plain loops, where "
        "those take at least 1 ms. It is no measure of a GPU."
        if proxy
        else "The gain is the tuned CPU path's time over the GPU's, with copies."
    )
    return f"{measure} A method benefits from 1.4x at some size, and is marginal from 1.2x."
