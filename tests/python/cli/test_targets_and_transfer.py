"""Classes, several targets and transfers at the command line."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_equal

import overtone as ot

QUICK = "--folds 4 --preprocess snv"


@pytest.fixture
def graded(meat):
    table = meat.copy()
    table.insert(2, "grade", np.where(meat.fat > 15, "=rich", "lean, raw"))
    return table


def test_words_are_classes(run, graded):
    graded.loc[[0, 1], "grade"] = "", "NA"
    result = run(
        f"calibrate a.csv --target grade --test b.csv {QUICK}", a=graded[:90], b=graded[90:120]
    )
    assert "can tell the classes of grade apart" in result.out
    assert "Left out 2 of 90 rows" in result.out
    assert "Sensitivity" in result.out
    assert "Confusion matrix" in Path("grade.html").read_text()
    found = pd.read_csv(io.StringIO(run("predict grade.ovt b.csv").out))
    assert list(found) == ["id", "class", "probability", "none_of_these"]
    assert set(found["class"]) == {"'=rich", "lean, raw"}
    assert_equal(
        found["class"].str.lstrip("'").tolist(),
        list(ot.load("grade.ovt").predict(ot.read("b.csv"))),
    )


def test_numbers_are_classes_on_request(run, graded):
    coded = graded.assign(grade=(graded.fat > 15) + 1)
    assert "add --classes" in run(f"calibrate a.csv --target grade {QUICK}", a=coded).out
    line = f"calibrate a.csv --target grade --classes --test b.csv --json {QUICK}"
    found = json.loads(run(line, b=coded.astype({"grade": float})).out)
    assert found["test"]["of_unknown_classes"] == 0
    assert found["classes"] == ["1", "2"]
    assert np.sum(found["confusion"]) == len(coded)


def test_a_word_among_numbers_is_a_fault(run, meat):
    result = run("calibrate a.csv --target fat", a=meat.assign(fat=["high", *meat.fat[1:]]))
    assert result.status == 1
    assert "'high'" in result.err


def test_several_targets(run, graded):
    graded.loc[3, "fat"] = np.nan
    line = f"calibrate a.csv --target fat --target grade --test a.csv --json {QUICK}"
    found = json.loads(run(line, a=graded[:90]).out)
    assert [target["data"]["n_samples"] for target in found["targets"]] == [89, 90]
    assert "Calibrations of 2 targets" in Path(found["report"]).read_text()
    table = pd.read_csv(io.StringIO(run(f"predict {found['model']} test.csv").out))
    assert {"fat_value", "fat_in_domain", "grade_class"} < set(table)
    assert_allclose(table.fat_value, ot.load("fat_grade.ovt")["fat"].predict(ot.read("test.csv")))
    assert "given twice" in run("calibrate a.csv --target fat --target FAT").err
    assert "grade holds classes" in run("transfer fat_grade.ovt test.csv test.csv").err


@pytest.fixture
def second(run, meat):
    run(f"calibrate train.csv --target fat {QUICK}")
    table = meat[80:100].drop(columns="fat")
    table.iloc[:, 1:] += np.linspace(0, 0.3, table.shape[1] - 1) ** 2
    return table


def test_transfer_pairs_samples_by_id(run, second):
    result = run("transfer fat.ovt test.csv b.csv", b=second[:2:-1], c=second)
    assert "17 shared samples" in result.out
    assert "Left out 3 that only test.csv has" in result.out
    moved = pd.read_csv(io.StringIO(run("predict fat-transferred.ovt c.csv").out))
    assert_allclose(moved.value, ot.load("fat.ovt").predict(ot.read("test.csv")), atol=1e-6)
    found = json.loads(run("transfer fat.ovt test.csv c.csv --json --out new/m.ovt").out)
    assert_equal(found["targets"][0]["transfer_rmse"], ot.load("new/m.ovt").transfer_rmse)
    assert "transferred already" in run("transfer new/m.ovt test.csv c.csv").err


def test_transfer_refuses_what_it_cannot_pair(run, second):
    for table, options, message in [
        (second.assign(id="x" + second.id), "", "share no id"),
        (pd.concat([second, second[:1]]), "", "is used twice"),
        (second.drop(columns="id"), "", "no column of ids"),
        (second, "--out fat.ovt", "it is an input"),
    ]:
        result = run(f"transfer fat.ovt test.csv b.csv {options}", b=table)
        assert (result.status, message in result.err) == (1, True), result.err
    assert not Path("fat-transferred.ovt").exists()
