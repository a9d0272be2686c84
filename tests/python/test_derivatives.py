import itertools

import numpy as np
import pytest
from chemotools.derivative import NorrisWilliams
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import ndimage

from overtone import preprocess as pp

DERIVATIVES = [
    (pp.FirstDerivative, {}, 1),
    (pp.SecondDerivative, {}, 2),
    (pp.Difference, {"order": 2}, 2),
    (pp.Difference, {"order": 3}, 3),
    (pp.NorrisWilliams, {}, 1),
    (pp.NorrisWilliams, {"deriv": 2}, 2),
    (pp.Gaussian, {"order": 1, "sigma": 1.5, "truncate": 8}, 1),
    (pp.Gaussian, {"order": 2, "sigma": 1.5, "truncate": 8}, 2),
]


@pytest.mark.parametrize("width", [2, 3, 4, 5, 6, 11, 66, 100])
@pytest.mark.parametrize("edge_order", [1, 2])
def test_central_differences_match_numpy(width, edge_order, tecator):
    X = tecator.X[:4, : max(width, edge_order + 1)]
    for cls, times in (pp.FirstDerivative, 1), (pp.SecondDerivative, 2):
        expected = X
        for _ in range(times):
            expected = np.gradient(expected, -0.3, axis=1, edge_order=edge_order)
        assert_allclose(cls(-0.3, edge_order=edge_order).fit_transform(X), expected, atol=1e-12)


@pytest.mark.parametrize("order", [1, 2, 3, 6])
def test_forward_differences_match_numpy(order, tecator):
    out = pp.Difference(order, delta=2).fit_transform(tecator.X)
    assert_allclose(out, np.diff(tecator.X, order) / 2**order, atol=1e-14)


@pytest.mark.parametrize(("segment", "gap"), [(5, 5), (3, 1), (11, 2), (7, 60)])
def test_norris_williams_is_the_gap_difference_of_averages(segment, gap, tecator):
    X = tecator.X[:4]
    reach = gap + segment // 2
    padded = np.pad(X, [(0, 0), (reach, reach)], mode="edge")
    m = ndimage.uniform_filter1d(padded, segment)
    before, at, after = (m[:, reach + k * gap :][:, :100] for k in (-1, 0, 1))
    for deriv, expected in (1, (after - before) / 2 / gap), (2, (after - 2 * at + before) / gap**2):
        step = pp.NorrisWilliams(segment, gap=gap, deriv=deriv)
        assert_allclose(step.fit_transform(X), expected, atol=1e-13)


@pytest.mark.parametrize(("deriv", "factor"), [(1, 10 / 11), (2, 25 / 11)])
def test_norris_williams_matches_chemotools_away_from_the_ends(deriv, factor, tecator):
    theirs = NorrisWilliams(5, gap_size=11, deriv=deriv).fit_transform(tecator.X)
    ours = pp.NorrisWilliams(deriv=deriv).fit_transform(tecator.X)
    assert_allclose(factor * ours[:, 7:-7], theirs[:, 7:-7], atol=1e-13)


@given(
    st.floats(0.3, 9),
    st.integers(0, 2),
    st.floats(2, 5),
    st.sampled_from(["nearest", "reflect", "mirror", "constant"]),
)
def test_gaussian_matches_scipy(tecator, sigma, order, truncate, mode):
    X, options = tecator.X[:3], {"order": order, "truncate": truncate, "mode": mode}
    expected = ndimage.gaussian_filter1d(X, sigma, **options)
    assert_allclose(pp.Gaussian(sigma, **options).fit_transform(X), expected, atol=1e-12)


def test_kernel_bank_matches_scipy(public):
    X = public("raman_tablets.csv.gz").X[:3]
    alphas, scales, sizes = (0, 0.5, 1, 2), (1, 2.5), (15, 31)
    expected = []
    for alpha, scale, size in itertools.product(alphas, scales, sizes):
        t = scale * (np.arange(size) - size // 2)
        h = np.exp(-(t**2) / 32) * (np.sign(t) * np.abs(t) ** alpha if alpha else 1)
        expected.append(ndimage.convolve1d(X, h / np.abs(h).sum(), mode="nearest"))
    out = pp.FCK(alphas, scales=scales, kernel_sizes=sizes, sigma=4).fit_transform(X)
    assert_allclose(out, np.hstack(expected), atol=1e-13 * np.abs(X).max())


@pytest.mark.parametrize(("cls", "parameters", "order"), DERIVATIVES)
@pytest.mark.parametrize("step", [2, -2, -3.857])
def test_derivative_takes_size_and_sign_from_the_axis(cls, parameters, order, step):
    axis = 4000 + step * np.arange(60)
    X = [(axis - 4010) ** order / np.prod(range(1, order + 1))]
    assert_allclose(cls(**parameters).fit_transform(X, wavelengths=axis)[0, 12:-12], 1, 1e-8)
    rounded = cls(**parameters, wavelengths=axis.round(1)).fit_transform(X)
    assert_allclose(rounded[0, 12:-12], 1, 2e-3)


@pytest.mark.parametrize(("cls", "parameters", "order"), DERIVATIVES)
def test_uneven_axis_asks_for_resampling(cls, parameters, order, tecator):
    axis = 1e7 / tecator.wavelengths
    with pytest.raises(ValueError, match=r"unevenly spaced.*pp_resampler"):
        cls(**parameters, wavelengths=axis).fit(tecator.X)
    assert cls(**parameters, wavelengths=axis, delta=-3).fit(tecator.X).delta_ == -3


def test_smoothing_takes_any_axis(tecator):
    pp.Gaussian(wavelengths=1e7 / tecator.wavelengths).fit(tecator.X)


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (pp.NorrisWilliams(4), "segment must be odd"),
        (pp.NorrisWilliams(101), "segment .* the 100 feature"),
        (pp.NorrisWilliams(gap=100), "gap must be below the 100"),
        (pp.Gaussian(13), "sigma of 13 .* window of 105"),
        (pp.Gaussian(0.1, order=1), "sigma of 0.1 .* no derivative"),
        (pp.Difference(100), "order must be below the 100"),
        (pp.FirstDerivative(0), "delta cannot be zero"),
        (pp.FCK(kernel_sizes=[14]), "kernel_sizes must be odd"),
        (pp.FCK(kernel_sizes=[1]), "kernel size of 1"),
        (pp.FCK(np.ones(1000), scales=np.ones(1000)), "too large a bank"),
    ],
)
def test_bad_filter_is_refused(step, message, tecator):
    with pytest.raises(ValueError, match=message):
        step.fit(tecator.X)
