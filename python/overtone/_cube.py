"""A hyperspectral cube, with what turns its values into spectra."""

import math
import os
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays, _cluster
from ._arrays import Flags, Floats
from ._bandmath import bandmath
from ._mapped import in_its_file
from ._resident import host_array

_STRIP_VALUES = 1 << 23


class Cube:
    """Lines x samples x bands, in an ENVI file or in an array. A file is read a strip at a time.

    Parameters
    ----------
    source : path of an ENVI header, or array of shape (lines, samples, bands)
        An array may have any strides and any real type, and is not copied. It may be a Dask array.
    dark, white : paths, Cubes or arrays
        References: spectra become (value - dark) / (white - dark). Each is averaged over its lines
        and, unless it has as many samples as the cube, over those too.
    absorbance : bool
        Then take -log10.
    bad_bands : sequence of int
        Counted from zero, besides those that the header marks.
    saturation : float
        A pixel with a raw value this high is masked. For integers the default is their largest.
    no_data : float
        Likewise for this value. The default is the header's.
    wavelengths, axis_unit
        In place of the header's.

    Attributes
    ----------
    shape, dtype, wavelengths, axis_unit
    good_bands : booleans of shape (bands,)
        False for bad bands, and for those where the white is nowhere above the dark.
    signal : str or None
        "reflectance" or "absorbance", if the arguments make it so.
    notes : list of str
        What was assumed.
    """

    def __init__(
        self,
        source: Any,
        *,
        dark: Any = None,
        white: Any = None,
        absorbance: bool = False,
        bad_bands: Sequence[int] = (),
        saturation: float | None = None,
        no_data: float | None = None,
        wavelengths: ArrayLike | None = None,
        axis_unit: str | None = None,
    ) -> None:
        self._file: Any = None
        if isinstance(source, str | os.PathLike):
            from .io._envi import EnviFile

            self._file = EnviFile(source)
            if self._file.is_library and self._file.text("wavelength"):
                raise ValueError(f"{source} is a spectral library, not a cube")
        else:
            self._array: Any = _cube_array(source)
        held = self._file or self._array
        self.shape: tuple[int, int, int] = held.shape
        self.dtype: np.dtype[Any] = held.dtype
        self.notes: list[str] = self._file.notes if self._file else []
        self.axis_unit: str | None = axis_unit or (self._file and self._file.axis_unit)
        self.signal = "absorbance" if absorbance else None if white is None else "reflectance"
        self.wavelengths = self._axis(wavelengths)
        self.good_bands = self._marked_good(bad_bands)
        self._absorbance = bool(absorbance)
        largest = np.iinfo(self.dtype).max if self.dtype.kind in "iu" else math.inf
        self._saturation = float(largest if saturation is None else saturation)
        if math.isnan(self._saturation):
            raise ValueError("saturation must be a number; got nan")
        self._no_data = self._stated("data ignore value", math.nan) if no_data is None else no_data
        if self.dtype == np.float32:
            self._no_data = bandmath("float32(value)", value=float(self._no_data))
        self._dark, self._gain = self._correction(dark, white)

    def __repr__(self) -> str:
        return f"<Cube of {' x '.join(map(str, self.shape))} {self.dtype}>"

    def strips(self) -> Iterator[NDArray[Any]]:
        """The raw values, in runs of whole lines from the first."""
        if self._file:
            yield from self._file.strips()
        elif _cluster.is_lazy(self._array):
            yield from (_cube_array(block.compute()) for block in self._shares(1))
        else:
            yield self._array

    def _shares(self, count: int) -> list[Any]:
        """Runs of lines for workers, each of which `strips_of` reads."""
        lines = max(1, _STRIP_VALUES // (self.shape[1] * self.shape[2]))
        if not self._file and _cluster.is_lazy(self._array):
            return [block for _, block in _cluster.blocks_of(self._array, lines)]
        runs = _cluster.spans(self.shape[0], count)
        if self._file:
            return [partial(self._file.strips, run) for run in runs]
        array = in_its_file(self._array)
        return [array[run.start : run.stop] for run in runs]

    @property
    def _is_corrected(self) -> bool:
        return self._absorbance or self._gain is not None

    def _rules(self, bands: Sequence[int]) -> dict[str, Any]:
        """For the library, to make spectra of these bands."""

        def chosen(table: Floats | None) -> Floats:
            return np.empty((0, 0)) if table is None else table.take(bands, axis=1)

        return {
            "bands": np.array(bands, np.int64),
            "dark": chosen(self._dark),
            "gain": chosen(self._gain),
            "absorbance": self._absorbance,
            "no_data": float(self._no_data),
            "saturation": self._saturation,
        }

    def _stated(self, name: str, otherwise: Any, count: int | None = None) -> Any:
        """The header's number, or its list of so many."""
        values = self._file.numbers(name, count or 1) if self._file else None
        return otherwise if values is None else values if count else values[0]

    def _axis(self, given: ArrayLike | None) -> Floats | None:
        if given is None:
            stated: Floats | None = self._stated("wavelength", None, self.shape[2])
            return stated
        axis = _arrays.flat("wavelengths", _arrays.floats("wavelengths", given))
        if len(axis) != self.shape[2]:
            raise ValueError(f"wavelengths has {len(axis)} values for {self.shape[2]} bands")
        return axis

    def _marked_good(self, bad_bands: Sequence[int]) -> Flags:
        bands = self.shape[2]
        good: Flags = self._stated("bbl", np.ones(bands), bands) != 0
        good[[_arrays.whole_number("bad_bands", band, 0, bands - 1) for band in bad_bands]] = False
        return good

    def _correction(self, dark: Any, white: Any) -> tuple[Floats | None, Floats | None]:
        bands = self.shape[2]
        gain = self._stated("data gain values", 1, bands)
        offset = self._stated("data offset values", 0, bands)
        scale = self._stated("reflectance scale factor", 1)
        if dark is None and white is None and np.all((gain == 1) & (offset == 0) & (scale == 1)):
            return None, None
        known = {"zero": np.zeros((1, bands)), "gain": gain, "offset": offset, "scale": scale}
        known["dark"] = known["zero"] if dark is None else self._reference("dark", dark)
        if white is None:
            # An offset cancels in the difference from a dark reference.
            formula = "zero - offset / gain" if dark is None else "dark"
            return bandmath(f"{formula}, zero + gain / scale", known, device="cpu")  # type: ignore[no-any-return]
        known["white"] = self._reference("white", white)
        level, gains = bandmath("dark, where(white > dark, 1 / (white - dark), nan)", known)
        dead = np.isnan(gains).all(axis=0) & self.good_bands
        if dead.sum() == self.good_bands.sum():
            raise ValueError("white is nowhere above dark; are the references swapped?")
        if dead.any():
            self.notes.append(
                f"In {dead.sum()} band(s) white is not above dark; they count as bad."
            )
            self.good_bands &= ~dead
        return level, gains

    def _reference(self, name: str, source: Any) -> Floats:
        """Its mean, with a row for each sample or one for all."""
        if not isinstance(source, Cube | str | os.PathLike):
            source = np.array(source, ndmin=3, copy=True)
        own = source if isinstance(source, Cube) else Cube(source)
        if own.shape[2] != self.shape[2]:
            raise ValueError(f"{name} has {own.shape[2]} bands, but the cube has {self.shape[2]}")
        theirs, ours = own.wavelengths, self.wavelengths
        if theirs is not None and ours is not None and not np.allclose(theirs, ours, rtol=1e-4):
            raise ValueError(f"{name} has other wavelengths than the cube")
        mean = _mean(line for strip in own.strips() for line in strip)
        if own.shape[1] in (1, self.shape[1]):
            return mean
        self.notes.append(f"The {name} reference has another width, so its samples were averaged.")
        return _mean(iter(mean))[None]


def _mean(parts: Iterator[NDArray[Any]]) -> Floats:
    total, count = 0.0, 0
    for part in parts:
        total = bandmath("total + float64(part)", total=total, part=part, device="cpu")
        count += 1
    mean: Floats = bandmath("total / count", total=total, count=count, device="cpu")
    return mean


def strips_of(share: Any) -> Iterator[NDArray[Any]]:
    return iter(share() if callable(share) else [_cube_array(share)])


def _cube_array(source: Any) -> Any:
    array = source if _cluster.is_lazy(source) else np.asanyarray(source)
    if array.ndim != 3 or not array.size:
        raise ValueError(f"a cube must be lines x samples x bands; got the shape {array.shape}")
    if _cluster.is_lazy(array):
        return array
    plain = array.dtype.kind in "iu" or array.dtype in (np.float32, np.float64)
    if plain and array.dtype.isnative and array.flags.aligned and not np.ma.is_masked(array):
        return np.asarray(array)
    return host_array("a cube", array)
