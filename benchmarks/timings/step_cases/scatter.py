"""Scatter correction and scaling."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import signal, stats
from sklearn.preprocessing import normalize

from ..data import Floats, Spectra
from ..transformers import chemotools, formula, n4m, transformer
from . import Case, Peer


def _segment_scores(X: Floats) -> Any:
    return stats.zscore(X.reshape(len(X), 10, -1), axis=2, ddof=1).reshape(X.shape)


def _polynomial_residuals(data: Spectra) -> Callable[[], Any]:
    from pybaselines import Baseline

    fitter = Baseline(data.axis, check_finite=False, assume_sorted=True)
    return lambda: np.array([x - fitter.poly(x, poly_order=1)[0] for x in data.X])


CASES = {
    "pp_snv": Case(
        peers=[
            formula("scipy", partial(stats.zscore, axis=1, ddof=1)),
            n4m("scatter.SNV", ddof=1),
            # Its ddof is 0.
            chemotools("scatter.StandardNormalVariate", tolerance=1e-3),
        ],
        streams=True,
    ),
    "pp_rnv": Case(
        peers=[
            chemotools("scatter.RobustNormalVariate", tolerance=1e-6),
            # It has only the median form.
            n4m("scatter.RNV", tolerance=None),
        ]
    ),
    "pp_lsnv": Case(
        peers=[formula("scipy", _segment_scores), n4m("scatter.PiecewiseSNV", 70, ddof=1)]
    ),
    "pp_area": Case(
        {"method": "abs_sum"},
        [
            formula("scikit-learn", partial(normalize, norm="l1")),
            n4m("scatter.AreaNormalization", "abs_sum"),
            chemotools("scale.NormScaler", 1),
        ],
        streams=True,
    ),
    "pp_msc": Case(
        peers=[
            chemotools("scatter.MultiplicativeScatterCorrection", learns=True),
            n4m("scatter.MSC", learns=True),
        ],
        streams=True,
    ),
    "pp_emsc": Case(
        peers=[
            chemotools("scatter.ExtendedMultiplicativeScatterCorrection", learns=True),
            # Another variant, whose results differ.
            n4m("scatter.EMSC", learns=True, tolerance=None),
        ],
        streams=True,
    ),
    "pp_detrend": Case(
        peers=[
            formula("scipy", signal.detrend),
            n4m("baseline.Detrend"),
            chemotools("baseline.PolynomialCorrection"),
            Peer("pybaselines", _polynomial_residuals),
        ],
        streams=True,
    ),
    "pp_baseline": Case(
        peers=[
            formula("numpy", lambda X: X - X.mean(axis=0)),
            transformer("sklearn.preprocessing.StandardScaler", with_std=False, learns=True),
            n4m("scaling.BaselineCenter", learns=True),
        ],
        streams=True,
    ),
    "pp_autoscale": Case(
        {"ddof": 0},
        [
            formula("scipy", stats.zscore),
            transformer("sklearn.preprocessing.StandardScaler", learns=True),
            chemotools("scale.ParetoScaler", 1.0, learns=True),
        ],
        streams=True,
    ),
    "pp_normalize": Case(
        peers=[
            formula("scikit-learn", partial(normalize, axis=0)),
            n4m("scaling.Normalize", learns=True),
        ],
        streams=True,
    ),
    "pp_simple_scale": Case(
        peers=[
            transformer("sklearn.preprocessing.MinMaxScaler", learns=True),
            n4m("scaling.SimpleScale", learns=True),
        ],
        streams=True,
    ),
}
