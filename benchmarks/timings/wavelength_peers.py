"""Settings at which each selector is timed beside its namesake in nirs4all-methods."""

from dataclasses import dataclass
from typing import Any

_FOLDS = 5
_ALPHAS = [0.2, 0.15, 0.1, 0.05, 0.01]


@dataclass(frozen=True)
class Pair:
    role: str
    theirs: dict[str, Any]
    ours: dict[str, Any]
    # How many fits the peer makes, if its algorithm is another.
    fits: int = 0


def pairs(channels: int) -> dict[str, Pair]:
    """The heaviest searches are cut short on long spectra, or left out."""
    short = channels <= 50
    ten, cv = {"n_components": 10}, {"cv": _FOLDS}
    top, seeded = {"top_k": 10}, cv | {"seed": 0}
    steps, intervals = (35, 10) if short else (1, 20)
    width = {"interval_width": channels // intervals}
    noise = {"noise_features": channels, "noise_seed": 0}
    step = _FOLDS + 1
    same = {
        f"variable_select_{rule}": Pair("VariableSelect", top | {"rank_method": name}, ten | top)
        for rule, name in (("vip", "vip"), ("coef", "coefficient"), ("sr", "selectivity_ratio"))
    }
    same |= {
        "wvc_select": Pair("WVC", top, ten | top),
        "t2_select": Pair("T2", cv | {"alpha_thresholds": _ALPHAS}, ten | {"min_selected": 10}),
        "bve_select": Pair("BVE", cv | {"n_steps": steps}, {"min_features": channels - steps}),
        "bipls_select": Pair("BiPLS", cv | width, {"n_intervals": intervals, "min_intervals": 2}),
        "sipls_select": Pair("SiPLS", cv | width, {"n_intervals": intervals}),
        "pso_select": Pair("PSO", seeded, {}),
        "randomization_select": Pair(
            "Randomization", {"n_permutations": 1000, "randomization_seed": 0}, ten
        ),
        "wvc_threshold_select": Pair("WVCThreshold", {}, ten | {"mode": "filter"}),
    }
    if short:
        rounds = {"max_rounds": 1}
        same["iriv_select"] = Pair("IRIV", seeded | rounds, rounds | {"final_elimination": False})
    return same | {
        "cars_select": Pair("CARS", cv, {}, 50 * step),
        "scars_select": Pair("SCARS", seeded, {}, 50 * step),
        "uve_select": Pair("UVE", cv | noise, ten, _FOLDS),
        "stability_select": Pair("Stability", cv | top, ten | top, _FOLDS),
        # With more noise columns it selects nothing from corn, and fails.
        "emcuve_select": Pair("EMCUVE", cv | noise | {"noise_features": 10}, ten, 10 * _FOLDS),
        "shaving_select": Pair("Shaving", cv, {}, 10 * step),
        "rep_select": Pair("REP", cv, {}, 10 * step),
        "ipw_select": Pair("IPW", cv | top, {}, 20 * step),
        "st_select": Pair("ST", cv | {"thresholds": [0.1, 0.3, 0.5, 0.7, 0.9]}, {}, 5 * step),
        "random_frog_select": Pair("RandomFrog", seeded | top, top, 101 * step),
        "irf_select": Pair("IRF", seeded | top, top, 101 * step),
        "ga_select": Pair("GA", seeded | {"n_generations": 5}, {}, 6 * 40 * _FOLDS),
        "vissa_select": Pair("VISSA", seeded, {"max_iter": 3}, 10 * 60 * _FOLDS),
        "spa_select": Pair("SPA", top, {}, 1),
        "vip_spa_select": Pair("VIPSPA", top, ten, 1),
    }
