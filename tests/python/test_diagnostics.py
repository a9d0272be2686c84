"""DModX, monitoring, the rules for component counts, and the permutation test."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal
from scipy import stats
from sklearn.model_selection import LeaveOneGroupOut, LeaveOneOut, cross_val_predict

import overtone as ot
from model_oracles import agree, sklearn_pls
from overtone.diagnostics import PRESS, DModX, Monitoring, OneStandardErrorRule, PermutationTest


def residuals(pls, X):
    return X - pls.inverse_transform(pls.transform(X))


def test_dmodx(meat):
    X, y, new, _ = meat
    pls = sklearn_pls(4).fit(X, y)
    absolute = np.sqrt((residuals(pls, new) ** 2).sum(1) / 96)
    pooled = np.sqrt((residuals(pls, X) ** 2).sum() / (167 * 96))
    model = DModX(4, limit="parametric").fit(X, y)
    agree(model.statistic(new), absolute / pooled)
    assert_allclose(model.limit_, np.sqrt(stats.f.ppf(0.95, 96, 167 * 96)))
    agree(DModX(4, normalize=False).fit(X, y).statistic(new), absolute)


def test_textbook_limits(meat):
    X, y, new, _ = meat
    model = Monitoring(4, confidence=0.99, limit="parametric").fit(X, y)
    assert_allclose(model.t2_limit_, 4 * (172**2 - 1) / (172 * 168) * stats.f.ppf(0.99, 4, 168))
    assert_allclose(model.t2_training_limit_, 171**2 / 172 * stats.beta.ppf(0.99, 2, 167 / 2))
    values = np.linalg.eigvalsh(np.cov(residuals(sklearn_pls(4).fit(X, y), X).T))
    one, two, three = (np.sum(values**k) for k in (1, 2, 3))
    h = 1 - 2 * one * three / (3 * two**2)
    inner = 1 + stats.norm.ppf(0.99) * h * np.sqrt(2 * two) / one + two * h * (h - 1) / one**2
    assert_allclose(model.q_limit_, one * inner ** (1 / h))
    charts = np.column_stack([model.hotelling_t2(new), model.q_residuals(new)])
    assert_equal(model.alarms(new), charts > [model.t2_limit_, model.q_limit_])
    assert_equal(model.mask(new), ~model.alarms(new).any(1))
    empirical = Monitoring(4, limit="percentile").fit(X, y)
    assert_allclose(empirical.q_limit_, np.quantile(model.q_residuals(X), 0.95))


def test_false_alarms_match_the_level(mixtures):
    rates = []
    for seed in range(20):
        X, y = mixtures(1080, seed=seed)
        charts, dmodx = (method(6).fit(X[:80], y[:80]) for method in (Monitoring, DModX))
        rates.append([*charts.alarms(X[80:]).mean(0), 1 - dmodx.mask(X[80:]).mean()])
    assert_allclose(np.mean(rates, 0), 0.05, atol=0.025)


def test_exact_press(meats):
    X, Y, groups = meats[0][:60], meats[1][:60], np.arange(60) // 4
    for cv, given in (LeaveOneOut(), {}), (LeaveOneGroupOut(), {"groups": groups}):
        held_out = [cross_val_predict(sklearn_pls(a), X, Y, cv=cv, **given) for a in (1, 3, 6)]
        model = PRESS(6, method="exact").fit(X, Y, **given)
        assert_allclose(
            model.press_[[1, 3, 6]], ((np.array(held_out) - Y) ** 2).sum((1, 2)), rtol=1e-7
        )
        assert model.n_components_ == model.press_.argmin()


def test_leverage_correction(meat):
    X, y = meat[0][:, ::20], meat[1]
    model = PRESS(5).fit(X, y)
    assert_allclose(model.press_[[0, 5]], PRESS(5, method="exact").fit(X, y).press_[[0, 5]])
    pls = sklearn_pls(3).fit(X, y)
    leverage = 1 / 172 + (pls.x_scores_**2 / (pls.x_scores_**2).sum(0)).sum(1)
    assert_allclose(model.press_[3], np.sum(((y - pls.predict(X)) / (1 - leverage)) ** 2))


def test_one_standard_error_rule(meat):
    X, y, folds = meat[0], meat[1], np.arange(172) * 5 // 172
    errors = [
        cross_val_predict(sklearn_pls(a), X, y, cv=LeaveOneGroupOut(), groups=folds) - y
        for a in range(1, 17)
    ]
    table = np.array([[np.sqrt(np.mean(own[folds == k] ** 2)) for own in errors] for k in range(5)])
    model = OneStandardErrorRule(16).fit(X, y, folds=folds)
    agree(model.fold_rmse_[:, 1:], table, 1e-6)
    means = table.mean(0)
    bound = means.min() + stats.sem(table[:, means.argmin()])
    assert model.n_components_ == 1 + np.argmax(means <= bound) < model.best_components_


def test_noise_is_best_left_to_the_mean(mixtures):
    X, noise = mixtures(60)[0], np.random.default_rng(1).normal(size=60)
    for method in OneStandardErrorRule(), PRESS(method="exact"):
        with pytest.warns(ot.OvertoneWarning, match="the mean does best"):
            assert method.fit(X, noise).n_components_ == 0


def test_given_folds_may_not_part_a_group(meat):
    with pytest.raises(ValueError, match="folds parts samples 0 and 1"):
        OneStandardErrorRule().fit(*meat[:2], groups=np.arange(172) // 2, folds=np.arange(172) % 3)


def test_permutation_test_finds_a_real_relation(meat):
    X, y, folds = meat[0], meat[1], np.arange(172) % 4
    model = PermutationTest(5, n_permutations=199).fit(X, y, folds=folds)
    held_out = cross_val_predict(sklearn_pls(5), X, y, cv=LeaveOneGroupOut(), groups=folds)
    assert_allclose(model.rmse_, np.sqrt(np.mean((held_out - y) ** 2)), rtol=1e-7)
    assert model.p_value_ == 1 / 200
    assert len(set(model.permuted_rmse_)) == 199
    assert_allclose(model.permuted_rmse_.mean(), y.std(), rtol=0.06)


@pytest.mark.parametrize("scans", [1, 3])
def test_p_is_uniform_on_noise(scans, distinct_meat):
    random = np.random.default_rng(0)
    X, groups = distinct_meat[0][:30].repeat(scans, 0), np.arange(30).repeat(scans)
    tests = [PermutationTest(3, n_permutations=99, random_state=seed) for seed in range(200)]
    values = [test.fit(X, random.normal(size=30)[groups], groups=groups).p_value_ for test in tests]
    assert stats.kstest(values, "uniform").pvalue > 0.01
