"""One calibration from checked samples to files, as `calibrate` and `demo` run it."""

import argparse
import hashlib
import warnings
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

import overtone as ot

from ..report import evaluate, write_report
from ..report._findings import Findings
from ..report._staging import staged
from . import _summary
from ._console import say, write_json
from ._outputs import plan_outputs
from ._samples import Samples, blaming


def _sha256(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


def _check_test(own: Samples, test: Samples, resample: bool) -> None:
    """An instant model on the same axis refuses just what the real one would, but beforehand."""
    spectra = np.random.default_rng(0).random((8, own.X.shape[1]))
    with blaming(own), warnings.catch_warnings():
        warnings.simplefilter("ignore", ot.OvertoneWarning)
        stand_in = ot.calibrate(
            replace(own, X=spectra, ids=list("abcdefgh")),
            spectra[:, 0],
            device="cpu",
            folds=3,
            max_components=1,
            progress=False,
        )
    with blaming(test):
        evaluate(stand_in, test, test.y, resample=resample)


def _notes(own: Samples, test: Samples | None) -> list[str]:
    if test is None:
        return own.notes
    notes = own.notes + [f"Test set: {note}" for note in test.notes]
    known = set(own.groups or ())
    if shared := sum(group in known for group in test.groups or ()):
        notes.append(
            f"{shared} of the {len(test.ids)} test samples belong to groups of the calibration "
            "set, so the test may flatter the model."
        )
    return notes


def run_job(
    args: argparse.Namespace,
    own: Samples,
    test: Samples | None,
    *,
    resample: bool = False,
    unit: str | None = None,
    credit: str | None = None,
    **search: Any,
) -> None:
    """`args` has the output and running options. `search` goes to `overtone.calibrate`."""
    inputs = [own.path, test.path] if test else [own.path]
    model_path, report_path = plan_outputs(Path(args.out), own.target, inputs)
    ot.set_num_threads(args.threads)
    if test:
        _check_test(own, test, resample)
    # A pipe cannot be read a second time.
    checksums = {path: _sha256(path) for path in dict.fromkeys(inputs) if path.is_file()}
    notes = _notes(own, test)
    if not args.json:
        say(*_summary.opening(own, test, notes))

    tracing = ot.trace() if args.trace else nullcontext()
    with blaming(own), warnings.catch_warnings(record=True) as raised, tracing as calls:
        warnings.simplefilter("always", ot.OvertoneWarning)
        model = ot.calibrate(
            own,
            own.y,
            groups=own.groups,
            target=own.target,
            device=args.device,
            progress=True,
            **search,
        )
    others = [str(entry.message) for entry in raised if str(entry.message) not in model.notes]
    tested = None
    if test:
        tested = evaluate(model, test, test.y, calibration_spectra=own, resample=resample)

    model_path.parent.mkdir(parents=True, exist_ok=True)
    with staged(model_path, report_path) as (model_draft, report_draft):
        model.save(model_draft)
        write_report(
            report_draft,
            model,
            test=tested,
            command=args.command,
            checksums={_name(path, inputs): digest for path, digest in checksums.items()},
            lines=own.lines,
            notes=others + notes,
            unit=unit,
            credit=credit,
        )

    found = Findings(model, tested, own.lines, others, unit)
    files = {"model": str(model_path), "report": str(report_path)}
    if args.json:
        extras = {"notes": notes, "credit": credit, **files}
        write_json(_summary.document(found, own, test, checksums, calls) | extras)
    else:
        say(*_summary.closing(found, calls), "", *([credit] if credit else []))
        say(f"Model:  {model_path}", f"Report: {report_path}")


def _name(path: Path, inputs: list[Path]) -> str:
    """The file's name alone, unless another input shares it."""
    return str(path) if any(p != path and p.name == path.name for p in inputs) else path.name
