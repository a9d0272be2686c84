"""`overtone select`."""

import argparse
import warnings
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np

import overtone as ot

from .._lines import line_of
from .._select_wavelengths import method_lines
from .._selection import FIGURES
from ..report._selection_findings import COMPARISON, SelectionFindings
from ..report._selection_page import write_selection
from ..report._staging import staged
from ..report._wording import number, some_of
from ._console import aligned, say, write_json
from ._csv import cell
from ._options import AddCommand, add_outer_loop, add_outputs, add_reading, add_running, add_spectra
from ._outputs import plan_outputs
from ._samples import Samples, blaming, checksums_of, holds_classes, read_table, samples_of
from ._summary import opening
from ._trace import summarise_trace, trace_lines

_MOST_BANDS = 12


def register(add_command: AddCommand) -> None:
    parser = add_command("select", "select wavelengths, and test that against the full spectrum")
    parser.set_defaults(run=_run)
    add = parser.add_argument
    add_spectra(parser)
    add("--target", metavar="COLUMN", required=True, action="append", help="the values to predict")
    add(
        "--method",
        metavar="NAME",
        required=True,
        action="append",
        help="a selector, such as 'cars' or 'cars(n_iterations=30)'; give several, or 'all', to "
        "compare them",
    )
    add("--group", metavar="COLUMN", help="rows with one label, such as replicates, stay together")
    add_outputs(parser, ".", "the table of channels")

    add = parser.add_argument_group("the outer loop").add_argument
    add(
        "--preprocess",
        metavar="STEPS",
        action="append",
        help="steps before the selector, such as 'snv | detrend'",
    )
    add_outer_loop(add)
    add_running(parser)
    add_reading(parser, references=True)


def _headers(own: Samples, selection: ot.Selection) -> list[str]:
    """Each channel's header in the file. One that the steps have moved has none."""
    given = np.arange(own.X.shape[1]) if own.wavelengths is None else own.wavelengths
    if np.array_equal(given, selection.positions):
        return own.channel_names
    headers = dict(zip(given.tolist(), own.channel_names, strict=True))
    return [headers.get(position, "") for position in selection.positions.tolist()]


def _channel_rows(own: Samples, selections: ot.Selections) -> Iterator[str]:
    yield "method,channel,position,selected,frequency,score"
    headers = [cell(header) for header in _headers(own, selections.best)]
    for method, found in selections.items():
        columns = found.positions, found.support, found.frequency, found.scores
        for header, position, kept, frequency, score in zip(
            headers, *(c.tolist() for c in columns), strict=True
        ):
            figures = f"{position:.15g},{str(kept).lower()},{frequency:.6g},{score!r}"
            yield f"{cell(method)},{header},{figures}"


def _closing(found: SelectionFindings) -> list[str]:
    errors = [(name, number(error), meaning) for name, (error, meaning) in found.errors.items()]
    rows = [COMPARISON, *found.comparison] if found.several else errors
    lines = ["", f"{found.verdict}.", *aligned(rows, "  "), "", found.explanation]
    if found.best.predictable:
        lines.append(f"Selected: {some_of([band.name for band in found.bands], _MOST_BANDS)}.")
    return lines + [f"Warning: {warning}" for warning in found.warnings]


def _document(found: SelectionFindings) -> dict[str, Any]:
    best = found.best
    shared = "full_rmse", "full_inner_rmse", "full_n_components", "full_predictable", "mean_rmse"
    selections = [
        {name: getattr(own, name) for name in ("method", *FIGURES)}
        | {"selected": own.positions[own.support], "frequency": own.frequency}
        for own in found.selections.values()
    ]
    return {
        "predictable": found.predictable,
        "verdict": f"{found.verdict}.",
        **{name: getattr(best, name) for name in shared},
        "selections": selections,
        "refused": found.selections.refused,
        "positions": best.positions,
        "warnings": found.warnings,
        "preprocess": best.preprocess,
        "folds": found.folds,
        "repeats": best._repeats,
        "max_components": best.max_components,
        "seed": best.random_state,
    }


def _run(args: argparse.Namespace) -> None:
    for flag, values in {"--target": args.target, "--preprocess": args.preprocess or []}.items():
        if len(values) > 1:
            raise ValueError(f"select takes one {flag}; got {', '.join(values)}")
    methods, steps = method_lines(args.method), line_of(args.preprocess)
    data = read_table(args.file, args, references=args.references)
    if holds_classes(data, args.target[0]):
        raise ValueError(
            f"{data.path}: selection needs numbers, but {args.target[0]} holds classes"
        )
    own = samples_of(data, args.target[0], None if args.group is None else data.labels(args.group))
    endings = "-selection.csv", "-selection.html"
    table_path, report_path = plan_outputs(Path(args.out), own.target, own.files, endings)
    checksums = checksums_of(own.files)
    ot.set_num_threads(args.threads)

    if not args.json:
        say(*opening("Selecting", own, None, own.notes))
    tracing = ot.trace() if args.trace else nullcontext()
    with blaming(own), warnings.catch_warnings(), tracing as calls:
        warnings.simplefilter("ignore", ot.OvertoneWarning)
        selections = ot.select_wavelengths(
            own,
            own.y,
            methods,
            groups=own.groups,
            preprocess=steps,
            folds=args.folds,
            max_components=args.max_components,
            repeats=args.repeats,
            random_state=args.seed,
            device=args.device,
            target=own.target,
            progress=True,
        )
    samples = [
        f"sample {name}" + (f" (line {own.line(row)})" if own.lines else "")
        for row, name in enumerate(own.ids)
    ]

    table_path.parent.mkdir(parents=True, exist_ok=True)
    with staged(table_path, report_path) as (table_draft, report_draft):
        with table_draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
            file.writelines(f"{row}\n" for row in _channel_rows(own, selections))
        named = {path.name: digest for path, digest in checksums.items()}
        write_selection(
            report_draft, SelectionFindings(selections, samples, own.notes), args.command, named
        )

    found = SelectionFindings(selections, samples)
    if args.json:
        write_json(
            {"version": ot.__version__, "target": own.target, "data": own.source(checksums)}
            | _document(found)
            | {"notes": own.notes, "trace": None if calls is None else summarise_trace(calls)}
            | {"channels": str(table_path), "report": str(report_path)}
        )
    else:
        say(*_closing(found), *([] if calls is None else ["", *trace_lines(calls)]), "")
        say(f"Channels: {table_path}", f"Report:   {report_path}")
