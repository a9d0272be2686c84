"""Banded filters and derivatives."""

import itertools
from functools import partial
from typing import Any

import numpy as np
from scipy import ndimage, signal

from ..data import Floats
from ..transformers import chemotools, formula, n4m
from . import Case

# The spacing of the benchmark's axis.
_DELTA = 2.0
_ALPHAS = (0.5, 1, 1.5, 2)
_SCALES = (1, 2)


def _gradient(X: Floats) -> Any:
    return np.gradient(X, _DELTA, axis=1, edge_order=2)


def _gap_derivative(X: Floats) -> Any:
    taps = np.repeat([-1.0, 0, 1], 5) / (50 * _DELTA)
    return ndimage.correlate1d(X, taps, mode="nearest")


def _kernel_bank(X: Floats) -> Any:
    out = np.empty((len(X), len(_ALPHAS) * len(_SCALES), X.shape[1]))
    for k, (alpha, scale) in enumerate(itertools.product(_ALPHAS, _SCALES)):
        t = scale * np.arange(-15.0, 16)
        h = np.sign(t) * np.abs(t) ** alpha * np.exp(-(t**2) / 18)
        ndimage.convolve1d(X, h / np.abs(h).sum(), mode="nearest", output=out[:, k])
    return out.reshape(len(X), -1)


_SAVGOL: dict[str, Any] = {"window_length": 15, "polyorder": 2, "deriv": 1, "mode": "nearest"}

CASES = {
    "pp_savgol": Case(
        _SAVGOL | {"delta": 1},
        [
            formula("scipy", partial(signal.savgol_filter, **_SAVGOL)),
            n4m("smoothing.SavitzkyGolay", **_SAVGOL),
            chemotools("derivative.SavitzkyGolay", **_SAVGOL),
        ],
        streams=True,
    ),
    "pp_gaussian": Case(
        {"sigma": 2},
        [
            formula("scipy", partial(ndimage.gaussian_filter1d, sigma=2)),
            n4m("smoothing.Gaussian", 2.0),
        ],
    ),
    "pp_norris_williams": Case(
        peers=[
            formula("scipy", _gap_derivative),
            # These two smooth and then subtract, which differs at the ends.
            n4m("smoothing.NorrisWilliams", delta=_DELTA, tolerance=None),
            chemotools("derivative.NorrisWilliams", 5, gap_size=11, tolerance=None),
        ],
        streams=True,
    ),
    "pp_first_derivative": Case(
        peers=[formula("numpy", _gradient), n4m("smoothing.FirstDerivative", _DELTA)], streams=True
    ),
    "pp_second_derivative": Case(
        peers=[
            formula("numpy", lambda X: _gradient(_gradient(X))),
            n4m("smoothing.SecondDerivative", _DELTA),
        ],
        streams=True,
    ),
    "pp_derivate": Case(
        peers=[
            formula("numpy", lambda X: np.diff(X) / _DELTA),
            n4m("smoothing.Derivate", 1, _DELTA),
        ],
        streams=True,
    ),
    # One size of kernel, as nirs4all-methods takes. The result is eight times the size of X.
    "fck": Case(
        {"kernel_sizes": [31]},
        [
            formula("scipy", _kernel_bank),
            n4m("specialized.FCKStaticTransformer", 31, _ALPHAS, _SCALES, tolerance=1e-7),
        ],
        most_rows=1000,
    ),
}
