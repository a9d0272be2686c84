"""Where values lie along the side of a chart, and how that side is labelled."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .._arrays import Floats

_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


@dataclass(frozen=True)
class Axis:
    title: str
    start: float
    end: float
    ticks: Sequence[tuple[float, str]]
    root: bool = False

    def place(self, values: ArrayLike) -> Floats:
        """In percent of the way from `start` to `end`."""
        fraction = (np.asarray(values, dtype=np.float64) - self.start) / (self.end - self.start)
        return 100 * (np.sqrt(fraction) if self.root else fraction)


def _extent(series: Sequence[ArrayLike]) -> tuple[float, float]:
    values = np.concatenate([np.ravel(part) for part in series])
    values = values[np.isfinite(values)]
    low, high = float(values.min()), float(values.max())
    size = max(abs(low), abs(high))
    if size < 1e-300:
        return -1, 1
    # A range that is only rounding is not magnified.
    return (low, high) if high - low > 1e-12 * size else (low - size / 2, high + size / 2)


def _power(title: str, size: float) -> tuple[str, int]:
    """A power of ten moves from the labels to the title when it would make them long."""
    power = math.floor(math.log10(size))
    if -3 < power < 5:
        return title, 0
    return f"{title} (×10{str(power).translate(_RAISED)})", power


def _round_step(least: float) -> float:
    decade = 10.0 ** math.floor(math.log10(least))
    return next(decade * factor for factor in (1, 2, 5, 10) if decade * factor >= least)


def linear(
    title: str,
    *series: ArrayLike,
    margin: float = 0.05,
    descending: bool = False,
    whole: bool = False,
) -> Axis:
    """An axis that spans the series. With `whole`, ticks are whole numbers."""
    low, high = _extent(series)
    size, spare = max(abs(low), abs(high)), margin * (high - low)
    low, high = (low if low == 0 and not whole else low - spare), high + spare
    title, power = _power(title, size)
    # A narrow range far from zero has long labels, so fewer of them fit.
    for most in (7.5,) if size < 300 * (high - low) else (2.5, 5):
        step = _round_step(max((high - low) / most, 1 if whole else 0))
        values = [k * step for k in range(math.ceil(low / step), math.floor(high / step) + 1)]
        if len(values) > 1:
            break
    decimals = max(power - math.floor(math.log10(step) + 1e-9), 0)
    ticks = [(v, f"{v / 10.0**power:.{decimals}f}".replace("-", "−")) for v in values]
    return Axis(title, high, low, ticks) if descending else Axis(title, low, high, ticks)


def square_root(title: str, *series: ArrayLike) -> Axis:
    """From zero, for squared distances: one far sample does not squash the rest."""
    high = _extent([[0], *series])[1]
    title, power = _power(title, high)
    rounded = [float(f"{high * part**2:.0e}") for part in (0, 0.25, 0.5, 0.72, 0.95)]
    end = 1.12 * high
    return Axis(title, 0, end, [(v, f"{v / 10.0**power:g}") for v in rounded if v <= end], True)


def spectral(
    axis: Floats | None, unit: str | None, channels: int, positions: Floats | None, count: int
) -> tuple[Axis, Floats]:
    """Where `count` values lie whose `positions` are on the axis, or else count from zero."""
    if positions is None or (axis is not None and not _runs_one_way(axis)):
        places = np.arange(1.0, count + 1)
        title = "Channel" if count == channels else "Column"
        return linear(title, places, margin=0, whole=True), places
    if axis is None:
        return linear("Channel", [1, channels], margin=0, whole=True), positions + 1
    known = {"nm": "Wavelength (nm)", "µm": "Wavelength (µm)", "cm-1": "Wavenumber (cm⁻¹)"}
    title = known.get(unit, f"Spectral axis ({unit})") if unit else "Spectral axis"
    return linear(title, axis, positions, margin=0, descending=bool(axis[0] > axis[-1])), positions


def _runs_one_way(axis: Floats) -> bool:
    return bool((np.diff(axis) > 0).all() or (np.diff(axis) < 0).all())


def named(title: str, names: Sequence[str], longest: int = 12) -> Axis:
    """Names at 1, 2, 3 and so on, the first on top. A long one loses its middle."""
    half = longest // 2
    short = [n if len(n) <= longest else f"{n[: half - 1]}…{n[-half:]}" for n in names]
    return Axis(title, len(names) + 0.7, 0.3, list(enumerate(short, 1)))
