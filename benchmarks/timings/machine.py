"""What the benchmark runs on."""

import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path

from threadpoolctl import threadpool_limits

import overtone as ot

from .report import Skipped

CORES = ot.get_num_threads()
# The targets that compare one core, or a GPU, with all cores are set for this many.
TARGET_CORES = 16


def installed(package: str) -> str | None:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return None


def _device(name: str) -> ot.Device:
    return next(device for device in ot.devices() if device.name == name)


def has_gpu() -> bool:
    return _device("cuda").available


def require_gpu(name: str = "cuda") -> None:
    if not _device(name).available:
        raise Skipped(f"it needs a GPU ({_device(name).description})")


def system_field(file: str, name: str) -> str | None:
    """A "name: value" line from one of Linux's files."""
    lines = Path(file).read_text().splitlines() if os.path.exists(file) else []
    return next((line.partition(":")[2].strip() for line in lines if line.startswith(name)), None)


def describe() -> dict[str, str]:
    packages = ["overtone", "numpy", "scikit-learn", "ikpls", "nirs4all-methods", "jax"]
    packages += ["scipy", "chemotools", "pybaselines", "PyWavelets", "numexpr"]
    processor = system_field("/proc/cpuinfo", "model name") or platform.machine()
    return {
        "Processor": f"{processor}, {CORES} cores",
        "CPU back end": _device("cpu").description,
        "GPU": _device("cuda").description,
        "System": f"{platform.platform()}, Python {platform.python_version()}",
        "Packages": ", ".join(f"{name} {installed(name) or '(absent)'}" for name in packages),
    }


@contextmanager
def threads(count: int) -> Iterator[None]:
    """Hold overtone, BLAS and OpenMP to the same number of threads."""
    with threadpool_limits(count):
        yield
