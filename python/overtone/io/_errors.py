"""The readers' exception, and wording that their messages share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager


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


def place(line: int | None, sample: str, column: str) -> str:
    return f"line {line}, " * (line is not None) + f"sample {quote(sample)}, column {quote(column)}"


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Puts a file's or a sheet's name before any refusal."""
    try:
        yield
    except ReadError as error:
        raise ReadError(f"{source}: {error}") from None
