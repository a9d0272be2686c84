"""Handles, on the host everywhere and on a GPU where there is one."""

import gc
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import overtone as ot
from gpus import GPUS

HAS_GPU = "cuda" in GPUS
needs_gpu = pytest.mark.skipif(not HAS_GPU, reason="set OVERTONE_TEST_CUDA where there is a GPU")
devices = pytest.mark.parametrize("device", ["cpu", *GPUS])


def moved(calls):
    return sum(call.bytes_to_device + call.bytes_from_device for call in calls)


@devices
def test_a_handle_keeps_the_values_it_was_given(device):
    a = np.arange(12, dtype=np.int16).reshape(3, 4)
    handle = ot.to_device(a.T, device)
    expected = a.T.copy()
    a[:] = 0
    handle.to_numpy()[:] = 0
    assert (handle.shape, handle.dtype, handle.device) == ((4, 3), np.int16, device)
    assert_array_equal(np.asarray(handle), expected, strict=True)
    assert_array_equal(pickle.loads(pickle.dumps(handle)), expected)


@devices
def test_band_math_on_handles_gives_handles_whatever_runs_it(device):
    a = np.arange(70_001.0)
    for runner in ("auto", "cpu", device):
        found, total = ot.bandmath(
            "h - a * a, sum(h)", h=ot.to_device(a, device), a=a, device=runner
        )
        assert found.device == device
        assert_array_equal(found, a - a * a)
        assert total == a.sum()


@devices
def test_methods_take_handles(device, meat):
    X, y = meat[:2]
    handle, masks = ot.to_device(X, device), np.eye(100)[:50].cumsum(1) > 0
    assert_array_equal(
        ot.score_subsets(handle, y, masks, device=device),
        ot.score_subsets(X, y, masks, device=device),
    )
    assert_allclose(
        ot.models.PLS(5).fit(handle, y).predict(handle),
        ot.models.PLS(5).fit(X, y).predict(X),
    )


def test_dlpack_shares_memory_and_keeps_it_alive():
    a = np.arange(5.0)
    handle = ot.from_dlpack(a)
    a[0] = 9
    assert ot.bandmath("max(h)", h=handle) == 9
    assert np.shares_memory(np.from_dlpack(handle), a)
    view = np.from_dlpack(ot.bandmath("h + 1", h=handle))
    del a, handle
    gc.collect()
    assert view.tolist() == [10, 2, 3, 4, 5]


def test_dlpack_refusals():
    with pytest.raises(ValueError, match="contiguous"):
        ot.from_dlpack(np.ones((3, 4)).T)
    with pytest.raises(ValueError, match="elements must be"):
        ot.from_dlpack(np.ones(3, complex))
    with pytest.raises(TypeError, match="does not speak DLPack"):
        ot.from_dlpack([1, 2])


@pytest.mark.skipif(HAS_GPU, reason="there is a GPU")
def test_without_a_gpu_only_a_named_device_fails(monkeypatch):
    if any(device.name == "cuda" and device.available for device in ot.devices()):
        pytest.skip("there is a GPU")
    assert ot.to_device(np.ones(3)).device == "cpu"
    with pytest.raises(ot.DeviceError, match="'cuda' is not available"):
        ot.to_device(np.ones(3), "cuda")


@needs_gpu
def test_resident_data_does_not_travel():
    random = np.random.default_rng(0)
    X = random.normal(size=(4000, 203))
    y = X[:, 0] + random.normal(size=4000)
    handle = ot.to_device(X, "cuda")
    ot.cross_validate(handle, y, device="cuda")
    with ot.trace() as calls:
        ot.cross_validate(handle, y, max_components=2, device="cuda")
        ot.models.PLS(3, device="cuda").fit(handle, y)
        ot.bandmath("sqrt(abs(x))", x=handle, device="cuda")
    assert {call.device for call in calls} == {"cuda"}
    assert moved(calls) < X.nbytes / 8


@needs_gpu
@pytest.mark.parametrize("name", ["cupy", "torch"])
def test_exchange_without_a_copy(name, meat):
    library = pytest.importorskip(name)
    X, y = meat[:2]
    handle = ot.to_device(X, "cuda")
    before = ot.cross_validate(handle, y, device="cuda").rmse
    theirs = library.from_dlpack(handle)
    theirs[:, 3] = 0
    changed = X * (np.arange(100) != 3)
    assert_array_equal(handle, changed)
    after = ot.cross_validate(handle, y, device="cuda").rmse
    assert_array_equal(after, ot.cross_validate(changed, y, device="cuda").rmse)
    assert (after != before).any()
    with ot.trace() as calls:
        result = ot.bandmath("2 * x", x=theirs.reshape(-1)[1:], device="cuda")
    assert moved(calls) < 1000
    assert_array_equal(library.from_dlpack(result).tolist(), 2 * changed.ravel()[1:])


@needs_gpu
def test_work_larger_than_the_memory_goes_in_chunks(monkeypatch):
    a = np.arange(3_000_001.0)
    monkeypatch.setenv("OVERTONE_CUDA_MEMORY_MB", "4")
    gc.collect()
    with ot.trace() as calls:
        assert_array_equal(ot.bandmath("a + 1", a=a, device="cuda"), a + 1)
    assert calls[0].launches > 10
    with pytest.warns(ot.OvertoneWarning, match="stays on the host"):
        assert ot.to_device(a).device == "cpu"
    with pytest.raises(ot.DeviceError, match="no room"):
        ot.to_device(a, "cuda")
