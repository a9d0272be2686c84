"""What `overtone inspect` shows of spectra."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

import overtone as ot

from ..report._axes import linear, spectral
from ..report._chart import Chart
from ..report._document import write_page
from ..report._figures import figure
from ..report._markup import facts, tag
from ..report._tables import section
from ..report._wording import counted, number, some_of
from ._console import aligned, in_flags, say, write_json
from ._outputs import check_writable
from ._samples import read_table

if TYPE_CHECKING:
    from ..io import Dataset

_MOST_COLUMNS = 30
_MOST_DRAWN = 40
_WIDTH, _HEIGHT = 64, 12


def _column(data: "Dataset", name: str) -> dict[str, Any]:
    values, cells = data.table[name].to_numpy(), data._cells[name]
    if values.dtype != np.float64:
        different = len(set(cells) - {""})
        return {"name": name, "kind": "text", "missing": cells.count(""), "different": different}
    known = values[~np.isnan(values)]
    span = {"least": known.min(), "greatest": known.max()} if len(known) else {}
    counts = {"missing": len(values) - len(known), "zeros": int((known == 0).sum())}
    return {"name": name, "kind": "numbers", **counts, **span}


def _column_words(column: dict[str, Any]) -> str:
    if column["kind"] == "text":
        words = f"text, {column['different']:,} different"
    else:
        words = f"{column['least']:g} to {column['greatest']:g}" if "least" in column else "empty"
    counts = (f", {column[k]:,} {k}" for k in ("zeros", "missing") if column.get(k))
    return words + "".join(counts)


def _facts(data: "Dataset") -> list[tuple[str, str]]:
    layout = f", spectra in {data.layout}" if data.layout else ""
    rows = [("File", str(data.path)), ("Format", data.format + layout)]
    if len(data.parts) > 1:
        rows.append(("Part", f"{data.part}, of {some_of(data.parts)}"))
    rows += [
        ("Spectra", f"{len(data.ids):,}: {some_of(data.ids, 3)}"),
        ("Axis", data.describe_axis() + ("" if data.axis_unit else "; no unit is stated")),
        ("Values", f"{data.X.min():g} to {data.X.max():g}, {data.signal or 'signal not stated'}"),
    ]
    names = list(data._cells)
    rows += [
        (f"Column {name}", _column_words(_column(data, name))) for name in names[:_MOST_COLUMNS]
    ]
    if len(names) > _MOST_COLUMNS:
        rows.append(("Other columns", f"{len(names) - _MOST_COLUMNS:,}"))
    return rows


def _sketch(data: "Dataset") -> list[str]:
    """The band that the spectra fill, in characters, with the middle one of them marked."""
    channels = data.X.shape[1]
    starts = np.arange(_WIDTH) * channels // _WIDTH
    lows, highs = data.X.min(axis=0), data.X.max(axis=0)
    low, high = lows.min(), highs.max()

    def height(values: Any) -> Any:
        return np.round((values / 2 - low / 2) / ((high / 2 - low / 2) or 1) * (_HEIGHT - 1))

    least, most = (
        height(np.minimum.reduceat(lows, starts)),
        height(np.maximum.reduceat(highs, starts)),
    )
    middle = height(data.X[len(data.X) // 2, starts])
    labels = {_HEIGHT - 1: number(high), 0: number(low)}
    lines = []
    for level in reversed(range(_HEIGHT)):
        marks = np.where(
            middle == level, "*", np.where((least <= level) & (level <= most), ".", " ")
        )
        lines.append(f"{labels.get(level, ''):>10} |{''.join(marks)}".rstrip())
    axis = data.wavelengths
    first, last = ("1", str(channels)) if axis is None else (f"{axis[0]:g}", f"{axis[-1]:g}")
    return [*lines, f"{'':10} +{'-' * _WIDTH}", f"{'':12}{first}{last:>{_WIDTH - len(first)}}"]


def _write_plot(path: Path, data: "Dataset", notes: list[str]) -> None:
    count, channels = data.X.shape
    rows = np.unique(np.linspace(0, count - 1, _MOST_DRAWN).round().astype(int))
    axis = np.arange(float(channels)) if data.wavelengths is None else data.wavelengths
    x, places = spectral(data.wavelengths, data.axis_unit, channels, axis, channels)
    chart = Chart(x, linear((data.signal or "value").capitalize(), data.X[rows]))
    for row in rows:
        chart.line("own.thin", None, places, data.X[row])
    caption = (
        f"{len(rows):,} of {counted(count, 'spectrum', 'spectra')}, evenly spaced in the file."
    )
    parts = [
        tag("header.good", tag("h1", data.path.name)),
        figure("Spectra", caption, chart.markup("tall", "Spectra")),
        section("What was understood", facts(_facts(data)), *(tag("p.note", n) for n in notes)),
    ]
    path.parent.mkdir(parents=True, exist_ok=True)
    write_page(path, data.path.name, parts)


def show(args: argparse.Namespace) -> None:
    if args.plot:
        if args.plot.suffix.lower() not in (".html", ".htm"):
            raise ValueError(
                f"--plot writes a page; give it the ending .html, not {args.plot.name}"
            )
        check_writable([args.plot], [Path(path) for path in (args.file, args.references) if path])
    data = read_table(args.file, args, references=args.references)
    notes = list(map(in_flags, data.notes))
    if args.plot:
        _write_plot(args.plot, data, notes)
    if args.json:
        names = "format", "layout", "part", "parts", "signal", "axis_unit", "wavelengths", "ids"
        write_json(
            {"version": ot.__version__, "file": str(data.path), "kind": "spectra"}
            | {"n_samples": len(data.ids), "n_channels": data.X.shape[1]}
            | {name: getattr(data, name) for name in names}
            | {"columns": [_column(data, name) for name in data._cells]}
            | {"unmatched": data.unmatched, "notes": notes}
        )
        return
    say(*aligned(_facts(data)), "", *_sketch(data), *(f"Note: {note}" for note in notes))
    if args.plot:
        say(f"Plot: {args.plot}")
