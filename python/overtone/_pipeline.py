"""Steps in a chain, with or without a model at the end."""

import os
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, TransformerMixin, clone, is_classifier
from sklearn.utils import get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from . import _arrays, _kinds
from ._arrays import Floats
from ._call import Settings, applying, default_device
from ._classes import class_of, restore
from ._estimator import Estimator
from ._kinds import Augmented
from ._lines import line_of, stored_steps
from ._measured import Measured, measured
from ._native import core
from ._resident import DeviceArray, resident_spectra, to_device

_VERSION = 1


def _model_has(name: str) -> Callable[["Pipeline"], bool]:
    return lambda pipeline: hasattr(pipeline.model, name)


def _applies(step: Estimator) -> bool:
    return step._info["kind"] not in ("augmenter", "filter")


def _is_own(model: Any) -> bool:
    """Whether it takes pending spectra. A subclass may have methods that expect arrays."""
    return isinstance(model, Estimator) and type(model) is class_of(model._info["name"])


class Pipeline(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Steps applied in order, as one scikit-learn estimator.

    Each step learns from what the earlier ones made of the training samples, and sees the axis as
    they left it. Augmenters add to the training samples and filters drop some; neither does
    anything to new ones. Spectra that go to a GPU stay there for the later steps and the model.

    Parameters
    ----------
    steps : str or list of overtone methods
        Such as "snv | savgol(window_length=15, deriv=1)".
    model : estimator or None
        Any scikit-learn estimator, fitted on what the steps give.
    wavelengths : array of shape (channels,)
        The axis of X. A data frame's or Dataset's headers serve too.
    random_state : int or None
        For the steps that have none of their own. None means 0.
    device : str
        Where the steps and the model are fitted, unless they name a device of their own.

    Attributes
    ----------
    steps_ : list of the fitted steps
    model_ : the fitted model, or None
    wavelengths_, output_wavelengths_ : arrays or None
        The axis before the steps, and after them if their output still has one.
    """

    # For pickles that have none.
    device = "auto"

    def __init__(
        self,
        steps: Any = "",
        model: Any = None,
        *,
        wavelengths: ArrayLike | None = None,
        random_state: int | None = None,
        device: str = "auto",
    ) -> None:
        self.steps = steps
        self.model = model
        self.wavelengths = wavelengths
        self.random_state = random_state
        self.device = device

    @property
    def line(self) -> str:
        """The steps as one line of text."""
        return line_of(self.steps)

    def fit(
        self,
        X: Any,
        y: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> "Pipeline":
        """Fit the steps and then the model, and return self."""
        self._fit(X, y, groups, sample_weight, wanted=False)
        return self

    def fit_training_set(
        self,
        X: Any,
        y: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Augmented:
        """Fit, and return the samples as a model sees them.

        Row i comes from row `parents[i]`, through an augmenter if `details["is_copy"][i]`.
        """
        return self._fit(X, y, groups, sample_weight, wanted=True)

    def fit_transform(self, X: Any, y: ArrayLike | None = None, **others: Any) -> Floats:
        """Fit, and return the same samples transformed."""
        training_only = [s for s in map(restore, stored_steps(self.steps)) if not _applies(s)]
        if training_only:
            raise ValueError(
                f"{training_only[0]._info['name']} changes the training rows, which fit_transform "
                "cannot pass on; give this Pipeline the model, or call fit_training_set"
            )
        seen = self.fit_training_set(X, y, **others).X
        # Steps do not learn from rows of no weight, which are then missing here.
        return seen if others.get("sample_weight") is None else self.transform(X)

    def transform(self, X: Any) -> Floats:
        """New spectra after the steps. A frame's columns are matched by name."""
        return self._prepared(X)

    def transform_on_device(self, X: Any) -> DeviceArray:
        """The same as a handle, on X's device. Anything but a handle goes to `device` first."""
        if not isinstance(X, DeviceArray):
            check_is_fitted(self)
            X = to_device(self._checked(self._measured(X, self._known)).X, self.device)
        if X.device != "cuda":
            return to_device(self._prepared(X), X.device)
        return DeviceArray(self._pending(X).to_gpu(Settings(applying(self.device))))

    @available_if(_model_has("predict"))  # type: ignore[untyped-decorator]
    def predict(self, X: Any) -> Any:
        """The model's prediction for new spectra."""
        return self._ask_model("predict", X)

    @available_if(_model_has("predict_proba"))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Any:
        """The model's class probabilities for new spectra."""
        return self._ask_model("predict_proba", X)

    @available_if(_model_has("decision_function"))  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> Any:
        """The model's class scores for new spectra."""
        return self._ask_model("decision_function", X)

    @available_if(_model_has("score"))  # type: ignore[untyped-decorator]
    def score(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Any:
        """The model's score on new spectra."""
        return self._ask_model("score", X, y, sample_weight=sample_weight)

    @property
    def classes_(self) -> Any:
        """The model's class labels."""
        return self.model_.classes_

    @property
    def feature_names_in_(self) -> NDArray[Any]:
        """The names of the channels, if it was fitted on named ones."""
        if self._known.names is None:
            raise AttributeError("it was not fitted on named columns")
        return np.array(self._known.names, dtype=object)

    def fold(self, coefficients: ArrayLike, intercept: ArrayLike = 0.0) -> tuple[Floats, Any]:
        """Turn a linear model of the steps' output into one of X. They must all be linear."""
        check_is_fitted(self)
        model = _kinds.linear_model(coefficients, intercept)
        for step in filter(_applies, reversed(self.steps_)):
            model = step.fold(*model)
        if model[0].shape[-1] != self.n_features_in_:
            raise ValueError(
                f"there are {model[0].shape[-1]} coefficients for {self.n_features_in_} channels"
            )
        return model

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[Any]:
        """The input's names where channels are kept, their positions if they move, or new ones."""
        check_is_fitted(self)
        names = self._known.names if input_features is None else input_features
        names = [f"x{place}" for place in range(self.n_features_in_)] if names is None else names
        steps = list(filter(_applies, self.steps_))
        if self.output_wavelengths_ is not None and not all(s._keeps_names() for s in steps):
            return np.array([f"{place:.10g}" for place in self.output_wavelengths_], dtype=object)
        for step in steps:
            names = step.get_feature_names_out(names)
        return np.array(names, dtype=object)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted pipeline to a file that `overtone.load` opens."""
        check_is_fitted(self)
        if not isinstance(self.model_, Estimator | None):
            raise TypeError(f"a model file cannot hold a {type(self.model_).__name__}; use pickle")
        content = {
            "version": _VERSION,
            "steps": [step._stored() for step in self.steps_],
            "model": self.model_ and self.model_._stored(),
            "n_features": self.n_features_in_,
            "wavelengths": self.wavelengths_,
            "output_wavelengths": self.output_wavelengths_,
            "axis_unit": self._known.axis_unit,
            "seed": self.random_state,
            "metadata": {"columns": self._known.names},
        }
        core.write_model(path, "pipeline", content)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "steps_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        if self.model is not None:
            own = get_tags(self.model)
            for name in "estimator_type", "target_tags", "classifier_tags", "regressor_tags":
                setattr(tags, name, getattr(own, name))
        return tags

    def _classifies(self) -> bool:
        return self.model is not None and bool(is_classifier(self.model))

    def _fit(self, X: Any, y: Any, groups: Any, sample_weight: Any, wanted: bool) -> Augmented:
        """The result's X has rows only if they are `wanted`."""
        given, spectra = self._spectra(X, None)
        inputs = _arrays.named_inputs(
            wavelengths=given.wavelengths, groups=groups, sample_weight=sample_weight
        )
        classes = y is not None and (_kinds.holds_classes(y) or self._classifies())
        if y is not None:
            inputs |= _kinds.class_inputs(y, {}) if classes else _arrays.named_inputs(y=y)
        settings = Settings(self.device, self.random_state, progress=None)
        seen = core.fit_steps(settings, spectra, inputs, stored_steps(self.steps))

        parents, spectra = seen["parents"], seen["X"]
        new_y = None
        if y is not None:
            new_y = np.asarray(y)[parents] if classes else seen["y"].reshape(-1, *np.shape(y)[1:])
        if not _is_own(self.model):
            spectra = spectra.take(settings)
        model = None
        if self.model is not None:
            weights = (
                {"sample_weight": seen["sample_weight"][:, 0]} if "sample_weight" in seen else {}
            )
            with default_device(self.device):
                model = clone(self.model).fit(spectra, new_y, **weights)
        if _is_own(self.model):
            spectra = spectra.take(settings) if wanted else np.empty((0, spectra.shape[1]))
        output_axis = seen["wavelengths"].ravel() if "wavelengths" in seen else None
        self._adopt(seen["steps"], model, given, output_axis)
        return Augmented(spectra, new_y, parents, {"is_copy": seen["is_copy"].astype(bool)})

    def _spectra(self, X: Any, known: Measured | None) -> tuple[Measured, Any]:
        """What is known of X, and its values as pending spectra."""
        resident = resident_spectra(X)
        given = self._measured(np.empty((0, X.shape[1])) if resident else X, known)
        return given, resident or core.Spectra.of(core.DeviceArray.share(_arrays.spectra(given.X)))

    def _measured(self, X: Any, known: Measured | None) -> Measured:
        if np.ndim(getattr(X, "X", X)) == 1 and not hasattr(X, "to_frame"):
            _arrays.spectra(X)
        return measured(X, None if known else self.wavelengths, None, known)

    def _adopt(self, steps: list[Any], model: Any, given: Measured, output_axis: Any) -> None:
        self.steps_: list[Any] = [restore(step) for step in steps]
        self.model_ = model
        self.n_features_in_: int = given.X.shape[1]
        self.wavelengths_ = None if given.wavelengths is None else given.wavelengths.copy()
        self.output_wavelengths_: Floats | None = output_axis
        self._known = Measured(np.empty(0), self.wavelengths_, given.axis_unit, given.names)

    def _pending(self, X: Any) -> Any:
        check_is_fitted(self)
        given, spectra = self._spectra(X, self._known)
        self._checked(given)
        steps = [step._fitted() for step in filter(_applies, self.steps_)]
        return spectra.after(Settings(applying(self.device)), steps)

    def _prepared(self, X: Any) -> Floats:
        check_is_fitted(self)
        if not any(map(_applies, self.steps_)):
            return self._checked(self._measured(X, self._known)).X
        result: Floats = self._pending(X).take(Settings(applying(self.device)))
        return result

    def _ask_model(self, operation: str, X: Any, *others: Any, **named: Any) -> Any:
        check_is_fitted(self)
        spectra = self._pending(X) if _is_own(self.model_) else self._prepared(X)
        with default_device(applying(self.device)):
            return getattr(self.model_, operation)(spectra, *others, **named)

    def _checked(self, given: Measured) -> Measured:
        known = self._known
        if known.axis_unit and given.axis_unit and known.axis_unit != given.axis_unit:
            raise ValueError(f"X is in {given.axis_unit}, but the steps are for {known.axis_unit}")
        # Headers that `wavelengths` corrected are still the same headers.
        same_headers = known.names is not None and given.names == known.names
        if not same_headers and known.wavelengths is not None and given.wavelengths is not None:
            difference = core.axis_difference(known.wavelengths, given.wavelengths)
            if difference:
                raise ValueError(f"the axis is not the one that was fitted on; {difference}")
        if given.X.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {given.X.shape[1]} features, but Pipeline is expecting "
                f"{self.n_features_in_} features as input"
            )
        return given


def restore_pipeline(stored: dict[str, Any]) -> Pipeline:
    if stored["version"] not in range(1, _VERSION + 1):
        raise ValueError(
            f"the pipeline has version {stored['version']}, but this overtone reads up to "
            f"{_VERSION}; upgrade overtone"
        )
    model = stored["model"] and restore(stored["model"])
    pipeline = Pipeline(
        [clone(restore(step)) for step in stored["steps"]],
        model and clone(model),
        wavelengths=stored["wavelengths"],
        random_state=stored["seed"],
    )
    given = Measured(
        np.empty((0, stored["n_features"])),
        stored["wavelengths"],
        stored["axis_unit"],
        stored["metadata"]["columns"],
    )
    pipeline._adopt(stored["steps"], model, given, stored["output_wavelengths"])
    return pipeline
