"""The wavelet transform, and the steps that are built on it."""

import numpy as np
import pytest
import pywt
from numpy.testing import assert_allclose, assert_equal
from scipy import stats
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler

import overtone as ot
from overtone.preprocess import (
    Haar,
    Wavelet,
    WaveletDenoise,
    WaveletFeatures,
    WaveletPCA,
    WaveletSVD,
)

WAVELETS = [
    "haar",
    *(f"db{order}" for order in range(2, 11)),
    *(f"sym{order}" for order in range(4, 9)),
    *(f"coif{order}" for order in range(1, 4)),
]
every_wavelet = pytest.mark.parametrize("wavelet", WAVELETS)
every_mode = pytest.mark.parametrize("mode", ["periodization", "symmetric", "zero"])


@pytest.fixture(scope="module")
def raman(public):
    return np.array(public("raman_tablets.csv.gz").X[:40, :701])


def assert_close(ours, expected, tolerance=1e-10):
    """PyWavelets has its symlets to twelve digits only."""
    assert_allclose(ours, expected, rtol=0, atol=tolerance * np.abs(expected).max())


@every_wavelet
def test_filters_meet_their_defining_equations(wavelet):
    taps = pywt.Wavelet(wavelet).dec_len
    matrix = Wavelet(wavelet).fit_transform(np.eye(64))
    assert_allclose(matrix @ matrix.T, np.eye(64), rtol=0, atol=1e-15)
    low, high = (column[column != 0] for column in (matrix[:, 16], matrix[:, 48]))
    assert len(low) == len(high) == taps
    assert low.sum() == pytest.approx(np.sqrt(2), abs=1e-15)
    coiflet = wavelet.startswith("coif")
    moments = taps // 3 if coiflet else taps // 2
    powers = ((np.arange(taps) - moments) / moments) ** np.arange(moments)[:, None]
    assert_allclose(powers @ high, 0, atol=1e-15)
    if coiflet:
        assert_allclose(powers[1:] @ low, 0, atol=1e-15)


@every_wavelet
@every_mode
def test_transform_matches_pywavelets_and_folds(wavelet, mode, raman):
    for width in 38, 39, 100, 701:
        X = raman[:3, :width]
        level = pywt.dwt_max_level(width, wavelet)
        bands = pywt.wavedec(X, wavelet, mode, level)
        for keep, kept in ("all", bands), ("approx", bands[:1]), ("detail", bands[1:]):
            step = Wavelet(wavelet, level=level, mode=mode, keep=keep)
            out = step.fit_transform(X)
            assert_allclose(out, np.hstack(kept), rtol=0, atol=1e-10 * np.abs(X).max())
            assert_equal(step.band_sizes_, [band.shape[1] for band in kept])
            weights = np.random.default_rng(0).normal(size=out.shape[1])
            assert_close(X @ step.fold(weights)[0], out @ weights)


def test_haar_takes_sums_and_differences(tecator):
    even, odd = tecator.X[:, ::2], tecator.X[:, 1::2]
    assert_close(Haar().fit_transform(tecator.X), np.hstack([even + odd, even - odd]) / 2**0.5)
    for mode in "periodization", "symmetric", "zero":
        X = tecator.X[:, :37]
        assert_close(Wavelet(mode=mode).fit_transform(X), np.hstack(pywt.dwt(X, "haar", mode)))


def test_level_that_is_too_deep(tecator):
    with pytest.raises(ValueError, match=r"level must be at most 3.*db4 on 100 channels; got 4"):
        Wavelet("db4", level=4).fit(tecator.X)
    for step in WaveletDenoise(), WaveletFeatures(), WaveletPCA(), WaveletSVD():
        with pytest.warns(ot.OvertoneWarning, match="used level 3, the deepest for db4"):
            assert step.fit(tecator.X).level_ == 3
        with pytest.raises(ValueError, match="db4 needs at least 14 channels; got 13"):
            step.fit(tecator.X[:, :13])


def denoised(X, wavelet, mode, level, threshold="soft", noise="median"):
    approximation, *details = pywt.wavedec(X, wavelet, mode, level)
    finest = details[-1]
    sigma = np.median(np.abs(finest), 1) / 0.6745 if noise == "median" else finest.std(1)
    limit = sigma[:, None] * np.sqrt(2 * np.log(X.shape[1]))
    details = [pywt.threshold(band, limit, threshold) for band in details]
    return pywt.waverec([approximation, *details], wavelet, mode)[:, : X.shape[1]]


@every_wavelet
@every_mode
def test_denoising_matches_pywavelets(wavelet, mode, raman):
    for width in 154, 701:
        X = raman[:5, :width]
        ours = WaveletDenoise(wavelet, level=3, mode=mode).fit_transform(X)
        assert_close(ours, denoised(X, wavelet, mode, 3))


@pytest.mark.parametrize("threshold", ["soft", "hard"])
@pytest.mark.parametrize("noise", ["median", "std"])
def test_denoising_rules(threshold, noise, raman):
    ours = WaveletDenoise(threshold=threshold, noise=noise).fit_transform(raman)
    assert_close(ours, denoised(raman, "db4", "periodization", 5, threshold, noise), 1e-13)


@pytest.mark.parametrize("width", range(2, 40))
def test_median_of_tied_details(width):
    X = np.random.default_rng(width).choice([0.0, 1, 2, 7, 300], (50, width))
    with np.errstate(invalid="ignore"):
        expected = denoised(X, "haar", "periodization", 1, "hard")
    assert_close(WaveletDenoise("haar", level=1, threshold="hard").fit_transform(X), expected)


@every_mode
def test_spectrum_without_noise_is_unchanged(mode):
    X = np.zeros((2, 301))
    X[1, 140:150] = np.arange(10) ** 2
    assert_close(WaveletDenoise("sym5", mode=mode).fit_transform(X), X, 1e-14)


@every_mode
@pytest.mark.parametrize("n_top", [0, 3, 40])
def test_features(mode, n_top, raman):
    expected = []
    for band in pywt.wavedec(raman, "db4", mode, 5):
        top = np.take_along_axis(band, np.argsort(-np.abs(band), kind="stable"), 1)
        top = np.pad(top, [(0, 0), (0, n_top)])[:, :n_top]
        squares = band**2
        expected += [band.mean(1), band.std(1), squares.sum(1), stats.entropy(squares, axis=1), top]
    ours = WaveletFeatures(mode=mode, n_top=n_top).fit_transform(raman)
    assert_allclose(ours, np.column_stack(expected), rtol=1e-9, atol=1e-13 * raman.max())


def test_empty_bands_have_no_entropy():
    entropies = WaveletFeatures(level=2).fit_transform([[0.0] * 64, [0.3] * 64])[:, 3::4]
    assert_allclose(entropies, [[0, 0, 0], [np.log(16), 0, 0]])


@every_mode
@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize(("n_components", "whiten"), [(3, False), (0.99, True)])
def test_pca_of_each_band(mode, scale, n_components, whiten, meat):
    X, new = meat[0], meat[2]
    expected = []
    for band, other in zip(*(pywt.wavedec(A, "db4", mode, 3) for A in (X, new)), strict=True):
        scaler = StandardScaler(with_std=scale).fit(band)
        model = PCA(n_components, whiten=whiten, svd_solver="full").fit(scaler.transform(band))
        expected.append(model.transform(scaler.transform(other)))
    step = WaveletPCA(n_components, level=3, mode=mode, scale=scale, whiten=whiten).fit(X)
    assert_equal(np.bincount(step.bands_), [scores.shape[1] for scores in expected])
    sizes = np.abs(np.hstack(expected)).max(0)
    assert_close(step.transform(new) / sizes, np.hstack(expected) / sizes, 1e-8)


@every_mode
def test_svd_of_each_band(mode, raman):
    expected = []
    for band in pywt.wavedec(raman, "db4", mode, 4):
        left, values, _ = np.linalg.svd(band, full_matrices=False)
        expected.append(left[:, :3] * values[:3])
    assert_close(np.abs(WaveletSVD(mode=mode).fit_transform(raman)), np.abs(np.hstack(expected)))


@pytest.mark.parametrize("step", [WaveletPCA(), WaveletPCA(scale=True), WaveletSVD()])
def test_bands_of_rounding_error_give_no_scores(step):
    offsets = np.random.default_rng(0).random((30, 1)) * np.ones(128)
    with pytest.warns(ot.OvertoneWarning, match="used 1 components in all"):
        assert_equal(step.fit(offsets).bands_, [0])
