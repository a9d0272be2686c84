"""WebGPU when it is absent, wrong or lost. Each case has a process of its own."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import overtone as ot
from gpus import GPUS

needs_webgpu = pytest.mark.skipif("webgpu" not in GPUS, reason="set OVERTONE_TEST_WEBGPU")
DESCRIBE = "print(*(d.description for d in ot.devices() if d.name == 'webgpu'))"


def output(code, **variables):
    own = {key: value for key, value in os.environ.items() if key != "OVERTONE_WEBGPU_FLOAT64"}
    done = subprocess.run(
        [sys.executable, "-c", f"import numpy as np, overtone as ot\n{code}"],
        env=own | variables,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def faulty(tmp_path_factory):
    ot.devices()
    real = next(
        word for word in Path("/proc/self/maps").read_text().split() if "libwgpu_native" in word
    )
    shim, folder = tmp_path_factory.mktemp("shim") / "faulty.so", Path(real).parent
    source = Path(__file__).with_name("faulty_wgpu.c")
    linking = ["-Wl,--no-as-needed", f"-L{folder}", "-lwgpu_native", f"-Wl,-rpath,{folder}"]
    subprocess.run(["cc", "-shared", "-fPIC", source, "-o", shim, *linking], check=True)
    variables = {"OVERTONE_WGPU_LIBRARY": str(shim), "REAL_WGPU": real, "CUDA_VISIBLE_DEVICES": ""}
    return lambda code, **more: output(code, **variables, **more)


def test_without_the_library_the_rest_works_and_the_error_says_what_to_install():
    code = """
print(ot.bandmath("sum(a)", a=np.arange(5)))
try:
    ot.bandmath("a", a=np.ones(2), device="webgpu")
except ot.DeviceError as error:
    print(error)
"""
    lines = output(code, OVERTONE_WGPU_LIBRARY="absent.so").splitlines()
    assert lines[0] == "10"
    assert "wgpu-native was not found; install it with: conda create" in lines[1]


@needs_webgpu
@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        ("return a / b; =return a * b; ", "failed the test of division in float32"),
        (
            "return bitcast<f64>(u64(k + 1023)=return bitcast<f64>(u64(k + 1022)",
            "native float64; exp or log failed",
        ),
        (
            "| min(u32(bits), 1u);=|    0xffffffffu    ;",
            "pairs of float32; native float64 failed the test of NaN",
        ),
        ("u64(bits.y) << 32u=u64(bits.y) << 31u", "int64 failed its test"),
    ],
)
def test_an_adapter_is_refused_what_it_gets_wrong(faulty, spoil, words):
    assert words in faulty(DESCRIBE, SPOIL=spoil)


@needs_webgpu
def test_pairs_whose_error_terms_are_dropped_leave_float64_to_the_cpu(faulty):
    code = f"""{DESCRIBE}
with ot.trace() as calls:
    wide = ot.blas.dot(np.ones(3), np.full(3, 0.1), device="webgpu")
    print(wide, ot.blas.asum(np.ones(3, "f"), device="webgpu"))
print(*(call.device for call in calls))
"""
    lines = faulty(
        code, SPOIL="keep32(lost + (a.y=keep32( 0.0 + (a.y", OVERTONE_WEBGPU_FLOAT64="paired"
    ).splitlines()
    assert "no float64; float64 in pairs of float32 failed the test of addition" in lines[0]
    assert lines[1:] == [f"{0.1 + 0.1 + 0.1} 3.0", "cpu webgpu"]


@needs_webgpu
@pytest.mark.parametrize("moment", [4, 15, 22])
def test_a_lost_device_is_an_error_and_the_cpu_goes_on(faulty, moment):
    code = """
X = np.random.default_rng(0).random((30, 8))
for turn in range(2):
    try:
        for _ in range(30):
            ot.cross_validate(X, X[:, 0], 3, 2, device="webgpu")
    except ot.DeviceError as error:
        print(error)
print(len(ot.cross_validate(X, X[:, 0], 3, 2).rmse) > 1)
"""
    said = faulty(code, LOSE_AT=str(moment))
    assert said.count("the GPU was lost; only a new process can use it again") == 2
    assert said.endswith("True\n")


@needs_webgpu
def test_auto_takes_only_hardware_and_never_pairs(faulty):
    code = "print(*(ot.to_device(np.ones(3, dtype)).device for dtype in 'fd'))"
    assert faulty(code, AS_HARDWARE="1") == "webgpu webgpu\n"
    assert faulty(code, AS_HARDWARE="1", OVERTONE_WEBGPU_FLOAT64="paired") == "webgpu cpu\n"
    if "in software" in faulty(DESCRIBE):
        assert faulty(code) == "cpu cpu\n"


@needs_webgpu
def test_a_signal_handler_that_uses_it_gets_an_error_and_no_deadlock():
    code = """
import signal
A = np.ones((300, 300))
handle = ot.to_device(A, "webgpu")
signal.signal(signal.SIGALRM, lambda *_: handle.to_numpy())
signal.setitimer(signal.ITIMER_REAL, 0.2, 0.2)
try:
    while True:
        ot.blas.trsm(A, np.ones((300, 9000)), device="webgpu")
except ot.DeviceError as error:
    signal.setitimer(signal.ITIMER_REAL, 0)
    print(error)
"""
    assert "from a handler that has interrupted it" in output(code)
