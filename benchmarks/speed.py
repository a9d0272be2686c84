"""Time overtone beside its peers, and check that their answers agree.

    python benchmarks/speed.py [--only SECTION ...] [--json FILE] [--whole-search]

Tables are printed in Markdown as they are made. The exit status is 1 if an answer disagreed or a
call failed. A missed target is marked in its table but is no error, as it depends on the machine.
"""

import argparse
import json
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from timings import (
    band_math,
    blas,
    calibration,
    choices,
    fits,
    jax_race,
    machine,
    methods,
    models,
    pipelines,
    production,
    selection,
    steps,
    subsets,
    wavelengths,
)
from timings.report import Report


def sections(whole_search: bool, choice: steps.Choice) -> dict[str, Callable[[Report], None]]:
    # Peers leave threads and processes behind, so the sections without them come first.
    return {
        "cores": subsets.on_all_cores,
        "methods": methods.every_method,
        "steps-all-cores": partial(steps.on_all_cores, choice=choice),
        "growth": partial(calibration.growth, linear_only=True),
        "default-growth": partial(calibration.growth, linear_only=False),
        "nonlinear": calibration.nonlinear_cost,
        "selection": selection.max_min_selection,
        "gpu-calibrate": calibration.on_gpu,
        "gpu-pipelines": pipelines.on_gpu,
        "gpu-models": partial(models.on_gpu, names=choice.names),
        "gpu-selectors": partial(wavelengths.on_gpu, names=choice.names),
        "gpu-selectors-large": partial(wavelengths.on_gpu_at_scale, names=choice.names),
        "gpu-bandmath": band_math.on_gpu,
        "gpu-chunks": band_math.in_chunks,
        "gpu-blas": partial(blas.on_cuda, names=choice.names),
        "webgpu-blas": blas.on_webgpu,
        "choices": choices.engine_choices,
        "decision": choices.decision_cost,
        "one-spectrum": production.one_spectrum,
        "large-table": production.large_table,
        "beyond-memory": production.beyond_memory,
        "cubes": band_math.cubes,
        "bandmath": band_math.on_cpu,
        "one-chain": wavelengths.one_chain,
        "selectors": partial(wavelengths.against_scikit_learn, names=choice.names),
        "selectors-n4m": partial(wavelengths.against_nirs4all, names=choice.names),
        "models": partial(models.on_one_core, names=choice.names),
        "steps": partial(steps.on_one_core, choice=choice),
        "subsets": subsets.on_one_core,
        "gpu-subsets": subsets.on_gpu,
        "webgpu-subsets": subsets.on_webgpu,
        "large-fit": fits.large_fit,
        "fits": fits.on_one_core,
        "fits-all-cores": fits.on_all_cores,
        "calibrate": partial(calibration.against_scikit_learn, whole=whole_search),
        "jax": jax_race.against_jax,
    }


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--only", nargs="+", choices=list(sections(False, steps.Choice())), help="sections to run"
    )
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the figures here")
    parser.add_argument(
        "--whole-search",
        action="store_true",
        help="time all of scikit-learn's nested search, not one preprocessing for each core",
    )
    parser.add_argument(
        "--methods", nargs="+", metavar="NAME", help="of steps, models, selectors, BLAS"
    )
    parser.add_argument("--rows", nargs="+", type=int, default=steps.ROWS, help="for the steps")
    options = parser.parse_args()

    choice = steps.Choice(options.methods, options.rows)
    report = Report(machine.describe())
    for name, section in sections(options.whole_search, choice).items():
        if options.only and name not in options.only:
            continue
        with report.guard(name):
            section(report)
        if options.json:
            options.json.write_text(json.dumps(report.record(), indent=1) + "\n")
    report.conclude()
    return 1 if report.failures else 0


if __name__ == "__main__":
    sys.exit(main())
