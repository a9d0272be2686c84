"""`overtone sweep` and `overtone diagnose`."""

import argparse
import json
import re
import time
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import overtone as ot

from .._call import Settings
from .._live import blas, blas_cells, diagnosis, offload
from .._live.timing import GPUS, machine
from .._native import core
from ..report import _live_wording as wording
from ..report._blas_page import blas_lead, cell_tables, size_table, write_blas_page
from ..report._live_pages import write_diagnosis_page, write_sweep_page
from ..report._staging import staged
from ._console import aligned, remark, say, write_json
from ._options import AddCommand, add_outputs, add_threads, not_negative, whole
from ._outputs import plan_outputs


def _size(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"([1-9]\d+)x([1-9]\d+)", text.lower())
    if not found or int(found[1]) * int(found[2]) > 10**9:
        raise argparse.ArgumentTypeError(
            f"must be rows by channels, such as 2000x400: at least 10x10, and at most 10^9 values; "
            f"got {text!r}"
        )
    return int(found[1]), int(found[2])


def _add_common(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", choices=["auto", *GPUS], default="auto", help="the GPU to time")
    add_outputs(parser, ".", "the figures")


def _machine(device: str) -> dict[str, Any]:
    found = machine(device)
    if device != "auto" and not found["has_gpu"]:
        raise ot.DeviceError(f"device {device!r} is not available: {found['gpu']}")
    return found


def register(add_command: AddCommand) -> None:
    sweeps = add_command("sweep", "time the devices over a grid of work").add_subparsers(
        title="sweeps", metavar="SWEEP", required=True
    )
    purpose = "band math on the CPU and the GPU, by width, intensity and size"
    parser = sweeps.add_parser("offload", help=purpose, description=purpose, allow_abbrev=False)
    parser.set_defaults(run=_sweep)
    add = parser.add_argument
    add("--widths", nargs="+", choices=offload.WIDTHS, default=offload.WIDTHS)
    add(
        "--intensities",
        nargs="+",
        type=int,
        choices=offload.INTENSITIES,
        default=offload.INTENSITIES,
        help="operations for each element",
    )
    add(
        "--powers",
        nargs="+",
        type=whole(1, 28),
        default=offload.POWERS,
        metavar="N",
        help="of two, for the sizes (default: 10, 12 and so on to 26)",
    )
    add_threads(add)
    _add_common(parser)

    purpose = "a BLAS routine on the GPU beside cuBLAS, over sizes and options"
    parser = sweeps.add_parser("blas", help=purpose, description=purpose, allow_abbrev=False)
    parser.set_defaults(run=_sweep_blas)
    add = parser.add_argument
    add(
        "routine",
        type=str.lower,
        choices=blas_cells.ROUTINES,
        metavar="ROUTINE",
        help="s or d and a name from ot.blas, such as dtrmv; or isamax, idamax or cscal",
    )
    add(
        "--sizes",
        nargs="+",
        type=whole(1, 2**15),
        default=blas_cells.SIZES,
        metavar="N",
        help="default: 32, 64 and so on to 16384, and 1280",
    )
    add("--sweeps", nargs="+", choices=blas_cells.SWEEPS, help="default: all that it has")
    _add_common(parser)

    parser = add_command("diagnose", "time every method, and say which gain from a GPU")
    parser.set_defaults(run=_diagnose)
    add = parser.add_argument
    add("--family", nargs="+", default=[], metavar="NAME", help="as 'overtone methods' lists them")
    add("--method", nargs="+", default=[], metavar="NAME", help="these, besides any families")
    add(
        "--sizes",
        nargs="+",
        type=_size,
        default=diagnosis.SIZES,
        metavar="NxP",
        help="default: 250x50 2000x400 20000x1000",
    )
    add("--budget", type=not_negative, metavar="SECONDS", help="start no method after this long")
    add("--limit", type=not_negative, default=2.0, metavar="SECONDS", help="of a call (default: 2)")
    add("--resume", action="store_true", help="keep the methods that --out already has")
    add_threads(add)
    _add_common(parser)


def _save(path: Path, report: dict[str, Any]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with staged(path) as (draft,):
        draft.write_text(json.dumps(report, indent=1) + "\n", encoding="utf-8")


def _show(tables: Sequence[wording.Table], lines: Sequence[str], paths: Sequence[Path]) -> None:
    for table in tables:
        say(table.title, *aligned([table.headers, *table.rows], "  "), "")
    say(*lines, "", f"Figures: {paths[0]}", f"Report:  {paths[1]}")


def _sweep(args: argparse.Namespace) -> None:
    ot.set_num_threads(args.threads)
    paths = plan_outputs(Path(args.out), "sweep-offload", [], (".json", ".html"))
    found = _machine(args.device)
    model = ot.cost_model(measure=found["has_gpu"], device=found["device"])
    grid = list(dict.fromkeys(args.widths)), sorted(set(args.intensities)), sorted(set(args.powers))
    show, cells = Settings(progress=True).progress, []
    for cell in offload.sweep(*grid, found["device"]):
        cells.append(cell)
        if show:
            show("sweep", len(cells) / offload.cell_count(*grid))
    report = {
        "machine": found,
        "constants": model.constants if model.measured else None,
        "noise": offload.noise(cells),
        "scores": offload.scores(cells),
        "break_even": [
            dict(zip(("shape", "width", "operations", "resident"), key, strict=True))
            | {"size": offload.break_even_of(line)}
            for key, line in offload.series(cells).items()
        ],
        "cells": [asdict(c) | {"engaged": c.gpu is not None, "gain": c.gain} for c in cells],
    }
    _save(paths[0], report)
    write_sweep_page(paths[1], cells, found)
    if args.json:
        write_json(report)
    else:
        tables = [wording.sweep_cells(cells), *wording.sweep_summary(cells)]
        _show(tables, [wording.noise_line(cells), *wording.machine_lines(found)], paths)
    if wrong := sum(cell.agrees is False for cell in cells):
        raise RuntimeError(f"in {wrong} cell(s) the GPU's output differs from the CPU's")


def _sweep_blas(args: argparse.Namespace) -> None:
    routine, sizes = blas_cells.ROUTINES[args.routine], sorted(set(args.sizes))
    offered = [name for name in blas_cells.SWEEPS if blas_cells.settings_of(routine, name)]
    sweeps = list(dict.fromkeys(args.sweeps or offered))
    if lacking := [name for name in sweeps if name not in offered]:
        raise ValueError(f"{args.routine} has no {lacking[0]} sweep; it has {', '.join(offered)}")
    found = _machine(args.device)
    if not found["has_gpu"]:
        raise RuntimeError(f"this sweep needs a GPU: {found['gpu']}; --device can name another")
    paths = plan_outputs(Path(args.out), f"sweep-{args.routine}", [], (".json", ".html"))
    bench = blas.Bench(routine.dtype, sizes[-1], found["device"])
    copy_rate, cache_bytes = bench.copy_bandwidth(), core.gpu_bytes(bench.gpus[-1])[1]
    show, cells = Settings(progress=True).progress, []
    for cell in bench.sweep(routine, sweeps, sizes):
        cells.append(cell.record(copy_rate, cache_bytes))
        if show:
            show("sweep", sizes.index(cell.size) / len(sizes))
    report = {
        "machine": found,
        "routine": args.routine,
        "level": routine.level,
        "copy_bytes_per_second": copy_rate,
        "l2_bytes": cache_bytes,
        "cells": cells,
    }
    _save(paths[0], report)
    write_blas_page(paths[1], report)
    if args.json:
        write_json(report)
    else:
        lines = [blas_lead(report), *wording.machine_lines(found)]
        _show([*cell_tables(cells), size_table(cells)], lines, paths)
    if wrong := sum(cell["outcome"] == "wrong" for cell in cells):
        raise RuntimeError(f"in {wrong} cell(s) the GPU's result differs from the CPU's")


def _chosen_methods(args: argparse.Namespace) -> list[str]:
    families = {name: core.method_info(name)["family"] for name in ot.methods()}
    wanted = {family.lower() for family in args.family}
    if unknown := wanted - set(families.values()):
        known = ", ".join(sorted(set(families.values())))
        raise ValueError(f"there is no family {min(unknown)!r}; there are {known}")
    named = {core.full_name(name) for name in args.method}
    everything = not wanted and not named
    return [name for name, own in families.items() if everything or own in wanted or name in named]


def _earlier_methods(path: Path, report: dict[str, Any]) -> list[dict[str, Any]]:
    try:
        earlier = json.loads(path.read_text(encoding="utf-8"))
        differing = [key for key in ("machine", "sizes", "limit") if earlier[key] != report[key]]
        methods = [
            own | diagnosis.judged(own["timings"], report["proxy"]) for own in earlier["methods"]
        ]
        wording.diagnosis_table(methods, report["proxy"])
        wording.family_table(methods, report["proxy"])
    except (ValueError, LookupError, TypeError, AttributeError):
        raise ValueError(f"{path} is not a diagnosis; leave out --resume to start again") from None
    if differing:
        raise ValueError(f"{path} differs in its {differing[0]}; leave out --resume to start again")
    return methods


def _diagnose(args: argparse.Namespace) -> None:
    names = _chosen_methods(args)
    paths = plan_outputs(Path(args.out), "diagnosis", [], (".json", ".html"))
    sizes = sorted(set(args.sizes), key=lambda size: size[0] * size[1])
    proxy = not _machine(args.device)["has_gpu"]
    # Plain loops run on one thread, so with more the proxy would only count the cores.
    ot.set_num_threads(args.threads or (1 if proxy else None))
    found = _machine(args.device)
    report = {
        "machine": found,
        "proxy": proxy,
        "sizes": list(map(list, sizes)),
        "limit": args.limit,
    }
    methods = _earlier_methods(paths[0], report) if args.resume and paths[0].exists() else []
    done = {method["method"] for method in methods}
    waiting = [name for name in names if name not in done]
    report |= {"methods": methods, "remaining": waiting}
    show, start = Settings(progress=True).progress, time.monotonic()
    while waiting and (args.budget is None or time.monotonic() - start < args.budget):
        methods.append(
            diagnosis.diagnose(waiting[0], sizes, None if proxy else found["device"], args.limit)
        )
        del waiting[0]
        _save(paths[0], report)
        if show:
            show("diagnose", 1 - len(waiting) / len(names))
    _save(paths[0], report)
    write_diagnosis_page(paths[1], report)
    if args.json:
        write_json(report)
    else:
        tables = [wording.diagnosis_table(methods, proxy), wording.family_table(methods, proxy)]
        _show(tables, [wording.diagnosis_lead(proxy), *wording.machine_lines(found)], paths)
    if waiting:
        remark(f"The budget ran out with {len(waiting)} method(s) to go; add --resume to go on.")
