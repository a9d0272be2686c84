"""Reading a large table, one spectrum through the C interface, and data beyond memory."""

import multiprocessing
import subprocess
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

import overtone as ot

from . import machine
from .data import Floats, simulate, soil_nitrogen
from .report import Figure, Report, duration, factor, gigabytes

_ROOT = Path(__file__).parents[2]
_CHANNELS = 500
_LARGE_ROWS = 2_000_000
_BLOCK_ROWS = 20_000
_ROUNDS = 3


def _measured(work: Callable[..., Any], *arguments: Any) -> tuple[float, float, Any]:
    warnings.simplefilter("ignore", ot.OvertoneWarning)
    seconds, result = work(*arguments)
    peak = machine.system_field("/proc/self/status", "VmHWM")
    return seconds, 1024 * float((peak or "nan").split()[0]), result


def _alone(work: Callable[..., Any], *arguments: Any) -> tuple[float, float, Any]:
    """The time and result that `work` gives in a fresh process, and that process's peak memory."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as child:
        return child.submit(_measured, work, *arguments).result()


def _clocked(call: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[float, Any]:
    start = time.perf_counter()
    result = call(*arguments, **options)
    return time.perf_counter() - start, result


def _read_ours(path: Path, threads: int) -> tuple[float, Floats]:
    ot.set_num_threads(threads)
    seconds, data = _clocked(ot.read, path)
    return seconds, data.X[::97, ::7].copy()


def _read_arrow(path: Path, threads: int, block: int) -> tuple[float, Floats]:
    import pyarrow.csv

    pyarrow.set_cpu_count(threads)
    options = pyarrow.csv.ReadOptions(use_threads=threads > 1, block_size=block)
    seconds, table = _clocked(pyarrow.csv.read_csv, path, options)
    return seconds, np.column_stack([column.to_numpy()[::97] for column in table.columns[2::7]])


def large_table(report: Report) -> None:
    report.table(
        "Reading a table of 1 GB",
        f"An id, a reference and {_CHANNELS} channels of six decimals. pyarrow's time is that of "
        "its best block size, and leaves out making a matrix. The peak is the whole process's.",
    )
    X, y = simulate(2_000, _CHANNELS)
    lines = (",".join(f"{value:.6f}" for value in row) for row in np.column_stack([y, X]))
    block = "".join(f"s{row},{line}\n" for row, line in enumerate(lines))
    copies = round(1e9 / len(block))
    with TemporaryDirectory() as folder:
        path = Path(folder, "large.csv")
        with path.open("w") as file:
            print("id", "y", *range(1100, 1100 + 2 * _CHANNELS, 2), sep=",", file=file)
            file.writelines([block] * copies)
        for threads in sorted({1, machine.CORES}):
            runs = [_alone(_read_ours, path, threads) for _ in range(_ROUNDS)]
            seconds, peak, ours = sorted(runs, key=lambda run: run[0])[_ROUNDS // 2]
            peers = [_alone(_read_arrow, path, threads, 1 << bits) for bits in (20, 22, 24, 26)]
            best = min(run[0] for run in peers)
            report.row(
                {
                    "Threads": str(threads),
                    "overtone": duration(seconds),
                    "pyarrow": duration(best),
                    "Over pyarrow": factor(seconds / best).at_most(factor(1.5)),
                    "Peak over the matrix": factor(peak / (copies * X.nbytes)).at_most(factor(3)),
                    "Disagreement": report.disagreement("reading", ours, peers[0][2], y, 0),
                }
            )


def one_spectrum(report: Report) -> None:
    report.table(
        "One spectrum through the C interface",
        "`overtone_assess` on 700 channels of soil, with interval and flag, called from C.",
    )
    X, y = soil_nitrogen()
    library = next(Path(ot._native.core.__file__).parent.glob("libovertone.so*"))
    with TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore", ot.OvertoneWarning)
        program, path = Path(folder, "assess_timing"), Path(folder, "model.ovt")
        source, places = _ROOT / "benchmarks/assess_timing.c", f"-Wl,-rpath,{library.parent}"
        subprocess.check_call(
            ["cc", "-O2", f"-I{_ROOT}/include", source, library, places, "-o", program]
        )
        for steps in ("none", "usual"):
            model = ot.calibrate(X, y, linear_only=True, preprocess=steps)
            model.save(path)
            printed = subprocess.check_output([program, path], input=X[0].tobytes())
            seconds, upper = map(float, printed.split())
            report.row(
                {
                    "Branches": ", ".join(model.coefficients),
                    "Time": duration(seconds).at_most(duration(20e-6)),
                    "Disagreement": report.disagreement(
                        steps, upper, model.assess(X).upper[0], y, 1e-9
                    ),
                }
            )


def _write_large(folder: Path) -> None:
    """Float32 spectra, each a mixture of two simulated ones."""
    X, y = simulate(_BLOCK_ROWS, _CHANNELS)
    random, responses = np.random.default_rng(1), []
    shape = _LARGE_ROWS, _CHANNELS
    large = np.lib.format.open_memmap(folder / "X.npy", "w+", np.float32, shape)
    for first in range(0, _LARGE_ROWS, _BLOCK_ROWS):
        others, share = random.permutation(_BLOCK_ROWS), random.random()
        large[first : first + _BLOCK_ROWS] = share * X + (1 - share) * X[others]
        responses.append(share * y + (1 - share) * y[others])
    large.flush()
    np.save(folder / "y.npy", np.concatenate(responses))


def _cross_validate(folder: Path, client: Any = None) -> tuple[float, Floats]:
    y = np.load(folder / "y.npy")
    return _clocked(
        lambda: ot.chunked.condense(folder / "X.npy", y, 10, client=client).cross_validate(20).rmse
    )


def _search(folder: Path, client: Any = None) -> tuple[float, float]:
    y = np.load(folder / "y.npy")
    seconds, model = _clocked(ot.chunked.calibrate, folder / "X.npy", y, client=client)
    return seconds, model.expected_rmse


def _on_workers(work: Callable[..., Any], folder: Path, count: int) -> tuple[float, Any]:
    from distributed import Client, LocalCluster

    options = {"threads_per_worker": 1, "dashboard_address": None, "silence_logs": 50}
    with LocalCluster(n_workers=count, **options) as cluster, Client(cluster) as client:
        client.run(ot.set_num_threads, 1)
        return work(folder, client)


def beyond_memory(report: Report) -> None:
    report.table(
        f"{_LARGE_ROWS:,} x {_CHANNELS} from a file",
        "Float32, 4 GB. The peak is that of one process on all cores, with Python. Dask's workers "
        "have one thread each.",
    )
    with TemporaryDirectory() as name:
        folder = Path(name)
        _write_large(folder)
        y = np.load(folder / "y.npy")
        for title, work in ("10-fold PLS", _cross_validate), ("The linear search", _search):
            seconds, peak, expected = _alone(work, folder)
            one, _ = _on_workers(work, folder, 1)
            two, answer = _on_workers(work, folder, 2)
            cells: dict[str, Figure | str] = {
                "Work": title,
                "One process": duration(seconds),
                "Peak": gigabytes(peak).at_most(gigabytes(1e9)),
                "One worker": duration(one),
                "Two workers": duration(two),
                "Gain": factor(one / two).at_least(factor(1.7)),
                "Disagreement": report.disagreement(title, answer, expected, y, 1e-6),
            }
            report.row(cells)
