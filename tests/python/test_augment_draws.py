"""What all augmenters share: their random numbers, scopes, axes and neutral settings."""

import os
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal
from scipy import stats

import overtone as ot
from overtone._native import core
from overtone.augment import GaussianNoise, RandomXOperation

AXIS = np.linspace(1100, 2498, 203)
X = np.random.default_rng(0).uniform(0.2, 2, (21, len(AXIS)))
# For each method, settings under which it changes nothing.
NEUTRAL = {
    "aug_gaussian_noise": [{"sigma": 0}],
    "aug_hetero_noise": [{"base": 0, "slope": 0}],
    "aug_multiplicative_noise": [{"sigma": 0}, {"sigma": 0, "per_channel": True}],
    "aug_random_x_operation": [{"range": 1}, {"op": "add", "range": 0}, {"op": "sub", "range": 0}],
    "aug_spike_noise": [{"n_spikes": 0}],
    "aug_linear_drift": [{"offset": 0, "slope": 0}],
    "aug_poly_drift": [{"strength": 0}],
    "aug_path_length": [{"std": 0}],
    "aug_scatter_sim": [{"offset": 0, "gain": 1}],
    "aug_emsc_distort": [{"offset": 0, "gain": 1, "strength": 0}],
    "aug_batch_effect": [{"offset_std": 0, "slope_std": 0, "gain_std": 0}],
    "aug_particle_size": [{"std": 0}, {"size_range": 70, "reference": 70}],
    "aug_rotate_translate": [{"slope": 0, "height": 0}],
    "magnitude_warp": [{"gain": 1}],
    "aug_spline_y_perturbations": [{"intensity": 0}],
    "wavelength_shift": [{"shift": 0}],
    "wavelength_stretch": [{"factor": 1}],
    "local_warp": [{"max_shift": 0}],
    "aug_spline_x_perturbations": [{"shift": 0}],
    "gauss_jitter": [{"sigma": 0}],
    "aug_instrument_broaden": [{"fwhm": 0}],
    "unsharp_mask": [{"amount": 0}],
    "aug_spline_smoothing": [{"lam": 0}],
    "band_mask": [{"n_bands": 0}],
    "band_perturb": [{"n_bands": 0}, {"gain": 1, "offset": 0}],
    "aug_dead_band": [{"probability": 0}],
    "channel_dropout": [{"probability": 0}, {"probability": 1}],
    "local_clip": [{"n_bands": 0}, {"percentile": 100}],
    "aug_mixup": [{"alpha": 0}],
    "aug_local_mixup": [{"alpha": 0}],
    "aug_temperature": [{"delta": 0}, {"shift": False, "intensity": False, "broadening": False}],
    "aug_moisture": [{"delta": 0}],
    "aug_detector_rolloff": [{"strength": 0}, {"detector": "pbs"}],
    "aug_stray_light": [{"fraction": 0}],
    "aug_edge_curvature": [{"strength": 0}],
    "aug_truncated_peak": [{"probability": 0}, {"left": False, "right": False}],
    "aug_edge_artifacts_combined": [
        {"strength": 0},
        dict.fromkeys(["truncated_peak", "curvature", "stray_light", "rolloff"], False),
    ],
}
SCOPED = [name for name in NEUTRAL if "mixup" not in name]
NANOMETRES = [
    "aug_particle_size",
    "aug_temperature",
    "aug_moisture",
    "aug_detector_rolloff",
    "aug_truncated_peak",
    "aug_edge_artifacts_combined",
]


def run(name, spectra=X, axis=AXIS, draw=0, groups=None, **parameters):
    varied = {"fwhm": (5, 30)} if name == "aug_instrument_broaden" else {}
    method = ot.create(name, **varied | parameters)
    return method.augment(spectra, draw=draw, groups=groups, wavelengths=axis)


def test_every_augmenter_is_listed():
    assert {n for n in ot.methods() if core.method_info(n)["kind"] == "augmenter"} == set(NEUTRAL)


@pytest.mark.parametrize("name", NEUTRAL)
def test_neutral_settings_change_no_bit(name):
    for parameters in NEUTRAL[name]:
        for axis in AXIS, 1e7 / np.linspace(4000, 9000, len(AXIS)):
            assert_equal(run(name, axis=axis, **parameters).X, X)


@pytest.mark.parametrize("name", SCOPED)
def test_a_copy_depends_on_seed_draw_and_row_alone(name):
    whole = run(name, scope="sample")
    assert_equal(run(name, X[:3], scope="sample").X, whole.X[:3])
    assert_equal(whole.parents, np.arange(len(X)))
    assert all(len(value) == len(X) > value.size / 50 for value in whole.details.values())
    others = [
        run(name, scope="sample", **change).X for change in ({"draw": 1}, {"random_state": 1})
    ]
    assert len({result.tobytes() for result in [whole.X, *others]}) == 3


@pytest.mark.parametrize("name", SCOPED)
def test_a_batch_shares_its_draws(name):
    same = np.tile(X[0], (12, 1))
    chances = {"aug_truncated_peak": {"probability": 1}, "channel_dropout": {"probability": 0.2}}
    always = chances.get(name, {})
    groups = np.array(list("cabbacacabbc"))

    def distinct(**arguments):
        return len(np.unique(run(name, same, **always, **arguments).X, axis=0))

    assert distinct(scope="sample", groups=groups) == 12
    assert distinct(scope="batch") == 1
    assert distinct(scope="batch", groups=groups) == 3
    forwards = run(name, same, scope="batch", groups=groups).X
    assert_equal(run(name, same, scope="batch", groups=groups[::-1]).X, forwards[::-1])


def test_methods_with_one_seed_draw_different_numbers():
    gains = [run(name).details["gains"] for name in ("aug_path_length", "aug_multiplicative_noise")]
    assert not np.isin(*gains).any()


def test_responses_are_copied():
    y = np.arange(len(X))
    assert_equal(GaussianNoise().augment(X, y).y, y)


@pytest.mark.parametrize("name", NANOMETRES)
@pytest.mark.parametrize("axis", [None, AXIS / 1000, 1e7 / AXIS, np.arange(len(AXIS))])
def test_physical_models_need_nanometres(name, axis):
    with pytest.raises(ValueError, match=f"{name}: needs wavelengths,? in nanometres"):
        run(name, axis=axis)


@pytest.mark.parametrize(
    "ends", [(4000, 400), (650, 4000), (200, 3600), (100, 3200), (3600, 12500)]
)
def test_wavenumbers_are_not_nanometres(ends):
    with pytest.raises(ValueError, match=r"looks like .*(wavenumbers|Raman)"):
        run("aug_particle_size", axis=np.linspace(*ends, len(AXIS)))


@pytest.mark.parametrize("ends", [(175, 3300), (2500, 1100), (3500, 4500), (2500, 25000)])
def test_any_optical_range_is_taken_in_nanometres(ends):
    axis = np.linspace(*ends, len(AXIS))
    assert_equal(ot.augment.ParticleSize().fit(X, wavelengths=axis).axis_, axis)


@pytest.mark.parametrize(
    "name",
    [
        name
        for name in SCOPED
        if hasattr(ot.create(name), "wavelengths") and name not in ("band_mask", "channel_dropout")
    ],
)
@pytest.mark.parametrize("axis", [AXIS, 1e7 / np.linspace(9000, 4000, len(AXIS))])
def test_a_falling_axis_gives_the_mirror_image(name, axis):
    # Noise goes by column.
    quiet = {
        "aug_detector_rolloff": {"noise": 0},
        "aug_edge_artifacts_combined": {"rolloff": False},
    }
    settings = quiet.get(name, {"max_shift": 400} if name == "local_warp" else {})
    mirrored = run(name, X[:, ::-1], axis[::-1], **settings).X[:, ::-1]
    assert_allclose(mirrored, run(name, X, axis, **settings).X, atol=1e-11)


@pytest.mark.parametrize("name", ["wavelength_shift", "local_warp", "band_mask", "aug_moisture"])
def test_an_axis_that_turns_is_refused(name):
    with pytest.raises(ValueError, match="wavelengths that rise or fall throughout"):
        run(name, axis=np.roll(AXIS, 5))


@pytest.mark.parametrize(
    ("name", "parameter", "value"),
    [
        ("aug_gaussian_noise", "smoothing_width", 4),
        ("aug_gaussian_noise", "smoothing_width", 205),
        ("aug_random_x_operation", "op", "add"),
        ("aug_spike_noise", "n_spikes", (0, 204)),
        ("aug_poly_drift", "ranges", [[1, 0]]),
        ("aug_poly_drift", "ranges", [[0, 1, 2]]),
        ("aug_emsc_distort", "correlation", 1.1),
        ("local_warp", "n_points", 204),
        ("gauss_jitter", "sigma", 1000),
        ("aug_instrument_broaden", "fwhm", 1e5),
        ("aug_spline_smoothing", "lam", (0, 1)),
        ("band_mask", "width", (5, 204)),
        ("aug_temperature", "regions", [[1500, 1400, 0, 0, 0]]),
        ("aug_temperature", "delta", 1e6),
        ("aug_moisture", "water_bands", [[1435, 0, 1]]),
    ],
)
def test_unsuitable_parameter_is_named(name, parameter, value):
    with pytest.raises(ValueError, match=f"{name}: .*{parameter}"):
        run(name, **{parameter: value})


def philox(words, key):
    """Philox4x32-10, on arrays of 32-bit words held in 64 bits."""
    low, half = np.uint64(0xFFFFFFFF), np.uint64(32)
    for step in range(10):
        a, b = np.uint64(0xD2511F53) * words[0], np.uint64(0xCD9E8D57) * words[2]
        keys = np.array([key[0] + step * 0x9E3779B9, key[1] + step * 0xBB67AE85], np.uint64) & low
        words = [
            (b >> half) ^ words[1] ^ keys[0],
            b & low,
            (a >> half) ^ words[3] ^ keys[1],
            a & low,
        ]
    return words


def uniform_pairs(name, seed, row, draw, blocks):
    """The two uniforms of each counter of a row's first run, as blocks x 2 x 8."""
    stream = 0xCBF29CE484222325
    for letter in name.encode():
        stream = (stream ^ letter) * 0x100000001B3 % 2**64
    source = np.random.Philox(key=[seed, row], counter=np.array([0, draw, stream, 0], np.uint64))
    key, upper = (divmod(int(word), 2**32)[::-1] for word in source.random_raw(2))
    counters = np.arange(8 * blocks, dtype=np.uint64).reshape(blocks, 8)
    words = philox([counters, *(np.full_like(counters, word) for word in (0, *upper))], key)
    pairs = [words[k] * 2.0**-32 + (words[k + 1] >> np.uint64(12)) * 2.0**-52 for k in (0, 2)]
    return np.stack(pairs, axis=1)


def test_runs_are_philox_with_box_and_mullers_transform():
    known = [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]
    assert_equal(np.ravel(philox(np.zeros((4, 1), np.uint64), (0, 0))), known)
    zeros = np.zeros((3, 2005))
    ours = RandomXOperation("add", range=(0, 1), random_state=7).augment(zeros, draw=5).X[2]
    assert_equal(ours, uniform_pairs("aug_random_x_operation", 7, 2, 5, 126).ravel()[:2005])

    u, turn = uniform_pairs("aug_gaussian_noise", 7, 2, 5, 126).transpose(1, 0, 2)
    points = np.sqrt(-2 * np.log1p(-u)) * np.exp(2j * np.pi * (turn - 0.5))
    ours = GaussianNoise(1, relative=False, random_state=7).augment(zeros, draw=5).X[2]
    assert_allclose(ours, np.hstack([points.real, points.imag]).ravel()[:2005], rtol=0, atol=1e-13)


def test_normals_are_independent_and_normal_into_the_tails():
    z = GaussianNoise(1, relative=False).augment(np.zeros((4000, 2000))).X
    tails = np.arange(3, 4.6, 0.25)
    edges = np.sort([-np.inf, *-tails, *np.linspace(-2.9, 2.9, 59), *tails, np.inf])
    expected = z.size * np.diff(stats.norm.cdf(edges))
    assert stats.chisquare(np.histogram(z, edges)[0], expected).pvalue > 0.001
    assert 4.8 < np.abs(z).max() < 6.5
    # Along rows, within a counter's pair, and between rows.
    for values in z[:500], (z[:500] ** 2 - 1) / np.sqrt(2):
        for lag in 1, 8, 16, 2000:
            assert abs(values.ravel()[lag:] @ values.ravel()[:-lag]) < 4 * np.sqrt(values.size)


def all_results():
    return np.array([run(name).X for name in NEUTRAL])


def test_instruction_sets_agree(tmp_path):
    code = "import runpy, sys; runpy.run_path(sys.argv[1])['all_results']().dump(sys.argv[2])"
    for name in "portable", "avx2":
        command = [sys.executable, "-c", code, __file__, tmp_path / name]
        environment = os.environ | {"OVERTONE_INSTRUCTION_SET": name}
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
        if "this processor must have it" not in done.stderr:
            assert done.returncode == 0, done.stderr
            assert_allclose(np.load(tmp_path / name, allow_pickle=True), all_results(), atol=1e-11)
