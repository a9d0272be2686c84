"""The spectra that are timed."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import overtone as ot

from .report import Skipped

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

_CONSTITUENTS = 30
_NOISE = 2e-4


@dataclass(frozen=True, eq=False)
class Problem:
    X: Floats
    y: Floats
    fold_ids: NDArray[np.int64]
    components: int

    @property
    def shape(self) -> str:
        return "{:,} x {:,}".format(*self.X.shape)

    @property
    def folds(self) -> int:
        return int(self.fold_ids.max()) + 1

    def on(self, mask: Flags) -> "Problem":
        return replace(self, X=self.X.compress(mask, axis=1))

    def random_masks(self, count: int) -> Flags:
        """Subsets that keep each channel with a chance of one half."""
        return np.random.default_rng(1).random((count, self.X.shape[1])) < 0.5


def simulate(rows: int, channels: int) -> tuple[Floats, Floats]:
    """Absorbances like those of near-infrared spectra, and one constituent's amount.

    Constituents of falling importance, each of a few overlapping bands, lie on a rising background.
    Scatter scales, lifts and tilts each spectrum, and so dominates the variance.
    """
    random = np.random.default_rng(0)
    axis = np.linspace(0, 1, channels)
    centres, widths, heights = random.uniform(
        [0, 0.01, 0.2], [1, 0.08, 1], (_CONSTITUENTS, 4, 1, 3)
    ).transpose(3, 0, 1, 2)
    pure = (heights * np.exp(-0.5 * ((axis - centres) / widths) ** 2)).sum(axis=1)
    background = 0.3 + 0.4 * axis**2 + 0.1 * pure[:5].sum(axis=0)
    basis = np.vstack([pure, background, np.ones(channels), axis - 0.5])

    amounts = random.normal(size=(rows, _CONSTITUENTS)) * 0.02 * 0.87 ** np.arange(_CONSTITUENTS)
    scale = random.normal(1, 0.08, (rows, 1))
    shares = np.hstack([scale * amounts, scale, random.normal(0, [0.03, 0.02], (rows, 2))])
    X = np.empty((rows, channels))
    # In blocks, so that making the data does not set the peak of memory.
    blocks = [slice(first, first + 1024) for first in range(0, rows, 1024)]
    with ThreadPoolExecutor() as pool:
        for block, stream in zip(blocks, random.spawn(len(blocks)), strict=True):
            pool.submit(stream.standard_normal, out=X[block])
    for block in blocks:
        X[block] *= _NOISE
        X[block] += shares[block] @ basis
    return X, 10 + amounts[:, 3] / amounts[:, 3].std() + random.normal(0, 0.05, rows)


@dataclass(frozen=True, eq=False)
class Spectra:
    X: Floats
    y: Floats
    axis: Floats

    @property
    def groups(self) -> NDArray[np.int64]:
        return np.arange(len(self.X)) // 4

    def first(self, rows: int) -> "Spectra":
        return Spectra(self.X[:rows], self.y[:rows], self.axis)


@cache
def spectra(signal: str, rows: int, channels: int) -> Spectra:
    """Near-infrared "absorbance" or "reflectance", or "raman": sharp peaks on a background."""
    if signal == "absorbance":
        return Spectra(*simulate(rows, channels), np.linspace(1100, 2498, channels))
    broad = spectra("absorbance", rows, channels)
    if signal == "reflectance":
        return replace(broad, X=10 ** -np.abs(broad.X))
    random = np.random.default_rng(2)
    axis = np.linspace(400, 1798, channels)
    centres, widths = random.uniform([450, 4], [1750, 12], (20, 1, 2)).transpose(2, 0, 1)
    shapes = np.vstack([1 / (1 + ((axis - centres) / widths) ** 2), 4 * np.exp(-axis / 900)])
    X = random.uniform(0.2, 1, (rows, len(shapes))) @ shapes
    X += broad.X
    X += 0.01 * random.standard_normal(X.shape, np.float32)
    return Spectra(X, broad.y, axis)


def simulated_problem(rows: int, channels: int, folds: int, components: int) -> Problem:
    return Problem(*simulate(rows, channels), np.arange(rows) % folds, components)


def _public(file: str, column: str) -> tuple[Floats, Floats]:
    """The spectra whose reference is known."""
    if not (folder := os.environ.get("OVERTONE_DATA")):
        raise Skipped(f"it needs OVERTONE_DATA to name the folder with calibration/{file}")
    data = ot.read(Path(folder) / "calibration" / file)
    y = data.table[column].to_numpy(float)
    return data.X[np.isfinite(y)], y[np.isfinite(y)]


def soil_nitrogen() -> tuple[Floats, Floats]:
    return _public("nirsoil.csv.gz", "Nt")


def corn_oil() -> tuple[Floats, Floats]:
    return _public("corn_m5.csv", "oil")
