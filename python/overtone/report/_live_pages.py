"""The pages of the sweep and the diagnosis."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .._live import offload
from ._axes import Axis, linear, named
from ._chart import Chart
from ._document import write_page
from ._figures import figure
from ._live_wording import (
    Table,
    diagnosis_lead,
    diagnosis_table,
    family_table,
    machine_lines,
    noise_line,
    ratio,
    sweep_cells,
    sweep_summary,
    work_name,
)
from ._markup import Markup, table, tag

LINE_STYLES = ("plain", "own", "fresh", "test", "suspect", "bias", "violet", "teal")


def table_section(own: Table) -> Markup:
    return tag("section", tag("h2", own.title), table("timings", own.headers, own.rows))


def live_header(kicker: str, title: str, lead: str, machine: dict[str, Any]) -> Markup:
    return tag(
        f"header.{'good' if machine['has_gpu'] else 'rough'}",
        tag("p.kicker", tag("b", "overtone"), f" {machine['version']} · {kicker}"),
        tag("h1", title),
        tag("p.lead", lead),
        *(tag("p.note", line) for line in machine_lines(machine)),
    )


def gain_axis(title: str, gains: Sequence[float]) -> Axis:
    """Of the gains' logarithms."""
    low, high = math.log10(min(*gains, 0.9)) - 0.1, math.log10(max(*gains, 1.5)) + 0.1
    factors = (1, 2, 5) if high - low < 2.5 else (1,)
    marks = [factor * 10.0**power for power in range(-4, 6) for factor in factors]
    ticks = [(math.log10(mark), f"{mark:g}x") for mark in marks if low <= math.log10(mark) <= high]
    return Axis(title, low, high, ticks)


def _sweep_chart(lines: Mapping[str, Sequence[offload.Cell]], title: str) -> Markup:
    cells = [cell for line in lines.values() for cell in line]
    sizes = linear("Elements, as a power of two", np.log2([c.size for c in cells]), whole=True)
    chart = Chart(sizes, gain_axis(title, [cell.gain or 1 for cell in cells]))
    chart.horizontal(0)
    for place, (name, line) in enumerate(lines.items()):
        if timed := [(cell.size, cell.gain) for cell in line if cell.gain]:
            x, y = np.transpose(timed)
            chart.line(LINE_STYLES[place % len(LINE_STYLES)], name, np.log2(x), np.log10(y))
    return chart.markup("tall", title)


def write_sweep_page(path: Path, cells: Sequence[offload.Cell], machine: dict[str, Any]) -> None:
    charts = []
    for width in dict.fromkeys(cell.width for cell in cells if cell.gain):
        pair = [
            _sweep_chart(
                {
                    work_name(shape, count): line
                    for (shape, own, count, held), line in offload.series(cells).items()
                    if (own, held) == (width, resident)
                },
                f"The GPU's gain, {'resident' if resident else 'cold'}",
            )
            for resident in sorted({cell.resident for cell in cells})
        ]
        caption = "Above the dashed line the GPU is faster than the CPU is on data of its own."
        charts.append(figure(width, caption, tag("div.pair", *pair)))
    title = "Where the GPU pays" if charts else "No GPU ran, so there are no ratios"
    parts = [
        live_header("offload sweep", title, noise_line(cells), machine),
        *map(table_section, sweep_summary(cells)),
        *charts,
        table_section(sweep_cells(cells)),
    ]
    write_page(path, "Offload sweep", parts)


def _family_figure(family: str, methods: Sequence[dict[str, Any]], proxy: bool) -> Markup:
    ranked = sorted(methods, key=lambda method: -method["gain"])
    points: dict[str, list[tuple[float, int]]] = {}
    for row, method in enumerate(ranked, 1):
        for own in (timing for timing in method["timings"] if timing["gain"]):
            size = f"{own['rows']:,} x {own['channels']:,}"
            points.setdefault(size, []).append((own["gain"], row))
    title = "Tuned over scalar (proxy)" if proxy else "The GPU's gain"
    gains = gain_axis(title, [gain for own in points.values() for gain, _ in own])
    rows = named("Method", [method["method"] for method in ranked], 30)
    chart = Chart(gains, rows)
    chart.line("guide", None, [0, 0], [rows.start, rows.end])
    for place, size in enumerate(sorted(points, key=lambda size: (len(size), size))):
        x, y = np.transpose(points[size])
        hover = [ratio(gain) for gain in x]
        chart.points(LINE_STYLES[place % len(LINE_STYLES)], size, np.log10(x), y, hover.__getitem__)
    return figure(
        family, "A point for each size that both arms finished.", chart.markup("rows", title)
    )


def write_diagnosis_page(path: Path, report: dict[str, Any]) -> None:
    methods, proxy = report["methods"], report["proxy"]
    benefit = sum(method["verdict"] == "benefits" for method in methods)
    title = f"{benefit} of {len(methods)} methods " + (
        "might gain, by a proxy" if proxy else "benefit from this GPU"
    )
    timed = [method for method in methods if method["gain"]]
    figures = [
        _family_figure(family, [own for own in timed if own["family"] == family], proxy)
        for family in sorted({method["family"] for method in timed})
    ]
    parts = [
        live_header("diagnosis", title, diagnosis_lead(proxy), report["machine"]),
        table_section(family_table(methods, proxy)),
        *figures,
        table_section(diagnosis_table(methods, proxy)),
    ]
    write_page(path, "GPU diagnosis", parts)
