"""`overtone export`."""

import argparse
from pathlib import Path

import overtone as ot

from ._console import say
from ._models import models_in
from ._options import AddCommand
from ._outputs import check_writable, file_stem


def register(add_command: AddCommand) -> None:
    parser = add_command("export", "write a linear model's coefficients for a spreadsheet")
    parser.set_defaults(run=_run)
    add = parser.add_argument
    add("model", metavar="MODEL", help="a model file that 'overtone calibrate' wrote")
    add("--target", metavar="NAME", help="which one, if the file holds models of several")
    add("--out", metavar="FILE", type=Path, help="default: TARGET-coefficients.csv")
    add("--decimal", metavar="MARK", default=".", help="'.' (default), or ',' with semicolons")


def _run(args: argparse.Namespace) -> None:
    models = models_in(args.model, [args.target] if args.target else None)
    if len(models) > 1:
        raise ValueError(f"{args.model} has models of {', '.join(models)}; name one with --target")
    ((target, model),) = models.items()
    if not isinstance(model, ot.Calibration):
        raise ValueError(f"{args.model} holds a {model._kind}; only a calibration can be exported")
    out = args.out or Path(f"{file_stem(target)}-coefficients.csv")
    check_writable([out], [Path(args.model)])
    out.parent.mkdir(parents=True, exist_ok=True)
    formula = model.export(out, decimal=args.decimal)
    say(
        f"Coefficients: {out}",
        "Put this formula in a free cell of row 4, where it should equal B4. Then paste spectra",
        "below that row, from column C, and fill the formula down:",
        formula,
        "It gives no interval, and does not flag a spectrum that the model does not know.",
    )
