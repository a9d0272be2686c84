import numpy as np
import pytest
from chemotools.physics import IntensityConversion
from numpy.testing import assert_allclose

import overtone as ot
from overtone import preprocess as pp


@pytest.fixture(scope="module")
def reflectance(tecator):
    return 10 ** (2 - tecator.X)


@pytest.mark.parametrize(("percent", "whole"), [(False, 1), (True, 100)])
def test_absorbance_and_back(percent, whole, reflectance):
    absorbance = pp.ToAbsorbance(percent).fit_transform(whole * reflectance)
    assert_allclose(absorbance, -np.log10(reflectance), rtol=1e-15, atol=3e-16)
    back = pp.FromAbsorbance(percent).fit_transform(absorbance)
    assert_allclose(back, whole * 10**-absorbance, rtol=1e-14)


@pytest.mark.parametrize(("percent", "whole"), [(False, 1), (True, 100)])
def test_kubelka_munk_and_back(percent, whole, reflectance):
    step = pp.KubelkaMunk(percent)
    out = step.fit_transform(whole * reflectance)
    oracle = IntensityConversion("reflectance", "kubelka_munk")
    assert_allclose(out, oracle.fit_transform(reflectance), rtol=1e-13)
    assert_allclose(step.inverse_transform(out), whole * reflectance, rtol=1e-13)


@pytest.mark.parametrize("cls", [pp.ToAbsorbance, pp.KubelkaMunk])
@pytest.mark.parametrize("bad", [0, -0.02])
def test_value_that_is_not_positive_is_named(cls, bad, reflectance, tecator):
    X = reflectance.copy()
    X[[17, 30], [42, 5]] = bad
    with pytest.raises(
        ValueError, match=f"has {bad} at sample 17, column 42 .*wavelength 934.*clip"
    ):
        cls(wavelengths=tecator.wavelengths).fit_transform(X)
    with pytest.raises(ValueError, match=r"column 42 \(counting from 0\), but"):
        cls().fit_transform(X)
    clipped = cls(clip=True, eps=1e-3).fit_transform(X)
    assert_allclose(clipped, cls().fit_transform(X.clip(1e-3)), rtol=1e-15)


def test_reflectance_above_one():
    with pytest.warns(ot.OvertoneWarning, match="1 of 2 spectra have a reflectance above 1"):
        assert pp.KubelkaMunk().fit_transform([[0.5], [2]]).tolist() == [[0.25], [0.25]]
    assert pp.KubelkaMunk(clip=True).fit_transform([[2]]) == 0


def test_results_that_do_not_exist_are_refused():
    with pytest.raises(ValueError, match="-400 at sample 0, column 1"):
        pp.FromAbsorbance().fit_transform([[1, -400]])
    with pytest.raises(ValueError, match="never negative"):
        pp.KubelkaMunk().fit([[0.5]]).inverse_transform([[-1]])
    with pytest.raises(ValueError, match="base cannot be 1"):
        pp.Log(1).fit([[2]])


def test_percent_and_fraction(reflectance):
    percent = pp.FractionToPercent().fit_transform(reflectance)
    assert_allclose(percent, 100 * reflectance, rtol=0)
    assert_allclose(pp.PercentToFraction().fit_transform(percent), percent / 100, rtol=3e-16)


@pytest.mark.parametrize("base", [np.e, 10, 0.5])
def test_logarithm_and_back(base, tecator):
    step = pp.Log(base, offset=0.5)
    out = step.fit_transform(tecator.X)
    assert_allclose(out, np.log(tecator.X + 0.5) / np.log(base), rtol=2e-15)
    assert_allclose(step.inverse_transform(out), tecator.X, rtol=1e-14)


def test_offset_of_the_logarithm_is_fixed_when_fitting(meat):
    X, X_test = meat[0] - 3, meat[2] - 3.5
    step = pp.Log(min_value=1e-3).fit(X)
    assert step.offset_ == 1e-3 - X.min()
    with pytest.warns(ot.OvertoneWarning, match="values below"):
        out = step.transform(X_test)
    assert_allclose(out, np.log((X_test + step.offset_).clip(1e-3)), rtol=1e-14)
    with pytest.warns(ot.OvertoneWarning, match="values below 1e-08"):
        out = pp.Log(auto_offset=False).fit_transform(X)
    assert_allclose(out, np.log(X.clip(1e-8)), rtol=1e-14)


@pytest.mark.parametrize("shift", [0, -3.3, -1e10])
def test_log_reports_new_spectra_that_it_clips(tecator, shift):
    step = ot.preprocess.Log().fit(tecator.X + shift)
    new = tecator.X + shift
    step.transform(new)
    new[[3, 8], 5] = shift - 1
    with pytest.warns(ot.OvertoneWarning, match="2 of 215 spectra have values below"):
        assert_allclose(step.transform(new)[[3, 8], 5], np.log(1e-8))
