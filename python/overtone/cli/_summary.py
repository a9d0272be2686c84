"""What a calibration prints: lines for a person, or a document for a program."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import overtone as ot

from ..report._document import AnyFindings
from ..report._findings import Findings
from ..report._wording import counted, number
from ._class_summary import class_document, class_figures
from ._console import aligned
from ._samples import Samples
from ._trace import summarise_trace, trace_lines

_MOST_SUSPECTS = 10

Calls = Sequence[ot.KernelCall] | None


def opening(work: str, own: Samples, test: Samples | None, notes: Sequence[str]) -> list[str]:
    lines = [f"{work} on {own.description}"]
    if own.groups:
        lines.append(f"Keeping each of {counted(len(set(own.groups)), 'group')} together")
    if test:
        lines.append(f"Testing on {test.description}")
    return lines + [f"Note: {note}" for note in notes]


def _figures(found: Findings) -> list[str]:
    model, test = found.calibration, found.test
    source = f"RMSEP in an outer loop of {found.folds} folds"
    if len(spread := model.repeat_rmse) > 1:
        source += f"; {number(spread.min())} to {number(spread.max())} over {len(spread)} repeats"
    rows = [
        ("Expected error", found.amount(model.expected_rmse), source),
        ("Plain PLS", found.amount(model.plain_rmse), "in the same loop"),
        ("The mean alone", found.amount(model.mean_rmse), "in the same loop"),
        ("95% interval", f"+/-{found.amount(found.half_width)}", "for an average spectrum"),
    ]
    if test:
        s, size = test.statistics, len(test.ids)
        figures = {"SEP": s.sep, "bias": s.bias, "slope": s.slope, "R2": s.r2, "RPD": s.rpd}
        listed = ", ".join(f"{name} {number(value)}" for name, value in figures.items())
        rows += [
            ("Test error", found.amount(s.rmsep), listed),
            ("Test coverage", f"{test.covered} of {size}", "within their 95% interval"),
            ("Test flags", f"{test.flagged} of {size}", "outside the domain"),
        ]
    return aligned(rows, "  ")


def closing(found: AnyFindings, calls: Calls) -> list[str]:
    model = found.calibration
    figures = _figures(found) if isinstance(found, Findings) else class_figures(found)
    lines = ["", f"{found.verdict}.", *figures, "", f"The model is {found.choice}."]
    lines += [*found.selection, *found.nonlinearity] if isinstance(found, Findings) else []
    lines += [f"Warning: {warning}" for warning in found.warnings]
    if len(model.left_out):
        lines.append(found.filtering)
    if model.suspects:
        kept = "" if len(model.left_out) else "; none was left out"
        lines += ["", f"Suspect samples, worst first{kept}:"]
        lines += [f"  {found.sample(s.row)}: {s.reason}" for s in model.suspects[:_MOST_SUSPECTS]]
    if len(model.suspects) > _MOST_SUSPECTS:
        lines.append(f"  and {len(model.suspects) - _MOST_SUSPECTS} more")
    return lines if calls is None else [*lines, "", *trace_lines(calls)]


def _document(found: Findings) -> tuple[dict[str, Any], dict[str, Any]]:
    """The model's figures, and the test set's."""
    model, test = found.calibration, found.test
    names = ["expected_rmse", "linear_rmse", "plain_rmse", "mean_rmse", "repeat_rmse"]
    names += ["linear_share", "holds_spectra", "nonlinear_limit", "selector", "selected"]
    own = {name: getattr(model, name) for name in names} | {
        "interval_half_width": found.half_width,
        "outer_loop": asdict(ot.prediction_statistics(model.reference, model.held_out)),
        "nonlinear_recipes": [asdict(recipe) for recipe in model.nonlinear_recipes[:10]],
    }
    if test is None:
        return own, {}
    return own, asdict(test.statistics) | {
        k: getattr(test, k) for k in ("covered", "flagged", "copies")
    }


def document(
    found: AnyFindings,
    own: Samples,
    test: Samples | None,
    checksums: Mapping[Path, str],
    calls: Calls,
) -> dict[str, Any]:
    model = found.calibration
    figures, tested = _document(found) if isinstance(found, Findings) else class_document(found)
    return {
        "version": ot.__version__,
        "target": own.target,
        "data": own.source(checksums),
        "predictable": model.predictable,
        "verdict": f"{found.verdict}.",
        **figures,
        "test": test.source(checksums) | tested if test else None,
        "warnings": found.warnings,
        "suspects": [
            {"id": entry.id, "line": own.line(entry.row), "reason": entry.reason}
            for entry in model.suspects
        ],
        "preprocess": model.preprocess,
        "left_out": [{"id": model.ids[row], "line": own.line(row)} for row in model.left_out],
        "strategy": model.strategy,
        "folds": found.folds,
        "max_components": model.max_components,
        "seed": model.random_state,
        "recipes": [
            {key: value for key, value in vars(recipe).items() if key != "curve"}
            for recipe in model.recipes[: min(10, model._candidates)]
        ],
        "trace": None if calls is None else summarise_trace(calls),
    }
