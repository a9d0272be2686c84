"""`calibrate`: beside scikit-learn, as the data grow, and on the GPU."""

import multiprocessing
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import overtone as ot

from . import machine, traces
from .clock import timed
from .data import Floats, Problem, simulate, soil_nitrogen
from .report import PEER_TOLERANCE, Figure, Report, Skipped, duration, factor, gigabytes

_GROWTH_ROWS = (5000, 50_000)
_GROWTH_CHANNELS = 1000
# The search holds each fit within 1e-5 of the exact answer, not the engine's usual 1e-7.
_SEARCH_TOLERANCE = 2e-5


def _calibrate(
    X: Floats, y: Floats, device: str = "cpu", linear_only: bool = True
) -> ot.Calibration:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ot.OvertoneWarning)
        return ot.calibrate(X, y, device=device, linear_only=linear_only, progress=False)


def _beside_peer(report: Report, X: Floats, y: Floats, threads: int, whole: bool) -> None:
    # Imported here, so that the processes whose memory is measured do not load scikit-learn.
    from . import search_peer

    with machine.threads(threads):
        ours = timed(partial(_calibrate, X, y), 1)
    cal = ours.result
    # Every preprocessing has the same regions, and so takes the same time.
    steps = sorted({recipe.preprocessing for recipe in cal.recipes}, reverse=True)
    sample = steps if whole else steps[:threads]
    recipes = [recipe for recipe in cal.recipes if recipe.preprocessing in sample]
    recipes.sort(key=lambda recipe: recipe.start - recipe.end)

    problem = Problem(X, y, cal.fold_ids, cal.max_components)
    search_peer.start_workers(threads)
    with machine.threads(1):
        peer = timed(partial(search_peer.search, problem, recipes, threads))
    seconds = peer.seconds * len(steps) / len(sample)
    compare = partial(report.disagreement, "calibrate", y=y, tolerance=PEER_TOLERANCE)
    expected: Figure | str = "needs the whole search"
    if sample == steps:
        expected = compare(cal.expected_rmse, search_peer.expected_rmse(peer.result, y))
    report.row(
        {
            "Cores": str(threads),
            "overtone": duration(ours.seconds),
            "scikit-learn": duration(seconds),
            "Recipes it ran": f"{len(recipes)} of {len(cal.recipes)}",
            "Gain": factor(seconds / ours.seconds).at_least(factor(30)),
            "Disagreement of RMSECV": compare(
                [recipe.curve for recipe in recipes], [outcome.rmsecv for outcome in peer.result]
            ),
            "Of the expected error": expected,
        }
    )


def against_scikit_learn(report: Report, whole: bool) -> None:
    X, y = soil_nitrogen()
    report.table(
        "The linear search on NIRsoil Nt",
        f"{len(y)} x {X.shape[1]}. scikit-learn runs the same recipes on the same folds, a process "
        "to a core. Where it ran only some, its time is scaled up to all.",
    )
    for threads in sorted({1, machine.CORES}):
        _beside_peer(report, X, y, threads, whole)


def nonlinear_cost(report: Report) -> None:
    X, y = soil_nitrogen()
    report.table("The default search on NIRsoil Nt", "With kernel and local models, and without.")
    for threads in sorted({1, machine.CORES}):
        with machine.threads(threads):
            linear = timed(partial(_calibrate, X, y), 1, warm=True)
            whole = timed(partial(_calibrate, X, y, linear_only=False), 1, warm=True)
        report.row(
            {
                "Cores": str(threads),
                "Linear": duration(linear.seconds),
                "Default": duration(whole.seconds),
                "Over the linear": factor(whole.seconds / linear.seconds).at_most(factor(5)),
            }
        )


def _grown(rows: int, linear_only: bool) -> tuple[float, int, int]:
    """In a fresh process: the seconds taken, the size of the data and the peak of memory."""
    X, y = simulate(rows, _GROWTH_CHANNELS)
    seconds = timed(partial(_calibrate, X, y, linear_only=linear_only), 1).seconds
    # getrusage would report the parent's peak, which a child inherits.
    peak = machine.system_field("/proc/self/status", "VmHWM")
    if peak is None:
        raise Skipped("it needs Linux, to read the peak of memory")
    return seconds, X.nbytes, 1024 * int(peak.split()[0])


def growth(report: Report, linear_only: bool) -> None:
    report.table(
        f"The {'linear' if linear_only else 'default'} search on more rows",
        f"{_GROWTH_CHANNELS:,} channels on {machine.CORES} cores. The peak is that of a whole "
        "process, with Python and the data.",
    )
    first = None
    for rows in _GROWTH_ROWS:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as child:
            seconds, size, peak = child.submit(_grown, rows, linear_only).result()
        share = factor(peak / size)
        report.row(
            {
                "Rows": f"{rows:,}",
                "Time": duration(seconds),
                "Over the first": factor(seconds / first).at_most(factor(12)) if first else "",
                "Peak memory": gigabytes(peak),
                "Over the data": share.at_most(factor(3)) if first else share,
            }
        )
        first = first or seconds


def _on_both_devices(
    report: Report, name: str, X: Floats, y: Floats, linear_only: bool = True
) -> None:
    on_gpu = partial(_calibrate, X, y, "cuda", linear_only)
    ran = traces.traced(on_gpu)
    gpu, cpu = timed(on_gpu), timed(partial(_calibrate, X, y, "cpu", linear_only))
    answers = [[*cal.predict(X), *cal.held_out] for cal in (gpu.result, cpu.result)]
    report.row(
        {
            "Data": f"{name}, {len(y):,} x {X.shape[1]:,}",
            "GPU": duration(gpu.seconds),
            f"{machine.CORES} cores": duration(cpu.seconds),
            "Disagreement": report.disagreement(
                f"calibrating {name} on the GPU", answers[0], answers[1], y, _SEARCH_TOLERANCE
            ),
            "Trace": traces.summary(ran),
        }
    )


def on_gpu(report: Report) -> None:
    machine.require_gpu()
    report.table(
        "Calibrating on the GPU",
        "The models' predictions and the outer loops' are compared. The search works to 1e-5 "
        f"standard deviations, so the devices may differ by {_SEARCH_TOLERANCE:g}.",
    )
    large = simulate(20_000, _GROWTH_CHANNELS)
    _on_both_devices(report, "simulated", *large)
    _on_both_devices(report, "simulated, with non-linear models", *large, False)
    _on_both_devices(report, "NIRsoil Nt", *soil_nitrogen())
    _on_both_devices(report, "NIRsoil Nt with non-linear models", *soil_nitrogen(), False)
