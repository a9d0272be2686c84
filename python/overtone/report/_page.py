"""The page: the verdict first, then the evidence."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from . import _figures, _tables
from ._findings import Findings
from ._markup import Markup, tag
from ._wording import counted

_HEAD = Markup(
    '<meta charset="utf-8">'
    '<meta name="viewport" content="width=device-width, initial-scale=1">'
    '<meta http-equiv="Content-Security-Policy" '
    "content=\"default-src 'none'; style-src 'unsafe-inline'; img-src data:\">"
    # Without an icon of its own, a browser asks the server for one.
    '<link rel="icon" href="data:,">'
)


def _explanation(found: Findings) -> str:
    model, test = found.calibration, found.test
    if found.grade == "constant":
        return "A calibration needs samples whose reference values differ. Check the column."
    if found.grade == "none":
        hint = " Check the suspect samples: a wrong value can hide a relation."
        return (
            "On samples that it had not seen, the model was not clearly better than always "
            f"answering the mean. Do not use its predictions.{hint if model.suspects else ''}"
        )
    text = (
        f"On new samples like these, expect an error of about {found.amount(model.expected_rmse)}. "
        "That figure comes from samples which played no part in choosing the model."
    )
    if test:
        text += (
            f" On {counted(len(test.ids), 'test sample')} the error was "
            f"{found.amount(test.statistics.rmsep)}, with {test.covered:,} inside their interval "
            f"and {test.flagged:,} flagged as unlike the calibration set."
        )
    return text


def _headline_figures(found: Findings) -> Markup:
    model = found.calibration
    errors = {
        "Expected error": (model.expected_rmse, "this model's RMSEP"),
        "Plain PLS": (model.plain_rmse, "no preprocessing or search"),
        "The mean alone": (model.mean_rmse, "without the spectra"),
    }
    largest = max(error for error, _ in errors.values()) or 1

    def card(name: str, figure: str, *rest: str) -> Markup:
        return tag("div", tag("span", name), tag("strong", figure), *rest)

    cards = [
        card(
            name,
            found.amount(error),
            tag("small", meaning),
            tag("div.bar", tag("i", style=f"width: {error / largest:.1%}")),
        )
        for name, (error, meaning) in errors.items()
    ]
    interval = tag("small", "for an average spectrum; wider for an unusual one")
    return tag(
        "div.cards", *cards, card("95% interval", f"±{found.amount(found.half_width)}", interval)
    )


def _verdict(found: Findings) -> Markup:
    model = found.calibration
    sizes = [counted(len(model.ids), "sample"), counted(model.n_features, "channel")]
    if model.groups:
        sizes.insert(1, counted(len(set(model.groups)), "group"))
    warnings = [tag("li", warning) for warning in found.warnings]
    return tag(
        f"header.{found.grade}",
        tag("p.kicker", tag("b", "overtone"), " · ".join([" calibration report", *sizes])),
        tag("h1", found.verdict),
        tag("p.lead", _explanation(found)),
        _headline_figures(found),
        tag("div.warnings", tag("h2", "Take note"), tag("ul", *warnings)) if warnings else "",
    )


def page(
    found: Findings, command: Sequence[str] | None, checksums: Mapping[str, str], credit: str | None
) -> str:
    groups = found.calibration.groups
    style = Markup(Path(__file__).with_name("style.css").read_text(encoding="utf-8"))
    head = tag("head", _HEAD, tag("title", f"Calibration of {found.target}"), tag("style", style))
    main = tag(
        "main",
        _verdict(found),
        tag("div.pair", _figures.predictions(found), _figures.error_curves(found)),
        _tables.statistics(found),
        _tables.recipes(found),
        _figures.coefficients(found),
        tag("div.pair", _figures.distances(found), _figures.residuals_by_order(found)),
        _figures.residuals_by_group(found, groups) if groups else "",
        _tables.suspects(found),
        _tables.provenance(found, command, checksums),
        tag("footer", credit) if credit else "",
    )
    return f"<!doctype html>\n{tag('html', head, tag('body', main), lang='en')}\n"
