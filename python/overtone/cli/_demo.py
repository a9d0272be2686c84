"""`overtone demo`."""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

import overtone as ot

from ._job import run_job
from ._options import AddCommand, add_outputs, add_running
from ._samples import samples_of

_TECATOR = Path(__file__).parents[1] / "data" / "tecator.csv"
_CREDIT = (
    "Data: minced meat, recorded on a Tecator Infratec Food and Feed Analyzer and made public by "
    "Tecator AB. Name the instrument and the company if you publish results; the terms are in "
    "overtone/data/tecator_PERMISSION.txt."
)


def register(add_command: AddCommand) -> None:
    parser = add_command("demo", "calibrate fat in meat on the bundled Tecator spectra")
    parser.set_defaults(run=_run)
    add_outputs(parser, "demo")
    add_running(parser)


def _run(args: argparse.Namespace) -> None:
    data = replace(ot.read(_TECATOR), axis_unit="nm")
    sets = np.array(data.labels("set"))
    own, test = (samples_of(data, "fat", rows=sets == name) for name in ("train", "test"))
    run_job(args, [(own, test)], unit="%", credit=_CREDIT, signal="absorbance")
