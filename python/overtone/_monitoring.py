"""A finished model, checked against new reference values."""

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays
from ._arrays import Floats, Integers
from ._native import core
from ._validation import PredictionStatistics

if TYPE_CHECKING:
    from ._model import Assessment, Quantitative

_FEW = 20


@dataclass(frozen=True)
class Check:
    """One test of a validation. `p_value` is NaN where the samples do not define it.

    A check fails if its flaw is both significant and large enough to matter.
    """

    value: float
    expected: float
    p_value: float
    passed: bool


@dataclass(frozen=True, eq=False)
class ControlCharts:
    """An entry for each sample, or each group, from the earliest.

    Attributes
    ----------
    rows : array of int
        The row of the sample, or the first of the group.
    error, error_limit
        Predicted less reference, and three times the expected error.
    trend, trend_limit : arrays
        The exponentially weighted mean of the errors, and three of its standard deviations.
    remoteness : array
        The larger of T² and Q, as a share of its limit.
    change : int
        The entry from which the errors differ most from the earlier ones.
    """

    rows: Integers
    error: Floats
    error_limit: float
    trend: Floats
    trend_limit: Floats
    remoteness: Floats
    change: int


@dataclass(frozen=True, eq=False, repr=False)
class Validation:
    """What `validate` found.

    Attributes
    ----------
    checks : dict of Check
        "rmsep", "sep", "bias", "slope", "coverage", "flagged" and "drift", and "max_rmsep" if it
        was given.
    statistics : PredictionStatistics
    charts : ControlCharts
    assessment : Assessment
    notes : list of str
        Reasons to doubt the result.
    target, reference, ids, time, groups, level, alpha
        As given. Ids, times and groups are text.
    """

    checks: dict[str, Check]
    statistics: PredictionStatistics
    charts: ControlCharts
    assessment: "Assessment"
    notes: list[str]
    target: str | None
    reference: Floats
    ids: list[str]
    time: list[str] | None
    groups: list[str] | None
    level: float
    alpha: float

    def __repr__(self) -> str:
        outcome = "passed" if self.passed else f"failed {', '.join(self.failed)}"
        return (
            f"<Validation of {self.target or 'y'} on {len(self.ids)} samples: "
            f"RMSEP {self.statistics.rmsep:.4g}, {outcome}>"
        )

    @property
    def failed(self) -> list[str]:
        """The names of the checks that failed."""
        return [name for name, check in self.checks.items() if not check.passed]

    @property
    def passed(self) -> bool:
        return not self.failed

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write a self-contained HTML report with the control charts."""
        from .report._validation_page import ValidationFindings, write_validation

        write_validation(path, [ValidationFindings(self)])


def _texts(name: str, values: Any, count: int) -> list[str] | None:
    if values is None:
        return None
    texts = [str(value) for value in _arrays.flat(name, np.asarray(values))]
    if len(texts) != count:
        raise ValueError(f"{name} has {len(texts)} samples, but X has {count}")
    return texts


def _moments(time: ArrayLike) -> Any:
    """Numbers or dates. Other text would sort as no calendar does."""
    import pandas as pd

    values = _arrays.flat("time", np.asarray(time))
    if values.dtype.kind not in "iufM":
        try:
            values = pd.to_datetime(values, format="ISO8601", utc=True).tz_localize(None).to_numpy()
        except (ValueError, TypeError):
            raise ValueError("time must hold numbers, dates, or text such as 2026-12-31") from None
    if (unknown := np.isnan(values)).any():
        raise ValueError(f"time is missing at sample {unknown.argmax()} (counting from 0)")
    return values


def _doubts(model: "Quantitative", ids: list[str], reference: Floats, units: int) -> list[str]:
    own: Any = getattr(model, "primary", model)
    notes = []
    known = set(zip(own.ids, own.reference.tolist(), strict=True))
    if again := sum(pair in known for pair in zip(ids, reference.tolist(), strict=True)):
        notes.append(
            f"{again:,} of the {len(ids):,} samples have the id and the reference value of a "
            "calibration sample, so the result may flatter the model."
        )
    if units < _FEW:
        notes.append(f"With only {units} independent samples, only a gross flaw would show.")
    if not own.predictable:
        notes.append(
            "Calibration found this response not predictable; passing does not alter that."
        )
    return notes


def validation_of(
    model: "Quantitative",
    found: "Assessment",
    y: ArrayLike,
    level: float,
    alpha: float,
    max_rmsep: float | None,
    **beside: Any,
) -> Validation:
    """`beside` has the ids, time and groups."""
    if max_rmsep is not None and not max_rmsep > 0:
        raise ValueError(f"max_rmsep must be above 0; got {max_rmsep}")
    reference, count = _arrays.flat("y", _arrays.floats("y", y)), len(found.value)
    if len(reference) != count:
        raise ValueError(f"y has {len(reference)} samples, but X has {count}")
    ids, time, groups = (_texts(name, beside[name], count) for name in ("ids", "time", "groups"))
    order = np.arange(count) if time is None else _moments(beside["time"]).argsort(kind="stable")
    codes: Any = [] if groups is None else _arrays.encode("groups", beside["groups"])[1]
    figures, tests, charts = core.monitor(
        reference,
        vars(found) | {"in_domain": found.in_domain.astype(np.int64)},
        order.astype(np.int64),
        np.asarray(codes, np.int64),
        model.expected_rmse,
        model._evidence,
        level,
        alpha,
    )
    statistics = PredictionStatistics(**figures)
    checks = {name: Check(*rest) for name, *rest in tests}
    if max_rmsep is not None:
        rmsep = statistics.rmsep
        checks["max_rmsep"] = Check(rmsep, float(max_rmsep), np.nan, bool(rmsep <= max_rmsep))
    names = ids or [str(row + 1) for row in range(count)]
    notes = _doubts(model, names, reference, len(charts["rows"]))
    given = model.target, reference, names, time, groups, level, alpha
    return Validation(checks, statistics, ControlCharts(**charts), found, notes, *given)
