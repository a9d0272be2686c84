"""`overtone predict`."""

import argparse
from typing import Any

import overtone as ot

from .._arrays import Flags
from ..io._envi import EnviFile
from ._console import remark, write
from ._csv import cell
from ._cubes import OPTIONS, add_cube_options
from ._models import load_finished
from ._options import (
    READING,
    AddCommand,
    add_reading,
    add_signal,
    add_spectra,
    add_threads,
    fraction,
)
from ._predict_cube import predict_cube
from ._samples import blaming, read_table, remark_on_reading


def register(add_command: AddCommand) -> None:
    parser = add_command("predict", "apply a model with intervals and domain flags, as CSV or maps")
    parser.set_defaults(run=_run)
    add = parser.add_argument
    add("model", metavar="MODEL", help="a model file that 'overtone calibrate' or 'transfer' wrote")
    add_spectra(parser, "; or an ENVI cube's .hdr")
    add("--level", type=fraction, default=0.95, help="of the intervals and flags (default: 0.95)")
    add("--resample", action="store_true", help="interpolate spectra that have another axis")
    add_signal(parser, "what the spectra hold; refused if not the model's")
    add_threads(add)
    add_reading(parser)
    add_cube_options(parser)


def _columns(result: Any) -> tuple[dict[str, list[Any]], Flags]:
    """One model's cells by header, and which spectra it flagged."""

    def spelled(flags: Flags) -> list[str]:
        return ["true" if flag else "false" for flag in flags.tolist()]

    if isinstance(result, ot.ClassAssessment):
        return {
            "class": [cell(str(label)) for label in result.label.tolist()],
            "probability": result.probabilities.max(axis=1).tolist(),
            "none_of_these": spelled(result.none_of_these),
        }, result.none_of_these
    values = {name: getattr(result, name).tolist() for name in ("value", "lower", "upper")}
    return values | {"in_domain": spelled(result.in_domain)}, ~result.in_domain


def _run(args: argparse.Namespace) -> None:
    loaded = load_finished(args.model)
    several = isinstance(loaded, ot.Calibrations)
    models: Any = loaded if several else {"": loaded}
    ot.set_num_threads(args.threads)
    if args.file.lower().endswith(".hdr") and not EnviFile(args.file).is_library:
        for name in filter(vars(args).get, READING):
            remark(f"Warning: --{name.replace('_', '-')} is for a table, and was ignored.")
        predict_cube(args, models)
        return
    if given := [name for name in OPTIONS if getattr(args, name) is not None]:
        raise ValueError(f"--{given[0].replace('_', '-')} is for a cube, whose name ends in .hdr")
    data = read_table(args.file, args)
    table = [("id", [cell(name) for name in data.ids])]
    remarks = []
    for target, model in models.items():
        with blaming(data):
            result = model.assess(data, args.level, signal=args.signal, resample=args.resample)
        columns, flagged = _columns(result)
        table += [(cell(f"{target}_{k}") if several else k, cells) for k, cells in columns.items()]
        if not model.predictable:
            remarks.append(
                f"Warning: calibration found {target or 'this response'} not predictable; do not "
                "use these values."
            )
        flag = "None of these classes" if "class" in columns else "Outside the domain"
        remarks.append(
            f"{flag}{f' of {target}' * several}: {flagged.sum():,} of {len(data.ids):,}. About "
            f"{100 * (1 - args.level):.3g}% of ordinary samples are; do not trust flagged values."
        )
    write([",".join(header for header, _ in table)])
    write(",".join(map(str, row)) for row in zip(*(cells for _, cells in table), strict=True))
    remark_on_reading(data)
    for line in remarks:
        remark(line)
