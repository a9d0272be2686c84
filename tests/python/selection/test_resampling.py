"""Replays of the selectors that refit on other rows, or on shuffled responses."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal
from scipy import stats

from overtone import select
from selector_oracles import (
    Replay,
    Stream,
    coefficients,
    drawn_rows,
    kept,
    reliability,
    top,
    vip,
)

ALONE, TRIPLES = np.arange(60), np.arange(60) // 3
with_and_without_groups = pytest.mark.parametrize(
    "groups", [ALONE, TRIPLES], ids=["rows", "groups"]
)


@pytest.fixture(params=[17, 100], ids=["tall", "wide"])
def spectra(request, lean, distinct_meat):
    """Wide spectra are rotated before they are refitted."""
    if request.param == 17:
        return lean
    return np.diff(distinct_meat[0][:30]), distinct_meat[1][:30]


def with_noise(X, seed, run):
    return np.c_[X, 1e-10 * X.std() * Stream(seed, run).uniform(X.shape)]


def resampled(X, y, count, groups, fits, seed, draw=0, first=0):
    draws = (drawn_rows(groups, 0.8, seed, k, draw) for k in range(first, first + fits))
    return [coefficients(X[rows], y[rows], count) for rows in draws]


@with_and_without_groups
def test_uninformative_variable_elimination(spectra, groups):
    X, y = spectra
    groups = groups[: len(y)]
    own = select.UVE(4, random_state=3).fit(X, y, groups=groups)
    wide = with_noise(X, 3, 0)
    refits = [coefficients(wide[groups != g], y[groups != g], 4) for g in set(groups)]
    real, noise = np.split(reliability(refits), 2)
    assert_allclose(own.scores_, real, rtol=1e-5)
    assert own.cutoff_ == pytest.approx(noise.max(), rel=1e-4)
    assert_equal(own.support_, real > noise.max())
    own.set_params(quantile=0.9).fit(X, y, groups=groups)
    assert own.cutoff_ == pytest.approx(np.quantile(noise, 0.9), rel=1e-4)


@with_and_without_groups
def test_monte_carlo_uve(lean, groups):
    own = select.MonteCarloUVE(4, n_resamples=25, random_state=5).fit(*lean, groups=groups)
    expected = reliability(resampled(*lean, 4, groups, 25, 5))
    assert_allclose(own.scores_, expected, rtol=1e-6)
    Replay(own, *lean, 4).check_best_prefix(np.argsort(-expected))
    assert_equal(kept(own.set_params(top_k=5).fit(*lean, groups=groups)), top(expected, 5))


def test_ensemble_uve(spectra):
    X, y = spectra
    own = select.EnsembleUVE(4, n_runs=4, n_resamples=12, random_state=2).fit(X, y)
    runs = []
    for run in range(4):
        refits = resampled(with_noise(X, 2, run), y, 4, ALONE[: len(y)], 12, 2, run)
        real, noise = np.split(reliability(refits), 2)
        runs.append(real > noise.max())
    assert_equal(own.history_, runs)
    assert_equal(own.support_, np.sum(runs, 0) >= 2)
    assert_equal(own.set_params(vote=1).fit(X, y).support_, np.all(runs, 0))


@pytest.mark.filterwarnings("ignore:.*no channel passed")
def test_randomisation_test(spectra):
    X, y = spectra
    own = select.RandomizationTest(4, n_permutations=99, alpha=0.6, random_state=7).fit(X, y)
    shuffled = [coefficients(X, y[Stream(7, k).permutation(len(y))], 4) for k in range(99)]
    expected = (1 + np.sum(np.abs(shuffled) >= np.abs(coefficients(X, y, 4)), 0)) / 100
    assert_allclose(own.p_values_, expected)
    assert_equal(own.support_, expected < 0.6)
    own.set_params(adjust="benjamini_hochberg").fit(X, y)
    assert_allclose(own.p_values_, stats.false_discovery_control(expected))


def test_randomisation_passes_its_level_of_noise_even_in_replicates():
    random = np.random.default_rng(0)
    groups = np.arange(120) // 4
    X = random.normal(size=(30, 2000))[groups] + random.normal(0, 0.01, (120, 2000))
    y = random.normal(size=30)[groups]
    own = select.RandomizationTest(1, n_permutations=199).fit(X, y, groups=groups)
    assert own.support_.mean() == pytest.approx(0.045, abs=0.02)


def cars_path(y, X, groups, weigh, fits, seed, run):
    p, columns, path = X.shape[1], np.arange(X.shape[1]), []
    for i in range(6):
        weights = weigh(resampled(X[:, columns], y, 3, groups, fits, seed, i, run * fits))
        places = top(weights, round(p * (2 / p) ** (i / 5)))
        edges = np.cumsum(weights[places])
        draws = np.searchsorted(edges, Stream(seed, run, i).uniform(p) * edges[-1], side="right")
        columns = columns[places[np.unique(draws)]]
        path.append(columns)
    return path


@with_and_without_groups
@pytest.mark.parametrize("runs", [1, 3])
@pytest.mark.parametrize("stability", [False, True])
def test_cars(lean, groups, runs, stability):
    X, y = lean
    own = select.StabilityCARS(n_resamples=5) if stability else select.CARS()
    own.set_params(n_components=3, n_iterations=6, n_runs=runs, random_state=4)
    own.fit(X, y, groups=groups)
    rule = (reliability, 5) if stability else (lambda rows: np.abs(rows[0]), 1)
    paths = [cars_path(y, X, groups, *rule, 4, run) for run in range(runs)]
    Replay(own, X, y, 3).check_best_of([step for path in paths for step in path])
    assert_equal(own.history_runs_, np.repeat(range(runs), 6))


def test_cars_without_chance_is_elimination_by_coefficient(lean):
    X, y = lean
    own = select.CARS(3, n_iterations=5, sample_fraction=1, reweighted_sampling=False).fit(X, y)
    path = [np.arange(17)]
    for size in 10, 6, 3, 2:
        path.append(path[-1][top(np.abs(coefficients(X[:, path[-1]], y, 3)), size)])
    Replay(own, X, y, 3).check_best_of(path)


@with_and_without_groups
def test_regularised_elimination(lean, groups):
    X, y = lean
    own = select.RegularizedElimination(3, n_runs=3, random_state=1).fit(X, y, groups=groups)
    votes = np.zeros(17)
    for run in range(3):
        rows = drawn_rows(groups, 0.75, 1, run)
        replay, path = Replay(own, X, y, 3, rows), [np.arange(17)]
        while len(path[-1]) > 2:
            scores = vip(X[rows][:, path[-1]], y[rows], replay.score(path[-1])[1])
            left = max(2, len(scores) - int(np.ceil(0.5 * np.sum(scores < 1))))
            path.append(path[-1][top(scores, left)])
        replay.check_history(path, own.history_runs_ == run)

        squares = [replay.residuals(s)[:, replay.score(s)[1] - 1] ** 2 for s in path]
        squares = np.reshape(squares, (len(path), len(set(groups[rows])), -1)).mean(2)
        best = chosen = np.argmin([replay(step) for step in path])
        for k in range(best + 1, len(path)):
            if stats.ttest_rel(squares[k], squares[best], alternative="greater").pvalue >= 0.1:
                chosen = k
        votes[path[chosen]] += 1
    assert_allclose(own.scores_, votes / 3)
    assert_equal(own.support_, votes >= 1.5)
