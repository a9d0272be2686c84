"""Baselines, against pybaselines and against their own identities."""

import decimal
import os
import subprocess
import sys
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal
from pybaselines import Baseline

import overtone as ot
from overtone.preprocess import BEADS, SNIP, AirPLS, AsLS, IModPoly, ModPoly, RollingBall

REWEIGHTED = ["asls", "iasls", "airpls", "arpls"]
ITERATIVE = [*REWEIGHTED, "modpoly", "imodpoly", "beads"]
may_not_converge = pytest.mark.filterwarnings("ignore:.*did not converge")


@pytest.fixture(scope="module")
def raman(public):
    """Eleven spectra, which fill no whole number of vectors, and their axis."""
    data = public("raman_tablets.csv.gz")
    return data.X[::11, ::5].copy(), data.wavelengths[::5]


def fitted(name, X, **parameters):
    return ot.create("pp_" + name, **parameters).fit(X)


def oracle(name, X, axis=None, **parameters):
    fits = [getattr(Baseline(axis), name)(x, **parameters) for x in X]
    return np.array([z for z, _ in fits]), [details for _, details in fits]


def assert_close(ours, theirs, tolerance):
    assert_allclose(ours, theirs, rtol=0, atol=tolerance * np.abs(theirs).max())


@may_not_converge
@pytest.mark.parametrize(
    ("name", "parameters", "tolerance"),
    [
        ("asls", {}, 1e-7),
        ("asls", {"lam": 1e2, "p": 0.2, "tol": 0.1}, 1e-10),
        ("asls", {"max_iter": 2}, 1e-7),
        ("iasls", {}, 1e-5),
        ("iasls", {"lam": 1e3, "lam_1": 0.5, "p": 0.1}, 1e-9),
        ("airpls", {}, 1e-7),
        ("airpls", {"lam": 1e3, "tol": 1e-4}, 1e-7),
        ("arpls", {}, 1e-7),
        ("arpls", {"lam": 1e3, "tol": 1e-2}, 1e-7),
    ],
)
def test_reweighted_baselines_match_pybaselines(raman, name, parameters, tolerance):
    X, _ = raman
    step = fitted(name, X, **parameters)
    expected, details = oracle(name, X, **parameters)
    assert_close(step.baseline(X), expected, tolerance)
    assert_close(step.transform(X) + step.baseline(X), X, 1e-15)
    assert_equal(step.iterations(X), [len(d["tol_history"]) - 1 for d in details])


def exact_solve(x, weights, lam):
    """(W + lam D'D) z = W x by Gaussian elimination in 100 digits."""
    with decimal.localcontext(prec=100):
        exact = np.vectorize(decimal.Decimal, otypes=[object])
        rows = np.diff(np.eye(len(x)), 2, axis=0)
        system = np.diag(exact(weights)) + decimal.Decimal(lam) * exact(rows.T @ rows)
        z = exact(weights) * exact(x)
        for j in range(len(x)):
            share = system[j + 1 : j + 3, j] / system[j, j]
            system[j + 1 : j + 3, j : j + 3] -= np.outer(share, system[j, j : j + 3])
            z[j + 1 : j + 3] -= share * z[j]
        for j in reversed(range(len(x))):
            z[j] = (z[j] - sum(system[j, j + 1 : j + 3] * z[j + 1 : j + 3])) / system[j, j]
        return z.astype(float)


@pytest.mark.parametrize("lam", [1e-3, 1e6, 1e12, 1e18, 1e40])
@pytest.mark.parametrize("p", [1e-2, 1e-12])
def test_extreme_smoothness_and_weights_lose_no_digits(raman, lam, p):
    x = raman[0][0, ::3]
    step = AsLS(lam, p=p, tol=0, max_iter=3).fit([x])
    weights = np.ones(len(x))
    for _ in range(step.iterations([x])[0] + 1):
        z = exact_solve(x, weights, lam)
        weights = np.where(x > z, p, 1 - p)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*did not converge")
        assert_close(step.baseline([x])[0], z, 1e-12)
    assert_close(
        fitted("whittaker", [x], lam=lam).transform([x])[0],
        exact_solve(x, np.ones(len(x)), lam),
        1e-12,
    )


@may_not_converge
@pytest.mark.parametrize("name", ["asls", "iasls", "arpls", "imodpoly", "snip", "rubberband"])
def test_a_large_offset_and_slope_change_nothing(raman, name):
    X = np.round(1000 * raman[0] / raman[0].max())
    X += np.random.default_rng(0).integers(0, 256, X.shape) / 256
    step = fitted(name, X)
    lifted = X + 1e11 + 3 * np.arange(X.shape[1])
    assert_close(step.transform(lifted), step.transform(X), 1e-9 if name in REWEIGHTED else 1e-6)


@pytest.mark.parametrize("name", [*ITERATIVE, "snip", "rubberband"])
def test_a_straight_line_is_its_own_baseline(name):
    channels = np.arange(300.0)
    X = np.array([0 * channels, 0 * channels + 0.1, 0.3 - 0.007 * channels, 1e9 + np.pi * channels])
    for parameters in [{}, {"lam": 1e15}] if name in REWEIGHTED else [{}]:
        assert_allclose(fitted(name, X, **parameters).baseline(X), X, rtol=1e-14, atol=1e-14)


@pytest.mark.parametrize("name", ITERATIVE)
def test_spectra_that_do_not_converge_are_counted(raman, name):
    X = np.vstack([np.ones(raman[0].shape[1]), raman[0]])
    step = fitted(name, X, max_iter=1, tol=1e-9)
    with pytest.warns(ot.OvertoneWarning, match="max_iter=1 for 11 of 12 .* sample 1 ") as seen:
        step.transform(X)
    assert len(seen) == 1
    assert_equal(step.iterations(X), [0] + 11 * [1])


@may_not_converge
@pytest.mark.parametrize(
    ("step", "offset"),
    [(AsLS(1e-20), 0), (AirPLS(), 1e13), (BEADS(1e-4, lam_2=1e12, eps=1e-9), 0)],
)
def test_lost_accuracy_is_reported(raman, step, offset):
    X = raman[0] / np.ptp(raman[0], axis=1, keepdims=True) + offset
    with pytest.warns(ot.OvertoneWarning, match="lost accuracy for 11 of 11"):
        assert np.isfinite(step.fit_transform(X)).all()


@may_not_converge
@pytest.mark.parametrize("name", ITERATIVE)
def test_a_spectrum_does_not_feel_its_neighbours(raman, name):
    X = raman[0]
    mixed = np.vstack([X[::-1], 0 * X[:3], 1e30 * X[:2], X])
    step = fitted(name, X)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*lost accuracy")
        assert_equal(step.transform(mixed)[-len(X) :], [step.transform([x])[0] for x in X])


def test_the_first_unusable_value_is_named_at_any_thread_count(raman):
    X = np.tile(raman[0], (20, 1))
    step = AsLS().fit(X)
    X[40:, 3] = np.nan
    with pytest.raises(ValueError, match="sample 40, column 3"):
        step.transform(X)


@may_not_converge
@pytest.mark.parametrize("name", ["modpoly", "imodpoly"])
@pytest.mark.parametrize(
    ("degree", "parameters"), [(0, {}), (2, {}), (5, {"tol": 1e-4}), (9, {"max_iter": 3})]
)
@pytest.mark.parametrize("uneven", [False, True])
def test_polynomial_baselines_match_pybaselines(raman, name, degree, parameters, uneven):
    X, shifts = raman
    axis = 1e7 / (12000 - shifts) if uneven else None
    step = fitted(name, X, degree=degree, wavelengths=axis, **parameters)
    expected, details = oracle(name, X, axis, poly_order=degree, **parameters)
    assert_close(step.baseline(X), expected, 1e-9)
    assert_equal(step.iterations(X), [len(d["tol_history"]) for d in details])


@pytest.mark.parametrize("method", [ModPoly, IModPoly])
def test_a_polynomial_is_its_own_baseline_and_its_degree_is_limited(method):
    X = np.polyval([3, -1, 0, 2, 5], np.linspace(-1, 2, 77))[None]
    assert_equal(method(4).fit_transform(X), 0)
    with pytest.raises(ValueError, match="degree must be below the 4 feature"):
        method(4).fit(X[:, :4])


def test_imodpoly_survives_leaving_out_too_many_channels():
    X = np.random.default_rng(0).normal(size=(200, 6))
    assert np.abs(IModPoly(4).fit_transform(X)).max() < 1e3


@may_not_converge
@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"freq_cutoff": 0.02, "lam_0": 0.01, "lam_1": 0.05, "lam_2": 0.2, "asymmetry": 3},
        {"lam_0": 0.02, "lam_1": 0, "lam_2": 0, "eps": 1e-2, "tol": 1e-4},
        {"max_iter": 2},
    ],
)
def test_beads_matches_pybaselines(raman, parameters):
    X = 10 * raman[0] / raman[0].max()
    step = BEADS(**parameters).fit(X)
    theirs = {key: value for key, value in parameters.items() if key != "eps"}
    expected, details = oracle("beads", X, eps_0=step.eps, eps_1=step.eps, **theirs)
    # The oracle does not refine its solves, and keeps about five digits.
    assert_close(step.baseline(X), expected, 1e-4)
    assert_close(step.peaks(X), [d["signal"] for d in details], 1e-4)
    assert_equal(step.iterations(X), [len(d["tol_history"]) - 1 for d in details])


def test_beads_keeps_its_digits_on_counts(raman):
    """The method is symmetric, while the rounding errors of its solves are not."""
    X = 1e4 * raman[0] / raman[0].max()
    step = BEADS(lam_0=1e3, lam_1=1e3, lam_2=1e3).fit(X)
    assert_close(step.baseline(X[:, ::-1])[:, ::-1], step.baseline(X), 2e-5)


@pytest.mark.parametrize("decreasing", [True, False])
@pytest.mark.parametrize("reach", [1, 2, 40, 340])
def test_snip_matches_pybaselines(raman, reach, decreasing):
    X, _ = raman
    ours = SNIP(reach, decreasing=decreasing).fit(X).baseline(X)
    assert_close(ours, oracle("snip", X, max_half_window=reach, decreasing=decreasing)[0], 1e-12)
    assert (ours <= X).all()


def test_snip_on_the_scale_of_counts(raman):
    X = raman[0] - raman[0].min() + 5
    clipped, _ = oracle(
        "snip", np.log1p(np.log1p(np.sqrt(X + 1))), max_half_window=40, decreasing=True
    )
    step = SNIP(lls=True).fit(X)
    assert_close(step.baseline(X), np.expm1(np.expm1(clipped)) ** 2 - 1, 1e-11)
    assert (step.transform(X) >= 0).all()
    X[2, 7] = -1.5
    with pytest.raises(ValueError, match=r"lls .* -1\.5 at sample 2, column 7"):
        step.transform(X)


@pytest.mark.parametrize(
    ("half", "smooth"), [(50, None), (1, None), (8, 0), (31, 64), (400, 3), (3, 681)]
)
def test_rolling_ball_matches_pybaselines(raman, half, smooth):
    X, _ = raman
    expected, _ = oracle("rolling_ball", X, half_window=half, smooth_half_window=smooth)
    assert_close(RollingBall(half, smooth_half_window=smooth).fit(X).baseline(X), expected, 1e-12)


@pytest.mark.parametrize(
    ("step", "name"),
    [
        (SNIP(50), "max_half_window"),
        (RollingBall(101), "half_window"),
        (RollingBall(5, smooth_half_window=101), "smooth_half_window"),
    ],
)
def test_a_window_longer_than_the_spectrum_is_refused(tecator, step, name):
    with pytest.raises(ValueError, match=f": {name} must be at most"):
        step.fit(tecator.X)


_EVERY_KERNEL = """
import sys, warnings, numpy as np, overtone as ot
warnings.simplefilter("ignore")
X = np.load(sys.argv[1])
np.save(sys.argv[2], [ot.create("pp_" + name).fit_transform(X) for name in sys.argv[3:]])
"""


@may_not_converge
@pytest.mark.parametrize("instruction_set", ["portable", "avx2"])
@pytest.mark.parametrize("channels", [None, 5, 12, 30])
def test_instruction_sets_agree(raman, tmp_path, instruction_set, channels):
    X = 10 * raman[0] / raman[0].max()
    names = [*ITERATIVE, "snip", "rolling_ball", "whittaker"]
    if channels:
        # So few leave airPLS with a line through two of them.
        X, names = X.ravel()[: 240 * channels].reshape(-1, channels), ["airpls"]
    np.save(tmp_path / "in.npy", X)
    run = subprocess.run(
        [sys.executable, "-c", _EVERY_KERNEL, tmp_path / "in.npy", tmp_path / "out.npy", *names],
        env=os.environ | {"OVERTONE_INSTRUCTION_SET": instruction_set},
        capture_output=True,
        text=True,
        check=False,
    )
    if "this processor must have it" in run.stderr:
        pytest.skip("this processor lacks the instruction set")
    assert run.returncode == 0, run.stderr
    for name, theirs in zip(names, np.load(tmp_path / "out.npy"), strict=True):
        assert_close(fitted(name, X).transform(X), theirs, 1e-8 if name == "beads" else 1e-11)
