"""`overtone methods` and `overtone devices`."""

import argparse
import textwrap
from dataclasses import asdict
from typing import Any

import overtone as ot

from .._declarations import purpose
from .._live.timing import GPUS
from .._native import core
from ..report._wording import number, printable
from ._console import aligned, say, write, write_json
from ._options import AddCommand, add_json

_LISTED = ("name", "family", "kind", "summary")
_DESCRIBED = (*_LISTED, "class_name", "citation", "parameters", "inputs", "example")


def register(add_command: AddCommand) -> None:
    methods = add_command("methods", "list the methods, or describe one")
    methods.set_defaults(run=_methods)
    methods.add_argument(
        "name", metavar="NAME", nargs="?", type=printable, help="such as pp_savgol, or savgol"
    )
    add_json(methods)
    devices = add_command("devices", "show what can run the work, or why it cannot")
    devices.set_defaults(run=_devices)
    devices.add_argument(
        "--calibrate", action="store_true", help="measure the cost model's constants, and show them"
    )
    add_json(devices)


def _entry(name: str, fields: tuple[str, ...]) -> dict[str, Any]:
    info = core.method_info(name)
    return {field: info[field] for field in fields}


def _methods(args: argparse.Namespace) -> None:
    if args.name is not None:
        name = core.full_name(args.name)
        if args.json:
            write_json(_entry(name, _DESCRIBED))
        else:
            write([ot.describe(name)])
        return
    entries = [_entry(name, _LISTED) for name in ot.methods()]
    if args.json:
        write_json(entries)
        return
    for family in sorted({entry["family"] for entry in entries}):
        members = [entry for entry in entries if entry["family"] == family]
        say(
            family,
            *aligned(
                [
                    (m["name"], textwrap.shorten(purpose(m), 110, placeholder="..."))
                    for m in members
                ],
                "  ",
            ),
        )


def _devices(args: argparse.Namespace) -> None:
    found = ot.devices()
    gpus = [device.name for device in found if device.available and device.name in GPUS]
    wanted = ["auto"] * (core.automatic_gpu() not in gpus) + gpus if args.calibrate else []
    models = {gpu: ot.cost_model(measure=True, device=gpu) for gpu in wanted}
    if args.json:
        entries = [asdict(device) for device in found]
        for entry in entries if models else []:
            model = models.get(entry["name"], models[wanted[0]])
            prefix = "gpu_" if entry["name"] in models else {"cpu": "cpu_"}.get(entry["name"])
            entry["costs"] = {k: v for k, v in model.constants.items() if k[:4] == prefix}
        write_json(entries)
        return
    say(
        *aligned([(d.name, "available" if d.available else "absent", d.description) for d in found])
    )
    for gpu, model in models.items():
        rows = [(name, number(value)) for name, value in model.constants.items()]
        beside = f" beside {gpu}" if gpu in gpus else ""
        say("", f"Measured{beside}, and kept in {model.cache}:", *aligned(rows, "  "))
