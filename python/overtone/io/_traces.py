"""Files whose members each have an axis of their own, and may or may not form a set."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from .._arrays import Floats
from ._errors import ReadError, option, quote
from ._parts import MOST_VALUES, at_most, choose, menu
from ._spectra import Spectra

_TIMES = ("ns", "µs", "ms", "s", "min", "h", "days", "years")


@dataclass(frozen=True, slots=True)
class Trace:
    name: str
    points: int
    unit: str | None
    signal: str | None
    load: Callable[[], tuple[Floats, Floats]]  # the axis and the values
    title: str = ""
    facts: dict[str, str] = field(default_factory=dict)

    def __str__(self) -> str:
        kind = f" of {self.signal}" if self.signal else ""
        return f"{self.points} points{kind}" + (f" in {self.unit}" if self.unit else "")


def gather(traces: Sequence[Trace], part: str | None, notes: list[str]) -> Spectra:
    """All the traces, or the one that is chosen by name or by its number from 1."""
    parts = {trace.name: str(trace) for trace in traces}
    if part is not None:
        numbered = {str(i): name for i, name in enumerate(parts, 1) if str(i) not in parts}
        part = numbered.get(part) or choose(part, parts)
        traces = [trace for trace in traces if trace.name == part]
    first = traces[0]

    def not_a_set(reason: str) -> ReadError:
        kind = "mass spectra" if first.unit == "m/z" else "spectra"
        return ReadError(
            f"it is not a set of spectra on one axis: it holds {len(traces):,} {kind} {reason}. "
            f"Choose one with {option('part')}: {menu(parts)}"
        )

    if any((trace.points, trace.unit) != (first.points, first.unit) for trace in traces):
        raise not_a_set("whose axes differ")
    if any(trace.signal != first.signal for trace in traces):
        raise not_a_set("whose signals differ")
    if not first.points:
        raise ReadError("it holds no values")
    at_most(len(traces) * first.points, MOST_VALUES, "values")
    axis, values = first.load()
    if not np.isfinite(axis).all():
        raise ReadError("its axis holds values that are not finite numbers")
    # Writers round the ends of an axis differently from one member to the next.
    slack = 1e-3 * np.abs(np.diff(axis)).min() if len(axis) > 1 else 0
    X = np.empty((len(traces), first.points))
    X[0] = values
    for row, trace in enumerate(traces[1:], 1):
        other, X[row] = trace.load()
        if other is not axis and not (np.abs(other - axis) <= slack).all():
            raise not_a_set(f"whose axes differ, as {quote(trace.name)} does from the first")

    if first.unit in _TIMES:
        notes.append(
            f"The axis is time, in {first.unit}: this is a chromatogram or another record over "
            "time, not a spectrum."
        )
    if first.signal in ("transmittance", "reflectance") and (X > 2).mean() > 0.5:
        notes.append(f"Most values exceed 2, so the {first.signal} is probably in percent.")
    names = dict.fromkeys(name for trace in traces for name in trace.facts)
    at_most(len(names) * len(traces), MOST_VALUES // 10, "cells beside the spectra")
    return Spectra(
        X,
        axis,
        first.unit,
        first.signal,
        ids=[trace.title for trace in traces] if all(trace.title for trace in traces) else None,
        columns={name: [trace.facts.get(name, "") for trace in traces] for name in names},
        part=part if len(parts) > 1 else None,
        parts=list(parts) if part is not None and len(parts) > 1 else [],
        notes=notes,
    )
