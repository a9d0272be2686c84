"""The splitters. Peers that measure every pair of rows set the sizes; see selection.py for more."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np
from sklearn.cluster import KMeans
from sklearn.model_selection import PredefinedSplit, StratifiedGroupKFold, StratifiedShuffleSplit

from ..data import Spectra
from . import Case, Peer, tested_by

_BINS = 10


def _peer(package: str, prepare: Callable[[Spectra], Any], same: bool = False) -> Peer:
    return Peer(package, prepare, 0 if same else None, tested_by)


def _n4m(name: str, *inputs: str, same: bool = False, **parameters: Any) -> Peer:
    def prepare(data: Spectra) -> Callable[[], Any]:
        splitter = getattr(import_module("n4m.model_selection.splitters"), name)(**parameters)
        arrays = {"X": data.X, "y": data.y[:, None], "groups": data.groups}
        split = partial(splitter.split, *(arrays[each] for each in inputs))
        return (lambda: list(split())) if "Fold" in name else (lambda: [split()])

    return _peer("nirs4all-methods", prepare, same)


def _astartes(sampler: str) -> Peer:
    def prepare(data: Spectra) -> Callable[[], Any]:
        split = import_module("astartes").train_test_split
        return lambda: [split(data.X, data.y, sampler=sampler, return_indices=True)[-2:]]

    return _peer("astartes", prepare, same=True)


def _twinning(data: Spectra) -> Callable[[], Any]:
    twin = import_module("twinning").twin
    return lambda: [(None, twin(np.column_stack([data.X, data.y]), 4, u1=0))]


def _bins(data: Spectra) -> Any:
    return np.digitize(data.y, np.quantile(data.y, np.arange(1, _BINS) / _BINS))


def _stratified(data: Spectra) -> Callable[[], Any]:
    splitter = StratifiedShuffleSplit(1, test_size=0.25, random_state=0)
    return lambda: list(splitter.split(data.X, _bins(data)))


def _stratified_groups(data: Spectra) -> Callable[[], Any]:
    return lambda: list(StratifiedGroupKFold().split(data.X, _bins(data), data.groups))


def _k_means(data: Spectra) -> Callable[[], Any]:
    return partial(KMeans(len(data.X) * 3 // 4, n_init=1, random_state=0).fit, data.X)


def _blinds(data: Spectra) -> Callable[[], Any]:
    return lambda: list(PredefinedSplit(np.arange(len(data.X)) % 5).split())


CASES = {
    "split_kennard_stone": Case(
        peers=[_n4m("KennardStone", "X", same=True), _astartes("kennard_stone")], most_rows=2000
    ),
    "split_spxy": Case(
        peers=[_n4m("SPXY", "X", "y", same=True), _astartes("spxy")], most_rows=2000
    ),
    "split_duplex": Case(most_rows=10_000),
    "split_spxy_fold": Case(
        peers=[_n4m("SPXYFold", "X", "y", y_metric="euclidean", same=True)], most_rows=2000
    ),
    "split_spxy_g_fold": Case(
        peers=[_n4m("SPXYGroupFold", "X", "y", "groups", y_metric="euclidean", same=True)],
        most_rows=4000,
        grouped=True,
    ),
    "split_kmeans": Case(
        {"n_init": 1},
        [_n4m("KMeans", "X", max_iter=300), _peer("scikit-learn", _k_means)],
        iterative=True,
        most_rows=1000,
    ),
    "split_split_splitter": Case(
        {"start": 0},
        [_n4m("DataTwinning", "X"), _peer("twinning", _twinning, same=True)],
        most_rows=4000,
    ),
    "split_systematic_circular": Case(peers=[_n4m("SystematicCircular", "y")]),
    "split_kbins_stratified": Case(
        peers=[
            _n4m("KBinsStratified", "y", n_bins=_BINS, strategy="quantile"),
            _peer("scikit-learn", _stratified),
        ]
    ),
    "split_bsgk": Case(
        peers=[
            _n4m(
                "BinnedStratifiedGroupKFold",
                "y",
                "groups",
                n_bins=_BINS,
                strategy="quantile",
                shuffle=False,
            ),
            _peer("scikit-learn", _stratified_groups),
        ],
        grouped=True,
    ),
    "split_venetian": Case(peers=[_peer("scikit-learn", _blinds, same=True)]),
}
