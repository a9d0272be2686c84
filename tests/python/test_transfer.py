"""Piecewise direct standardisation, spectral space transformation, and slope and bias."""

import numpy as np
import pytest
from chemotools import adaptation
from numpy.testing import assert_allclose, assert_equal
from scipy import stats
from sklearn.cross_decomposition import PLSRegression

import overtone as ot
from overtone.models import PLS
from overtone.transfer import PiecewiseDirectStandardization as PDS
from overtone.transfer import SlopeBiasCorrection
from overtone.transfer import SpectralSpaceTransformation as SST

on_a_grid = pytest.mark.parametrize("method", [PDS, SST])


@pytest.fixture(scope="module")
def corn(public):
    """The same samples on the secondary and the primary instrument, and their axis."""
    secondary, primary = public("corn_mp5.csv"), public("corn_m5.csv")
    return secondary.X, primary.X, primary.wavelengths


@pytest.mark.parametrize(("standards", "half", "components"), [(15, 5, 2), (15, 7, 6), (70, 2, 3)])
def test_pds_matches_chemotools(standards, half, components, corn):
    secondary, primary = (X[:, 300:400] for X in corn[:2])
    theirs = adaptation.PiecewiseDirectStandardization(half, n_components=components, scale=False)
    theirs.fit(secondary[:standards], X_source=primary[:standards])
    ours = PDS(half, n_components=components).fit(secondary[:standards], primary[:standards])
    assert_allclose(ours.transform(secondary), theirs.transform(secondary), 0, 1e-7 * primary.std())


def test_pds_at_full_rank_is_least_squares(distinct_meat):
    X = distinct_meat[0]
    primary = np.log(X)
    moved = PDS(5, n_components=11).fit(X[:150], primary=primary[:150]).transform(X)
    for j in range(100):
        window = X[:, max(j - 5, 0) : j + 6]
        window = np.column_stack([window - window.mean(0), np.ones(len(X))])
        expected = window @ np.linalg.lstsq(window[:150], primary[:150, j], rcond=None)[0]
        assert_allclose(moved[:, j], expected, 0, 1e-7 * primary[:, j].std())


def test_pds_undoes_a_shift_and_a_gain(distinct_meat):
    X = distinct_meat[0]
    fitted = PDS(2, n_components=5).fit(X[:20, 1:], 0.1 + 2 * X[:20, :-1])
    # Neighbouring channels are nearly collinear, so the map is more exact than its coefficients.
    assert_allclose(fitted.coef_[2:-2], np.tile([0, 2, 0, 0, 0], (95, 1)), atol=1e-4)
    assert_allclose(fitted.transform(X[:, 1:])[:, 1:], 0.1 + 2 * X[:, 1:-1], 0, 1e-7)
    assert_allclose(fitted.intercept_[1:], 0.1, atol=1e-8)


def test_pds_centres_its_windows_on_the_nearest_wavelength(corn):
    secondary, primary, axis = corn
    X, own_axis = secondary[:, ::-3], axis[::-3]
    fitted = PDS(3, wavelengths=own_axis, primary_wavelengths=axis[100:200])
    moved = fitted.fit(X[:15], primary[:15, 100:200]).transform(X)
    for j in 0, 31, 32, 99:
        centre = np.abs(own_axis - axis[100 + j]).argmin()
        window = X[:, centre - 3 : centre + 4]
        oracle = PLSRegression(2, scale=False).fit(window[:15], primary[:15, 100 + j])
        assert_allclose(moved[:, j], oracle.predict(window), atol=1e-10)


def test_pds_gives_a_constant_channel_its_value(corn):
    secondary, primary = corn[0][:15].copy(), corn[1][:15].copy()
    secondary[:, :20], primary[:, 50] = 0, 0.3
    moved = PDS().fit(secondary, primary).transform(corn[0])
    assert_allclose(moved[:, 50], 0.3)
    assert_allclose(moved[:, 5], primary[:, 5].mean())


@pytest.mark.parametrize("centre", [False, True])
@pytest.mark.parametrize(("channels", "components"), [(700, 3), (700, 12), (14, 4)])
def test_sst_matches_its_formula(channels, components, centre, corn):
    secondary, primary = (X[:, :: 700 // channels] for X in corn[:2])
    means = [X[:40].mean(0) * centre for X in (secondary, primary)]
    joined = np.hstack([primary[:40] - means[1], secondary[:40] - means[0]])
    first, second = np.hsplit(np.linalg.svd(joined, full_matrices=False)[2][:components], 2)
    x = secondary - means[0]
    expected = x + x @ np.linalg.pinv(second) @ (first - second) + means[1]
    fitted = SST(components, fit_intercept=centre).fit(secondary[:40], primary[:40])
    assert_allclose(fitted.transform(secondary), expected, 0, 1e-7 * primary.std())


def test_sst_between_identical_instruments_is_the_identity(corn):
    X = corn[0]
    assert_allclose(SST(8).fit(X[:15], X[:15]).transform(X), X, atol=1e-10)


def test_sst_on_another_grid_interpolates_first(corn):
    secondary, primary, axis = corn
    X, own_axis = secondary[:, ::3], axis[::3]
    regridded = np.array([np.interp(axis, own_axis, row) for row in X])
    fitted = SST(4, wavelengths=own_axis, primary_wavelengths=axis).fit(X[:15], primary[:15])
    expected = SST(4).fit(regridded[:15], primary[:15]).transform(regridded)
    assert_allclose(fitted.transform(X), expected, atol=1e-10)


@on_a_grid
def test_a_model_folds_back_onto_the_other_grid(method, corn, tmp_path):
    secondary, primary, axis = corn
    X = secondary[:, ::3]
    fitted = method(wavelengths=axis[::3], primary_wavelengths=axis).fit(X[:15], primary[:15])
    fitted.save(tmp_path / "transfer.ovt")
    weights = np.random.default_rng(0).normal(size=700)
    coefficients, intercept = ot.load(tmp_path / "transfer.ovt").fold(weights, 2)
    assert_allclose(X @ coefficients + intercept, fitted.transform(X) @ weights + 2)


@on_a_grid
def test_grids_that_do_not_match_are_reported(method, corn):
    secondary, primary, axis = corn[0][:15], corn[1][:15], corn[2]
    with pytest.warns(ot.OvertoneWarning, match="234 channels of X and the 700 .* same ends"):
        assert_allclose(method().fit(secondary[:, ::3], primary).positions_, np.arange(700) / 3)
    with pytest.warns(ot.OvertoneWarning, match="9 primary channels lie beyond"):
        method(wavelengths=axis[10:], primary_wavelengths=axis).fit(secondary[:, 10:], primary)
    for axes, message in [
        ({"primary_wavelengths": axis}, "needs wavelengths too"),
        ({"wavelengths": axis, "primary_wavelengths": axis[1:]}, "699 values, but primary has 700"),
        ({"wavelengths": axis, "primary_wavelengths": 1e7 / axis}, "lie outside the wavelengths"),
    ]:
        with pytest.raises(ValueError, match=message):
            method(**axes).fit(secondary, primary)


@pytest.mark.parametrize(("method", "rank"), [(PDS, 3), (SST, 4)])
def test_components_stop_at_what_the_standards_support(method, rank, corn):
    secondary, primary = (np.tile(X[:4], (3, 1)) for X in corn[:2])
    with pytest.warns(ot.OvertoneWarning, match=f"used {rank} of the 8 components"):
        fitted = method(n_components=8).fit(secondary, primary)
    assert_allclose(fitted.transform(secondary), primary, atol=1e-9)


@on_a_grid
def test_wide_spectra_need_no_square_matrix(method, mixtures):
    X, _ = mixtures(20, 30000)
    fitted = method(n_components=6).fit(X, 1.1 * X)
    assert np.abs(fitted.transform(X) - 1.1 * X).mean() < 0.01


@pytest.mark.parametrize("method", [PDS(n_components=1), SST(4), SlopeBiasCorrection()], ids=type)
def test_corn_protein_moves_between_instruments(method, corn, public):
    secondary, primary, _ = corn
    y, test = public("corn_m5.csv").reference("protein"), np.arange(1, 81) % 4 == 0
    model = PLS(10).fit(primary[~test], y[~test])
    shared = np.flatnonzero(~test)[::4]
    if isinstance(method, SlopeBiasCorrection):
        predicted = model.predict(secondary)[:, None]
        moved = method.fit(predicted[shared], y[shared]).transform(predicted[test])
    else:
        method.fit(secondary[shared], primary[shared])
        moved = model.predict(method.transform(secondary[test]))
    before = ot.prediction_statistics(y[test], model.predict(secondary[test])).rmsep
    assert ot.prediction_statistics(y[test], moved).rmsep < before / 3


def test_slope_and_bias_are_those_of_a_line(tecator):
    Y = np.column_stack([tecator.reference(name) for name in ("fat", "water")])
    predicted = PLS(10).fit(tecator.X, Y).predict(1.05 * tecator.X + 0.1)
    fitted = SlopeBiasCorrection().fit(predicted[:12], Y[:12])
    for j in range(2):
        line = stats.linregress(predicted[:12, j], Y[:12, j])
        assert_allclose([fitted.slope_[j], fitted.intercept_[j]], line[:2])
        assert_allclose(fitted.transform(predicted)[:, j], np.polyval(line[:2], predicted[:, j]))
    bias_only = SlopeBiasCorrection(fit_slope=False).fit(predicted[:12], Y[:12])
    assert_allclose(bias_only.transform(predicted), predicted + (Y - predicted)[:12].mean(0))
    with pytest.raises(ValueError, match="each of the 3 columns of predictions in X; it has 2"):
        SlopeBiasCorrection().fit(tecator.X[:, :3], Y)


@pytest.mark.parametrize("predicted", [[[3.0]], [[3.0], [np.nextafter(3, 4)], [3.0]]])
def test_predictions_that_do_not_differ_fix_only_the_bias(predicted):
    with pytest.warns(ot.OvertoneWarning, match="only the bias is corrected"):
        fitted = SlopeBiasCorrection().fit(predicted, [5, 4, 6][: len(predicted)])
    assert_equal(fitted.slope_, [1])
    assert_allclose(fitted.intercept_, [2])
