"""From a file to its records: decoding, size limits, the separator and quoting."""

import csv
import gzip
import re
import zlib
from collections.abc import Generator, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from ._cells import NUMBER, clean
from ._errors import ReadError, option

MAX_CHARACTERS = 4 * 2**30
MAX_LINE_LENGTH = 2**24
MAX_LINES = 5_000_000

# A record stays one string, its cells joined by a character that text never holds, so that a
# spectrum reaches the C parser without becoming a Python string per cell.
JOIN = "\x01"
_FILLED = re.compile(rf"[^\s{JOIN}]")

Line = tuple[int, str]


class Record(NamedTuple):
    line: int
    text: str

    def cells(self) -> list[str]:
        return [clean(cell) for cell in self.text.split(JOIN)]


def read_lines(path: Path, encoding: str) -> Generator[Line, None, None]:
    """The numbered lines of a text file, gzipped if its name says so."""
    too_large = f"the file holds more than the limit of {MAX_CHARACTERS:,} characters"
    remedy = f"name its encoding with {option('encoding')}, such as cp1252 or utf-16"
    if path.stat().st_size > MAX_CHARACTERS:
        raise ReadError(too_large)
    try:
        "".encode(encoding)
    except (LookupError, TypeError, ValueError):
        raise ReadError(f"{option('encoding')} names no text encoding; got {encoding!r}") from None
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    count = size = 0
    try:
        with opener(path, "rt", encoding=encoding) as file:
            while text := file.readline(MAX_LINE_LENGTH + 1):
                count += 1
                size += len(text)
                if len(text) > MAX_LINE_LENGTH:
                    raise ReadError(
                        f"line {count} is longer than the limit of {MAX_LINE_LENGTH:,} characters"
                    )
                if size > MAX_CHARACTERS:
                    raise ReadError(too_large)
                if count > MAX_LINES:
                    raise ReadError(f"the file has more than the limit of {MAX_LINES:,} lines")
                if "\0" in text or JOIN in text:
                    raise ReadError(
                        f"line {count} holds a NUL or other binary character; remove it or, if "
                        f"the file is not {encoding} text, {remedy}"
                    )
                yield count, text.removeprefix("\ufeff")
    except UnicodeError:
        raise ReadError(f"the file is not {encoding} text; if it is text, {remedy}") from None
    except EOFError:
        raise ReadError("the gzip file is truncated; copy or compress it again") from None
    except (gzip.BadGzipFile, zlib.error) as error:
        raise ReadError(f"the name ends in .gz but the file is not valid gzip: {error}") from None


def find_separator(lines: Sequence[Line]) -> str:
    """The separator that cuts the most numbers out of the lines.

    Counting characters would not do: decimal commas are as many as the semicolons between them.
    """

    def score(separator: str) -> tuple[int, int]:
        cells = [cell for _, text in lines for cell in text.split(separator, 500)[:500]]
        return sum(bool(NUMBER.fullmatch(cell.strip().strip('"'))) for cell in cells), len(cells)

    return max("\t;,", key=score)


def split_records(lines: Iterator[Line], separator: str) -> Iterator[Record]:
    """The records that hold anything, each numbered by the line on which it starts."""
    for line, text in lines:
        if '"' in text:
            text = _unquote(line, text, lines, separator)
        else:
            text = text.rstrip("\n").replace(separator, JOIN)
        if _FILLED.search(text):
            yield Record(line, text)


def _unquote(line: int, text: str, lines: Iterator[Line], separator: str) -> str:
    unclosed = ReadError(f'line {line} has a quotation mark (") that is not closed')
    still_open = text.count('"') % 2 == 1
    if still_open:
        source, rest = chain([text], (more for _, more in lines)), ""
    else:
        # Usually only the ids are quoted, and the spectrum after them need not be split.
        end = text.find(separator, text.rfind('"'))
        end = len(text) if end < 0 else end
        source, rest = chain([text[:end]]), text[end:].rstrip("\n")
    try:
        cells = next(
            csv.reader(source, delimiter=separator, skipinitialspace=True, strict=still_open)
        )
    except csv.Error:
        raise unclosed from None
    # Two stray marks in one column would otherwise swallow the rows between them.
    if still_open and any("\n" in c and c.count(separator) >= len(cells) - 1 > 1 for c in cells):
        raise unclosed
    return JOIN.join(cells) + rest.replace(separator, JOIN)
