"""What only a process of its own shows: signals, pipes, imports and a fresh start."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import overtone as ot

OVERTONE = [sys.executable, "-m", "overtone"]
CAPTURED = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}


def test_a_fresh_process_predicts_the_same_without_scikit_learn(tmp_path, tecator):
    def run(*words):
        command = [sys.executable, "-X", "importtime", *OVERTONE[1:], *words]
        done = subprocess.run(command, cwd=tmp_path, check=True, **CAPTURED)
        assert "numpy" in done.stderr
        assert "sklearn" not in done.stderr
        return done.stdout

    run("demo")
    run("calibrate", tecator.path, "--target", "fat")
    printed = run("predict", "fat.ovt", tecator.path).splitlines()[1:]
    expected = ot.calibrate(tecator, tecator.reference("fat")).predict(tecator)
    assert [float(line.split(",")[1]) for line in printed] == expected.tolist()


def test_ctrl_c_stops_the_search_and_leaves_no_files(tmp_path, tecator):
    options = ["--target", "fat", "--repeats", "100", "--threads", "1", "--out", "new", "--json"]
    with subprocess.Popen(
        [*OVERTONE, "calibrate", tecator.path, *options],
        cwd=tmp_path,
        # A test run started in the background would hand down an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        **CAPTURED,
    ) as process:
        assert process.stderr.readline().startswith("searching")
        process.send_signal(signal.SIGINT)
        out, err = process.communicate()
    assert (process.returncode, out, err) == (130, "", "overtone: interrupted\n")
    assert not list(tmp_path.iterdir())


def test_a_closed_pipe():
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb") as pipe:
        done = subprocess.run([*OVERTONE, "methods"], **CAPTURED | {"stdout": pipe})
        assert subprocess.run([*OVERTONE, "methods"], stdout=pipe, stderr=pipe).returncode == 141
    assert (done.returncode, done.stderr) == (141, "overtone: standard output: Broken pipe\n")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_standard_output_on_a_full_disk():
    with open("/dev/full", "wb") as full:
        done = subprocess.run([*OVERTONE, "methods"], **CAPTURED | {"stdout": full})
    assert done.returncode == 1
    assert done.stderr == "overtone: standard output: No space left on device\n"


def test_a_closed_standard_error_does_not_spill_into_the_output():
    done = subprocess.run([*OVERTONE, "methods", "x"], preexec_fn=lambda: os.close(2), **CAPTURED)
    assert (done.returncode, done.stdout) == (1, "")
