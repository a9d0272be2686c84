"""The options of `read` that say how a file is to be understood."""

from collections.abc import Sequence
from dataclasses import dataclass

from ._cells import OTHER_MARK
from ._errors import ReadError, option

SEPARATORS = {",": ",", ";": ";", "\t": "\t", "\\t": "\t", "tab": "\t", " ": " ", "space": " "}


@dataclass(frozen=True)
class Request:
    separator: str | None = None
    decimal: str | None = None
    encoding: str = "utf-8-sig"
    id_column: str | None = None
    channels: str | Sequence[str | float] | None = None
    drop_incomplete: bool = False
    layout: str | None = None
    part: str | None = None

    def __post_init__(self) -> None:
        for name, legal, words in (
            ("separator", SEPARATORS, "',', ';', 'tab' or 'space'"),
            ("decimal", OTHER_MARK, "'.' or ','"),
            ("layout", ("rows", "columns"), "'rows' or 'columns'"),
        ):
            if (given := getattr(self, name)) not in (None, *legal):
                raise ReadError(f"{option(name)} must be {words}; got {given!r}")
        try:
            "".encode(self.encoding)
        except (LookupError, TypeError, ValueError):
            raise ReadError(
                f"{option('encoding')} names no text encoding; got {self.encoding!r}"
            ) from None
