"""Moving a calibration to a second instrument."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_equal

import overtone as ot


@pytest.fixture(scope="module")
def model(meat, tecator):
    return ot.calibrate(*meat[:2], tecator.wavelengths, axis_unit="nm", target="fat", folds=5)


@pytest.fixture(scope="module")
def shared(distinct_meat):
    return distinct_meat[0][:20]


def test_corn_protein(public):
    first, second = public("corn_m5.csv"), public("corn_mp5.csv")
    y, test = first.reference("protein"), np.arange(1, 81) % 4 == 0
    model = ot.calibrate(first.X[~test], y[~test], first.wavelengths)
    rows = np.flatnonzero(~test)[
        next(ot.split.KennardStone(test_size=0.75).split(first.X[~test]))[0]
    ]
    moved = model.transfer(first.X[rows], second.X[rows])
    result = moved.assess(second.X[test])
    assert ot.prediction_statistics(y[test], result.value).rmsep < 1.25 * 0.13
    assert ((result.lower < y[test]) & (y[test] < result.upper)).mean() >= 0.9
    assert result.in_domain.mean() >= 0.8 > model.assess(second.X[test]).in_domain.mean()
    assert moved.untransferred_rmse > moved.transfer_rmse
    assert moved.expected_rmse == pytest.approx(np.hypot(model.expected_rmse, moved.transfer_rmse))


def test_the_same_instrument_needs_nothing(model, shared, meat):
    moved = model.transfer(shared, shared)
    assert moved.candidates[0] == ot.TransferCandidate("none", "none", 0)
    assert_equal(moved.assess(meat[2]).upper, model.assess(meat[2]).upper)


def test_a_gain_for_each_channel_is_undone(model, shared, meat, tmp_path):
    gain = 1 + 0.1 * np.sin(np.arange(100) / 7)
    moved = model.transfer(shared, gain * shared + 0.2)
    assert moved.candidates[0].method == "pds(half_window=0, n_components=1)"
    new = gain * meat[2] + 0.2
    assert_allclose(moved.predict(new), model.predict(meat[2]), atol=1e-6)
    moved.save(tmp_path / "moved.ovt")
    for copy in ot.load(tmp_path / "moved.ovt"), pickle.loads(pickle.dumps(moved)):
        assert_equal(vars(copy.assess(new)), vars(moved.assess(new)))
        assert (copy.target, copy.candidates) == ("fat", moved.candidates)
    assert not moved.assess(new[:, ::-1]).in_domain.any()


def test_scores_are_those_of_refitting_without_each_fold(model, shared):
    other = 0.7 * shared + 0.3 * np.roll(shared, 1, axis=1)
    moved = model.transfer(shared, other)
    errors = []
    for fold in range(10):
        test = moved.fold_ids == fold
        ds = ot.create("ds", rank=4).fit(other[~test], shared[~test])
        gaps = model.predict(ds.transform(other)) - model.predict(shared)
        errors += list(gaps[test] - gaps[~test].mean())
    scores = {(c.method, c.correction): c.rmsecv for c in moved.candidates}
    assert scores["ds(rank=4)", "bias"] == pytest.approx(np.sqrt(np.mean(np.square(errors))))


def test_another_axis(model, shared, meat, tecator):
    axis = np.arange(1049, 848, -1.0)

    def finer(X):
        return np.array([np.interp(axis, tecator.wavelengths, row) + 0.1 for row in X])

    moved = model.transfer(shared, finer(shared), wavelengths=axis)
    assert_allclose(moved.predict(finer(meat[2])), model.predict(meat[2]), atol=1e-6)
    with pytest.raises(ValueError, match="100 channels, but the model has 201"):
        moved.predict(meat[2])


def test_samples_that_are_paired_wrongly_show_in_the_error(model, shared):
    with pytest.warns(ot.OvertoneWarning, match="paired rightly"):
        moved = model.transfer(shared, shared[::-1])
    assert moved.transfer_rmse > 0.7 * moved.wanted.std()


def test_refusals(model, shared, tecator):
    broken = shared.copy()
    broken[3, 4] = np.nan
    for first, second, options, message in [
        (shared, shared[:9], {}, "20 samples and the second 9"),
        (shared[:4], shared[:4], {}, "at least 5"),
        (np.tile(shared, (26, 1)), np.tile(shared, (26, 1)), {}, "at most 500"),
        (shared, broken, {}, "sample 3, column 4"),
        (shared, shared[:, :50], {}, "needs the wavelengths of both"),
        (shared, shared[:, :50], {"wavelengths": tecator.wavelengths[:50]}, "do not reach 950"),
        (shared, shared, {"axis_unit": "cm-1"}, "axis unit is 'nm'"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.transfer(first, second, **options)


def test_repeated_scans_stay_together(model, shared):
    sample = np.arange(18) // 3
    noise = np.random.default_rng(0).normal(0, 3e-5, (2, 18, 100))
    first, second = shared[sample] + noise[0], 1.01 * shared[sample] + noise[1]
    with pytest.warns(ot.OvertoneWarning, match="look like scans of 6 samples"):
        moved = model.transfer(first, second)
    assert moved.transfer_rmse == model.transfer(first, second, groups=sample).transfer_rmse


def test_the_same_ids_in_another_order_are_refused(model, shared):
    with pytest.raises(ValueError, match="same ids in another order"):
        model.transfer(pd.DataFrame(shared), pd.DataFrame(shared)[::-1])
