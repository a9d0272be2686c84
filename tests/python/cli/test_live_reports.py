"""The reports that time this machine. No test depends on a time."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import overtone as ot
from gpus import GPUS
from overtone._live import blas, blas_cells, diagnosis, offload, timing
from overtone._live.workloads import workload
from overtone.report import _blas_page, _live_pages, _live_wording

HAS_GPU = any(device.name == "cuda" and device.available for device in ot.devices())


def test_sweep(run):
    result = run("sweep offload --powers 10 12 --widths uint8 float64")
    cells = json.loads(Path("sweep-offload.json").read_text())["cells"]
    assert len(cells) == 2 * 2 * 6 * 2
    assert {cell["operations"] for cell in cells if cell["shape"] == "map"} == {1, 4, 16, 256}
    assert all(cell["engaged"] == HAS_GPU == (cell["gain"] is not None) for cell in cells)
    for text in (result.out, Path("sweep-offload.html").read_text()):
        assert ("NOT-ENGAGED" in text) != HAS_GPU


def cell(size, gpu, chosen, agrees=True):
    return offload.Cell("map", "int32", 4, size, False, 1, 1.02, gpu, 1, agrees, chosen, 1, gpu)


def test_sweep_scores_and_break_even(tmp_path):
    cells = [cell(2**10, 4, "cpu"), cell(2**12, 2, "cuda"), cell(2**14, 0.5, "cuda")]
    cells += [cell(2**16, None, "cpu"), cell(2**18, 0.1, "cuda", agrees=False)]
    model, fixed = offload.scores(cells)
    assert (model["cells"], model["right"], model["worst"]) == (3, 2, 2)
    assert (fixed["right"], fixed["worst"]) == (3, 1)
    assert offload.break_even_of(cells) == pytest.approx(2**13)
    gains = [row[7] for row in _live_wording.sweep_cells(cells).rows]
    assert gains == ["0.25x", "0.50x", "2.0x", "NOT-ENGAGED", "WRONG"]
    _live_pages.write_sweep_page(tmp_path / "s.html", cells, timing.machine())
    assert "<polyline" in (tmp_path / "s.html").read_text()


def test_break_even_needs_the_gain_to_last():
    assert timing.break_even([1, 2, 4], [2, 3, 0.9]) is None
    assert timing.break_even([1, 2, 8], [2, 0.5, 2]) == pytest.approx(4)
    assert timing.break_even([1, 2], [None, 3]) == 2


def test_rounds_alternate(monkeypatch):
    order = []
    monkeypatch.setattr(timing, "_ROUND_SECONDS", 0)
    timing.race({name: lambda name=name: order.append(name) for name in "ab"})
    assert "".join(order) == "abbaab"


@pytest.mark.parametrize(
    ("times", "proxy", "verdict"),
    [
        ({"gpu": 1 / 1.41}, False, "benefits"),
        ({"gpu": 1 / 1.39}, False, "marginal"),
        ({"gpu": 1 / 1.19}, False, "not applicable"),
        ({"gpu": 0.1, "gpu_disagreement": 0.01}, False, "not applicable"),
        ({"scalar": 2e-3, "cpu": 1e-3}, True, "benefits"),
        ({"scalar": 9e-4, "cpu": 1e-5}, True, "not applicable"),
    ],
)
def test_verdicts(times, proxy, verdict):
    own = {"rows": 9, "channels": 9, "cpu": 1, "gpu_disagreement": 0, "scalar_disagreement": 0}
    assert diagnosis.judged([own | times], proxy)["verdict"] == verdict


@pytest.mark.filterwarnings("ignore::overtone.OvertoneWarning")
@pytest.mark.parametrize("name", ot.methods())
def test_every_method_has_a_repeatable_workload(name):
    work = workload(name, 60, 100, example=True)
    assert np.array_equal(first := work(), work(), equal_nan=True)
    assert first.size


def test_diagnosis_is_limited_and_resumed(run):
    line = "diagnose --sizes 60x50 120x50 --method pls snv"
    assert "2 method(s) to go" in run(f"{line} --budget 0").err
    first = json.loads(run("diagnose --sizes 60x50 120x50 --method pls --json").out)
    result = run(f"{line} --resume")
    both = json.loads(Path("diagnosis.json").read_text())
    assert both["methods"][0] == first["methods"][0]
    assert [method["method"] for method in both["methods"]] == ["pls", "pp_snv"]
    assert both["methods"][0]["timings"][0]["scalar_disagreement"] < 1e-8
    for text in (result.out, Path("diagnosis.html").read_text()):
        assert ("proxy" in text) != HAS_GPU
    assert "differs in its sizes" in run("diagnose --method pls --resume").err
    Path("diagnosis.json").write_text('{"methods": 3')
    assert "is not a diagnosis" in run(f"{line} --resume").err
    assert "there is no family 'pls'" in run("diagnose --family pls").err


def test_a_call_over_the_limit_is_cancelled(run):
    found = json.loads(run("diagnose --method iriv_select --sizes 900x700 --limit 1e-4 --json").out)
    assert "cpu" in found["methods"][0]["timings"][0]["over_limit"]


def test_constants_are_cached_and_damage_is_mended(tmp_path):
    def python(code):
        environment = os.environ | {"OVERTONE_CACHE": str(tmp_path)}
        return subprocess.check_output([sys.executable, *code], env=environment, text=True)

    ask = ["-c", "import overtone as ot; print(ot.cost_model().measured, end='')"]
    assert python(ask) == "False"
    shown = python(["-m", "overtone", "devices", "--calibrate"])
    cache = tmp_path / python(["-c", "import overtone as ot; print(ot.cost_model().cache, end='')"])
    assert str(cache) in shown
    assert "cpu_float64_steps_per_second" in shown
    assert python(ask) == "True"
    cache.write_text(cache.read_text().replace("e+", "e+1", 1))
    assert python(ask) == "False"


def test_a_small_job_never_loads_the_gpu_code():
    code = (
        "import numpy as np, overtone as ot; X = np.random.rand(250, 50);"
        "ot.cross_validate(X, X[:, 0]); ot.bandmath('x + 1', x=X);"
        "print('libovertone_cuda' in open('/proc/self/maps').read())"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


def test_explain_and_the_floor(run):
    result = run("calibrate train.csv --target fat --linear-only --explain --gpu-min-work 1e15")
    assert "GPU predicted" in result.err
    assert "fewer operations than the floor" in result.err
    assert run("calibrate train.csv --target fat --gpu-min-work nan").status == 2
    ot.set_gpu_min_work(None)


def test_there_are_49_routines_to_sweep():
    assert len(blas_cells.ROUTINES) == 49
    counts = [
        len(blas_cells.settings_of(blas_cells.ROUTINES["dtrmv"], s)) for s in blas_cells.SWEEPS
    ]
    assert counts == [7, 2, 2, 16, 2, 2]


def test_a_blas_sweep_names_what_it_lacks(run):
    assert "ddot has no uplo sweep; it has stride" in run("sweep blas DDOT --sweeps uplo").err
    if not HAS_GPU:
        assert "needs a GPU" in run("sweep blas dtrmv").err
        assert not Path("sweep-dtrmv.json").exists()


@pytest.mark.skipif(not HAS_GPU, reason="needs a GPU")
@pytest.mark.parametrize("routine", blas_cells.ROUTINES)
def test_blas_sweep(run, routine):
    assert run(f"sweep blas {routine} --sizes 33").status == 0
    cells = json.loads(Path(f"sweep-{routine}.json").read_text())["cells"]
    assert {(cell["outcome"], cell["fits_l2"]) for cell in cells} == {("timed", True)}


def test_a_blas_cell_has_figures_only_if_it_ran_and_agreed(tmp_path):
    timings = [
        blas.Timing(8e6, 8e6, "own kernel", True, 4e-6, 2e-5),
        blas.Timing(8e9, 8e9, "cuBLAS", True, 8e-3, 8e-3),
        blas.Timing(8, 8, "own kernel", False),
        blas.Timing(8, 8, "own kernel", True),
        None,
    ]
    cells = [
        blas.Cell("lda", "+1 T", 2**n, own).record(4e12, 2**25) for n, own in enumerate(timings)
    ]
    rows = _blas_page.cell_tables(cells)[0].rows
    assert rows[0][2:] == ["4.00 µs", "2000", "50%", "20.0 µs", "5.0x", "own kernel", "yes"]
    assert [row[2] for row in rows[1:]] == ["8.00 ms", "WRONG", "NOT-ENGAGED", "too large"]
    assert [row[-1] for row in _blas_page.size_table(cells).rows] == ["yes", "no"]
    report = {"routine": "dtrmv", "level": 2, "copy_bytes_per_second": 4e12, "l2_bytes": 2**25}
    _blas_page.write_blas_page(
        tmp_path / "b.html", report | {"cells": cells, "machine": timing.machine()}
    )
    assert (tmp_path / "b.html").read_text().count('class="chart') == 2


@pytest.mark.parametrize("gpu", GPUS)
def test_every_report_covers_each_gpu(run, gpu):
    assert (
        run(
            f"sweep offload --device {gpu} --powers 10 --widths int32 float64 --intensities 4"
        ).status
        == 0
    )
    report = json.loads(Path("sweep-offload.json").read_text())
    assert report["constants"]["gpu_multiply_adds_per_second"] > 1e6
    assert all(cell["agrees"] for cell in report["cells"])
    for routine in ("dtrmv", "sdot", "dsyrk"):
        assert run(f"sweep blas {routine} --device {gpu} --sizes 33 --json").status == 0
        cells = json.loads(Path(f"sweep-{routine}.json").read_text())["cells"]
        assert all(cell["seconds"] > 0 for cell in cells)
    assert run(f"diagnose --device {gpu} --method pls --sizes 40x20 --limit 60").status == 0
    (method,) = json.loads(Path("diagnosis.json").read_text())["methods"]
    assert method["timings"][0]["gpu_disagreement"] < 1e-6
