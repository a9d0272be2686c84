"""How each step is timed, and its peers. Every module here has a dictionary CASES, by method."""

import importlib
import pkgutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..data import Spectra


@dataclass(frozen=True)
class Peer:
    """Another package's way to do the same work."""

    package: str
    # Does what need not be timed, such as importing, and returns the call that is timed.
    prepare: Callable[[Spectra], Callable[[], Any]]
    # How far its result may lie from ours, relative to our largest value. None if they cannot be
    # compared: random draws, or another variant of the method.
    tolerance: float | None = 1e-9
    # Puts its result in our form, outside the time. It is given ours too, such as for signs.
    answer: Callable[[Any, Any], Any] = lambda theirs, ours: theirs


@dataclass(frozen=True)
class Case:
    parameters: dict[str, Any] = field(default_factory=dict)
    peers: Sequence[Peer] = ()
    # A kind of `data.spectra`.
    signal: str = "absorbance"
    # How many times faster than a peer it should be, where that is more than once.
    leads: dict[str, float] = field(default_factory=dict)
    # Whether it should take at most twice the time of a copy.
    streams: bool = False
    # Whether it should be ten times faster on 16 cores.
    iterative: bool = False
    # For work that grows faster than the rows: all contestants get at most this many.
    most_rows: int | None = None
    # Whether a splitter is given groups.
    grouped: bool = False


def tested_by(splits: Any, rows: Any) -> Any:
    """For each of the rows, the number of the split that tests it, from 1; or 0."""
    numbers = np.zeros(len(rows))
    for number, (_, test) in enumerate(splits, 1):
        numbers[test] = number
    return numbers


def cases() -> dict[str, Case]:
    modules = (f"{__name__}.{module.name}" for module in pkgutil.iter_modules(__path__))
    return {k: v for name in modules for k, v in importlib.import_module(name).CASES.items()}
