"""Threads, processes, devices, the trace, interruption and memory."""

import multiprocessing
import os
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import threadpoolctl
from numpy.testing import assert_allclose, assert_equal

import overtone as ot

MASKS = np.random.default_rng(0).random((300, 100)) < 0.5


def run_python(script, **environment):
    command = [
        sys.executable,
        "-c",
        "import numpy as np, overtone as ot\n" + textwrap.dedent(script),
    ]
    return subprocess.check_output(
        command, env=os.environ | environment, text=True, timeout=300
    ).strip()


def score(meat):
    return ot.score_subsets(*meat[:2], MASKS, device="cpu")


def test_trace_says_what_ran_where_and_why(meat):
    with ot.trace() as outer:
        with ot.trace() as inner:
            ot.models.PLS(device="scalar").fit(*meat[:2])
        ot.models.PLS().fit(*meat[:2])
    score(meat)
    assert [(call.kernel, call.device) for call in inner] == [("pls_batch", "scalar")]
    assert [call.device for call in outer] == ["scalar", "cpu"]
    assert "too little work" in outer[1].reason
    assert min(outer[1].actual_seconds, outer[1].predicted_seconds) > 0


@pytest.mark.filterwarnings("ignore:With only 25 samples")
@pytest.mark.parametrize("name", ["cuda", "webgpu"])
def test_named_device_runs_or_is_an_error(name, meat):
    [device] = [device for device in ot.devices() if device.name == name]
    X, y, X_test, _ = meat
    if not device.available:
        for call in ot.calibrate, ot.cross_validate:
            with pytest.raises(ot.DeviceError, match=f"'{name}' is not available") as error:
                call(X, y, device=name)
            assert device.description in str(error.value)
        return
    if "in software" in device.description:
        X, y, X_test = X[:25, ::8], y[:25], X_test[:, ::8]
    with ot.trace() as ran:
        predicted = ot.calibrate(X, y, device=name).predict(X_test)
    assert all(call.device == name or " lacks " in call.reason for call in ran)
    assert sum(call.bytes_to_device for call in ran) > X.nbytes
    assert_allclose(
        predicted, ot.calibrate(X, y, device="cpu").predict(X_test), atol=1e-4 * y.std()
    )


def test_small_job_never_loads_the_gpu_plug_in():
    script = """
        X = np.random.default_rng(0).random((60, 100))
        ot.calibrate(X, X[:, 0])
        print("libovertone_cuda" in open("/proc/self/maps").read())
    """
    assert run_python(script, PYTHONWARNINGS="ignore") == "False"


def test_thread_count_respects_the_environment_and_affinity():
    assert run_python("print(ot.get_num_threads())", OMP_NUM_THREADS="1") == "1"
    script = """
        import os
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        X, before = np.random.default_rng(0).random((300, 100)), len(os.listdir("/proc/self/task"))
        ot.score_subsets(X, X[:, 0], X < 0.5, device="cpu")
        print(len(os.listdir("/proc/self/task")) - before)
    """
    assert run_python(script) == "0"


def test_threadpoolctl_limits_the_pool():
    try:
        ot.set_num_threads(3)
        with threadpoolctl.threadpool_limits(1):
            assert ot.get_num_threads() == 1
        assert ot.get_num_threads() == 3
    finally:
        ot.set_num_threads(None)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_forked_child_and_concurrent_threads_get_the_same_bits(meat):
    expected = score(meat)
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert_equal(pool.map_async(score, [meat] * 2).get(120), [expected] * 2)
    with ThreadPoolExecutor(4) as pool:
        assert_equal(list(pool.map(score, [meat] * 8)), [expected] * 8)


def test_ctrl_c_stops_the_work_and_leaves_the_library_usable():
    script = """
        import os, signal, threading
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
        X = np.random.default_rng(0).random((3000, 300))
        selector = ot.select.SynergyIntervalPLS(n_intervals=100, n_combined=5, device="cpu")
        threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
        try:
            selector.fit(X, X[:, 0])
        except KeyboardInterrupt:
            print(ot.score_subsets(X, X[:, 0], X[:3] < 0.5).shape)
    """
    assert run_python(script) == "(3, 15)"


@pytest.mark.parametrize("shape", [(40, 30_000), (30_000, 12)])
def test_no_matrix_is_square_in_the_long_side(shape):
    """Such a matrix would take 7 GB, which is more than the process is allowed."""
    script = f"""
        import resource
        X = np.random.default_rng(0).random({shape})
        splitter, model = ot.split.KennardStone(0.9, device="cpu"), ot.models.PCA(device="cpu")
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + 2**31,) * 2)
        calibration = ot.calibrate(X, X[:, 0], max_components=3, device="cpu")
        print(len(calibration.predict(X)), len(model.fit_transform(X)), len([*splitter.split(X)]))
    """
    output = run_python(script, PYTHONWARNINGS="ignore", OMP_NUM_THREADS="2")
    assert output == f"{shape[0]} {shape[0]} 1"


@pytest.mark.parametrize("call", ["ot.bandmath('a * a', a=X, device='cpu')", "steps.transform(X)"])
def test_a_daemon_thread_may_be_at_work_when_python_ends(call):
    code = f"""
import threading, time, numpy as np, overtone as ot
X = np.random.default_rng(0).random((1000, 100))
steps = ot.Pipeline("snv | savgol(11)").fit(X)
def work():
    while True:
        {call}
threading.Thread(target=work, daemon=True).start()
time.sleep(0.3)
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
