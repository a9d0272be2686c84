"""The devices and threads that work can run on."""

from dataclasses import dataclass

import threadpoolctl

from ._arrays import whole_number
from ._native import __version__, core


@dataclass(frozen=True)
class Device:
    """A value of `device`, and what was found for it or why nothing was."""

    name: str
    available: bool
    description: str


def devices() -> list[Device]:
    """Every kind of device. This starts CUDA if it can."""
    return [Device(**entry) for entry in core.devices()]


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
