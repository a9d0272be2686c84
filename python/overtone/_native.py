"""Loads the compiled library."""

import importlib
import os
from typing import Any


def _load() -> Any:
    # Our OpenBLAS runs under our own pool. Unless told so as it loads, it starts a thread per core.
    before = os.environ.get("OPENBLAS_NUM_THREADS")
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    try:
        return importlib.import_module("overtone._core")
    finally:
        if before is None:
            del os.environ["OPENBLAS_NUM_THREADS"]
        else:
            os.environ["OPENBLAS_NUM_THREADS"] = before


core = _load()
__version__: str = core.version
DeviceError: type[RuntimeError] = core.DeviceError
DeviceError.__module__ = "overtone"
DeviceError.__doc__ = "A device that was named is absent, or failed."
