"""The wavelength selectors: against their peers on one core, and on a GPU."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import sklearn
from sklearn.cross_decomposition import PLSRegression
from sklearn.linear_model import LinearRegression

import overtone as ot
from overtone._native import core

from . import machine, traces, wavelength_peers
from .clock import timed
from .data import Floats, corn_oil, simulate, soil_nitrogen
from .report import DEVICE_TOLERANCE, Figure, Report, duration, factor

_SAMPLED = 24
# Most of their fits give coefficients and predict nothing.
_UNTESTED = ("emcuve_select", "randomization_select", "scars_select", "uve_select")
_LEAST_SQUARES = ("covsel_select", "spa_select", "vip_spa_select")
_HEAVY = {
    "iriv_select": {},
    "vissa_select": {},
    "bve_select": {},
    "ga_select": {},
    "sipls_select": {"n_combined": 4},
}
# At 10,000 x 1,000 the whole of these would take 16 cores many minutes.
_CAPS = {
    "iriv_select": {"max_rounds": 1, "n_subsets": 20, "final_elimination": False},
    "vissa_select": {"max_iter": 5},
    "bve_select": {"min_features": 995},
}


@contextmanager
def _quietly(report: Report, name: str, threads: int) -> Iterator[None]:
    with report.guard(name), machine.threads(threads), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield


def _fit(name: str, X: Floats, y: Floats, device: str, **parameters: Any) -> Any:
    return ot.create(name, device=device, **parameters).fit(X, y)


def _small_sets() -> Iterator[tuple[str, Floats, Floats]]:
    yield "250 x 50", *simulate(250, 50)
    yield "corn", *corn_oil()


def _selectors(names: Sequence[str] | None) -> list[str]:
    return [name for name in names or ot.methods() if core.method_info(name)["kind"] == "selector"]


def _scikit_learn_fit(name: str, fitted: Any, X: Floats, y: Floats) -> float:
    """Its mean time for a fit, from widths at even quantiles of those that the selector fitted."""
    shares = np.cumsum(fitted.fits_by_width_) / fitted.fits_by_width_.sum()
    widths = 1 + np.searchsorted(shares, (np.arange(_SAMPLED) + 0.5) / _SAMPLED)
    random = np.random.default_rng(0)
    if "uve" in name:
        X, widths = np.hstack([X, 1e-10 * random.random(X.shape)]), 2 * widths
    train = (fitted.fold_ids_ > 0) | (name in ("randomization_select", "uve_select"))
    subsets = [np.sort(random.permutation(X.shape[1])[:width]) for width in widths]
    components = getattr(fitted, "n_components_", 10)
    known, held_out, reference = X[train], X[~train], y[train]

    def fit_all() -> None:
        for columns in subsets:
            model = PLSRegression(min(components, len(columns)), scale=False, copy=False)
            model = LinearRegression(copy_X=False) if name in _LEAST_SQUARES else model
            model.fit(known[:, columns], reference.copy())
            if name not in _UNTESTED:
                model.predict(held_out[:, columns])

    with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
        return timed(fit_all, 0.2).seconds / _SAMPLED


def against_scikit_learn(report: Report, names: Sequence[str] | None) -> None:
    for label, X, y in _small_sets():
        report.table(
            f"Selectors on {label}",
            f"One core, at the defaults. scikit-learn is timed on {_SAMPLED} of the same fits, "
            "which stand for all. The target is for 500 fits or more.",
        )
        for name in _selectors(names):
            with _quietly(report, name, 1):
                ours = timed(partial(_fit, name, X, y, "cpu"))
                fits = int(ours.result.fits_by_width_.sum())
                theirs = fits * _scikit_learn_fit(name, ours.result, X, y)
                lead = factor(theirs / ours.seconds).at_least(factor(50) if fits >= 500 else None)
                report.row(
                    {
                        "Selector": name,
                        "Fits": f"{fits:,}",
                        "Time": duration(ours.seconds),
                        "scikit-learn": duration(theirs),
                        "Lead": lead,
                    }
                )


def against_nirs4all(report: Report, names: Sequence[str] | None) -> None:
    from n4m import roles

    for label, X, y in _small_sets():
        report.table(
            f"Selectors beside nirs4all-methods on {label}",
            "One core, 10 components and 5 folds. Where it runs another algorithm the lead is for "
            "one fit; its fits are counted from its settings, and differ from ours in width.",
        )
        for name, pair in wavelength_peers.pairs(X.shape[1]).items():
            if name not in _selectors(names):
                continue
            with _quietly(report, name, 1):
                own = ot.create(name, device="cpu", **pair.ours)
                ours = timed(partial(own.fit, X, y))
                peer = getattr(roles, pair.role)(n_components=10, **pair.theirs)
                theirs = timed(partial(peer.fit, X, y)).seconds
                lead = theirs / ours.seconds
                each = pair.fits and lead * own.fits_by_width_.sum() / pair.fits
                report.row(
                    {
                        "Selector": name,
                        "Algorithm": "another" if each else "the same",
                        "Time": duration(ours.seconds),
                        "nirs4all-methods": duration(theirs),
                        "Lead": factor(each) if each else factor(lead).at_least(factor(10)),
                    }
                )


def _on_devices(
    report: Report, name: str, X: Floats, y: Floats, parameters: dict[str, Any]
) -> dict[str, Any]:
    fit = partial(_fit, name, X, y, **parameters)
    gpu, cpu, auto = (timed(partial(fit, device)) for device in ("cuda", "cpu", "auto"))
    ours, other = gpu.result, cpu.result
    same = np.array_equal(ours.history_, other.history_) and (ours.support_ == other.support_).all()
    # Two subsets may tie to within the devices' tolerance, and a search then takes another path.
    steps = len(ours.history_rmse_) if same else 1
    return {
        "GPU": duration(gpu.seconds),
        f"{machine.CORES} cores": duration(cpu.seconds),
        "Gain": factor(cpu.seconds / gpu.seconds).at_least(factor(5)),
        "Auto": duration(auto.seconds),
        "Same search": "yes" if same else "no",
        "Disagreement": report.disagreement(
            name, ours.history_rmse_[:steps], other.history_rmse_[:steps], y, DEVICE_TOLERANCE
        ),
        "Trace": traces.summary(traces.traced(partial(fit, "cuda"))),
    }


def on_gpu(report: Report, names: Sequence[str] | None) -> None:
    machine.require_gpu()
    _fit("sipls_select", *simulate(250, 50), "cuda")
    report.table(
        "Selectors on the GPU",
        f"Complete, at the defaults, copies included. The targets are for an H100 or H200 and "
        f"{machine.TARGET_CORES} cores. sipls_select joins four intervals.",
    )
    for label, (X, y) in {"corn": corn_oil(), "NIRsoil": soil_nitrogen()}.items():
        for name in (name for name in _HEAVY if name in _selectors(names)):
            with _quietly(report, name, machine.CORES):
                cells = _on_devices(report, name, X, y, _HEAVY[name])
                cells["GPU"] = cells["GPU"].at_most(duration(10))
                report.row({"Selector": name, "Set": label} | cells)


def on_gpu_at_scale(report: Report, names: Sequence[str] | None) -> None:
    machine.require_gpu()
    _fit("sipls_select", *simulate(250, 50), "cuda")
    report.table("Selectors on the GPU at 10,000 x 1,000", "Both devices run the same settings.")
    X, y = simulate(10_000, 1000)
    for name, parameters in ({"bipls_select": {"n_intervals": 100}} | _HEAVY | _CAPS).items():
        if name in _selectors(names):
            with _quietly(report, name, machine.CORES):
                settings = ", ".join(f"{key}={value}" for key, value in parameters.items())
                cells = _on_devices(report, name, X, y, parameters)
                report.row({"Selector": name, "Settings": settings} | cells)


def one_chain(report: Report) -> None:
    report.table(
        "One chain of the random frog",
        "With device='auto' it must be no slower than on the CPU, to within the noise of 10%.",
    )
    sets = {
        "corn": corn_oil(),
        "NIRsoil": soil_nitrogen(),
        "10,000 x 1,000": simulate(10_000, 1000),
    }
    for label, (X, y) in sets.items():
        fit = partial(_fit, "random_frog_select", X, y)
        times = [[timed(partial(fit, d), 0).seconds for d in ("cpu", "auto")] for _ in range(3)]
        cpu, auto = np.min(times, axis=0)
        on_gpu = sum(call.device == "cuda" for call in traces.traced(partial(fit, "auto")))
        report.row(
            {
                "Set": label,
                "CPU": duration(cpu),
                "Auto": duration(auto),
                "Ratio": factor(auto / cpu).at_most(factor(1.1)),
                "Calls on the GPU": Figure(on_gpu, str(on_gpu)),
            }
        )
