"""Fast, honestly validated calibration of spectra."""

import importlib
from typing import TYPE_CHECKING, Any

from ._bandmath import bandmath
from ._calibrate import calibrate
from ._calibration import Assessment, Calibration, NonlinearRecipe, Recipe, Suspect
from ._calibrations import Calibrations
from ._call import KernelCall, OvertoneWarning, trace
from ._classification import ClassAssessment, Classification
from ._cube import Cube
from ._cube_maps import Maps
from ._device_view import DeviceView
from ._monitoring import Check, ControlCharts, Validation
from ._native import DeviceError, __version__
from ._registry import create, describe, load, methods
from ._resident import DeviceArray, from_dlpack, to_device
from ._runtime import (
    CostModel,
    Device,
    cost_model,
    devices,
    get_gpu_min_work,
    get_num_threads,
    set_gpu_min_work,
    set_num_threads,
)
from ._select_wavelengths import select_wavelengths
from ._selection import Selection, Selections
from ._transferred import TransferCandidate, TransferredCalibration
from ._validation import (
    CrossValidation,
    PredictionStatistics,
    cross_validate,
    prediction_statistics,
    score_subsets,
)

if TYPE_CHECKING:
    from . import (
        augment,
        blas,
        chunked,
        diagnostics,
        models,
        outliers,
        plot,
        preprocess,
        select,
        split,
        transfer,
    )
    from ._pipeline import Pipeline
    from .io import Dataset, ReadError, read

__all__ = [
    "Assessment",
    "Calibration",
    "Calibrations",
    "Check",
    "ClassAssessment",
    "Classification",
    "ControlCharts",
    "CostModel",
    "CrossValidation",
    "Cube",
    "Dataset",
    "Device",
    "DeviceArray",
    "DeviceError",
    "DeviceView",
    "KernelCall",
    "Maps",
    "NonlinearRecipe",
    "OvertoneWarning",
    "Pipeline",
    "PredictionStatistics",
    "ReadError",
    "Recipe",
    "Selection",
    "Selections",
    "Suspect",
    "TransferCandidate",
    "TransferredCalibration",
    "Validation",
    "__version__",
    "augment",
    "bandmath",
    "blas",
    "calibrate",
    "chunked",
    "cost_model",
    "create",
    "cross_validate",
    "describe",
    "devices",
    "diagnostics",
    "from_dlpack",
    "get_gpu_min_work",
    "get_num_threads",
    "load",
    "methods",
    "models",
    "outliers",
    "plot",
    "prediction_statistics",
    "preprocess",
    "read",
    "score_subsets",
    "select",
    "select_wavelengths",
    "set_gpu_min_work",
    "set_num_threads",
    "split",
    "to_device",
    "trace",
    "transfer",
]


def __getattr__(name: str) -> Any:
    # The families import scikit-learn and the reader pandas, which take longer than a calibration.
    if name in ("Dataset", "ReadError", "read"):
        return getattr(importlib.import_module(".io", __name__), name)
    if name == "Pipeline":
        return importlib.import_module("._pipeline", __name__).Pipeline
    if name in __all__:
        return importlib.import_module(f".{name}", __name__)
    raise AttributeError(f"module 'overtone' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
