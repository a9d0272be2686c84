"""Replays of the random searches, draw by draw."""

from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal
from scipy.stats import mannwhitneyu

import overtone as ot
from overtone import select
from selector_oracles import Replay, Stream, coefficients, kept, steps, top


def cover(starts, width):
    return np.unique(np.add.outer(starts, np.arange(width)))


def frog_chain(replay, width, initial, hops, seed, chain):
    windows = np.arange(replay.X.shape[1] - width + 1)
    path = [np.sort(Stream(seed, chain).sample(len(windows), initial))]
    for hop in range(1, hops + 1):
        random, now = Stream(seed, chain, hop), path[-1]
        size = int(np.clip(round(len(now) * (1 + 0.3 * random.normal())), 2, len(windows)))
        luck, pool = random.uniform(), now
        if size > len(now):
            outside = np.setdiff1d(windows, now)
            newcomers = random.sample(len(outside), min(3 * (size - len(now)), len(outside)))
            pool = np.union1d(now, outside[newcomers])
        sizes = np.zeros(replay.X.shape[1])
        sizes[cover(pool, width)] = coefficients(replay.X[:, cover(pool, width)], replay.y, 3)
        proposal = pool[top([np.abs(sizes[s : s + width]).sum() for s in pool], size)]
        ratio = replay(cover(now, width)) / replay(cover(proposal, width))
        path.append(proposal if ratio >= 1 or luck < 0.1 * ratio else now)
    return path


@pytest.mark.parametrize(("width", "chains"), [(1, 1), (1, 3), (3, 1), (3, 2)])
def test_frogs(width, chains, lean):
    own = select.RandomFrog() if width == 1 else select.IntervalRandomFrog(width=width)
    own.set_params(n_components=3, n_iterations=40, n_initial=4, n_chains=chains, cv=3)
    own.set_params(random_state=6).fit(*lean)
    replay = Replay(own, *lean, 3)
    paths = [frog_chain(replay, width, 4, 40, 6, chain) for chain in range(chains)]
    replay.check_history([cover(state, width) for state in paths[0]], own.history_runs_ == 0)
    visits = np.hstack([state for path in paths for state in path[1:]])
    shares = np.bincount(visits, minlength=18 - width) / (40 * chains)
    assert_allclose(own.scores_ if width == 1 else own.window_scores_, shares)
    replay.check_best_prefix([cover([s], width) for s in np.argsort(-shares, kind="stable")])
    assert_equal(kept(own.set_params(top_k=3).fit(*lean)), cover(top(shares, 3), width))


def test_frog_identities(meat):
    frog = select.RandomFrog(n_iterations=300, acceptance=0, top_k=5).fit(*meat[:2])
    assert np.all(np.diff(frog.history_rmse_) <= 0)
    assert frog.history_rmse_[-1] < frog.history_rmse_[0]
    windows = select.IntervalRandomFrog(width=1, **frog.get_params() | {"n_initial": 2})
    assert_equal(windows.fit(*meat[:2]).scores_, frog.scores_)


def test_iriv(lean):
    X, y = lean[0][:, ::2], lean[1]
    own = select.IRIV(2, n_subsets=12, cv=3, random_state=3).fit(X, y)
    replay = Replay(own, X, y, 2)
    folds = own.fold_ids_
    means = np.array([y[folds != fold].mean() for fold in folds])

    def error(columns):
        return replay(columns) if len(columns) else np.sqrt(np.mean((y - means) ** 2))

    rounds, gains, p_values = [np.arange(9)], np.zeros(9), np.ones(9)
    while len(rounds) == 1 or len(rounds[-1]) < len(rounds[-2]):
        channels = rounds[-1]
        masks = np.transpose([Stream(3, j, len(rounds) - 1).bits_with(6, 12) for j in channels])
        for j in channels:
            inside = [error(np.union1d(channels[mask], [j])) for mask in masks]
            outside = [error(np.setdiff1d(channels[mask], [j])) for mask in masks]
            gains[j] = np.mean(outside) - np.mean(inside)
            p_values[j] = mannwhitneyu(inside, outside, method="asymptotic").pvalue
        rounds.append(channels[gains[channels] >= 0])
    assert own.n_rounds_ == len(rounds) - 1 > 1
    assert_allclose(own.gains_, gains, atol=1e-7)
    assert_allclose(own.p_values_, p_values, atol=0.06)
    assert_equal(own.grades_, np.sign(gains) * np.where(own.p_values_ < 0.05, 2, 1))
    ending = replay.eliminate(rounds[-1][:, None], 1, while_gaining=True)
    replay.check_history(rounds[:-1] + ending)
    assert_equal(kept(own), ending[-1])


def test_iriv_tests_a_wide_round_as_scipy_does(meat):
    X, y = meat[0][:40], meat[1][:40]
    own = select.IRIV(3, n_subsets=10, max_rounds=1, final_elimination=False).fit(X, y)
    replay = Replay(own, X, y, 3)
    masks = np.transpose([Stream(0, j).bits_with(5, 10) for j in range(100)])
    for j in 0, 41, 99:
        inside = [replay(np.union1d(np.flatnonzero(mask), [j])) for mask in masks]
        outside = [replay(np.setdiff1d(np.flatnonzero(mask), [j])) for mask in masks]
        assert own.gains_[j] == pytest.approx(np.mean(outside) - np.mean(inside), abs=1e-7)
        test = mannwhitneyu(inside, outside, method="asymptotic")
        assert own.p_values_[j] == pytest.approx(test.pvalue)
    assert_equal(own.support_, own.gains_ >= 0)


def test_vissa(lean):
    own = select.VISSA(3, n_subsets=40, best_fraction=0.2, cv=3, random_state=2).fit(*lean)
    replay = Replay(own, *lean, 3)
    weights, means, winners = np.full(17, 0.5), [np.inf], []
    while True:
        columns = [
            Stream(2, j, len(winners)).bits_with(round(40 * weights[j]), 40) for j in range(17)
        ]
        best = sorted(np.transpose(columns), key=lambda mask: replay(np.flatnonzero(mask)))[:8]
        winners.append(np.flatnonzero(best[0]))
        means.append(np.mean([replay(np.flatnonzero(mask)) for mask in best]))
        if means[-1] >= means[-2]:
            break
        weights = np.mean(best, 0)
    replay.check_best_of(winners)
    assert_allclose(own.mean_rmse_, means[1:], rtol=1e-6)
    assert_allclose(own.scores_, weights)


def test_particle_swarm(lean):
    own = select.ParticleSwarm(3, n_particles=6, n_iterations=8, cv=3, random_state=9).fit(*lean)
    replay = Replay(own, *lean, 3)
    place, velocity, best = np.zeros((3, 6, 17))
    least, leader, leaders = np.full(6, np.inf), np.zeros(17), []
    for sweep in range(9):
        for k in range(6):
            random = Stream(9, k, sweep)
            for j in range(17):
                pulls = [goal - place[k, j] for goal in (best[k, j], leader[j])]
                pull = sum(1.494 * random.uniform() * gap for gap in pulls if gap)
                velocity[k, j] = np.clip(0.729 * velocity[k, j] + pull, -4, 4)
                place[k, j] = random.uniform() < 1 / (1 + np.exp(-velocity[k, j]))
            if (error := replay(np.flatnonzero(place[k]))) < least[k]:
                least[k], best[k] = error, place[k]
        leader = best[least.argmin()].copy()
        leaders.append(np.flatnonzero(leader))
    replay.check_best_of(leaders)
    assert_allclose(own.scores_, best.mean(0))


def genetic_leaders(replay, seed, run):
    """Of a run with a population of 8, 30 evaluations, mutation 0.05 and at most 7 genes."""
    population, leaders = [], []

    def sprinkle(probability, random):
        genes, place = set(), -1
        while (place := place + 1 + int(np.log1p(-random.uniform()) / np.log1p(-probability))) < 17:
            genes.add(place)
        return genes

    def admit(genes):
        if 0 < len(genes) <= 7 and genes not in population + children:
            children.append(genes)

    for generation in range(12):
        random, children = Stream(seed, run, generation), []
        while generation == 0 and len(children) < 8:
            admit(sprinkle(5 / 17, random))
        while len(children) < 2:
            parents = [population[min(random.below(8), random.below(8))] for _ in range(2)]
            swapped = {gene for gene in sorted(parents[0] ^ parents[1]) if random.uniform() < 0.5}
            for parent in parents:
                if len(children) < 2:
                    admit(parent ^ swapped ^ sprinkle(0.05, random))
        population = sorted(population + children, key=replay)[:8]
        if leaders[-1:] != [sorted(population[0])]:
            leaders.append(sorted(population[0]))
    return leaders


def test_genetic_algorithm(lean):
    own = select.GeneticAlgorithm(3, n_runs=4, n_evaluations=30, population=8, max_features=7)
    own.set_params(mutation=0.05, cv=3, random_state=5).fit(*lean)
    replay, wins = Replay(own, *lean, 3), np.zeros(17)
    for run in range(4):
        leaders = genetic_leaders(replay, 5, run)
        replay.check_history(leaders, own.history_runs_ == run)
        wins[leaders[-1]] += 1
    shares = np.array([wins[max(j - 1, 0) : j + 2].mean() for j in range(17)]) / 4
    assert_allclose(own.scores_, shares)
    replay.check_best_prefix(np.argsort(-shares, kind="stable")[: np.count_nonzero(shares)])


def test_a_long_genetic_run_finds_the_best_of_all_subsets(lean):
    X, y = lean[0][:, ::2], lean[1]
    own = select.GeneticAlgorithm(3, n_runs=1, n_evaluations=1500, mutation=0.15).fit(X, y)
    subsets = [subset for size in range(1, 10) for subset in combinations(range(9), size)]
    masks = [np.isin(range(9), subset) for subset in subsets]
    errors = ot.score_subsets(X, y, masks, folds=own.fold_ids_, max_components=3).min(1)
    assert_equal(kept(own), subsets[errors.argmin()])
    assert np.all(np.diff(own.history_rmse_) < 0)
    assert_equal(steps(own)[-1], kept(own))
