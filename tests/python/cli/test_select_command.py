"""`overtone select`, and `overtone calibrate --selector`."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_equal
from outcomes import FIT, document, files, refused

import overtone as ot

SELECT = "select train.csv --target fat --folds 4"
METHOD = "--method 'sipls(n_intervals=5)'"


def test_options_reach_the_loop_and_every_output_matches_the_api(run, meat):
    table = meat[:80].assign(batch=[f"b{row // 2}" for row in range(80)])
    options = "--group batch --preprocess snv --repeats 2 --seed 7 --max-components 6 --threads 1"
    found = document(run(f"{SELECT} {METHOD} {options} --out a --json --trace", train=table))
    data = ot.read("train.csv")
    own = ot.select_wavelengths(
        data,
        data.reference("fat"),
        "sipls(n_intervals=5)",
        groups=data.labels("batch"),
        preprocess="snv",
        folds=4,
        repeats=2,
        random_state=7,
        max_components=6,
    )
    (entry,) = found["selections"]
    assert (entry["expected_rmse"], found["full_rmse"]) == (own.expected_rmse, own.full_rmse)
    assert entry["selected"] == data.wavelengths[own.support].tolist()
    assert found["trace"][0]["device"] == "cpu"
    assert sorted(files()) == [found["channels"], found["report"], "test.csv", "train.csv"]
    channels = pd.read_csv(found["channels"], dtype={"channel": str})
    assert channels.channel.tolist() == data.channel_names
    assert_equal(channels.selected.to_numpy(), own.support)
    assert_allclose([channels.frequency, channels.score], [own.frequency, own.scores])


def test_several_methods_share_one_table(run):
    result = run(f"{SELECT} {METHOD} --method 'SIPLS(n_combined=1)' --method 'sipls(cv=99)'")
    assert result.status == 0
    for text in result.out, Path("fat-selection.html").read_text("utf-8"):
        for words in "(n_intervals=5)", "(n_combined=1)", "Full spectrum", "The mean alone":
            assert words in text
        assert text.count("Left out sipls_select(cv=99)") == 1
    assert pd.read_csv("fat-selection.csv").method.value_counts().tolist() == [25, 25]


def test_noise_gets_a_plain_no_and_no_list_of_bands(run, meat):
    noise = meat[:80].assign(fat=np.random.default_rng(0).normal(size=80))
    result = run(f"{SELECT} {METHOD}", train=noise)
    assert result.status == 0
    assert "cannot predict fat, with or without selection" in result.out
    assert "Selected:" not in result.out


def test_text_stays_text(run, meat):
    names = [f"=<i>{letter}" for letter in "abcdefghijklmnopqrstuvwxy"]
    table = meat[:80].set_axis(["id", "<b>fat", *names], axis=1)
    table["id"] = "<script>" + table["id"]
    line = f"select train.csv --target '<b>fat' {METHOD} --channels '{names[0]}:{names[-1]}' --json"
    found = document(run(line, train=table))
    assert pd.read_csv(found["channels"]).channel.tolist() == [f"'{name}" for name in names]
    page = Path(found["report"]).read_text("utf-8")
    assert "&lt;b&gt;fat" in page
    assert "&lt;script&gt;" in page
    assert not any(markup in page for markup in ("<b>fat", "<script>", "<i>a"))


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (SELECT, "--method"),
        (f"{SELECT} --method sipsl", "did you mean"),
        (f"{SELECT} --method 'sipls(n_intervals=26)'", "n_intervals"),
        (f"{SELECT} {METHOD} --target id", "one --target"),
        (f"{SELECT} {METHOD} --preprocess snv --preprocess msc", "one --preprocess"),
        (f"{SELECT} {METHOD} --out train.csv", "cannot write"),
        (f"select train.csv --target kind {METHOD}", "kind holds classes"),
        (f"{FIT} --target kind --selector sipls", "kind holds classes"),
        (f"{FIT} --selector snv", "no selector 'snv'"),
    ],
)
def test_refusals_write_nothing(run, meat, line, words):
    refused(run(line, train=meat[:80].assign(kind=["lean", "rich"] * 40)), words)
    assert sorted(files()) == ["test.csv", "train.csv"]


def test_calibrate_shows_its_selector(run):
    line = f"{FIT} --selector 'sipls(n_intervals=5)' --folds 3 --preprocess snv"
    for text in run(line).out, Path("fat.html").read_text("utf-8"):
        assert "1 recipe with the selector sipls_select(n_intervals=5) got" in text
    found = document(run(f"{line} --json"))
    assert found["selector"] == ot.load("fat.ovt").selector == "sipls_select(n_intervals=5)"
    assert [len(kept) for kept in found["selected"].values()] == [10]
