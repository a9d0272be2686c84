"""The top of a model's report: its verdict, chief figures and warnings."""

from collections.abc import Sequence

from ._findings import SearchFindings
from ._markup import Markup, tag
from ._wording import counted


def card(name: str, figure: str, meaning: str, *rest: str) -> Markup:
    return tag("div", tag("span", name), tag("strong", figure), tag("small", meaning), *rest)


def header(found: SearchFindings, lead: str, cards: Sequence[Markup]) -> Markup:
    model = found.calibration
    sizes = [counted(len(model.ids), "sample"), counted(model.n_features, "channel")]
    if model.groups:
        sizes.insert(1, counted(len(set(model.groups)), "group"))
    warnings = [tag("li", warning) for warning in found.warnings]
    return tag(
        f"header.{found.grade}",
        tag("p.kicker", tag("b", "overtone"), " · ".join([" calibration report", *sizes])),
        tag("h1", found.verdict),
        tag("p.lead", lead),
        tag("div.cards", *cards),
        tag("div.warnings", tag("h2", "Take note"), tag("ul", *warnings)) if warnings else "",
    )
