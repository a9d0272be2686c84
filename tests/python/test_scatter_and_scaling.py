import numpy as np
import pytest
from chemotools.scale import ParetoScaler
from chemotools.scatter import ExtendedMultiplicativeScatterCorrection, RobustNormalVariate
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view
from numpy.polynomial.legendre import legvander
from numpy.testing import assert_allclose, assert_equal
from pybaselines import Baseline
from scipy import integrate, signal, stats
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler, normalize

import overtone as ot
from overtone import preprocess as pp

UNEVEN = 1e7 / np.arange(850, 1050, 2)


@pytest.fixture(scope="module")
def raman(public):
    return public("raman_tablets.csv.gz").X[:20]


@pytest.mark.parametrize("percentile", [10, 25, 50, 100])
def test_rnv_matches_chemotools(percentile, raman, tecator):
    for X in raman, tecator.X:
        expected = RobustNormalVariate(percentile, epsilon=1e-300).fit_transform(X)
        assert_allclose(pp.RNV(percentile).fit_transform(X), expected, rtol=1e-9, atol=1e-9)


def test_rnv_by_the_median_absolute_deviation(raman):
    mad = stats.median_abs_deviation(raman, axis=1, scale=1 / 1.4826)[:, None]
    expected = (raman - np.median(raman, axis=1, keepdims=True)) / mad
    assert_allclose(pp.RNV(method="mad").fit_transform(raman), expected, atol=1e-12)


@given(st.integers(1, 150), st.integers(0, 100), st.sampled_from([1, 3, 1000]), st.booleans())
def test_rnv_with_ties_and_values_of_every_size(width, percentile, levels, geometric):
    x = np.random.default_rng(width).integers(0, levels, width).astype(float)
    x = 1.1**x if geometric else x
    centre = np.percentile(x, percentile)
    spread = x[x <= centre].std()
    expected = (x - centre) / (spread if spread > 1e-13 * centre else 1)
    assert_allclose(pp.RNV(percentile).fit_transform([x])[0], expected, rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize("cuts", [1, 7, 10, 30, [3, 31, 97]])
def test_local_snv_is_snv_of_each_segment(cuts, tecator):
    step = pp.LocalSNV(boundaries=cuts) if isinstance(cuts, list) else pp.LocalSNV(cuts)
    parts = [stats.zscore(part, axis=1, ddof=1) for part in np.array_split(tecator.X, cuts, axis=1)]
    assert_allclose(step.fit_transform(tecator.X), np.hstack(parts), atol=1e-9)


@pytest.mark.parametrize(("width", "window"), [(100, 11), (99, 99), (5, 3)])
def test_moving_snv_is_accurate_under_a_large_offset(width, window, tecator):
    X = np.round(tecator.X[:9, :width] * 2**24) / 2**24
    padded = np.pad(X, [(0, 0), (window // 2,) * 2], mode="reflect")
    windows = sliding_window_view(padded, window, axis=1)
    expected = (X - windows.mean(2)) / windows.std(2)
    step = pp.LocalSNV(mode="moving", window=window)
    assert_allclose(step.fit_transform(X + 1024), expected, atol=1e-9)


def test_flat_spectra_give_zeros(tecator):
    flat = np.full((1, 100), 0.1)
    for step in pp.RNV(), pp.RNV(method="mad"), pp.LocalSNV(), pp.LocalSNV(mode="moving"):
        assert_equal(step.fit_transform(flat), 0)
    assert_allclose(pp.EMSC().fit(tecator.X).transform([np.arange(100.0) ** 2]), 0, atol=1e-10)


@pytest.mark.parametrize(("method", "norm"), [("abs_sum", "l1"), ("l2", "l2"), ("max", "max")])
def test_area_by_a_norm(method, norm, tecator):
    X = tecator.X - 3.5
    assert_allclose(pp.AreaNormalize(method).fit_transform(X), normalize(X, norm), rtol=1e-13)


def test_area_by_a_sum_or_an_integral(tecator):
    X = tecator.X
    assert_allclose(pp.AreaNormalize().fit_transform(X), X / X.sum(1, keepdims=True), rtol=1e-13)
    assert_allclose(integrate.trapezoid(pp.AreaNormalize("trapz").fit_transform(X)), 1)
    falling = pp.AreaNormalize("trapz", wavelengths=UNEVEN).fit_transform(X)
    assert_allclose(integrate.trapezoid(falling[:, ::-1], UNEVEN[::-1]), 1)
    centred = pp.SNV().fit_transform(X - X.mean(1, keepdims=True))
    assert_equal(pp.AreaNormalize().fit_transform(centred), centred)


@pytest.mark.parametrize("degree", [1, 2, 4])
@pytest.mark.parametrize("reference", ["mean", "median"])
def test_emsc_matches_chemotools(degree, reference, meat):
    X, _, X_test, _ = meat
    oracle = ExtendedMultiplicativeScatterCorrection(reference, order=degree).fit(X)
    step = pp.EMSC(degree, reference=reference).fit(X)
    assert_allclose(step.transform(X_test), oracle.transform(X_test), rtol=1e-9)


def test_emsc_of_degree_zero_is_msc(tecator):
    assert_equal(pp.EMSC(0).fit_transform(tecator.X), pp.MSC().fit_transform(tecator.X))


def test_emsc_with_weights_and_interferents_on_an_uneven_axis(tecator):
    X, weights = tecator.X, np.linspace(-0.2, 2, 100).clip(0)
    bands = np.exp(-(((np.arange(100) - np.array([[30], [70]])) / 4) ** 2))
    background = np.column_stack([legvander((UNEVEN - 10650) / 1100, 3), bands.T])
    root = np.sqrt(weights)[:, None]
    fit = np.linalg.lstsq(root * np.column_stack([X[0], background]), root * X.T)[0]
    expected = ((X.T - background @ fit[1:]) / fit[0]).T
    for interferents in bands, np.vstack([bands, bands.sum(0), UNEVEN]):
        step = pp.EMSC(3, reference=X[0], interferents=interferents, weights=weights)
        assert_allclose(step.fit_transform(X, wavelengths=UNEVEN), expected, rtol=1e-9)


def test_emsc_after_a_derivative_keeps_the_calibration_reference(meat):
    X, _, X_test, _ = meat
    steps = make_pipeline(pp.FirstDerivative(), pp.EMSC()).fit(X)
    steps.transform(X_test)
    assert_allclose(steps[-1].reference_, np.gradient(X, axis=1, edge_order=2).mean(0), atol=1e-14)


def test_emsc_warns_of_a_reference_that_the_polynomial_fits(tecator):
    with pytest.warns(ot.OvertoneWarning, match="not scaled"):
        out = pp.EMSC(reference=np.arange(100.0) ** 2).fit_transform(tecator.X)
    assert_allclose(out, pp.Detrend(2).fit_transform(tecator.X), atol=1e-14)


def test_detrend_matches_scipy_and_pybaselines(tecator):
    X = tecator.X[:5]
    assert_allclose(pp.Detrend().fit_transform(X), signal.detrend(X), atol=1e-13)
    for degree in 0, 2, 5:
        trends = [Baseline(UNEVEN).poly(x, poly_order=degree)[0] for x in X]
        step = pp.Detrend(degree, wavelengths=UNEVEN)
        assert_allclose(step.fit_transform(X), X - trends, atol=1e-12)


def test_detrend_removes_a_polynomial_of_degree_twenty():
    curve = np.polynomial.Chebyshev.basis(20, domain=UNEVEN[[0, -1]])(UNEVEN)
    assert_allclose(pp.Detrend(20, wavelengths=UNEVEN).fit_transform([curve]), 0, atol=1e-12)


@pytest.mark.parametrize(
    ("step", "oracle"),
    [
        (pp.MeanCenter(), StandardScaler(with_std=False)),
        (pp.Autoscale(ddof=0), StandardScaler()),
        (pp.Autoscale(0.5, ddof=0), ParetoScaler()),
        (pp.MinMaxScale(), MinMaxScaler()),
        (pp.Normalize("range", feature_range=(-1, 3)), MinMaxScaler((-1, 3))),
    ],
)
def test_column_scaling_of_new_spectra(step, oracle, meat):
    # Enough rows for several blocks.
    X = np.vstack([meat[0] + 0.01 * copy for copy in range(20)])
    assert_allclose(step.fit(X).transform(2 * meat[2]), oracle.fit(X).transform(2 * meat[2]), 1e-9)


def test_column_norms_and_sample_variance(tecator):
    X = tecator.X
    assert_allclose(pp.Normalize().fit_transform(X), normalize(X, axis=0), rtol=1e-13)
    assert_allclose(pp.Autoscale().fit_transform(X + 1e6), stats.zscore(X, ddof=1), atol=1e-8)


def test_channel_that_is_constant_but_for_rounding_gets_no_weight(meat):
    X, _, X_test, _ = meat
    X = X.copy()
    X[:, 3], X[:, 4], X[:, 5] = 0, 0.1, (0.1 + X[:, 5]) - X[:, 5]
    assert np.ptp(X[:, 5]) > 0
    out = pp.Autoscale().fit(X).transform(X_test)
    assert out.shape == X_test.shape
    assert_equal(out[:, 3:6], 0)
    assert_allclose(pp.MinMaxScale().fit_transform(X)[:, 3:6], 0, atol=1e-14)
    assert_equal(pp.Normalize().fit_transform(X)[:, 3], 0)


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (pp.LocalSNV(51), "n_segments must be at most half of the 100"),
        (pp.LocalSNV(boundaries=[50, 20]), "boundaries must rise"),
        (pp.LocalSNV(mode="moving", window=10), "window must be odd"),
        (pp.LocalSNV(mode="moving", window=101), "window .* the 100 feature"),
        (pp.EMSC(interferents=np.ones((2, 99))), "interferents must have a row of 100"),
        (pp.EMSC(weights=np.arange(100.0) // 98), "degree must be below .* which is 2"),
        (pp.EMSC(weights=np.zeros(100)), "weights are all zero"),
        (pp.Normalize("range", feature_range=(1, 1)), "feature_range"),
        (pp.Autoscale(ddof=215), "ddof must be below the number of samples"),
    ],
)
def test_bad_parameter_is_refused(step, message, tecator):
    with pytest.raises(ValueError, match=message):
        step.fit(tecator.X)
