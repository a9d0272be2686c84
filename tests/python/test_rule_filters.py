"""The filters with fixed rules on spectra, and those on the response."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal
from scipy import stats

import overtone as ot
from overtone.outliers import IQRFilter, MADFilter, PercentileFilter, QualityFilter, ZScoreFilter

every_y_filter = pytest.mark.parametrize(
    "cls", [IQRFilter, ZScoreFilter, MADFilter, PercentileFilter]
)


def blank(y):
    return np.full((len(y), 1), np.nan)


def limits(fitted):
    return np.array([fitted.lower_limit_, fitted.upper_limit_])


def failed(spectrum, **rules):
    X = np.array([spectrum], float)
    fitted = QualityFilter(**rules).fit(X)
    names = [name for name, bad in zip(fitted.rules_, fitted.failures(X)[0], strict=True) if bad]
    assert fitted.statistic(X) == [len(names)]
    assert fitted.mask(X) == fitted.fit_mask(X) == [not names]
    return names


@pytest.mark.parametrize(
    ("count", "value", "rules", "expected"),
    [
        (10, np.nan, {}, []),
        (11, np.nan, {}, ["max_nan_ratio"]),
        (1, np.nan, {"max_nan_ratio": 0}, ["max_nan_ratio"]),
        (100, np.nan, {}, ["max_nan_ratio", "min_variance"]),
        (50, 0, {}, []),
        (51, -0.0, {}, ["max_zero_ratio"]),
        (100, 0, {}, ["max_zero_ratio", "min_variance"]),
        (100, 0.1, {}, ["min_variance"]),
        (1, -np.inf, {}, ["check_inf"]),
        (1, np.inf, {"check_inf": False}, []),
        (1, np.inf, {"max_value": 9}, ["check_inf", "max_value"]),
        (9, 1e308, {}, []),
        (1, 9, {"max_value": 9, "min_value": 1}, []),
        (1, 1, {"max_value": 9, "min_value": 1}, []),
        (1, 9.001, {"max_value": 9, "min_value": 1}, ["max_value"]),
        (1, 0.999, {"max_value": 9, "min_value": 1}, ["min_value"]),
        (1, np.nan, {"max_value": 9, "min_value": 1}, []),
    ],
)
def test_quality_names_the_rules_that_fail(count, value, rules, expected, tecator):
    spectrum = tecator.X[0].copy()
    spectrum[:count] = value
    assert failed(spectrum, **rules) == failed(spectrum[::-1], **rules) == expected


def test_quality_variance_leaves_out_missing_values(tecator):
    X = np.where(np.random.default_rng(0).random((215, 100)) < 0.01, np.nan, tecator.X)
    variances = np.nanvar(X, axis=1)
    for limit in np.quantile(variances, [0.1, 0.3, 0.9]):
        assert_equal(QualityFilter(min_variance=limit).fit_mask(X), variances >= limit)
    assert failed([1, 3, np.nan], max_nan_ratio=1, min_variance=1) == []
    with pytest.raises(ValueError, match="min_value must be at most max_value"):
        QualityFilter(min_value=2, max_value=1).fit(X)


def test_response_limits_and_statistics(tecator):
    y = tecator.reference("fat")
    X = blank(y)
    low, high = np.percentile(y, [25, 75])
    mad = stats.median_abs_deviation(y, scale="normal")
    first, last = np.percentile(y, [5, 90])
    sides = np.array([-1, 1])
    cases = {
        IQRFilter(0.5): (
            [low, high] + 0.5 * sides * stats.iqr(y),
            np.abs(y - y.clip(low, high)) / stats.iqr(y),
        ),
        ZScoreFilter(2): (y.mean() + 2 * sides * y.std(), np.abs(stats.zscore(y))),
        MADFilter(2): (np.median(y) + 2 * sides * mad, np.abs(y - np.median(y)) / mad),
        PercentileFilter(5, upper=90): ([first, last], np.abs(y - y.clip(first, last))),
    }
    for method, (ends, statistic) in cases.items():
        assert_equal(method.fit_mask(X, y), (y >= ends[0]) & (y <= ends[1]))
        assert_allclose(limits(method), ends, rtol=1e-12)
        assert_allclose(method.statistic(X, y), statistic, atol=1e-12)


@pytest.mark.parametrize(
    ("cls", "share"),
    [(IQRFilter, 0.007), (ZScoreFilter, 0.0027), (MADFilter, 0.00047), (PercentileFilter, 0.02)],
)
def test_share_of_normal_values_rejected_by_default(cls, share):
    y = np.random.default_rng(0).normal(size=400_000)
    assert_allclose(1 - cls().fit_mask(blank(y), y).mean(), share, rtol=0.15)


@pytest.mark.parametrize("size", [2, 3, 5, 17, 255, 256, 257, 5000, 70_000])
def test_percentiles_of_any_order_and_with_ties(size):
    random = np.random.default_rng(size)
    ramp = np.arange(size, dtype=float)
    patterns = [ramp, -ramp, np.abs(ramp - size / 3), ramp % 2, ramp % 70, random.permutation(ramp)]
    y = np.column_stack(patterns)
    for ends in (0, 100), (1, 99), (25, 75), (10, 60.5):
        fitted = PercentileFilter(ends[0], upper=ends[1]).fit(blank(y), y)
        assert_allclose(limits(fitted), np.percentile(y, ends, axis=0), rtol=1e-12)
    assert PercentileFilter(0, upper=100).fit_mask(blank(y), y).all()


@every_y_filter
def test_missing_responses_are_left_out_and_rejected(cls, tecator):
    y = tecator.reference("protein").copy()
    y[:4] = np.nan, np.inf, -np.inf, 1e300
    fitted = cls().fit(tecator.X, y)
    assert_equal(limits(fitted), limits(cls().fit(tecator.X[4:], y[4:])))
    assert not fitted.mask(tecator.X, y)[:4].any()
    assert np.isposinf(fitted.statistic(tecator.X, y)[:4]).all()
    assert fitted.mask(tecator.X[:2], limits(fitted)).all()
    with pytest.raises(ValueError, match="only missing values in column 0"):
        cls().fit(tecator.X[:4], y[:4])


@every_y_filter
def test_a_sample_must_pass_for_every_response(cls):
    y = np.random.default_rng(0).standard_t(2, (300, 3)) * [1, 10, 100]
    X = blank(y)
    fitted = cls()
    assert_equal(fitted.fit_mask(X, y), np.all([cls().fit_mask(X, one) for one in y.T], axis=0))
    assert fitted.statistic(X, y).shape == (300, 3)
    with pytest.raises(ValueError, match="y has 2 columns, but the filter was fitted on 3"):
        fitted.mask(X, y[:, :2])


@every_y_filter
@pytest.mark.parametrize("y", [[0.0] * 30, [0.1 + 0.2, 0.3] * 15, [0.1] * 5000])
def test_a_response_without_spread_keeps_everything(cls, y):
    with pytest.warns(ot.OvertoneWarning, match="spread of y is zero in column 0"):
        fitted = cls().fit(blank(y), y)
    new = [0.3, -1e9, np.nan]
    assert_equal(fitted.mask(blank(new), new), [True, True, False])
    assert_equal(fitted.statistic(blank(new), new), [0, 0, np.inf])


def test_moving_an_outlier_further_leaves_the_mad_limits(tecator):
    y = tecator.reference("fat").copy()
    found = []
    for y[0] in 300, 3e6:
        found.append(limits(MADFilter().fit(tecator.X, y)))
    assert_equal(*found)


def test_percentiles_must_be_in_order(meat):
    with pytest.raises(ValueError, match="lower must be below upper; got 60 and 40"):
        PercentileFilter(60, upper=40).fit(*meat[:2])
