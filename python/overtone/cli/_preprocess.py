"""`overtone preprocess`."""

import argparse
import os
import re
import warnings
from collections.abc import Iterator
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

import overtone as ot

from .._arrays import Floats
from .._lines import stored_steps
from .._native import core
from ..report._staging import staged
from ..report._wording import counted, some_of
from ._console import in_flags, remark, write
from ._csv import cell
from ._options import AddCommand, add_reading, whole
from ._outputs import check_writable
from ._samples import blaming, read_table, samples_of

if TYPE_CHECKING:
    from ..io import Dataset

_DECIMAL_COMMA = re.compile(r"[<>+-]?\s*\d*,\d+([eE][+-]?\d+)?\s*%?")


def register(add_command: AddCommand) -> None:
    parser = add_command("preprocess", "apply a line of steps to spectra, and print CSV")
    parser.set_defaults(run=_run)
    add = parser.add_argument
    add("file", metavar="FILE", help="a table with one spectrum per row")
    add("steps", metavar="STEPS", help="such as 'snv | savgol(window_length=15, deriv=1)'")
    add("--fit", metavar="FILE", help="learn from this table, and treat FILE as new samples")
    add("--target", metavar="COLUMN", help="the response, for steps that use one")
    add("--group", metavar="COLUMN", help="the labels, for steps that use groups")
    add("--seed", type=whole(0), default=0, metavar="N", help="for random steps (default: 0)")
    add("--out", metavar="FILE", type=Path, help="write here, not to standard output")
    add("--threads", type=whole(1, 1024), metavar="N", help="default: all that are allowed")
    add_reading(parser)


def _columns(data: "Dataset", rows: list[int]) -> dict[str, list[str]]:
    """The columns beside the spectra as they were typed, but with decimal points."""

    def plain(text: str) -> str:
        comma = data._decimal == "," and _DECIMAL_COMMA.fullmatch(text)
        return text.replace(",", ".") if comma else text

    return {
        name: [cells[row] if cells == data.ids else plain(cells[row]) for row in rows]
        for name, cells in data._cells.items()
    }


def _table(columns: dict[str, list[str]], headers: list[str], X: Floats) -> Iterator[str]:
    yield ",".join([*map(cell, columns), *headers])
    for row, spectrum in enumerate(X):
        beside = [cell(cells[row]) for cells in columns.values()]
        yield ",".join([*beside, *map(repr, spectrum.tolist())])


def _headers(pipeline: "ot.Pipeline", data: "Dataset") -> list[str]:
    if pipeline.output_wavelengths_ is None:
        return list(map(cell, pipeline.get_feature_names_out()))
    unit = f" {data.axis_unit}" if data.axis_unit else ""
    return [f"{place:.12g}{unit}" for place in pipeline.output_wavelengths_]


def _check_steps(args: argparse.Namespace) -> bool:
    """Refuses steps that lack their inputs. Returns whether any of them mixes samples."""
    mixes = False
    for info in (core.method_info(step["method"]) for step in stored_steps(args.steps)):
        y = next((field for field in info["inputs"] if field["name"] == "y"), None)
        mixes |= y is not None and info["kind"] == "augmenter"
        if y is not None and args.target is None and (y["required"] or mixes):
            raise ValueError(f"{info['name']} needs the response; name its column with --target")
    return mixes


def _run(args: argparse.Namespace) -> None:
    if os.path.isfile(args.steps) and not os.path.exists(args.file):
        raise ValueError("expected FILE and then STEPS; they seem to be the other way round")
    mixes = _check_steps(args)
    if args.out is not None:
        check_writable([args.out], [Path(path) for path in (args.file, args.fit) if path])
    ot.set_num_threads(args.threads)
    data = read_table(args.file, args)
    training = data if args.fit is None else read_table(args.fit, args)
    groups = None if args.group is None else training.labels(args.group)
    own = None if args.target is None else samples_of(training, args.target, groups)

    pipeline = ot.Pipeline(args.steps, random_state=args.seed)
    with warnings.catch_warnings(record=True) as raised:
        warnings.simplefilter("always", ot.OvertoneWarning)
        with blaming(own or training):
            result = pipeline.fit_training_set(
                own or training, own.y if own else None, groups=own.groups if own else groups
            )
        changes_rows = any(s._info["kind"] in ("augmenter", "filter") for s in pipeline.steps_)
        as_training = args.fit is None and (changes_rows or own is None)
        if as_training:
            known = (
                np.arange(len(data.X)) if own is None else np.searchsorted(data._lines, own.lines)
            )
            X, rows = result.X, known[result.parents].tolist()
            copies = result.details["is_copy"]
        else:
            with blaming(data):
                X, rows = pipeline.transform(data), list(range(len(data.X)))
            copies = np.zeros(len(X), dtype=bool)

    columns = _columns(data, rows)
    if mixes and as_training and own and result.y is not None:
        # A mixture has none of its parent's reference values.
        for name, cells in columns.items():
            if (
                name != (args.group and data._column(args.group)[0])
                and data._cells[name] != data.ids
            ):
                cells[:] = ["" if copies[i] else text for i, text in enumerate(cells)]
        columns[own.target] = [repr(value) for value in result.y.tolist()]
    lines = _table(columns, _headers(pipeline, data), X)
    if args.out is None:
        write(lines)
    else:
        args.out.parent.mkdir(parents=True, exist_ok=True)
        with staged(args.out) as (draft,), draft.open("w", encoding="utf-8", newline="") as file:
            file.writelines(f"{line}\n" for line in lines)

    count = counted(len(data.ids), "spectrum", "spectra")
    remark(f"Read {count} of {data.path.name}: {data.describe_axis()}")
    for note in own.notes if own and as_training else data.notes:
        remark(f"Note: {in_flags(note)}")
    for message in dict.fromkeys(str(entry.message) for entry in raised):
        remark(f"Warning: {in_flags(message)}")
    learned_here = args.fit is None and any(s._info["learns"] for s in pipeline.steps_)
    _remark_on_rows(data, set(compress(rows, ~copies)), int(copies.sum()), learned_here)


def _remark_on_rows(data: "Dataset", kept: set[int], copies: int, learned_here: bool) -> None:
    if dropped := [name for row, name in enumerate(data.ids) if row not in kept]:
        remark(f"Left out {counted(len(dropped), 'sample')}: {some_of(dropped)}")
    if copies:
        remark(f"Added {counted(copies, 'copy', 'copies')}, under their parents' ids.")
    if copies or learned_here:
        remark(
            "These steps saw all the samples, so an error cross-validated on this output may be "
            "too small. 'overtone calibrate --preprocess' refits them in every fold."
        )
