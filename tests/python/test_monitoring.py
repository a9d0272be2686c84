"""A finished model against new reference values, and as coefficients for a spreadsheet."""

import csv
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_equal
from scipy import stats
from statsmodels.stats.diagnostic import breaks_cusumolsresid

import overtone as ot


@pytest.fixture(scope="module")
def model(distinct_meat):
    X, y = distinct_meat
    return ot.calibrate(X[:130], y[:130], target="fat", linear_only=True)


@pytest.fixture(scope="module")
def new(distinct_meat):
    return distinct_meat[0][130:], distinct_meat[1][130:]


def test_the_tests_are_the_textbook_ones(model, new):
    result, y = model.validate(*new), new[1]
    predicted, n = model.predict(new[0]), len(y)
    errors, line, checks = predicted - y, stats.linregress(predicted, y), result.checks
    assert checks["bias"].value == pytest.approx(errors.mean())
    assert checks["bias"].p_value == pytest.approx(stats.ttest_1samp(errors, 0).pvalue)
    assert checks["slope"].value == pytest.approx(line.slope)
    t = abs(line.slope - 1) / line.stderr
    assert checks["slope"].p_value == pytest.approx(2 * stats.t.sf(t, n - 2))
    for name, variance, freedom in (
        ("rmsep", np.mean(errors**2), n),
        ("sep", errors.var(ddof=1), n - 1),
    ):
        assert checks[name].value ** 2 == pytest.approx(variance)
        ratio = variance / model.expected_rmse**2
        assert checks[name].p_value == pytest.approx(stats.f.sf(ratio, freedom, 130))
    residuals = y - line.intercept - line.slope * predicted
    assert checks["drift"].p_value == pytest.approx(breaks_cusumolsresid(residuals, 2)[1])
    flagged = (~result.assessment.in_domain).sum()
    chance = stats.betabinom.sf(flagged - 1, n, 131 * 0.05, 131 * 0.95)
    assert checks["flagged"].p_value == pytest.approx(chance)
    trend = pd.Series(np.r_[0, errors]).ewm(alpha=0.2, adjust=False).mean()[1:]
    assert_allclose(result.charts.trend, trend)
    limit = 3 * model.expected_rmse * np.sqrt(0.2 / 1.8 * (1 - 0.8 ** (2 * np.arange(1, n + 1))))
    assert_allclose(result.charts.trend_limit, limit)
    assert (result.passed, result.notes) == (True, [])


def test_a_sound_model_is_seldom_failed(mixtures):
    failures = []
    for seed in range(12):
        X, y = mixtures(900, 30, seed)
        model = ot.calibrate(X[:100], y[:100], linear_only=True, preprocess="none")
        failures += [
            not model.validate(X[k : k + 40], y[k : k + 40]).passed for k in range(100, 900, 40)
        ]
    assert np.mean(failures) < 0.08


def test_each_fault_fails_its_check(model, new):
    X, y = new
    size, noise = model.expected_rmse, np.random.default_rng(0).normal(size=len(y))
    assert model.validate(X, y + 0.7 * size).failed == ["bias"]
    assert "slope" in model.validate(X, y + 0.15 * (y - y.mean())).failed
    assert {"rmsep", "sep", "coverage"} <= {*model.validate(X, y + 2 * size * noise).failed}
    assert "flagged" in model.validate(X + 0.05 * np.sin(np.arange(100)), y).failed
    assert model.validate(X, y, max_rmsep=size / 2).failed == ["max_rmsep"]


def test_drift_shows_only_in_the_order_of_time(model, new):
    X, y = new
    days = np.random.default_rng(1).permutation(len(y))
    drifted = y + model.expected_rmse * np.where(days < 30, 1, -1)
    assert model.validate(X, drifted).checks["drift"].passed
    dates = np.datetime64("2026-01-01") + days.astype("timedelta64[D]")
    for time in days, dates, dates.astype(str), pd.Series(dates).dt.tz_localize("CET"):
        result = model.validate(X, drifted, time=time)
        assert "drift" in result.failed
        assert_equal(result.charts.rows, days.argsort())
        assert abs(result.charts.change - 30) <= 2


def test_replicates_are_no_more_evidence(model, new):
    X, y = new
    once = model.validate(X, y + 0.5).checks
    groups = np.arange(len(y)).repeat(4)
    often = model.validate(X[groups], y[groups] + 0.5, groups=groups).checks
    for name in set(once) - {"sep"}:
        assert often[name].p_value == pytest.approx(once[name].p_value)


def test_calibration_samples_are_pointed_out(model, distinct_meat):
    X, y = distinct_meat
    assert "130 of the 140 samples" in model.validate(X[:140], y[:140]).notes[0]


def test_a_transferred_model_is_held_to_its_own_error(model, new):
    X, y = new
    moved = model.transfer(X[:20], 1.02 * X[:20] + 0.1)
    result = moved.validate(1.02 * X[20:] + 0.1, y[20:])
    assert (result.passed, result.checks["rmsep"].expected) == (True, moved.expected_rmse)


@pytest.mark.parametrize(
    ("count", "options", "cause"),
    [
        (4, {}, "at least 5 samples"),
        (6, {"groups": [1, 1, 2, 2, 3, 3]}, "at least 5 groups"),
        (6, {"time": ["1/2/2026"] * 6}, "time must hold"),
        (6, {"time": [1, 2, np.nan, 4, 5, 6]}, "time is missing at sample 2"),
        (6, {"time": [1, 2]}, "time has 2 samples"),
        (6, {"alpha": 1}, "alpha must be"),
        (6, {"max_rmsep": 0}, "max_rmsep must be"),
    ],
)
def test_bad_input_is_named(model, new, count, options, cause):
    with pytest.raises(ValueError, match=cause):
        model.validate(new[0][:count], new[1][:count], **options)


def spreadsheet_value(formula, rows):
    def cells(first, row):
        return np.array(rows[int(row) - 1][ord(first) - ord("A") :], float)

    code = re.sub(r"\$?([A-Z])\$?(\d):\$?CX\$?\d", r"cells('\1',\2)", formula[1:].replace(";", ","))
    functions = {"SUMPRODUCT": np.dot, "AVERAGE": np.mean, "STDEV": lambda x: x.std(ddof=1)}
    return eval(code.replace("$B$2", rows[1][1]), functions | {"cells": cells})


@pytest.mark.parametrize(("separator", "decimal"), [",.", ";,"])
def test_the_exported_formula_gives_the_predictions(model, new, tmp_path, separator, decimal):
    formula = model.export(tmp_path / "a.csv", decimal=decimal)
    lines = csv.reader((tmp_path / "a.csv").read_text().splitlines(), delimiter=separator)
    rows = [[cell.replace(decimal, ".") for cell in line] for line in lines]
    assert spreadsheet_value(formula, rows) == pytest.approx(float(rows[3][1]), abs=1e-8)
    values = [spreadsheet_value(formula, [*rows[:3], ["", "", *x]]) for x in new[0]]
    assert_allclose(values, model.predict(new[0]), atol=1e-8)


@pytest.mark.parametrize(
    ("options", "cause"),
    [({}, "non-linear"), ({"linear_only": True, "preprocess": "msc"}, "'msc'")],
)
def test_what_no_formula_applies_is_not_exported(meat, tmp_path, options, cause):
    with pytest.raises(ValueError, match=cause):
        ot.calibrate(*meat[:2], **options).export(tmp_path / "a.csv")
    assert not list(tmp_path.iterdir())
