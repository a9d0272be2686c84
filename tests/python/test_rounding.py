"""Rounding error, that of float32 included, is not taken for signal."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal

import overtone as ot
from overtone import preprocess as pp


@pytest.mark.parametrize("method", [pp.MSC, pp.EMSC])
@pytest.mark.parametrize("reference", ["mean", "median"])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_centred_channels_give_no_reference(meat, method, reference, dtype, tmp_path):
    X = meat[0].astype(dtype)
    X = X - getattr(np, reference)(X, axis=0)
    with pytest.warns(ot.OvertoneWarning, match="correct scatter before centring"):
        step = method(reference=reference).fit(X)
    expected = pp.Detrend(getattr(step, "degree", 0)).fit_transform(X)
    step.save(tmp_path / "step.ovt")
    assert_allclose(ot.load(tmp_path / "step.ovt").transform(X), expected, atol=1e-14)


@pytest.fixture
def flickering(tecator):
    """Float32 spectra whose channel 7 is constant but for its last bit."""
    X = tecator.X.astype(np.float32)
    X[:, 7] = 0.3
    X[::3, 7] = np.nextafter(X[0, 7], np.float32(1))
    return X


@pytest.mark.parametrize("method", [pp.Autoscale, pp.MinMaxScale])
def test_a_channel_constant_in_float32_is_not_blown_up(flickering, method):
    assert_allclose(method().fit_transform(flickering)[:, 7], 0, atol=1e-7)
    as_faint = 0.3 + 1e-8 * np.random.default_rng(0).normal(size=(50, 1))
    assert np.ptp(method().fit_transform(as_faint)) > 0.99


@pytest.mark.parametrize("method", [pp.FlexiblePCA, pp.FlexibleSVD, ot.models.PCA])
@pytest.mark.parametrize("samples", [20, 300])
def test_float32_rounding_adds_no_rank(tecator, method, samples):
    X = np.random.default_rng(0).uniform(size=(samples, 3)) @ tecator.X[[0, 50, 100]]
    with pytest.warns(ot.OvertoneWarning, match="used 3 of the 6"):
        assert method(6).fit(X.astype(np.float32)).n_components_ == 3


def test_float32_spectra_keep_their_weak_components(tecator):
    ours = pp.FlexiblePCA(30).fit(tecator.X.astype(np.float32))
    exact = np.linalg.svd(tecator.X - tecator.X.mean(0), compute_uv=False)[:30]
    assert_allclose(ours.explained_variance_, exact**2 / 214, rtol=0.01)


def test_of_tied_loadings_the_first_is_positive(tecator):
    for column in tecator.X.T:
        X = np.column_stack([column, 1 - column, 0.1 * column])
        assert_equal(np.sign(pp.FlexiblePCA(1).fit(X).components_), [[1, -1, 1]])
