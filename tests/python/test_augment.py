"""Noise, baselines, warps, blurs, local damage and mixing, each against its formula."""

import numpy as np
import pytest
from numpy.polynomial import polynomial
from numpy.testing import assert_equal
from scipy import stats
from scipy.interpolate import CubicSpline, make_smoothing_spline
from scipy.ndimage import gaussian_filter1d
from sklearn.neighbors import NearestNeighbors

import overtone as ot
from augmented import close, follows, run
from overtone import augment as aug

EVEN = np.arange(850.0, 1050, 2)
UNEVEN = 1e7 / np.linspace(11800, 6000, 100)
AXES = {"none": None, "rising": EVEN, "falling": EVEN[::-1], "uneven": UNEVEN[::-1]}
every_axis = pytest.mark.parametrize("axis", AXES.values(), ids=AXES)


@pytest.fixture(scope="module")
def X(tecator):
    """With noise, so that reading a wrong channel shows."""
    return tecator.X + np.random.default_rng(0).normal(0, 0.01, tecator.X.shape)


def uniform(values, low, high):
    within = low - 1e-12 <= np.min(values) and np.max(values) <= high + 1e-12
    return within and follows(values, stats.uniform(low, high - low))


def positions(axis):
    return np.arange(100.0) if axis is None else axis


def unit(axis):
    at = positions(axis)
    return 2 * (at - at.min()) / np.ptp(at) - 1


def curves(values, axis, cubic=True):
    knots = np.linspace(-1, 1, values.shape[1])
    if cubic and len(knots) >= 4:
        return CubicSpline(knots, values, axis=1)(unit(axis))
    return np.array([np.interp(unit(axis), knots, row) for row in values])


def read(X, axis, sources):
    order = np.argsort(positions(axis))
    pairs = zip(X, sources, strict=True)
    return np.array([np.interp(at, positions(axis)[order], x[order]) for x, at in pairs])


def peak(axis, center, deviation):
    return np.exp(-(((axis - center) / deviation) ** 2) / 2)[None]


def bands(drawn, row):
    pairs = zip(drawn["starts"][row], drawn["widths"][row], strict=True)
    return [slice(start, start + width) for start, width in pairs if width]


def band_flags(drawn):
    starts, ends = drawn["starts"][..., None], (drawn["starts"] + drawn["widths"])[..., None]
    return ((starts <= np.arange(100)) & (np.arange(100) < ends)).any(axis=1)


def bridged(X, axis, hidden):
    at, order = positions(axis), np.argsort(positions(axis))
    kept = [order[~row[order]] for row in hidden]
    return np.array([np.interp(at, at[k], x[k]) for x, k in zip(X, kept, strict=True)])


def test_gaussian_noise(X):
    relative = (aug.GaussianNoise(0.02).augment(X).X - X) / X.std(axis=1, keepdims=True)
    assert follows(relative, stats.norm(0, 0.02))
    assert abs(np.corrcoef(relative[:, 1:].ravel(), relative[:, :-1].ravel())[0, 1]) < 0.03
    close(aug.GaussianNoise(0.02, relative=False).augment(X).X - X, relative)


def test_smoothed_noise_keeps_its_strength_to_the_ends():
    white = aug.GaussianNoise(1, relative=False).augment(np.zeros((2000, 48))).X
    smooth = aug.GaussianNoise(1, relative=False, smoothing_width=9).augment(np.zeros((2000, 40))).X
    taps = peak(np.arange(9), 4, 9 / 6)[0]
    close(smooth, [np.convolve(row, taps / np.linalg.norm(taps), "valid") for row in white])
    close(smooth.std(axis=0), 1, 0.06)


def test_heteroscedastic_noise(X):
    signed = X - 3
    noise = aug.HeteroscedasticNoise().augment(signed).X - signed
    assert follows(noise / (0.001 + 0.005 * np.abs(signed)), stats.norm)


def test_multiplicative_noise(X):
    out, drawn = run(aug.MultiplicativeNoise(), X)
    assert_equal(out, drawn["gains"] * X)
    assert follows(drawn["gains"], stats.norm(1, 0.05))
    assert follows(aug.MultiplicativeNoise(per_channel=True).augment(X).X / X, stats.norm(1, 0.05))


def test_random_x_operation(X):
    assert uniform(aug.RandomXOperation().augment(X).X / X, 0.97, 1.03)
    assert uniform(aug.RandomXOperation("add", range=(-0.1, 0.3)).augment(X).X - X, -0.1, 0.3)
    assert uniform(X - aug.RandomXOperation("sub", range=(-0.1, 0.3)).augment(X).X, -0.1, 0.3)


def test_spike_noise(X):
    out, drawn = run(aug.SpikeNoise(amplitude=(0.2, 0.5)), X)
    change = out - X
    assert_equal(np.count_nonzero(change, axis=1), drawn["counts"].ravel())
    assert set(drawn["counts"].ravel()) == {1, 2, 3}
    assert uniform(change[change != 0], 0.2, 0.5)
    expected = np.zeros_like(X)
    np.add.at(expected, (np.arange(len(X))[:, None], drawn["channels"]), drawn["amplitudes"])
    close(change, expected)
    hits = aug.SpikeNoise(3, amplitude=1).augment(np.zeros((5000, 5))).X
    assert set(hits.ravel()) == {0, 1}
    assert stats.chisquare(hits.sum(axis=0)).pvalue > 0.001


@every_axis
def test_linear_drift(X, axis):
    out, drawn = run(aug.LinearDrift(), X, axis)
    close(out, X + drawn["offsets"] + drawn["slopes"] * (positions(axis) - positions(axis).mean()))
    assert uniform(drawn["offsets"], -0.1, 0.1) and uniform(drawn["slopes"], -0.001, 0.001)
    detrend = ot.create("pp_detrend", degree=1, wavelengths=axis).fit(X)
    close(detrend.transform(out), detrend.transform(X))


@every_axis
def test_polynomial_drift(X, axis):
    out, drawn = run(aug.PolynomialDrift(), X, axis)
    close(out - X, polynomial.polyval(unit(axis), drawn["coefficients"].T))
    assert uniform(drawn["coefficients"] * [1, 2, 3, 4], -0.1, 0.1)
    out, drawn = run(aug.PolynomialDrift(ranges=[(1, 2), (-3, -3)]), X, axis)
    close(out - X, drawn["coefficients"][:, :1] - 3 * unit(axis))
    assert uniform(drawn["coefficients"][:, 0], 1, 2)


def test_path_length(X):
    out, drawn = run(aug.PathLength(0.5), X)
    assert_equal(out, drawn["gains"] * X)
    assert drawn["gains"].min() == 0.5
    assert follows(run(aug.PathLength(), X)[1]["gains"], stats.norm(1, 0.05))
    snv = ot.create("pp_snv").fit(X)
    close(snv.transform(out), snv.transform(X))


def test_scatter_simulation(X):
    out, drawn = run(aug.ScatterSimulation(), X)
    close(out, drawn["offsets"] + drawn["gains"] * X)
    assert uniform(drawn["offsets"], -0.1, 0.1) and uniform(drawn["gains"], 0.9, 1.1)
    for step in ot.create("pp_snv").fit(X), ot.create("pp_msc").fit(X):
        close(step.transform(out), step.transform(X))


@every_axis
def test_emsc_distortion(X, axis):
    out, drawn = run(aug.EMSCDistortion(), X, axis)
    baseline = np.hstack([drawn["offsets"], drawn["coefficients"]])
    close(out, drawn["gains"] * X + polynomial.polyval(unit(axis), baseline.T))
    emsc = ot.create("pp_emsc", degree=2, wavelengths=axis).fit(X)
    close(emsc.transform(out), emsc.transform(X), 1e-10)


def test_emsc_distortion_draws():
    drawn = aug.EMSCDistortion().augment(np.ones((20000, 1))).details
    assert np.corrcoef(drawn["offsets"], drawn["gains"])[0, 1] == pytest.approx(-0.3, abs=0.03)
    for z in (drawn["gains"] - 1) / 0.05, drawn["offsets"] / 0.025:
        close([z.min(), z.max()], [-2, 2])
        assert follows(z[np.abs(z) < 1.999], stats.truncnorm(-1.999, 1.999))
    assert follows(drawn["coefficients"] * np.sqrt([1, 2]), stats.norm(0, 0.02))


@every_axis
def test_batch_effect(X, axis):
    groups = np.arange(len(X)) // 2
    result = aug.BatchEffect().augment(X, groups=groups, wavelengths=axis)
    g, a, b = (result.details[name][:, None] for name in ("gains", "offsets", "slopes"))
    at = positions(axis)
    close(result.X, g * X + a + b * (at - at.mean()) / np.ptp(at))
    for values, law in (g, stats.norm(1, 0.03)), (a, stats.norm(0, 0.02)), (b, stats.norm(0, 0.01)):
        assert_equal(values, values[2 * groups])
        assert follows(values[::2], law)


@every_axis
def test_rotate_translate(X, axis):
    out, drawn = run(aug.RotateTranslate(), X, axis)
    t = (unit(axis) + 1) / 2 - drawn["pivots"]
    slope = np.where(t < 0, drawn["slopes"][:, :1], drawn["slopes"][:, 1:])
    close(out, X + X.std(axis=1, keepdims=True) * (drawn["heights"] + slope * t))
    assert uniform(drawn["pivots"], 0, 1) and uniform(drawn["slopes"], -0.4, 0.4)
    assert uniform(drawn["heights"].ravel() / X.max(axis=1), 0, 1 / 3)
    assert not run(aug.RotateTranslate(), -X, axis)[1]["heights"].any()
    if axis is EVEN:
        assert (np.abs(np.diff(out - X, 2)) > 1e-12).sum(axis=1).max() == 2


@every_axis
@pytest.mark.parametrize("n_points", [2, 3, 4, 5, 40])
def test_magnitude_warp(X, axis, n_points):
    out, drawn = run(aug.MagnitudeWarp(n_points), X, axis)
    close(out / X, curves(drawn["gains"], axis))
    assert drawn["gains"].shape[1] == n_points and uniform(drawn["gains"], 0.9, 1.1)


def test_spline_y_perturbation(X):
    # On 99 channels, every other one is then a control point.
    X = -X[:, :99]
    out, drawn = run(aug.SplineYPerturbation(n_points=50), X)
    ripple, reach = out - X - drawn["offsets"], 0.005 * np.abs(X).max(axis=1, keepdims=True)
    close(ripple, CubicSpline(np.arange(0, 99, 2), ripple[:, ::2], axis=1)(np.arange(99)))
    assert uniform(ripple[:, ::2] / reach, -1, 1) and uniform(drawn["offsets"] / reach, -1, 1)
    assert_equal(run(aug.SplineYPerturbation(), X), run(aug.SplineYPerturbation(n_points=49), X))


@every_axis
@pytest.mark.parametrize("reach", [2, 300])
def test_wavelength_shift(X, axis, reach):
    out, drawn = run(aug.WavelengthShift((-reach, reach)), X, axis)
    close(out, read(X, axis, positions(axis) - drawn["shifts"]))
    assert uniform(drawn["shifts"], -reach, reach)


@every_axis
@pytest.mark.parametrize("factor", [(0.99, 1.01), (0.2, 3)])
def test_wavelength_stretch(X, axis, factor):
    out, drawn = run(aug.WavelengthStretch(factor), X, axis)
    at = positions(axis)
    close(out, read(X, axis, at.mean() + (at - at.mean()) / drawn["factors"]))
    assert uniform(drawn["factors"], *factor)


@pytest.mark.parametrize("axis", [EVEN, EVEN[::-1]])
def test_peaks_move_with_the_axis(axis):
    for method, place in (aug.WavelengthShift(1.3), 901.3), (aug.WavelengthStretch(1.1), 895.1):
        moved = method.augment(peak(axis, 900, 6), wavelengths=axis).X[0]
        assert np.average(axis, weights=moved) == pytest.approx(place, abs=0.01)


@every_axis
@pytest.mark.parametrize(("max_shift", "n_points"), [(1, 5), (80, 12), (80, 3)])
def test_local_warp(X, axis, max_shift, n_points):
    out, drawn = run(aug.LocalWarp(max_shift, n_points=n_points), X, axis)
    at, order = positions(axis), np.argsort(positions(axis))
    sources = at - curves(drawn["shifts"], axis)
    sources[:, order] = np.maximum.accumulate(sources[:, order], axis=1)
    close(out, read(X, axis, sources))
    assert uniform(drawn["shifts"], -max_shift, max_shift)
    rising = run(aug.LocalWarp(max_shift, n_points=n_points), np.tile(at, (50, 1)), axis)[0]
    assert np.diff(rising[:, order]).min() > -1e-10


@pytest.mark.parametrize(("density", "points"), [(0, 2), (0.05, 5), (0.4, 40)])
def test_spline_x_perturbation(X, density, points):
    out, drawn = run(aug.SplineXPerturbation(density=density), X)
    assert drawn["shifts"].shape[1] == points and uniform(drawn["shifts"], -10, 10)
    at = positions(None)
    sources = np.maximum.accumulate(at - curves(drawn["shifts"], None, cubic=False), axis=1)
    close(out, [CubicSpline(at, x)(s.clip(0, 99)) for x, s in zip(X, sources, strict=True)])


@pytest.mark.parametrize("width", [1, 3, 100])
def test_gaussian_jitter(X, width):
    X = X[:, :width]
    out, drawn = run(aug.GaussianJitter(), X)
    close(out, list(map(gaussian_filter1d, X, drawn["sigmas"].ravel())))
    assert uniform(drawn["sigmas"], 0.5, 2)


@every_axis
def test_instrument_broadening(X, axis):
    out, drawn = run(aug.InstrumentBroadening((3, 20)), X, axis)
    scale = np.sqrt(8 * np.log(2)) * np.median(np.abs(np.diff(positions(axis))))
    close(out, list(map(gaussian_filter1d, X, drawn["fwhms"].ravel() / scale)))


def test_broadening_adds_widths_in_squares_and_keeps_the_area():
    out = aug.InstrumentBroadening(8 * np.sqrt(8 * np.log(2)), wavelengths=EVEN)
    close(out.augment(peak(EVEN, 950, 6)).X, 0.6 * peak(EVEN, 950, 10), 1e-4)


def test_unsharp_mask(X):
    out, drawn = run(aug.UnsharpMask(sigma=1.5), X)
    close(out, X + drawn["amounts"] * (X - gaussian_filter1d(X, 1.5)))
    assert uniform(drawn["amounts"], 0.1, 0.5)
    close(aug.UnsharpMask().augment([EVEN]).X[0, 4:-4], EVEN[4:-4])


def test_spline_smoothing(X):
    at = positions(None)
    out, drawn = run(aug.SplineSmoothing((0.01, 1e4)), X)
    assert uniform(np.log10(drawn["lams"]), -2, 4)
    for row in [*range(9), 214]:
        close(out[row], make_smoothing_spline(at, X[row], lam=drawn["lams"][row, 0])(at), 1e-9)
    line = polynomial.polyval(at, polynomial.polyfit(at, X.T, 1))
    close(aug.SplineSmoothing(1e10).augment(X).X, line, 1e-4)
    close(aug.SplineSmoothing(1 / 9).augment([[0, 1, 0]]).X, np.array([[1, 4, 1]]) / 6)
    for width in 1, 2:
        assert_equal(aug.SplineSmoothing().augment(X[:, :width]).X, X[:, :width])


def test_bands_are_uniform_in_number_width_and_place():
    drawn = aug.BandMask(width=(2, 4)).augment(np.ones((6000, 8))).details
    widths, starts = drawn["widths"], drawn["starts"]
    draws = {(1, 3): np.count_nonzero(widths, axis=1), (2, 4): widths[widths > 0]}
    draws |= {(0, 8 - width): starts[widths == width] for width in (2, 3, 4)}
    for (low, high), values in draws.items():
        assert (values.min(), values.max()) == (low, high)
        assert stats.chisquare(np.bincount(values)[low:]).pvalue > 0.001


@every_axis
def test_band_mask(X, axis):
    out, drawn = run(aug.BandMask(), X, axis)
    hidden = band_flags(drawn)
    assert hidden[:, 0].any() and hidden[:, -1].any()
    close(out, bridged(X, axis, hidden))
    assert_equal(out[~hidden], X[~hidden])
    assert_equal(run(aug.BandMask(mode="zero"), X, axis)[0], np.where(hidden, 0, X))
    lines, inner = np.tile(positions(axis), (len(X), 1)), ~hidden[:, [0, -1]].any(axis=1)
    close(run(aug.BandMask(), lines, axis)[0][inner], lines[inner])
    assert_equal(run(aug.BandMask(width=100), X, axis)[0], X)


def test_band_perturbation(X):
    out, drawn = run(aug.BandPerturbation(), X)
    expected = X.copy()
    for row, x in enumerate(expected):
        for k, band in enumerate(bands(drawn, row)):
            x[band] = drawn["gains"][row, k] * x[band] + drawn["offsets"][row, k]
    close(out, expected)
    assert drawn["widths"].shape[1] == 3
    assert uniform(drawn["gains"], 0.9, 1.1) and uniform(drawn["offsets"], -0.01, 0.01)


def test_dead_band(X):
    out, drawn = run(aug.DeadBand(2, probability=0.4), X)
    dead = band_flags(drawn)
    assert_equal(out[~dead], X[~dead])
    assert follows(out[dead], stats.norm(0, 0.05))
    assert stats.binomtest(dead.any(axis=1).sum(), len(X), 0.4).pvalue > 0.001


@every_axis
@pytest.mark.parametrize("probability", [0.01, 0.6])
def test_channel_dropout(X, axis, probability):
    zeroed, drawn = run(aug.ChannelDropout(probability, mode="zero"), X, axis)
    dropped = zeroed == 0
    assert_equal(zeroed[~dropped], X[~dropped])
    assert_equal(dropped.sum(axis=1), drawn["counts"].ravel())
    close(run(aug.ChannelDropout(probability), X, axis)[0], bridged(X, axis, dropped))


def test_channels_drop_independently():
    dropped = aug.ChannelDropout(0.3, mode="zero").augment(np.ones((20000, 5))).X == 0
    counts = np.bincount(dropped.sum(axis=1))
    assert stats.chisquare(counts, 20000 * stats.binom.pmf(range(6), 5, 0.3)).pvalue > 0.001
    close(dropped.mean(axis=0), 0.3, 0.012)
    assert not aug.ChannelDropout(1, mode="zero").augment(np.ones((2, 40))).X.any()


def test_local_clip(X):
    out, drawn = run(aug.LocalClip((1, 3), percentile=70), X)
    expected = X.copy()
    for row, x in enumerate(expected):
        for band in bands(drawn, row):
            x[band] = x[band].clip(max=np.percentile(x[band], 70))
    close(out, expected)
    assert (out <= X).all()


def test_local_mixup(X):
    slope = np.linspace(-1, 1, 100)
    mixed = aug.LocalMixup(0.4, k=4).augment(X, X @ slope + 2)
    shares, partners = mixed.details["shares"][:, None], mixed.details["partners"]
    close(mixed.X, shares * X + (1 - shares) * X[partners])
    close(mixed.y, mixed.X @ slope + 2)
    nearest = NearestNeighbors(n_neighbors=4).fit(X).kneighbors(return_distance=False)
    ranks = (nearest == partners[:, None]).sum(axis=0)
    assert ranks.sum() == len(X) and stats.chisquare(ranks).pvalue > 0.001
    assert follows(shares, stats.beta(0.4, 0.4))
    close(aug.LocalMixup().augment(X, ["a", "b", "c", "a", "b"] * 43).y.sum(axis=1), 1)


@pytest.mark.parametrize("method", [aug.Mixup(1), aug.LocalMixup(1)])
def test_mixups_see_no_held_out_rows(X, tecator, method):
    y, folds = tecator.reference("fat"), np.arange(len(X)) % 3
    predictions = [
        ot.cross_validate(X, known, folds, 5, steps=[method]).predictions[folds == 0]
        for known in (y, y + (folds == 0))
    ]
    assert_equal(*predictions)


def test_mixup_keeps_its_released_draws():
    drawn = aug.Mixup(0.5, random_state=3).augment(np.ones((5, 1)), draw=2).details
    assert_equal(drawn["partners"], [2, 3, 1, 0, 4])
    close(
        drawn["shares"],
        [0.2342716890876, 0.0010634567422, 0.0783982282117, 0.0675723403975, 0.9986538669096],
    )


def test_local_mixup_draws_from_all_of_a_small_set(X):
    with pytest.warns(ot.OvertoneWarning, match="used 3 neighbours"):
        assert_equal(aug.LocalMixup(1).augment(X[:4]).X, aug.LocalMixup(1, k=3).augment(X[:4]).X)
