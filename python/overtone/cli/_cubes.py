"""What the commands on cubes share: their options, and writing maps."""

import argparse
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._call import Settings
from .._cube import Cube
from .._cube_maps import Maps
from ..report._staging import staged
from ..report._wording import counted, number
from ._console import aligned, remark
from ._outputs import plan_outputs

OPTIONS = ("dark", "white", "absorbance", "bad_bands", "saturation", "no_data", "out")
_LARGEST_PICTURE = 2048

Picture = Callable[[Maps], NDArray[Any]]


def _band_ranges(text: str) -> list[range]:
    found = [
        re.fullmatch(r"\s*(\d{1,6})(?:\s*-\s*(\d{1,6}))?\s*", part) for part in text.split(",")
    ]
    ranges = [range(int(own[1]) - 1, int(own[2] or own[1])) for own in found if own]
    if len(ranges) < len(found) or not all(own and own.start >= 0 for own in ranges):
        raise argparse.ArgumentTypeError(f"must be bands from 1, such as 1-5,104; got {text!r}")
    return ranges


def add_cube_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("cubes").add_argument
    add("--dark", metavar="HDR", help="a dark reference, to subtract")
    add("--white", metavar="HDR", help="a white reference, to divide by")
    add("--absorbance", action="store_true", default=None, help="then take -log10")
    add("--bad-bands", type=_band_ranges, metavar="LIST", help="such as 1-5,104, counted from 1")
    add("--saturation", type=float, metavar="N", help="mask pixels with a raw value this high")
    add("--no-data", type=float, metavar="N", help="mask this value (default: the header's)")
    add("--out", metavar="DIR", help="folder for the maps (default: .)")


def open_cube(args: argparse.Namespace) -> Cube:
    bands = Cube(args.file).shape[2]
    if beyond := [own.stop for own in args.bad_bands or [] if own.stop > bands]:
        raise ValueError(f"--bad-bands names band {beyond[0]}, but {args.file} has {bands}")
    cube = Cube(
        args.file,
        dark=args.dark,
        white=args.white,
        absorbance=bool(args.absorbance),
        bad_bands=[band for own in args.bad_bands or [] for band in own],
        saturation=args.saturation,
        no_data=args.no_data,
    )
    for note in cube.notes:
        remark(f"Note: {note}")
    return cube


def describe_cube(cube: Cube) -> str:
    lines, samples, bands = cube.shape
    axis = cube.wavelengths
    span = "" if axis is None else f", {axis[0]:g} to {axis[-1]:g} {cube.axis_unit or ''}".rstrip()
    bad = bands - cube.good_bands.sum()
    return (
        f"{cube._file.path.name}: {counted(lines, 'line')} x {counted(samples, 'sample')} x "
        f"{counted(bands, 'band')}{span}" + (f"; {bad} bad" if bad else "")
    )


def count_line(counts: Mapping[str, int]) -> str:
    masked = ", ".join(f"{n:,} {reason}" for reason, n in counts.items() if n and reason != "used")
    return f"Pixels: {counts['used']:,} used; " + (
        f"masked: {masked}." if masked else "none masked."
    )


def with_progress(cube: Cube, strips: Iterator[Maps]) -> Iterator[tuple[int, Maps]]:
    """Each strip with its first line."""
    show, first = Settings(progress=None).progress, 0
    for maps in strips:
        yield first, maps
        first += len(maps.mask)
        if show:
            show("mapping", first / cube.shape[0])


class MapFiles:
    """An ENVI file of the layers and the mask, and a PNG for each picture."""

    def __init__(
        self, args: argparse.Namespace, cube: Cube, label: str, pictures: Mapping[str, Picture]
    ) -> None:
        self._cube, self._pictures = cube, pictures
        cubes = [cube, *(Cube(path) for path in (args.dark, args.white) if path)]
        inputs = [path for own in cubes for path in (own._file.path, own._file.data_path)]
        endings = [f"-{label}{end}" for end in (".hdr", ".img", *(f"-{n}.png" for n in pictures))]
        self.paths = plan_outputs(Path(args.out or "."), Path(args.file).stem, inputs, endings)
        self.counts: Counter[str] = Counter()
        self.scales: list[tuple[float, float]] = []

    def write(self, names: Sequence[str], dtype: np.dtype[Any], strips: Iterator[Maps]) -> None:
        from ..io._envi import write_header
        from ..report._pictures import write_picture

        lines, samples, _ = self._cube.shape
        step = -(-max(lines, samples) // _LARGEST_PICTURE)
        shown: dict[str, list[NDArray[Any]]] = {name: [] for name in self._pictures}
        self.paths[0].parent.mkdir(parents=True, exist_ok=True)
        with staged(*self.paths) as (header, values, *drafts):
            with values.open("wb") as file:
                for first, maps in with_progress(self._cube, strips):
                    self.counts.update(maps.counts)
                    for band, layer in enumerate([*(maps[name] for name in names), maps.mask]):
                        file.seek((band * lines + first) * samples * dtype.itemsize)
                        file.write(layer.astype(dtype.newbyteorder("<")).data)
                    for name, picture in self._pictures.items():
                        shown[name].append(picture(maps)[-first % step :: step, ::step].copy())
            geography = self._cube._file.geography
            write_header(header, (lines, samples), [*names, "mask"], dtype, geography)
            for draft, (name, parts) in zip(drafts, shown.items(), strict=True):
                self.scales.append(write_picture(draft, np.vstack(parts), name == "class"))

    def lines(self) -> list[str]:
        rows = [
            (str(path), f"from {number(low)} (dark) to {number(high)} (light)")
            for path, (low, high) in zip(self.paths[2:], self.scales, strict=True)
        ]
        return ["Maps:", *aligned([(str(self.paths[0]), "ENVI"), *rows], "  ")]
