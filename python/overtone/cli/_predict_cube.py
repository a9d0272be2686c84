"""`overtone predict` on a cube."""

import argparse
from collections.abc import Iterator, Mapping
from operator import itemgetter
from typing import Any

import numpy as np

from .._cube_maps import Maps, model_strips
from ._console import remark, say
from ._cubes import MapFiles, Picture, count_line, describe_cube, open_cube
from ._outputs import file_stem

_OF_NUMBERS: dict[str, Picture] = {
    "value": itemgetter("value"),
    "interval": lambda maps: maps["upper"] - maps["value"],
    "domain": itemgetter("in_domain"),
}


class _FlagCount:
    """Passes strips on, and counts their flagged pixels."""

    def __init__(self, strips: Iterator[Maps]) -> None:
        self._strips = strips
        self.flagged = 0

    def __iter__(self) -> Iterator[Maps]:
        for maps in self._strips:
            numbers = "in_domain" in maps.layers
            flags = maps["in_domain"] == 0 if numbers else maps["none_of_these"] == 1
            self.flagged += int(flags.sum())
            yield maps


def predict_cube(args: argparse.Namespace, models: Mapping[str, Any]) -> None:
    cube = open_cube(args)
    say(describe_cube(cube))
    for target, model in models.items():
        classes = getattr(model, "classes", None)
        pictures = _OF_NUMBERS if classes is None else {n: itemgetter(n) for n in model._layers}
        files = MapFiles(args, cube, file_stem(target or model.target or "predicted"), pictures)
        strips = _FlagCount(model_strips(model, cube, args.level, args.signal, args.resample))
        files.write(model._layers, np.dtype(np.float32), iter(strips))
        flag = "Outside the domain" if classes is None else "None of these classes"
        say(
            count_line(files.counts),
            f"{flag}: {strips.flagged:,} of those used; do not trust their values.",
        )
        if classes is not None:
            say("Classes: " + ", ".join(f"{k} is {label}" for k, label in enumerate(classes)))
        say(*files.lines())
        if not model.predictable:
            remark(
                f"Warning: calibration found {target or 'this response'} not predictable; do not "
                "use these values."
            )
