"""`overtone validate`."""

import argparse
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

import overtone as ot

from ..report._validation_page import ValidationFindings, write_validation
from ._console import aligned, say, write_json
from ._models import models_in
from ._options import (
    AddCommand,
    add_json,
    add_reading,
    add_signal,
    add_spectra,
    add_threads,
    fraction,
    not_negative,
)
from ._outputs import plan_outputs
from ._samples import Samples, blaming, checksums_of, read_table, samples_of
from ._summary import opening

if TYPE_CHECKING:
    from ..io import Dataset

CHECK_FAILED = 3
_MOST_LISTED = 10


def register(add_command: AddCommand) -> None:
    purpose = "check a model on new samples with reference values; exit with 3 if it fails"
    parser = add_command("validate", purpose)
    parser.set_defaults(run=_run)
    add = parser.add_argument
    add("model", metavar="MODEL", help="a model file that 'overtone calibrate' or 'transfer' wrote")
    add_spectra(parser)
    add("--target", metavar="COLUMN", action="append", help="default: as the model names it")
    add("--time", metavar="COLUMN", help="dates or numbers to order by (default: the row order)")
    add("--time-format", metavar="FORM", help="such as %%d/%%m/%%Y (default: 2026-12-31 23:59)")
    add("--group", metavar="COLUMN", help="rows with one label, such as replicates, count as one")
    add("--level", type=fraction, default=0.95, help="of the intervals and flags (default: 0.95)")
    add("--alpha", type=fraction, default=0.01, help="significance of each check (default: 0.01)")
    add("--max-rmsep", type=not_negative, metavar="X", help="also fail if the RMSEP is above this")
    add("--resample", action="store_true", help="interpolate spectra that have another axis")
    add_signal(parser, "what the spectra hold; refused if not the model's")
    add("--out", metavar="DIR", default=".", help="folder for the report (default: .)")
    add_json(parser)
    add_threads(add)
    add_reading(parser, references=True)


def _times(data: "Dataset", own: Samples, args: argparse.Namespace) -> tuple[Any, list[str]]:
    """Of the samples that are used: as they sort, and as typed."""
    import pandas as pd

    name, cells = data._column(args.time)
    typed = [cells[row] for row in own.rows]
    if args.time_format is None and data.table[name].dtype == np.float64:
        values: Any = data.reference(name)[own.rows]
    else:
        dates = pd.to_datetime(
            typed, format=args.time_format or "ISO8601", errors="coerce", utc=True
        )
        values = dates.tz_localize(None).to_numpy()
    if (unknown := np.isnan(values)).any():
        place = int(unknown.argmax())
        form = args.time_format or "2026-12-31 23:59"
        why = f"{typed[place]!r} is not a time like {form}; --time-format can state another form"
        data._refuse(own.rows[place], name, why if typed[place] else "the time is missing")
    return values, typed


def _validated(
    model: Any, data: "Dataset", own: Samples, args: argparse.Namespace
) -> ValidationFindings:
    time, typed = (None, None) if args.time is None else _times(data, own, args)
    given = "level", "alpha", "max_rmsep", "signal", "resample"
    with blaming(own):
        result = model.validate(
            own, own.y, time=time, groups=own.groups, **{k: getattr(args, k) for k in given}
        )
    return ValidationFindings(replace(result, target=own.target, time=typed), own.notes)


def _lines(found: ValidationFindings) -> list[str]:
    result, flagged = found.result, found.flagged()
    lines = ["", f"{found.verdict}."]
    lines += aligned([["", "found", "expected", "p", ""], *found.check_rows()], "  ")
    lines += [f"Warning: {note}" for note in result.notes]
    if flagged:
        lines += ["", "Flagged samples, largest error first; every figure includes them:"]
        lines += [f"  sample {result.ids[row]}: {why}" for row, why in flagged[:_MOST_LISTED]]
    if len(flagged) > _MOST_LISTED:
        lines.append(f"  and {len(flagged) - _MOST_LISTED:,} more")
    return [*lines, ""]


def _document(found: ValidationFindings) -> dict[str, Any]:
    result = found.result
    return {
        "target": result.target,
        "passed": result.passed,
        "checks": {name: asdict(check) for name, check in result.checks.items()},
        "statistics": asdict(result.statistics),
        "flagged": [{"id": result.ids[row], "reason": why} for row, why in found.flagged()],
        "charts": {k: v for k, v in asdict(result.charts).items() if k != "rows"}
        | {"ids": [result.ids[row] for row in result.charts.rows]},
        "warnings": found.warnings,
    }


def _numeric_models(args: argparse.Namespace) -> dict[str, Any]:
    models = models_in(args.model, args.target)
    if args.time_format and not args.time:
        raise ValueError("--time-format needs --time")
    if "" in models:
        raise ValueError(f"{args.model} does not name its target; name the column with --target")
    if classes := [name for name, model in models.items() if isinstance(model, ot.Classification)]:
        raise ValueError(
            f"validate checks numbers, but {classes[0]} holds classes; 'overtone calibrate --test' "
            "tests those, and --target can choose among a file's models"
        )
    if args.max_rmsep is not None and len(models) > 1:
        raise ValueError("--max-rmsep is for one model; choose it with --target")
    return models


def _run(args: argparse.Namespace) -> int:
    models = _numeric_models(args)
    ot.set_num_threads(args.threads)
    data = read_table(args.file, args, references=args.references)
    groups = None if args.group is None else data.labels(args.group)
    samples = [samples_of(data, target, groups) for target in models]
    inputs = [Path(args.model), *samples[0].files]
    [path] = plan_outputs(Path(args.out), "_".join(models), inputs, ["-validation.html"])
    pairs = zip(models.values(), samples, strict=True)
    findings = [_validated(model, data, own, args) for model, own in pairs]
    checksums = checksums_of(inputs)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_validation(path, findings, args.command, {str(k): v for k, v in checksums.items()})
    passed = all(found.result.passed for found in findings)
    results = list(zip(findings, samples, strict=True))
    if args.json:
        targets = [_document(found) | {"data": own.source(checksums)} for found, own in results]
        write_json(
            {"version": ot.__version__, "passed": passed, "targets": targets, "report": str(path)}
        )
    else:
        for found, own in results:
            say(*opening("Validating", own, None, own.notes), *_lines(found))
        say(f"Report: {path}")
    return 0 if passed else CHECK_FAILED
