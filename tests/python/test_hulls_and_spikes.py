"""Convex hulls, spike removal and the Whittaker smoother."""

import numpy as np
import pytest
import spectral
from numpy.testing import assert_allclose, assert_equal
from pybaselines import Baseline

import overtone as ot
from overtone.preprocess import ContinuumRemoval, Despike, Rubberband, Whittaker


@pytest.mark.parametrize("uneven", [False, True])
def test_rubberband_matches_pybaselines(public, uneven):
    data = public("raman_tablets.csv.gz")
    X, axis = data.X[:5], 1e7 / (12000 - data.wavelengths) if uneven else None
    step = Rubberband(wavelengths=axis).fit(X)
    assert_allclose(step.baseline(X), [Baseline(axis).rubberband(x)[0] for x in X], rtol=1e-11)
    assert (step.transform(X) >= 0).all()
    assert_equal(step.transform(X)[:, [0, -1]], 0)


def test_continuum_removal_matches_spectral_on_any_axis(public):
    data = public("nirsoil.csv.gz")
    X, axis = 10 ** -data.X[:10], data.wavelengths**2
    step = ContinuumRemoval(wavelengths=axis).fit(X)
    expected = spectral.remove_continuum(X, axis)
    assert_allclose(step.transform(X), expected, rtol=1e-12)
    assert_allclose(step.continuum(X), X / expected, rtol=1e-12)
    assert_equal(step.transform(X).max(axis=1), 1)
    falling = ContinuumRemoval(wavelengths=axis[::-1]).fit_transform(X[:, ::-1])
    assert_allclose(falling[:, ::-1], expected, rtol=1e-12)


def test_a_continuum_that_is_not_positive_divides_nothing():
    X = np.array([[2.0, 1, 2], [0, 0, 0], [-1, 0.5, 3]])
    with pytest.warns(ot.OvertoneWarning, match="2 of 3 spectra, first at sample 1"):
        assert_equal(ContinuumRemoval().fit_transform(X), [[1, 0.5, 1], [0, 0, 0], [-1, 0.5, 1]])


@pytest.mark.parametrize("method", [Rubberband, ContinuumRemoval])
@pytest.mark.parametrize("axis", [[1, 3, 2, 4], [1, 2, 2, 3]])
def test_a_hull_needs_an_ordered_axis(method, axis):
    with pytest.raises(ValueError, match="wavelengths must rise or fall"):
        method(wavelengths=axis).fit(np.ones((1, 4)))


def despiked(x, threshold, half_window):
    rises = np.abs(np.diff(x) - np.median(np.diff(x)))
    flagged = 0.6745 * rises / np.median(rises) > threshold
    flagged = np.r_[flagged[0], flagged]
    kept, out = np.flatnonzero(~flagged), x.copy()
    for j in np.flatnonzero(flagged):
        near = kept[np.abs(kept - j) <= half_window]
        out[j] = x[near if len(near) else np.r_[kept[kept < j][-1:], kept[kept > j][:1]]].mean()
    return out


@pytest.mark.parametrize(("threshold", "half_window"), [(6, 5), (2, 1), (20, 30)])
@pytest.mark.parametrize("channels", [1000, 1001])
def test_despike_follows_its_definition(public, threshold, half_window, channels):
    X = public("raman_tablets.csv.gz").X[:3, -channels:]
    ours = Despike(threshold, half_window=half_window, max_width=1).fit_transform(X)
    assert_allclose(ours, [despiked(x, threshold, half_window) for x in X], rtol=1e-13)


@pytest.mark.parametrize("noise", [0.01, 0])
def test_planted_spikes_go_and_other_channels_stay(noise):
    clean = 5 + 0.001 * np.arange(400) + np.random.default_rng(0).normal(0, noise, (1, 400))
    assert_equal(Despike().fit_transform(clean), clean)
    X = clean.copy()
    X[0, [0, 100, 200, 201, 399]] += [3, -2, 2, 4, 3]
    out = Despike().fit_transform(X)
    assert_allclose(out, clean, atol=0.05)
    assert_equal(np.flatnonzero(out != X), [0, 1, 100, 101, 200, 201, 202, 399])


@pytest.mark.parametrize("noise", [0.01, 0])
@pytest.mark.parametrize("width", [1, 2, 3])
@pytest.mark.parametrize("channels", [10, 16, 400])
@pytest.mark.parametrize("height", [3, -3])
def test_a_flat_topped_spike_goes_wherever_it_is(noise, width, channels, height):
    clean = 5 + np.random.default_rng(0).normal(0, noise, channels)
    starts = np.arange(channels - width + 1)[:, None]
    offsets = np.arange(channels) - starts
    X = clean + height * ((offsets >= 0) & (offsets < width))
    out = Despike().fit_transform(X)
    assert_allclose(out - clean, 0, atol=0.05)
    assert_equal((out - X)[(offsets < -1) | (offsets > width)], 0)


def test_counts_that_mostly_repeat_have_no_spikes():
    X = 100.0 + (np.random.default_rng(0).uniform(size=(5, 400)) < 0.15)
    assert_equal(Despike().fit_transform(X), X)


@pytest.mark.parametrize("lam", [1e-3, 100, 1e5])
@pytest.mark.parametrize("channels", [1, 2, 3, 4, 100])
def test_whittaker_matches_a_dense_solve(tecator, lam, channels):
    X = tecator.X[:, :channels]
    rows = np.diff(np.eye(channels), 2, axis=0)
    expected = np.linalg.solve(np.eye(channels) + lam * rows.T @ rows, X.T).T
    assert_allclose(Whittaker(lam).fit_transform(X), expected, rtol=1e-9)


def test_whittaker_keeps_a_straight_line():
    X = 1e6 - 3.7 * np.arange(30000.0)[None]
    for lam in 1, 1e8, 1e30:
        assert_allclose(Whittaker(lam).fit_transform(X), X, rtol=1e-10)
