"""`overtone inspect`."""

import argparse
from pathlib import Path

from . import _inspect_model, _inspect_spectra
from ._options import AddCommand, add_json, add_reading

_MODEL_START = b"\x89OVT"


def register(add_command: AddCommand) -> None:
    parser = add_command("inspect", "show what a file of spectra or a model file holds")
    parser.set_defaults(run=_run)
    add = parser.add_argument
    add("file", metavar="FILE", help="a file or folder of spectra, or a model file")
    add("--plot", metavar="PAGE", type=Path, help="also draw the spectra in this .html file")
    add_json(parser)
    add_reading(parser, references=True)


def _is_model(path: Path) -> bool:
    if path.suffix.lower() == ".ovt" or not path.is_file():
        return path.suffix.lower() == ".ovt"
    with path.open("rb") as file:
        return file.read(len(_MODEL_START)) == _MODEL_START


def _run(args: argparse.Namespace) -> None:
    if not _is_model(Path(args.file)):
        _inspect_spectra.show(args)
    elif args.plot:
        raise ValueError(f"--plot is for spectra, but {args.file} is a model file")
    else:
        _inspect_model.show(args)
