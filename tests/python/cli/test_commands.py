"""The commands, run in this process."""

import hashlib
import io
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from outcomes import FIT, document, files, refused, rows

import overtone as ot


def changed(table, row, column, value):
    table = table.astype({column: object})
    table.loc[row, column] = value
    return table


def test_demo(run):
    result = run("demo")
    assert result.status == 0
    for text in (result.out, Path("demo/fat.html").read_text("utf-8")):
        assert "These spectra can predict fat" in text
        assert text.count("7 of the 43 test spectra are exact copies") == 1
        assert "Tecator Infratec Food and Feed Analyzer" in text
    assert "demo/fat.html" in result.out
    assert len(ot.load("demo/fat.ovt").ids) == 172


def test_options_reach_the_search_and_figures_match_the_api(run, meat):
    options = "--strategy best --folds 4 --repeats 2 --seed 7 --threads 1 --device cpu --trace"
    found = document(run(f"{FIT} --test test.csv --out a/b --json {options}"))
    data, test = ot.read("train.csv"), ot.read("test.csv")
    settings = {"strategy": "best", "folds": 4, "repeats": 2, "max_components": 8}
    model = ot.calibrate(data, data.reference("fat"), random_state=7, **settings)
    assert found["repeat_rmse"] == model.repeat_rmse.tolist()
    assert found["plain_rmse"] == model.plain_rmse
    errors = model.predict(test) - test.reference("fat")
    assert found["test"]["rmsep"] == pytest.approx(np.sqrt(np.mean(errors**2)))
    assert found["test"]["flagged"] == (~model.assess(test).in_domain).sum()
    assert found["test"]["copies"] == 0
    assert found["data"]["sha256"] == hashlib.sha256(Path("train.csv").read_bytes()).hexdigest()
    assert {(entry["device"], entry["reason"]) for entry in found["trace"]} == {
        ("cpu", "asked for")
    }
    assert sorted(files()) == [found["report"], found["model"], "test.csv", "train.csv"]
    assert ot.get_num_threads() == 1


def test_trace_gives_the_bytes_that_a_gpu_moved(run, monkeypatch):
    call = ot.KernelCall("pls_batch", "cuda", "asked for", "", 1, 0.5, 4_000_000, 500_000, 0, 9)
    monkeypatch.setattr(ot, "trace", lambda: nullcontext([call, call]))
    assert (
        "cuda  2 calls  1000 ms  8.00 MB to the device, 1.00 MB back" in run(f"{FIT} --trace").out
    )


def test_constant_response_warns_once_and_gives_valid_json(run, meat):
    assert run(FIT, train=meat[:40].assign(fat=3)).out.count("response is constant") == 1
    found = document(run(f"{FIT} --json"))
    assert found["outer_loop"]["r2"] is None
    assert not found["predictable"]


def test_noise_is_not_predictable_also_when_predicting(run, meat):
    noise = meat[:80].assign(fat=np.random.default_rng(0).normal(size=80))
    assert "cannot predict fat" in run(FIT, train=noise).out
    assert "not predictable" in run("predict fat.ovt test.csv").err


def test_empty_targets_are_left_out_and_a_slipped_decimal_heads_the_suspects(run, meat):
    table = changed(meat[:80], [2, 3, 4], "fat", ["", "n/a", ""])
    table.loc[30, "fat"] *= 10
    found = document(run(f"{FIT} --json", train=table))
    assert (found["data"]["n_samples"], found["data"]["rows_without_target"]) == (77, 3)
    assert (found["suspects"][0]["id"], found["suspects"][0]["line"]) == (table.id[30], 32)
    assert "Left out 3 of 80 rows" in run(FIT).out


def test_replicates_are_named_by_their_lines_until_they_are_grouped(run, meat):
    scans = meat.loc[np.repeat(np.arange(30), 2)].reset_index(drop=True)
    scans.iloc[:, 2:] += np.random.default_rng(0).normal(0, 1e-7, (60, 25))
    scans = changed(scans, [0, 1], "fat", "")
    last = scans.id[59]
    assert f"sample {last} (line 60) and sample {last} (line 61)" in run(FIT, train=scans).out
    result = run(f"{FIT} --group id --test test.csv", test=meat[25:35])
    assert "near-identical" not in result.out
    assert "5 of the 10 test samples belong to groups of the calibration set" in result.out
    folds = ot.load("fat.ovt").fold_ids
    assert (folds[::2] == folds[1::2]).all()


def test_a_response_that_follows_the_order_is_warned_of(run, meat):
    rng = np.random.default_rng(0)
    table = meat[:80].assign(fat=np.repeat(rng.normal(size=5), 16))
    table.iloc[:, 2:] = np.repeat(rng.normal(size=(5, 25)), 16, 0) + rng.normal(0, 0.1, (80, 25))
    assert "may follow measuring order" in run(FIT, train=table).out


def test_small_sets(run, meat):
    assert "the error estimate is rough" in run(FIT, train=meat[:12]).out
    refused(run(f"{FIT} --folds 15"), "15", "12")
    refused(run(FIT, train=meat[:7]), "at least 8", "got 7")


def test_a_year_is_no_channel_and_the_axis_is_printed(run, meat):
    out = run(FIT, train=meat[:40].assign(**{"2023": 1})).out
    assert "25 channels, 850 to 1042, step 8" in out
    assert "Note:" in out and "2023" in out


def test_reader_options(run, meat):
    expected = document(run(f"{FIT} --json"))["expected_rmse"]
    table = changed(meat[:81], 80, "858", "")
    table.columns = ["n°", "fat", *(f"V{j}" for j in range(25))]
    table = table.astype(str).replace(r"\.", ",", regex=True)
    table.to_csv("train.csv", sep=";", encoding="cp1252", index=False)
    reading = "--separator ';' --decimal , --encoding cp1252 --id-column n° --channels V0:V24"
    result = run(f"{FIT} {reading}")
    refused(result, "line 82", "--drop-incomplete")
    assert "drop_incomplete" not in result.err
    found = document(run(f"{FIT} --json {reading} --drop-incomplete"))
    assert found["expected_rmse"] == pytest.approx(expected)
    assert len(rows(run(f"predict fat.ovt train.csv {reading} --drop-incomplete"))) == 80


@pytest.mark.parametrize("cell", ["<0.05", "-999", "high", "1e99"])
def test_bad_reference_values_are_named(run, meat, cell):
    table = changed(meat[:40], [0, 5], "fat", ["", cell])
    refused(run(FIT, train=table), "train.csv", repr(meat.id[5]))


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("calibrate absent.csv --target fat", "absent.csv: No such file"),
        ("calibrate 'a\nb' --target fat", "a\\nb"),
        ("calibrate train.csv --target oil", "no column 'oil'"),
        ("calibrate train.csv", "--target"),
        (f"{FIT} --seed -1", "--seed"),
        (f"{FIT} --folds x", "--folds"),
        (f"{FIT} --repeats 101", "repeats"),
        (f"{FIT} --threads 0", "--threads"),
        (f"{FIT} --encoding klingon", "klingon"),
        (f"{FIT} --device tpu --out new", "invalid choice"),
        (f"{FIT} --rep 2", "--rep"),
        ("predict absent.ovt test.csv", "absent.ovt"),
        ("predict . test.csv", "Is a directory"),
        ("predict train.csv test.csv", "cannot load train.csv"),
        ("predict fat.ovt test.csv --level 95", "such as 0.95"),
        ("methods snvv", "similar are snv"),
        ("frobnicate", "calibrate"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing(run, line, words):
    refused(run(line), words)
    assert sorted(path.name for path in Path().iterdir()) == ["test.csv", "train.csv"]


def test_all_is_checked_before_the_search(run, meat):
    Path("taken/fat.html").mkdir(parents=True)
    Path("link").symlink_to(".")
    Path("fat.html").write_bytes(Path("test.csv").read_bytes())
    tables = {
        "short": meat.iloc[:9, :-1],
        "bare": meat.drop(columns="fat"),
        "blank": meat.assign(fat=""),
    }
    for options, words in [
        ("--test absent.csv", "absent.csv"),
        ("--test short.csv", "short.csv: the axis is not the model's"),
        ("--test bare.csv", "bare.csv: no column 'fat'"),
        ("--test blank.csv", "no values"),
        ("--out train.csv/below", "cannot write in train.csv/below"),
        ("--out taken", "it is a folder"),
        ("--test fat.html", "it is an input"),
        ("--test fat.html --out link", "it is an input"),
        ("--test fat.html --out new/..", "it is an input"),
    ]:
        result = run(f"{FIT} {options}", **tables)
        refused(result, words)
        assert result.out == ""


@pytest.mark.parametrize(
    ("failure", "status", "words"),
    [
        (MemoryError("std::bad_alloc"), 1, "out of memory"),
        (OSError(28, "No space left on device"), 1, "No space left"),
        (KeyboardInterrupt(), 130, "interrupted"),
    ],
)
def test_a_failure_while_writing_keeps_both_earlier_outputs(
    run, monkeypatch, failure, status, words
):
    run(FIT)
    before = files()
    monkeypatch.setattr("os.fsync", Mock(side_effect=failure))
    result = run(f"{FIT} --seed 1")
    assert result.status == status
    assert words in result.err
    assert files() == before


@pytest.mark.parametrize(
    ("target", "stem"),
    [("../Fat (%)", "Fat"), ("%", "model"), ("NUL", "_NUL"), ("é" * 300, "é" * 50)],
)
def test_file_names_are_safe(run, meat, target, stem):
    table = meat[:20].rename(columns={"fat": target})
    assert run(f"calibrate train.csv --target '{target.lower()}'", train=table).status == 0
    assert ot.load(f"{stem}.ovt").target == target


def test_names_cannot_steer_the_terminal(run, meat):
    table = meat[:20].rename(columns={"fat": "a\x1b[2J"})
    assert "predict a\\x1b[2J" in run("calibrate train.csv --target 'a\x1b[2J'", train=table).out


def test_predict_matches_the_api_and_counts_flags(run, meat):
    run(FIT)
    table = meat[80:100].copy()
    table.iloc[0, 2:] = 10 ** -table.iloc[0, 2:]
    result = run("predict fat.ovt test.csv --level 0.8", test=table)
    expected = ot.load("fat.ovt").assess(ot.read("test.csv"), 0.8)
    assert result.out.startswith("id,value,lower,upper,in_domain\n")
    printed = pd.read_csv(io.StringIO(result.out), converters={1: float, 2: float, 3: float})
    for column in ("value", "lower", "upper", "in_domain"):
        assert printed[column].tolist() == getattr(expected, column).tolist()
    assert not printed.in_domain[0]
    assert f"Outside the domain: {(~expected.in_domain).sum()} of 20" in result.err
    alone = rows(run("predict fat.ovt test.csv", test=table[3:4]))
    assert float(alone[0]["value"]) == expected.value[3]


def test_ids_stay_text_in_a_spreadsheet(run, meat):
    run(FIT)
    formulas = ["=1+1", "+A1", "-2+3", "@SUM(A1)", '=HYPERLINK("a","b")']
    ordinary = ["007", "-5", "-1.5e3", "+2", "-", "a-b", "x=1", 'a,"b"', "é", "<script>", "a;=1+1"]
    result = run("predict fat.ovt test.csv", test=meat[:16].assign(id=formulas + ordinary))
    assert [row["id"] for row in rows(result)] == [f"'{text}" for text in formulas] + ordinary
    assert '\n"a;=1+1",' in result.out


def test_another_axis_or_signal_is_refused_or_converted_on_request(run, meat):
    def with_unit(unit):
        return meat[:80].rename(columns=lambda name: f"{name} {unit}" if name.isdigit() else name)

    run(f"{FIT} --signal absorbance", train=with_unit("nm"))
    expected = [float(row["value"]) for row in rows(run("predict fat.ovt test.csv"))]
    refused(run("predict fat.ovt test.csv --signal reflectance"), "absorbance", "reflectance")
    refused(run("predict fat.ovt other.csv --resample", other=with_unit("cm-1")), "nm", "cm-1")
    backwards = meat[80:100][["id", "fat", *meat.columns[:1:-1]]]
    refused(run("predict fat.ovt test.csv", test=backwards), "test.csv", "--resample")
    values = [float(row["value"]) for row in rows(run("predict fat.ovt test.csv --resample"))]
    assert values == pytest.approx(expected)
    assert document(run(f"{FIT} --test test.csv --resample --json"))["test"]["n_samples"] == 20


def test_a_refused_axis_comes_with_the_readers_note(run, meat):
    run(FIT)
    result = run("predict fat.ovt test.csv", test=meat.rename(columns={"850": "85O"}))
    refused(result, "axis is not the model's", "85O")


def test_predict_explains_a_plain_method(run, tecator):
    ot.create("pls", n_components=2).fit(tecator.X, tecator.reference("fat")).save("pls.ovt")
    refused(run("predict pls.ovt test.csv"), "PLS, not a calibration")


def test_listings(run):
    assert run("--version").out == f"overtone {ot.__version__}\n"
    assert "calibrate" in run("").out
    assert [entry["name"] for entry in document(run("methods --json"))] == ot.methods()
    listed = run("methods").out
    for name in ot.methods():
        assert f"  {name} " in listed
        assert run(f"methods {name}").out == ot.describe(name) + "\n"
        assert document(run(f"methods {name} --json"))["name"] == name
    printed = run("devices").out
    for device, entry in zip(ot.devices(), document(run("devices --json")), strict=True):
        assert entry == vars(device)
        assert device.description in printed
