"""A calibration that was moved to a second instrument."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ._arrays import Floats, Integers
from ._model import Quantitative
from ._native import core

if TYPE_CHECKING:
    from ._calibration import Calibration


@dataclass(frozen=True)
class TransferCandidate:
    """A map of the spectra, and a `correction` of the predictions that follow.

    `rmsecv` chose among the candidates and is therefore optimistic.
    """

    method: str
    correction: str
    rmsecv: float


class TransferredCalibration(Quantitative):
    """A calibration for a second instrument's spectra, as `Calibration.transfer` returns it.

    Attributes
    ----------
    transfer_rmse : float
        How far its predictions lie from the first instrument's, from an outer loop around the
        choice of method.
    untransferred_rmse : float
        The same for the model as it was.
    expected_rmse : float
        `transfer_rmse` and the model's own error together, taken as independent.
    candidates : list of TransferCandidate
        All that were tried. The first was chosen.
    wanted, held_out, fold_ids : arrays with an entry for each shared sample
        Its prediction on the first instrument, and on the second in the outer loop.
    primary : Calibration
        The model for the first instrument.
    n_features, wavelengths, axis_unit, signal
        Of the second instrument.
    target, predictable, holds_spectra, notes, random_state
    """

    _kind = "transferred calibration"
    _compiled = core.TransferredCalibration

    def _read(self, stored: dict[str, Any]) -> None:
        from . import _calibration

        super()._read(stored)
        summary = stored["summary"]
        self.primary: Calibration = _calibration.Calibration(stored["primary"])
        self.predictable = self.primary.predictable
        self.holds_spectra = self.primary.holds_spectra
        self.expected_rmse: float = summary["expected_rmse"]
        self.transfer_rmse: float = summary["transfer_rmse"]
        self.untransferred_rmse: float = summary["untransferred_rmse"]
        self.wanted: Floats = summary["wanted"]
        self.held_out: Floats = summary["held_out"]
        self.fold_ids: Integers = summary["fold_ids"]
        self.candidates = [
            TransferCandidate(found["method"], found["correction"], found["rmsecv"])
            for found in summary["candidates"]
        ]

    def __repr__(self) -> str:
        return (
            f"<TransferredCalibration of {self.target or 'y'} by {self.candidates[0].method}: "
            f"expected RMSE {self.expected_rmse:.4g}>"
        )
