"""Measures `calibrate` on twelve public targets: its error, and the honesty of its claims.

Each set loses its duplicate spectra and is split 75/25 at random, five times. The baseline is PLS
on the raw spectra, at the count up to 20 that 10-fold cross-validation chooses. With --selectors
it is `calibrate` without a selector instead.
"""

import argparse
import os
import sys
import time
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

import overtone as ot

TARGETS = {
    "gasoline.csv": ["octane"],
    "tecator.csv": ["water", "fat", "protein"],
    "corn_m5.csv": ["moisture", "oil", "protein", "starch"],
    "corn_mp5.csv": ["protein"],
    "nirsoil.csv.gz": ["Nt", "CEC"],
    "raman_tablets.csv.gz": ["active"],
}
Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Trial:
    rmse: float
    plain_rmse: float
    claimed: float
    covered: NDArray[np.bool_]
    flagged: NDArray[np.bool_]
    noise_predictable: bool


def geometric_mean(values: ArrayLike) -> float:
    return float(np.exp(np.mean(np.log(values))))


def held_out(random: np.random.Generator, samples: int) -> list[NDArray[np.int64]]:
    """The test rows, and the others."""
    return np.split(random.permutation(samples), [round(samples / 4)])


def run_trial(X: Floats, y: Floats, axis: Floats | None, seed: int, **search: Any) -> Trial:
    random = np.random.default_rng(seed)
    test, train = held_out(random, len(y))
    calibration = ot.calibrate(X[train], y[train], axis, **search)
    result = calibration.assess(X[test])
    count = ot.cross_validate(X[train], y[train], folds=10, max_components=20).n_components
    plain = ot.models.PLS(max(count, 1)).fit(X[train], y[train]).predict(X[test])
    noise = ot.calibrate(X[train], random.normal(size=len(train)), axis, **search)
    return Trial(
        rmse=ot.prediction_statistics(y[test], result.value).rmsep,
        plain_rmse=ot.prediction_statistics(y[test], plain).rmsep,
        claimed=calibration.expected_rmse,
        covered=(result.lower <= y[test]) & (y[test] <= result.upper),
        flagged=~result.in_domain,
        noise_predictable=noise.predictable,
    )


def ratio(trials: list[Trial]) -> float:
    return geometric_mean([trial.rmse / trial.plain_rmse for trial in trials])


def row(name: str, trials: list[Trial]) -> str:
    claim = geometric_mean([trial.claimed / trial.rmse for trial in trials])
    covered = np.concatenate([trial.covered for trial in trials]).mean()
    flagged = np.concatenate([trial.flagged for trial in trials]).mean()
    return f"| {name} | {ratio(trials):.3f} | {claim:.3f} | {covered:.1%} | {flagged:.1%} |"


def read(file: str) -> ot.Dataset:
    return ot.read(Path(os.environ["OVERTONE_DATA"], "calibration", file))


def rmsep(reference: Floats, predicted: Floats) -> float:
    return ot.prediction_statistics(reference, predicted).rmsep


def each_target() -> Iterator[tuple[str, Floats, Floats, Floats | None]]:
    """Its name, its distinct spectra, their reference values and their axis."""
    for file, targets in TARGETS.items():
        data = read(file)
        for target in targets:
            y = data.reference(target)
            known = np.flatnonzero(~np.isnan(y))
            rows = known[np.sort(np.unique(data.X[known], axis=0, return_index=True)[1])]
            yield f"{file.partition('.')[0]} {target}", data.X[rows], y[rows], data.wavelengths


def selector_arms(selectors: list[str], seeds: range, search: dict[str, Any]) -> None:
    """Each selector's test error, and its time, over those of the search without one."""

    def measure(X: Floats, y: Floats, axis: Floats | None, seed: int, arm: str | None) -> Floats:
        test, train = held_out(np.random.default_rng(seed), len(y))
        start = time.perf_counter()
        model = ot.calibrate(X[train], y[train], axis, selector=arm, **search)
        seconds = time.perf_counter() - start
        error = rmsep(y[test], model.predict(X[test]))
        return np.log([error, seconds, model.expected_rmse / error])

    def show(name: str, logs: Floats, digits: int = 3) -> None:
        print(f"| {name} | {' | '.join(f'{v:.{digits}f}' for v in np.exp(logs))} |", flush=True)

    print(f"| Target | {' | '.join(selectors)} |\n|{' --- |' * (len(selectors) + 1)}")
    results = []
    for name, X, y, axis in each_target():
        arms = [[measure(X, y, axis, seed, arm) for seed in seeds] for arm in [None, *selectors]]
        plain, *others = np.mean(arms, axis=1)
        results.append(np.array(others) - [*plain[:2], 0])
        show(name, results[-1][:, 0])
    errors, times, claims = np.transpose(results)
    show("**All**", errors.mean(axis=1))
    show("Median target", np.median(errors, axis=1))
    show("Claimed / test error", claims.mean(axis=1))
    show("Time", times.mean(axis=1), 0)


def transfer_rows(name: str, search: dict[str, Any]) -> None:
    first, second = read("corn_m5.csv"), read("corn_mp5.csv")
    y, test = first.reference("protein"), np.array(first.ids, dtype=int) % 4 == 0
    count = ot.cross_validate(second.X[~test], y[~test], folds=10, max_components=20).n_components
    native = rmsep(
        y[test], ot.models.PLS(count).fit(second.X[~test], y[~test]).predict(second.X[test])
    )
    model = ot.calibrate(first.X[~test], y[~test], first.wavelengths, **search)
    known, other = first.X[~test], second.X[~test]

    def error(rows: Any) -> float:
        return rmsep(y[test], model.transfer(known[rows], other[rows]).predict(second.X[test]))

    spread = next(ot.split.KennardStone(test_size=0.75).split(known))[0]
    drawn = [error(np.random.default_rng(seed).permutation(60)[:15]) for seed in range(20)]
    goal = f"{1.25 * native:.3f}, which is 1.25 times PLS calibrated on mp5"
    before = rmsep(y[test], model.predict(second.X[test]))
    print(f"| Corn protein, {name} m5 model on mp5 | {before:.3f} | |")
    print(f"| Transferred on 15 samples by Kennard-Stone | {error(spread):.3f} | {goal} |")
    met = sum(value <= 1.25 * native for value in drawn)
    print(
        f"| On 15 at random, 20 times | median {np.median(drawn):.3f}, worst {max(drawn):.3f}; "
        f"{met} within the goal | |"
    )


def standard_splits(search: dict[str, Any]) -> None:
    print("| Standard split | Test result | Goal |\n| --- | --- | --- |")
    meat = read("tecator.csv")
    y, train = meat.reference("fat"), np.array(meat.labels("set")) == "train"
    model = ot.calibrate(meat.X[train], y[train], meat.wavelengths, **search)
    print(f"| Tecator fat | {rmsep(y[~train], model.predict(meat.X[~train])):.3f} | 0.55 |")

    jars = read("mayonnaise.csv")
    oil, sample, part = (np.array(jars.labels(name)) for name in ("oil_type", "sample", "set"))
    train = part == "train"
    model = ot.calibrate(
        jars.X[train], oil[train], jars.wavelengths, sample[train], classes=True, **search
    )
    right = (model.predict(jars.X[~train]) == oil[~train]).sum()
    print(f"| Mayonnaise, type of oil | {right} of {(~train).sum()} | 40 |")
    transfer_rows("the", search)
    transfer_rows("an unpreprocessed", search | {"preprocess": "none"})
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-seed", type=int, default=0, help="of the splits")
    parser.add_argument("--splits", type=int, default=5, help="of each target")
    parser.add_argument("--selectors", nargs="+", metavar="NAME", help="compare these with none")
    parser.add_argument("--strategy", choices=["blend", "best"], default="blend")
    parser.add_argument(
        "--preprocess", nargs="+", default=["usual"], metavar="STEPS", help="as for calibrate"
    )
    parser.add_argument("--linear-only", action="store_true")
    parser.add_argument("--standard-only", action="store_true", help="skip the twelve targets")
    options = parser.parse_args()
    if "OVERTONE_DATA" not in os.environ:
        sys.exit("set OVERTONE_DATA to the folder of public spectra; see docs/development.md")
    search = {
        "strategy": options.strategy,
        "preprocess": options.preprocess,
        "linear_only": options.linear_only,
    }
    warnings.simplefilter("ignore", ot.OvertoneWarning)

    seeds = range(options.first_seed, options.first_seed + options.splits)
    if options.selectors:
        selector_arms(options.selectors, seeds, search)
        return
    standard_splits(search)
    if options.standard_only:
        return
    print("| Target | Error / plain PLS | Claimed / test error | 95% coverage | Flagged |")
    print("| --- | --- | --- | --- | --- |")
    results: list[list[Trial]] = []
    for name, X, y, axis in each_target():
        results.append([run_trial(X, y, axis, seed, **search) for seed in seeds])
        print(row(name, results[-1]), flush=True)

    trials = [trial for result in results for trial in result]
    print(row("**All**", trials))
    goal = 0.8 if options.linear_only else 0.7
    print(f"| Goal | at most {goal:.2f} | 0.85 to 1.15 | 93% to 97% | at most 8% |")
    print(f"\nWorst target: {max(map(ratio, results)):.3f} of plain PLS's error (goal: 1.10).")
    fooled = sum(trial.noise_predictable for trial in trials)
    print(f"Responses of pure noise reported as predictable: {fooled} of {len(trials)}.")


if __name__ == "__main__":
    main()
