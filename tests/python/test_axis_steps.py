"""Resampling and detector joins."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal
from scipy.interpolate import CubicSpline, interp1d

import overtone as ot
from overtone.preprocess import FirstDerivative, Resample, Resampler, Splice

AXIS = np.arange(850.0, 1050, 2)
UNEVEN = 1e7 / AXIS[::-1]
METHODS = ["linear", "nearest", "cubic"]


def interpolated(method, axis, X, target):
    if method == "cubic":
        return CubicSpline(axis, X, axis=1)(target)
    return interp1d(axis, X, method, fill_value="extrapolate")(target)


@pytest.mark.parametrize("points", [2, 37, 100, 333])
def test_resample_matches_numpy(points, tecator):
    X = tecator.X[:4]
    expected = [np.interp(np.linspace(0, 99, points), np.arange(100), x) for x in X]
    assert_allclose(Resample(points).fit_transform(X), expected, rtol=1e-14 * (points != 100))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("width", [2, 3, 4, 5, 100])
@pytest.mark.parametrize("source_way", [1, -1])
@pytest.mark.parametrize("target_way", [1, -1])
def test_resampler_matches_scipy_and_folds(method, width, source_way, target_way, tecator):
    X, axis = tecator.X[:4, :width], UNEVEN[:width]
    target = np.linspace(axis[0] - 30, axis[-1] + 20, 61)[::target_way]
    step = Resampler(target, source_axis=axis[::source_way], method=method, outside="extrapolate")
    out = step.fit_transform(X[:, ::source_way])
    assert_allclose(out, interpolated(method, axis, X, target), rtol=1e-11)
    assert_allclose(X[:, ::source_way] @ step.fold(np.sin(target))[0], out @ np.sin(target), 1e-9)


@pytest.mark.parametrize("method", METHODS)
def test_targets_beyond_the_ends(method, tecator):
    X, target = tecator.X[:4], np.array([840, 850, 901, 1048, 1049])
    options = {"wavelengths": AXIS, "method": method}
    with pytest.raises(ValueError, match=r"target_axis has 840, outside .* 850 to 1048"):
        Resampler(target, **options).fit(X)
    expected = interpolated(method, AXIS, X, target.clip(850, 1048))
    assert_allclose(Resampler(target, outside="hold", **options).fit_transform(X), expected)
    expected[:, [0, -1]] = -7
    step = Resampler(target, outside="fill", fill_value=-7, **options)
    assert_allclose(step.fit_transform(X), expected)
    coefficients, intercept = step.fold(np.arange(5.0))
    assert_allclose(X @ coefficients + intercept, expected @ np.arange(5))


def test_resampler_evens_the_axis_by_default(tecator):
    step = Resampler().fit(tecator.X, wavelengths=UNEVEN)
    assert_allclose(step.target_axis_, np.linspace(UNEVEN[0], UNEVEN[-1], 100), rtol=1e-15)
    slope = FirstDerivative(wavelengths=step.target_axis_).fit_transform(step.transform([UNEVEN]))
    assert_allclose(slope, 1)
    given = Resampler(source_axis=AXIS, wavelengths=UNEVEN)
    with pytest.warns(ot.OvertoneWarning, match="source_axis.*differs from the wavelengths"):
        assert_allclose(given.fit_transform(tecator.X), tecator.X, rtol=1e-13)
    Resampler(source_axis=AXIS, wavelengths=AXIS).fit(tecator.X)


@pytest.mark.parametrize("axis", [AXIS, AXIS[::-1], UNEVEN])
@pytest.mark.parametrize("reference", [None, 0, 2, 3])
def test_steps_on_a_line_are_removed(axis, reference):
    joins = np.sort(axis)[[70, 20, 45]]
    segment = (axis[:, None] > joins).sum(1)
    offsets = np.array([0.3, -0.1, 0.2, 0.7])
    line = 1 + axis / 500
    step = Splice(joins, reference=reference, wavelengths=axis)
    out = step.fit_transform([line + offsets[segment]])
    assert_allclose(out[0], line + offsets[2 if reference is None else reference], rtol=1e-13)
    assert_allclose(np.diff(out[0]) / np.diff(axis), 1 / 500, rtol=1e-9)


def test_splice_continues_the_line_of_the_reference_segment(tecator):
    X = tecator.X[:5]
    out = Splice(901, window=8, wavelengths=AXIS).fit_transform(X)
    slope, offset = np.polyfit(AXIS[26:34], X[:, 26:34].T, 1)
    assert_equal(out[:, 26:], X[:, 26:])
    assert_allclose(out[:, :26], X[:, :26] + (slope * 900 + offset - X[:, 25])[:, None], 1e-12)
    assert_allclose(Splice(boundaries=[26], window=8).fit_transform(X), out, rtol=1e-13)


@pytest.mark.parametrize(
    ("name", "parameters", "message"),
    [
        ("pp_resample", {}, "n_points must be given"),
        ("pp_resampler", {"target_axis": [10, 20]}, "give wavelengths or source_axis"),
        ("pp_resampler", {"source_axis": AXIS[1:]}, "source_axis has 99 values"),
        ("pp_resampler", {"source_axis": AXIS % 1000}, "rise or fall"),
        ("pp_resampler", {"source_axis": AXIS, "target_axis": [900, 900]}, "target_axis must"),
        ("pp_splice", {}, "either joins or boundaries"),
        ("pp_splice", {"joins": 50}, "wavelengths must be given"),
        ("pp_splice", {"joins": 1830, "wavelengths": AXIS}, "1830, which does not lie within"),
        ("pp_splice", {"joins": [900, 901], "wavelengths": AXIS}, "not empty"),
        ("pp_splice", {"boundaries": [97]}, "window is 5, but .* only 3"),
        ("pp_splice", {"boundaries": [50], "reference": 2}, "reference must be below"),
    ],
)
def test_bad_parameter_is_refused(name, parameters, message, tecator):
    with pytest.raises(ValueError, match=message):
        ot.create(name, **parameters).fit(tecator.X)
