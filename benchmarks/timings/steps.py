"""Every method that comes before the model, against a copy of the matrix and against its peers."""

import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

import overtone as ot
from overtone._native import core

from . import machine
from .clock import Timed, timed
from .data import Spectra, spectra
from .report import Figure, Report, duration, factor
from .step_cases import Case, Peer, cases, tested_by

ROWS = (10_000, 100_000)
_CHANNELS = 700
FAMILIES = ("preprocess", "augment", "split", "outliers")
_BUDGET = 0.1
# A peer that treats each row alone is timed on as many rows as take it about this long.
_SAMPLE_SECONDS = 0.15


@dataclass(frozen=True)
class Choice:
    names: Sequence[str] | None = None
    rows: Sequence[int] = ROWS

    def cases(self) -> Iterator[tuple[str, Case]]:
        known = cases()
        for name in self.names or ot.methods():
            info = core.method_info(name)
            if info["family"] in FAMILIES:
                yield name, known.get(name, Case(info["example"]))


def _timed(call: Callable[[], Any]) -> Timed:
    return timed(call, _BUDGET, least=3)


def _work(name: str, case: Case, data: Spectra) -> Callable[[], Any]:
    """What a user waits for. That includes fitting, if the method learns."""
    info, method = core.method_info(name), ot.create(name, **case.parameters)
    if hasattr(method, "wavelengths"):
        method.set_params(wavelengths=data.axis)
    if hasattr(method, "device"):
        method.set_params(device="cpu")
    if info["kind"] == "augmenter":
        return lambda: method.augment(data.X, data.y).X
    if info["kind"] == "splitter":
        groups = data.groups if case.grouped else None
        return lambda: list(method.split(data.X, data.y, groups))
    if info["kind"] == "filter":
        return lambda: method.fit_mask(data.X, data.y)
    if info["learns"]:
        return lambda: method.fit_transform(data.X, data.y)
    method.fit(data.X[:1])
    return lambda: method.transform(data.X)


def _sample(peer: Peer, data: Spectra) -> Spectra:
    call = peer.prepare(data.first(16))
    call()
    start = time.perf_counter()
    call()
    rows = int(16 * _SAMPLE_SECONDS / (time.perf_counter() - start))
    return data.first(max(rows, 16))


def _race(report: Report, name: str, case: Case, data: Spectra, ours: Any) -> dict[str, float]:
    """Each package's least time for all the rows."""
    info = core.method_info(name)
    by_row = not info["learns"] and info["kind"] != "splitter" and not case.most_rows
    if info["kind"] == "splitter":
        ours = tested_by(ours, data.X)
    best: dict[str, float] = {}
    for peer in (peer for peer in case.peers if machine.installed(peer.package)):
        with report.guard(f"{name} of {peer.package}"):
            own = _sample(peer, data) if by_row else data
            run = _timed(peer.prepare(own))
            seconds = run.seconds * len(data.X) / len(own.X)
            best[peer.package] = min(seconds, best.get(peer.package, seconds))
            if peer.tolerance is not None:
                expected = ours[: min(len(own.X), 2000)] if by_row else ours
                theirs = peer.answer(
                    run.result[: len(expected)] if by_row else run.result, expected
                )
                gap = np.abs(np.subtract(theirs, expected, dtype=float)).max()
                if not gap <= peer.tolerance * np.abs(expected).max():
                    raise ArithmeticError(f"it disagrees by {gap:.1e}")
    return best


def _leads(case: Case, peers: dict[str, float], ours: float) -> dict[str, Figure | str]:
    if not peers:
        return {"Fastest peer": "none", "Lead": "", "Further target": ""}
    package = min(peers, key=peers.__getitem__)
    cells: dict[str, Figure | str] = {
        "Fastest peer": Figure(peers[package], f"{duration(peers[package])} ({package})"),
        "Lead": factor(peers[package] / ours).at_least(factor(1)),
        "Further target": "",
    }
    for package in case.leads.keys() & peers.keys():
        lead = factor(peers[package] / ours).at_least(factor(case.leads[package]))
        cells["Further target"] = Figure(lead.value, f"over {package}: {lead}", lead.met)
    return cells


def on_one_core(report: Report, choice: Choice) -> None:
    for rows in choice.rows:
        report.table(
            f"Steps on {rows:,} x {_CHANNELS}",
            "One core, called from Python. Methods that learn are fitted in the time. A slow peer "
            "that treats each row alone is timed on the first rows, and its time scaled up.",
        )
        for name, case in choice.cases():
            # Its smaller size has been timed already.
            if case.most_rows and rows > max(case.most_rows, min(choice.rows)):
                continue
            with report.guard(name), machine.threads(1), warnings.catch_warnings():
                warnings.simplefilter("ignore")
                data = spectra(case.signal, rows, _CHANNELS).first(case.most_rows or rows)
                # Memory that a virtual machine has not used lately is slow at its first touch.
                np.ones((3, *data.X.shape))
                ours = _timed(_work(name, case, data))
                cells: dict[str, Figure | str] = {
                    "Method": name if len(data.X) == rows else f"{name} ({len(data.X):,} rows)",
                    "Time": duration(ours.seconds),
                    "Copies": "",
                }
                if case.streams:
                    copies = ours.seconds / _timed(data.X.copy).seconds
                    cells["Copies"] = factor(copies).at_most(factor(2))
                peers = _race(report, name, case, data, ours.result)
                report.row(cells | _leads(case, peers, ours.seconds))


def on_all_cores(report: Report, choice: Choice) -> None:
    rows = min(choice.rows)
    report.table(f"Iterative steps on {machine.CORES} cores", f"{rows:,} x {_CHANNELS}.")
    target = factor(10) if machine.CORES >= machine.TARGET_CORES else None
    for name, case in choice.cases():
        if not case.iterative:
            continue
        with report.guard(name), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            data = spectra(case.signal, rows, _CHANNELS)
            work = _work(name, case, data)
            with machine.threads(1):
                one = _timed(work).seconds
            many = timed(work, 3 * _BUDGET, warm=True, least=5).seconds
            gain = factor(one / many).at_least(target)
            report.row(
                {"Method": name, "One core": duration(one), "All": duration(many), "Gain": gain}
            )
