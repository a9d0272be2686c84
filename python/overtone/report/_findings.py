"""What is said of a calibration, alike in the report and at the command line."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from .._calibration import Calibration, Recipe
from .._searched import Searched
from ._evaluation import LEVEL, Evaluation
from ._wording import (
    abridged,
    counted,
    model_of,
    number,
    preprocessing_of,
    region_of,
    share,
    some_of,
)

# An error above this share of the mean's is an RPD below about 2, fit only for screening.
_ROUGH = 0.5
_MUCH_WORSE = 1.5
_ROW_PAIR = re.compile(r"rows (\d+) and (\d+) \(counting from 1\)")


class Judged(ABC):
    """What heads any report."""

    @property
    @abstractmethod
    def grade(self) -> str:
        """One of "good", "rough", "none" and "constant"."""

    @property
    @abstractmethod
    def verdict(self) -> str: ...

    @property
    @abstractmethod
    def warnings(self) -> list[str]: ...


def with_samples_named(note: str, sample: Callable[[int], str]) -> str:
    """`sample` names the one in a row, counted from zero."""
    return _ROW_PAIR.sub(lambda pair: " and ".join(sample(int(n) - 1) for n in pair.groups()), note)


class SearchFindings(Judged):
    """What is said alike of numbers and of classes."""

    calibration: Searched
    lines: Sequence[int] | None
    notes: Sequence[str]

    @abstractmethod
    def _test_warnings(self) -> list[str]: ...

    @property
    def target(self) -> str:
        return self.calibration.target or "the response"

    @property
    def folds(self) -> int:
        return len(set(self.calibration.fold_ids.tolist()))

    def region(self, recipe: Recipe) -> str:
        return region_of(recipe, self.calibration.axis_unit)

    @property
    def choice(self) -> str:
        recipes = self.calibration.recipes[: self.calibration._candidates]
        best = (
            f"{preprocessing_of(recipes[0])}; {self.region(recipes[0])}; "
            f"{counted(recipes[0].n_components, 'component')}"
        )
        tried = counted(len(recipes), "recipe")
        if self.calibration.strategy == "best" or len(recipes) == 1:
            return f"the best of {tried} ({best})"
        return f"a blend of {tried}, weighted by their errors (best: {best})"

    @property
    def filtering(self) -> str:
        """Which samples the model did without."""
        names = [self.calibration.ids[row] for row in self.calibration.left_out]
        if not names:
            return "None was left out of the model."
        return (
            f"Filters kept {counted(len(names), 'sample')} out of the fit, but not out of the "
            f"expected error: {some_of(names)}."
        )

    @property
    def warnings(self) -> list[str]:
        """Each once, with samples named rather than numbered."""
        own = [with_samples_named(note, self.sample) for note in self.calibration.notes]
        return list(dict.fromkeys([*own, *self._test_warnings(), *self.notes]))

    def sample(self, row: int) -> str:
        place = f"row {row + 1}" if self.lines is None else f"line {self.lines[row]}"
        return f"sample {self.calibration.ids[row]} ({place})"


@dataclass(frozen=True, eq=False)
class Findings(SearchFindings):
    """A calibration and what is known around it. `write_report` explains the fields."""

    calibration: Calibration
    test: Evaluation | None = None
    lines: Sequence[int] | None = None
    notes: Sequence[str] = ()
    unit: str | None = None

    @property
    def plain_recipe(self) -> Recipe:
        whole = ("", 0, self.calibration.n_features)
        return next(
            r for r in self.calibration.recipes if (r.preprocessing, r.start, r.end) == whole
        )

    @property
    def half_width(self) -> float:
        """Of the 95% interval of the mean spectrum."""
        centre = self.calibration.assess(self.calibration.mean_spectrum, LEVEL)
        return float(centre.upper[0] - centre.lower[0]) / 2

    @property
    def grade(self) -> str:
        model = self.calibration
        if model.reference.min() == model.reference.max():
            return "constant"
        if not model.predictable:
            return "none"
        return "rough" if model.expected_rmse > _ROUGH * model.mean_rmse else "good"

    @property
    def verdict(self) -> str:
        return {
            "good": f"These spectra can predict {self.target}",
            "rough": f"These spectra can predict {self.target}, but only roughly",
            "none": f"These spectra cannot predict {self.target}",
            "constant": f"There is nothing to predict: {self.target} is the same in every sample",
        }[self.grade]

    @property
    def expected(self) -> str:
        return f"an error of {self.amount(self.calibration.expected_rmse)}"

    @property
    def choice(self) -> str:
        model = self.calibration
        used = [recipe for recipe in model.nonlinear_recipes if recipe.weight > 0]
        if not used:
            return super().choice
        best = f"{preprocessing_of(used[0])}; {model_of(used[0])}"
        tried = counted(model._candidates + len(model.nonlinear_recipes), "recipe")
        if model.strategy == "best":
            return f"the best of {tried} ({best})"
        return (
            f"a blend of {tried}, weighted by their errors, and "
            f"{share(1 - model.linear_share)} non-linear (best: {best})"
        )

    def region(self, recipe: Recipe) -> str:
        if recipe.preprocessing in self.calibration.selected:
            return counted(recipe.end, "selected channel")
        return super().region(recipe)

    @property
    def selection(self) -> list[str]:
        """What came of the selector, if one was asked for."""
        model = self.calibration
        own = [recipe for recipe in model.recipes if recipe.preprocessing in model.selected]
        if not own:
            return []
        weight = model.linear_share * sum(recipe.weight for recipe in own)
        return [
            f"{counted(len(own), 'recipe')} with the selector {abridged(model.selector or '')} "
            f"got {share(weight)} of the weight. The best has {self.region(own[0])}."
        ]

    @property
    def nonlinearity(self) -> list[str]:
        """What came of the kernel and local models."""
        model = self.calibration
        said = [model.nonlinear_limit] if model.nonlinear_limit else []
        if model.holds_spectra:
            said.append(
                f"Linear models alone reach {self.amount(model.linear_rmse)}. The model file holds "
                "calibration spectra, which kernel and local models predict from."
            )
        elif model.nonlinear_recipes:
            said.append("No kernel or local model did better, so the model is linear.")
        return said

    def amount(self, value: float) -> str:
        return f"{number(value)}\u00a0{self.unit}" if self.unit else number(value)

    def _test_warnings(self) -> list[str]:
        test, found = self.test, []
        if test is None:
            return []
        if test.copies:
            rest = "so the test shows nothing about new samples"
            if test.without_copies:
                rest = (
                    "so they are no independent test. On the other "
                    f"{test.without_copies.n_samples:,} the RMSEP is "
                    f"{self.amount(test.without_copies.rmsep)}"
                )
            are = "is an exact copy" if test.copies == 1 else "are exact copies"
            found.append(
                f"{test.copies:,} of the {len(test.ids):,} test spectra {are} of calibration "
                f"spectra, {rest}."
            )
        # The second bound keeps rounding errors of an exact fit from being compared.
        floor = max(self.calibration.expected_rmse, 1e-9 * self.calibration.mean_rmse)
        if self.calibration.predictable and test.statistics.rmsep > _MUCH_WORSE * floor:
            found.append(
                f"The test error, {self.amount(test.statistics.rmsep)}, is well above the expected "
                "error. The test samples may differ from the calibration samples, or have a wrong "
                "reference value."
            )
        return found
