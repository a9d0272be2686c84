"""Calibrations from checked samples to files, as `calibrate` and `demo` run it."""

import argparse
import warnings
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

import overtone as ot

from ..report import evaluate
from ..report._class_findings import ClassFindings, evaluate_classes
from ..report._document import AnyFindings, write_document
from ..report._findings import Findings
from ..report._staging import staged
from . import _summary
from ._console import say, write_json
from ._outputs import plan_outputs
from ._samples import Samples, blaming, checksums_of

_MOST_CODES = 10


def _check_test(own: Samples, test: Samples, resample: bool) -> None:
    """An instant model on the same axis refuses just what the real one would, but beforehand."""
    spectra = np.random.default_rng(0).random((8, own.X.shape[1]))
    with blaming(own), warnings.catch_warnings():
        warnings.simplefilter("ignore", ot.OvertoneWarning)
        stand_in = ot.calibrate(
            replace(own, X=spectra, ids=list("abcdefgh")),
            spectra[:, 0],
            device="cpu",
            linear_only=True,
            folds=3,
            max_components=1,
            progress=False,
        )
    with blaming(test):
        evaluate(
            stand_in, test, np.zeros(len(test.y)) if test.classes else test.y, resample=resample
        )


def _notes(own: Samples, test: Samples | None) -> list[str]:
    notes = list(own.notes)
    values = np.unique(own.y)
    few = 1 < len(values) <= min(_MOST_CODES, len(own.y) / 4)
    if few and not own.classes and (values == values.round()).all():
        notes.append(
            f"{own.target} has {len(values)} whole values; if they are classes, add --classes."
        )
    if test is None:
        return notes
    notes += [f"Test set: {note}" for note in test.notes]
    known = set(own.groups or ())
    if shared := sum(group in known for group in test.groups or ()):
        notes.append(
            f"{shared} of the {len(test.ids)} test samples belong to groups of the calibration "
            "set, so the test may flatter the model."
        )
    return notes


def _search(
    args: argparse.Namespace,
    own: Samples,
    test: Samples | None,
    resample: bool,
    unit: str | None,
    search: dict[str, Any],
) -> tuple[AnyFindings, _summary.Calls]:
    tracing = ot.trace() if args.trace else nullcontext()
    with blaming(own), warnings.catch_warnings(record=True) as raised, tracing as calls:
        warnings.simplefilter("always", ot.OvertoneWarning)
        model = ot.calibrate(
            own,
            own.y,
            groups=own.groups,
            classes=own.classes,
            target=own.target,
            device=args.device,
            progress=True,
            **search,
        )
    others = [str(entry.message) for entry in raised if str(entry.message) not in model.notes]
    known: dict[str, Any] = {"calibration_spectra": own, "resample": resample}
    if own.classes:
        labelled = evaluate_classes(model, test, test.y, **known) if test else None
        return ClassFindings(model, labelled, own.lines, others), calls
    tested = evaluate(model, test, test.y, **known) if test else None
    return Findings(model, tested, own.lines, others, unit), calls


def run_job(
    args: argparse.Namespace,
    targets: list[tuple[Samples, Samples | None]],
    *,
    resample: bool = False,
    unit: str | None = None,
    credit: str | None = None,
    **search: Any,
) -> None:
    """Each target has its samples and its test set. `search` goes to `overtone.calibrate`."""
    inputs = [path for samples in targets[0] if samples for path in samples.files]
    name = "_".join(own.target for own, _ in targets)
    model_path, report_path = plan_outputs(Path(args.out), name, inputs)
    ot.set_num_threads(args.threads)
    for own, test in targets:
        if test:
            _check_test(own, test, resample)
    checksums = checksums_of(inputs)

    findings: list[AnyFindings] = []
    documents, lines = [], []
    for own, test in targets:
        notes = _notes(own, test)
        if not args.json:
            work = f"Calibrating {own.target}" if len(targets) > 1 else "Calibrating"
            say(*_summary.opening(work, own, test, notes))
        found, calls = _search(args, own, test, resample, unit, search)
        findings.append(replace(found, notes=[*found.notes, *notes]))
        documents.append(_summary.document(found, own, test, checksums, calls) | {"notes": notes})
        lines += _summary.closing(found, calls)

    models = ot.Calibrations({found.target: found.calibration for found in findings})
    model_path.parent.mkdir(parents=True, exist_ok=True)
    with staged(model_path, report_path) as (model_draft, report_draft):
        (models if len(findings) > 1 else findings[0].calibration).save(model_draft)
        named = {_name(path, inputs): digest for path, digest in checksums.items()}
        write_document(report_draft, findings, args.command, named, credit)

    if args.json:
        several = {"version": ot.__version__, "targets": documents}
        files = {"credit": credit, "model": str(model_path), "report": str(report_path)}
        write_json((several if len(documents) > 1 else documents[0]) | files)
    else:
        say(*lines, "", *([credit] if credit else []))
        say(f"Model:  {model_path}", f"Report: {report_path}")


def _name(path: Path, inputs: list[Path]) -> str:
    """The file's name alone, unless another input shares it."""
    return str(path) if any(p != path and p.name == path.name for p in inputs) else path.name
