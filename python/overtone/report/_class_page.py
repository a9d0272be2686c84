"""The parts of a classification's report."""

from ._class_findings import ClassFindings
from ._headline import card, header
from ._markup import Markup, table, tag
from ._tables import MOST_SUSPECTS, recipes, section
from ._wording import counted


def _verdict(found: ClassFindings) -> Markup:
    model, test = found.calibration, found.test
    lead = (
        f"On new samples like these, expect about {found.expected}. That figure comes from samples "
        "which played no part in choosing the model."
        if model.predictable
        else "On samples that it had not seen, the model was not clearly better than the classes' "
        "shares alone. Do not use its predictions."
    )
    cards = [
        card("Expected accuracy", f"{model.expected_accuracy:.1%}", "in the outer loop"),
        card("The commonest class", f"{model.chance_accuracy:.1%}", "without the spectra"),
    ]
    if test:
        cards += [
            card("Test samples right", test.score, "of the known classes"),
            card("None of these", f"{test.flagged:,} of {len(test.reference):,}", "test samples"),
        ]
    return header(found, lead, cards)


def class_sections(found: ClassFindings) -> list[str]:
    model, test = found.calibration, found.test

    def grid(rows: list[list[str]]) -> Markup:
        return table("labels", rows[0], rows[1:])

    suspects = [tag("li", f"{found.sample(s.row)}: {s.reason}") for s in model.suspects]
    return [
        _verdict(found),
        section(
            "Confusion matrix",
            grid(found.confusion(model.confusion)),
            tag("p.note", "Each sample was classified by a search that never saw it."),
        ),
        section(
            "Rates for each class",
            grid(found.rates()),
            tag(
                "p.note",
                "Sensitivity is the share of the class that was found, specificity the share of "
                "the others that was not taken for it, and precision the share of those taken for "
                "it that was right.",
            ),
        ),
        section("Confusion matrix of the test set", grid(found.confusion(test.confusion)))
        if test
        else "",
        recipes(found),
        section(
            "Suspect samples",
            tag("p", f"{counted(len(suspects), 'sample')} may be mislabelled. {found.filtering}"),
            tag("ul", *suspects[:MOST_SUSPECTS]),
        ),
    ]
