"""What each kind of method adds to an estimator."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin, RegressorMixin, TransformerMixin
from sklearn.exceptions import DataConversionWarning

from . import _arrays
from ._arrays import Flags, Floats, Integers
from ._call import Settings
from ._declarations import Info
from ._estimator import Estimator

_COLUMN_VECTOR = "A column-vector y was passed when a 1d array was expected."


def class_inputs(y: Any, metadata: dict[str, Any]) -> dict[str, Any]:
    labels, codes = _arrays.encode("y", y)
    metadata["classes"] = labels.tolist()
    return {"y": _arrays.columns("y", codes), "classes": [str(label) for label in labels]}


def holds_classes(y: Any) -> bool:
    """Whether y is text, flags or categories. Whole numbers count as numbers."""
    labels = np.asarray(y)
    text = labels.dtype.kind == "O" and any(isinstance(label, str) for label in labels.flat)
    return text or labels.dtype.kind in "USb" or str(getattr(y, "dtype", "")) == "category"


def linear_model(coefficients: ArrayLike, intercept: ArrayLike) -> tuple[Floats, Any]:
    """A vector and a number, or a row and a number for each response."""
    weights = _arrays.floats("coefficients", coefficients)
    offsets = _arrays.floats("intercept", intercept).ravel()
    if weights.ndim not in (1, 2) or len(offsets) not in (1, len(np.atleast_2d(weights))):
        raise ValueError(
            "coefficients must be a vector, or have a row for each intercept; got the shape "
            f"{weights.shape} and {len(offsets)} intercept(s)"
        )
    return weights, float(offsets[0]) if weights.ndim == 1 else np.resize(offsets, len(weights))


def _input_names(step: Estimator, given: ArrayLike | None) -> NDArray[Any]:
    width = step.n_features_in_
    known = step._metadata.get("columns") or [f"x{place}" for place in range(width)]
    names = np.array(known if given is None else given, dtype=object)
    if len(names) != width:
        raise ValueError(f"input_features should have length equal to {width}")
    return names


class Transformer(TransformerMixin, Estimator):  # type: ignore[misc]
    """Has `transform`."""

    def fit_transform(self, X: ArrayLike, y: ArrayLike | None = None, **inputs: Any) -> Any:
        """Fit, and transform the same samples."""
        if self._info["kind"] != "transformer":
            return super().fit_transform(X, y, **inputs)
        return self._fit_and_apply("transform", X, y, **inputs)

    def _keeps_names(self) -> bool:
        return self._operation("transform")["shape"][1] in ("features", "kept")

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[Any]:
        """The input's names where channels are kept or changed in place, and otherwise new ones."""
        names = _input_names(self, input_features)
        transform = self._operation("transform")
        if transform["shape"][1] == "features":
            return names
        if transform["shape"][1] == "kept":
            return names.compress(self._step.state("support"))
        count = self._apply(transform, np.zeros((1, len(names)))).shape[1]
        prefix = type(self).__name__.lower()
        return np.array([f"{prefix}{place}" for place in range(count)], dtype=object)

    def fold(self, coefficients: ArrayLike, intercept: ArrayLike = 0.0) -> tuple[Floats, Any]:
        """Turn a linear model of this linear step's output into one of its input.

        Several responses have a row of coefficients and an intercept each.
        """
        weights, offsets = linear_model(coefficients, intercept)
        if weights.ndim == 2:
            rows, intercepts = zip(*map(self.fold, weights, offsets), strict=True)
            return np.array(rows), np.array(intercepts)
        folded = self._fitted().fold(weights, offsets)
        if folded is None:
            raise ValueError(f"{self._info['name']} is not linear, so it folds into no model")
        return folded[0], folded[1]


class Selector(Transformer):
    """Keeps the channels of `support_`."""

    support_: Flags
    history_runs_: NDArray[np.int64]
    history_changes_: NDArray[np.int64]

    def get_support(self, indices: bool = False) -> NDArray[Any]:
        """The mask of kept channels, or their indices."""
        return np.flatnonzero(self.support_) if indices else self.support_

    @property
    def history_(self) -> Flags:
        """Steps x channels: the subsets that the search passed through."""
        switched = np.zeros((len(self.history_runs_), len(self.support_)), dtype=bool)
        for step, first, last in self.history_changes_:
            switched[step, first:last] = True
        return np.logical_xor.accumulate(switched, axis=0)


class Filter(Estimator):
    """Says which samples to keep."""

    def fit_mask(self, X: ArrayLike, y: ArrayLike | None = None, **inputs: Any) -> Flags:
        """Fit, and say which of these same samples are kept. `mask` is for new ones."""
        kept: Flags = self._fit_and_apply("mask", X, y, **inputs).astype(bool)
        return kept


class Regressor(RegressorMixin, Estimator):  # type: ignore[misc]
    """Predicts numbers, in the shape that y had."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = self._predicts_risk()
        tags.target_tags.multi_output &= not self._predicts_risk()
        return tags

    def _predicts_risk(self) -> bool:
        return "responses" not in self._operation("predict")["shape"]

    def _response(self, y: Any, metadata: dict[str, Any]) -> dict[str, Any]:
        inputs = super()._response(y, metadata)
        column = inputs["y"].shape[1] == 1 and not metadata["flat_response"]
        if column and (not self._info["several_responses"] or self._predicts_risk()):
            warnings.warn(_COLUMN_VECTOR, DataConversionWarning, stacklevel=5)
        return inputs


class Classifier(ClassifierMixin, Estimator):  # type: ignore[misc]
    """Predicts labels, of the type that y had."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = not self._info["two_classes_only"]
        return tags

    @property
    def classes_(self) -> NDArray[Any]:
        """The labels, sorted."""
        step = self._fitted()
        return np.array(self._metadata.get("classes") or step.state("class_codes"))

    def _response(self, y: Any, metadata: dict[str, Any]) -> dict[str, Any]:
        labels = np.asarray(y)
        if labels.ndim == 2 and labels.shape[1] == 1:
            warnings.warn(_COLUMN_VECTOR, DataConversionWarning, stacklevel=5)
        if labels.dtype.kind == "c":
            raise ValueError("Complex data not supported")
        inputs = class_inputs(labels, metadata)
        if any(isinstance(label, float) and label % 1 != 0 for label in metadata["classes"]):
            raise ValueError("y must hold class labels, but has continuous or infinite values")
        return inputs

    def _present(self, field: Info, value: Any) -> Any:
        if field["name"] == "predict":
            return self.classes_[np.searchsorted(self._step.state("class_codes"), value)]
        if field["name"] == "decision_function" and value.shape[1] == 2:
            return value[:, 1] - value[:, 0]
        return super()._present(field, value)


class _OnGivenSamples(Estimator):
    """Works on the samples of each call, and takes y as classes if it is not numbers."""

    def _response(self, y: Any, metadata: dict[str, Any]) -> dict[str, Any]:
        return class_inputs(y, metadata) if holds_classes(y) else super()._response(y, metadata)

    def _run(self, operation: str, X: Any, y: Any, draw: int = 0, **others: Any) -> Any:
        step, inputs, _ = self._prepare(X, y, **others)
        inputs["draw"] = _arrays.whole_number("draw", draw, 0)
        return step.fit_and_apply(operation, Settings(progress=None), inputs)


class Splitter(_OnGivenSamples):
    """Follows scikit-learn's cross-validators. It needs no fitting."""

    __metadata_request__split = {"groups": True}  # noqa: RUF012

    def split(
        self, X: ArrayLike, y: ArrayLike | None = None, groups: ArrayLike | None = None
    ) -> Iterator[tuple[Integers, Integers]]:
        """The training and test rows of each split. Groups stay together."""
        splits = self._run("split", X, y, groups=groups)
        return ((split["train"], split["test"]) for split in splits)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """How many splits `split` gives. The default is lower only if X is given and small."""
        count = getattr(self, "n_splits", 1)
        if count is None:
            return 5 if X is None else len(list(self.split(X, y, groups)))
        return int(count)


@dataclass(frozen=True, eq=False)
class Augmented:
    """New samples. Row i was made from row `parents[i]`; `details` holds what was drawn."""

    X: Floats
    y: NDArray[Any] | None
    parents: Integers
    details: dict[str, Any]


class Augmenter(_OnGivenSamples):
    """Makes altered copies of training samples."""

    _next_draw = 0

    def augment(
        self,
        X: ArrayLike,
        y: ArrayLike | None = None,
        *,
        draw: int | None = None,
        groups: ArrayLike | None = None,
        wavelengths: ArrayLike | None = None,
    ) -> Augmented:
        """One copy of each sample. The result depends on `random_state` and `draw` alone.

        Without `draw`, successive calls take draws 0, 1, 2...
        """
        number = self._next_draw if draw is None else draw
        result = self._run("augment", X, y, number, groups=groups, wavelengths=wavelengths)
        self._next_draw += draw is None
        if "y" not in result and y is not None:
            if len(np.asarray(y)) != len(result["X"]):
                raise ValueError(f"y has {len(np.asarray(y))} samples, X {len(result['X'])}")
            return Augmented(result.pop("X"), np.array(y), result.pop("parents"), result)
        new_y = result.pop("y", None)
        if new_y is not None and np.ndim(y) == 1 and new_y.shape[1] == 1:  # type: ignore[arg-type]
            new_y = new_y.ravel()
        return Augmented(result.pop("X"), new_y, result.pop("parents"), result)


class SpectrumAugmenter(TransformerMixin, Augmenter):  # type: ignore[misc]
    """Leaves y alone, so that it can stand in scikit-learn's own Pipeline.

    That cannot add rows, so there the altered copies replace the training spectra.
    """

    def fit_transform(self, X: ArrayLike, y: ArrayLike | None = None, **inputs: Any) -> Floats:
        """Fit, and return an altered copy of each training spectrum: draw 0 of `augment`."""
        altered: Floats = self._fit_and_apply("augment", X, None, **inputs)["X"]
        return altered

    def transform(self, X: ArrayLike) -> Floats:
        """New spectra as they are: an augmenter does nothing at prediction."""
        step = self._fitted()
        spectra = _arrays.spectra_by_name(X, self._metadata.get("columns"))
        step.check_spectra(spectra)
        return spectra.copy()

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[Any]:
        """The input's names."""
        return _input_names(self, input_features)
