"""What every method's class has in common."""

import numbers
import os
from typing import Any, ClassVar

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from . import _arrays
from ._call import Settings, applying
from ._declarations import Info
from ._native import core
from ._resident import resident_spectra


class Estimator(BaseEstimator):  # type: ignore[misc]
    """A method of the registry, as a scikit-learn estimator."""

    _info: ClassVar[Info]
    _step: Any = None
    # What the library stores but does not use: column names, class labels, the shape of y.
    _metadata: dict[str, Any]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted model to a file that `overtone.load` opens."""
        core.write_model(path, "step", self._stored())

    @property
    def n_features_in_(self) -> int:
        """The number of channels that it was fitted on."""
        return int(self._fitted().n_features)

    @property
    def feature_names_in_(self) -> Any:
        """The column names of the data frame that it was fitted on."""
        self._fitted()
        if not self._metadata.get("named"):
            raise AttributeError("it was not fitted on a data frame with text for column names")
        return np.array(self._metadata["columns"], dtype=object)

    def __sklearn_is_fitted__(self) -> bool:
        return self._step is not None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self._required_input() is not None
        tags.input_tags.allow_nan = "X" in self._info["may_be_missing"]
        tags.target_tags.multi_output = self._info["several_responses"]
        tags.input_tags.three_d_array = hasattr(self, "modes")
        return tags

    def __getstate__(self) -> dict[str, Any]:
        state = dict(self.__dict__)
        if self._step is not None:
            state["_step"] = self._step.store()
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        if self._step is not None:
            self._step = core.Step.restore(self._step)

    def _fitted(self) -> Any:
        if self._step is None:
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet; call fit first.")
        return self._step

    def _stored(self) -> dict[str, Any]:
        return {**self._fitted().store(), "metadata": self._metadata}

    def _operation(self, name: str) -> Info:
        operations: list[Info] = self._info["operations"]
        return next(entry for entry in operations if entry["name"] == name)

    def _required_input(self) -> str | None:
        return next((field["name"] for field in self._info["inputs"] if field["required"]), None)

    def _new_step(self, **overrides: Any) -> Any:
        given = {field["name"]: getattr(self, field["name"]) for field in self._info["parameters"]}
        plain = {name: _plain(name, value) for name, value in (given | overrides).items()}
        return core.Step.create(self._info["name"], plain)

    def _response(self, y: Any, metadata: dict[str, Any]) -> dict[str, Any]:
        """The inputs that stand for y."""
        array = _arrays.floats("y", y)
        metadata["flat_response"] = array.ndim == 1
        if len(names := _arrays.column_names(y) or []) > 1:
            metadata["responses"] = names
        return {"y": _arrays.columns("y", array)}

    def _prepare(self, X: Any, y: Any, **others: Any) -> tuple[Any, dict[str, Any], dict[str, Any]]:
        """A new step, the inputs to fit it on, and its metadata."""
        metadata: dict[str, Any] = {}
        overrides = {}
        if _is_block_list(X) and hasattr(self, "blocks"):
            metadata["block_columns"] = [_arrays.column_names(block) for block in X]
            X, overrides["blocks"] = _join_blocks(X, self.blocks, metadata["block_columns"])
        if hasattr(self, "modes") and getattr(X, "ndim", 0) > 2:
            X, overrides["modes"] = _flatten_modes(X, self.modes)
        if names := _arrays.column_names(X):
            named = all(isinstance(name, str) for name in getattr(X, "columns", names))
            metadata.update(columns=names, named=named)

        takes_y = any(field["name"] == "y" for field in self._info["inputs"])
        # Without a response, the second argument is the method's other table.
        if not takes_y and (second := self._required_input()) and others.get(second) is None:
            if y is None:
                raise ValueError(
                    f"without {second}, it requires y to be passed, but the target y is None"
                )
            others[second] = y
        if others.get("target") is not None:
            others["target"] = _arrays.spectra_by_name(others["target"], names, "target")
        spectra = X if isinstance(X, core.Spectra) else _arrays.spectra(X)
        inputs = {"X": spectra, **_arrays.named_inputs(**others)}
        if takes_y and y is not None:
            inputs.update(self._response(y, metadata))
        return self._new_step(**overrides), inputs, metadata

    def _left_on_device(self, X: Any, operation: str) -> Any:
        """X, or the pending spectra of a handle that the operation need not fetch."""
        return (operation in self._info["takes_pending"] and resident_spectra(X)) or X

    def _fit(self, X: Any, y: Any, **others: Any) -> None:
        step, inputs, metadata = self._prepare(self._left_on_device(X, "fit"), y, **others)
        step.fit(Settings(progress=None), inputs)
        self._step, self._metadata = step, metadata

    def _partial_fit(self, X: Any, y: Any, **others: Any) -> None:
        if self._step is None:
            self._fit(X, y, **others)
            return
        spectra = _arrays.spectra_by_name(X, self._metadata.get("columns"))
        if (known := self._metadata.get("responses")) and hasattr(y, "columns"):
            y = _arrays.spectra_by_name(y, known, "y")
        step, inputs, _ = self._prepare(spectra, y, **others)
        step.fit_after(self._step, Settings(progress=None), inputs)
        self._step = step

    def _fit_and_apply(self, operation: str, X: Any, y: Any, **others: Any) -> Any:
        if unknown := others.keys() - {field["name"] for field in self._info["inputs"]}:
            raise TypeError(f"{type(self).__name__} takes no input named {min(unknown)!r}")
        step, inputs, metadata = self._prepare(X, y, **others)
        result = step.fit_and_apply(operation, Settings(progress=None), inputs)
        self._step, self._metadata = step, metadata
        return result

    def _apply(self, operation: Info, X: Any, **others: Any) -> Any:
        step = self._fitted()
        if _is_block_list(X) and hasattr(self, "blocks"):
            blocks = step.store()["parameters"]["blocks"]
            X, _ = _join_blocks(X, blocks, self._metadata.get("block_columns"))
        if hasattr(self, "modes") and getattr(X, "ndim", 0) > 2:
            X, _ = _flatten_modes(X, step.store()["parameters"]["modes"])
        X = self._left_on_device(X, operation["name"])
        if not isinstance(X, core.Spectra):
            X = _arrays.spectra_by_name(X, self._metadata.get("columns"))
        inputs = {"X": X, **_arrays.named_inputs(**others)}
        device = vars(self).get("device", "auto")
        if not self._info["applies_on_device"]:
            device = applying(device) if isinstance(X, core.Spectra) else "auto"
        settings = Settings(device)
        return self._present(operation, step.apply(operation["name"], settings, inputs))

    def _present(self, field: Info, value: Any) -> Any:
        """A result or a piece of state, as users expect it."""
        if field.get("type") == "flags" or field["name"] in ("mask", "alarms", "membership"):
            return value.astype(bool)
        if "responses" in field["shape"] and self._metadata.get("flat_response"):
            return value.squeeze(field["shape"].index("responses"))[()]
        return value


def _plain(name: str, value: Any) -> Any:
    """A parameter as the bindings take it."""
    if value is None or type(value) in (str, bool, int, float):
        return value
    if isinstance(value, Estimator):
        return value._new_step().store()
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, numbers.Real):
        return float(value)
    if isinstance(value, list | tuple) and value and all(isinstance(v, str) for v in value):
        return list(value)
    array = _arrays.floats(name, value)
    return np.ascontiguousarray(value, np.int64) if np.asarray(value).dtype.kind in "iu" else array


def _is_block_list(X: Any) -> bool:
    return isinstance(X, list | tuple) and len(X) > 0 and np.ndim(X[0]) == 2


def _join_blocks(tables: Any, blocks: Any, names: Any) -> tuple[_arrays.Floats, list[int]]:
    """One matrix and its blocks' widths, held to the parameter `blocks` and to known names."""
    if names and len(names) != len(tables):
        raise ValueError(f"X has {len(tables)} blocks, but the model has {len(names)}")
    arrays = list(map(_arrays.spectra_by_name, tables, names or [None] * len(tables)))
    if len({len(array) for array in arrays}) > 1:
        raise ValueError(f"the blocks have {[len(array) for array in arrays]} samples")
    widths = [array.shape[1] for array in arrays]
    ranges = np.column_stack([np.cumsum(widths) - widths, np.cumsum(widths)])
    alike: list[Any] = [None, len(widths), widths, ranges]
    if not any(np.array_equal(blocks, same) for same in alike):
        raise ValueError(
            f"X has blocks of widths {widths}, but blocks is {np.asarray(blocks).tolist()}"
        )
    return np.hstack(arrays), widths


def _flatten_modes(X: Any, modes: Any) -> tuple[Any, list[int]]:
    """A row for each sample, and the shape that it had, held to the parameter `modes`."""
    shape = list(X.shape[1:])
    if modes is not None and not np.array_equal(modes, shape):
        raise ValueError(f"X has samples of the shape {shape}, but modes is {np.asarray(modes)}")
    return np.reshape(X, (len(X), -1)), shape
