"""Wavelets, projections and discretisers."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np
from scipy import linalg, special

from ..data import Floats, Spectra
from . import Case, Peer

_N4M = "nirs4all-methods"
_COMPONENTS = 10
_EDGES = (0.4, 0.5, 0.6, 0.7)
# Differences between spectra of the same samples, as a few dozen transfer samples give them.
_DIFFERENCES = np.random.default_rng(3).normal(0, 1e-3, (40, 700)).cumsum(axis=1)


def _estimator(package: str, path: str, *, check: dict[str, Any], **parameters: Any) -> Peer:
    module, name = path.rsplit(".", 1)

    def prepare(data: Spectra) -> Callable[[], Any]:
        step = getattr(import_module(module), name)(**parameters)
        return lambda: step.fit_transform(data.X, data.y)

    return Peer(package, prepare, **check)


def _signed(theirs: Floats, ours: Floats) -> Floats:
    signed: Floats = theirs * np.sign(np.sum(theirs * ours, axis=0))
    return signed


_SAME: dict[str, Any] = {}
_BUT_FOR_SIGNS = {"tolerance": 1e-6, "answer": _signed}


def _pywt(work: Callable[..., Any], **check: Any) -> Peer:
    return Peer("PyWavelets", lambda data: partial(work, import_module("pywt"), data.X), **check)


def _one_level(wavelet: str) -> Peer:
    return _pywt(
        lambda pywt, X: pywt.dwt(X, wavelet, "periodization"),
        answer=lambda theirs, ours: np.hstack([band[: len(ours)] for band in theirs]),
    )


def _denoise(pywt: Any, X: Floats) -> Any:
    approximation, *details = pywt.wavedec(X, "db4", "periodization", 5)
    sigma = np.median(np.abs(details[-1]), axis=1, keepdims=True) / 0.6745
    limit = sigma * np.sqrt(2 * np.log(X.shape[1]))
    shrunk = [band - band.clip(-limit, limit) for band in details]
    return pywt.waverec([approximation, *shrunk], "db4", "periodization")[:, : X.shape[1]]


def _features(pywt: Any, X: Floats) -> Floats:
    columns = []
    for band in pywt.wavedec(X, "db4", "periodization", 5):
        squares = band * band
        energy = squares.sum(axis=1)
        entropy = special.entr(squares / energy[:, None]).sum(axis=1)
        columns += [band.mean(axis=1), band.std(axis=1), energy, entropy]
    return np.column_stack(columns)


def _leading_axes(X: Floats, count: int) -> Floats:
    width = X.shape[1]
    axes: Floats = linalg.eigh(X.T @ X, subset_by_index=(width - count, width - 1))[1][:, ::-1]
    return axes


def _band_scores(pywt: Any, X: Floats, centre: bool) -> Floats:
    bands = pywt.wavedec(X - X.mean(axis=0) if centre else X, "db4", "periodization", 4)
    return np.hstack([band @ _leading_axes(band, 3) for band in bands])


def _by_band(centre: bool) -> Case:
    """The steps of this name in nirs4all-methods decompose all bands together: another method."""
    return Case(peers=[_pywt(partial(_band_scores, centre=centre), **_BUT_FOR_SIGNS)])


def _decompositions(name: str, option: str, solvers: tuple[str, ...]) -> list[Peer]:
    fixed = {"n_components": _COMPONENTS, "random_state": 0}
    path = f"sklearn.decomposition.{name}"
    native = f"n4m.decomposition.Flexible{name[-3:]}"
    return [_estimator(_N4M, native, check=_BUT_FOR_SIGNS, n_components=_COMPONENTS)] + [
        _estimator("scikit-learn", path, check=_BUT_FOR_SIGNS, **fixed, **{option: solver})
        for solver in solvers
    ]


def _removed(X: Floats, shares: Callable[[Floats], Floats], count: int) -> Floats:
    _, values, axes = np.linalg.svd(_DIFFERENCES, full_matrices=False)
    out: Floats = (X @ axes[:count].T * -shares(values[:count])) @ axes[:count]
    out += X
    return out


def _chemotools_epo(data: Spectra) -> Callable[[], Any]:
    step = import_module("chemotools.projection").ExternalParameterOrthogonalization(2)
    return lambda: step.fit(data.X, X_external=_DIFFERENCES).transform(data.X)


CASES = {
    "pp_haar": Case(
        peers=[_one_level("haar"), _estimator(_N4M, "n4m.transform.wavelet.Haar", check=_SAME)],
        streams=True,
    ),
    "pp_wavelet": Case(
        {"wavelet": "db4"},
        [
            _one_level("db4"),
            _estimator(_N4M, "n4m.transform.wavelet.Wavelet", check=_SAME, family="db4"),
        ],
        streams=True,
    ),
    "pp_wavelet_denoise": Case(
        peers=[
            _pywt(_denoise),
            _estimator(_N4M, "n4m.transform.wavelet.WaveletDenoise", check=_SAME, level=5),
        ],
        signal="raman",
    ),
    "pp_wavelet_features": Case(
        peers=[
            _pywt(_features),
            _estimator(
                _N4M,
                "n4m.transform.wavelet.WaveletFeatures",
                check=_SAME,
                family="db4",
                max_level=5,
            ),
        ]
    ),
    "pp_wavelet_pca": _by_band(centre=True),
    "pp_wavelet_svd": _by_band(centre=False),
    "pp_flex_pca": Case(
        {"n_components": _COMPONENTS},
        _decompositions("PCA", "svd_solver", ("covariance_eigh", "arpack", "randomized")),
    ),
    "pp_flex_svd": Case(
        {"n_components": _COMPONENTS},
        _decompositions("TruncatedSVD", "algorithm", ("arpack", "randomized")),
    ),
    "pp_osc": Case(
        peers=[
            _estimator(
                "chemotools",
                "chemotools.projection.OrthogonalSignalCorrection",
                check=_SAME,
                n_components=1,
                method="fearn",
            )
        ],
        most_rows=10_000,
    ),
    "pp_epo": Case(
        {"differences": _DIFFERENCES},
        [
            Peer("numpy", lambda data: partial(_removed, data.X, np.ones_like, 2)),
            # It centres the differences and the spectra.
            Peer("chemotools", _chemotools_epo, tolerance=None),
        ],
    ),
    "pp_glsw": Case(
        {"differences": _DIFFERENCES},
        [
            Peer(
                "numpy",
                lambda data: partial(_removed, data.X, lambda s: 1 - (s**2 / 0.02 + 1) ** -0.5, 40),
            )
        ],
    ),
    "pp_kbins_disc": Case(
        peers=[
            _estimator(
                "scikit-learn",
                "sklearn.preprocessing.KBinsDiscretizer",
                check=_SAME,
                encode="ordinal",
                quantile_method="linear",
                subsample=None,
            ),
            _estimator(
                _N4M,
                "n4m.transform.resampling.IntegerKBinsDiscretizer",
                check=_SAME,
                strategy="quantile",
            ),
        ]
    ),
    "pp_range_disc": Case(
        {"edges": _EDGES},
        [
            Peer("numpy", lambda data: partial(np.digitize, data.X, _EDGES)),
            _estimator(
                _N4M, "n4m.transform.resampling.RangeDiscretizer", check=_SAME, edges=_EDGES
            ),
        ],
        streams=True,
    ),
}
