"""The results of wavelength selection in an outer loop."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any

from ._arrays import Flags, Floats, Integers
from ._lines import selector_line

# What a comparison shows of each selector.
FIGURES = (
    "n_selected",
    "n_components",
    "expected_rmse",
    "inner_rmse",
    "ratio",
    "ratio_lower",
    "ratio_upper",
    "outcome",
    "predictable",
)


class Selection:
    """One selector's channels with the evidence for them, as `select_wavelengths` returns it.

    Attributes
    ----------
    method : str
        The selector's full name, and the parameters that are not at their defaults.
    expected_rmse : float
        The error on new samples of selection followed by PLS, from an outer loop that no choice
        has seen.
    full_rmse, mean_rmse : float
        The same for PLS on every channel, and for always predicting the mean.
    inner_rmse, n_components : float, int
        The RMSECV of PLS on `support`, at its best count. The same samples chose those channels,
        so it is optimistic.
    full_inner_rmse, full_n_components : float, int
        The same for every channel.
    ratio, ratio_lower, ratio_upper : float
        `expected_rmse` over `full_rmse`, and its 95% interval. Those of a comparison are wide
        enough to hold all at once.
    outcome : "better", "worse" or "unclear"
        Than the full spectrum. It is unclear if chance could explain the difference.
    predictable, full_predictable : bool
        Whether each beats the mean by more than chance would, with so many selectors and channels.
    frequency : array of shape (channels,)
        The share of the outer loop's fits that chose each channel.
    selector : estimator
        Fitted to all the samples, after `preprocess`. It has the search's history.
    support, scores : arrays of shape (channels,)
        Its `support_` and `scores_`.
    n_selected : int
    positions, mean_spectrum : arrays of shape (channels,)
        Of the channels after `preprocess`: wavelengths, or without them channels counted from zero.
    reference, held_out, full_held_out, fold_ids : arrays of shape (samples,)
        Each sample's reference value, and its outer-loop results in the first repeat.
    duplicates : int
        Exact copies of other spectra, which were kept in their originals' folds.
    notes : list of str
        The warnings about the data, and those of the fit to all the samples.
    n_features, wavelengths, axis_unit, target, groups, preprocess, max_components, random_state
        As given to `select_wavelengths`. Groups are text, and `preprocess` is a line.
    """

    def __init__(self, own: Mapping[str, Any], run: Mapping[str, Any]) -> None:
        self.method: str = own["method"]
        self.expected_rmse: float = own["errors"]["expected_rmse"]
        self.inner_rmse: float = own["errors"]["inner_rmse"]
        self.n_components: int = own["errors"]["n_components"]
        self.held_out: Floats = own["errors"]["held_out"]
        self.predictable: bool = own["errors"]["predictable"]
        self.ratio: float = own["ratio"]
        self.ratio_lower: float = own["ratio_lower"]
        self.ratio_upper: float = own["ratio_upper"]
        self.outcome: str = own["outcome"]
        self.frequency: Floats = own["frequency"]
        self._stored: dict[str, Any] = own["selector"]
        self.support: Flags = self._stored["state"]["support"].astype(bool)
        self.scores: Floats = self._stored["state"]["scores"]
        self.n_selected = int(self.support.sum())
        self.notes: list[str] = [*run["notes"], *own["notes"]]

        self.full_rmse: float = run["full"]["expected_rmse"]
        self.full_inner_rmse: float = run["full"]["inner_rmse"]
        self.full_n_components: int = run["full"]["n_components"]
        self.full_held_out: Floats = run["full"]["held_out"]
        self.full_predictable: bool = run["full"]["predictable"]
        self.mean_rmse: float = run["mean_rmse"]
        self.positions: Floats = run["positions"]
        self.mean_spectrum: Floats = run["mean_spectrum"]
        self.fold_ids: Integers = run["fold_ids"]
        self.duplicates: int = run["duplicates"]
        self.reference: Floats = run["reference"]
        self.n_features: int = run["n_features"]
        self.wavelengths: Floats | None = run["wavelengths"]
        self.axis_unit: str | None = run["axis_unit"] or None
        self.target: str | None = run["target"]
        self.groups: list[str] | None = run["groups"]
        self.preprocess: str | None = run["preprocess"] or None
        self.max_components: int = run["max_components"]
        self.random_state: int = run["random_state"]
        self._repeats: int = run["repeats"]
        self._columns: list[str] | None = None if self.preprocess else run["columns"]

    def __repr__(self) -> str:
        return (
            f"<Selection by {self.method} of {self.n_selected} of {len(self.support)} channels: "
            f"expected RMSE {self.expected_rmse:.4g}, full spectrum {self.full_rmse:.4g} "
            f"({self.outcome if self.predictable else 'not predictable'})>"
        )

    @cached_property
    def selector(self) -> Any:
        from ._classes import restore

        parameters = dict(self._stored["parameters"])
        if parameters.get("random_state", 0) is None:
            parameters["random_state"] = self.random_state
        metadata = {"columns": self._columns} if self._columns else {}
        return restore(self._stored | {"parameters": parameters, "metadata": metadata})

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write a self-contained HTML report."""
        _report(path, Selections([self], {}))


class Selections(Mapping[str, Selection]):
    """Several selectors' results from one outer loop, by `method`, with the least error first.

    A short name, such as "cars", also finds its entry.

    Attributes
    ----------
    best : Selection
        The first. As the least of several errors, its own is a little optimistic.
    refused : dict
        Why each of the other selectors could not take these data.
    """

    def __init__(self, selections: list[Selection], refused: Mapping[str, str]) -> None:
        ranked = sorted(selections, key=lambda own: (own.expected_rmse, own.n_selected))
        self._selections = {own.method: own for own in ranked}
        self.best = ranked[0]
        self.refused = dict(refused)

    def __getitem__(self, method: str) -> Selection:
        with suppress(TypeError, ValueError):
            method = selector_line(method)
        return self._selections[method]

    def __iter__(self) -> Iterator[str]:
        return iter(self._selections)

    def __len__(self) -> int:
        return len(self._selections)

    def __repr__(self) -> str:
        better = sum(own.outcome == "better" for own in self.values())
        return f"<Selections by {len(self)} methods: {better} better than the full spectrum>"

    def table(self) -> Any:
        """A data frame with a row of figures for each selector."""
        import pandas as pd

        rows = [[getattr(own, name) for name in FIGURES] for own in self.values()]
        return pd.DataFrame(rows, pd.Index(list(self), name="method"), list(FIGURES))

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write a self-contained HTML report."""
        _report(path, self)


def _report(path: str | os.PathLike[str], selections: Selections) -> None:
    from .report._selection_findings import SelectionFindings
    from .report._selection_page import write_selection

    write_selection(path, SelectionFindings(selections))
