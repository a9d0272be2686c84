"""Lines of text, ot.Pipeline, and steps within scikit-learn."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_equal
from scipy.signal import savgol_filter
from scipy.stats import zscore
from sklearn.base import clone
from sklearn.cross_decomposition import PLSRegression
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline

import overtone as ot
from overtone._native import core

INFOS = [core.method_info(name) for name in ot.methods()]
STEPS = [info for info in INFOS if info["family"] in ("preprocess", "augment", "outliers")]
every_step = pytest.mark.parametrize("info", STEPS, ids=lambda info: info["name"])


def parsed(line):
    return [(step["method"], step["parameters"]) for step in core.parse_steps(line)]


@pytest.mark.parametrize(
    "line",
    [
        "snv|savgol(15,deriv=1)",
        "SNV() | SavitzkyGolay( window_length = 15 , DERIV=+1, )",
        "pp_snv(with_mean=True) | none | pp_savgol(15, deriv=1, mode='interp', delta=None)\n",
    ],
)
def test_spellings_of_one_line(line):
    assert ot.Pipeline(line).line == "snv | savgol(window_length=15, deriv=1)"


@every_step
def test_every_step_can_be_written_and_read_by_each_of_its_names(info):
    step = ot.create(info["name"], **info["example"])
    line = ot.Pipeline([step]).line
    assert_equal(parsed(line), [(info["name"], step._new_step().store()["parameters"])])
    assert parsed(info["class_name"])[0][0] == info["name"]


def test_values_keep_their_type_and_every_digit():
    line = "crop(ranges=[[900, 950], (1000.25, 1e3)]) | flex_pca(1) | flex_pca(0.1)"
    crop, count, share = (parameters for _, parameters in parsed(line))
    assert_equal(crop["ranges"], [[900, 950], [1000.25, 1000]])
    assert (repr(count["n_components"]), share["n_components"]) == ("1", 0.1)
    assert parsed(ot.Pipeline([ot.preprocess.AsLS(1 / 3)]).line)[0][1]["lam"] == 1 / 3


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("snv savgol", r"expected '\|' between steps at 'savgol'"),
        ("snv, savgol", r"expected '\|' between steps"),
        ("snv |", "expected the name of a step at the end"),
        ("savgol(15", r"expected ',' or '\)' at the end"),
        ("savgol(15, 2)", r"expected name=value.* at '2\)'"),
        ("asls(p=0,01)", "numbers take a decimal point"),
        ("savgol(window=15)", "no parameter 'window'; it has window_length"),
        ("savgol(15, window_length=9)", "window_length is given twice"),
        ("savgol(mode=wrap)", "mode must be one of interp"),
        ("savgol(15.5)", "window_length must be a whole number"),
        ("savgol(delta=nan)", "delta must be finite"),
        ("savgoll", "no method 'savgoll'; similar are .*savgol"),
        ("baseline", "asls.*pp_baseline centres"),
        ("split_venetian", "is a splitter and cannot prepare"),
        ("haar(2)", "takes no parameters"),
        ("crop(ranges=[[1, 2], [3]])", "rows of a table must have one length"),
        ("crop(ranges=" + "[" * 10000, "expected a number"),
        ("snv | " * 101, "at most 100 steps"),
        ("“snv”", "no method"),
        ("snv x" + "é" * 40, "expected"),
    ],
)
def test_bad_line_is_explained(line, message):
    with pytest.raises(ValueError, match=message):
        parsed(line)


@given(st.lists(st.sampled_from([*"|()[],='\" é\0", "snv", "crop", "ranges", "1", "-2.5", "none"])))
def test_any_line_is_read_or_refused(words):
    try:
        line = ot.Pipeline("".join(words)).line
    except ValueError as error:
        assert type(error) is ValueError
    else:
        assert ot.Pipeline(line).line == line


def test_axis_is_carried_through_the_steps(tecator):
    line = "crop(ranges=(900, 1000)) | resample(26) | savgol(5, deriv=1) | crop(ranges=(920, 960))"
    pipeline = ot.Pipeline(line).fit(tecator)
    assert_allclose(pipeline.output_wavelengths_, np.arange(920, 961, 4))
    expected = savgol_filter(tecator.X[:, 25:76:2], 5, 2, deriv=1, delta=4)[:, 5:16]
    assert_allclose(pipeline.transform(tecator.X), expected, atol=1e-13)
    assert list(pipeline.get_feature_names_out()[:2]) == ["920", "924"]
    assert ot.Pipeline("flex_pca(3)").fit(tecator).output_wavelengths_ is None


def test_scatter_reference_has_passed_through_the_earlier_steps(meat):
    X, _, X_test, _ = meat
    pipeline = ot.Pipeline("savgol(9, deriv=1) | msc").fit(X)
    reference = savgol_filter(X, 9, 2, deriv=1).mean(axis=0)
    new = savgol_filter(X_test, 9, 2, deriv=1)
    slope, offset = np.polyfit(reference, new.T, 1)
    assert_allclose(pipeline.transform(X_test), ((new.T - offset) / slope).T, atol=1e-12)


@pytest.mark.parametrize("repair", ["splice(950)", "despike(50)"])
def test_repair_after_a_derivative_is_pointed_out(repair, tecator):
    ot.Pipeline(f"crop(2) | {repair} | savgol(deriv=1)").fit(tecator)
    line = f"savgol(deriv=1) | {repair}"
    with pytest.warns(ot.OvertoneWarning, match="should come before pp_savgol"):
        ot.Pipeline(line).fit(tecator)
    with pytest.warns(ot.OvertoneWarning, match="should come before pp_savgol"):
        ot.calibrate(tecator, tecator.reference("fat"), preprocess=line, folds=3)


def test_linear_steps_fold_into_the_model(meat):
    X, y, X_test, _ = meat
    line = "detrend(2) | gaussian_noise | savgol(9, deriv=1) | autoscale | osc | crop(10) | wavelet"
    fitted = ot.Pipeline(line, ot.models.PLS(6)).fit(X, y)
    coefficients, intercept = fitted.fold(fitted.model_.coef_, fitted.model_.intercept_)
    assert_allclose(X_test @ coefficients + intercept, fitted.predict(X_test), atol=1e-8)
    with pytest.raises(ValueError, match="pp_snv is not linear"):
        ot.Pipeline("snv | detrend").fit(X).fold(coefficients)


def test_augmenters_and_filters_change_the_training_rows_only(meat):
    X, y, X_test, _ = meat
    y = np.r_[1000, y[1:]]
    pipeline = ot.Pipeline("y_outlier_zscore | gaussian_noise | gaussian_noise | snv")
    seen = pipeline.fit_training_set(X, y)
    assert_equal(seen.parents, np.tile(np.arange(1, 172), 4))
    assert_equal(seen.y, y[seen.parents])
    assert len(np.unique(seen.X, axis=0)) > 3 * 171
    assert_allclose(pipeline.transform(X_test), zscore(X_test, axis=1, ddof=1), atol=1e-12)
    with pytest.raises(ValueError, match="changes the training rows"):
        pipeline.fit_transform(X, y)


def test_quality_filter_drops_missing_values_before_later_steps(meat):
    X, y, X_test, _ = meat
    broken = X.copy()
    broken[5] = np.nan
    expected = ot.Pipeline("msc", Ridge()).fit(np.delete(X, 5, 0), np.delete(y, 5))
    own = ot.Pipeline("quality | msc", Ridge()).fit(broken, y)
    assert_equal(own.predict(X_test), expected.predict(X_test))


def test_copies_stay_in_their_parents_fold(distinct_meat):
    X, y = distinct_meat
    noise = np.random.default_rng(0).normal(size=len(y))
    line = "gaussian_noise(1e-9) | gaussian_noise(1e-9) | mixup | osc"
    with pytest.warns(ot.OvertoneWarning, match="no number of components"):
        result = ot.cross_validate(X, noise, steps=line, max_components=30)
    assert result.rmse[30] > result.rmse[0]


@pytest.mark.parametrize(
    "line", ["snv | osc(2)", "msc | flex_pca(0.99999)", "leverage(n_components=3) | mixup"]
)
def test_cross_validation_refits_as_scikit_learn_does(line, distinct_meat):
    X, y = distinct_meat
    own = ot.cross_validate(X, y, KFold(4), max_components=4, steps=line)
    model = ot.Pipeline(line, PLSRegression(4, scale=False))
    assert_allclose(own.predictions[:, 4], cross_val_predict(model, X, y, cv=KFold(4)), atol=1e-7)


def test_fault_in_a_fixed_step_names_the_sample_of_the_whole_set(distinct_meat):
    X, y = distinct_meat
    reflectance = 10**-X
    reflectance[150, 7] = 0
    with pytest.raises(ValueError, match="sample 150"):
        ot.cross_validate(reflectance, y, steps="to_absorbance | msc")


@every_step
@pytest.mark.filterwarnings("ignore::overtone.OvertoneWarning")
def test_every_step_cross_validates_alike_on_arrays_and_frames(info, tecator):
    X, y = tecator.X[:60], tecator.reference("fat")[:60]
    frame = pd.DataFrame(X, columns=tecator.channel_names)
    step = ot.create(info["name"], **info["example"])
    if hasattr(step, "wavelengths"):
        step.set_params(wavelengths=tecator.wavelengths)
    models = [ot.Pipeline([step], Ridge())]
    if hasattr(step, "transform"):
        models.append(make_pipeline(step, Ridge()))
    for model in models:
        scores = [cross_val_score(model, t, y, cv=2, error_score="raise") for t in (X, frame)]
        assert np.isfinite(scores).all()
        assert_equal(*scores)


def test_augmenter_in_scikit_learns_pipeline_alters_training_only(meat):
    X, y, X_test, _ = meat
    noise = ot.augment.GaussianNoise(0.1, random_state=3)
    own = make_pipeline(noise, Ridge()).fit(X, y)
    assert_equal(own.predict(X_test), Ridge().fit(noise.augment(X, draw=0).X, y).predict(X_test))


def test_grid_search_over_lines_and_model_with_our_splitter(tecator):
    frame = pd.DataFrame(tecator.X, columns=tecator.channel_names)
    grid = {"steps": ["crop(0, end=3)", "snv | scatter_sim | msc"], "model__n_components": [1, 3]}
    search = GridSearchCV(ot.Pipeline(model=ot.models.PLS()), grid, cv=ot.split.SPXYFold(3))
    search.fit(frame, tecator.reference("fat"))
    assert search.best_params_ == {"steps": "snv | scatter_sim | msc", "model__n_components": 3}
    assert_equal(search.predict(frame.iloc[:, ::-1]), search.predict(tecator.X))


@pytest.mark.parametrize("labels", [["lean", "rich"], [3, 8]])
def test_classes_keep_their_labels(labels, meat):
    X, fat = meat[:2]
    y = np.array(labels)[(fat > 20).astype(int)]
    fitted = ot.Pipeline("scatter_sim | snv | autoscale", LogisticRegression()).fit(X, y)
    assert list(fitted.classes_) == labels
    assert fitted.score(X, y) > 0.9
    assert fitted.predict_proba(X).shape == (172, 2)
    with pytest.raises(
        ValueError, match="aug_mixup needs numbers for y, but y holds 2 class labels"
    ):
        ot.Pipeline("mixup", LogisticRegression()).fit(X, y)


def test_saved_pipeline_keeps_its_steps_model_and_axis(tecator, tmp_path):
    y = tecator.reference("fat")
    fitted = ot.Pipeline(
        "emsc | wavelength_shift | savgol(deriv=1)", ot.models.PLS(5), random_state=4
    )
    fitted.fit(tecator, y).save(tmp_path / "pipeline.ovt")
    expected = fitted.predict(tecator.X)
    shifted = pd.DataFrame(tecator.X, columns=tecator.wavelengths + 10)
    for copy in ot.load(tmp_path / "pipeline.ovt"), pickle.loads(pickle.dumps(fitted)):
        assert copy.line == fitted.line
        assert_equal(copy.predict(tecator), expected)
        assert_equal(clone(copy).fit(tecator, y).predict(tecator), expected)
        with pytest.raises(ValueError, match="shifted by 10"):
            copy.predict(shifted)
    with pytest.raises(TypeError, match="cannot hold a Ridge"):
        ot.Pipeline("snv", Ridge()).fit(tecator, y).save(tmp_path / "other.ovt")


@pytest.mark.parametrize("line", ["snv | osc", "msc | mixup", "y_outlier_zscore | autoscale"])
def test_row_of_no_weight_teaches_no_step(line, distinct_meat):
    X, y = (part.copy() for part in distinct_meat)
    X[-1], y[-1] = X[-1, ::-1], 1e6
    weights = np.r_[np.ones(len(y) - 1), 0]
    pipeline = ot.Pipeline(line, ot.models.PLS(5))
    expected = clone(pipeline).fit(X[:-1], y[:-1]).predict(X)
    assert_allclose(pipeline.fit(X, y, sample_weight=weights).predict(X), expected, atol=1e-7)
    folds = np.arange(len(y)) % 4
    own = ot.cross_validate(X, y, folds, 5, steps=line, sample_weight=weights)
    assert_allclose(own.rmse, ot.cross_validate(X[:-1], y[:-1], folds[:-1], 5, steps=line).rmse)
    assert len(ot.Pipeline("msc").fit_transform(X, sample_weight=weights)) == len(X)


def test_fault_after_a_filter_or_in_a_fold_names_the_callers_sample(distinct_meat):
    X, y = distinct_meat
    reflectance, y = 10**-X, np.r_[1000, y[1:]]
    reflectance[150, 7] = 0
    line = "y_outlier_zscore | to_absorbance"
    with pytest.raises(ValueError, match="at sample 150, column 7"):
        ot.Pipeline(line).fit(reflectance, y)
    for first_fold in 0, 150 % 4:
        with pytest.raises(ValueError, match="at sample 150, column 7"):
            ot.cross_validate(reflectance, y, (np.arange(len(y)) - first_fold) % 4, steps=line)
    reflectance[150, 7] = 1e-12
    line = "y_outlier_zscore | linear_drift((-1e-9, -1e-9), slope=(0, 0)) | to_absorbance"
    with pytest.raises(ValueError, match="at a copy of sample 150, column 7"):
        ot.Pipeline(line).fit(reflectance, y)


def test_steps_take_class_labels_as_classes(meat):
    X, fat = meat[:2]
    codes = np.digitize(fat, [10, 30])
    labels = np.array(["b", "c", "a"])[codes]
    expected = ot.preprocess.OSC().fit_transform(X, np.eye(3)[codes])
    assert_allclose(ot.Pipeline("osc").fit_transform(X, labels), expected, atol=1e-9)
    for line in "y_outlier_mad", "sipls_select":
        with pytest.raises(ValueError, match="needs numbers for y, but y holds 3 class labels"):
            ot.Pipeline(line).fit(X, labels)


def test_validation_keeps_a_pipelines_axis_and_seed(distinct_meat, tecator):
    X, y = distinct_meat
    axis = tecator.wavelengths
    line = "crop(ranges=(900, 1000)) | gaussian_noise(0.01{})"
    seeded = line.format(", random_state=7")
    expected = ot.cross_validate(X, y, steps=seeded, wavelengths=axis).rmse
    pipeline = ot.Pipeline(line.format(""), wavelengths=axis, random_state=7)
    assert_equal(ot.cross_validate(X, y, steps=pipeline).rmse, expected)
    assert_equal(ot.cross_validate(pd.DataFrame(X, columns=axis), y, steps=seeded).rmse, expected)
    own = ot.calibrate(X, y, preprocess=pipeline, folds=3)
    assert_equal(own.held_out, ot.calibrate(X, y, axis, preprocess=seeded, folds=3).held_out)
    with pytest.raises(ValueError, match="a Pipeline has other wavelengths"):
        ot.cross_validate(X, y, steps=pipeline, wavelengths=axis + 1)


def test_several_responses_fold_at_once(tecator):
    y = np.column_stack([tecator.reference("fat"), tecator.reference("water")])
    fitted = ot.Pipeline("autoscale | savgol(deriv=1)", ot.models.PLS(6)).fit(tecator, y)
    coefficients, intercepts = fitted.fold(fitted.model_.coef_, fitted.model_.intercept_)
    assert_allclose(tecator.X @ coefficients.T + intercepts, fitted.predict(tecator), atol=1e-8)
    with pytest.raises(ValueError, match="3 coefficients for 100 channels"):
        ot.Pipeline("gaussian_noise").fit(tecator).fold([1, 2, 3])


@pytest.mark.parametrize("line", ["", "snv", "y_outlier_mad", "gaussian_noise | snv"])
def test_the_training_set_is_a_copy_whatever_the_layout(line, tecator):
    X, y = tecator.X.copy(), tecator.reference("fat")
    expected = ot.Pipeline(line, random_state=0).fit_training_set(X[:, 10:60].copy(), y).X
    seen = ot.Pipeline(line, random_state=0).fit_training_set(X[:, 10:60], y).X
    assert np.array_equal(X, tecator.X)
    X[:] = 0
    assert np.array_equal(seen, expected)
