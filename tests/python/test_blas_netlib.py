"""Netlib's own test programs, with their calls sent to overtone by tests/netlib/shim.cpp."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from gpus import GPUS, coarseness

LEVELS = {
    1: "asum axpy copy dot iamax nrm2 rot rotm scal swap",
    2: "gemv ger symv syr syr2 trmv trsv",
    3: "gemm symm syr2k syrk trmm trsm",
}
pytestmark = pytest.mark.parametrize("device", ["cpu", "scalar", *GPUS])


@pytest.fixture
def netlib(tmp_path, device):
    """Runs a program. Gives its report, and the routines of ours that it called."""
    folders = [os.environ.get("OVERTONE_NETLIB"), *Path("/usr/lib").glob("*/blas")]
    folder = next((Path(f) for f in folders if f and Path(f, "xblat1d").exists()), None)
    build = os.environ.get("OVERTONE_BUILD")
    if not folder or not build:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "needs libblas-test and OVERTONE_BUILD"
        )

    def run(program, script=None, routines=(), **variables):
        lines = (folder / script).read_text().splitlines() if script else []
        if program.startswith("xd"):
            lines = [line.replace("16.0 ", f"{16.0 * coarseness(device)} ") for line in lines]
        # Bad arguments are errors here, not calls of XERBLA.
        lines = [f"F{line[1:]}" if "ERROR EXITS" in line else line for line in lines]
        lines = [
            line
            for line in lines
            if not line.startswith("cblas_") or line.split()[0][7:] in routines
        ]
        variables |= {"LD_PRELOAD": f"{build}/lib/libnetlib_shim.so", "SHIM_DEVICE": device}
        done = subprocess.run(
            folder / program,
            input="\n".join(lines) + "\n",
            env=os.environ | variables,
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        assert not re.search("FAIL|FATAL|SUSPECT|ABANDON", done.stdout), done.stdout
        return done.stdout, set(re.findall(r"^(\w+) \d+$", done.stderr, re.MULTILINE))

    return run


@pytest.mark.parametrize("letter", "sdc")
def test_level_1(netlib, letter):
    report, called = netlib(f"xblat1{letter}")
    assert called == ({"cscal"} if letter == "c" else set(LEVELS[1].split()))
    assert report.count("PASS") == report.count("Test of subprogram") >= 10


@pytest.mark.parametrize("letter", "sd")
@pytest.mark.parametrize("level", [2, 3])
def test_both_layouts(netlib, level, letter):
    routines = LEVELS[level].split()
    report, called = netlib(f"x{letter}cblat{level}", f"{letter}in{level}", routines)
    assert called == set(routines)
    assert report.count("PASSED THE") == 2 * len(routines)


@pytest.mark.parametrize("letter", "sd")
def test_gemmtr_in_the_place_of_syrk(netlib, letter):
    report, called = netlib(f"x{letter}cblat3", f"{letter}in3", ["syrk"], SHIM_GEMMTR="1")
    assert called == {"gemmtr"}
    assert report.count("PASSED THE") == 2
