"""What a search for classes prints beyond what every search does."""

from typing import Any

from ..report._class_findings import ClassFindings
from ._console import aligned


def class_figures(found: ClassFindings) -> list[str]:
    model, test = found.calibration, found.test
    rows = [
        (
            "Expected accuracy",
            f"{model.expected_accuracy:.1%}",
            f"in an outer loop of {found.folds} folds",
        ),
        ("The commonest class", f"{model.chance_accuracy:.1%}", "without the spectra"),
    ]
    if test:
        rows += [
            ("Test samples right", test.score, ""),
            ("Test flags", f"{test.flagged} of {len(test.reference)}", "none of these classes"),
        ]
    tables = rows, found.confusion(model.confusion), found.rates()
    return [line for table in tables for line in ("", *aligned(table, "  "))][1:]


def class_document(found: ClassFindings) -> tuple[dict[str, Any], dict[str, Any]]:
    """The model's figures, and the test set's."""
    names = ["classes", "expected_accuracy", "chance_accuracy", "repeat_accuracy", "confusion"]
    names += ["sensitivity", "specificity", "precision"]
    own = {name: getattr(found.calibration, name) for name in names}
    if (test := found.test) is None:
        return own, {}
    return own, {
        "right": test.confusion.trace(),
        "confusion": test.confusion,
        "of_unknown_classes": test.strangers.sum(),
        "flagged": test.flagged,
        "copies": test.copies,
    }
