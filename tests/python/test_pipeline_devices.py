"""A pipeline hands its spectra on unmade. On any device, that must equal one step at a time."""

import pickle
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import Ridge

import overtone as ot
from gpus import GPUS, coarseness
from method_examples import example, training_data
from overtone._native import core

pytestmark = pytest.mark.filterwarnings("ignore::overtone.OvertoneWarning")
devices = pytest.mark.parametrize("device", ["cpu", *GPUS])
needs_cuda = pytest.mark.skipif("cuda" not in GPUS, reason="set OVERTONE_TEST_CUDA to test a GPU")
INFOS = [core.method_info(name) for name in ot.methods()]
LINE = "snv | savgol(11, deriv=1) | msc | autoscale"


def names(*kinds):
    return [info["name"] for info in INFOS if info["kind"] in kinds]


def close(found, expected, tolerance=1e-9):
    assert_allclose(found, expected, rtol=0, atol=tolerance * np.abs(expected).max())


def handle(X, device):
    return X if device == "cpu" else ot.to_device(X, device)


@pytest.fixture(scope="module")
def large(mixtures):
    X, y = mixtures(4000, 203)[:2]
    return np.ascontiguousarray(X), y


@pytest.mark.parametrize("device", ["cpu", *set(GPUS) & {"cuda"}])
@pytest.mark.parametrize("name", names("transformer"))
def test_every_step_between_two_others(name, device, tecator):
    X, y = training_data(name, tecator)
    first, last = ot.preprocess.Crop(), ot.preprocess.MeanCenter()
    expected = last.fit_transform(example(name).fit_transform(X, y))
    pipeline = ot.Pipeline([first, example(name), last], device=device)
    close(pipeline.fit_transform(handle(X, device), y), expected, 1e-7)
    close(pipeline.transform(handle(X, device)), expected, 1e-7)


@pytest.mark.parametrize("name", names("regressor", "classifier"))
def test_every_model_after_steps(name, tecator):
    X, y = training_data(name, tecator)
    if name == "pls_cox":
        y = np.column_stack([y, y < 30])
    prepared = ot.preprocess.SNV().fit_transform(X)
    model, pipeline = example(name).fit(prepared, y), ot.Pipeline("snv", example(name)).fit(X, y)
    for operation in ("predict", "predict_proba", "decision_function"):
        if hasattr(model, operation):
            assert_array_equal(getattr(pipeline, operation)(X), getattr(model, operation)(prepared))


@needs_cuda
@pytest.mark.parametrize(
    "name", [i["name"] for i in INFOS if "predict" in i["takes_pending"] and i["name"] != "pls_cox"]
)
def test_linear_models_predict_from_a_handle(name, tecator):
    X, y = training_data(name, tecator)
    model = example(name).fit(X, y)
    with ot._call.forced_device("cuda"), ot.trace() as calls:
        found = model.predict(ot.to_device(X))
    assert (calls[-1].kernel, calls[-1].device) == ("predict", "cuda")
    (close if y.dtype.kind == "f" else assert_array_equal)(found, model.predict(X))


@devices
@pytest.mark.parametrize("model", [ot.models.PLS(5), ot.models.OPLS(), Ridge()], ids=repr)
def test_a_named_device_agrees_with_the_cpu(device, model, meat):
    X, y, new = meat[:3]
    with ot.trace() as calls:
        pipeline = ot.Pipeline(LINE, model, device=device)
        seen = pipeline.fit_training_set(X, y).X
    expected = ot.Pipeline(LINE, model, device="cpu")
    close(seen, expected.fit_training_set(X, y).X)
    close(pipeline.predict(handle(new, device)), expected.predict(new), 1e-8 * coarseness(device))
    assert all(call.device == device or "lacks" in call.reason for call in calls)


@devices
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_a_transform_stays_behind_a_handle(device, dtype, meat):
    X = meat[0].astype(dtype)
    pipeline = ot.Pipeline(LINE, device=device).fit(X)
    for given in (X, ot.to_device(X, device)):
        result = pipeline.transform_on_device(given)
        assert (result.device, result.dtype) == (device, np.float64)
        close(result, pipeline.transform(X))
    with pytest.raises(ValueError, match="X has 99 features, but Pipeline is expecting 100"):
        pipeline.transform_on_device(ot.to_device(X[:, 1:], device))


@devices
def test_a_refusal_names_its_step_and_spares_the_next_fit(device, large):
    X, y = large[0].copy(), large[1]
    pipeline = ot.Pipeline("snv | detrend", ot.models.PLS(3), device=device)
    expected = pipeline.fit(X, y).predict(X)
    good, X[3001, 7] = X[3001, 7], np.nan
    message = r"^pp_snv: X has a missing value \(NaN\) at sample 3001, column 7"
    for given in (X, handle(X, device)):
        with pytest.raises(ValueError, match=message):
            pipeline.predict(given)
        with pytest.raises(ValueError, match=message) as still_held:
            pipeline.fit(given, y)
    X[3001, 7] = good
    assert_array_equal(pipeline.fit(X, y).predict(X), expected)
    assert still_held.traceback


def test_a_subclass_of_a_model_is_given_arrays(meat):
    class Doubled(ot.models.PLS):
        def predict(self, X):
            return super().predict(2 * X)

    X, y = meat[:2]
    pipeline = ot.Pipeline("snv", Doubled(3)).fit(X, y)
    plain = ot.models.PLS(3).fit(pipeline.transform(X), y)
    assert_array_equal(pipeline.predict(X), plain.predict(2 * pipeline.transform(X)))


def test_the_device_is_for_fitting_and_yields_to_the_models_own(meat, tmp_path):
    X, y = meat[:2]
    with ot.trace() as calls:
        pipeline = ot.Pipeline("snv", ot.models.PLS(3), device="scalar").fit(X, y)
        ot.Pipeline("snv", ot.models.PLS(3, device="cpu"), device="scalar").fit(X, y)
    assert [call.device for call in calls] == ["scalar", "cpu"]
    expected = pipeline.predict(X)
    assert_array_equal(pipeline.set_params(device="cuda").predict(X), expected)
    pipeline.save(tmp_path / "model.ovt")
    assert ot.load(tmp_path / "model.ovt").device == "auto"
    del pipeline.device
    assert_array_equal(pickle.loads(pickle.dumps(pipeline)).predict(X), expected)
    with pytest.raises(ValueError, match="device"):
        ot.Pipeline("snv", device="gpu").fit(X)


def traffic(calls, X):
    """Each way, in sizes of X."""
    assert {call.device for call in calls} == {"cuda"}
    ways = [(call.bytes_to_device, call.bytes_from_device) for call in calls]
    return np.sum(ways, axis=0) / X.nbytes


@needs_cuda
@pytest.mark.parametrize(
    ("line", "model", "back"),
    [
        (LINE, "pls", 0),
        ("snv | savgol(11)", "bagging_pls", 1),
        ("interval_select(n_intervals=4) | snv", "pls", 0),
    ],
)
def test_a_pipeline_uploads_its_spectra_once(line, model, back, large):
    X, y = large
    with ot.trace() as calls:
        ot.Pipeline(line, ot.create(model, n_components=3), device="cuda").fit(X, y)
    assert_allclose(traffic(calls, X), [1, back], atol=0.4)


@needs_cuda
@pytest.mark.parametrize("library", ["cupy", "torch"])
def test_another_librarys_spectra_never_come_to_the_host(library, large):
    other = pytest.importorskip(library)
    X, y = large
    theirs = other.from_dlpack(ot.to_device(X, "cuda"))
    shared = ot.from_dlpack(theirs)
    pipeline = ot.Pipeline(LINE, ot.models.PLS(5))
    with ot._call.forced_device("cuda"), ot.trace() as calls:
        before = pipeline.fit(shared, y).predict(shared)
        theirs[:, :9] = 0
        after = pipeline.predict(shared)
        prepared = other.from_dlpack(pipeline.transform_on_device(shared))
    assert traffic(calls, X).max() < 0.1
    changed = X * (np.arange(203) >= 9)
    close(before, pipeline.predict(X))
    close(after, pipeline.predict(changed))
    close(np.array(prepared.tolist()), pipeline.transform(changed))


@needs_cuda
def test_float32_too_large_to_widen_on_the_gpu_is_read_from_the_host(large, monkeypatch):
    X, y = large[0].astype(np.float32), large[1]
    pipeline, resident = ot.Pipeline("snv", ot.models.PLS(3)).fit(X, y), ot.to_device(X, "cuda")
    monkeypatch.setenv("OVERTONE_CUDA_MEMORY_MB", "8")
    with ot.trace() as calls:
        for _ in range(2):
            assert_array_equal(pipeline.predict(resident), pipeline.predict(X))
    assert [call.kernel for call in calls] == ["copy"]


@pytest.mark.parametrize("line", ["snv | log", "snv | savgol(11, deriv=2) | log"])
def test_a_learned_offset_allows_for_another_devices_last_digits(line, meat):
    pipeline = ot.Pipeline(line).fit(meat[0])
    before = ot.Pipeline(line.removesuffix("| log")).fit_transform(meat[0])
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        pipeline.steps_[-1].transform(before - 1e-14)
    with pytest.warns(ot.OvertoneWarning, match="raised to that"):
        pipeline.steps_[-1].transform(before - 1e-7)


def test_a_steps_warning_names_the_callers_line(meat):
    pipeline = ot.Pipeline("kubelka_munk", ot.models.PLS(3)).fit(*meat[:2])
    with pytest.warns(ot.OvertoneWarning, match="reflectance above 1") as caught:
        pipeline.score(*meat[:2])
    assert [warning.filename for warning in caught] == [__file__]


@needs_cuda
def test_a_handle_that_blas_changes_is_read_again(large):
    X, y = large
    resident = ot.to_device(X, "cuda")
    pipeline = ot.Pipeline("rnv(method='mad') | crop", ot.models.PLS(3)).fit(resident, y)
    ot.blas.scal(-1.0, resident.view()[5], out=resident.view()[5])
    close(pipeline.predict(resident), pipeline.predict(np.asarray(resident)))
    assert_array_equal(np.asarray(resident)[5], -X[5])
