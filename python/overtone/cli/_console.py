"""Writing to standard output and standard error."""

import json
import math
import os
import re
import sys
from collections.abc import Iterable, Sequence
from typing import Any, TextIO

from ..report._wording import printable

_BOTH_SPELLINGS = re.compile(r"\w+= \((--[a-z-]+)\)")


def _silence(stream: TextIO) -> None:
    """Python flushes again as it exits, and would report the same failure with a traceback."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def write(lines: Iterable[str]) -> None:
    """To standard output, as they are."""
    try:
        sys.stdout.writelines(f"{line}\n" for line in lines)
        sys.stdout.flush()
    except OSError as error:
        _silence(sys.stdout)
        raise OSError(error.errno, error.strerror, "standard output") from None


def say(*lines: str) -> None:
    """To standard output, for a person."""
    write(map(printable, lines))


def remark(line: str) -> None:
    try:
        print(printable(line), file=sys.stderr, flush=True)
    except BrokenPipeError:
        _silence(sys.stderr)


def write_json(document: Any) -> None:
    """A figure that is not defined becomes null, since JSON has no NaN."""

    def defined(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: defined(entry) for key, entry in value.items()}
        if isinstance(value, list):
            return [defined(entry) for entry in value]
        if hasattr(value, "tolist"):
            return defined(value.tolist())
        return None if isinstance(value, float) and not math.isfinite(value) else value

    write([json.dumps(defined(document), indent=2, allow_nan=False)])


def aligned(rows: Sequence[Sequence[str]], indent: str = "") -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [(indent + "  ".join(map(str.ljust, row, widths))).rstrip() for row in rows]


def in_flags(message: str) -> str:
    """A message of the library, with options as the command line spells them."""
    return _BOTH_SPELLINGS.sub(r"\1", message).replace("ask to resample", "add --resample")


def cause(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "out of memory; use fewer samples, channels or --threads, or a larger machine"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return in_flags(str(error))
