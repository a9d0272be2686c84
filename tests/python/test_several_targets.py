"""Several targets in one call, one file and one report."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_equal

import overtone as ot

QUICK = {"folds": 4, "preprocess": "snv"}


@pytest.fixture(scope="module")
def table(meats, grades):
    return pd.DataFrame(meats[1], columns=["water", "fat", "protein"]).assign(grade=grades[1])


def test_each_is_what_it_would_be_alone(table, meat, tmp_path):
    X, _, new, _ = meat
    ot.calibrate(X, table, **QUICK).save(tmp_path / "all.ovt")
    models = ot.load(tmp_path / "all.ovt")
    assert [model.target for model in models.values()] == list(models) == list(table)
    alone = {name: ot.calibrate(X, table[name], **QUICK).predict(new) for name in table}
    assert_equal(models.predict(new), alone)
    assert_equal(models.assess(new)["fat"].value, alone["fat"])


def test_names(meats):
    X, Y = meats[0], meats[1][:, :2]
    assert list(ot.calibrate(X, Y, **QUICK)) == ["y1", "y2"]
    assert list(ot.calibrate(X, Y.tolist(), target=["a", "b"], **QUICK)) == ["a", "b"]
    assert list(ot.calibrate(X, {"fat": Y[:, 1]}, **QUICK)) == ["fat"]
    assert type(ot.calibrate(X, Y[:, :1], **QUICK)) is ot.Calibration
    for target, message in (("a", "2 columns, but there are 1"), (["a", "a"], "name of its own")):
        with pytest.raises(ValueError, match=message):
            ot.calibrate(X, Y, target=target)


def test_a_gap_costs_only_its_own_target_a_sample(table, meat):
    gaps = table[["fat", "grade", "water"]].copy()
    gaps.loc[3, "fat"] = gaps.loc[5, "grade"] = np.nan
    with pytest.raises(ValueError, match=r"fat has a missing value .* sample 3; drop_missing"):
        ot.calibrate(meat[0], gaps)
    models = ot.calibrate(meat[0], gaps, groups=np.arange(172) // 2, drop_missing=True, **QUICK)
    everyone = set(models["water"].ids)
    assert [everyone - set(model.ids) for model in models.values()] == [{"4"}, {"6"}, set()]


def test_one_report(table, meat, tmp_path):
    models = ot.calibrate(meat[0], table, **QUICK)
    models.report(tmp_path / "all.html", test=(meat[0][:20], table[:20].iloc[:, ::-1]))
    page = (tmp_path / "all.html").read_text()
    assert page.count("These spectra can predict") == 6
    assert "Confusion matrix of the test set" in page
    with pytest.raises(ValueError, match="no column 'protein'"):
        models.report(tmp_path / "all.html", test=(meat[0], table[["fat", "water"]]))
