"""Maps from a cube: of a model's results, or of band math."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _cluster
from ._arrays import Floats, Integers
from ._bandmath import Output, outputs_of
from ._call import Settings
from ._cube import Cube, strips_of
from ._native import core

if TYPE_CHECKING:
    from ._model import Model

MASK_REASONS = ("used", "no data", "zero", "saturated", "undefined")
_NUMBERED_BAND = re.compile(r"(?<![\w.])b([0-9]+)\b(?!\s*=[^=])")
# A model, the rules that make spectra, their axis if they must be interpolated, and the level.
_Job = tuple["Model", dict[str, Any], Floats, float]


@dataclass(frozen=True, eq=False)
class Maps:
    """Results for each pixel, as arrays of shape (lines, samples). `maps[name]` gives one.

    Attributes
    ----------
    layers : dict of arrays
        Real numbers, with NaN at masked pixels. A flag is 1 or 0.
    mask : array of uint8
        0 for a pixel that was used; 1 for no data, 2 for zero in every band, 3 for saturated, and
        4 where the references or the model's steps give no value.
    """

    layers: dict[str, NDArray[Any]]
    mask: NDArray[np.uint8]

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self.layers[name]

    @property
    def counts(self) -> dict[str, int]:
        """Of the pixels, by the meanings of `mask`."""
        counts = np.bincount(self.mask.ravel(), minlength=len(MASK_REASONS))
        return dict(zip(MASK_REASONS, counts.tolist(), strict=True))


def joined(strips: Iterator[Maps]) -> Maps:
    parts = list(strips)
    if len(parts) == 1:
        return parts[0]
    layers = {name: np.vstack([part[name] for part in parts]) for name in parts[0].layers}
    return Maps(layers, np.vstack([part.mask for part in parts]))


def _mask(states: bytes, strip: NDArray[Any]) -> NDArray[np.uint8]:
    return np.frombuffer(states, np.uint8).reshape(strip.shape[:2])


def _band_name(cube: Cube, band: int) -> str:
    place = "" if cube.wavelengths is None else f" ({cube.wavelengths[band]:g})"
    return f"band {band + 1}{place}"


def _bands_for(
    model: "Model", cube: Cube, signal: str | None, resample: bool
) -> tuple[Integers, Floats]:
    """The bands to read, and their axis if they must be interpolated."""
    good, none, axis = np.flatnonzero(cube.good_bands), np.empty(0), cube.wavelengths

    def check(bands: Integers, interpolating: bool) -> None:
        own = None if axis is None else axis[bands]
        model._conformed(np.ones((1, len(bands))), own, cube.axis_unit, signal, interpolating)

    if axis is not None and model.wavelengths is not None:
        bands = np.array([np.abs(axis - place).argmin() for place in model.wavelengths])
        try:
            check(bands, False)
        except ValueError:
            check(good, resample)
            return good, axis[good]
    else:
        bands = good if len(good) == model.n_features else np.arange(cube.shape[2])
        check(bands, resample)
        if len(bands) != model.n_features:
            raise ValueError(
                f"the model has {model.n_features} channels, and the cube {len(good)} good bands "
                f"of {cube.shape[2]}; without the wavelengths of both they cannot be matched"
            )
    bad = bands[~cube.good_bands[bands]]
    if not len(bad):
        return bands, none
    if not resample or axis is None:
        raise ValueError(
            f"the model needs {len(bad)} bad band(s), such as {_band_name(cube, bad[0])}; "
            "calibrate without them or, to interpolate across them, ask to resample"
        )
    check(good, True)
    return good, axis[good]


def _strip_maps(job: _Job, strip: NDArray[Any]) -> Maps:
    values, states = core.model_over_pixels(job[0]._model, Settings(), strip, *job[1:])
    layers = zip(job[0]._layers, values.reshape(-1, *strip.shape[:2]), strict=False)
    return Maps(dict(layers), _mask(states, strip))


def _share_maps(job: _Job, share: Any) -> Maps:
    return joined(_strip_maps(job, strip) for strip in strips_of(share))


def model_strips(
    model: "Model",
    cube: Any,
    level: float | None,
    signal: str | None,
    resample: bool,
    client: Any = None,
) -> Iterator[Maps]:
    """Without a level, of values alone."""
    cube = cube if isinstance(cube, Cube) else Cube(cube)
    if level is not None and not 0 < level < 1:
        raise ValueError(f"level must be between 0 and 1; got {level}")
    bands, axis = _bands_for(model, cube, signal or cube.signal, resample)
    job = model, cube._rules(bands.tolist()), axis, float(level or 0)
    if client is None:
        yield from (_strip_maps(job, strip) for strip in cube.strips())
    else:
        shares = [(share,) for share in cube._shares(4 * _cluster.slots(client))]
        yield from _cluster.spread(client, _share_maps, job, shares)


def nearest_band(cube: Cube, name: str, wavelength: float) -> int:
    axis = cube.wavelengths
    if axis is None:
        raise ValueError(f"the cube has no wavelengths to find {name} by; write b1, b2 and so on")
    band = int(np.abs(axis - wavelength).argmin())
    gaps = np.abs(np.diff(axis[max(band - 1, 0) : band + 2]))
    if not abs(axis[band] - wavelength) <= (gaps.min() if len(gaps) else 0):
        raise ValueError(
            f"the cube has no band near {wavelength:g} for {name}; the nearest is "
            f"{_band_name(cube, band)}"
        )
    return band


def named_bands(cube: Cube, expression: str, wavelengths: Mapping[str, float]) -> dict[str, int]:
    """Those of the names that the expression uses, and b1 for the first band, and so on."""
    words = set(re.findall(r"\w+", expression))
    bands = {f"b{digits}": int(digits) - 1 for digits in _NUMBERED_BAND.findall(expression)}
    bands |= {n: nearest_band(cube, n, place) for n, place in wavelengths.items() if n in words}
    for name, band in bands.items():
        if not 0 <= band < cube.shape[2]:
            raise ValueError(f"there is no {name}: the bands are b1 to b{cube.shape[2]}")
        if not cube.good_bands[band]:
            raise ValueError(f"{name} is {_band_name(cube, band)}, which is marked bad")
    if not bands:
        raise ValueError("the expression names no band; write b1, b2 and so on, or use --band")
    return bands


class CubeMath:
    """Band math over the usable pixels. `totals` grows as the strips are taken."""

    def __init__(self, cube: Cube, expression: str, bands: Mapping[str, int], device: str) -> None:
        self._cube, self._expression, self._bands, self._device = cube, expression, bands, device
        self.totals: dict[str, Any] = {}
        probe = np.ones(1, float if cube._is_corrected else cube.dtype)
        outputs = self._run(dict.fromkeys(bands, probe), "cpu")
        self.names = [output.name for output in outputs if not output.reduction]
        self.totals = {output.name: None for output in outputs if output.reduction}
        types = [output.value.dtype for output in outputs if not output.reduction]
        self.dtype = np.result_type(np.float32, *types)

    def strips(self) -> Iterator[Maps]:
        rules = self._cube._rules(list(self._bands.values()))
        for strip in self._cube.strips():
            corrected, states = core.corrected_bands(Settings(), strip, rules)
            mask = _mask(states, strip)
            used = mask == 0
            layers = {name: np.full(mask.shape, np.nan, self.dtype) for name in self.names}
            if not self._cube._is_corrected:
                corrected = [strip[:, :, band] for band in self._bands.values()]
            operands = zip(self._bands, corrected, strict=True)
            given = {name: band.reshape(mask.shape)[used] for name, band in operands}
            for output in self._run(given, self._device) if used.any() else []:
                if output.reduction:
                    self._add(output)
                else:
                    layers[output.name][used] = output.value
            yield Maps(layers, mask)

    def _run(self, operands: Mapping[str, Any], device: str) -> list[Output]:
        outputs = outputs_of(self._expression, operands, device)
        return [
            output._replace(name=output.name or f"result{place if len(outputs) > 1 else ''}")
            for place, output in enumerate(outputs, 1)
        ]

    def _add(self, part: Output) -> None:
        total, value = self.totals[part.name], part.value
        if total is not None:
            both = np.array([total, value])
            value = outputs_of(f"{part.reduction}(both)", {"both": both}, "cpu")[0].value
        self.totals[part.name] = value
