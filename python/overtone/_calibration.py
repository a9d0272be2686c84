"""The result of the calibration search."""

import os
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from . import _arrays
from ._arrays import Floats
from ._call import Progress, Settings, warn
from ._measured import measured, row_names
from ._model import Assessment as Assessment
from ._model import Quantitative
from ._native import core
from ._searched import Recipe as Recipe
from ._searched import Searched
from ._searched import Suspect as Suspect
from ._transferred import TransferredCalibration


@dataclass(frozen=True)
class NonlinearRecipe:
    """A kernel or local candidate of the search, on all the channels after `preprocessing`.

    A "kernel" one is ridge regression, at this `penalty`, on the kernel exp(-`gamma` d²). A "local"
    one fits PLS to each spectrum's `n_neighbors` nearest. `weight` is its share of the whole model.
    """

    kind: str
    preprocessing: str
    gamma: float | None
    penalty: float | None
    n_neighbors: int | None
    n_components: int | None
    rmsecv: float
    weight: float


class Calibration(Searched, Quantitative):
    """A finished model with the evidence for it, as `calibrate` and `load` return it.

    Attributes
    ----------
    expected_rmse : float
        The error on new samples, from an outer loop that no choice has seen.
    linear_rmse, plain_rmse, mean_rmse : float
        The same for the linear recipes alone, for plain cross-validated PLS, and for always
        predicting the mean.
    repeat_rmse : array of shape (repeats,)
        `expected_rmse` for each dealing of the folds.
    blocking_penalty : float
        The best recipe's RMSECV with neighbouring rows as folds, over that with random folds.
    predictable : bool
        Whether the model beats the mean by more than chance would.
    notes : list of str
        Every warning that the search gave.
    recipes : list of Recipe
        The linear ones, best first. Plain PLS is last if it was only tried for comparison.
    nonlinear_recipes : list of NonlinearRecipe
        The kernel and local ones, best first.
    nonlinear_limit : str or None
        What the size of the set kept from being tried, or had approximated.
    selector : str or None
        The one that was asked for, by its full name.
    selected : dict of arrays
        For the `preprocessing` of each recipe that ends in that selector, where the channels lie
        that it kept, as in `coefficient_axes`.
    linear_share : float
        The weight of the linear model, which is the blend of `recipes`.
    holds_spectra : bool
        Whether kernel or local models have weight. The model and its file then hold calibration
        spectra.
    suspects : list of Suspect
        Worst first. None is left out of the model for being one.
    left_out : array of int
        Rows that a filter in `preprocess` kept from any part of the model. They are still tested.
    reference, held_out, plain_held_out, held_out_t2, held_out_q, fold_ids : arrays of shape (n,)
        Each calibration sample's reference value, and its outer-loop results in the first repeat.
    coefficients : dict of arrays
        The linear model is `intercept` plus each of these times the spectrum: as it is for "raw",
        and otherwise after the steps that the key names, such as "snv". Linear steps are folded in.
        Reading them warns if that is not the whole model.
    coefficient_axes : dict of arrays or None
        Where each of those lies: in wavelengths, or without them in channels counted from zero.
        None if the steps give something other than channels.
    mean_spectrum : array of shape (channels,)
    fingerprint : str or None
        Of the spectra and reference values, to tell whether two models had the same data.
    duplicates : int
        Exact copies of other spectra, which were kept in their originals' folds.
    n_features, wavelengths, axis_unit, signal, target, ids, groups, preprocess, strategy, \
linear_only, max_components, random_state
        As given to `calibrate`. Ids and groups are text, and `preprocess` is a list of lines.
    """

    _kind = "calibration"
    _compiled = core.Calibration

    def _read(self, stored: dict[str, Any]) -> None:
        super()._read(stored)
        summary = stored["summary"]
        self.expected_rmse: float = summary["expected_rmse"]
        self.plain_rmse: float = summary["plain_rmse"]
        self.mean_rmse: float = summary["mean_rmse"]
        self.repeat_rmse: Floats = summary["repeat_rmse"]
        self._repeats = len(self.repeat_rmse)
        self.blocking_penalty: float = summary["blocking_penalty"]
        self.reference: Floats = summary["reference"]
        self.held_out: Floats = summary["held_out"]
        self.plain_held_out: Floats = summary["plain_held_out"]
        self.held_out_t2: Floats = summary["held_out_t2"]
        self.held_out_q: Floats = summary["held_out_q"]
        self.linear_rmse: float = summary["linear_rmse"]
        self.linear_only: bool = summary["linear_only"]
        self.nonlinear_limit: str | None = summary["nonlinear_limit"] or None
        self.nonlinear_recipes = [
            NonlinearRecipe(*(recipe[field.name] for field in fields(NonlinearRecipe)))
            for recipe in summary["nonlinear_recipes"]
        ]
        self.selector: str | None = summary.get("selector")
        self.selected: dict[str, Floats] = {
            entry["preprocessing"]: entry["positions"]
            for entry in (summary["selected"] if self.selector else ())
        }
        self.holds_spectra: bool = stored["nonlinear"] is not None
        self.linear_share: float = (
            stored["nonlinear"]["linear_share"] if self.holds_spectra else 1.0
        )
        branches = {branch["line"] or "raw": branch for branch in stored["branches"]}
        self._coefficients: dict[str, Floats] = {k: b["coefficients"] for k, b in branches.items()}
        self.coefficient_axes: dict[str, Floats | None] = {
            name: branch["axis"] if len(branch["axis"]) else None
            for name, branch in branches.items()
        }
        self.intercept: float = stored["intercept"]
        self.mean_spectrum: Floats = stored["domain"]["mean"]

    def __repr__(self) -> str:
        return (
            f"<Calibration of {self.target or 'y'} on {len(self.reference)} samples: "
            f"expected RMSE {self.expected_rmse:.4g}, plain PLS {self.plain_rmse:.4g}>"
        )

    @property
    def coefficients(self) -> dict[str, Floats]:
        if self.holds_spectra:
            warn(
                "The coefficients are those of the linear model alone, which has "
                f"{self.linear_share:.0%} of the weight; calibrate with linear_only=True for a "
                "model that is its coefficients."
            )
        return self._coefficients

    def export(self, path: str | os.PathLike[str], *, decimal: str = ".") -> str:
        """Write a linear model's coefficients as CSV, and return the spreadsheet formula for them.

        The formula applies them to row 4, which holds the mean spectrum and its prediction as a
        check. With `decimal=","`, semicolons separate the cells and the formula's arguments.
        """
        from ._export import export

        return export(self, Path(path), decimal)

    def transfer(
        self,
        primary: Any,
        secondary: Any,
        *,
        wavelengths: ArrayLike | None = None,
        axis_unit: str | None = None,
        signal: str | None = None,
        groups: ArrayLike | None = None,
        random_state: int | None = 0,
        progress: Progress | bool | None = None,
    ) -> TransferredCalibration:
        """Move the model to a second instrument, by the method that cross-validation prefers.

        Parameters
        ----------
        primary, secondary : arrays, data frames or Datasets
            The same 5 to 500 samples, in the same order, on the model's instrument and on the
            second. They need no reference values, but should span the range of the response.
        wavelengths, axis_unit, signal
            Of the second instrument. Its axis may differ, but must cover the model's.
        groups : array with a label for each sample
            Samples with one label stay in one fold.
        """
        names, others = row_names(primary), row_names(secondary)
        if names and others and names != others and sorted(names) == sorted(others):
            raise ValueError("primary and secondary have the same ids in another order; sort both")
        first = self._conformed(primary, None, None, None, False)
        unplaced = self._known if self.wavelengths is None else None
        second = measured(secondary, wavelengths, axis_unit, unplaced)
        axis = second.wavelengths
        if axis is None and second.X.shape[1] == self.n_features:
            axis = self.wavelengths
        moved = self._model.transfer(
            Settings(seed=random_state, progress=progress),
            _arrays.named_inputs(X=second.X, primary=first, wavelengths=axis, groups=groups),
            second.axis_unit or self.axis_unit or "",
            signal or second.signal or self.signal or "",
        )
        metadata = {"target": self.target, "columns": second.names or (unplaced and unplaced.names)}
        return TransferredCalibration(moved.store() | {"metadata": metadata})
