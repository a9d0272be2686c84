"""The report's tables: figures of merit, recipes, suspects and provenance."""

import shlex
from collections.abc import Mapping, Sequence

from .._calibration import Calibration, NonlinearRecipe, Recipe
from .._native import __version__
from .._searched import Searched
from .._selection import Selection
from .._validation import prediction_statistics
from ._findings import Findings, SearchFindings
from ._markup import Markup, facts, table, tag
from ._wording import counted, model_of, number, preprocessing_of, resolved, share

_USUAL_STEPS = "SNV centres and scales each spectrum; derivatives are Savitzky-Golay. "
_MOST_RECIPES = 8
MOST_SUSPECTS = 100
_STATISTICS = {
    "rmsep": ("RMSEP", "root mean squared error"),
    "sep": ("SEP", "the error once the bias is removed"),
    "bias": ("Bias", "mean of predicted less reference"),
    "slope": ("Slope", "of reference on predicted; ideally 1"),
    "r2": ("R²", "share of the variance explained"),
    "rpd": ("RPD", "spread of the references over SEP"),
}


def section(title: str, *content: str) -> Markup:
    return tag("section", tag("h2", title), *content)


def statistics(found: Findings) -> Markup:
    model, test = found.calibration, found.test
    columns = {
        "This model, outer loop": prediction_statistics(model.reference, model.held_out),
        "Plain PLS, outer loop": prediction_statistics(model.reference, model.plain_held_out),
    }
    if test:
        columns["This model, test set"] = test.statistics
    rows = [["Samples", *(f"{column.n_samples:,}" for column in columns.values())]]
    for field, (name, meaning) in _STATISTICS.items():
        cells = [number(getattr(column, field)) for column in columns.values()]
        rows.append([tag("span", name, " ", tag("small", meaning)), *cells])
    if test:
        rows.append(["Within their 95% interval", "", "", f"{test.covered:,} of {len(test.ids):,}"])
        rows.append(["Outside the domain", "", "", f"{test.flagged:,} of {len(test.ids):,}"])
    note = (
        f"The outer loop repeats the whole search {found.folds} times, each time without a share "
        "of the samples, and predicts those. Plain PLS uses the whole spectrum as measured."
    )
    if len(model.repeat_rmse) > 1:
        note += (
            f" The table and charts show the first of {len(model.repeat_rmse)} repeats; the "
            f"expected error pools them all. They range from {number(model.repeat_rmse.min())} to "
            f"{number(model.repeat_rmse.max())}."
        )
    return section("Figures of merit", table("merit", ["", *columns], rows), tag("p.note", note))


def recipes(found: SearchFindings) -> Markup:
    model = found.calibration
    part = found.calibration.linear_share if isinstance(found, Findings) else 1
    others = found.calibration.nonlinear_recipes if isinstance(found, Findings) else []
    candidates: list[tuple[Recipe | NonlinearRecipe, str, float]] = [
        (r, found.region(r), part * r.weight) for r in model.recipes[: model._candidates]
    ]
    candidates += [(r, model_of(r), r.weight) for r in others]
    candidates.sort(key=lambda candidate: candidate[0].rmsecv)
    rows = [
        [
            tag("span", preprocessing_of(r), " ", tag("small", detail)),
            "" if r.n_components is None else str(r.n_components),
            number(r.rmsecv),
            share(weight),
        ]
        for r, detail, weight in candidates[:_MOST_RECIPES]
    ]
    if rest := [weight for _, _, weight in candidates[_MOST_RECIPES:]]:
        rows.append([counted(len(rest), "other"), "", "", share(sum(rest))])
    said = [*found.selection, *found.nonlinearity] if isinstance(found, Findings) else []
    return section(
        "What the search chose",
        tag("p", " ".join([f"The model is {found.choice}.", *said])),
        table("recipes", ["Recipe", "Components", "RMSECV", "Weight"], rows),
        tag(
            "p.note",
            "A linear recipe is PLS on one region after some preprocessing. "
            + ("" if model.preprocess else _USUAL_STEPS)
            + "RMSECV ranked them, and is optimistic.",
        ),
    )


def suspects(found: Findings) -> Markup:
    model = found.calibration
    if not model.suspects:
        filtering = f" {found.filtering}" if len(model.left_out) else ""
        return section("Suspect samples", tag("p", f"No calibration sample stands out.{filtering}"))
    rows = [
        [
            tag("span", found.sample(entry.row), " ", tag("small", entry.reason)),
            f"{model.reference[entry.row]:.12g}",
            resolved(model.held_out[entry.row], model.expected_rmse),
        ]
        for entry in model.suspects[:MOST_SUSPECTS]
    ]
    listed = "worst first" if len(rows) == len(model.suspects) else f"the worst {len(rows)} listed"
    return section(
        "Suspect samples",
        tag(
            "p",
            f"{counted(len(model.suspects), 'sample deserves', 'samples deserve')} a second look, "
            f"{listed}. Check the reference value and the scan. {found.filtering}",
        ),
        table("suspects", ["Sample", "Reference", "Predicted"], rows),
    )


def _python_call(found: SearchFindings) -> str:
    model = found.calibration
    settings: dict[str, object] = {"preprocess": model.preprocess} if model.preprocess else {}
    settings |= {
        "random_state": model.random_state,
        "strategy": model.strategy,
        "folds": found.folds,
        "max_components": model.max_components,
        "repeats": model._repeats,
    }
    if not isinstance(model, Calibration):
        settings["classes"] = True
    else:
        asked = {"linear_only": model.linear_only, "selector": model.selector}
        settings |= {name: value for name, value in asked.items() if value}
    return python_call("calibrate", model, settings)


def python_call(function: str, result: Searched | Selection, settings: Mapping[str, object]) -> str:
    arrays = [name for name in ("wavelengths", "groups") if getattr(result, name) is not None]
    arguments = [f"{name}={name}" for name in arrays] + [f"{k}={v!r}" for k, v in settings.items()]
    return f"overtone.{function}(X, y, {', '.join(arguments)})"


def provenance(
    found: SearchFindings, command: Sequence[str] | None, checksums: Mapping[str, str]
) -> Markup:
    model = found.calibration
    call = shlex.join(command) if command else _python_call(found)
    return reproduction(model, call, model.strategy, checksums)


def reproduction(
    result: Searched | Selection, call: str, search: str, checksums: Mapping[str, str]
) -> Markup:
    count = len(set(result.fold_ids.tolist()))
    folds = f"{count} in the outer loop; {counted(result._repeats, 'repeat')}"
    if result.groups:
        folds += "; each group stays in one fold"
    if result.duplicates:
        copies = counted(result.duplicates, "exact copy", "exact copies")
        folds += f"; {copies} of other spectra kept in their originals' folds"
    known = [
        ("Version", f"overtone {__version__} wrote this report"),
        ("Seed", str(result.random_state)),
        ("Folds", folds),
        ("Search", f"{search}, up to {counted(result.max_components, 'component')}"),
    ]
    for name, checksum in checksums.items():
        known.append(("Data", tag("span", name, " ", tag("small", f"SHA-256 {checksum}"))))
    return section(
        "How to reproduce it",
        tag("pre", call),
        facts(known),
    )
