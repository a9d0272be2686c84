"""A selection's report: the verdict first, then what was chosen and how often."""

import os
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from .._arrays import Floats
from .._selection import Selection
from ._axes import Axis, linear, named, spectral
from ._chart import Chart
from ._document import write_page
from ._figures import figure
from ._headline import banner, error_cards, sizes
from ._markup import Markup, table, tag
from ._selection_findings import COMPARISON, FULL, SelectionFindings
from ._tables import python_call, reproduction, section
from ._wording import abridged, counted, number, resolved

_MOST_BANDS = 15


def _across(own: Selection) -> tuple[Axis, Floats]:
    return spectral(own.wavelengths, own.axis_unit, own.n_features, own.positions, len(own.support))


def _frequencies(found: SelectionFindings) -> Markup:
    own = found.best
    x, places = _across(own)
    ticks = [(part / 4, f"{part / 4:.0%}") for part in range(5)]
    chart = Chart(x, Axis("Share of the folds", -0.08, 1.04, ticks))
    chart.bars("own", "Chosen in the outer loop", places, own.frequency)
    chart.bars("kept", "Chosen on all the samples", places, 0.05 * own.support - 0.08, -0.08)
    height = linear("", own.mean_spectrum, margin=0).place(own.mean_spectrum) / 100
    after = f" after {abridged(own.preprocess)}" if own.preprocess else ""
    chart.line("plain", f"Mean spectrum{after}, scaled to fit", places, height)
    title = f"How often {abridged(own.method)} chose each channel"
    caption = (
        f"The selector ran {found.folds * own._repeats} times, each time without a share of the "
        "samples. Neighbouring channels can stand in for each other, so look for regions. The runs "
        "share most of their samples, so even a channel that always returns may owe that to chance."
    )
    return figure(title, caption, chart.markup("tall", title))


def _frequency_rows(found: SelectionFindings) -> Markup:
    x, places = _across(found.best)
    names = [
        name.replace("variable_select_", "").replace("_select", "") for name in found.selections
    ]
    chart = Chart(x, named("Selector", names, 14))
    for row, own in enumerate(found.selections.values(), 1):
        chart.bars("own", None, places, row + 0.4 - 0.8 * own.frequency, row + 0.4)
    title = "How often each selector chose each channel"
    caption = "In the table's order. A bar that fills its row was chosen in every fold."
    return figure(title, caption, chart.markup("rows", title))


def _comparison(found: SelectionFindings) -> Markup:
    note = (
        "The expected error is that of PLS on the selected channels, for samples that neither the "
        "selector nor the choice of components has seen. The inner RMSECV is what the same samples "
        "that chose the channels say of them."
    )
    if found.several:
        note += f" The intervals are wide enough for all {len(found.selections)} to hold at once."
    rows = [[tag("b", cell) for cell in row] if row[0] == FULL else row for row in found.comparison]
    listing = table("labels.selectors", COMPARISON, rows)
    return section("Errors side by side", listing, tag("p.note", note))


def _predictions(found: SelectionFindings) -> Markup:
    own = found.best
    values = own.reference, own.held_out, own.full_held_out
    x = linear(f"Reference {own.target or 'value'}", *values)
    chart = Chart(x, linear(f"Predicted {own.target or 'value'}", *values))
    chart.line("guide", None, [x.start, x.end], [x.start, x.end])

    def hover(row: int) -> str:
        name = found.samples[row] if found.samples else f"row {row + 1}"
        selected, full = (resolved(predicted[row], own.expected_rmse) for predicted in values[1:])
        known = f"{name}: reference {own.reference[row]:.12g}"
        return f"{known}, predicted {selected}, from the full spectrum {full}"

    chart.points("plain.small", FULL, own.reference, own.full_held_out, hover)
    chart.points("own", abridged(own.method), own.reference, own.held_out, hover)
    title = "Predicted against reference"
    caption = "Each sample was predicted from channels that were chosen without it."
    return figure(title, caption, chart.markup("tall", title))


def _bands(found: SelectionFindings) -> Markup:
    own, bands = found.best, found.bands
    steadiest = np.argsort([-band.frequency for band in bands], kind="stable")[:_MOST_BANDS]
    rows = [
        [band.name, f"{band.channels:,}", f"{band.frequency:.0%}"]
        for band in (bands[place] for place in sorted(steadiest))
    ]
    text = (
        f"On all the samples, {abridged(own.method)} keeps {counted(own.n_selected, 'channel')} in "
        f"{counted(len(bands), 'band')}, and PLS takes {counted(own.n_components, 'component')}."
    )
    if len(rows) < len(bands):
        text += f" These are the {len(rows)} that the folds chose most often."
    listing = table("labels", ["Band", "Channels", "Share of the folds"], rows)
    return section("Selected channels", tag("p", text), listing)


def _python_call(found: SelectionFindings) -> str:
    own, methods = found.best, [*found.selections, *found.selections.refused]
    settings: dict[str, object] = {"method": methods if len(methods) > 1 else own.method}
    settings |= {"preprocess": own.preprocess} if own.preprocess else {}
    settings |= {"folds": found.folds, "max_components": own.max_components}
    settings |= {"repeats": own._repeats, "random_state": own.random_state}
    return python_call("select_wavelengths", own, settings)


def write_selection(
    path: str | os.PathLike[str],
    found: SelectionFindings,
    command: Sequence[str] | None = None,
    checksums: Mapping[str, str] | None = None,
) -> None:
    own = found.best
    kicker = ["selection report", *sizes(len(own.reference), own.groups, own.n_features)]
    call = shlex.join(command) if command else _python_call(found)
    search = f"{counted(len(found.selections), 'selector')}, then PLS"
    evidence = [_frequencies(found), _comparison(found)]
    parts = [
        banner(found, kicker, found.explanation, error_cards(found.errors, number)),
        *([evidence[1], _frequency_rows(found), evidence[0]] if found.several else evidence),
        tag("div.pair", _predictions(found), _bands(found)),
        reproduction(own, call, search, checksums or {}),
    ]
    write_page(Path(path), f"Wavelength selection for {found.target}", parts)
