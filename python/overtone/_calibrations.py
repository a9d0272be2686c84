"""The models of several targets, and the kinds of finished model that a file may hold."""

import os
from collections.abc import Iterator, Mapping
from typing import Any

from ._calibration import Calibration
from ._classification import Classification
from ._native import core
from ._transferred import TransferredCalibration

_VERSION = 1
MODEL_KINDS = {
    model._kind: model for model in (Calibration, Classification, TransferredCalibration)
}


class Calibrations(Mapping[str, Any]):
    """A model for each of several targets, by name, as `calibrate` returns them.

    Each had a search of its own, and is what `calibrate` gives for that target alone.
    """

    def __init__(self, models: Mapping[str, Any]) -> None:
        self._models = dict(models)

    def __getitem__(self, target: str) -> Any:
        return self._models[target]

    def __iter__(self) -> Iterator[str]:
        return iter(self._models)

    def __len__(self) -> int:
        return len(self._models)

    def __repr__(self) -> str:
        return f"<Calibrations of {', '.join(self)}>"

    def predict(self, X: Any, **measurement: Any) -> dict[str, Any]:
        """Each target's predictions. It takes what `Calibration.predict` does."""
        return {name: model.predict(X, **measurement) for name, model in self.items()}

    def assess(self, X: Any, level: float = 0.95, **measurement: Any) -> dict[str, Any]:
        """Each target's assessment. It takes what `Calibration.assess` does."""
        return {name: model.assess(X, level, **measurement) for name, model in self.items()}

    def transfer(self, primary: Any, secondary: Any, **options: Any) -> "Calibrations":
        """Each model moved to a second instrument, as by `Calibration.transfer`."""
        check_transferable(self)
        return Calibrations({k: m.transfer(primary, secondary, **options) for k, m in self.items()})

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write them all as one model file, which `overtone.load` opens."""
        models = [
            {"target": name, "kind": model._kind, "content": model._model.store()}
            for name, model in self.items()
        ]
        core.write_model(path, "calibrations", {"version": _VERSION, "models": models})

    def report(self, path: str | os.PathLike[str], *, test: Any = None) -> None:
        """Write one HTML report. `test` is (X, y) of other samples, with y as for `calibrate`."""
        from .report import write_report

        write_report(path, self, test=test)


def check_transferable(model: Any) -> None:
    for part in model.values() if isinstance(model, Calibrations) else ():
        check_transferable(part)
    if isinstance(model, Classification):
        raise ValueError(
            f"{model.target or 'the target'} holds classes, which cannot be transferred; calibrate "
            "any numeric targets without it"
        )
    if isinstance(model, TransferredCalibration):
        raise ValueError("the model has been transferred already; transfer the original one")
    if not isinstance(model, Calibration | Calibrations):
        raise ValueError(f"only a calibration can be transferred, not a {type(model).__name__}")


def restore_calibrations(stored: dict[str, Any]) -> Calibrations:
    if stored["version"] != _VERSION:
        raise ValueError(f"its models have version {stored['version']}; upgrade overtone")
    return Calibrations(
        {m["target"]: MODEL_KINDS[m["kind"]](m["content"]) for m in stored["models"]}
    )
