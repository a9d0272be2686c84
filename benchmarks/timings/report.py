"""Prints Markdown tables row by row, and keeps their figures."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

# In standard deviations of y. Peers that work from X'X without a guard lose digits on spectra.
PEER_TOLERANCE = 1e-5
# Each device is within 1e-7 of the exact answer.
DEVICE_TOLERANCE = 2e-7


class Skipped(Exception):
    """This machine cannot do some work, for the reason given."""


@dataclass(frozen=True)
class Figure:
    """A measured number, how it is printed, and whether it meets its target if it has one."""

    value: float
    text: str
    met: bool | None = None

    def at_least(self, bound: "Figure | None") -> "Figure":
        return self._judged("at least", bound, self.value >= bound.value) if bound else self

    def at_most(self, bound: "Figure") -> "Figure":
        return self._judged("at most", bound, self.value <= bound.value)

    def _judged(self, relation: str, bound: "Figure", met: bool) -> "Figure":
        verdict = "met" if met else "**missed**"
        return Figure(self.value, f"{self.text} ({relation} {bound.text}: {verdict})", met)

    def __str__(self) -> str:
        return self.text


def _digits(value: float) -> str:
    return f"{value:,.0f}" if value >= 999.5 else f"{value:.3g}"


def duration(seconds: float) -> Figure:
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "us")
    return Figure(seconds, f"{_digits(seconds * scale)} {unit}")


def factor(ratio: float) -> Figure:
    return Figure(ratio, f"{_digits(ratio)}x")


def gigabytes(count: float, per: str = "") -> Figure:
    return Figure(count, f"{_digits(count / 1e9)} GB{per}")


def _say(line: str) -> None:
    print(line, flush=True)


class Report:
    def __init__(self, machine: dict[str, str]) -> None:
        self.failures: list[str] = []
        self._start = time.monotonic()
        self._machine = machine
        self._tables: list[dict[str, Any]] = []
        self.skipped: dict[str, str] = {}
        self._verdicts: list[bool] = []
        self._columns: list[str] = []
        _say("# Speed\n")
        for name, value in machine.items():
            _say(f"- {name}: {value}")
        _say(
            "\nTimes are medians. A peer's time is that of its fastest way. Disagreements are in "
            f"standard deviations of y; beyond {PEER_TOLERANCE:g} for a peer, or "
            f"{DEVICE_TOLERANCE:g} between devices, they are failures."
        )

    def elapsed(self) -> float:
        return time.monotonic() - self._start

    def table(self, title: str, about: str) -> None:
        """Begin a table. Its first row settles the columns."""
        self._tables.append({"title": title, "about": about, "rows": []})
        self._columns = []
        _say(f"\n## {title}\n\n{about}\n")

    def row(self, cells: dict[str, Figure | str]) -> None:
        if not self._columns:
            self._columns = list(cells)
            _say(f"| {' | '.join(cells)} |\n|{' --- |' * len(cells)}")
        texts = (str(cells.get(name, "")).replace("|", r"\|") for name in self._columns)
        _say(f"| {' | '.join(texts)} |")
        figures = {name: cell for name, cell in cells.items() if isinstance(cell, Figure)}
        self._verdicts += [cell.met for cell in figures.values() if cell.met is not None]
        self._tables[-1]["rows"].append(cells | {name: vars(f) for name, f in figures.items()})

    @contextmanager
    def guard(self, name: str) -> Iterator[None]:
        """Note for the summary that the block was skipped or failed, and go on."""
        try:
            yield
        except Skipped as reason:
            self.skipped[name] = str(reason)
        except Exception as error:
            self.failures.append(f"{name}: {type(error).__name__}: {error}")

    def disagreement(
        self, name: str, first: ArrayLike, second: ArrayLike, y: ArrayLike, tolerance: float
    ) -> Figure:
        """The largest difference between two answers, noted as a failure if it is too large."""
        gap = float(np.max(np.abs(np.subtract(first, second))) / np.std(np.asarray(y), ddof=1))
        if gap <= tolerance:
            return Figure(gap, f"{gap:.0e}")
        self.failures.append(f"{name}: disagrees by {gap:.1e}, beyond {tolerance:g}")
        return Figure(gap, f"**{gap:.0e}**")

    def record(self) -> dict[str, Any]:
        return {
            "machine": self._machine,
            "tables": self._tables,
            "skipped": self.skipped,
            "failures": self.failures,
        }

    def conclude(self) -> None:
        _say(
            f"\n## Summary\n\n{sum(self._verdicts)} of {len(self._verdicts)} targets met, "
            f"in {self.elapsed():.0f} s.\n"
        )
        for name, reason in self.skipped.items():
            _say(f"- Skipped {name}: {reason}.")
        for failure in self.failures:
            _say(f"- **Failed** {failure}")
