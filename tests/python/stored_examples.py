"""Fitted methods as releases have stored them, each with what it gave then."""

import warnings
from functools import cache
from pathlib import Path

import numpy as np

import overtone as ot
from overtone._native import core


@cache
def _samples():
    data = ot.read(Path(ot.__file__).parent / "data" / "tecator.csv")
    return data.X[:24], data.reference("fat")[:24], data.wavelengths


def fitted_example(name, **changes):
    X, y, axis = _samples()
    info = core.method_info(name)
    step = ot.create(name, **info["example"] | changes)
    if hasattr(step, "wavelengths") and step.wavelengths is None:
        step.set_params(wavelengths=axis)
    second = {"classifier": y > 15, "transfer": 1.1 * X}.get(info["kind"], y)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ot.OvertoneWarning)
        return step.fit(X, second)


def outcomes(step):
    """The result of the method's main operation, as numbers."""
    X, y, _ = _samples()
    kind = step._info["kind"]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ot.OvertoneWarning)
        if kind == "splitter":
            result = np.concatenate([test for _, test in step.split(X, y)])
        elif kind == "augmenter":
            result = step.augment(X[:8], y[:8], draw=0).X[1, ::4]
        elif not step._info["operations"]:
            result = np.hstack([np.ravel(step._step.state(s["name"])) for s in step._info["state"]])
        elif kind in ("filter", "diagnostic"):
            result = step.statistic(X, *[y for _ in step._operation("statistic")["inputs"]])
        else:
            result = getattr(step, "predict" if hasattr(step, "predict") else "transform")(X[:1])
    return np.array(result, dtype=float).ravel()


def read_examples():
    files = sorted(Path(__file__).with_name("stored").glob("*.examples"))
    return [entry for file in files for entry in core.read_model(file)["content"]["examples"]]
