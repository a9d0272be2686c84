"""The `overtone` command."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from .._call import trace
from .._native import __version__
from .._runtime import set_gpu_min_work
from . import (
    _bandmath,
    _calibrate,
    _convert,
    _demo,
    _export,
    _inspect,
    _listings,
    _live,
    _predict,
    _preprocess,
    _select,
    _transfer,
    _validate,
)
from ._console import cause, remark
from ._trace import explanation

__all__ = ["main"]

# The last two are what a shell reports for SIGINT and SIGPIPE.
FAILED, MISUSED, INTERRUPTED, PIPE_CLOSED = 1, 2, 130, 141


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        remark(f"overtone: {message}; see '{self.prog} --help'")
        sys.exit(MISUSED)


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="overtone",
        description="Fast, honestly validated calibration of spectra. Start with 'overtone demo'.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"overtone {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def add_command(name: str, purpose: str) -> argparse.ArgumentParser:
        # An abbreviation that works today would break when a later option shares its start.
        return commands.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)

    on_models = _demo, _calibrate, _predict, _validate, _transfer, _export
    on_spectra = _inspect, _convert, _preprocess, _select, _bandmath
    for module in (*on_models, *on_spectra, _listings, _live):
        module.register(add_command)
    return parser


def _run(args: argparse.Namespace) -> int:
    set_gpu_min_work(getattr(args, "gpu_min_work", None))
    if not getattr(args, "explain", False):
        return int(args.run(args) or 0)
    with trace() as calls:
        status = int(args.run(args) or 0)
    for line in explanation(calls):
        remark(line)
    return status


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    words = list(sys.argv[1:] if argv is None else argv)
    # With standard error closed, print would fall back on standard output and spoil the CSV.
    sys.stderr = sys.stderr or io.StringIO()
    try:
        if sys.stdout is None:
            raise OSError("standard output is closed")
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
        args = _parser().parse_args(words or ["--help"])
        args.command = ["overtone", *words]
        return _run(args)
    except KeyboardInterrupt:
        # A terminal's last line holds the progress and the echoed ^C.
        print(end="\n" * os.isatty(2), file=sys.stderr)
        remark("overtone: interrupted")
        return INTERRUPTED
    except (ValueError, OSError, RuntimeError, MemoryError) as error:
        remark(f"overtone: {cause(error)}")
        return PIPE_CLOSED if isinstance(error, BrokenPipeError) else FAILED
