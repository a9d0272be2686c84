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
    with ot.trace() as calls:
        own = ot.create(name, device=gpu).fit(*meat[:2]).predict(meat[2])
    assert all(call.device == gpu or " lacks " in call.reason for call in calls)
    assert any(call.device == gpu for call in calls) or (gpu, name) == ("webgpu", "kernel_pls_rbf")
    agree(own, ot.create(name, device="cpu").fit(*meat[:2]).predict(meat[2]), 1e-5)


def test_searches(gpu, meat):
    grades = meat[0], np.array(["lean", "medium", "rich"])[np.digitize(meat[1], [10, 25])]
    numbers = [ot.calibrate(*meat[:2], device=d).predict(meat[2]) for d in (gpu, "cpu")]
    agree(*numbers, 2e-5)
    classes = [ot.calibrate(*grades[:2], device=d).predict_proba(meat[2]) for d in (gpu, "cpu")]
    agree(*classes, 1e-3)


@pytest.mark.parametrize("name", SELECTORS)
def test_a_whole_selection_takes_the_same_path(gpu, name, meat):
    X, y = np.diff(meat[0]), meat[1]
    short = {"n_iterations": 300} if name in ("random_frog_select", "irf_select") else {}
    own, expected = (ot.create(name, device=d, **short).fit(X, y) for d in (gpu, "cpu"))
    assert np.array_equal(own.history_, expected.history_)
    assert np.array_equal(own.support_, expected.support_)
    assert own.history_rmse_ == pytest.approx(expected.history_rmse_, abs=1e-6 * y.std())
