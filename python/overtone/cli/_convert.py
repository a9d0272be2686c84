"""`overtone convert`."""

import argparse
from pathlib import Path

from ._csv import cell
from ._options import AddCommand, add_reading, add_spectra
from ._outputs import check_writable
from ._samples import read_table, remark_on_reading
from ._table import axis_headers, columns_of, write_table


def register(add_command: AddCommand) -> None:
    parser = add_command("convert", "write spectra of any format as a clean CSV table")
    parser.set_defaults(run=_run)
    add_spectra(parser)
    add = parser.add_argument
    add("--out", metavar="FILE", type=Path, help="write here, not to standard output")
    add_reading(parser, references=True)


def _run(args: argparse.Namespace) -> None:
    if args.out is not None:
        if args.out.suffix.lower() not in (".csv", ".txt"):
            raise ValueError(f"convert writes CSV; give --out the ending .csv, not {args.out.name}")
        check_writable([args.out], [Path(path) for path in (args.file, args.references) if path])
    data = read_table(args.file, args, references=args.references)
    axis = data.wavelengths
    names = (
        list(map(cell, data.channel_names)) if axis is None else axis_headers(axis, data.axis_unit)
    )
    write_table(args.out, columns_of(data, range(len(data.X))), names, data.X)
    remark_on_reading(data)
