"""What is said of a selection, alike in the report and at the command line."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .._select_wavelengths import refusal_note
from .._selection import Selection, Selections
from ._findings import Judged, with_samples_named
from ._wording import abridged, counted, number

FULL = "Full spectrum"
COMPARISON = (
    "Selector",
    "Channels",
    "Expected error",
    "Over full",
    "95% interval",
    "Inner RMSECV",
    "Outcome",
)


@dataclass(frozen=True)
class Band:
    """A run of neighbouring selected channels, with the mean of their frequencies."""

    name: str
    channels: int
    frequency: float


@dataclass(frozen=True, eq=False)
class SelectionFindings(Judged):
    """`samples` has words for each row, and `notes` more warnings."""

    selections: Selections
    samples: Sequence[str] | None = None
    notes: Sequence[str] = ()

    @property
    def best(self) -> Selection:
        return self.selections.best

    @property
    def target(self) -> str:
        return self.best.target or "the response"

    @property
    def folds(self) -> int:
        return len(set(self.best.fold_ids.tolist()))

    @property
    def several(self) -> bool:
        return len(self.selections) > 1

    @property
    def predictable(self) -> bool:
        return self.best.full_predictable or self.best.predictable

    def _count(self, outcome: str) -> int:
        return sum(own.outcome == outcome for own in self.selections.values())

    @property
    def grade(self) -> str:
        if not self.predictable or self._count("worse") == len(self.selections):
            return "none"
        return "good" if self._count("better") else "rough"

    @property
    def verdict(self) -> str:
        if not self.predictable:
            return f"These spectra cannot predict {self.target}, with or without selection"
        than = f"than the full spectrum for {self.target}"
        if not self.several:
            words = {"unclear": "not clearly better"}.get(self.best.outcome, self.best.outcome)
            return f"Selection is {words} {than}"
        if better := self._count("better"):
            verb = "is" if better == 1 else "are"
            return f"{better} of {len(self.selections)} selectors {verb} better {than}"
        return f"No selector is clearly better {than}"

    @property
    def explanation(self) -> str:
        best = self.best
        if not self.predictable:
            return (
                "On samples that played no part in the choice, nothing was clearly better than "
                "always answering the mean. A low inner RMSECV only shows that a search fits noise."
            )
        name = abridged(best.method) + (" had the least error. It" if self.several else "")
        text = (
            f"{name} keeps {best.n_selected:,} of {counted(len(best.support), 'channel')}. On "
            f"samples that played no part in the choice, its error was {number(best.ratio)} times "
            f"the full spectrum's (95% interval {_interval(best)})."
        )
        if not best.predictable:
            return f"{text} That is not clearly better than always answering the mean."
        if self.several:
            return f"{text} The least of several errors is itself a little optimistic."
        return text + (" Chance could explain the difference." if best.outcome == "unclear" else "")

    @property
    def errors(self) -> dict[str, tuple[float, str]]:
        """By name, each with its meaning."""
        best = self.best
        return {
            "Best selector" if self.several else "With selection": (
                best.expected_rmse,
                f"RMSEP in an outer loop of {self.folds} folds",
            ),
            FULL: (best.full_rmse, "in the same loop"),
            "The mean alone": (best.mean_rmse, "in the same loop"),
            "Inner RMSECV": (best.inner_rmse, "the search can flatter this; do not quote it"),
        }

    @property
    def comparison(self) -> list[list[str]]:
        """The rows under COMPARISON, with the full spectrum and the mean in their places."""
        best = self.best
        full = [
            f"{len(best.support):,}",
            number(best.full_rmse),
            "",
            "",
            number(best.full_inner_rmse),
        ]
        rows = [
            (
                best.full_rmse,
                [FULL, *full, "" if best.full_predictable else "not predictive"],
            ),
            (best.mean_rmse, ["The mean alone", "0", number(best.mean_rmse), "", "", "", ""]),
        ]
        for own in self.selections.values():
            cells = [f"{own.n_selected:,}", number(own.expected_rmse), number(own.ratio)]
            cells += [_interval(own), number(own.inner_rmse)]
            outcome = own.outcome if own.predictable else "not predictive"
            rows.append((own.expected_rmse, [abridged(own.method), *cells, outcome]))
        return [cells for _, cells in sorted(rows, key=lambda row: row[0])]

    @property
    def bands(self) -> list[Band]:
        """Of the best selector, in the order of the channels."""
        best = self.best
        edges = np.flatnonzero(np.diff(np.r_[False, best.support, False])).reshape(-1, 2)
        return [
            Band(self._span(start, end - 1), end - start, best.frequency[start:end].mean())
            for start, end in edges.tolist()
        ]

    def _span(self, first: int, last: int) -> str:
        best = self.best
        places = best.positions[sorted({first, last})] + (best.wavelengths is None)
        span = " to ".join(f"{place:.7g}" for place in places)
        if best.wavelengths is None:
            return f"channel {span}" if first == last else f"channels {span}"
        return f"{span} {best.axis_unit or ''}".strip()

    @property
    def warnings(self) -> list[str]:
        own = [note for selection in self.selections.values() for note in selection.notes]
        if self.samples:
            own = [with_samples_named(note, self.samples.__getitem__) for note in own]
        refusals = [refusal_note(*refusal) for refusal in self.selections.refused.items()]
        return list(dict.fromkeys([*own, *refusals, *self.notes]))


def _interval(own: Selection) -> str:
    return f"{number(own.ratio_lower)} to {number(own.ratio_upper)}"
