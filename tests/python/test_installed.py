"""The examples, built against an installed copy and run where there is no Python."""

import io
import os
import shlex
import subprocess
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import overtone as ot

EXAMPLES = Path(__file__).parents[2] / "examples"


def output(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    build = os.environ.get("OVERTONE_BUILD")
    if not build:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("OVERTONE_BUILD is not set")
    folder = tmp_path_factory.mktemp("sdk")
    output("cmake", "--install", build, "--component", "sdk", "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


def build_c(prefix, folder):
    [found] = prefix.rglob("overtone.pc")
    known = os.environ | {"PKG_CONFIG_PATH": str(found.parent)}
    flags = shlex.split(output("pkg-config", "--cflags", "--libs", "overtone", env=known))
    strict = "-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Werror"
    output("cc", *strict, EXAMPLES / "predict.c", *flags, "-o", folder / "predict")
    return {"LD_LIBRARY_PATH": str(found.parents[1])}


def build_cpp(prefix, folder):
    output("cmake", "-G", "Ninja", "-S", EXAMPLES, "-B", folder, f"-DCMAKE_PREFIX_PATH={prefix}")
    output("cmake", "--build", folder)
    return {}


@pytest.mark.parametrize("build", [build_c, build_cpp])
def test_an_example_predicts_what_python_does(prefix, build, meat, tmp_path):
    environment, program = build(prefix, tmp_path), tmp_path / "predict"
    libraries = output("/usr/bin/ldd", program, env=environment)
    assert str(prefix) in libraries
    assert not any(word in libraries for word in ("libpython", "site-packages", "not found"))

    model = ot.calibrate(*meat[:2])
    model.save(tmp_path / "fat.ovt")
    text = "\n".join(" ".join(map(repr, row)) for row in meat[2].tolist())
    printed = output(program, tmp_path / "fat.ovt", input=text, env=environment)
    found = model.assess(meat[2])
    expected = np.column_stack([found.value, found.lower, found.upper, found.in_domain])
    assert_allclose(np.loadtxt(io.StringIO(printed)), expected, atol=1e-8)

    failed = subprocess.run([program, program], env=environment, capture_output=True, text=True)
    assert (failed.returncode, "not an overtone model" in failed.stderr) == (1, True)
