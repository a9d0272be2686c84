"""Linear models of more spectra than memory holds, on one machine or a Dask cluster.

X may be a memory-mapped array, the path of a .npy file, a Dask array, or any array that gives
slices of its rows. Workers open a mapped file by its name. y and the groups are held in memory.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _cluster, _validation
from ._arrays import Floats, Integers
from ._calibrate import loop_options
from ._calibration import Calibration
from ._call import Progress, Settings
from ._lines import alternatives, stated_axis, stored_steps
from ._native import core
from ._passes import Chunks, Passes

__all__ = ["Condensed", "CrossValidation", "calibrate", "condense", "score_subsets"]

_Moments = list[dict[str, Any]]
# Steps, and the channels to keep after them; (0, 0) keeps all.
_View = tuple[list[dict[str, Any]], int, int]


def _gather(chunks: Chunks, folds: int, responses: int, views: list[_View]) -> _Moments:
    moments = [core.FoldMoments(folds, responses) for _ in views]
    for X, y, fold_ids in chunks:
        for own, view in zip(moments, views, strict=True):
            own.add(chunks, {"X": X, "y": y}, fold_ids, *view)
    return [own.store() for own in moments]


def _merged(first: _Moments, second: _Moments) -> _Moments:
    return [core.merge_moments(Settings("cpu"), *pair) for pair in zip(first, second, strict=True)]


def _fingerprints(chunks: Chunks) -> list[Integers]:
    return [core.fingerprints(chunks, X) for (X,) in chunks]


def _hold_out(chunks: Chunks, models: Any, blocks: int, best: _View) -> tuple[list[Floats], Any]:
    held, moments = [], core.FoldMoments(blocks, 1)
    for X, y, fold_ids, blocked_ids in chunks:
        held.append(core.hold_out(chunks, models, X, fold_ids))
        moments.add(chunks, {"X": X, "y": y}, blocked_ids, *best)
    return held, [moments.store()]


def _merged_held_out(first: Any, second: Any) -> tuple[list[Floats], Any]:
    return first[0] + second[0], _merged(first[1], second[1])


def _responses(y: Any, groups: Any, count: int) -> dict[str, Any]:
    inputs = _arrays.named_inputs(y=y, groups=groups)
    for name, values in inputs.items():
        if len(values) != count:
            raise ValueError(f"{name} has {len(values)} samples, but X has {count}")
    if not np.isfinite(inputs["y"]).all():
        row = np.isfinite(inputs["y"]).all(axis=1).argmin()
        raise ValueError(f"y has a missing or infinite value at sample {row} (counting from 0)")
    return inputs


@dataclass(frozen=True, eq=False)
class CrossValidation:
    """`rmse` and `n_components`, as `overtone.cross_validate` gives them."""

    rmse: Floats
    n_components: int


@dataclass(frozen=True, eq=False)
class Condensed:
    """A few weighted rows with the same count, means and cross-products in each fold as the data.

    A method that depends on these alone, such as PLS, PCR or ridge, gives the same model on them,
    with `sample_weight`, as on all the data. They are not spectra: non-linear steps and models,
    and anything that judges single rows, mean nothing on them.

    Attributes
    ----------
    X, y, sample_weight, fold_ids
        For each fold, at most one row more than X and y have columns.
    sample_fold_ids : array of shape (samples,)
        The fold of each row of the data.
    """

    X: Floats
    y: Floats
    sample_weight: Floats
    fold_ids: Integers
    sample_fold_ids: Integers
    _samples: dict[str, Any]

    def cross_validate(
        self, max_components: int = 15, *, scale: bool = False, device: str = "auto"
    ) -> CrossValidation:
        """PLS at every component count, as `overtone.cross_validate` does it."""
        rmse, best = core.cross_validate_condensed(
            Settings(device),
            _arrays.named_inputs(X=self.X, y=self.y, sample_weight=self.sample_weight),
            self.fold_ids,
            _arrays.whole_number("max_components", max_components, 1),
            bool(scale),
            self._samples,
        )
        return CrossValidation(rmse[0] if self.y.ndim == 1 else rmse, best)


def condense(
    X: Any,
    y: ArrayLike,
    folds: Any = None,
    *,
    steps: Any = (),
    wavelengths: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    random_state: int | None = 0,
    client: Any = None,
    chunk_rows: int | None = None,
    progress: Progress | bool | None = None,
) -> Condensed:
    """Gather each fold's moments in one pass.

    Parameters
    ----------
    folds : array of shape (samples,), int or None
        Each sample's fold, or a number of random folds, dealt as `overtone.cross_validate` does.
    steps : str, list of methods or Pipeline
        Applied to each chunk. They must treat each spectrum alone, as "snv | savgol" does.
    client : dask.distributed.Client
        Its workers read the chunks. Without one, this process does.
    chunk_rows : int
        How many rows are read at once. The default is about 32 MB of them.
    """
    passes = Passes(X, stated_axis(wavelengths, steps), None, client, chunk_rows, progress)
    response = _arrays.floats("y", y)
    inputs = _responses(response, groups, passes.count)
    samples = {"X": inputs.pop("y"), **inputs}
    if hasattr(folds, "get_n_splits") or (np.ndim(folds) > 0 and groups is not None):
        raise ValueError("folds must be a count, or without groups the fold of each sample")
    settings = Settings("cpu", random_state)
    ids = _validation.fold_ids(folds, samples, settings.seed)
    if len(ids) != passes.count:
        raise ValueError(f"the folds cover {len(ids)} samples, but X has {passes.count}")
    first = _arrays.named_inputs(X=passes.known.X, wavelengths=passes.known.wavelengths)
    view = core.fixed_steps(settings, stored_steps(steps), first), 0, 0
    shape = int(ids.max()) + 1, samples["X"].shape[1]
    [moments] = passes.run("gathering", _gather, _merged, (samples["X"], ids), *shape, [view])
    rows, values, weights, row_ids = core.condense(moments)
    return Condensed(rows, values.reshape(-1, *response.shape[1:]), weights, row_ids, ids, samples)


def _score(shared: tuple[Any, ...], masks: Any) -> Floats:
    X, y, folds, max_components, options = shared
    return _validation.score_subsets(X, y, masks, folds, max_components, progress=False, **options)


def score_subsets(
    rows: Condensed,
    masks: ArrayLike,
    max_components: int = 15,
    *,
    device: str = "auto",
    client: Any = None,
) -> Floats:
    """What `overtone.score_subsets` gives for the data, with the subsets shared among workers."""
    options = {"sample_weight": rows.sample_weight, "device": device}
    shared = rows.X, rows.y, rows.fold_ids, max_components, options
    flags = np.asarray(masks)
    if client is None or flags.ndim != 2:
        return _score(shared, flags)
    if not flags.any(axis=1).all():
        raise ValueError(f"subset {flags.any(axis=1).argmin()} has no channels")
    runs = _cluster.spans(len(flags), 4 * _cluster.slots(client), 16)
    tasks = [(flags[run.start : run.stop],) for run in runs]
    return np.concatenate(_cluster.spread(client, _score, shared, tasks))


def calibrate(
    X: Any,
    y: Any,
    wavelengths: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    random_state: int | None = 0,
    device: str = "auto",
    *,
    preprocess: Any = None,
    strategy: str = "blend",
    folds: int | None = None,
    max_components: int = 20,
    target: str | None = None,
    axis_unit: str | None = None,
    signal: str | None = None,
    client: Any = None,
    chunk_rows: int | None = None,
    progress: Progress | bool | None = None,
) -> Calibration:
    """What `overtone.calibrate` gives with `linear_only=True`, for one numeric target.

    It reads X three times: to deal the folds, for their moments, and to test each sample. The steps
    in `preprocess` must treat each spectrum alone. `client` and `chunk_rows` are as for `condense`.
    """
    axis = stated_axis(wavelengths, preprocess)
    passes = Passes(X, axis, axis_unit, client, chunk_rows, progress)
    known, inputs = passes.known, _responses(y, groups, passes.count)
    inputs |= _arrays.named_inputs(X=known.X, wavelengths=known.wavelengths)
    options = {
        "preprocess": alternatives(preprocess),
        "linear_only": True,
        "strategy": str(strategy),
        **loop_options(folds, max_components, 1),
        "axis_unit": str(known.axis_unit),
        "signal": str(signal or known.signal),
    }
    settings = Settings(device, random_state, progress)
    prints = np.concatenate(passes.run("reading", _fingerprints, list.__add__))
    search = core.ChunkedSearch.plan(settings, inputs, prints, options)
    del prints
    stored = _search(passes, search, settings, inputs["y"])
    del search
    name = getattr(y, "name", None) if target is None and hasattr(y, "to_frame") else target
    metadata = {"target": None if name is None else str(name), "columns": known.names}
    if groups is not None:
        labels, codes = _arrays.encode("groups", groups)
        metadata["groups"] = np.array([str(label) for label in labels], object)[codes].tolist()
    return Calibration(stored | {"metadata": metadata})


def _search(passes: Passes, search: Any, settings: Settings, y: Floats) -> dict[str, Any]:
    ids, views = search.fold_ids(), [(steps, 0, 0) for steps in search.starts()]
    models = search.fit(
        settings, passes.run("gathering", _gather, _merged, (y, ids), int(ids.max()) + 1, 1, views)
    )
    blocked = search.blocked_ids()
    arguments = models, int(blocked.max()) + 1, search.best()
    held, [moments] = passes.run(
        "testing", _hold_out, _merged_held_out, (y, ids, blocked), *arguments
    )
    del ids, blocked
    held = np.concatenate(held)
    return dict(search.finish(settings, held, moments))
