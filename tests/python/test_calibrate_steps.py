"""Calibrations on preprocessing that the user names."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal
from sklearn.model_selection import PredefinedSplit, cross_val_predict

import overtone as ot

LINES = [
    "snv | savgol(window_length=15, deriv=1)",
    "crop(start=10) | msc | autoscale",
    "snv | osc | flex_pca(n_components=6)",
    "leverage(n_components=3) | scatter_sim | emsc",
]


@pytest.fixture(scope="module")
def samples(distinct_meat):
    X, y = distinct_meat
    return X[:90], y[:90], X[90:]


def model_of(recipe):
    line = f"{recipe.preprocessing or 'none'} | crop({recipe.start}, end={recipe.end})"
    return ot.Pipeline(line, ot.models.PLS(recipe.n_components))


@pytest.mark.parametrize("line", LINES)
def test_model_and_errors_are_those_of_the_pipeline(line, samples, tmp_path):
    X, y, new = samples
    cal = ot.calibrate(X, y, preprocess=line, folds=4, max_components=5, linear_only=True)
    *recipes, plain = cal.recipes
    assert {recipe.preprocessing for recipe in recipes} == {line}
    assert (plain.preprocessing, plain.weight) == ("", 0)
    assert cal.plain_rmse == pytest.approx(ot.calibrate(X, y, folds=4, max_components=5).plain_rmse)

    blend = sum(r.weight * model_of(r).fit(X, y).predict(new) for r in recipes)
    assert_allclose(cal.predict(new), blend, atol=1e-4)
    for recipe in recipes[0], recipes[-1]:
        held_out = cross_val_predict(model_of(recipe), X, y, cv=PredefinedSplit(cal.fold_ids))
        assert recipe.rmsecv == pytest.approx(np.sqrt(np.mean((held_out - y) ** 2)), rel=1e-5)

    cal.save(tmp_path / "model.ovt")
    loaded = ot.load(tmp_path / "model.ovt")
    assert_equal(loaded.predict(new), cal.predict(new))
    assert loaded.preprocess == [line]
    loaded.report(tmp_path / "report.html")
    assert "Coefficients for the" in (tmp_path / "report.html").read_text()


@pytest.mark.filterwarnings("ignore::overtone.OvertoneWarning")
def test_outer_loop_is_the_whole_choice_made_without_each_fold(samples):
    X, y, _ = samples
    options = {"strategy": "best", "folds": 4, "max_components": 3}
    cal = ot.calibrate(X[:, :15], y, preprocess=["osc", "msc"], **options)
    train = cal.fold_ids != 0
    errors = {
        (line, count): ot.cross_validate(
            X[train, :15], y[train], cal.fold_ids[train], 3, steps=line
        ).rmse[count]
        for line in ("osc", "msc")
        for count in (1, 2, 3)
    }
    line, count = min(errors, key=errors.get)
    chosen = ot.Pipeline(line, ot.models.PLS(count)).fit(X[train, :15], y[train])
    assert_allclose(cal.held_out[~train], chosen.predict(X[~train, :15]), atol=1e-4)


def test_a_step_that_uses_the_response_does_not_make_noise_predictable(samples):
    noise = np.random.default_rng(1).normal(size=90)
    with pytest.warns(ot.OvertoneWarning, match="not predictable"):
        cal = ot.calibrate(samples[0], noise, preprocess="derivate(2) | osc(20)", folds=4)
    assert cal.expected_rmse > 0.95 * cal.mean_rmse


def test_linear_steps_are_folded_and_the_rest_kept_apart_by_parameters(samples, tecator):
    X, y, new = samples
    lines = ["none", "osc | crop(5)", "crop(20) | snv | derivate", "crop(30) | snv"]
    cal = ot.calibrate(
        X, y, tecator.wavelengths, preprocess=lines, folds=3, max_components=4, linear_only=True
    )
    assert list(cal.coefficients) == ["raw", "crop(start=20) | snv", "crop(start=30) | snv"]
    assert_equal(cal.coefficient_axes["crop(start=20) | snv"], tecator.wavelengths[20:])
    by_hand = cal.intercept + sum(
        ot.Pipeline(line).fit_transform(new) @ coefficients
        for line, coefficients in cal.coefficients.items()
    )
    assert_allclose(by_hand, cal.predict(new), atol=1e-8)


def test_the_searchs_own_lines_give_the_same_calibration(samples):
    X, y, new = samples
    usual = ot.calibrate(X, y, folds=4)
    lines = sorted({recipe.preprocessing for recipe in usual.recipes})
    given = ot.calibrate(X, y, folds=4, preprocess=lines)
    assert given.expected_rmse == pytest.approx(usual.expected_rmse)
    assert_allclose(given.predict(new), usual.predict(new), atol=1e-8)


def test_own_sets_can_be_named_and_added_to(samples):
    X, y, _ = samples

    def tried(lines):
        return {r.preprocessing for r in ot.calibrate(X, y, preprocess=lines, folds=3).recipes}

    usual = tried(None)
    assert tried(["USUAL", "snv", "area"]) == usual | {"area"}
    assert tried("wide") == usual | {"detrend(degree=2) | snv"}


def test_steps_as_objects_and_the_same_bits_at_any_thread_count(samples):
    X, y, _ = samples
    steps = [ot.preprocess.MSC(), ot.augment.Mixup(0.3)]
    results = []
    try:
        for threads, given in (1, steps), (3, ot.Pipeline(steps)), (8, "msc | mixup(0.3)"):
            ot.set_num_threads(threads)
            results.append(ot.calibrate(X, y, device="cpu", preprocess=given, folds=4).held_out)
    finally:
        ot.set_num_threads(None)
    assert_equal(results[1:], results[:2])


def test_refusals_and_warnings_count_all_the_samples(distinct_meat):
    X, y = distinct_meat
    reflectance = 10**-X
    cal = ot.calibrate(reflectance, y, preprocess="to_absorbance", folds=3)
    many = np.tile(reflectance, (10, 1))
    many[1500, 7] = reflectance[150, 7] = 0
    with pytest.raises(ValueError, match=r"pp_to_absorbance.*sample 1500"):
        cal.predict(many)
    for line in "to_absorbance", "to_absorbance | msc":
        with pytest.raises(ValueError, match=r"pp_to_absorbance.*sample 150"):
            ot.calibrate(reflectance, y, preprocess=line)
    reflectance[150] = 1.01
    with pytest.warns(ot.OvertoneWarning) as raised:
        ot.calibrate(reflectance, y, preprocess="kubelka_munk", folds=3)
    assert sum("kubelka" in str(entry.message) for entry in raised) == 1
