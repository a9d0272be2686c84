"""`overtone preprocess`."""

import argparse
import os
import warnings
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

import overtone as ot

from .._lines import stored_steps
from .._native import core
from ..report._wording import counted, some_of
from ._console import in_flags, remark
from ._csv import cell
from ._options import AddCommand, add_reading, add_spectra, whole
from ._outputs import check_writable
from ._samples import blaming, read_table, remark_on_reading, samples_of
from ._table import axis_headers, columns_of, write_table

if TYPE_CHECKING:
    from ..io import Dataset


def register(add_command: AddCommand) -> None:
    parser = add_command("preprocess", "apply a line of steps to spectra, and print CSV")
    parser.set_defaults(run=_run)
    add = parser.add_argument
    add_spectra(parser)
    add("steps", metavar="STEPS", help="such as 'snv | savgol(window_length=15, deriv=1)'")
    add("--fit", metavar="FILE", help="learn from this table, and treat FILE as new samples")
    add("--target", metavar="COLUMN", help="the response, for steps that use one")
    add("--group", metavar="COLUMN", help="the labels, for steps that use groups")
    add("--seed", type=whole(0), default=0, metavar="N", help="for random steps (default: 0)")
    add("--out", metavar="FILE", type=Path, help="write here, not to standard output")
    add("--threads", type=whole(1, 1024), metavar="N", help="default: all that are allowed")
    add_reading(parser, references=True)


def _headers(pipeline: "ot.Pipeline", data: "Dataset") -> list[str]:
    if pipeline.output_wavelengths_ is None:
        return list(map(cell, pipeline.get_feature_names_out()))
    return axis_headers(pipeline.output_wavelengths_, data.axis_unit)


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
        check_writable(
            [args.out], [Path(path) for path in (args.file, args.fit, args.references) if path]
        )
    ot.set_num_threads(args.threads)
    training = read_table(args.fit or args.file, args, references=args.references)
    data = training if args.fit is None else read_table(args.file, args, references="")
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
            known = np.arange(len(data.X)) if own is None else np.array(own.rows)
            X, rows = result.X, known[result.parents].tolist()
            copies = result.details["is_copy"]
        else:
            with blaming(data):
                X, rows = pipeline.transform(data), list(range(len(data.X)))
            copies = np.zeros(len(X), dtype=bool)

    columns = columns_of(data, rows)
    if mixes and as_training and own and result.y is not None:
        # A mixture has none of its parent's reference values.
        for name, cells in columns.items():
            if (
                name != (args.group and data._column(args.group)[0])
                and data._cells[name] != data.ids
            ):
                cells[:] = ["" if copies[i] else text for i, text in enumerate(cells)]
        columns[own.target] = [repr(value) for value in result.y.tolist()]
    write_table(args.out, columns, _headers(pipeline, data), X)

    remark_on_reading(data, own.notes if own and as_training else None)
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
