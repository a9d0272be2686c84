"""`overtone predict`."""

import argparse

import overtone as ot

from ..report._wording import counted
from ._console import in_flags, remark, write
from ._csv import cell
from ._options import AddCommand, add_reading, add_signal
from ._samples import blaming, read_table


def _level(text: str) -> float:
    try:
        if 0 < float(text) < 1:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"must be between 0 and 1, such as 0.95; got {text!r}")


def register(add_command: AddCommand) -> None:
    parser = add_command("predict", "apply a model, and print CSV with intervals and domain flags")
    parser.set_defaults(run=_run)
    add = parser.add_argument
    add("model", metavar="MODEL", help="a model file that 'overtone calibrate' wrote")
    add("file", metavar="FILE", help="a table with one spectrum per row")
    add("--level", type=_level, default=0.95, help="of the intervals and flags (default: 0.95)")
    add("--resample", action="store_true", help="interpolate spectra that have another axis")
    add_signal(parser, "what the spectra hold; refused if not the model's")
    add_reading(parser)


def _run(args: argparse.Namespace) -> None:
    model = ot.load(args.model)
    if not isinstance(model, ot.Calibration):
        raise ValueError(
            f"{args.model} holds a fitted {type(model).__name__}, not a calibration, so it has no "
            "intervals or domain; use it in Python with overtone.load"
        )
    data = read_table(args.file, args)
    with blaming(data):
        result = model.assess(data, args.level, signal=args.signal, resample=args.resample)
    columns = (result.value, result.lower, result.upper, result.in_domain)
    write(["id,value,lower,upper,in_domain"])
    write(
        f"{cell(name)},{value},{lower},{upper},{'true' if inside else 'false'}"
        for name, value, lower, upper, inside in zip(
            data.ids, *(column.tolist() for column in columns), strict=True
        )
    )
    count = counted(len(data.ids), "spectrum", "spectra")
    remark(f"Read {count} of {data.path.name}: {data.describe_axis()}")
    for note in data.notes:
        remark(f"Note: {in_flags(note)}")
    if not model.predictable:
        remark("Warning: calibration found this response not predictable; do not use these values.")
    remark(
        f"Outside the domain: {(~result.in_domain).sum():,} of {len(data.ids):,}. About "
        f"{100 * (1 - args.level):.3g}% of ordinary samples are; do not trust flagged values."
    )
