"""The parts of a calibration's report: the verdict first, then the evidence."""

from . import _figures, _tables
from ._findings import Findings
from ._headline import card, error_cards, header
from ._markup import Markup, tag
from ._wording import counted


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


def _headline_figures(found: Findings) -> list[Markup]:
    model = found.calibration
    errors = {
        "Expected error": (model.expected_rmse, "this model's RMSEP"),
        "Plain PLS": (model.plain_rmse, "no preprocessing or search"),
        "The mean alone": (model.mean_rmse, "without the spectra"),
    }
    cards = error_cards(errors, found.amount)
    interval = "for an average spectrum; wider for an unusual one"
    return [*cards, card("95% interval", f"±{found.amount(found.half_width)}", interval)]


def sections(found: Findings) -> list[str]:
    groups = found.calibration.groups
    return [
        header(found, _explanation(found), _headline_figures(found)),
        tag("div.pair", _figures.predictions(found), _figures.error_curves(found)),
        _tables.statistics(found),
        _tables.recipes(found),
        _figures.coefficients(found),
        tag("div.pair", _figures.distances(found), _figures.residuals_by_order(found)),
        _figures.residuals_by_group(found, groups) if groups else "",
        _tables.suspects(found),
    ]
