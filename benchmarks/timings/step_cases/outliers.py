"""Filters. Each contestant fits, and then says which training samples it keeps."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import stats
from sklearn.covariance import MinCovDet
from sklearn.decomposition import PCA
from sklearn.ensemble import IsolationForest
from sklearn.neighbors import LocalOutlierFactor

from ..data import Flags, Floats, Spectra
from . import Case, Peer

_COMPONENTS = 10


def _n4m(name: str, *settings: Any, tolerance: float | None = None, **options: Any) -> Peer:
    def prepare(data: Spectra) -> Callable[[], Any]:
        from n4m import outlier_detection

        method = getattr(outlier_detection, name)(*settings, **options)
        given = data.y if name == "YOutlierFilter" else data.X
        return lambda: method.fit_apply(given)[0]

    return Peer("nirs4all-methods", prepare, tolerance)


def _chemotools(name: str) -> Peer:
    def prepare(data: Spectra) -> Callable[[], Any]:
        from chemotools import outliers

        method = getattr(outliers, name)
        return lambda: method(PCA(_COMPONENTS).fit(data.X)).fit_predict(data.X) > 0

    return Peer("chemotools", prepare, None)


def _on_x(package: str, mask: Callable[[Floats], Flags], tolerance: float | None = 0) -> Peer:
    return Peer(package, lambda data: lambda: mask(data.X), tolerance)


def _on_y(method: str, ends: Callable[[Floats], Any], **options: float) -> Case:
    def mask(y: Floats) -> Any:
        low, high = ends(y)
        return (y >= low) & (y <= high)

    numpy = Peer("numpy", lambda data: lambda: mask(data.y), 0)
    return Case(peers=[numpy, _n4m("YOutlierFilter", method, tolerance=0, **options)])


def _t2(X: Floats, components: int) -> Any:
    scores = PCA(components, whiten=True).fit_transform(X)
    return np.einsum("ij,ij->i", scores, scores)


def _leverage(X: Floats) -> Any:
    n = len(X)
    return 1 / n + _t2(X, _COMPONENTS) / (n - 1) <= 2 * (_COMPONENTS + 1) / n


def _hotelling(X: Floats) -> Any:
    n, k = len(X), _COMPONENTS
    return _t2(X, k) <= (n - 1) ** 2 / n * stats.beta.ppf(0.95, k / 2, (n - k - 1) / 2)


def _robust(X: Floats) -> Any:
    scores = PCA(20, whiten=True).fit_transform(X)
    return MinCovDet(random_state=0).fit(scores).dist_ <= stats.chi2.ppf(0.975, 20)


def _quality(X: Floats) -> Any:
    faults = np.isinf(X).any(1) | (np.isnan(X).mean(1) > 0.1) | ((X == 0).mean(1) > 0.5)
    return ~faults & (np.nanvar(X, axis=1) >= 1e-8)


def _around(centre: float, reach: float) -> tuple[float, float]:
    return centre - reach, centre + reach


def _fences(y: Floats) -> tuple[float, float]:
    low, high = np.percentile(y, [25, 75])
    return low - 1.5 * (high - low), high + 1.5 * (high - low)


def _mad_limits(y: Floats) -> tuple[float, float]:
    centre = np.median(y)
    return _around(centre, 3.5 * 1.482602218505602 * np.median(np.abs(y - centre)))


CASES = {
    # Here nirs4all-methods takes minutes, and chemotools needs the rows squared in memory.
    "filter_leverage": Case({"n_components": _COMPONENTS}, [_on_x("scikit-learn", _leverage)]),
    "filter_x_outlier_mahalanobis": Case(
        peers=[
            _on_x("scikit-learn", lambda X: _t2(X, 50) <= stats.chi2.ppf(0.975, 50), None),
            _n4m("XOutlierFilter", "mahalanobis", n_components=50),
        ]
    ),
    "filter_x_outlier_robust_mahalanobis": Case(
        peers=[
            _on_x("scikit-learn", _robust, None),
            _n4m("XOutlierFilter", "robust_mahalanobis", n_components=20),
        ],
        iterative=True,
    ),
    "filter_x_outlier_pca_leverage": Case(
        peers=[
            _on_x("scikit-learn", _hotelling),
            _chemotools("HotellingT2"),
            _n4m("XOutlierFilter", "pca_leverage", n_components=_COMPONENTS),
        ]
    ),
    "filter_x_outlier_pca_residual": Case(
        peers=[
            _chemotools("QResiduals"),
            _n4m("XOutlierFilter", "pca_residual", n_components=_COMPONENTS),
        ]
    ),
    "filter_x_outlier_isolation_forest": Case(
        peers=[
            _on_x(
                "scikit-learn",
                lambda X: IsolationForest(contamination=0.1).fit_predict(X) > 0,
                None,
            ),
            _n4m("XOutlierFilter", "isolation_forest"),
        ],
        iterative=True,
    ),
    # nirs4all-methods has it too, but would take minutes at this size.
    "filter_x_outlier_lof": Case(
        peers=[
            _on_x(
                "scikit-learn", lambda X: LocalOutlierFactor(contamination=0.1).fit_predict(X) > 0
            ),
        ],
        most_rows=10_000,
    ),
    "filter_quality": Case(
        peers=[_on_x("numpy", _quality), _n4m("SpectralQualityFilter", tolerance=0)], streams=True
    ),
    "filter_y_outlier_iqr": _on_y("iqr", _fences),
    "filter_y_outlier_zscore": _on_y(
        "zscore", lambda y: _around(y.mean(), 3 * y.std()), threshold=3
    ),
    "filter_y_outlier_mad": _on_y("mad", _mad_limits, threshold=3.5),
    "filter_y_outlier_percentile": _on_y("percentile", lambda y: np.percentile(y, [1, 99])),
}
