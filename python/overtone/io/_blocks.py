"""From a file to blocks of whole lines: decoding and size limits."""

import gzip
import re
import zlib
from collections.abc import Generator, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from ._errors import ReadError, option

MAX_CHARACTERS = 4 * 2**30
MAX_LINE_LENGTH = 2**24
MAX_LINES = 5_000_000
BLOCK = 2**20

_UNDECODED = re.compile("[\udc80-\udcff]")
_REMEDY = f"name its encoding with {option('encoding')}, such as cp1252 or utf-16"

Line = tuple[int, str]


class Block(NamedTuple):
    first: int  # the number of its first line
    size: int  # in lines
    text: str  # each line ends in a line feed

    def lines(self) -> Iterator[Line]:
        return enumerate(self.text.split("\n")[:-1], self.first)

    def since(self, line: int) -> "Block":
        skip = min(max(line - self.first, 0), self.size)
        text = self.text.split("\n", skip)[-1]
        return Block(self.first + skip, self.size - skip, text)


def file_text(path: Path, encoding: str) -> Generator[str, None, None]:
    """The text of a file, gzipped if its name says so, cut at the ends of lines.

    Bytes that do not decode are kept for `check_decoded`, since a skipped remark may hold any.
    """
    if path.stat().st_size > MAX_CHARACTERS:
        raise _too_large()
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding=encoding, errors="surrogateescape") as file:
            while text := file.read(min(BLOCK, MAX_LINE_LENGTH)):
                yield text + file.readline(MAX_LINE_LENGTH + 1)
    except UnicodeError:
        raise ReadError(f"the file is not {encoding} text; if it is text, {_REMEDY}") from None
    except EOFError:
        raise ReadError("the gzip file is truncated; copy or compress it again") from None
    except (gzip.BadGzipFile, zlib.error) as error:
        raise ReadError(f"the name ends in .gz but the file is not valid gzip: {error}") from None


def numbered(texts: Iterable[str]) -> Iterator[Block]:
    first, characters = 1, 0
    for text in texts:
        text = text if text.endswith("\n") else f"{text}\n"
        if "\ufeff" in text:
            text = re.sub(r"(?m)^\ufeff", "", text)
        block = Block(first, text.count("\n"), text)
        first += block.size
        characters += len(text)
        # Only a block's last line can be longer than a block.
        if len(text) - text.rfind("\n", 0, -1) - 1 > MAX_LINE_LENGTH:
            raise ReadError(
                f"line {first - 1} is longer than the limit of {MAX_LINE_LENGTH:,} characters"
            )
        if characters > MAX_CHARACTERS:
            raise _too_large()
        if first - 1 > MAX_LINES:
            raise ReadError(f"the file has more than the limit of {MAX_LINES:,} lines")
        if "\0" in text or "\1" in text:
            line = next(n for n, own in block.lines() if "\0" in own or "\1" in own)
            raise ReadError(
                f"line {line} holds a NUL or other binary character; remove it or, if the file "
                f"is text, {_REMEDY}"
            )
        yield block


def is_decoded(text: str) -> bool:
    return text.isascii() or not _UNDECODED.search(text)


def check_decoded(line: int, text: str) -> None:
    if not is_decoded(text):
        raise ReadError(f"line {line} is not text in this encoding; {_REMEDY}")


def _too_large() -> ReadError:
    return ReadError(f"the file holds more than the limit of {MAX_CHARACTERS:,} characters")
