"""Selectors inside an outer loop, and inside `calibrate`."""

import pickle

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_equal
from scipy import stats
from sklearn.base import clone
from sklearn.cross_decomposition import PLSRegression

import overtone as ot

pytestmark = pytest.mark.filterwarnings("ignore::overtone.OvertoneWarning")

INTERVALS = "sipls(n_intervals=10, n_components=4)"
PLANTED = np.r_[12:18, 42:48]
SELECTORS = [name for name in ot.methods() if "select" in type(ot.create(name)).__module__]
MOST = 4


@pytest.fixture(scope="module")
def planted():
    """Two of ten intervals carry the response, and the others only noise."""
    random = np.random.default_rng(0)
    X = random.normal(size=(70, 60))
    return X, X[:, PLANTED].sum(axis=1) + random.normal(0, 0.3, 70)


@pytest.fixture(scope="module")
def found(planted):
    return ot.select_wavelengths(*planted, INTERVALS, wavelengths=1000 + 2.0 * np.arange(60))


def curves(X, y, new):
    """Scikit-learn's predictions from zero components up."""
    model = PLSRegression(MOST, scale=False).fit(X, y)
    parts = model.transform(new) * model.y_loadings_[0]
    return y.mean() + np.c_[np.zeros(len(new)), parts.cumsum(axis=1)]


def rmsecv(X, y, folds):
    held_out = np.empty((len(y), MOST + 1))
    for test in (folds == fold for fold in set(folds)):
        held_out[test] = curves(X[~test], y[~test], X[test])
    return np.sqrt(np.mean((held_out - y[:, None]) ** 2, axis=0))


def replay(X, y, folds, choose):
    """Held-out predictions and each fold's mask. `choose` gives spectra and a mask from rows."""
    held_out, masks = np.empty(len(y)), []
    for test in (folds == fold for fold in sorted(set(folds))):
        spectra, mask = choose(~test)
        known, new = spectra[~test][:, mask], spectra[test][:, mask]
        count = rmsecv(known, y[~test], folds[~test]).argmin()
        held_out[test] = curves(known, y[~test], new)[:, count]
        masks.append(mask)
    return held_out, np.array(masks)


def rmse(predicted, y):
    return np.sqrt(np.mean((predicted - y) ** 2))


@pytest.mark.parametrize("steps", [None, "msc"])
@pytest.mark.parametrize("grouped", [False, True])
def test_outer_loop_replays_in_scikit_learn(distinct_meat, grouped, steps):
    X, y = distinct_meat[0][:60], distinct_meat[1][:60]
    groups = np.arange(60) // 3 if grouped else None
    selector = ot.create("sipls_select", n_components=3, random_state=5)
    got = ot.select_wavelengths(
        X, y, selector, groups=groups, preprocess=steps, folds=5, max_components=MOST
    )

    def prepared(rows):
        return ot.create("pp_msc").fit(X[rows]).transform(X) if steps else X

    def choose(rows):
        spectra, own = prepared(rows), groups[rows] if grouped else None
        return spectra, clone(selector).fit(spectra[rows], y[rows], groups=own).support_

    held_out, masks = replay(X, y, got.fold_ids, choose)
    full, _ = replay(X, y, got.fold_ids, lambda rows: (prepared(rows), np.ones(100, bool)))
    assert len(np.unique(masks, axis=0)) > 1
    assert_allclose(got.frequency, masks.mean(axis=0))
    assert_allclose([got.held_out, got.full_held_out], [held_out, full], atol=1e-4)
    means = np.array([y[got.fold_ids != fold].mean() for fold in got.fold_ids])
    errors = [rmse(predicted, y) for predicted in (held_out, full, means)]
    assert_allclose([got.expected_rmse, got.full_rmse, got.mean_rmse], errors, rtol=1e-5)

    spectra, support = choose(np.ones(60, bool))
    inner = rmsecv(spectra[:, support], y, got.fold_ids)
    assert_equal(got.support, support)
    assert (got.inner_rmse, got.n_components) == (pytest.approx(inner.min()), inner.argmin())
    if grouped:
        assert (np.ptp(got.fold_ids.reshape(20, 3), axis=1) == 0).all()


def test_interval_is_the_corrected_paired_t_and_widens_with_the_tries(planted, found):
    both = ot.select_wavelengths(*planted, [INTERVALS, "sipls(n_intervals=3)"])
    own, full = (
        np.bincount(found.fold_ids, (predicted - planted[1]) ** 2)
        for predicted in (found.held_out, found.full_held_out)
    )
    error = np.std(own / own.mean() - full / full.mean(), ddof=1) * np.sqrt(1 / 10 + 1 / 9)
    for result, tries in (found, 1), (both[INTERVALS], 2):
        reach = stats.t.ppf(1 - 0.025 / tries, 9) * error / 2
        expected = found.expected_rmse / found.full_rmse * np.exp([-reach, 0, reach])
        assert_allclose([result.ratio_lower, result.ratio, result.ratio_upper], expected, 1e-6)


def test_planted_columns_are_found_in_every_fold_and_help(found):
    assert_equal(np.flatnonzero(found.support), PLANTED)
    assert_equal(found.frequency, found.support)
    assert_equal(found.positions[found.support], 1000 + 2 * PLANTED)
    assert (found.outcome, found.predictable) == ("better", True)


def test_too_narrow_a_selection_is_worse(planted):
    narrow = ot.select_wavelengths(planted[0][:, PLANTED], planted[1], "sipls(n_intervals=4)")
    assert (narrow.outcome, narrow.predictable) == ("worse", True)


def test_noise_flatters_only_the_inner_figure():
    """Among so many draws, some channel follows the response closely in all the samples."""
    results = []
    for random in map(np.random.default_rng, range(150)):
        X, y = random.normal(size=(30, 20)), random.normal(size=30)
        results.append(ot.select_wavelengths(X, y, "sipls(n_combined=1)"))
    inner, outer = np.transpose(
        [np.r_[r.inner_rmse, r.expected_rmse] / r.mean_rmse for r in results]
    )
    assert inner.mean() < 0.97 < 1.03 < outer.mean()
    assert outer.min() < 0.88
    assert not any(own.predictable or own.outcome == "better" for own in results)
    assert all("not predictable" in own.notes[-1] for own in results)


def test_no_selector_predicts_noise():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(36, 24)), random.normal(size=36)
    every = ot.select_wavelengths(X, y, "all", folds=3)
    assert sorted(every) == SELECTORS
    table = every.table()
    assert table.expected_rmse.is_monotonic_increasing
    assert not table.predictable.any()
    assert "better" not in set(table.outcome)


@pytest.mark.parametrize("scatter", [0, 0.01])
def test_replicates_of_noise_do_not_leak(scatter):
    """Exact copies are kept together unasked, and close ones by their groups."""
    random = np.random.default_rng(0)
    groups = np.arange(90) // 3
    X, y = random.normal(size=(30, 80))[groups], random.normal(size=30)[groups]
    X += random.normal(0, scatter, X.shape)
    wide = "sipls(n_intervals=4, n_combined=3)"
    got = ot.select_wavelengths(X, y, wide, groups=groups if scatter else None)
    assert not got.predictable
    assert (np.ptp(got.selector.fold_ids_.reshape(30, 3), axis=1) == 0).all()
    if scatter:
        with pytest.warns(ot.OvertoneWarning, match="give them one group"):
            assert ot.select_wavelengths(X, y, wide).predictable


def test_results_depend_on_the_seed_alone(distinct_meat):
    def run(threads, seed):
        ot.set_num_threads(threads)
        try:
            return ot.select_wavelengths(
                *distinct_meat, INTERVALS, folds=3, repeats=2, random_state=seed, device="cpu"
            )
        finally:
            ot.set_num_threads(None)

    first, second = run(1, 7), run(3, 7)
    assert first.expected_rmse == second.expected_rmse != run(3, 8).expected_rmse
    assert first.expected_rmse != pytest.approx(rmse(first.held_out, first.reference))
    assert_equal(first.frequency, second.frequency)
    assert_equal(clone(first.selector).fit(*distinct_meat).scores_, first.scores)


def test_fitted_selector_matches_columns_by_name_and_is_saved(planted, tmp_path):
    frame = pd.DataFrame(planted[0], columns=[str(1000 + 2 * j) for j in range(60)])
    got = ot.select_wavelengths(frame, pd.Series(planted[1], name="oil"), INTERVALS, folds=3)
    assert got.target == "oil"
    pickle.loads(pickle.dumps(got)).selector.save(tmp_path / "selector.ovt")
    kept = ot.load(tmp_path / "selector.ovt").transform(frame.iloc[:, ::-1])
    assert_equal(kept, planted[0][:, PLANTED])


def test_positions_follow_the_steps(planted):
    got = ot.select_wavelengths(*planted, INTERVALS, preprocess="crop(start=6, end=54)", folds=3)
    assert_equal(got.positions, np.arange(6, 54))
    assert_allclose(got.mean_spectrum, planted[0][:, 6:54].mean(axis=0))


def test_a_comparison_goes_on_without_a_selector_that_refuses(planted):
    with pytest.warns(ot.OvertoneWarning, match=r"Left out sipls_select\(n_intervals=61\): n_int"):
        got = ot.select_wavelengths(*planted, ["sipls(n_intervals=61)", INTERVALS], folds=3)
    assert list(got.refused) == ["sipls_select(n_intervals=61)"]
    assert list(got.values()) == [got.best] == [got[INTERVALS]]
    assert "nonsense" not in got


def test_progress_rises_to_the_end_and_can_stop_the_work(planted):
    heard = []
    ot.select_wavelengths(*planted, INTERVALS, progress=lambda *news: heard.append(news))
    tasks, parts = zip(*heard, strict=True)
    assert set(tasks) == {"sipls_select"}
    assert list(parts) == sorted(parts)
    assert parts[0] < 0.1 < parts[-1] == 1
    with pytest.raises(ZeroDivisionError):
        ot.select_wavelengths(*planted, INTERVALS, progress=lambda *_: 1 / 0)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"method": "sipsl"}, "no selector 'sipsl'; did you mean .*sipls"),
        ({"method": "snv"}, "no selector 'snv'"),
        ({"method": "sipls | snv"}, "one selector alone"),
        ({"method": "sipls(n_intervals=61)"}, "n_intervals must be at most"),
        ({"method": ["sipls", "SynergyIntervalPLS"]}, "given twice"),
        ({"method": []}, "method must name"),
        ({"method": 3}, "must be text or an instance"),
        ({"y": np.ones(70)}, "is 1 in every sample"),
        ({"y": np.ones((70, 2))}, "one response"),
        ({"y": ["a", "b"] * 35}, "holds classes"),
        ({"y": np.r_[np.nan, np.arange(69)]}, "y.*NaN"),
        ({"groups": np.arange(70) % 2}, "at least 3 groups"),
        ({"preprocess": "pca(3)"}, "must leave channels"),
        ({"folds": 21}, "folds must be from 3 to 20"),
    ],
)
def test_refusals(planted, change, message):
    with pytest.raises((ValueError, TypeError), match=message):
        ot.select_wavelengths(**{"X": planted[0], "y": planted[1], "method": "sipls"} | change)


def test_plots_show_the_frequencies(planted, found):
    ax = ot.plot.selection(found, ax=Figure().subplots())
    corners = ax.collections[0].get_paths()[0].vertices
    assert set(corners[corners[:, 1] == 1, 0]) >= {1023, 1035, 1083, 1095}
    assert_equal(ax.lines[1].get_xdata(), 1000 + 2 * PLANTED)
    both = ot.select_wavelengths(*planted, ["sipls(n_intervals=3)", INTERVALS], folds=3)
    ax = ot.plot.selection(both, ax=Figure().subplots())
    shades = np.reshape(ax.collections[0].get_array().data, (2, 60))
    assert_equal(shades, [own.frequency for own in both.values()])
    assert [label.get_text() for label in ax.get_yticklabels()] == list(both)


def test_report_names_the_bands_and_gives_a_call_that_repeats_it(planted, found, tmp_path):
    found.report(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    for words in "Selection is better than the full spectrum", "1024 to 1034", "1084 to 1094":
        assert words in page
    call = page.partition("<pre>")[2].partition("</pre>")[0].replace("&#x27;", "'")
    known = {"overtone": ot, "X": planted[0], "y": planted[1], "wavelengths": found.wavelengths}
    assert eval(call, known).expected_rmse == found.expected_rmse


def test_calibrate_validates_the_selector_as_it_would_a_line_of_steps(planted):
    groups = np.arange(70) // 2
    options = {"groups": groups, "folds": 4, "max_components": MOST, "linear_only": True}
    asked = ot.calibrate(*planted, selector=INTERVALS, preprocess="none", **options)
    (recipe,) = (own for own in asked.recipes if own.preprocessing in asked.selected)
    alone = ot.select_wavelengths(*planted, INTERVALS, groups=groups, folds=4, max_components=MOST)
    assert recipe.weight > 0.99
    assert_allclose(asked.held_out, alone.held_out, atol=0.05)
    assert asked.plain_rmse == pytest.approx(alone.full_rmse)
    assert asked.expected_rmse < 0.5 * ot.calibrate(*planted, **options).expected_rmse


def test_calibration_with_a_selector_is_saved_and_reported(planted, tmp_path):
    selector = ot.create("sipls_select", n_intervals=10, n_components=4)
    model = ot.calibrate(*planted, selector=selector, folds=3, strategy="best", linear_only=True)
    model.save(tmp_path / "model.ovt")
    loaded = ot.load(tmp_path / "model.ovt")
    assert loaded.selector == "sipls_select(n_components=4, n_intervals=10)"
    assert len(loaded.selected) == 10
    assert_equal(loaded.selected[loaded.selector], PLANTED)
    assert_equal(np.flatnonzero(loaded.coefficients["raw"]), PLANTED)
    assert_equal(loaded.predict(planted[0]), model.predict(planted[0]))
    loaded.report(tmp_path / "page.html")
    assert "12 selected channels" in (tmp_path / "page.html").read_text("utf-8")


def test_calibrate_with_a_selector_does_not_predict_noise(planted):
    noise = np.random.default_rng(1).normal(size=70)
    assert not ot.calibrate(planted[0], noise, selector=INTERVALS, folds=4).predictable


def test_calibrate_has_no_selector_unless_asked_nor_for_classes(planted):
    model = ot.calibrate(*planted, folds=3, linear_only=True)
    assert (model.selector, model.selected) == (None, {})
    with pytest.raises(ValueError, match="a selector needs numbers"):
        ot.calibrate(planted[0], ["a", "b"] * 35, selector="sipls")
