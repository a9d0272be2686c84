"""Options that several commands share."""

import argparse
from collections.abc import Callable

from ..report._wording import printable

AddCommand = Callable[[str, str], argparse.ArgumentParser]


# The options of add_reading that are unset by default.
READING = ("separator", "decimal", "id_column", "channels", "drop_incomplete", "layout", "part")


def whole(least: int, most: int = 2**63 - 1) -> Callable[[str], int]:
    def whole_number(text: str) -> int:
        value = int(text)
        if not least <= value <= most:
            bound = f"at least {least}" if value < least else f"at most {most}"
            raise argparse.ArgumentTypeError(f"must be {bound}; got {value}")
        return value

    whole_number.__name__ = "whole number"
    return whole_number


def not_negative(text: str) -> float:
    try:
        if 0 <= float(text) < 1e300:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"must be a number of at least 0; got {text!r}")


def fraction(text: str) -> float:
    try:
        if 0 < float(text) < 1:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"must be between 0 and 1, such as 0.95; got {text!r}")


def add_spectra(parser: argparse.ArgumentParser, more: str = "") -> None:
    words = f"spectra: a table, a workbook, an instrument's file or a folder of them{more}"
    parser.add_argument("file", metavar="FILE", help=words)


def add_signal(parser: argparse.ArgumentParser, words: str) -> None:
    parser.add_argument("--signal", metavar="NAME", type=printable, help=words)


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON document instead")


def add_outputs(parser: argparse.ArgumentParser, folder: str, first: str = "the model") -> None:
    parser.add_argument(
        "--out",
        metavar="DIR",
        default=folder,
        help=f"folder for {first} and the report (default: %(default)s)",
    )
    add_json(parser)


def add_outer_loop(add: Callable[..., object]) -> None:
    add(
        "--folds",
        type=whole(3, 20),
        metavar="N",
        help="of the outer loop, 3 to 20 (default: 10 or fewer)",
    )
    add(
        "--repeats",
        type=whole(1, 100),
        default=1,
        metavar="N",
        help="deal the folds N times, to 100",
    )
    add("--max-components", type=whole(1), default=20, metavar="N", help="default: 20")
    add(
        "--seed",
        type=whole(0),
        default=0,
        metavar="N",
        help="for folds and random steps (default: 0)",
    )


def add_threads(add: Callable[..., object]) -> None:
    add("--threads", type=whole(1, 1024), metavar="N", help="default: all that are allowed")


def add_running(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("running").add_argument
    add(
        "--device",
        choices=["auto", "cpu", "cuda", "webgpu", "scalar"],
        default="auto",
        help="a named device that is absent is an error (default: auto)",
    )
    add(
        "--gpu-min-work",
        type=not_negative,
        metavar="N",
        help="under auto, keep work of fewer arithmetic operations on the CPU",
    )
    add_threads(add)
    add("--trace", action="store_true", help="also say what ran where")
    add("--explain", action="store_true", help="list each choice of device, on standard error")


def add_reading(parser: argparse.ArgumentParser, *, references: bool = False) -> None:
    add = parser.add_argument_group("reading files").add_argument
    add("--separator", metavar="MARK", help="',', ';', 'tab' or 'space' (default: from the file)")
    add("--decimal", metavar="MARK", help="'.' or ',' (default: from the file)")
    add("--encoding", metavar="NAME", default="utf-8-sig", help="such as cp1252 (default: UTF-8)")
    add("--id-column", metavar="COLUMN", help="the column that names the samples")
    add("--channels", metavar="FIRST:LAST", help="headers of the first and last spectral columns")
    add("--drop-incomplete", action="store_true", help="leave out spectra with a missing cell")
    add("--layout", choices=["rows", "columns"], help="how spectra lie (default: from the file)")
    add("--part", metavar="NAME", help="the sheet, variable or block, where a file has several")
    if references:
        add("--references", metavar="FILE", help="a second table, joined by sample name")
        add("--references-part", metavar="NAME", help="its sheet or variable, or one of FILE's")
