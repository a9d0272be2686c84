"""inspect, convert, validate and export, and other formats in every command."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_equal
from outcomes import FIT, document, files, refused, rows

import overtone as ot

STORED = Path(__file__).parents[1] / "stored"
LINEAR = f"{FIT} --linear-only"


@pytest.fixture
def new(meat):
    return meat[100:].reset_index(drop=True)


def in_columns(table):
    return table.drop(columns="fat").set_index("id").T.rename_axis("nm").reset_index()


def test_columns_and_a_second_file_calibrate_as_one_table_does(run, meat):
    plain = document(run(f"{LINEAR} --test test.csv --json"))
    line = "calibrate a.csv --references lab.csv --test b.csv --test-references lab.csv"
    tables = {"a": in_columns(meat[:80]), "b": in_columns(meat[80:100])}
    tables["lab"] = meat[["id", "fat"]][::-1]
    own = document(run(f"{line} --target fat --max-components 8 --linear-only --json", **tables))
    assert own["expected_rmse"] == plain["expected_rmse"]
    assert own["test"]["rmsep"] == plain["test"]["rmsep"]
    assert "Only the references have" in own["notes"][0]
    assert "lab.csv" in Path("fat.html").read_text()
    assert rows(run("predict fat.ovt b.csv")) == rows(run("predict fat.ovt test.csv"))
    assert run("select a.csv --references lab.csv --target fat --method vip").status == 0
    assert (
        len(rows(run("preprocess b.csv osc --fit a.csv --references lab.csv --target fat"))) == 20
    )


def test_a_model_moves_between_two_variables_of_one_file(run, data_dir):
    corn = data_dir / "formats/mat/corn.mat"
    refused(run(f"inspect {corn}"), "--part", "m5spec")
    fit = f"calibrate {corn} --part m5spec --references-part propvals --target oil"
    assert run(f"{fit} --linear-only --preprocess none").status == 0
    line = f"transfer Oil.ovt {corn} {corn} --part m5spec --secondary-part mp5spec --json"
    [moved] = document(run(line))["targets"]
    assert 0 < moved["transfer_rmse"] < moved["untransferred_rmse"] / 3


def test_convert_writes_what_reads_back_alike(run, meat):
    meat.loc[0, "id"] = "=1+1"
    in_columns(meat).to_csv("a.csv", sep=";", decimal=",", index=False)
    meat[["id", "fat"]].to_csv("lab.csv", sep=";", decimal=",", index=False)
    assert run("convert a.csv --references lab.csv --out clean/b.csv").status == 0
    clean = pd.read_csv("clean/b.csv", dtype=str)
    assert_equal(clean.iloc[:, 1:].to_numpy(float), meat.iloc[:, 1:].to_numpy())
    assert (clean["id"][0], ot.read("clean/b.csv").axis_unit) == ("'=1+1", "nm")
    before = files()
    refused(run("convert a.csv --references lab.csv --out lab.csv"), "it is an input")
    refused(run("convert a.csv --out a.xlsx"), "writes CSV")
    assert files() == before


def test_inspect_says_what_was_understood(run, meat):
    meat.loc[0, ["id", "fat"]] = "<script>", np.nan
    result = run("inspect a.csv --plot a.html", a=meat)
    assert "25 channels, 850 to 1042, step 8" in result.out
    assert "0.9 to 49.1, 1 missing" in result.out
    page = Path("a.html").read_text()
    assert (page.count("<polyline"), "<script" in page) == (40, False)
    found = document(run("inspect a.csv --json"))
    assert (found["layout"], found["ids"]) == ("rows", meat["id"].tolist())


def test_inspect_shows_how_a_model_was_made(run):
    run(f"{FIT} --seed 7")
    model, found = ot.load("fat.ovt"), document(run("inspect fat.ovt --json"))
    [own] = found["models"]
    assert (found["written_by"], own["seed"]) == (ot.__version__, 7)
    assert own["expected_rmse"] == model.expected_rmse
    assert all(words in run("inspect fat.ovt").out for words in (model.fingerprint, own["recipe"]))


@pytest.mark.parametrize("file", sorted(STORED.glob("*.ovt")), ids=lambda file: file.name)
def test_every_stored_file_can_be_inspected(run, file):
    assert "Recipe" in run(f"inspect {file}").out
    assert document(run(f"inspect {file} --json"))["models"]


def test_validate_gives_a_status_for_scripts(run, new):
    run(LINEAR)
    expected = ot.load("fat.ovt").validate(new.iloc[:, 2:], new["fat"])
    [found] = document(run("validate fat.ovt new.csv --json", new=new))["targets"]
    assert found["checks"]["bias"]["p_value"] == pytest.approx(expected.checks["bias"].p_value)
    assert run("validate fat.ovt new.csv --max-rmsep 0.1").status == 3
    new.loc[0, ["id", "fat"]] = "<script>", 99
    result = run("validate fat.ovt new.csv", new=new.assign(fat=new["fat"] + 3))
    assert (result.status, "FAILED: predictions are off" in result.out) == (3, True)
    page = Path("fat-validation.html").read_text()
    assert ("sample &lt;script&gt;" in page, "<script" in page) == (True, False)


def test_validate_orders_by_time_and_guesses_no_date(run, new):
    run(LINEAR)
    days = np.random.default_rng(0).permutation(len(new))
    dates = pd.Series(np.datetime64("2026-01-01") + days.astype("timedelta64[D]"))
    new["fat"] += np.where(days < 45, 2, -2)
    new.insert(1, "day", dates.dt.strftime("%d/%m/%Y"))
    refused(run("validate fat.ovt new.csv --time day", new=new), "line 2", "--time-format")
    line = "validate fat.ovt new.csv --time day --json"
    results = [
        run(f"{line} --time-format %d/%m/%Y"),
        run(line, new=new.assign(day=dates)),
        run(line, new=new.assign(day=days)),
    ]
    for result in results:
        [found] = json.loads(result.out)["targets"]
        assert (result.status, found["checks"]["drift"]["passed"]) == (3, False)
        assert found["charts"]["ids"] == new["id"][days.argsort()].tolist()


def test_validate_and_export_name_what_they_cannot_take(run, meat):
    refused(run(f"validate {STORED}/classification-1.ovt test.csv --target fat"), "classes")
    refused(run(f"validate {STORED}/pls-1.ovt test.csv"), "not a calibration")
    refused(run(f"export {STORED}/transferred-1.ovt"), "only a calibration")
    meat.insert(2, "lean", 100 - meat["fat"])
    run("calibrate a.csv --target fat --target lean --linear-only", a=meat[:60])
    assert (
        len(json.loads(run("validate fat_lean.ovt b.csv --json", b=meat[60:]).out)["targets"]) == 2
    )
    refused(run("export fat_lean.ovt"), "--target")
    assert "=$B$2+SUMPRODUCT($C$2:$AA$2,C4:AA4)" in run("export fat_lean.ovt --target lean").out
    assert pd.read_csv("lean-coefficients.csv")["constant"][0] == pytest.approx(
        ot.load("fat_lean.ovt")["lean"].intercept
    )


def test_zeros_that_may_mean_missing_are_pointed_out(run, meat):
    meat["fat"] += 100
    meat.loc[[3, 5], "fat"] = 0
    [note] = document(run(f"{LINEAR} --json", train=meat[:40]))["notes"]
    assert "exactly 0 in 2 rows" in note


def test_a_folder_of_tables_is_one_set_and_an_empty_one_is_refused(run):
    assert f"Read 100 spectra of {Path.cwd().name}:" in run("convert .").err
    Path("empty").mkdir()
    refused(run("calibrate empty --target fat"), "holds no files")
