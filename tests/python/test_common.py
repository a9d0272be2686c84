"""Checks that find every registered method, so that a new one is tested as soon as it exists."""

import dataclasses
import inspect
import pickle
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_equal
from sklearn.base import clone
from sklearn.utils.estimator_checks import parametrize_with_checks

import overtone as ot
from method_examples import example, training_data
from overtone._declarations import plain
from overtone._native import core

# On the broad bands of these spectra some baselines cycle, and say so. No second domain is given.
pytestmark = pytest.mark.filterwarnings(
    "ignore:.*(not converge|no target spectra):overtone.OvertoneWarning"
)
every_method = pytest.mark.parametrize("name", ot.methods())


def narrow_example(name):
    return ot.create(name, **core.method_info(name)["narrow_example"])


def run(estimator, operation, X, y):
    return getattr(estimator, operation["name"])(X, *[y for _ in operation["inputs"]])


def results(name, estimator, X, y):
    """Everything that a fitted method holds or can compute."""
    info = core.method_info(name)
    out = {field["name"]: getattr(estimator, field["name"] + "_") for field in info["state"]}
    for operation in info["operations"]:
        if operation["name"] == "augment":
            out |= dataclasses.asdict(estimator.augment(X, y, draw=0))
        elif operation["name"] == "split":
            out["split"] = list(estimator.split(X, y))
        elif info["kind"] == "splitter":
            out[operation["name"]] = getattr(estimator, operation["name"])(X, y)
        else:
            out[operation["name"]] = run(estimator, operation, X, y)
    return out


@pytest.mark.filterwarnings("ignore::overtone.OvertoneWarning")
@parametrize_with_checks([narrow_example(name) for name in ot.methods()])
def test_scikit_learn_checks(estimator, check):
    if check.func.__name__ == "check_transformer_n_iter" and hasattr(estimator, "iterations"):
        pytest.skip("a baseline iterates for each spectrum that it is given, not in fitting")
    if estimator._info["kind"] != "augmenter":
        check(estimator)
        return
    try:
        check(estimator)
    except AssertionError as error:
        # It alters the training spectra and leaves new ones alone.
        assert "fit_transform and transform outcomes not consistent" in str(error)
    except ValueError as error:
        # The checks vary the width of X, so a method that needs nanometres can be given no axis.
        assert "wavelengths" in str(error)


@every_method
def test_class_has_the_declared_signature_and_help(name):
    info = core.method_info(name)
    cls = getattr(getattr(ot, info["family"]), info["class_name"])
    assert type(ot.create(name)) is cls
    defaults = {p.name: p.default for p in inspect.signature(cls).parameters.values()}
    assert defaults == {p["name"]: plain(p["default"]) for p in info["parameters"]}
    fields = info["parameters"] + info["state"] + info["inputs"] + info["operations"]
    assert all(field["help"] and field["name"] in cls.__doc__ for field in fields)
    stub = Path(core.__file__).with_name(info["family"] + ".pyi").read_text()
    compile(stub, "stub", "exec")
    assert f"class {info['class_name']}(" in stub
    with pytest.raises(TypeError, match="no_such_parameter"):
        cls(no_such_parameter=1)


@every_method
def test_saving_and_pickling_keep_everything(name, tecator, tmp_path):
    X, y = training_data(name, tecator)
    fitted = example(name).fit(X, y)
    fitted.save(tmp_path / "step.ovt")
    expected = results(name, fitted, X, y)
    for copy in ot.load(tmp_path / "step.ovt"), pickle.loads(pickle.dumps(fitted)):
        assert type(copy) is type(fitted)
        assert_equal(copy.get_params(), fitted.get_params())
        assert_equal(results(name, copy, X, y), expected)
        assert_equal(results(name, clone(copy).fit(X, y), X, y), expected)


@every_method
def test_same_bits_at_any_thread_count(name, tecator):
    X, y = training_data(name, tecator, repeats=8)
    device = {"device": "cpu"} if hasattr(example(name), "device") else {}
    outcomes = []
    try:
        for threads in 1, 2, 7:
            ot.set_num_threads(threads)
            outcomes.append(results(name, example(name, **device).fit(X, y), X, y))
    finally:
        ot.set_num_threads(None)
    assert_equal(outcomes[1:], outcomes[:2])


@every_method
def test_one_spectrum_gives_the_same_bits_as_in_a_batch(name, tecator):
    X, y = training_data(name, tecator)
    fitted = example(name).fit(X, y)
    for operation in core.method_info(name)["operations"]:
        if operation["shape"][:1] == ["samples"]:
            alone = run(fitted, operation, X[13:14], y[13:14])
            assert_equal(alone, run(fitted, operation, X, y)[13:14])


@every_method
def test_memory_layout_does_not_matter_and_input_is_unchanged(name, tecator):
    X, y = training_data(name, tecator)
    expected = results(name, example(name).fit(X, y), X, y)
    for other in np.asfortranarray(X), np.repeat(X, 2, axis=1)[:, ::2], X.astype(">f8"):
        assert_equal(results(name, example(name).fit(other, y), other, y), expected)
        assert_equal(other, X)


@pytest.mark.parametrize(
    "name", [name for name in ot.methods() if "X" not in core.method_info(name)["may_be_missing"]]
)
@pytest.mark.parametrize("bad", [np.nan, np.inf, 1e300])
def test_unusable_value_is_named_and_the_old_fit_survives(name, bad, tecator):
    X, y = training_data(name, tecator)
    fitted = example(name).fit(X, y)
    before = results(name, fitted, X, y)
    broken = X.copy()
    broken[17, 42] = bad
    with pytest.raises(ValueError, match=f"{name}: X has .* at sample 17, column 42"):
        fitted.fit(broken, y)
    if core.method_info(name)["operations"]:
        with pytest.raises(ValueError, match="sample 17, column 42"):
            results(name, fitted, broken, y)
    assert_equal(results(name, fitted, X, y), before)


@every_method
def test_bad_parameter_is_named(name, tecator):
    X, y = training_data(name, tecator)
    for parameter in core.method_info(name)["parameters"]:
        wrong = ["nonsense", object(), np.nan, np.zeros((2, 2, 2))]
        for value in wrong + ([-1] if parameter["range"] else []):
            with pytest.raises((TypeError, ValueError), match=parameter["name"]):
                example(name, **{parameter["name"]: value}).fit(X, y)


@every_method
@pytest.mark.filterwarnings("ignore::overtone.OvertoneWarning")
def test_extreme_input_gives_finite_results_or_a_message(name, tecator):
    X, y = training_data(name, tecator)
    extremes = {"integer": [2**63 - 1], "number": [1e300, 1e50, 1e-300]}
    extremes |= {"whole interval": [(0, 2**63 - 1)], "interval": [1e50, 1e-300, (-1e50, 1e50)]}
    cases = [
        ({parameter["name"]: value}, X)
        for parameter in core.method_info(name)["parameters"]
        for value in extremes.get(parameter["type"], [])
    ]
    cases += [({}, flat) for flat in (0 * X, 0 * X + 0.1, -X, 1e-30 * X, 1e30 * X, X[:4], X[:1])]
    cases += [({}, tiny * X) for tiny in (1e-144, 1e-153, 1e-160, 1e-300)]
    no_axis = {"wavelengths": None} if hasattr(example(name), "wavelengths") else {}
    cases += [(no_axis, X[:, :width]) for width in (1, 2, 3, 100)]
    for changes, spectra in cases:
        try:
            fitted = example(name, **changes).fit(spectra, y[: len(spectra)])
            outcome = results(name, fitted, spectra, y[: len(spectra)])
        except ValueError as error:
            assert str(error).startswith(name + ": ")
        else:
            arrays = [v for v in outcome.values() if getattr(v, "dtype", None) == np.float64]
            assert all(np.isfinite(array).all() for array in arrays), changes


@every_method
@pytest.mark.parametrize("label", [str, float])
def test_frame_columns_are_matched_by_name(name, label, tecator):
    X, y = training_data(name, tecator)
    frame = pd.DataFrame(X, columns=[label(position) for position in tecator.wavelengths])
    fitted = example(name).fit(frame, y)
    for operation in core.method_info(name)["operations"]:
        if operation["shape"][:1] == ["samples"]:
            apply = partial(run, fitted, operation, y=y)
            assert_equal(apply(frame.iloc[:, ::-1]), apply(X))
            with pytest.raises(ValueError, match=r"lacks 1 of the columns.*850"):
                apply(frame.rename(columns={label(850.0): "other"}))


@pytest.mark.parametrize(
    "name", [name for name in ot.methods() if hasattr(ot.create(name), "fold")]
)
def test_a_step_folds_into_a_model_if_it_is_linear(name, tecator):
    X, y = training_data(name, tecator)
    fitted = example(name).fit(X, y)
    rough = X[:20] * np.random.default_rng(0).uniform(0.5, 1, (20, 100))
    rough[3, 40] *= 5
    out = fitted.transform(rough)
    halfway = fitted.transform((rough[:10] + rough[10:]) / 2)
    weights = np.random.default_rng(1).normal(size=out.shape[1])
    if np.allclose(halfway, (out[:10] + out[10:]) / 2, rtol=0, atol=1e-9 * np.abs(out).max()):
        coefficients, intercept = fitted.fold(weights, 2.0)
        expected = out @ weights + 2
        assert_allclose(rough @ coefficients + intercept, expected, atol=1e-9 * np.abs(out).max())
    else:
        with pytest.raises(ValueError, match="not linear"):
            fitted.fold(weights)


def test_unknown_method_is_answered_with_the_names():
    with pytest.raises(ValueError, match=r"no method 'snv'; similar are .*pp_snv"):
        ot.create("snv")
    with pytest.raises(ValueError, match=r"no method 'xyz'; the methods are .*pp_snv"):
        ot.create("xyz")
