"""One HTML file for one model or several."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from ._class_findings import ClassFindings
from ._class_page import class_sections
from ._findings import Findings
from ._markup import Markup, table, tag
from ._page import sections
from ._staging import staged
from ._tables import provenance

AnyFindings = Findings | ClassFindings

_HEAD = Markup(
    '<meta charset="utf-8">'
    '<meta name="viewport" content="width=device-width, initial-scale=1">'
    '<meta http-equiv="Content-Security-Policy" '
    "content=\"default-src 'none'; style-src 'unsafe-inline'; img-src data:\">"
    # Without an icon of its own, a browser asks the server for one.
    '<link rel="icon" href="data:,">'
)


def _overview(targets: Sequence[AnyFindings]) -> Markup:
    rows = [
        [
            tag(
                "span",
                tag("a", found.target, href=f"#target-{place}"),
                " ",
                tag("small", found.verdict),
            ),
            f"{len(found.calibration.ids):,}",
            found.expected,
        ]
        for place, found in enumerate(targets, 1)
    ]
    listing = table("labels", ["Target", "Samples", "Expected on new samples"], rows)
    return tag("section", tag("h1", f"Calibrations of {len(targets)} targets"), listing)


def write_document(
    path: Path,
    targets: Sequence[AnyFindings],
    command: Sequence[str] | None,
    checksums: Mapping[str, str],
    credit: str | None,
) -> None:
    parts: list[str] = [_overview(targets)] if len(targets) > 1 else []
    for place, found in enumerate(targets, 1):
        if len(targets) > 1:
            parts.append(tag("div", id=f"target-{place}"))
        parts += sections(found) if isinstance(found, Findings) else class_sections(found)
        parts.append(provenance(found, command, checksums))
    title = f"Calibration of {', '.join(found.target for found in targets)}"
    write_page(path, title, parts, credit)


def write_page(path: Path, title: str, parts: Sequence[str], credit: str | None = None) -> None:
    style = Markup(Path(__file__).with_name("style.css").read_text(encoding="utf-8"))
    head = tag("head", _HEAD, tag("title", title), tag("style", style))
    body = tag("body", tag("main", *parts, tag("footer", credit) if credit else ""))
    with staged(path) as (draft,), draft.open("w", encoding="utf-8") as file:
        file.write(f"<!doctype html>\n{tag('html', head, body, lang='en')}\n")
        file.flush()
        os.fsync(file.fileno())
