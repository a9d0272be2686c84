"""Passes over spectra that are read a chunk at a time, here or on a cluster."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from . import _arrays, _cluster
from ._call import Progress, Settings, warn
from ._mapped import in_its_file
from ._measured import measured

_CHUNK_VALUES = 1 << 22
# Merging a task's moments costs as much as some thousands of rows do.
_CHUNKS_IN_A_TASK = 4
_MOST_WARNINGS = 5
_SAMPLE = re.compile(r"(?<=sample )\d+")


class Chunks(Settings):
    """Yields each chunk of one task with its part of the columns, and serves as the settings."""

    def __init__(self, source: Any, first: int, size: int, columns: Sequence[Any]) -> None:
        super().__init__("cpu")
        self._source, self._first, self._size, self._columns = source, first, size, columns
        self._start = 0
        self.warnings: list[str] = []
        self.advance: Callable[[int], object] = lambda row: None

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        for start in range(0, self._source.shape[0], self._size):
            self._start, rows = start, slice(start, start + self._size)
            self.advance(self._first + start)
            yield _arrays.spectra(self._source[rows]), *(column[rows] for column in self._columns)

    def renumbered(self, message: str) -> str:
        return _SAMPLE.sub(lambda row: str(self._first + self._start + int(row[0])), message)

    def report(self, messages: list[str], calls: list[dict[str, Any]]) -> None:
        self.warnings += map(self.renumbered, messages)


@dataclass(frozen=True)
class _Pass:
    work: Callable[..., Any]
    arguments: tuple[Any, ...]
    merge: Callable[[Any, Any], Any]
    size: int


_Outcome = tuple[Any, list[str]]


def _run(job: _Pass, source: Any, first: int, *columns: Any, advance: Any = None) -> _Outcome:
    chunks = Chunks(source, first, job.size, columns)
    chunks.advance = advance or chunks.advance
    try:
        return job.work(chunks, *job.arguments), chunks.warnings[:_MOST_WARNINGS]
    except ValueError as error:
        raise ValueError(chunks.renumbered(str(error))) from None


@dataclass(frozen=True)
class _Merge:
    merge: Callable[[Any, Any], Any]

    def __call__(self, first: _Outcome, second: _Outcome) -> _Outcome:
        return self.merge(first[0], second[0]), (first[1] + second[1])[:_MOST_WARNINGS]


class Passes:
    """`known` describes the spectra, and holds the first of them."""

    def __init__(
        self,
        X: Any,
        wavelengths: Any,
        axis_unit: str | None,
        client: Any,
        chunk_rows: int | None,
        progress: Progress | bool | None,
    ) -> None:
        if isinstance(X, str | os.PathLike):
            if not os.fspath(X).lower().endswith(".npy"):
                raise ValueError(f"a path for X must name a .npy file; got {os.fspath(X)!r}")
            X = np.load(X, mmap_mode="r")
        whole = _arrays.column_names(X) is not None or not hasattr(X, "shape")
        if not whole and (len(X.shape) != 2 or 0 in X.shape):
            raise ValueError(f"X must have a row for each spectrum; got the shape {X.shape}")
        if any(size != size for size in getattr(X, "shape", ())):
            raise ValueError("the Dask array has an unknown size; call its compute_chunk_sizes()")
        given = measured(X if whole else np.array(X[:1]), wavelengths, axis_unit)
        self.known = replace(given, X=given.X[:1])
        self._source = given.X if whole else in_its_file(X)
        self.count: int = self._source.shape[0]
        usual = max(_CHUNK_VALUES // given.X.shape[1], 256)
        self._size = _arrays.whole_number("chunk_rows", chunk_rows or usual, 1)
        self._client = client
        self._progress = Settings(progress=progress).progress or (lambda task, fraction: None)
        self._warned: set[str] = set()

    def run(
        self,
        task: str,
        work: Callable[..., Any],
        merge: Callable[[Any, Any], Any],
        columns: Sequence[Any] = (),
        *arguments: Any,
    ) -> Any:
        """work(chunks, *arguments) of runs of rows, merged in their order."""
        job = _Pass(work, arguments, merge, self._size)
        tasks = [
            (source, rows.start, *(column[rows.start : rows.stop] for column in columns))
            for rows, source in self._pieces()
        ]
        if self._client is not None:
            [outcome] = _cluster.spread(self._client, _run, job, tasks, _Merge(merge))
        else:
            outcome = self._run_here(task, job, tasks)
        for message in outcome[1]:
            if message not in self._warned:
                warn(message)
            self._warned.add(message)
        return outcome[0]

    def _run_here(self, task: str, job: _Pass, tasks: list[tuple[Any, ...]]) -> _Outcome:
        def advance(row: int) -> None:
            self._progress(task, row / self.count)

        outcomes = (
            _run(
                job, block.compute() if hasattr(block, "compute") else block, *rest, advance=advance
            )
            for block, *rest in tasks
        )
        total = next(outcomes)
        for outcome in outcomes:
            total = _Merge(job.merge)(total, outcome)
        advance(self.count)
        return total

    def _pieces(self) -> list[tuple[range, Any]]:
        least = _CHUNKS_IN_A_TASK * self._size
        parts = 1 if self._client is None else 8 * _cluster.slots(self._client)
        if _cluster.is_lazy(self._source):
            return _cluster.blocks_of(self._source, least)
        runs = _cluster.spans(self.count, parts, least)
        return [(rows, self._source[rows.start : rows.stop]) for rows in runs]
