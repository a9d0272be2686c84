"""The kernel and local candidates of the calibration search."""

import pickle
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal
from scipy.spatial.distance import cdist

import overtone as ot
from model_oracles import agree


def prepared(line, X):
    return ot.Pipeline(line).fit_transform(X) if line else X


def kernel_ridge(X, y, new, gamma, penalty, centres=None):
    """Least squares with a free intercept, penalised by the norm in the kernel's space."""
    centres = X if centres is None else centres
    values, vectors = np.linalg.eigh(np.exp(-gamma * cdist(centres, centres, "sqeuclidean")))
    kept = values > 1e-13 * values[-1]
    basis = vectors[:, kept] / np.sqrt(values[kept])
    known, asked = (np.exp(-gamma * cdist(Z, centres, "sqeuclidean")) @ basis for Z in (X, new))
    design = np.vstack([known - known.mean(0), np.sqrt(penalty) * np.eye(kept.sum())])
    weights = np.linalg.lstsq(design, np.r_[y - y.mean(), np.zeros(kept.sum())], rcond=None)[0]
    return y.mean() + (asked - known.mean(0)) @ weights


def local_pls(X, y, new, neighbours, components):
    out = []
    for spectrum, distances in zip(new, cdist(new, X), strict=True):
        near = np.argsort(distances, kind="stable")[:neighbours]
        weights = np.exp(-distances[near] / (2 * distances[near].std(ddof=1)))
        model = ot.models.PLS(components).fit(X[near], y[near], sample_weight=weights)
        out.append(model.predict(spectrum[None])[0])
    return np.array(out)


def by_hand(recipe, X, y, new, centres=None):
    X, new = prepared(recipe.preprocessing, X), prepared(recipe.preprocessing, new)
    if recipe.kind == "local":
        return local_pls(X, y, new, recipe.n_neighbors, recipe.n_components)
    centres = None if centres is None else prepared(recipe.preprocessing, centres)
    return kernel_ridge(X, y, new, recipe.gamma, recipe.penalty, centres)


def cross_validated(recipe, model, X, y, centres=None):
    held_out = np.empty(len(y))
    for fold in np.unique(model.fold_ids):
        test = model.fold_ids == fold
        held_out[test] = by_hand(recipe, X[~test], y[~test], X[test], centres)
    return np.sqrt(np.mean((held_out - y) ** 2))


@pytest.fixture(scope="module")
def model(distinct_meat):
    return ot.calibrate(distinct_meat[0][:150], distinct_meat[1][:150])


def test_tecator_fat_on_the_standard_split(meat):
    X, y, new, y_new = meat
    assert ot.prediction_statistics(y_new, ot.calibrate(X, y).predict(new)).rmsep < 0.55


def test_prediction_is_the_weighted_sum_of_its_recipes(public):
    soil = public("nirsoil.csv.gz")
    known = ~np.isnan(soil.reference("Nt"))
    X, y, new = (
        soil.X[known][:400, ::7],
        soil.reference("Nt")[known][:400],
        soil.X[~known][:30, ::7],
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ot.OvertoneWarning)
        model, linear = (ot.calibrate(X, y, linear_only=only) for only in (False, True))
    used = [recipe for recipe in model.nonlinear_recipes if recipe.weight > 0]
    assert {recipe.kind for recipe in used} == {"kernel", "local"}
    assert model.linear_share + sum(recipe.weight for recipe in used) == pytest.approx(1)
    expected = model.linear_share * linear.predict(new)
    agree(model.predict(new), expected + sum(r.weight * by_hand(r, X, y, new) for r in used), 1e-5)
    assert model.linear_rmse == linear.expected_rmse > model.expected_rmse


@pytest.mark.parametrize("kind", ["kernel", "local"])
def test_scores_are_those_of_refitting_without_each_fold(kind, model, distinct_meat):
    X, y = (part[:150] for part in distinct_meat)
    for recipe in [recipe for recipe in model.nonlinear_recipes if recipe.kind == kind][:4]:
        assert recipe.rmsecv == pytest.approx(cross_validated(recipe, model, X, y), rel=1e-5)


def test_a_reference_value_cannot_reach_its_own_held_out_prediction(model, distinct_meat):
    X, y = (part[:150].copy() for part in distinct_meat)
    # The largest value keeps its fold when it grows.
    y[y.argmax()] += 30
    changed = ot.calibrate(X, y)
    assert_equal(changed.fold_ids, model.fold_ids)
    fold = model.fold_ids == model.fold_ids[y.argmax()]
    assert_allclose(changed.held_out[fold], model.held_out[fold], atol=1e-4)


def test_linear_only_keeps_a_coefficient_vector(model, distinct_meat):
    X, y = distinct_meat
    linear = ot.calibrate(X[:150], y[:150], linear_only=True)
    assert (linear.holds_spectra, linear.nonlinear_recipes, linear.linear_share) == (False, [], 1)
    terms = X @ linear.coefficients["raw"] + prepared("snv", X) @ linear.coefficients["snv"]
    agree(linear.predict(X), linear.intercept + terms, 1e-9)
    with pytest.warns(ot.OvertoneWarning, match="linear model alone.*linear_only=True"):
        assert_equal(model.coefficients, linear.coefficients)


def test_a_linear_relation_keeps_a_linear_model(public):
    corn = public("corn_m5.csv")
    model = ot.calibrate(corn.X, corn.reference("moisture"))
    assert model.nonlinear_recipes
    assert not model.holds_spectra


def test_same_bits_when_saved_alone_and_at_any_thread_count(model, distinct_meat, tmp_path):
    X, y = distinct_meat
    expected = model.predict(X)
    model.save(tmp_path / "fat.ovt")
    for copy in ot.load(tmp_path / "fat.ovt"), pickle.loads(pickle.dumps(model)):
        assert_equal(copy.predict(X), expected)
        assert_equal(copy.predict(X[170]), expected[170])
        assert copy.nonlinear_recipes == model.nonlinear_recipes
    try:
        ot.set_num_threads(5)
        assert_equal(ot.calibrate(X[:150], y[:150]).predict(X), expected)
    finally:
        ot.set_num_threads(None)


@pytest.mark.parametrize("rows", [1100, 4100])
def test_many_rows_are_approximated_and_it_says_so(rows, mixtures):
    X, y = mixtures(rows + 200, 12)
    y = np.sin(8 * y)
    model = ot.calibrate(X[:rows], y[:rows], preprocess="none", folds=4, strategy="best")
    assert "approximated on 300" in model.nonlinear_limit
    kinds = {recipe.kind for recipe in model.nonlinear_recipes}
    assert kinds == ({"kernel"} if rows > 4000 else {"kernel", "local"})
    centres = model._model.store()["nonlinear"]["spectra"][:300]
    for recipe in model.nonlinear_recipes[:2]:
        expected = cross_validated(recipe, model, X[:rows], y[:rows], centres)
        assert recipe.rmsecv == pytest.approx(expected, rel=1e-3)
    expected = by_hand(model.nonlinear_recipes[0], X[:rows], y[:rows], X[rows:], centres)
    agree(model.predict(X[rows:]), expected, 1e-3)
    assert model.expected_rmse < model.linear_rmse / 2


def test_noise_is_not_predictable(distinct_meat):
    X = distinct_meat[0]
    with pytest.warns(ot.OvertoneWarning, match="not predictable"):
        model = ot.calibrate(X, np.random.default_rng(0).normal(size=len(X)))
    assert model.expected_rmse > 0.97 * model.mean_rmse


@pytest.mark.parametrize(("factor", "y_factor"), [(1e-30, 1e30), (1e30, 1e-30)])
def test_units_do_not_matter(factor, y_factor, distinct_meat):
    # Equal responses are dealt into folds by the bits of their spectra.
    X, y = distinct_meat[0], distinct_meat[1] + np.linspace(0, 0.01, 193)
    model = ot.calibrate(X[:150], y[:150])
    scaled = ot.calibrate(factor * X[:150], y_factor * y[:150])
    agree(scaled.predict(factor * X) / y_factor, model.predict(X), 1e-5)


@pytest.mark.parametrize(
    "damage",
    [
        lambda part: part.update(references=part["references"][:5]),
        lambda part: part.update(spectra=part["spectra"][:5], references=part["references"][:5]),
        lambda part: part["members"][0].update(kernels=[], locals=[]),
        lambda part: part["members"][0]["locals"].append(
            {"n_neighbors": 2**40, "n_components": 2, "weight": 1.0}
        ),
    ],
)
def test_a_damaged_model_is_refused(damage, model):
    stored = model._model.store()
    damage(stored["nonlinear"])
    with pytest.raises(ValueError, match=r"samples|spectra|empty|neighbours"):
        ot.Calibration(stored)


def test_responses_beyond_the_calibration_are_flagged(distinct_meat):
    X, y = distinct_meat
    result = ot.calibrate(X[y < 30], y[y < 30]).assess(X[y > 33])
    assert result.in_domain.mean() < 0.1
