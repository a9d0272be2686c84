"""The tables and the page of a BLAS sweep."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ._axes import linear
from ._chart import Chart
from ._document import write_page
from ._figures import figure
from ._live_pages import LINE_STYLES, gain_axis, live_header, table_section
from ._live_wording import NOT_ENGAGED, Table, ratio
from ._markup import Markup, tag
from ._wording import duration, number

_FITS = {True: "yes", False: "no", None: "unknown"}
Cells = Sequence[dict[str, Any]]


def _by(cells: Cells, key: str) -> dict[Any, Cells]:
    values = dict.fromkeys(cell[key] for cell in cells)
    return {value: [cell for cell in cells if cell[key] == value] for value in values}


def _timed(cells: Cells) -> Cells:
    return [cell for cell in cells if cell["outcome"] == "timed"]


def _figures(cell: dict[str, Any]) -> list[str]:
    if cell["outcome"] != "timed":
        words = {"wrong": "WRONG", "not engaged": NOT_ENGAGED}
        return [words.get(cell["outcome"], cell["outcome"]), *[""] * 6]
    return [
        duration(cell["seconds"]),
        number(cell["bytes_per_second"] / 1e9),
        f"{cell['share_of_copy']:.0%}",
        duration(cell["cublas_seconds"]),
        ratio(cell["ratio"]),
        cell["kernel"],
        _FITS[cell["fits_l2"]],
    ]


def cell_tables(cells: Cells) -> list[Table]:
    headers = ["Time", "GB/s", "Of copy", "cuBLAS", "Ratio", "Kernel", "Fits L2"]
    return [
        Table(
            f"Sweep: {sweep}",
            ["n", sweep.capitalize(), *headers],
            [[str(cell["size"]), cell["setting"], *_figures(cell)] for cell in own],
        )
        for sweep, own in _by(cells, "sweep").items()
    ]


def size_table(cells: Cells) -> Table:
    rows = []
    for size, own in _by(_timed(cells), "size").items():
        times, shares, ratios = (
            [cell[key] for cell in own] for key in ("seconds", "share_of_copy", "ratio")
        )
        fitting = {cell["fits_l2"] for cell in own}
        rows.append(
            [
                str(size),
                f"{duration(min(times))} to {duration(max(times))}",
                f"{min(shares):.0%} to {max(shares):.0%}",
                f"{ratio(min(ratios))} to {ratio(max(ratios))}" if all(ratios) else "",
                "some" if len(fitting) > 1 else _FITS[fitting.pop()],
            ]
        )
    return Table("Over all sweeps", ["n", "Time", "Of copy", "Ratio to cuBLAS", "Fits L2"], rows)


def blas_lead(report: dict[str, Any]) -> str:
    cache = f"{report['l2_bytes'] / 2**20:.0f} MiB of " if report["l2_bytes"] else ""
    return (
        f"A copy moves {number(report['copy_bytes_per_second'] / 1e9)} GB/s. Work that fits in the "
        f"{cache}L2 cache can pass that. The ratio is cuBLAS's time over ours, where there is CUDA."
        + " A vector has n² entries."
        * bool(report["level"] == 1)
    )


def _charts(cells: Cells, copy_rate: float) -> Markup:
    def column(own: Cells, key: str) -> Any:
        return np.array([cell[key] for cell in own])

    sizes = linear("n, as a power of two", np.log2(column(cells, "size")), whole=True)
    rates = linear("GB/s", column(cells, "bytes_per_second") / 1e9, [0, copy_rate / 1e9])
    speed = Chart(sizes, rates)
    gain = Chart(sizes, gain_axis("Ratio to cuBLAS", [cell["ratio"] or 1 for cell in cells]))
    speed.horizontal(copy_rate / 1e9)
    gain.horizontal(0)
    for style, (label, line) in zip(LINE_STYLES, _by(cells, "setting").items(), strict=False):
        x = np.log2(column(line, "size"))
        speed.line(style, label, x, column(line, "bytes_per_second") / 1e9)
        if line[0]["ratio"]:
            gain.line(style, label, x, np.log10(column(line, "ratio")))
    return tag("div.pair", speed.markup("tall", "GB/s"), gain.markup("tall", "Ratio to cuBLAS"))


def write_blas_page(path: Path, report: dict[str, Any]) -> None:
    cells, figures = report["cells"], []
    for sweep, own in _by(_timed(cells), "sweep").items():
        groups = [[c for c in own if c["setting"].endswith(" T") == late] for late in (False, True)]
        charts = [_charts(group, report["copy_bytes_per_second"]) for group in groups if group]
        caption = "The dashed lines mark the bandwidth of a copy, and the speed of cuBLAS."
        figures.append(figure(f"Sweep: {sweep}", caption, *charts))
    title = f"{report['routine']} beside cuBLAS"
    parts = [
        live_header("BLAS sweep", title, blas_lead(report), report["machine"]),
        table_section(size_table(cells)),
        *figures,
        *map(table_section, cell_tables(cells)),
    ]
    write_page(path, title, parts)
