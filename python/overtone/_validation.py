"""Cross-validation, and figures of merit."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays
from ._arrays import Floats, Integers
from ._call import Progress, Settings
from ._lines import is_pipeline, stated_axis, stored_steps
from ._measured import measured
from ._native import core


def _tested_once(splitter: Any, inputs: dict[str, Any]) -> Integers:
    groups = inputs["groups"].ravel() if "groups" in inputs else None
    rows = len(inputs["X"])
    ids, times = np.zeros(rows, np.int64), np.zeros(rows, np.int64)
    for fold, (train, test) in enumerate(
        splitter.split(inputs["X"], inputs["y"].squeeze(), groups)
    ):
        ids[test] = fold
        times[test] += 1 if len(train) + len(test) == rows else 2
    if (times != 1).any():
        raise ValueError("folds must test each sample once, and train on all the others")
    return ids


def fold_ids(folds: Any, inputs: dict[str, Any], seed: int) -> Integers:
    if hasattr(folds, "get_n_splits") and "y" in inputs:
        return _tested_once(folds, inputs)
    if folds is not None and np.ndim(folds) > 0:
        return _arrays.encode("folds", folds)[1]
    if "groups" in inputs and len(inputs["groups"]) != len(inputs["X"]):
        raise ValueError(f"groups has {len(inputs['groups'])} samples, X {len(inputs['X'])}")
    count = 0 if folds is None else _arrays.whole_number("folds", folds, 2)
    ids: Integers = core.random_folds(inputs, count, seed)
    return ids


def score_subsets(
    X: ArrayLike,
    y: ArrayLike,
    masks: ArrayLike,
    folds: Any = None,
    max_components: int = 15,
    *,
    groups: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    random_state: int | None = 0,
    device: str = "auto",
    progress: Progress | bool | None = None,
) -> Floats:
    """Cross-validate PLS on many subsets of the channels at once, centring within each fold.

    Parameters
    ----------
    X : array of shape (samples, channels)
    y : array of shape (samples,) or (samples, responses)
    masks : booleans of shape (subsets, channels)
    folds : array of shape (samples,), int, splitter or None
        Each sample's fold, a number of random folds, or a splitter that tests each sample once.
        None means 5 random folds, or fewer for a small set.
    groups : array of shape (samples,)
        Samples with one label stay in one fold.
    sample_weight : array of shape (samples,)
        Weighs both the fits and the errors.
    progress : callable, bool or None
        See `calibrate`.

    Returns
    -------
    array of shape (subsets, max_components)
        Pooled RMSECV from one component up. Past a subset's rank its last value repeats. The least
        of many such scores is optimistic: judge a choice made by them in an outer loop.
    """
    settings = Settings(device, random_state, progress)
    inputs = _arrays.named_inputs(y=y, groups=groups, sample_weight=sample_weight)
    inputs["X"] = _arrays.spectra(X)
    flags = np.asarray(masks)
    if flags.ndim != 2:
        raise ValueError(f"masks must have a row for each subset; got the shape {flags.shape}")
    if flags.dtype != bool and not np.isin(flags, (0, 1)).all():
        raise ValueError("masks must hold booleans, or zeros and ones")
    scores: Floats = core.score_subsets(
        settings,
        inputs,
        np.ascontiguousarray(flags, dtype=bool),
        fold_ids(folds, inputs, settings.seed),
        _arrays.whole_number("max_components", max_components, 1),
    )
    return scores


@dataclass(frozen=True, eq=False)
class CrossValidation:
    """Held-out results. Index a of the last axis is for a components; zero is the mean.

    Attributes
    ----------
    rmse : array of shape (max_components + 1,) or (responses, max_components + 1)
        Squared errors are pooled over all samples before the root is taken.
    predictions : array of shape (samples, *rmse.shape)
    n_components : int
        The count with the least error.
    fold_ids : array of shape (samples,)
    """

    rmse: Floats
    predictions: Floats
    n_components: int
    fold_ids: Integers


def cross_validate(
    X: ArrayLike,
    y: ArrayLike,
    folds: Any = None,
    max_components: int = 15,
    *,
    steps: Any = (),
    scale: bool = False,
    wavelengths: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    random_state: int | None = 0,
    device: str = "auto",
    progress: Progress | bool | None = None,
) -> CrossValidation:
    """Cross-validate PLS at every component count.

    `steps` prepare the spectra: a line such as "snv | detrend", a Pipeline, or a list of overtone
    methods. Copies of them are fitted anew on each fold's training samples. A line or Pipeline
    reads the axis from a frame's or Dataset's headers; a list only from `wavelengths`. `scale`
    autoscales within each fold. The other parameters are those of `score_subsets`.
    """
    settings = Settings(device, random_state, progress)
    response = _arrays.floats("y", y)
    wavelengths = stated_axis(wavelengths, steps)
    if (isinstance(steps, str) or is_pipeline(steps)) and steps != "" and _arrays.column_names(X):
        given = measured(X, wavelengths, None)
        X, wavelengths = given.X, given.wavelengths
    inputs = _arrays.named_inputs(
        y=response, groups=groups, sample_weight=sample_weight, wavelengths=wavelengths
    )
    inputs["X"] = _arrays.spectra(X)
    stored = stored_steps(steps)
    ids = fold_ids(folds, inputs, settings.seed)
    rmse, predictions, best = core.cross_validate(
        settings,
        inputs,
        ids,
        _arrays.whole_number("max_components", max_components, 1),
        stored,
        bool(scale),
    )
    rmse = rmse[0] if response.ndim == 1 else rmse
    return CrossValidation(rmse, predictions.reshape(-1, *rmse.shape), best, ids)


@dataclass(frozen=True)
class PredictionStatistics:
    """How predictions compare with reference values. A figure that the data do not define is NaN.

    Attributes
    ----------
    rmsep : root mean squared error
    sep : standard deviation of the errors
    bias : mean of predicted less reference
    slope : of reference regressed on predicted
    r2 : one less the ratio of squared errors to the references' squares about their mean
    rpd : the references' standard deviation over SEP
    """

    n_samples: int
    rmsep: float
    sep: float
    bias: float
    slope: float
    r2: float
    rpd: float


def prediction_statistics(reference: ArrayLike, predicted: ArrayLike) -> PredictionStatistics:
    """RMSEP, SEP, bias, slope, R² and RPD."""
    first = _arrays.flat("reference", _arrays.floats("reference", reference))
    second = _arrays.flat("predicted", _arrays.floats("predicted", predicted))
    return PredictionStatistics(**core.prediction_statistics(first, second))
