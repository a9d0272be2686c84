"""Baselines, the Whittaker smoother, convex hulls and spikes."""

import importlib
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import linalg, ndimage

from ..data import Floats, Spectra
from . import Case, Peer

_Call = Callable[[], Any]


def _pybaselines(method: str, tolerance: float, **settings: Any) -> Peer:
    """One reused fitter without checks. It takes up numba and pentapy by itself."""

    def prepare(data: Spectra) -> _Call:
        fitter = importlib.import_module("pybaselines").Baseline(
            data.axis, check_finite=False, assume_sorted=True
        )
        fit = partial(getattr(fitter, method), **settings)
        return lambda: np.array([x - fit(x)[0] for x in data.X])

    return Peer("pybaselines", prepare, tolerance)


def _transformer(package: str, path: str, tolerance: float | None, **settings: Any) -> Peer:
    def prepare(data: Spectra) -> _Call:
        module, _, name = path.rpartition(".")
        step = getattr(importlib.import_module(module), name)(**settings).fit(data.X[:1])
        return partial(step.transform, data.X)

    return Peer(package, prepare, tolerance)


def _n4m(name: str, tolerance: float | None, **settings: Any) -> Peer:
    return _transformer("nirs4all-methods", f"n4m.transform.baseline.{name}", tolerance, **settings)


def _chemotools(path: str, tolerance: float | None, **settings: Any) -> Peer:
    return _transformer("chemotools", f"chemotools.{path}", tolerance, **settings)


def _reweighted(*peers: Peer) -> Case:
    return Case(peers=peers, signal="raman", leads={"pybaselines": 10}, iterative=True)


def _banded_whittaker(data: Spectra) -> _Call:
    rows = np.diff(np.eye(len(data.axis)), 2, axis=0)
    system = np.eye(len(data.axis)) + 100 * rows.T @ rows
    bands = np.array([np.pad(system.diagonal(k), (0, k)) for k in range(3)])
    return lambda: linalg.solveh_banded(bands, data.X.T, lower=True, check_finite=False).T


def _scipy_rolling_ball(data: Spectra) -> _Call:
    """Its average repeats the end values, where ours continues a line."""
    return lambda: (
        data.X
        - ndimage.uniform_filter1d(ndimage.grey_opening(data.X, (1, 101)), 101, mode="nearest")
    )


def _spectral_continuum(data: Spectra) -> _Call:
    return partial(importlib.import_module("spectral").remove_continuum, data.X, data.axis)


def _numpy_despike(X: Floats) -> Floats:
    rises = np.diff(X)
    rises = np.abs(rises - np.median(rises, axis=1, keepdims=True))
    flagged = 0.6745 * rises > 6 * np.median(rises, axis=1, keepdims=True)
    flagged = np.hstack([flagged[:, :1], flagged])
    rows, columns = np.nonzero(flagged)
    window = rows[:, None], columns[:, None] + np.arange(11)
    kept = np.pad(~flagged, ((0, 0), (5, 5)))[window]
    out = X.copy()
    out[rows, columns] = (np.pad(X, ((0, 0), (5, 5)))[window] * kept).sum(1) / kept.sum(1)
    return out


# chemotools starts each spectrum from the weights of the fitted one and has its own stopping rules,
# so its baselines are not compared. Nor are those of nirs4all-methods where it has other variants.
CASES = {
    "pp_asls": _reweighted(
        _pybaselines("asls", 1e-5),
        _n4m("AsLS", 1e-5),
        _chemotools("baseline.AsLs", None, lam=1e6, nr_iterations=50),
    ),
    "pp_airpls": _reweighted(
        _pybaselines("airpls", 1e-5),
        _n4m("AirPLS", 1e-5),
        _chemotools("baseline.AirPls", None, lam=1e6, nr_iterations=50),
    ),
    "pp_arpls": _reweighted(
        _pybaselines("arpls", 1e-5),
        _n4m("ArPLS", 1e-5),
        _chemotools("baseline.ArPls", None, lam=1e5, ratio=1e-3, nr_iterations=50),
    ),
    "pp_iasls": _reweighted(_pybaselines("iasls", 1e-3), _n4m("IAsLS", 1e-3)),
    "pp_modpoly": Case(
        peers=[_pybaselines("modpoly", 1e-9), _n4m("ModPoly", 1e-9)], signal="raman", iterative=True
    ),
    "pp_imodpoly": Case(
        peers=[_pybaselines("imodpoly", 1e-9), _n4m("IModPoly", None)],
        signal="raman",
        iterative=True,
    ),
    "pp_beads": Case(
        peers=[
            _pybaselines("beads", 1e-4),
            _n4m("BEADS", None, lam_0=1.0, lam_1=1.0, lam_2=1.0, tol=1e-2),
        ],
        signal="raman",
        iterative=True,
    ),
    "pp_snip": Case(
        peers=[
            _pybaselines("snip", 1e-9, max_half_window=40, decreasing=True),
            _n4m("SNIP", None, max_half_window=40),
        ],
        signal="raman",
    ),
    "pp_rolling_ball": Case(
        peers=[
            _pybaselines("rolling_ball", 1e-9, half_window=50),
            _n4m("RollingBall", None, half_window=50, smooth_half_window=50),
            Peer("scipy", _scipy_rolling_ball, None),
        ],
        signal="raman",
    ),
    "pp_rubberband": Case(
        peers=[
            _pybaselines("rubberband", 1e-9),
            _chemotools("baseline.RubberbandCorrection", 1e-9),
        ],
        signal="raman",
    ),
    "pp_continuum_removal": Case(
        peers=[Peer("spectral", _spectral_continuum)], signal="reflectance"
    ),
    "pp_whittaker": Case(
        peers=[
            Peer("scipy", _banded_whittaker),
            _chemotools("smooth.WhittakerSmooth", 1e-9, lam=100.0),
        ]
    ),
    "pp_despike": Case(
        {"max_width": 1},
        [Peer("numpy", lambda data: partial(_numpy_despike, data.X))],
        signal="raman",
    ),
}
