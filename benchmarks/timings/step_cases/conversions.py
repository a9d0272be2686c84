"""Changes of unit and of axis."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.interpolate import make_interp_spline

from ..data import Floats, Spectra
from ..transformers import chemotools, formula, n4m
from . import Case, Peer

_POINTS = 500
_TARGET = np.linspace(1101, 2497, _POINTS)


def _converted(given: str, wanted: str) -> Peer:
    return chemotools("physics.IntensityConversion", given, wanted)


def _interpolators(target: Floats) -> list[Peer]:
    def by_row(data: Spectra) -> Callable[[], Any]:
        return lambda: np.array([np.interp(target, data.axis, x) for x in data.X])

    def at_once(data: Spectra) -> Callable[[], Any]:
        return lambda: make_interp_spline(data.axis, data.X, 1, axis=1, check_finite=False)(target)

    def of_chemotools(data: Spectra) -> Callable[[], Any]:
        from chemotools.adaptation import XAxisInterpolator

        return partial(XAxisInterpolator(target, "linear").fit(data.X).transform, data.X, data.axis)

    return [Peer("numpy", by_row), Peer("scipy", at_once), Peer("chemotools", of_chemotools)]


def _resampler(data: Spectra) -> Callable[[], Any]:
    from n4m.transform.resampling import Resampler

    return partial(Resampler(_TARGET).fit(data.X, source_wavelengths=data.axis).transform, data.X)


CASES = {
    "pp_to_absorbance": Case(
        peers=[
            formula("numpy", lambda X: -np.log10(X)),
            n4m("signal_conversion.ToAbsorbance"),
            _converted("transmittance", "absorbance"),
        ],
        signal="reflectance",
    ),
    "pp_from_absorbance": Case(
        peers=[
            formula("numpy", lambda X: 10**-X),
            formula("numpy", lambda X: np.exp(-np.log(10) * X)),
            n4m("signal_conversion.FromAbsorbance"),
            _converted("absorbance", "transmittance"),
        ]
    ),
    "pp_kubelka_munk": Case(
        peers=[
            formula("numpy", lambda X: (1 - X) ** 2 / (2 * X)),
            n4m("signal_conversion.KubelkaMunk"),
            _converted("reflectance", "kubelka_munk"),
        ],
        signal="reflectance",
    ),
    "pp_pct_to_frac": Case(
        peers=[formula("numpy", lambda X: X / 100), n4m("signal_conversion.PercentToFraction")],
        streams=True,
    ),
    "pp_frac_to_pct": Case(
        peers=[formula("numpy", lambda X: X * 100), n4m("signal_conversion.FractionToPercent")],
        streams=True,
    ),
    "pp_log": Case(
        peers=[
            formula("numpy", lambda X: np.log(X + (1e-8 - low) if (low := X.min()) <= 0 else X)),
            n4m("scaling.LogTransform", learns=True),
        ],
        signal="reflectance",
    ),
    "pp_crop": Case(
        {"start": 50, "end": 650},
        [
            formula("numpy", lambda X: X[:, 50:650].copy()),
            n4m("resampling.CropTransformer", 50, 650),
            chemotools("feature_selection.RangeCut", 50, 650),
        ],
        streams=True,
    ),
    "pp_resample": Case(
        {"n_points": _POINTS},
        [
            *_interpolators(np.linspace(1100, 2498, _POINTS)),
            n4m("resampling.ResampleTransformer", _POINTS),
        ],
    ),
    "pp_resampler": Case(
        {"target_axis": _TARGET}, [*_interpolators(_TARGET), Peer("nirs4all-methods", _resampler)]
    ),
    "pp_splice": Case({"joins": [1400, 1830]}, streams=True),
}
