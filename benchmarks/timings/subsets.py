"""`score_subsets` on one core, on all cores and on the GPU."""

from functools import partial

import overtone as ot

from . import machine, peers, traces
from .clock import Race, Timed, race, timed
from .data import Flags, Floats, Problem, simulated_problem
from .report import DEVICE_TOLERANCE, Report, Skipped, duration, factor

# Rows, channels, folds and components; subsets for overtone and for a peer; rounds; the target
# against scikit-learn.
_CASES = (
    ((250, 50, 5, 10), 9600, 4, 5, 500),
    ((80, 700, 5, 10), 1920, 4, 3, 60),
    ((1000, 300, 5, 15), 1920, 2, 1, 60),
    ((10_000, 300, 10, 20), 480, 1, 1, 300),
)
BATCH_SHAPE = (1000, 300, 5, 15)
BATCH = 9600


def score(problem: Problem, masks: Flags, device: str = "cpu") -> Floats:
    X, y, folds = problem.X, problem.y, problem.fold_ids
    return ot.score_subsets(X, y, masks, folds, problem.components, device=device, progress=False)


def _on_threads(problem: Problem, masks: Flags, threads: int) -> Timed:
    with machine.threads(threads):
        return timed(partial(score, problem, masks), 0.4)


def _round(report: Report, problem: Problem, count: int, peer_count: int) -> tuple[float, Race]:
    """overtone's time for a subset, and then at once the peers'."""
    masks = problem.random_masks(count)
    ours = _on_threads(problem, masks, 1)
    with machine.threads(1):
        ways = peers.subset_ways(problem, masks[:peer_count])
        others = race(report, f"subsets of {problem.shape}", ways, ours.result, problem.y)
    return ours.seconds / count, others


def on_one_core(report: Report) -> None:
    report.table(
        "Scoring subsets on one core",
        "Time per subset, for random halves of the channels. overtone's includes all that its "
        "batch shares; a peer's is the same for any number, and is taken from the first few. "
        "The small shapes show the middle one of several rounds, as a machine's speed drifts.",
    )
    for shape, count, peer_count, rounds, target in _CASES:
        problem = simulated_problem(*shape)
        results = [_round(report, problem, count, peer_count) for _ in range(rounds)]
        results.sort(key=lambda result: result[1].best["scikit-learn"][0] / result[0])
        each, others = results[rounds // 2]
        plain = others.best["scikit-learn"][0]
        report.row(
            {
                "Shape, folds, components": "{}, {}, {}".format(problem.shape, *shape[2:]),
                "Subsets": f"{count:,}",
                "overtone": duration(each),
                **others.cells(peers.NAMES),
                "Over scikit-learn": factor(plain / each).at_least(factor(target)),
                "Over the best peer": others.lead(each, 10),
                "Disagreement": others.disagreement,
            }
        )


def on_all_cores(report: Report) -> None:
    if machine.CORES == 1:
        raise Skipped("it needs several cores")
    problem = simulated_problem(*BATCH_SHAPE)
    masks = problem.random_masks(BATCH)
    report.table("Scoring subsets on all cores", f"{BATCH:,} subsets of {problem.shape}.")
    many, one = (_on_threads(problem, masks, threads) for threads in (machine.CORES, 1))
    enough = machine.CORES >= machine.TARGET_CORES
    report.row(
        {
            "One core": duration(one.seconds),
            f"{machine.CORES} cores": duration(many.seconds),
            "Gain": factor(one.seconds / many.seconds).at_least(factor(10) if enough else None),
            "Disagreement": report.disagreement("cores", one.result, many.result, problem.y, 0),
        }
    )
    if not enough:
        report.skipped["the target for all cores"] = f"it needs {machine.TARGET_CORES} of them"


def on_webgpu(report: Report) -> None:
    machine.require_gpu("webgpu")
    problem = simulated_problem(*BATCH_SHAPE)
    masks = problem.random_masks(BATCH)
    report.table(
        "Scoring subsets through WebGPU", f"{BATCH:,} subsets of {problem.shape}, copies included."
    )
    call = partial(score, problem, masks, "webgpu")
    gpu = timed(call, 1, warm=True)
    cpu = _on_threads(problem, masks, machine.CORES)
    report.row(
        {
            "WebGPU": duration(gpu.seconds),
            f"{machine.CORES} cores": duration(cpu.seconds),
            "Gain": factor(cpu.seconds / gpu.seconds).at_least(factor(3)),
            "Disagreement with the CPU": report.disagreement(
                "subsets through WebGPU", gpu.result, cpu.result, problem.y, DEVICE_TOLERANCE
            ),
            "Trace": traces.summary(traces.traced(call), "webgpu"),
        }
    )


def on_gpu(report: Report) -> None:
    machine.require_gpu()
    problem = simulated_problem(*BATCH_SHAPE)
    masks = problem.random_masks(BATCH)
    report.table(
        "Scoring subsets on the GPU",
        f"{BATCH:,} subsets of {problem.shape}, copies included. The target is for an H100 or "
        "H200.",
    )
    call = partial(score, problem, masks, "cuda")
    gpu = timed(call, 1, warm=True)
    ran = traces.traced(call)
    cpu = _on_threads(problem, masks, machine.CORES)
    report.row(
        {
            "GPU": duration(gpu.seconds).at_most(duration(0.016)),
            f"{machine.CORES} cores": duration(cpu.seconds),
            "Disagreement with the CPU": report.disagreement(
                "subsets on the GPU", gpu.result, cpu.result, problem.y, DEVICE_TOLERANCE
            ),
            "Trace": traces.summary(ran),
        }
    )
