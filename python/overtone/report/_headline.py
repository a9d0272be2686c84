"""The top of a report: its verdict, chief figures and warnings."""

from collections.abc import Callable, Mapping, Sequence

from ._findings import Judged, SearchFindings
from ._markup import Markup, tag
from ._wording import counted


def card(name: str, figure: str, meaning: str, *rest: str) -> Markup:
    return tag("div", tag("span", name), tag("strong", figure), tag("small", meaning), *rest)


def error_cards(
    errors: Mapping[str, tuple[float, str]], shown: Callable[[float], str]
) -> list[Markup]:
    """For each name an error and its meaning, with bars on one scale."""
    largest = max(error for error, _ in errors.values()) or 1
    return [
        card(
            name,
            shown(error),
            meaning,
            tag("div.bar", tag("i", style=f"width: {error / largest:.1%}")),
        )
        for name, (error, meaning) in errors.items()
    ]


def sizes(samples: int, groups: Sequence[str] | None, channels: int) -> list[str]:
    grouped = [counted(len(set(groups)), "group")] if groups else []
    return [counted(samples, "sample"), *grouped, counted(channels, "channel")]


def banner(found: Judged, kicker: Sequence[str], lead: str, cards: Sequence[Markup]) -> Markup:
    warnings = [tag("li", warning) for warning in found.warnings]
    return tag(
        f"header.{found.grade}",
        tag("p.kicker", tag("b", "overtone"), " ", " · ".join(kicker)),
        tag("h1", found.verdict),
        tag("p.lead", lead),
        tag("div.cards", *cards),
        tag("div.warnings", tag("h2", "Take note"), tag("ul", *warnings)) if warnings else "",
    )


def header(found: SearchFindings, lead: str, cards: Sequence[Markup]) -> Markup:
    model = found.calibration
    counts = sizes(len(model.ids), model.groups, model.n_features)
    return banner(found, ["calibration report", *counts], lead, cards)
