"""Timing of one call, and the race between a peer's ways of doing the same work."""

import io
import statistics
import time
from collections.abc import Callable, Iterable
from contextlib import redirect_stdout
from dataclasses import dataclass
from typing import Any

from .data import Floats
from .report import PEER_TOLERANCE, Figure, Report, duration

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
    now: Callable[[], float] = time.perf_counter,
) -> Timed:
    """The median over `budget` seconds of calls. The first counts only if long and not `warm`."""

    def once() -> Timed:
        start = now()
        result = call()
        return Timed(now() - start, result)

    first = once()
    if first.seconds > _LONG_CALL and not warm:
        return first
    times: list[float] = []
    deadline = time.perf_counter() + budget
    while not times or time.perf_counter() < deadline:
        times.append(once().seconds)
    return Timed(statistics.median(times), first.result)


@dataclass(frozen=True)
class Way:
    """One way in which a peer does some work. `call` gives the first `count` of our answers."""

    peer: str
    name: str
    call: Callable[[], Any]
    count: int = 1
    # Turns the result into the answer that is compared, outside the time.
    answer: Callable[[Any], Floats] = lambda result: result
    # Whether its first call compiles or starts processes.
    warm: bool = False
    now: Callable[[], float] = time.perf_counter


@dataclass(frozen=True)
class Race:
    """Each peer's least time for one answer, with the name of the way that took it."""

    best: dict[str, tuple[float, str]]
    disagreement: Figure | str

    def least(self) -> float:
        return min(seconds for seconds, _ in self.best.values())

    def cells(self, peers: Iterable[str]) -> dict[str, Figure | str]:
        cells: dict[str, Figure | str] = dict.fromkeys(peers, "not run")
        for peer, (seconds, way) in self.best.items():
            cells[peer] = Figure(seconds, f"{duration(seconds)} ({way})")
        return cells


def race(report: Report, work: str, ways: Iterable[Way], ours: Floats, y: Floats) -> Race:
    """Time every way and compare its answers with `ours`, which has a row for each answer."""
    best: dict[str, tuple[float, str]] = {}
    gaps = []
    for way in ways:
        name = f"{work}, {way.peer} ({way.name})"
        # ikpls prints a line for each cross-validation, even when asked to be quiet.
        with report.guard(name), redirect_stdout(io.StringIO()):
            run = timed(way.call, 0.15, warm=way.warm, now=way.now)
            answer = way.answer(run.result)
            gaps.append(report.disagreement(name, ours[: way.count], answer, y, PEER_TOLERANCE))
            own = (run.seconds / way.count, way.name)
            best[way.peer] = min(best.get(way.peer, own), own)
    return Race(best, max(gaps, key=lambda gap: gap.value, default="not run"))
