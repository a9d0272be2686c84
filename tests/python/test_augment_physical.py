"""The augmenters that model samples and instruments, each against its formula."""

import numpy as np
import pytest
from numpy.testing import assert_equal
from scipy import stats
from scipy.ndimage import gaussian_filter1d
from scipy.special import expit

import augmented
import overtone as ot
from augmented import close, follows
from overtone import augment as aug

EVEN = np.arange(1100.0, 2500, 2)
FINE = np.arange(1200, 2200, 0.02)
AXES = {"even": EVEN, "uneven": 1e7 / np.linspace(9000, 4000, 700), "cut": EVEN / 2 + 700}
every_axis = pytest.mark.parametrize("axis", AXES.values(), ids=AXES)


@pytest.fixture(scope="module")
def X(public):
    return public("corn_m5.csv").X


def run(method, X, axis=EVEN):
    return augmented.run(method, X, axis)


def band(axis, center, deviation):
    return np.exp(-(((axis - center) / deviation) ** 2) / 2)


@every_axis
def test_particle_size(X, axis):
    out, drawn = run(aug.ParticleSize(std=30), X, axis)
    ratio = drawn["sizes"] / 50
    scatter = 0.1 * (ratio**-0.5 - 1) * (axis / 1500) ** -1.5
    path = np.clip(1 + 0.5 * np.log(ratio), 0.7, 1.5)
    close(out, path * (X + scatter - scatter.mean(axis=1, keepdims=True)))
    close(drawn["gains"], path)
    assert_equal(out.mean(axis=1) > X.mean(axis=1), ratio.ravel() > 1)
    close(out.mean(axis=1) / X.mean(axis=1), path.ravel())
    assert drawn["sizes"].min() == 5
    assert follows(run(aug.ParticleSize(), X)[1]["sizes"], stats.norm(50, 15))
    assert follows(run(aug.ParticleSize(size_range=(1, 900)), X)[1]["sizes"], stats.uniform(1, 899))


@every_axis
def test_temperature(X, axis):
    low, high, shift, intensity, broadening = np.array(
        [
            [1380, 1400, 1440, 1490, 1650, 1900],
            [1420, 1520, 1500, 1560, 1780, 2000],
            [-0.1, -0.3, -0.35, -0.2, -0.05, -0.4],
            [0.003, -0.002, -0.004, -0.0015, -0.0005, -0.003],
            [0.0008, 0.001, 0.0015, 0.001, 0.0008, 0.0012],
        ]
    )
    gates = expit((axis - low[:, None]) / 2) * expit((high[:, None] - axis) / 2)
    out, drawn = run(aug.Temperature((-20, 20)), X, axis)
    assert follows(drawn["deltas"], stats.uniform(-20, 40))
    for x, ours, [change] in zip(X, out, drawn["deltas"], strict=True):
        x = np.interp(axis - change * shift @ gates, axis, x) * (1 + change * intensity @ gates)
        for gate, span, rate in zip(gates, high - low, broadening, strict=True):
            if change > 0:
                fwhm = span * np.sqrt((1 + rate * change) ** 2 - 1)
                scale = np.sqrt(8 * np.log(2)) * np.median(np.diff(axis[gate >= 1e-16]))
                x = x + gate * (gaussian_filter1d(x, fwhm / scale) - x)
        close(ours, x)
    far = ((axis <= low[:, None] - 60) | (axis >= high[:, None] + 60)).all(axis=0)
    close(out[:, far], X[:, far], 1e-10)


@pytest.mark.parametrize(
    ("method", "center", "move", "height"),
    [
        (aug.Temperature(5, broadening=False), 1950, -2, 0.985),
        (aug.Temperature(5, broadening=False, shift=False), 1950, 0, 0.985),
        (aug.Temperature(5, broadening=False, intensity=False), 1950, -2, 1),
        (aug.Temperature(-10, regions=[(1250, 1350, 0.1, 0.01, 0)]), 1300, -1, 0.9),
        (aug.Moisture(0.1), 1435, -1.42, 1),
    ],
)
def test_a_narrow_peak_moves(method, center, move, height):
    [out], _ = run(method, [band(FINE, center, 1)], FINE)
    assert np.average(FINE, weights=out) == pytest.approx(center + move, abs=0.01)
    assert out.max() == pytest.approx(height, abs=1e-4)


@every_axis
def test_moisture(X, axis):
    out, drawn = run(aug.Moisture((-0.7, 0.7), reference=0.6, moisture=(0.05, 0.2)), -X, axis)
    activity = np.clip(0.6 + drawn["deltas"], 0, 1)
    moves = 25 * 0.3 * (expit(8 * 0.1) - expit(8 * (activity - 0.5)))
    sources = axis - moves * (band(axis, 1435, 50) + 0.8 * band(axis, 1930, 40))
    amount = 0.1 * (drawn["moistures"] / 0.1 - 1) * X.mean(axis=1, keepdims=True)
    warped = [np.interp(at, axis, -x) for x, at in zip(X, sources, strict=True)]
    close(out, warped + amount * (band(axis, 1435, 40) + band(axis, 1930, 35)))
    assert follows(drawn["moistures"], stats.uniform(0.05, 0.15))


@pytest.mark.parametrize("method", [aug.Temperature(), aug.Moisture()])
def test_an_axis_without_the_bands_is_reported(method, tecator):
    with pytest.warns(ot.OvertoneWarning, match="nothing changes"):
        assert_equal(run(method, tecator.X, np.arange(600, 800, 2))[0], tecator.X)


@pytest.mark.parametrize(
    ("parameters", "low", "high", "decay", "least"),
    [
        ({}, 900, 1700, 0.006, 0.35),
        ({"detector": "ingaas_standard"}, 1000, 1600, 0.008, 0.3),
        ({"detector": "ingaas_extended"}, 1100, 2200, 0.005, 0.2),
        ({"detector": "pbs"}, 1000, 2800, 0.004, 0.25),
        ({"detector": "silicon_ccd"}, 400, 900, 0.015, 0.1),
        ({"best_range": (200, 800), "decay": 0.1, "min_sensitivity": 0.5}, 200, 800, 0.1, 0.5),
    ],
)
def test_detector_rolloff(X, parameters, low, high, decay, least):
    axis = np.linspace(300, 3000, 700)
    outside = axis != axis.clip(low, high)
    S = least + (1 - least) * np.exp(-decay * 2 * np.abs(axis - axis.clip(low, high)))

    def change(**more):
        return run(aug.DetectorRolloff(strength=2, **parameters, **more), X, axis)[0] - X

    assert not change()[:, ~outside].any()
    close(change(noise=0)[0], 0.02 * (1 - S))
    close(change() - change(baseline=False), change(noise=0))
    assert follows(change(baseline=False)[:, outside] / (1 / S[outside] - 1), stats.norm(0, 0.02))


def test_stray_light(X):
    A = np.vstack([6 * X - 1, np.zeros(700), np.full(700, 1e6), np.full(700, -200)])
    out, drawn = run(aug.StrayLight(edge_gain=3), A)
    edge = 1 + 2 / (1 + np.exp(5 * np.linspace(0, 1, 70) - 2.5))
    s = drawn["fractions"] * np.concatenate([edge, np.ones(560), edge[::-1]])
    close(out, -np.log10((10.0**-A + s) / (1 + s)))
    assert follows(drawn["fractions"], stats.norm(0.001, 0.0001))
    assert not out[-3].any() and (out <= A)[A >= 0].all()
    assert (out < np.log10(1 + 1 / s))[:-2].all()
    close(aug.StrayLight(jitter=0, edge_width=0).augment([[3]]).X, 2.6994, 5e-5)


@every_axis
def test_edge_curvature(X, axis):
    out, drawn = run(aug.EdgeCurvature(asymmetry=0.9), X, axis)
    u = 2 * (axis - axis.min()) / np.ptp(axis) - 1
    factors, kinds = drawn["factors"], drawn["kinds"].ravel()
    sided = np.where(u < 0, factors[:, :1], factors[:, 1:])
    close(out - X, drawn["curvatures"] * sided * np.abs(u / 2) ** 3.4)
    assert follows(drawn["curvatures"], stats.norm(0.02, 0.002))
    assert stats.chisquare(np.bincount(kinds, minlength=3)).pvalue > 0.001
    assert (factors[kinds == 0] == 2).all() and (factors[kinds == 1] == -2).all()
    signs = factors[kinds == 2].mean(axis=1)
    assert set(signs.round(12)) == {-1, 1}
    lean = factors[kinds == 2, 0] * signs - 1
    assert lean.min() >= 0.7 and lean.max() == 1


@pytest.mark.parametrize(("kind", "end"), [("smile", 0.19), ("frown", -0.19)])
def test_curvature_grows_from_the_center(kind, end):
    out = aug.EdgeCurvature(1, kind=kind).augment(np.zeros((2000, 21))).X
    assert not out[:, 10].any() and (np.diff(out[:, 10:]) * end > 0).all()
    close(out, out[:, ::-1])
    assert out[:, 0].mean() == pytest.approx(end, abs=0.002)


@every_axis
def test_truncated_peak(X, axis):
    out, drawn = run(aug.TruncatedPeak(), X, axis)
    h, w, c = (drawn[name][..., None] for name in ("amplitudes", "widths", "centers"))
    close(out - X, (h * band(axis, c, w)).sum(axis=1))
    assert stats.binomtest(np.count_nonzero(h), h.size, 0.3).pvalue > 0.001
    assert follows(h[h > 0], stats.uniform(0.01, 0.09)) and follows(w, stats.uniform(50, 150))
    assert follows((c - axis[[0, -1], None]) / w * [[-1], [1]], stats.uniform(0.5, 1))


def test_a_truncated_peak_decays_inwards():
    out, drawn = run(aug.TruncatedPeak(1, right=False), np.zeros((100, 700)))
    assert (out > 0).all() and (np.diff(out) < 0).all()
    share = out[:, 0] / drawn["amplitudes"][:, 0]
    assert share.min() > 0.32 and share.max() < 0.89


@pytest.mark.parametrize(
    "left_out", [None, "truncated_peak", "curvature", "stray_light", "rolloff"]
)
@pytest.mark.parametrize("scope", ["sample", "batch"])
def test_edge_artifacts_equal_their_stages_run_by_hand(X, left_out, scope):
    common = {"random_state": 4, "scope": scope}
    call = {"draw": 3, "groups": np.arange(len(X)) % 7, "wavelengths": EVEN}
    stages = {
        "truncated_peak": aug.TruncatedPeak(amplitude=(0.02, 0.2), **common),
        "curvature": aug.EdgeCurvature(0.04, **common),
        "stray_light": aug.StrayLight(0.002, **common),
        "rolloff": aug.DetectorRolloff("ingaas_standard", strength=2, **common),
    }
    switches = {name: name != left_out for name in stages}
    ours = aug.EdgeArtifacts(2, detector="ingaas_standard", **switches, **common).augment(X, **call)
    drawn = {}
    for stage in (stages[name] for name in stages if switches[name]):
        result = stage.augment(X, **call)
        X, drawn = result.X, drawn | result.details
    assert_equal((ours.X, ours.details), (X, drawn))


def test_the_constants_of_particle_size_can_be_overridden(X):
    constants = {"reference": 30, "exponent": 4, "strength": 0.3, "reference_wavelength": 1000}
    path = {"path_sensitivity": -0.4, "path_limits": (0.8, 1.1)}
    out, drawn = run(aug.ParticleSize(40, size_limits=(20, 60), **constants, **path), X)
    assert (drawn["sizes"].min(), drawn["sizes"].max()) == (20, 60)
    ratio = drawn["sizes"] / 30
    scatter = 0.3 * (ratio**-0.5 - 1) * (EVEN / 1000) ** -4
    gains = np.clip(1 - 0.4 * np.log(ratio), 0.8, 1.1)
    close(out, gains * (X + scatter - scatter.mean(axis=1, keepdims=True)))


def test_the_constants_of_moisture_can_be_overridden(X):
    state = {"free_fraction": 0.6, "steepness": 3, "bound_shift": -10}
    bands = {"shift_bands": [[1200, 30, 2]], "water_bands": [[2100, 20, 0.5]]}
    out, _ = run(aug.Moisture(0.2, moisture=0.3, reference_moisture=0.2, **state, **bands), X)
    sources = EVEN + 10 * 0.6 * (0.5 - expit(3 * 0.2)) * 2 * band(EVEN, 1200, 30)
    water = 0.25 * X.mean(axis=1, keepdims=True) * band(EVEN, 2100, 20)
    close(out, [np.interp(sources, EVEN, x) for x in X] + water)


def test_the_constants_of_temperature_can_be_overridden(X):
    out, _ = run(aug.Temperature(3, regions=[[2000, 2200, 0, 0.01, 0]], softness=15), X)
    close(out, X * (1 + 0.03 * expit((EVEN - 2000) / 15) * expit((2200 - EVEN) / 15)))


def test_the_constants_of_the_edge_effects_can_be_overridden(X):
    lifted, _ = run(aug.DetectorRolloff(noise=0, baseline_height=0.3), X)
    close(lifted - X, [0.3 * 0.65 * -np.expm1(-0.006 * (EVEN - 1700).clip(0))] * len(X))
    shape = {"kind": "asymmetric", "asymmetry": 0.4, "asymmetry_jitter": 0}
    bent, _ = run(aug.EdgeCurvature(1, focus=2, jitter=0, **shape), X)
    u = np.linspace(-1, 1, 700)
    close(np.abs(bent - X), [np.where(u < 0, 1.4, 0.6) * (u / 2) ** 6] * len(X))
    tailed, _ = run(aug.TruncatedPeak(1, amplitude=2, width=30, distance=2, left=False), X)
    close(tailed, X + 2 * band(EVEN, EVEN[-1] + 60, 30))
