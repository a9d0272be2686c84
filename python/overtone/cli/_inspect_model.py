"""What `overtone inspect` shows of a model file."""

import argparse
from dataclasses import asdict
from typing import Any

import overtone as ot

from .._model import Model
from .._native import core
from ..report._class_findings import ClassFindings
from ..report._findings import Findings
from ..report._wording import abridged, counted, number, share
from ._console import aligned, say, write_json

_MOST_RECIPES = 10


def _searched(model: Any) -> dict[str, Any]:
    classes = isinstance(model, ot.Classification)
    found = ClassFindings(model, None) if classes else Findings(model, None)
    names = ["strategy", "preprocess", "max_components", "predictable"]
    names += ["classes", "expected_accuracy"] if classes else ["expected_rmse", "holds_spectra"]
    recipes = model.recipes[: min(_MOST_RECIPES, model._candidates)]
    others = [] if classes else model.nonlinear_recipes[:_MOST_RECIPES]
    return {name: getattr(model, name) for name in names} | {
        "recipe": found.choice,
        "recipes": [{k: v for k, v in vars(recipe).items() if k != "curve"} for recipe in recipes],
        "nonlinear_recipes": [asdict(recipe) for recipe in others],
        "n_samples": len(model.reference),
        "fingerprint": model.fingerprint,
    }


def _document(model: Any) -> dict[str, Any]:
    if not isinstance(model, Model):
        return {"kind": type(model).__name__, "recipe": abridged(" ".join(repr(model).split()))}
    names = "target", "n_features", "wavelengths", "axis_unit", "signal"
    own = {"kind": model._kind, "seed": model.random_state, "warnings": model.notes}
    own |= {name: getattr(model, name) for name in names}
    if not isinstance(model, ot.TransferredCalibration):
        return own | _searched(model)
    best = model.candidates[0]
    transfer = best.method + ("" if best.correction == "none" else f", then {best.correction}")
    return (
        own
        | _searched(model.primary)
        | {"expected_rmse": model.expected_rmse, "transfer": transfer}
    )


def _rows(found: dict[str, Any]) -> list[tuple[str, str]]:
    if "target" not in found:
        return [
            ("Model", f"a fitted {found['kind']}, with no estimate of its error"),
            ("Recipe", found["recipe"]),
        ]
    axis, spectra = found["wavelengths"], counted(found["n_features"], "channel")
    if axis is not None:
        spectra += f", {axis[0]:g} to {axis[-1]:g} {found['axis_unit'] or ''}".rstrip()
    rows = [
        ("Model", f"a {found['kind']} of {found['target'] or 'an unnamed response'}"),
        ("Spectra", spectra + (f", {found['signal']}" if found["signal"] else "")),
        ("Recipe", found["recipe"]),
        ("Transfer", found.get("transfer")),
        ("Classes", ", ".join(map(str, found.get("classes", ())))),
        ("Samples", f"{found['n_samples']:,}"),
        ("Data fingerprint", found["fingerprint"] or "not recorded"),
        ("Seed", str(found["seed"])),
    ]
    if "classes" in found:
        rows.append(("Expected accuracy", share(found["expected_accuracy"])))
    else:
        rows.append(("Expected error", f"{number(found['expected_rmse'])} (RMSEP)"))
    rows += [("Warning", note) for note in found["warnings"]]
    return [(name, words) for name, words in rows if words]


def show(args: argparse.Namespace) -> None:
    loaded = ot.load(args.file)
    written_by = core.read_model(args.file).get("written_by")
    models = loaded.values() if isinstance(loaded, ot.Calibrations) else [loaded]
    documents = [_document(model) for model in models]
    if args.json:
        start = {"version": ot.__version__, "file": args.file, "kind": "model"}
        write_json(start | {"written_by": written_by, "models": documents})
        return
    rows = [("File", args.file), ("Written by", f"overtone {written_by}")]
    for found in documents:
        rows += [("", ""), *_rows(found)]
    say(*aligned(rows))
