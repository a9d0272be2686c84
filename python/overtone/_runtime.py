"""The devices and threads that work can run on."""

import math
import numbers
from dataclasses import dataclass
from pathlib import Path

import threadpoolctl

from ._arrays import whole_number
from ._call import Settings
from ._native import __version__, core


@dataclass(frozen=True)
class Device:
    """A value of `device`, and what was found for it or why nothing was."""

    name: str
    available: bool
    description: str


def devices() -> list[Device]:
    """Every kind of device. This starts the GPUs that there are."""
    return [Device(**entry) for entry in core.devices()]


@dataclass(frozen=True)
class CostModel:
    """The constants from which device="auto" predicts times. Until `measured`, typical ones."""

    measured: bool
    cache: Path
    constants: dict[str, float]


def cost_model(*, measure: bool = False, device: str = "auto") -> CostModel:
    """The constants of the CPU and a GPU. `measure` times both afresh, and caches the result."""
    found = core.measure_devices(Settings(device)) if measure else core.cost_model(device)
    return CostModel(found["measured"], Path(found["cache"]), found["constants"])


def get_gpu_min_work() -> float:
    """See `set_gpu_min_work`."""
    return Settings.gpu_min_work


def set_gpu_min_work(operations: float | None) -> None:
    """Keep work of fewer arithmetic operations on the CPU under "auto", for the whole process.

    This is an extra floor: larger work still moves only if it is predicted to gain. None lifts it.
    """
    if operations is not None and (
        not isinstance(operations, numbers.Real) or math.isnan(operations) or operations < 0
    ):
        raise ValueError(f"operations must be a number of at least 0; got {operations!r}")
    Settings.gpu_min_work = float(operations or 0)


def get_num_threads() -> int:
    """How many threads a call may use."""
    return int(core.default_threads())


def set_num_threads(threads: int | None) -> None:
    """Set the thread count for the process.

    None restores the default: the least of OMP_NUM_THREADS, the CPU affinity and the container's
    quota. Results do not depend on it.
    """
    core.set_default_threads(0 if threads is None else whole_number("threads", threads, 1, 1024))


class _PoolController(threadpoolctl.LibController):  # type: ignore[misc]
    user_api = internal_api = "overtone"
    filename_prefixes = ("libovertone.",)
    check_symbols = ("overtone_get_num_threads",)

    def get_num_threads(self) -> int:
        return get_num_threads()

    def set_num_threads(self, num_threads: int) -> None:
        self.dynlib.overtone_set_num_threads(num_threads)

    def get_version(self) -> str:
        return __version__


threadpoolctl.register(_PoolController)
