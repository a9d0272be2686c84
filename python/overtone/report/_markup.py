"""HTML and SVG in which any plain string is text, whatever it holds."""

import html
from collections.abc import Iterable, Sequence

from ._wording import printable


class Markup(str):
    """A string that is safe to place in the page as it is."""


def escaped(content: str) -> str:
    return content if isinstance(content, Markup) else html.escape(printable(content))


def joined(parts: Iterable[str]) -> Markup:
    return Markup("".join(map(escaped, parts)))


def tag(name: str, /, *children: str, **attributes: object) -> Markup:
    """An element. `name` may carry classes, as "p.note"; in attributes, `_` stands for `-`."""
    name, *classes = name.split(".")
    if classes:
        attributes["class"] = " ".join(classes)
    listed = "".join(
        f' {key.replace("_", "-")}="{escaped(str(value))}"' for key, value in attributes.items()
    )
    return Markup(f"<{name}{listed}>{joined(children)}</{name}>")


def table(name: str, headers: Sequence[str], rows: Iterable[Sequence[str]]) -> Markup:
    """The first cell of each row heads it."""
    head = tag("tr", *(tag("th", header, scope="col") for header in headers))
    body = (
        tag("tr", tag("th", first, scope="row"), *(tag("td", cell) for cell in cells))
        for first, *cells in rows
    )
    return tag("div.scroll", tag(f"table.{name}", tag("thead", head), tag("tbody", *body)))


def facts(named: Iterable[tuple[str, str]]) -> Markup:
    return tag("dl", *(part for name, fact in named for part in (tag("dt", name), tag("dd", fact))))
