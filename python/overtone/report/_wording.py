"""Numbers, counts and recipes as people read them."""

import math
import re
from collections.abc import Sequence

from .._calibration import NonlinearRecipe, Recipe

# Controls and direction overrides, which act on a terminal or a page, and undecodable bytes.
_ACTIVE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_DERIVATIVE = re.compile(r"savgol\(window_length=(\d+), deriv=([12])\)")
_LONG_ARRAY = re.compile(r"\[[^=|)]{40,}\]")


def printable(text: str) -> str:
    """The text on one line, with characters that would act rather than show spelled out."""
    return _ACTIVE.sub(lambda found: ascii(found[0])[1:-1], text)


def number(value: float, digits: int = 3) -> str:
    if not math.isfinite(value):
        return "n/a"
    if value == 0:
        return "0"
    rounded = f"{value:.{digits - 1}e}"
    power = int(rounded.partition("e")[2])
    return f"{value:.{max(digits - 1 - power, 0)}f}" if -5 < power < max(digits, 7) else rounded


def resolved(value: float, error: float) -> str:
    """With enough digits to show a difference well below `error`."""
    ratio = abs(value) / error if error > 0 else 1e3
    return number(value, 3 + int(math.log10(min(max(ratio, 1), 1e12))))


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    unit, size = ("s", 1) if seconds >= 1 else ("ms", 1e-3) if seconds >= 1e-3 else ("µs", 1e-6)
    return f"{number(seconds / size)} {unit}"


def share(fraction: float) -> str:
    return "<0.1%" if 0 < fraction < 0.001 else f"{fraction:.1%}"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def some_of(names: Sequence[str], most: int = 20) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def abridged(line: str) -> str:
    """A line of steps without the numbers of its long arrays."""
    return _LONG_ARRAY.sub("[...]", line)


def model_of(recipe: NonlinearRecipe) -> str:
    if recipe.kind == "kernel":
        return f"Gaussian kernel ridge, gamma {recipe.gamma:.3g}, penalty {recipe.penalty:g}"
    return f"local PLS on {recipe.n_neighbors} neighbours"


def preprocessing_of(recipe: Recipe | NonlinearRecipe) -> str:
    def words(step: str) -> str:
        if found := _DERIVATIVE.fullmatch(step):
            return f"{'first' if found[2] == '1' else 'second'} derivative over {found[1]} points"
        return {"": "no preprocessing", "snv": "SNV"}.get(step, step)

    return ", then ".join(map(words, abridged(recipe.preprocessing).split(" | ")))


def region_of(recipe: Recipe, axis_unit: str | None) -> str:
    steps = recipe.preprocessing.split(" | ")
    in_place = all(step in ("", "snv") or _DERIVATIVE.fullmatch(step) for step in steps)
    column = "channel" if in_place else "output column"
    if recipe.end - recipe.start == 1:
        return f"{column} {recipe.end}"
    if recipe.first_wavelength is None:
        return f"{column}s {recipe.start + 1} to {recipe.end}"
    return f"{recipe.first_wavelength:g} to {recipe.last_wavelength:g} {axis_unit or ''}".strip()
