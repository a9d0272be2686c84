"""What surrounds a call into the library: its device, seed, progress, warnings and trace."""

import sys
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from types import FrameType
from typing import Any

from ._arrays import whole_number

Progress = Callable[[str, float], object]


class OvertoneWarning(UserWarning):
    """The result stands, but not quite as asked, or with a reservation."""


@dataclass(frozen=True)
class KernelCall:
    """One entry of a trace: what ran where, and why."""

    kernel: str
    device: str
    reason: str
    detail: str
    predicted_seconds: float
    actual_seconds: float
    bytes_to_device: int
    bytes_from_device: int
    upload_seconds: float
    launches: int
    predicted_cpu_seconds: float = 0.0
    # It leaves out starting the GPU. None if there is known to be no GPU.
    predicted_gpu_seconds: float | None = None
    # What `set_gpu_min_work` is compared with.
    operations: float = 0.0


_traces: ContextVar[tuple[list[KernelCall], ...]] = ContextVar("traces", default=())


@contextmanager
def trace() -> Iterator[list[KernelCall]]:
    """Collect the kernel calls that this thread makes within the block.

    Work on one spectrum at a time, such as preprocessing and prediction, is listed only where a GPU
    might do it.
    """
    calls: list[KernelCall] = []
    with _holding(_traces, (*_traces.get(), calls)):
        yield calls


_forced_device: ContextVar[str | None] = ContextVar("forced_device", default=None)
_default_device: ContextVar[str] = ContextVar("default_device", default="auto")


@contextmanager
def _holding(variable: ContextVar[Any], value: Any) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def forced_device(device: str) -> AbstractContextManager[None]:
    """Overrides every call's device within the block, even where it has no such parameter."""
    return _holding(_forced_device, device)


def default_device(device: str) -> AbstractContextManager[None]:
    """Takes the place of "auto" within the block."""
    return _holding(_default_device, _default_device.get() if device == "auto" else device)


def applying(device: str) -> str:
    """Where a model that was fitted on this device is applied. It must work on any machine."""
    return "cpu" if device in ("cpu", "scalar") else "auto"


class _ProgressLine:
    """Shows on standard error how far work has come, once it has taken a second."""

    def __init__(self) -> None:
        self._due = time.monotonic() + 1
        self._shown = False

    def __call__(self, task: str, fraction: float) -> None:
        if time.monotonic() < self._due and not (self._shown and fraction >= 1):
            return
        terminal = sys.stderr.isatty()
        self._due = time.monotonic() + (0.1 if terminal else 5)
        self._shown = fraction < 1
        end = "\r" if terminal and fraction < 1 else "\n"
        print(f"{task}: {fraction:.0%}", end=end, file=sys.stderr, flush=True)


class Settings:
    """Read by the bindings for the length of one call."""

    gpu_min_work = 0.0

    def __init__(
        self, device: str = "auto", seed: int | None = 0, progress: Progress | bool | None = False
    ) -> None:
        self.device = _forced_device.get() or str(
            _default_device.get() if device == "auto" else device
        )
        self.seed = 0 if seed is None else whole_number("random_state", seed, 0)
        if progress is None:
            progress = sys.stderr is not None and sys.stderr.isatty()
        self.progress = progress if callable(progress) else _ProgressLine() if progress else None
        self.tracing = bool(_traces.get())

    def report(self, messages: list[str], calls: list[dict[str, Any]]) -> None:
        for collected in _traces.get():
            collected.extend(KernelCall(**call) for call in calls)
        for message in messages:
            warn(message)


_LIBRARIES = ("overtone.", "sklearn.")


def warn(message: str) -> None:
    """Warns at the line that called into overtone, itself or through scikit-learn."""
    level = 1
    frame: FrameType | None = sys._getframe()
    while frame is not None and frame.f_globals.get("__name__", "").startswith(_LIBRARIES):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, OvertoneWarning, stacklevel=level)
