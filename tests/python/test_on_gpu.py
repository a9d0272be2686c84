"""Every method that takes a device, and each search, gives on a GPU what it gives on the CPU."""

import numpy as np
import pytest

import overtone as ot
from gpus import GPUS
from model_oracles import agree
from selector_oracles import SELECTORS
from stored_examples import fitted_example, outcomes

pytestmark = [
    pytest.mark.parametrize("gpu", GPUS),
    pytest.mark.filterwarnings("ignore::overtone.OvertoneWarning"),
]


# For a software adapter.
SHORTER = {"ga_select": {"n_runs": 4}, "vissa_select": {"n_subsets": 60}}
SHORTER |= {"pop_pls": {"max_components": 4}, "iriv_select": {"n_subsets": 40}}


@pytest.fixture
def meat(meat, gpu):
    """A software adapter would take hours over all the channels."""
    [description] = [device.description for device in ot.devices() if device.name == gpu]
    step = 4 if "in software" in description else 1
    return meat[0][::step, ::step].copy(), meat[1][::step], meat[2][:, ::step].copy(), meat[3]


@pytest.mark.parametrize("name", [n for n in ot.methods() if hasattr(ot.create(n), "device")])
def test_method(gpu, name):
    expected = outcomes(fitted_example(name, device="cpu"))
    own = outcomes(fitted_example(name, device=gpu))
    assert own == pytest.approx(expected, abs=1e-6 * np.abs(expected).max())


@pytest.mark.parametrize("name", ["aom_pls", "pop_pls", "kernel_pls_rbf", "gpr_pls", "lw_pls"])
def test_models_with_kernels_of_their_own(gpu, name, meat):
    short = SHORTER.get(name, {}) if meat[0].shape[1] < 99 else {}
    with ot.trace() as calls:
        own = ot.create(name, device=gpu, **short).fit(*meat[:2]).predict(meat[2])
    assert all(call.device == gpu or " lacks " in call.reason for call in calls)
    assert any(call.device == gpu for call in calls) or (gpu, name) == ("webgpu", "kernel_pls_rbf")
    agree(own, ot.create(name, device="cpu", **short).fit(*meat[:2]).predict(meat[2]), 1e-5)


def test_searches(gpu, meat):
    grades = meat[0], np.array(["lean", "medium", "rich"])[np.digitize(meat[1], [10, 25])]
    numbers = [ot.calibrate(*meat[:2], device=d).predict(meat[2]) for d in (gpu, "cpu")]
    agree(*numbers, 2e-5)
    classes = [ot.calibrate(*grades[:2], device=d).predict_proba(meat[2]) for d in (gpu, "cpu")]
    agree(*classes, 1e-3)


@pytest.mark.parametrize("name", SELECTORS)
def test_a_whole_selection_takes_the_same_path(gpu, name, meat):
    X, y = np.diff(meat[0]), meat[1]
    short = SHORTER.get(name, {}) if X.shape[1] < 99 else {}
    short = short | ({"n_iterations": 300} if name in ("random_frog_select", "irf_select") else {})
    own, expected = (ot.create(name, device=d, **short).fit(X, y) for d in (gpu, "cpu"))
    assert np.array_equal(own.history_, expected.history_)
    assert np.array_equal(own.support_, expected.support_)
    assert own.history_rmse_ == pytest.approx(expected.history_rmse_, abs=1e-6 * y.std())


@pytest.mark.parametrize(("weight", "missing"), [(1e18, 0), (1e-24, 0), (1, -3.4e38)])
def test_extreme_weights_and_unweighted_rubbish(gpu, meat, weight, missing):
    X, y, weights = meat[0].copy(), meat[1], np.full(len(meat[1]), float(weight))
    X[7], weights[7] = missing, 0
    own, expected = (
        ot.models.PLS(4, device=d).fit(X, y, sample_weight=weights) for d in (gpu, "cpu")
    )
    agree(own.predict(meat[2]), expected.predict(meat[2]), 1e-6)
