"""`overtone transfer`."""

import argparse
import warnings
from collections import Counter
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import overtone as ot

from .._calibrations import check_transferable
from ..report._wording import counted, number, some_of
from ._console import aligned, in_flags, say, write_json
from ._options import AddCommand, add_json, add_reading, add_signal, whole
from ._outputs import check_writable
from ._samples import blaming, read_table

if TYPE_CHECKING:
    from ..io import Dataset


def register(add_command: AddCommand) -> None:
    parser = add_command("transfer", "move a model to a second instrument, from shared samples")
    parser.set_defaults(run=_run)
    add = parser.add_argument
    add("model", metavar="MODEL", help="a model file that 'overtone calibrate' wrote")
    add("primary", metavar="PRIMARY", help="some samples, measured on the model's instrument")
    add("secondary", metavar="SECONDARY", help="the same samples, by id, on the second instrument")
    add("--out", metavar="FILE", help="the new model (default: MODEL's name with '-transferred')")
    add("--secondary-part", metavar="NAME", help="its sheet or variable (default: as --part)")
    add("--group", metavar="COLUMN", help="in PRIMARY; rows with one label stay together")
    add("--seed", type=whole(0), default=0, metavar="N", help="for dealing the folds (default: 0)")
    add_signal(parser, "what the spectra hold; refused if not the model's")
    add_json(parser)
    add_reading(parser)


def _pairs(first: "Dataset", second: "Dataset") -> tuple[list[int], list[int], list[str]]:
    """The rows of the shared samples in each table, and notes on the others."""
    numbered = [d.ids == [str(row + 1) for row in range(len(d.ids))] for d in (first, second)]
    nameless = [
        d for d, plain in zip((first, second), numbered, strict=True) if plain and not _has_ids(d)
    ]
    if nameless and (len(nameless) == 1 or len(first.ids) != len(second.ids)):
        raise ValueError(
            f"{nameless[0].path} has no column of ids to pair the samples by; name one with "
            "--id-column, or give two tables without ids that list the same samples in one order"
        )
    notes = ["The tables have no ids, so their rows were paired in order."] if nameless else []
    shared = set(first.ids) & set(second.ids)
    if not shared:
        raise ValueError(
            f"{first.path} and {second.path} share no id: they begin with {first.ids[0]!r} and "
            f"{second.ids[0]!r}"
        )
    for data in first, second:
        if twice := [name for name, n in Counter(data.ids).items() if n > 1 and name in shared]:
            raise ValueError(
                f"{data.path}: the id {twice[0]!r} is used twice, so it has no one pair"
            )
        notes += [f"{data.path.name}: {in_flags(note)}" for note in data.notes]
        if alone := [name for name in data.ids if name not in shared]:
            notes.append(
                f"Left out {len(alone):,} that only {data.path.name} has: {some_of(alone, 10)}."
            )
    places = {name: row for row, name in enumerate(second.ids)}
    rows = [row for row, name in enumerate(first.ids) if name in shared]
    return rows, [places[first.ids[row]] for row in rows], notes


def _has_ids(data: "Dataset") -> bool:
    return data.ids in data._cells.values()


def _figures(model: ot.TransferredCalibration) -> list[str]:
    best = model.candidates[0]
    rows = [
        ("Expected error", number(model.expected_rmse), "on the second instrument"),
        ("The model's own", number(model.primary.expected_rmse), "on the first"),
        ("Of the transfer", number(model.transfer_rmse), "between the two, in an outer loop"),
        ("Without transfer", number(model.untransferred_rmse), "between the two"),
    ]
    return [
        "",
        f"For {model.target or 'the response'}, the best of {len(model.candidates)} candidates is "
        f"{best.method}" + ("." if best.correction == "none" else f", then {best.correction}."),
        *aligned(rows, "  "),
        *(f"Warning: {note}" for note in model.notes),
    ]


def _document(model: ot.TransferredCalibration) -> dict[str, Any]:
    names = "target", "expected_rmse", "transfer_rmse", "untransferred_rmse"
    candidates = [asdict(candidate) for candidate in model.candidates[:10]]
    return {n: getattr(model, n) for n in names} | {
        "candidates": candidates,
        "warnings": model.notes,
    }


def _run(args: argparse.Namespace) -> None:
    model = ot.load(args.model)
    check_transferable(model)
    source = Path(args.model)
    out = Path(args.out) if args.out else source.with_name(f"{source.stem}-transferred.ovt")
    check_writable([out], [source, Path(args.primary), Path(args.secondary)])
    first = read_table(args.primary, args)
    second = read_table(args.secondary, args, part=args.secondary_part)
    rows, partners, notes = _pairs(first, second)
    labels = None if args.group is None else first.labels(args.group)
    ids = [first.ids[row] for row in rows]
    first, second = (
        replace(first, X=first.X[rows], ids=ids),
        replace(second, X=second.X[partners], ids=ids),
    )
    with blaming(first):
        model.predict(first, signal=args.signal)
    with blaming(second), warnings.catch_warnings():
        warnings.simplefilter("ignore", ot.OvertoneWarning)
        moved = model.transfer(
            first,
            second,
            groups=labels and [labels[row] for row in rows],
            signal=args.signal,
            random_state=args.seed,
            progress=True,
        )
    out.parent.mkdir(parents=True, exist_ok=True)
    moved.save(out)
    models = list(moved.values()) if isinstance(moved, ot.Calibrations) else [moved]
    if args.json:
        found = {"version": ot.__version__, "ids": ids, "targets": [_document(m) for m in models]}
        write_json(found | {"notes": notes, "model": str(out)})
        return
    say(f"Transferring on {counted(len(rows), 'shared sample')}", *(f"Note: {n}" for n in notes))
    say(*(line for own in models for line in _figures(own)), "", f"Model: {out}")
