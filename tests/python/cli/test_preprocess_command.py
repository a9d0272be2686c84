"""`overtone preprocess`, and `overtone calibrate --preprocess`."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal
from outcomes import FIT, document, files, refused, rows
from scipy.signal import savgol_filter
from scipy.stats import zscore

import overtone as ot


def written(result):
    assert result.status == 0, result.err
    Path("printed.csv").write_text(result.out)
    return ot.read("printed.csv")


def test_output_reads_back_with_its_columns_and_new_axis(run):
    line = "snv | savgol(window_length=5, deriv=1) | crop(ranges=(900, 1000))"
    source, result = ot.read("train.csv"), written(run(f"preprocess train.csv '{line}'"))
    kept = (source.wavelengths >= 900) & (source.wavelengths <= 1000)
    expected = savgol_filter(zscore(source.X, axis=1, ddof=1), 5, 2, deriv=1, delta=8)
    assert_allclose(result.X, expected[:, kept], atol=1e-13)
    assert_equal(result.wavelengths, source.wavelengths[kept])
    assert result.table.equals(source.table)
    assert run(f"preprocess train.csv '{line}' --out new/out.csv").out == ""
    assert Path("new/out.csv").read_text() == Path("printed.csv").read_text()


def test_decimal_commas_give_the_clean_files_output(run, meat):
    meat[:80].to_csv("german.csv", index=False, sep=";", decimal=",")
    assert run("preprocess german.csv msc").out == run("preprocess train.csv msc").out


def test_new_samples_get_the_calibrations_reference_and_no_augmenting(run):
    result = run("preprocess test.csv 'gaussian_noise(0) | msc | osc' --fit train.csv --target FAT")
    train, test = ot.read("train.csv"), ot.read("test.csv")
    expected = ot.Pipeline("msc | osc").fit(train, train.reference("fat")).transform(test)
    assert_allclose(written(result).X, expected, atol=1e-9)
    assert "too small" not in result.err
    assert "too small" in run("preprocess test.csv msc").err


def test_dropped_and_added_rows_are_reported_and_keep_their_labels(run, meat):
    table = meat[:40].copy()
    table.loc[2, "fat"], table.loc[7, "fat"] = np.nan, 900
    result = run("preprocess odd.csv 'y_outlier_mad(20) | path_length' --target fat", odd=table)
    kept = table.drop([2, 7])
    assert [(row["id"], float(row["fat"])) for row in rows(result)] == 2 * list(
        zip(kept["id"], kept["fat"], strict=True)
    )
    assert f"Left out 2 samples: {table['id'][2]}, {table['id'][7]}" in result.err
    assert "Added 38 copies" in result.err
    assert len(rows(run("preprocess odd.csv osc --target fat"))) == 40


def test_mixtures_get_the_mixed_target_and_no_other_reference(run, meat):
    table = meat[:20].copy()
    table.insert(1, "water", 50.0)
    table["fat"] = 10 * table["850"]
    mixed = rows(run("preprocess own.csv 'mixup(2)' --target fat", own=table))
    assert [row["water"] for row in mixed] == 20 * ["50.0"] + 20 * [""]
    assert_allclose([float(row["fat"]) / float(row["850"]) for row in mixed], 10)


def test_scores_get_names_and_text_stays_text(run, meat):
    table = meat[:20].assign(id=[f"=A{n},x" for n in range(20)]).rename(columns={"fat": "@fat"})
    first = rows(run("preprocess own.csv 'flex_pca(2)'", own=table))[0]
    assert list(first) == ["id", "'@fat", "flexiblepca0", "flexiblepca1"]
    assert first["id"] == "'=A0,x"


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("preprocess train.csv 'savgol(4)'", "window_length must be odd"),
        ("preprocess train.csv osc", "pp_osc needs the response; name its column with --target"),
        ("preprocess train.csv mixup", "--target"),
        ("preprocess train.csv 'snv | to_absorbance'", "sample 's1'"),
        ("preprocess train.csv snv --out train.csv", "it is an input"),
        ("preprocess snv train.csv", "expected FILE and then STEPS"),
        ("preprocess absent.csv snv --out test.csv", "absent.csv"),
        (f"{FIT} --preprocess 'snv | savgoll'", "no method 'savgoll'"),
    ],
)
def test_refusal_names_the_cause_and_loses_nothing(command, message, run):
    before = files()
    result = run(command)
    refused(result, message)
    assert result.out == ""
    assert files() == before


def test_calibrate_uses_the_lines_given_and_predict_applies_them(run):
    found = document(run(f"{FIT} --json --preprocess 'MSC | savgol(5, deriv=1)' --preprocess snv"))
    lines = ["msc | savgol(window_length=5, deriv=1)", "snv"]
    assert found["preprocess"] == lines
    assert {recipe["preprocessing"] for recipe in found["recipes"]} == set(lines)
    train = ot.read("train.csv")
    own = ot.calibrate(train, train.reference("fat"), preprocess=lines, max_components=8)
    values = [float(row["value"]) for row in rows(run("predict fat.ovt test.csv"))]
    assert_equal(values, own.predict(ot.read("test.csv")))


def test_mixture_stays_one_when_its_parent_is_dropped(run, meat):
    table = meat[:40].copy()
    table.insert(1, "water", 50.0)
    table.loc[7, "fat"] = 900
    result = run("preprocess own.csv 'mixup(50) | y_outlier_zscore(5)' --target fat", own=table)
    odd = [row for row in rows(result) if row["id"] == table["id"][7]]
    assert [row["water"] for row in odd] == [""]
    assert f"Left out 1 sample: {table['id'][7]}" in result.err
    assert "Added 40 copies" in result.err


def test_negative_positions_read_back(run, meat):
    channels = [name for name in meat if name.isdigit()]
    table = meat[:9].rename(columns={name: f"{int(name) - 900} cm-1" for name in channels})
    assert_equal(written(run("preprocess own.csv snv", own=table)).wavelengths[0], -50)


def test_calibrate_names_what_its_filter_dropped(run, meat):
    table = meat[:60].copy()
    table.loc[7, "fat"] = 900
    command = "calibrate own.csv --target fat --folds 3 --preprocess 'y_outlier_zscore | pca(8)'"
    text = run(command, own=table).out
    assert "Filters kept 1 sample out of the fit, but not out of the expected error: s8." in text
    assert "none was left out" not in text
    assert "output columns 1 to 8" in text
    assert document(run(f"{command} --json"))["left_out"] == [{"id": "s8", "line": 9}]
    ot.load("fat.ovt").report("again.html")
    assert "preprocess=[" in Path("again.html").read_text()
