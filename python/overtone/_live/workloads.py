"""Each registered method as one piece of work, on simulated spectra."""

import inspect
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

import numpy as np

import overtone as ot

from .._arrays import Floats
from .._native import core

_NEW_SPECTRA = 250


@lru_cache(maxsize=4)
def _samples(rows: int, channels: int) -> dict[str, Any]:
    """Mixtures of overlapping bands, with scatter and noise."""
    random = np.random.default_rng(0)
    places = np.linspace(0, 1, channels)
    centres, widths = random.random((2, 24, 1))
    amounts = random.random((rows, 24))
    X = np.einsum(
        "ik,kj->ij", amounts, np.exp(-(((places - centres) / (0.02 + 0.1 * widths)) ** 2))
    )
    X = 0.1 + 0.1 * X * random.uniform(0.9, 1.1, (rows, 1)) + random.normal(0, 1e-3, X.shape)
    return {
        "X": X,
        "y": 1 + amounts[:, 0] + 0.5 * amounts[:, 1] + random.normal(0, 0.01, rows),
        "primary": 0.02 + 1.1 * np.roll(X, 1, axis=1),
        "wavelengths": np.linspace(850, 1048, channels),
        "groups": np.arange(rows) // 4,
        "sample_weight": np.ones(rows),
    }


def _inputs(info: dict[str, Any], rows: int, channels: int) -> dict[str, Any]:
    known = _samples(rows, channels)
    if info["kind"] == "classifier":
        known = known | {"y": np.digitize(known["y"], np.quantile(known["y"], [0.5]))}
    needed = [own["name"] for own in info["inputs"] if own["required"] or own["name"] == "y"]
    return {name: known[name] for name in ("X", *needed)}


def _call(method: Callable[..., Any], inputs: dict[str, Any]) -> Any:
    accepted = inspect.signature(method).parameters
    return method(**{name: value for name, value in inputs.items() if name in accepted})


def _numbers(result: Any) -> Floats:
    if isinstance(result, Iterator):
        return np.concatenate([test for _, test in result]).astype(float)
    return np.asarray(getattr(result, "X", result), dtype=float).ravel()


def _fit_and_use(name: str, parameters: dict[str, Any], inputs: dict[str, Any]) -> Floats:
    info = core.method_info(name)
    method = ot.create(name, **parameters)
    if info["kind"] == "splitter":
        return _numbers(_call(method.split, inputs))
    _call(method.fit, inputs)
    if info["kind"] == "selector":
        return _numbers(method.support_)
    operations = [operation["name"] for operation in info["operations"]]
    if not operations:
        return np.hstack([np.ravel(method._step.state(own["name"])) for own in info["state"]])
    if info["kind"] in ("regressor", "classifier"):
        return _numbers(method.predict(inputs["X"][:_NEW_SPECTRA]))
    preferred = [own for own in ("transform", "augment", "statistic") if own in operations]
    return _numbers(_call(getattr(method, (preferred or operations)[0]), inputs))


def workload(name: str, rows: int, channels: int, example: bool) -> Callable[[], Floats]:
    """A fit and the method's main operation, at its example's settings or at its defaults.

    A model predicts 250 spectra. Other methods work on all the rows.
    """
    info = core.method_info(name)
    inputs = _inputs(info, rows, channels)
    parameters = dict(info["example"]) if example else {}
    if "blocks" in parameters:
        count = len(parameters["blocks"])
        parameters["blocks"] = [len(part) for part in np.array_split(np.arange(channels), count)]
    if "wavelengths" in inspect.signature(type(ot.create(name, **info["example"]))).parameters:
        parameters["wavelengths"] = _samples(rows, channels)["wavelengths"]
    return lambda: _fit_and_use(name, parameters, inputs)
