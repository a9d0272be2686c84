"""`overtone bandmath`."""

import argparse
from collections import Counter
from operator import itemgetter

import overtone as ot

from .._cube_maps import CubeMath, named_bands
from ._console import aligned, say, write_json
from ._cubes import MapFiles, add_cube_options, count_line, describe_cube, open_cube, with_progress
from ._options import AddCommand, add_json, add_running
from ._trace import summarise_trace, trace_lines


def _band(text: str) -> tuple[str, float]:
    name, _, place = text.partition("=")
    try:
        if name.strip().isidentifier():
            return name.strip(), float(place)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"must be a name and a wavelength, as nir=800; got {text!r}")


def register(add_command: AddCommand) -> None:
    parser = add_command("bandmath", "map an expression of bands over a hyperspectral cube")
    parser.set_defaults(run=_run)
    add = parser.add_argument
    add("expression", metavar="EXPRESSION", help="such as 'ndvi = (nir - red) / (nir + red)'")
    add("file", metavar="CUBE", help="an ENVI header")
    add(
        "--band",
        type=_band,
        action="append",
        default=[],
        metavar="NAME=WAVELENGTH",
        help="names the nearest band; b1 is the first band, b2 the second, and so on",
    )
    add_json(parser)
    add_cube_options(parser)
    add_running(parser)


def _run(args: argparse.Namespace) -> None:
    ot.set_num_threads(args.threads)
    cube = open_cube(args)
    bands = named_bands(cube, args.expression, dict(args.band))
    math = CubeMath(cube, args.expression, bands, args.device)
    if "mask" in math.names:
        raise ValueError("the maps have a layer 'mask' of their own; choose another name")
    files = MapFiles(args, cube, "bandmath", {name: itemgetter(name) for name in math.names})
    counts: Counter[str] = files.counts
    with ot.trace() as calls:
        if math.names:
            files.write(math.names, math.dtype, math.strips())
        else:
            for _, maps in with_progress(cube, math.strips()):
                counts.update(maps.counts)

    if args.json:
        write_json(
            {
                "bands": {name: band + 1 for name, band in bands.items()},
                "pixels": dict(counts),
                "totals": math.totals,
                "files": [str(path) for path in files.paths if math.names],
                "notes": cube.notes,
                "trace": summarise_trace(calls) if args.trace else None,
            }
        )
        return
    axis = cube.wavelengths
    chosen = [
        (name, f"band {band + 1}", "" if axis is None else f"{axis[band]:g}")
        for name, band in bands.items()
    ]
    say(describe_cube(cube), *aligned(chosen, "  "), count_line(counts))
    say(*(f"{name} = {'n/a' if total is None else total}" for name, total in math.totals.items()))
    say(*(files.lines() if math.names else []), *(trace_lines(calls) if args.trace else []))
