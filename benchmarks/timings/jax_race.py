"""overtone beside ikpls on JAX.

JAX takes many seconds to compile each piece of work. Each therefore has a process of its own: all
compile at once, within a limit, and are then timed in turn.
"""

import multiprocessing
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache, partial

from . import fits, jax_peer, machine, subsets
from .clock import Lap, Way, race, timed
from .data import Problem, simulated_problem
from .report import Report, Skipped, duration

# Compiling may go on until the benchmark has run this long, which keeps it within five minutes.
_COMPILED_BY_SECONDS = 255
_LEAST_COMPILING_SECONDS = 20
_TIMING_SECONDS = 15

Shape = tuple[int, int, int, int]
Entry = tuple[Callable[[Problem, int], Way], int]


@cache
def _way(shape: Shape, entry: Entry) -> Way:
    make, algorithm = entry
    return make(simulated_problem(*shape), algorithm)


def _compile(folder: str, shape: Shape, entry: Entry) -> None:
    with machine.threads(1):
        jax_peer.start(folder)
        _way(shape, entry).call()


def _run(shape: Shape, entry: Entry) -> Lap:
    return _way(shape, entry).run()


class _Worker:
    def __init__(self, stack: ExitStack, shape: Shape, entry: Entry) -> None:
        self.name = f"JAX {entry[0].__name__} {entry[1]}"
        self._given = (shape, entry)
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        self._pool = stack.enter_context(multiprocessing.get_context("spawn").Pool(1))
        self._compiled = self._pool.apply_async(_compile, (folder, *self._given))

    def wait_until(self, deadline: float) -> None:
        self._compiled.wait(max(0, deadline - time.monotonic()))
        if not self._compiled.ready():
            self._pool.terminate()

    def run(self) -> Lap:
        if not self._compiled.ready():
            raise Skipped("it had not compiled in time; `--only jax` leaves it longer")
        self._compiled.get()
        return self._pool.apply_async(_run, self._given).get(_TIMING_SECONDS)


@dataclass(frozen=True)
class _Work:
    name: str
    shape: Shape
    entries: tuple[Entry, ...]


def _works() -> Iterator[_Work]:
    ways = ((jax_peer.subsets, 1), (jax_peer.subsets, 2), (jax_peer.fast_subset, 2))
    yield _Work("per subset", subsets.BATCH_SHAPE, ways)
    for rows, channels, components in fits.SHAPES:
        shape = (rows, channels, fits.FOLDS, components)
        advised = 2 if rows > channels else 1
        yield _Work("fit", shape, ((jax_peer.fit, advised),))
        yield _Work(f"{fits.FOLDS} folds", shape, ((jax_peer.validation, advised),))
    yield _Work("fit", fits.LARGE_SHAPE, ((jax_peer.fit, 1), (jax_peer.fit, 2)))


def _row(report: Report, work: _Work, workers: list[_Worker]) -> None:
    problem = simulated_problem(*work.shape)
    if work.name == "per subset":
        call = partial(subsets.score, problem, problem.random_masks(subsets.BATCH), "auto")
    else:
        call = partial(fits.fit if work.name == "fit" else fits.validate, problem, "auto")
    ours = timed(call, 0.2, warm=True)
    answers = fits.predictions(problem, ours.result) if work.name == "fit" else ours.result
    seconds = ours.seconds / len(answers)
    others = race(report, f"{work.name} of {problem.shape}", workers, answers, problem.y)
    report.row(
        {
            "Work": work.name,
            "Shape, components": f"{problem.shape}, {problem.components}",
            "overtone": duration(seconds),
            **others.cells([jax_peer.NAME]),
            "Over the peer": others.lead(seconds, 1),
            "Disagreement": others.disagreement,
        }
    )


def against_jax(report: Report) -> None:
    machine.require_gpu()
    if not (machine.installed("jax") and machine.installed("ikpls")):
        raise Skipped("it needs JAX and ikpls")
    report.table(
        "Beside ikpls on JAX",
        f"JAX has the GPU; overtone chooses between it and {machine.CORES} cores. Copies are "
        "included and compilation is not. The smaller fits use the algorithm that ikpls advises.",
    )
    with ExitStack() as stack:
        teams = {work: [_Worker(stack, work.shape, e) for e in work.entries] for work in _works()}
        deadline = time.monotonic() + max(
            _COMPILED_BY_SECONDS - report.elapsed(), _LEAST_COMPILING_SECONDS
        )
        for workers in teams.values():
            for worker in workers:
                worker.wait_until(deadline)
        for work, workers in teams.items():
            with report.guard(f"{work.name} beside JAX"):
                _row(report, work, workers)
