"""Using a calibration: intervals, the domain flag, and spectra measured another way."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_equal

import overtone as ot

AXIS = np.arange(850.0, 1050, 2)


@pytest.fixture(scope="module")
def model(meat):
    return ot.calibrate(*meat[:2], AXIS, axis_unit="nm", signal="absorbance")


@pytest.mark.filterwarnings("ignore::overtone.OvertoneWarning")
def test_coverage_and_false_alarms_match_the_level(mixtures):
    levels, rates = [0.8, 0.95, 0.99], []
    for seed in range(25):
        fitted, (X, y) = ot.calibrate(*mixtures(70, 40, seed)), mixtures(400, 40, 100 + seed)
        results = [fitted.assess(X, level) for level in levels]
        rates.append(
            [[np.mean((r.lower <= y) & (y <= r.upper)), r.in_domain.mean()] for r in results]
        )
    misses = 1 - np.mean(rates, axis=0)
    assert_allclose(misses, [[0.2] * 2, [0.05] * 2, [0.01] * 2], rtol=0.25, atol=0.007)


def test_one_spectrum_gives_the_same_bits_as_in_a_batch(model, meat):
    batch, one = model.assess(meat[2]), model.assess(meat[2][5])
    assert_equal([one.value, one.upper], [batch.value[5:6], batch.upper[5:6]])
    assert_equal(batch.value, model.predict(meat[2]))
    assert_equal(batch.in_domain, (batch.t2 <= batch.t2_limit) & (batch.q <= batch.q_limit))
    assert model.assess(meat[2][:0]).value.shape == (0,)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda X: X[:, ::-1],
        lambda X: np.c_[X[:, 2:], X[:, -2:]],
        lambda X: 10**-X,
        lambda X: 100 * X,
        lambda X: 0 * X,
    ],
    ids=["reversed", "shifted", "reflectance", "percent", "dark"],
)
def test_without_an_axis_wrong_spectra_are_out_of_domain(spoil, model, meat):
    result = model.assess(spoil(meat[2]))
    assert not result.in_domain.any()
    assert np.isfinite(result.upper).all()


@pytest.mark.parametrize(
    ("stated", "message"),
    [
        ({"wavelengths": AXIS[::-1]}, "reversed"),
        ({"wavelengths": AXIS + 2}, "shifted by 2"),
        ({"wavelengths": AXIS / 1000}, "other units"),
        ({"wavelengths": 1e7 / AXIS}, "other units"),
        ({"wavelengths": 1e7 / AXIS, "resample": True}, "do not reach 850"),
        ({"axis_unit": "cm-1"}, "'nm', but .* 'cm-1'"),
        ({"signal": "reflectance"}, "'absorbance', but .* 'reflectance'"),
        ({"resample": True}, "needs the wavelengths"),
    ],
)
def test_other_measurement_is_refused(stated, message, model, meat):
    with pytest.raises(ValueError, match=message):
        model.predict(meat[2], **stated)


def test_resampling_on_request(model, meat):
    X = meat[2]
    assert_equal(model.predict(X, wavelengths=AXIS + 1e-4, signal="Absorbance"), model.predict(X))
    finer = np.arange(1050.0, 840, -1)
    spectra = [np.interp(finer, AXIS, row) for row in X]
    assert_allclose(model.predict(spectra, wavelengths=finer, resample=True), model.predict(X))


@pytest.mark.parametrize("columns", [AXIS, [f"band {i}" for i in range(100)], range(100)])
def test_frame_columns_are_matched_by_name(columns, meat):
    X, y, X_test, _ = meat
    fitted = ot.calibrate(pd.DataFrame(X, columns=columns), pd.Series(y, name="fat"))
    frame = pd.DataFrame(X_test, columns=columns).sample(frac=1, axis=1, random_state=0)
    assert_equal(fitted.predict(frame.assign(note="text")), fitted.predict(X_test))
    assert fitted.target == "fat"
    with pytest.raises(ValueError, match=r"lacks 1 of the columns|the axis is not the model's"):
        fitted.predict(frame.iloc[:, 1:])


@pytest.mark.parametrize("header", ["{}", "{:.0f} nm", "X{:.0f}"])
def test_headers_are_checked_against_an_axis_given_apart(header, model, meat):
    frame = pd.DataFrame(meat[2], columns=map(header.format, AXIS))
    assert_equal(model.predict(frame.assign(fat=1)), model.predict(meat[2]))
    flipped = frame.iloc[:, ::-1]
    for spectra in flipped, flipped.iloc[0]:
        with pytest.raises(ValueError, match="reversed"):
            model.predict(spectra)
    with pytest.raises(ValueError, match="another order"):
        model.predict(flipped, wavelengths=AXIS)


def test_frame_gives_its_axis_and_ids_and_only_its_channels(model, meat):
    X, y, X_test, _ = meat
    frame = pd.DataFrame(X, columns=AXIS, index=np.arange(172) + 500).assign(fat=y, **{"2023": y})
    with pytest.warns(ot.OvertoneWarning, match="left out: fat, 2023"):
        fitted = ot.calibrate(frame, frame["fat"])
    assert_equal(fitted.predict(X_test), model.predict(X_test))
    assert_equal(fitted.predict(frame.iloc[3, ::-1], resample=True), model.predict(X[3]))
    assert fitted.ids[0] == "500"
    with pytest.raises(ValueError, match="holds the target 'fat'"):
        ot.calibrate(frame.add_prefix("band ").assign(fat=y), frame["fat"])


@pytest.mark.filterwarnings("ignore::overtone.OvertoneWarning")
def test_more_scans_of_the_same_samples_do_not_narrow_the_interval(mixtures):
    X, y = mixtures(12)
    sample = np.arange(60) // 5
    scans = X[sample] + np.random.default_rng(0).normal(0, 1e-6, (60, 120))
    once, often = (
        ot.calibrate(X, y, max_components=6),
        ot.calibrate(scans, y[sample], groups=sample, max_components=6),
    )
    assert any("rough" in note for note in often.notes)
    first, second = once.assess(X), often.assess(X)
    assert second.q_limit > often.held_out_q.max()
    assert (second.upper - second.value >= first.upper - first.value).all()


def test_bad_spectra_and_levels(model, meat):
    with pytest.raises(ValueError, match="99 channels, but the model has 100"):
        model.predict(meat[2][:, 1:])
    with pytest.raises(ValueError, match="sample 0, column 0"):
        model.predict(np.ma.masked_all((1, 100)))
    with pytest.raises(ValueError, match="level must be between 0 and 1"):
        model.assess(meat[2], 95)
