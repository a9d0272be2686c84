"""Timing of one call, and the race between a peer's ways of doing the same work."""

import io
import statistics
import time
from collections.abc import Callable, Iterable
from contextlib import redirect_stdout
from dataclasses import dataclass
from typing import Any, Protocol

from .data import Floats
from .report import PEER_TOLERANCE, Figure, Report, duration, factor

# Beside a call this long, the cost of running it cold is lost in the noise.
_LONG_CALL = 0.7


@dataclass(frozen=True)
class Timed:
    seconds: float
    result: Any


def timed(
    call: Callable[[], Any],
    budget: float = 0.3,
    *,
    warm: bool = False,
    least: int = 1,
    now: Callable[[], float] = time.perf_counter,
) -> Timed:
    """The median over `budget` seconds and at `least` so many calls.

    The first counts, and then alone, only if it is long and not `warm`.
    """

    def once() -> Timed:
        start = now()
        result = call()
        return Timed(now() - start, result)

    first = once()
    if first.seconds > _LONG_CALL and not warm:
        return first
    times: list[float] = []
    deadline = time.perf_counter() + budget
    while len(times) < least or time.perf_counter() < deadline:
        times.append(once().seconds)
    return Timed(statistics.median(times), first.result)


@dataclass(frozen=True)
class Lap:
    """A way's time for one answer, and the `count` answers that it gave."""

    peer: str
    way: str
    seconds: float
    count: int
    answer: Floats


class Entrant(Protocol):
    @property
    def name(self) -> str: ...
    def run(self) -> Lap: ...


@dataclass(frozen=True)
class Way:
    """One way in which a peer does some work. `call` gives the first `count` of our answers."""

    peer: str
    name: str
    call: Callable[[], Any]
    count: int = 1
    # Turns the result into the answer that is compared, outside the time.
    answer: Callable[[Any], Floats] = lambda result: result
    # Whether its first call starts processes.
    warm: bool = False
    now: Callable[[], float] = time.perf_counter

    def run(self) -> "Lap":
        # ikpls prints a line for each cross-validation, even when asked to be quiet.
        with redirect_stdout(io.StringIO()):
            run = timed(self.call, 0.15, warm=self.warm, now=self.now)
        return Lap(
            self.peer, self.name, run.seconds / self.count, self.count, self.answer(run.result)
        )


@dataclass(frozen=True)
class Race:
    """Each peer's least time for one answer, with the name of the way that took it."""

    best: dict[str, tuple[float, str]]
    disagreement: Figure | str

    def lead(self, ours: float, target: float) -> Figure | str:
        """How many times faster `ours` is than the best peer."""
        times = [seconds for seconds, _ in self.best.values()]
        return factor(min(times) / ours).at_least(factor(target)) if times else "not run"

    def cells(self, peers: Iterable[str]) -> dict[str, Figure | str]:
        cells: dict[str, Figure | str] = dict.fromkeys(peers, "not run")
        for peer, (seconds, way) in self.best.items():
            cells[peer] = Figure(seconds, f"{duration(seconds)} ({way})")
        return cells


def race(report: Report, work: str, ways: Iterable[Entrant], ours: Floats, y: Floats) -> Race:
    """Time every way and compare its answers with `ours`, which has a row for each answer."""
    best: dict[str, tuple[float, str]] = {}
    gaps = []
    for way in ways:
        name = f"{work}, {way.name}"
        with report.guard(name):
            lap = way.run()
            gaps.append(
                report.disagreement(
                    f"{name} of {lap.peer}", ours[: lap.count], lap.answer, y, PEER_TOLERANCE
                )
            )
            own = (lap.seconds, lap.way)
            best[lap.peer] = min(best.get(lap.peer, own), own)
    return Race(best, max(gaps, key=lambda gap: gap.value, default="not run"))
