"""The readers' exception, and wording that their messages share."""

from collections.abc import Sequence


class ReadError(ValueError):
    """A file cannot be read as asked. The message names the place, the cause and any remedy."""


def option(name: str) -> str:
    """An option spelled for both Python and the command line."""
    return f"{name}= (--{name.replace('_', '-')})"


def quote(text: str) -> str:
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listing(names: Sequence[str], most: int = 20) -> str:
    shown = ", ".join(map(quote, names[:most])) or "none"
    return shown if len(names) <= most else f"{shown} and {len(names) - most} more"


def place(line: int, sample: str, column: str) -> str:
    return f"line {line}, sample {quote(sample)}, column {quote(column)}"
