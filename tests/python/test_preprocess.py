import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_equal
from scipy.signal import savgol_filter
from scipy.stats import zscore
from sklearn.pipeline import make_pipeline

from overtone.preprocess import MSC, SNV, Crop, SavitzkyGolay


@pytest.mark.parametrize("ddof", [0, 1])
def test_snv_is_the_z_score(ddof, tecator):
    X = tecator.X
    assert_allclose(SNV(ddof=ddof).fit_transform(X), zscore(X, axis=1, ddof=ddof), atol=1e-12)
    assert_allclose(SNV(with_std=False).fit_transform(X), X - X.mean(1, keepdims=True), atol=1e-14)
    assert_allclose(SNV(with_mean=False).fit_transform(X), X / X.std(1, ddof=1, keepdims=True))


def test_flat_spectrum_is_not_scaled(tecator):
    flat = np.full((1, 100), 0.1)
    assert_equal(SNV().fit_transform(flat), 0)
    assert_allclose(MSC().fit(tecator.X).transform(flat), 0, atol=1e-15)


@pytest.mark.parametrize("reference", ["mean", "median", "given"])
@pytest.mark.parametrize("weights", [None, np.linspace(0, 2, 100)])
def test_msc_undoes_a_straight_line_fit(reference, weights, meat):
    X, _, X_test, _ = meat
    spectrum = {"mean": X.mean(0), "median": np.median(X, 0), "given": X[3]}[reference]
    step = MSC(spectrum if reference == "given" else reference, weights=weights).fit(X)
    slope, offset = np.polyfit(spectrum, X_test.T, 1, w=None if weights is None else weights**0.5)
    assert_allclose(step.transform(X_test), (X_test - offset[:, None]) / slope[:, None], rtol=1e-10)


def test_msc_after_a_derivative_keeps_the_calibration_reference(meat):
    X, _, X_test, _ = meat
    steps = make_pipeline(SavitzkyGolay(deriv=1), MSC()).fit(X)
    steps.transform(X_test)
    assert_allclose(steps[-1].reference_, savgol_filter(X, 11, 2, deriv=1).mean(0), atol=1e-13)


@given(st.data(), st.sampled_from(["interp", "nearest", "mirror", "reflect", "constant"]))
def test_savitzky_golay_matches_scipy(tecator, data, mode):
    window = 2 * data.draw(st.integers(1, 15)) + 1
    order = data.draw(st.integers(0, min(window - 1, 4)))
    deriv = data.draw(st.integers(0, order))
    X = tecator.X[:3, : data.draw(st.integers(window, 100))]
    if mode == "reflect":
        padded = np.pad(X, [(0, 0), (window // 2,) * 2], mode="symmetric")
        expected = savgol_filter(padded, window, order, deriv, 2)[:, window // 2 : -(window // 2)]
    else:
        expected = savgol_filter(X, window, order, deriv, 2, mode=mode)
    step = SavitzkyGolay(window, polyorder=order, deriv=deriv, delta=2, mode=mode)
    assert_allclose(step.fit_transform(X), expected, atol=1e-9)


def test_high_order_filter_is_exact_for_polynomials():
    curve = np.polynomial.Chebyshev.basis(15, domain=[0, 200])
    axis = np.arange(201.0)
    derivative = SavitzkyGolay(101, polyorder=15, deriv=2).fit_transform([curve(axis)])
    assert_allclose(derivative[0], curve.deriv(2)(axis), atol=1e-10)


@pytest.mark.parametrize("step", [2, -2, -3.857])
def test_derivative_takes_size_and_sign_from_the_axis(step):
    axis = 4000 + step * np.arange(60)
    X = [3 * axis + 1]
    assert_allclose(SavitzkyGolay(deriv=1, wavelengths=axis.round(1)).fit_transform(X), 3, 1e-3)
    assert_allclose(SavitzkyGolay(deriv=1).fit_transform(X, wavelengths=axis), 3)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"window_length": 12}, "window_length must be odd"),
        ({"window_length": 101}, "window_length .* the 100 feature"),
        ({"deriv": 3}, "deriv must be at most polyorder"),
        ({"polyorder": 11}, "polyorder must be below window_length"),
        ({"deriv": 1, "wavelengths": 1e7 / np.arange(850, 1050, 2)}, "unevenly.*pp_resampler"),
    ],
)
def test_bad_filter_is_refused(parameters, message, tecator):
    with pytest.raises(ValueError, match=message):
        SavitzkyGolay(**parameters).fit(tecator.X)


@given(st.integers(-120, 120), st.none() | st.integers(-120, 120))
def test_crop_follows_python_slices(tecator, start, end):
    expected = tecator.X[:, start:end]
    if expected.size:
        assert_equal(Crop(start, end=end).fit_transform(tecator.X), expected)
    else:
        with pytest.raises(ValueError, match="keep none"):
            Crop(start, end=end).fit(tecator.X)


def test_crop_by_closed_ranges_of_the_axis(tecator):
    axis = tecator.wavelengths
    step = Crop(ranges=[(860, 870), (1000.5, 990)], wavelengths=axis).fit(tecator.X)
    assert axis[step.support_].tolist() == [*range(860, 871, 2), *range(990, 1001, 2)]
    assert_equal(step.transform(tecator.X), tecator.X[:, step.support_])
    assert step.get_feature_names_out()[0] == "x5"
    with pytest.raises(ValueError, match="keeps no channel"):
        Crop(ranges=(1, 2), wavelengths=axis).fit(tecator.X)
