import shlex
from collections import namedtuple

import pandas as pd
import pytest

import overtone as ot
from overtone.cli import main

Result = namedtuple("Result", "status out err")


@pytest.fixture
def meat(tecator):
    spectra = pd.DataFrame(tecator.X[:, ::4], columns=tecator.channel_names[::4])
    table = pd.concat([tecator.table[["id", "fat"]], spectra], axis=1)
    table["id"] = "s" + table["id"]
    return table[~spectra.duplicated()].reset_index(drop=True)


@pytest.fixture
def run(tmp_path, monkeypatch, capsys, meat):
    """Saves any tables, then runs a command line beside train.csv and test.csv."""
    monkeypatch.chdir(tmp_path)
    meat[:80].to_csv("train.csv", index=False)
    meat[80:100].to_csv("test.csv", index=False)

    def run(line, **tables):
        for name, table in tables.items():
            table.to_csv(f"{name}.csv", index=False)
        try:
            status = main(shlex.split(line))
        except SystemExit as stop:
            status = stop.code
        return Result(status, *capsys.readouterr())

    yield run
    ot.set_num_threads(None)
