"""From blocks of lines to records: the separator and quoting."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple, TypeVar

from ._blocks import Block, Line, numbered
from ._cells import NUMBER, clean
from ._errors import ReadError

# A record stays one string, its cells joined by a character that text never holds, so that a
# spectrum reaches the C parser without becoming a Python string per cell.
JOIN = "\x01"
_FILLED = re.compile(rf"[^\s{JOIN}]")
_OTHERWISE_PARTED = re.compile(r"[\t;]|, | ,")
_GAP = re.compile(r'("[^"\n]*")|^[ \t]+|([ \t]+)', re.MULTILINE)


class Record(NamedTuple):
    line: int
    text: str

    def cells(self) -> list[str]:
        return [clean(cell) for cell in self.text.split(JOIN)]

    @property
    def filled(self) -> bool:
        return bool(_FILLED.search(self.text))


_Numbered = TypeVar("_Numbered", Line, Record)


class Table:
    """Delimited text that is read once, after a look at its `head`."""

    def __init__(self, texts: Iterable[str], separator: str | None) -> None:
        self._seen: list[Block] = []
        self._unseen = numbered(texts)
        self.separator = separator or _find_separator(_take_head(_lines(self._ahead())))
        if self.separator == " ":
            self._seen, self._unseen = list(map(_tabbed, self._seen)), map(_tabbed, self._unseen)
            self.separator = "\t"
        self.head = _take_head(self._records(self._ahead()))
        if not self.head:
            raise ReadError("the file is empty")

    def blocks(self) -> Iterator[Block]:
        return chain(self._seen, self._unseen)

    def records(self) -> Iterator[Record]:
        """Those that hold anything, each numbered by the line on which it starts."""
        return self._records(self.blocks())

    def _ahead(self) -> Iterator[Block]:
        yield from tuple(self._seen)
        for block in self._unseen:
            self._seen.append(block)
            yield block

    def _records(self, blocks: Iterable[Block]) -> Iterator[Record]:
        lines = _lines(blocks)
        records = (record_of(line, text, lines, self.separator) for line, text in lines)
        return (record for record in records if record.filled)


def record_of(line: int, text: str, more: Iterator[Line], separator: str) -> Record:
    """The record that starts with a line; it takes `more` while a quotation is open."""
    if '"' in text:
        return Record(line, _unquote(line, text, more, separator))
    return Record(line, text.replace(separator, JOIN))


def _lines(blocks: Iterable[Block]) -> Iterator[Line]:
    return chain.from_iterable(map(Block.lines, blocks))


def _tabbed(block: Block) -> Block:
    return block._replace(text=_GAP.sub(lambda at: at[1] or "\t" * bool(at[2]), block.text))


def _take_head(items: Iterator[_Numbered]) -> list[_Numbered]:
    """Enough lines to get past any title, without holding many long ones."""
    head: list[_Numbered] = []
    size = long_lines = 0
    for item in items:
        head.append(item)
        size += len(item[1])
        long_lines += len(item[1]) > 1000
        if len(head) == 200 or (size > 200_000 and long_lines >= 4):
            break
    return head


def _find_separator(lines: Sequence[Line]) -> str:
    """The separator that cuts the most numbers out of the lines.

    Counting characters would not do: decimal commas are as many as the semicolons between them.
    """

    def score(separator: str | None) -> tuple[int, int]:
        cells = [cell for _, text in lines for cell in text.split(separator, 500)[:500]]
        return sum(bool(NUMBER.fullmatch(cell.strip().strip('"'))) for cell in cells), len(cells)

    best = max("\t;,", key=score)
    filled = [text.strip() for _, text in lines if text.strip()]
    spaced = sum(" " in text and not _OTHERWISE_PARTED.search(text) for text in filled)
    return " " if 2 * spaced > len(filled) and score(None)[0] >= max(score(best)[0], 2) else best


def _unquote(line: int, text: str, lines: Iterator[Line], separator: str) -> str:
    still_open = text.count('"') % 2 == 1
    if still_open:
        source, rest = chain([f"{text}\n"], (f"{more}\n" for _, more in lines)), ""
    else:
        # Usually only the ids are quoted, and the spectrum after them need not be split.
        end = text.find(separator, text.rfind('"'))
        end = len(text) if end < 0 else end
        source, rest = chain([text[:end]]), text[end:]
    try:
        cells = next(
            csv.reader(source, delimiter=separator, skipinitialspace=True, strict=still_open)
        )
    except csv.Error:
        raise _unclosed(line) from None
    # Two stray marks in one column would otherwise swallow the rows between them.
    if still_open and any("\n" in c and c.count(separator) >= len(cells) - 1 > 1 for c in cells):
        raise _unclosed(line)
    return JOIN.join(cells) + rest.replace(separator, JOIN)


def _unclosed(line: int) -> ReadError:
    return ReadError(f'line {line} has a quotation mark (") that is not closed')
