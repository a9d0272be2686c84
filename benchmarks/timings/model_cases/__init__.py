"""How each model is timed, and its peers. Each family's module has a dictionary CASES."""

import importlib
import pkgutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from ..data import Floats, simulate


@dataclass(frozen=True, eq=False)
class Task:
    """Simulated spectra, with whatever any kind of method is given."""

    X: Floats
    y: Floats
    # Other spectra, to predict.
    new: Floats

    @staticmethod
    def of(rows: int, channels: int, new_rows: int = 100) -> "Task":
        X, y = simulate(rows + new_rows, channels)
        return Task(X[:rows], y[:rows], X[rows:])

    @cached_property
    def labels(self) -> Any:
        """Three classes of one size."""
        return np.digitize(self.y, np.quantile(self.y, [1 / 3, 2 / 3]))

    @cached_property
    def responses(self) -> Floats:
        return np.column_stack([self.y, self.X[:, :: self.X.shape[1] // 4][:, :4] ** 2])

    @cached_property
    def survival(self) -> Floats:
        """Times, and whether each ended in the event."""
        times = np.random.default_rng(0).exponential(np.exp(self.y.mean() - self.y))
        return np.column_stack([times, np.arange(len(times)) % 5 > 0])

    @cached_property
    def primary(self) -> Floats:
        """The same samples on another instrument."""
        return 0.02 + 0.8 * self.X + 0.3 * np.roll(self.X, 1, axis=1)


@dataclass(frozen=True)
class Peer:
    """Another package's way to do the same work."""

    package: str
    # Does what need not be timed, such as importing, and returns the call that is timed.
    prepare: Callable[[Task], Callable[[], Any]]
    # How far its result may lie from ours, in standard deviations of ours. None if they cannot be
    # compared: random draws, or another algorithm under the same name.
    tolerance: float | None = 1e-5
    # One that would take many minutes is given only so many rows, which understates our lead.
    most_rows: int | None = None


@dataclass(frozen=True)
class Large:
    """A size at which a GPU should be three times as fast as 16 cores."""

    rows: int
    channels: int
    new_rows: int = 100
    # In place of the case's own.
    parameters: dict[str, Any] | Callable[[Task], dict[str, Any]] | None = None
    tolerance: float = 1e-6


@dataclass(frozen=True)
class Case:
    parameters: dict[str, Any] | Callable[[Task], dict[str, Any]] = field(default_factory=dict)
    peers: Sequence[Peer] = ()
    # Given the method and the task. By default it is fitted, and applied to the new spectra.
    work: Callable[[Any, Task], Any] | None = None
    # How many times faster than the fastest peer it should be.
    lead: float = 1
    large: Large | None = None


def cases() -> dict[str, Case]:
    """A key may add words after the method's name, so that one method has several cases."""
    modules = (
        f"{__name__}.{module.name}"
        for module in pkgutil.iter_modules(__path__)
        if not module.name.startswith("_")
    )
    return {k: v for name in modules for k, v in importlib.import_module(name).CASES.items()}
