"""A validation's report: its checks, control charts and flagged samples."""

import os
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from .._arrays import Flags, Floats
from .._monitoring import Validation
from .._native import __version__
from ._axes import linear, square_root
from ._chart import Chart
from ._document import write_page
from ._figures import figure
from ._findings import Judged
from ._headline import banner, card
from ._markup import Markup, facts, table, tag
from ._tables import MOST_SUSPECTS, section
from ._wording import counted, number, resolved, share

_CHECKS = {
    "rmsep": ("RMSEP", "larger than the calibration expected"),
    "sep": ("SEP", "more scatter than the calibration expected"),
    "bias": ("Bias", "predictions are off by a constant"),
    "slope": ("Slope", "errors grow with the predicted value"),
    "coverage": ("Coverage", "too few references lie in their intervals"),
    "flagged": ("Flagged", "too many spectra are outside the domain"),
    "drift": ("Drift", "errors change over time"),
    "max_rmsep": ("RMSEP limit", "above the limit that was set"),
}
_TIME_TICKS = 3


class ValidationFindings(Judged):
    def __init__(self, result: Validation, notes: Sequence[str] = ()) -> None:
        self.result, self._notes = result, notes
        self.target = result.target or "the response"

    @property
    def grade(self) -> str:
        return "good" if self.result.passed else "none"

    @property
    def verdict(self) -> str:
        failed = ", ".join(_CHECKS[name][0] for name in self.result.failed)
        return f"The model of {self.target} " + (f"failed: {failed}" if failed else "passed")

    @property
    def warnings(self) -> list[str]:
        return [*self.result.notes, *self._notes]

    def unit(self, place: int) -> str:
        """The sample or group at a place of the charts."""
        result, row = self.result, self.result.charts.rows[place]
        name = f"group {result.groups[row]}" if result.groups else f"sample {result.ids[row]}"
        return f"{name} ({result.time[row]})" if result.time else name

    def check_rows(self) -> list[list[str]]:
        """Each check's name, value, expected value, p-value and outcome."""
        rows = []
        for name, check in self.result.checks.items():
            title, flaw = _CHECKS[name]
            if name == "drift":
                flaw += f", most from {self.unit(self.result.charts.change)}"
            outcome = "passed" if check.passed else f"FAILED: {flaw}"
            if check.passed and check.p_value < self.result.alpha:
                outcome = "passed: significant, but small"
            shown = share if name in ("coverage", "flagged") else number
            p = "<0.0001" if check.p_value < 1e-4 else number(check.p_value, 2)
            rows.append([title, shown(check.value), shown(check.expected), p, outcome])
        return rows

    def flagged(self) -> list[tuple[int, str]]:
        """Rows that deserve a second look, with why, the largest error first."""
        found, reference = self.result.assessment, self.result.reference
        sizes = np.abs(found.value - reference)
        reasons = {
            "outside the domain": ~found.in_domain,
            "error beyond the control limit": sizes > self.result.charts.error_limit,
        }
        return [
            (row, why)
            for row in np.argsort(-sizes, kind="stable").tolist()
            if (why := "; ".join(words for words, flags in reasons.items() if flags[row]))
        ]


def _control_chart(
    found: ValidationFindings, title: str, values: Floats, limits: Floats, beyond: Flags
) -> Markup:
    result, places = found.result, np.arange(1, len(values) + 1)
    x = linear("In order of time" if result.time else "In row order", places, whole=True)
    if result.time:
        marked = np.linspace(0, len(values) - 1, 2 * _TIME_TICKS + 1)[1::2].round().astype(int)
        times = [(k + 1.0, result.time[result.charts.rows[k]][:10]) for k in marked.tolist()]
        x = replace(x, ticks=times)
    signed = limits.ndim == 2
    chart = Chart(x, (linear if signed else square_root)(title, values, limits))
    for limit in np.atleast_2d(limits):
        chart.line("guide", None, places, limit)

    def hover(place: int) -> str:
        return f"{found.unit(place)}: {number(values[place])}"

    chart.points("own", None, places, values, hover, ~beyond)
    chart.points("suspect", "Beyond the limit", places, values, hover, beyond)
    return chart.markup("strip", title, 5)


def _control_charts(found: ValidationFindings) -> Markup:
    charts = found.result.charts
    ones, sides = np.ones(len(charts.rows)), np.array([[1], [-1]])
    panels = {
        "Predicted less reference": (charts.error, sides * ones * charts.error_limit),
        "Moving mean of the errors": (charts.trend, sides * charts.trend_limit),
        "Distance of the spectrum, over its limit": (charts.remoteness, ones),
    }
    return figure(
        "Control charts",
        "The first limits are three times the expected error. The moving mean gives the newest "
        "error a weight of 0.2, and shows a small lasting shift sooner. A rising distance shows a "
        "change in the instrument or the samples, and needs no reference values.",
        *(
            _control_chart(found, title, y, limits, np.abs(y) > np.atleast_2d(limits)[0])
            for title, (y, limits) in panels.items()
        ),
    )


def _predictions(found: ValidationFindings) -> Markup:
    result = found.result
    reference, value, inside = (
        result.reference,
        result.assessment.value,
        result.assessment.in_domain,
    )
    x = linear(f"Reference {result.target or 'value'}", reference, value)
    chart = Chart(x, linear(f"Predicted {result.target or 'value'}", reference, value))
    chart.line("guide", None, [x.start, x.end], [x.start, x.end])

    def hover(row: int) -> str:
        shown = resolved(value[row], result.statistics.rmsep)
        return f"sample {result.ids[row]}: reference {reference[row]:.12g}, predicted {shown}"

    chart.points("own", "In the domain", reference, value, hover, inside)
    chart.points("flagged", "Outside the domain", reference, value, hover, ~inside)
    title = "Predicted against reference"
    return figure(title, "A perfect prediction lies on the line.", chart.markup("tall", title))


def _flagged(found: ValidationFindings) -> Markup:
    result, flagged = found.result, found.flagged()
    rows = [
        [
            tag("span", f"sample {result.ids[row]}", " ", tag("small", why)),
            f"{result.reference[row]:.12g}",
            resolved(result.assessment.value[row], result.statistics.rmsep),
        ]
        for row, why in flagged[:MOST_SUSPECTS]
    ]
    listed = "" if len(rows) == len(flagged) else f"; the {len(rows)} largest errors are listed"
    return section(
        "Flagged samples",
        tag("p", f"{len(flagged):,} of {len(result.ids):,}{listed}. Every figure includes them."),
        table("suspects", ["Sample", "Reference", "Predicted"], rows) if rows else "",
    )


def _sections(found: ValidationFindings) -> list[Markup]:
    result, checks = found.result, found.result.checks
    cards = [
        card("Checks", f"{len(checks) - len(result.failed)} of {len(checks)}", "passed"),
        card(
            "RMSEP", number(result.statistics.rmsep), f"expected {number(checks['rmsep'].expected)}"
        ),
        card("Bias", number(result.statistics.bias), "predicted less reference"),
        card("Coverage", share(checks["coverage"].value), f"of the {result.level:.0%} intervals"),
    ]
    lead = "The checks ask whether it does on these samples what its calibration led one to expect."
    rows = [
        [tag("span", title, " ", tag("small", outcome)), *figures]
        for title, *figures, outcome in found.check_rows()
    ]
    note = (
        f"A check fails if p is below {result.alpha:g} and the flaw is large enough to matter. "
        "Passing does not show that the model is fit for a purpose, or meets any standard."
    )
    listing = table("labels", ["Check", "Found", "Expected", "p"], rows)
    return [
        banner(found, ["validation report", counted(len(result.ids), "sample")], lead, cards),
        section("Checks", listing, tag("p.note", note)),
        _control_charts(found),
        _predictions(found),
        _flagged(found),
    ]


def write_validation(
    path: str | os.PathLike[str],
    targets: Sequence[ValidationFindings],
    command: Sequence[str] = (),
    checksums: Mapping[str, str] | None = None,
) -> None:
    parts = [part for found in targets for part in _sections(found)]
    known = [("Version", f"overtone {__version__} wrote this report")]
    known += [(name, f"SHA-256 {digest}") for name, digest in (checksums or {}).items()]
    call = tag("pre", shlex.join(command)) if command else ""
    parts.append(section("How it was made", call, facts(known)))
    write_page(Path(path), f"Validation of {', '.join(found.target for found in targets)}", parts)
