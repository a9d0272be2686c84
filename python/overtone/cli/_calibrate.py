"""`overtone calibrate`."""

import argparse
from contextlib import suppress

import overtone as ot

from .._lines import alternatives, selector_line
from ._job import run_job
from ._options import (
    AddCommand,
    add_outer_loop,
    add_outputs,
    add_reading,
    add_running,
    add_signal,
    add_spectra,
)
from ._samples import Samples, holds_classes, read_table, samples_of


def register(add_command: AddCommand) -> None:
    parser = add_command("calibrate", "find and validate a model, and write it with a report")
    parser.set_defaults(run=_run)
    add = parser.add_argument
    add_spectra(parser)
    add(
        "--target",
        metavar="COLUMN",
        required=True,
        action="append",
        help="the values or classes to predict; give it several times for several",
    )
    add("--classes", action="store_true", help="take the target's numbers as labels of classes")
    add("--test", metavar="FILE", help="other samples with the same target, to test the model on")
    add("--test-part", metavar="NAME", help="its sheet, variable or block (default: as --part)")
    add("--test-references", metavar="FILE", help="a table that is joined to it by sample name")
    add("--group", metavar="COLUMN", help="rows with one label, such as replicates, stay together")
    add_signal(parser, "what the spectra hold, such as absorbance")
    add("--resample", action="store_true", help="interpolate test spectra that have another axis")
    add_outputs(parser, ".")

    add = parser.add_argument_group("the search").add_argument
    add(
        "--preprocess",
        metavar="STEPS",
        action="append",
        help="such as 'snv | detrend'; 'usual' (the default) and 'wide' are the search's own sets; "
        "give it several times to weigh several",
    )
    add(
        "--selector",
        metavar="NAME",
        help="also try each preprocessing on the channels that this selector keeps, such as 'cars'",
    )
    add("--linear-only", action="store_true", help="try no kernel or local models")
    add(
        "--strategy",
        choices=["blend", "best"],
        default="blend",
        help="weigh every recipe by its error, or keep the best one (default: blend)",
    )
    add_outer_loop(add)
    add_running(parser)
    add_reading(parser, references=True)


def _run(args: argparse.Namespace) -> None:
    if args.test is None and (args.test_part or args.test_references):
        raise ValueError("--test-part and --test-references need --test")
    lines = alternatives(args.preprocess)
    selector = None if args.selector is None else selector_line(args.selector)
    data = read_table(args.file, args, references=args.references)
    groups = None if args.group is None else data.labels(args.group)
    own = [
        samples_of(data, name, groups, classes=args.classes or holds_classes(data, name))
        for name in args.target
    ]
    if len({samples.target for samples in own}) < len(own):
        raise ValueError(f"a --target is given twice: {', '.join(args.target)}")
    if selector and (labelled := [samples.target for samples in own if samples.classes]):
        raise ValueError(f"--selector needs numbers for a target, but {labelled[0]} holds classes")
    tests: list[Samples | None] = [None] * len(own)
    if args.test is not None:
        joined = args.test_references or ("" if args.references else None)
        data = read_table(args.test, args, part=args.test_part, references=joined)
        groups = None
        if args.group is not None:
            # A test set needs no groups; any that it has are compared with the calibration's.
            with suppress(ot.ReadError):
                groups = data.labels(args.group)
        tests = [
            samples_of(data, name, groups, classes=samples.classes)
            for name, samples in zip(args.target, own, strict=True)
        ]
    # It may hold a second copy of the spectra, with the rows that were left out.
    del data
    run_job(
        args,
        list(zip(own, tests, strict=True)),
        resample=args.resample,
        preprocess=lines or None,
        selector=selector,
        linear_only=args.linear_only,
        strategy=args.strategy,
        folds=args.folds,
        repeats=args.repeats,
        max_components=args.max_components,
        random_state=args.seed,
        signal=args.signal,
    )
