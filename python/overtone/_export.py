"""A linear calibration as a table that a spreadsheet can apply."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ._arrays import Floats
from .report._staging import staged

if TYPE_CHECKING:
    from ._calibration import Calibration

_MOST_COLUMNS = 16_384


def _terms(model: "Calibration") -> dict[str, Floats]:
    if model.holds_spectra:
        raise ValueError(
            "the model is partly non-linear, so coefficients would not give its predictions; "
            "calibrate with linear_only= (--linear-only)"
        )
    if model.n_features + 2 > _MOST_COLUMNS:
        raise ValueError(f"a sheet has {_MOST_COLUMNS:,} columns; the model needs more")
    terms: dict[str, Floats] | None = model._model.linear_form()
    if terms is None:
        raise ValueError(
            f"the model needs the steps {', '.join(map(repr, model._coefficients))}, which no one "
            "formula applies; calibrate with SNV and linear steps alone, as the usual search does"
        )
    return terms


def _column(number: int) -> str:
    before, letter = divmod(number - 1, 26)
    return (_column(before) if before else "") + chr(ord("A") + letter)


def _formula(channels: int, with_snv: bool, separator: str) -> str:
    last = _column(channels + 2)
    x = f"C4:{last}4"
    snv = f"+SUMPRODUCT($C$3:${last}$3{separator}({x}-AVERAGE({x}))/STDEV({x}))"
    return f"=$B$2+SUMPRODUCT($C$2:${last}$2{separator}{x})" + snv * with_snv


def export(model: "Calibration", path: Path, decimal: str) -> str:
    if decimal not in (".", ","):
        raise ValueError(f"decimal= (--decimal) must be '.' or ','; got {decimal!r}")
    separator, terms = "," if decimal == "." else ";", _terms(model)
    axis = np.arange(1, model.n_features + 1) if model.wavelengths is None else model.wavelengths
    example = model.mean_spectrum

    def line(start: str, *values: float) -> str:
        return separator.join([start, *(repr(value).replace(".", decimal) for value in values)])

    lines = [
        line(f"term{separator}constant", *axis.tolist()),
        line("raw", model.intercept, *terms["raw"].tolist()),
        line("snv", 0, *terms["snv"].tolist()),
        line("mean spectrum", model.predict(example).item(), *example.tolist()),
    ]
    with staged(path) as (draft,):
        draft.write_text("".join(f"{text}\n" for text in lines), encoding="utf-8")
    return _formula(model.n_features, bool(terms["snv"].any()), separator)
