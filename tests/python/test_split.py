"""The splitters, each against a direct version or another package."""

import numpy as np
import pandas as pd
import pytest
from astartes import train_test_split
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_equal
from scipy import stats
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, StratifiedGroupKFold, cross_val_score
from sklearn.preprocessing import KBinsDiscretizer

import overtone as ot
from overtone.split import (
    SPXY,
    BinnedStratifiedGroupKFold,
    Duplex,
    KBinsStratified,
    KennardStone,
    KMeansSplit,
    SPlit,
    SPXYFold,
    SPXYGroupFold,
    SystematicCircular,
)

SPLITTERS = [name for name in ot.methods() if name.startswith("split_")]
every_splitter = pytest.mark.parametrize("name", SPLITTERS)


def only(splits):
    [(train, test)] = splits
    return train, test


def fold_ids(splits):
    tests = [test for _, test in splits]
    ids = np.repeat(np.arange(len(tests)), list(map(len, tests)))
    return ids[np.argsort(np.concatenate(tests))]


def joint_distances(X, y, y_metric="euclidean"):
    y = np.reshape(y, (len(X), -1))
    terms = cdist(X, X), cdist(y, y, y_metric)
    return sum(term / term.max() for term in terms if term.max() > 0)


def farthest_pair(distances, without=()):
    rows = np.setdiff1d(np.arange(len(distances)), without)
    own = np.triu(distances[np.ix_(rows, rows)] + 0.0, 1) - np.tri(len(rows))
    return list(rows[list(np.unravel_index(own.argmax(), own.shape))])


def take_turns(distances, picks, sets, count):
    nearest = np.array([distances[picks[own::sets]].min(0) for own in range(sets)])
    nearest[:, picks] = -1
    while len(picks) < count:
        own = nearest[len(picks) % sets]
        picks.append(own.argmax())
        np.minimum(own, distances[picks[-1]], out=own)
        nearest[:, picks[-1]] = -1
    return np.array(picks)


def spanning(distances, count):
    return take_turns(distances, farthest_pair(distances), 1, count)


def duplex(distances, count):
    first = farthest_pair(distances)
    second = farthest_pair(distances, first)
    return take_turns(distances, [first[0], second[0], first[1], second[1]], 2, 2 * count)


def spxy_folds(distances, folds):
    remotest = np.argsort(-np.cumsum(distances, axis=0)[-1], kind="stable")[:folds]
    return np.argsort(take_turns(distances, list(remotest[::-1]), folds, len(distances))) % folds


def twin(data, ratio, row=None):
    """Gives the same rows as `twinning.twin` 1.0.1."""
    data = stats.zscore(data[:, np.ptp(data, axis=0) > 0])
    distances = cdist(data, data)
    test = [np.square(data).sum(1).argmax() if row is None else row]
    for _ in range((len(data) - 1) // ratio):
        distances[:, test[-1]] = np.inf
        near = np.argsort(distances[test[-1]], kind="stable")[: ratio - 1]
        distances[:, near] = np.inf
        test.append(distances[near[-1]].argmin())
    return np.sort(test)


def bins_of(y, count, strategy):
    binner = KBinsDiscretizer(count, encode="ordinal", strategy=strategy, quantile_method="linear")
    return binner.fit_transform(y[:, None]).ravel().astype(int)


@every_splitter
@pytest.mark.parametrize("grouped", [False, True])
def test_splits_cover_the_rows_and_keep_groups_whole(name, grouped, tecator):
    groups = np.array([f"sample {row**2 % 101}" for row in range(215)]) if grouped else None
    splitter = ot.create(name)
    splits = list(splitter.split(tecator.X, tecator.reference("fat"), groups))
    assert len(splits) == splitter.get_n_splits()
    for train, test in splits:
        assert_equal(np.sort(np.concatenate([train, test])), np.arange(215))
        if grouped:
            assert 30 < len(test) < 65
            assert not set(groups[train]) & set(groups[test])
        else:
            assert len(test) == (54 if len(splits) == 1 else 43)


@every_splitter
def test_a_class_with_one_member_is_named(name, tecator):
    # Kennard-Stone's split does not depend on y, and has always been given.
    plain = name == "split_kennard_stone"
    expect = (pytest.warns, ot.OvertoneWarning) if plain else (pytest.raises, ValueError)
    labels = ["a", "b"] * 10 + ["rare"]
    with expect[0](expect[1], match="class 'rare' has only one sample"):
        ot.create(name).split(tecator.X[:21], labels)
    with expect[0](expect[1], match="class 'rare' has only one group"):
        ot.create(name).split(tecator.X[:22], [*labels, "rare"], np.arange(22) // 2)


@every_splitter
@pytest.mark.parametrize("framed", [False, True])
def test_scikit_learn_takes_it_as_cv(name, framed, tecator):
    X, y, groups = tecator.X, tecator.reference("fat"), np.arange(215) // 3
    splitter = ot.create(name)
    listed = list(splitter.split(X, y, groups))
    expected = cross_val_score(Ridge(0.01), X, y, cv=listed)
    if framed:
        index = np.arange(215)[::-1]
        X, y, groups = pd.DataFrame(X, index), pd.Series(y, index), pd.Series(groups, index)
    assert_allclose(cross_val_score(Ridge(0.01), X, y, groups=groups, cv=splitter), expected)
    search = GridSearchCV(Ridge(), {"alpha": [0.01, 100]}, cv=splitter).fit(X, y, groups=groups)
    assert_allclose(search.best_score_, expected.mean())


@pytest.mark.parametrize("name", [name for name in SPLITTERS if name != "split_venetian"])
def test_too_few_samples_are_refused_with_their_count(name, tecator):
    with pytest.raises(ValueError, match=r"1 sample|sample\(s\); got 1"):
        ot.create(name).split(tecator.X[:1], [1.0])


@pytest.mark.filterwarnings("ignore")
def test_spxy_matches_astartes(distinct_meat):
    X, y = (part[:192] for part in distinct_meat)
    theirs = train_test_split(X, y, sampler="spxy", return_indices=True)[-2]
    assert_equal(only(SPXY().split(X, y))[0], np.sort(theirs))


def test_spxy_options(tecator):
    X, fat = tecator.X, tecator.reference("fat")
    both = np.column_stack([fat, tecator.reference("protein")])
    assert_equal(SPXY().selection_order(X, both), spanning(joint_distances(X, both), 161))
    assert_equal(SPXY().selection_order(4 * X, fat / 1024), SPXY().selection_order(X, fat))

    codes = np.digitize(fat, [10, 25])
    expected = spanning(joint_distances(X, codes, "hamming"), 161)
    assert_equal(SPXY(y_metric="hamming").selection_order(X, 7 * codes - 3), expected)
    assert_equal(SPXY().selection_order(X, np.array(["lean", "fair", "rich"])[codes]), expected)
    with pytest.raises(ValueError, match="class '9' has only one sample"):
        SPXY(y_metric="hamming").split(X, [9, *codes[1:]])

    plain = KennardStone().selection_order(X)
    assert_equal(SPXY().selection_order(X, 0 * fat + 0.1), plain)
    assert_equal(SPXY(y_metric=None).selection_order(X), plain)
    assert_equal(SPXY().selection_order(0 * X, fat), spanning(joint_distances(0 * X, fat), 161))
    with pytest.raises(ValueError, match="requires y"):
        SPXY().split(X)

    whitened = PCA(5, whiten=True, svd_solver="full").fit_transform(X[:80])
    ours = SPXY(0.5, metric="mahalanobis", n_components=5).selection_order(X[:80], fat[:80])
    assert_equal(X[ours], X[spanning(joint_distances(whitened, fat[:80]), 40)])


@given(st.integers(12, 300), st.integers(0, 99))
def test_ties_go_to_the_lowest_index(rows, seed):
    random = np.random.default_rng(seed)
    X, y = random.integers(0, 4, (rows, 3)), random.integers(0, 3, (rows, 1 + seed % 2))
    joint = joint_distances(X, y)
    assert_equal(SPXY().selection_order(X, y), spanning(joint, rows * 3 // 4))
    folds = 2 + seed % 11
    assert_equal(fold_ids(SPXYFold(folds).split(X, y)), spxy_folds(joint, folds))
    assert_equal(only(Duplex().split(X))[1], np.sort(duplex(cdist(X, X), -(-rows // 4))[1::2]))


def test_bounds_on_few_directions_change_no_pick(public):
    soil = public("nirsoil.csv.gz").X[:, ::7]
    random = np.random.default_rng(0)
    shares = random.uniform(0, 1, (3000, 1))
    X = shares * soil[random.integers(0, 825, 3000)] + (1 - shares) * np.resize(soil, (3000, 100))
    X[100:120], y = X[7], X[:, 50] + random.normal(0, 0.05, 3000)
    distances, joint = cdist(X, X), joint_distances(X, y)
    assert_equal(KennardStone().selection_order(X), spanning(distances, 2250))
    assert_equal(SPXY().selection_order(X, y), spanning(joint, 2250))
    assert_equal(only(Duplex().split(X))[1], np.sort(duplex(distances, 750)[1::2]))
    assert_equal(fold_ids(SPXYFold().split(X, y)), spxy_folds(joint, 5))


def test_duplex_fills_the_smaller_set(tecator):
    picks = duplex(cdist(tecator.X, tecator.X), 43)
    assert_equal(only(Duplex(0.2).split(tecator.X))[1], np.sort(picks[1::2]))
    assert_equal(only(Duplex(0.8).split(tecator.X))[0], np.sort(picks[::2]))
    with pytest.raises(ValueError, match="2 to train on and 2 to test"):
        Duplex().split(tecator.X[:4])


@pytest.mark.parametrize("folds", [2, 5, 193])
def test_spxy_folds(folds, distinct_meat):
    X, y = distinct_meat
    ours = fold_ids(SPXYFold(folds).split(X, y))
    assert_equal(ours, spxy_folds(joint_distances(X, y), folds))
    assert_equal(fold_ids(SPXYFold(folds).split(X[::-1], y[::-1])), ours[::-1])
    assert_equal(fold_ids(SPXYGroupFold(folds).split(X, y, np.arange(193))), ours)
    assert_equal(fold_ids(SPXYFold(folds, y_metric=None).split(X)), spxy_folds(cdist(X, X), folds))


@pytest.mark.parametrize("aggregation", ["mean", "median"])
def test_spxy_group_folds(aggregation, distinct_meat):
    X, y = distinct_meat
    groups = np.arange(193) % 41
    centres, levels = (pd.DataFrame(a).groupby(groups).agg(aggregation).to_numpy() for a in (X, y))
    joint = joint_distances(centres, levels)
    splitter = SPXYGroupFold(4, aggregation=aggregation)
    assert_equal(fold_ids(splitter.split(X, y, groups)), spxy_folds(joint, 4)[groups])

    labels = np.array(["a", "b", "c"])[np.digitize(y, [10, 25])]
    modes = pd.Series(labels).groupby(groups).agg(lambda own: ord(own.mode()[0]))
    by_class = joint_distances(centres, modes.to_numpy(), "hamming")
    assert_equal(fold_ids(splitter.split(X, labels, groups)), spxy_folds(by_class, 4)[groups])

    train, _ = only(splitter.set_params(n_splits=1, test_size=0.3).split(X, y, groups))
    assert_equal(train, np.flatnonzero(np.isin(groups, spanning(joint, 28))))


@pytest.mark.parametrize("test_size", [0.25, 0.9])
def test_kmeans_matches_scikit_learn_from_the_same_start(test_size, distinct_meat):
    X = distinct_meat[0]
    splitter = KMeansSplit(test_size, n_init=1, random_state=3)
    train, _ = only(splitter.split(X))
    seeds, _ = only(splitter.set_params(max_iter=0).split(X))
    theirs = KMeans(len(seeds), init=X[seeds], n_init=1, tol=0).fit(X)
    gaps = np.linalg.norm(X - theirs.cluster_centers_[theirs.labels_], axis=1).round(9)
    assert_equal(train, np.sort(pd.Series(gaps).groupby(theirs.labels_).idxmin()))


def test_kmeans_starts_follow_the_law_of_kmeans_plus_plus():
    X = np.array([[0.0], [1], [2.5], [3], [7], [8], [10]])
    squares, chances = cdist(X, X, "sqeuclidean"), {frozenset([row]): 1 / 7 for row in range(7)}
    for _ in range(4):
        earlier, chances = chances, {}
        for rows, chance in earlier.items():
            weights = squares[list(rows)].min(0)
            for row in np.flatnonzero(weights):
                share = chance * weights[row] / weights.sum()
                chances[rows | {row}] = chances.get(rows | {row}, 0) + share
    splitter = KMeansSplit(2 / 7, n_init=1, max_iter=0)
    drawn = [frozenset(only(splitter.set_params(random_state=s).split(X))[0]) for s in range(3000)]
    counts = np.array([drawn.count(rows) for rows in chances])
    assert stats.chisquare(counts, 3000 * np.array(list(chances.values()))).pvalue > 0.01


def test_kmeans_options(tecator):
    clumps = np.arange(120) % 30
    X = 100 * np.eye(30)[clumps] + np.random.default_rng(0).normal(0, 0.1, (120, 30))
    assert_equal(np.sort(clumps[only(KMeansSplit(0.75).split(X))[0]]), np.arange(30))
    for copies in tecator.X[clumps], np.full((120, 3), 0.1):
        assert len(set(only(KMeansSplit().split(copies))[0])) == 90
    scores = PCA(4, svd_solver="full").fit_transform(tecator.X[:80])
    ours, theirs = KMeansSplit(0.8, n_components=4).split(tecator.X[:80]), KMeansSplit(0.8)
    assert_equal(tecator.X[only(ours)[0]], tecator.X[only(theirs.split(scores))[0]])
    with pytest.warns(ot.OvertoneWarning, match="max_iter of 1"):
        KMeansSplit(0.95, max_iter=1).split(tecator.X)


@pytest.mark.parametrize("ratio", [2, 3, 4, 10, 193])
def test_twinning(ratio, distinct_meat):
    X, y = distinct_meat
    assert_equal(only(SPlit(1 / ratio).split(X, y))[1], twin(np.column_stack([X, y]), ratio))
    assert_equal(
        only(SPlit(1 / ratio, start=5).split(X[:192] if ratio < 9 else X))[1],
        twin(X[:192] if ratio < 9 else X, ratio, 5),
    )


def test_twinning_options(distinct_meat):
    X, y = distinct_meat
    expected = only(SPlit().split(X))
    assert_equal(only(SPlit().split(np.column_stack([X, 0.1 + 0 * y, y / 3 * 3 / y]))), expected)
    with pytest.warns(ot.OvertoneWarning, match="rounded to 1/4"):
        assert_equal(only(SPlit(0.27).split(X)), expected)
    scores, codes = PCA(4, svd_solver="full").fit_transform(X), np.digitize(y, [10, 25])
    ours = SPlit(n_components=4).split(X, np.array(["a", "b", "c"])[codes])
    assert_equal(only(ours)[1], twin(np.column_stack([scores, np.eye(3)[codes]]), 4))
    with pytest.raises(ValueError, match="start is 193, but X has 193 samples"):
        SPlit(start=193).split(X)


def test_systematic_circular(tecator):
    X, y = tecator.X[:23], tecator.reference("fat")[:23].round()
    order, steps = np.argsort(y, kind="stable"), np.arange(16) * 23 // 16
    possible = {frozenset(order[(offset + steps) % 23]) for offset in range(23)}
    drawn = {
        frozenset(only(SystematicCircular(0.3, random_state=seed).split(X, y))[0])
        for seed in range(300)
    }
    assert drawn == possible


@pytest.mark.parametrize("strategy", ["quantile", "uniform", "kmeans"])
def test_each_bin_gives_its_share(strategy, tecator):
    X, y = tecator.X, tecator.reference("fat")
    bins, chosen = bins_of(y, 7, strategy), np.zeros(215)
    for seed in range(200):
        splitter = KBinsStratified(n_bins=7, strategy=strategy, random_state=seed)
        _, test = only(splitter.split(X, y))
        chosen[test] += 1
    shares, counts = np.bincount(bins) * 54 / 215, np.bincount(bins[test], minlength=7)
    extra = counts - np.floor(shares)
    assert set(extra) <= {0, 1}
    assert (shares % 1)[extra == 1].min() >= (shares % 1)[extra == 0].max()
    assert stats.chisquare(chosen, 200 * (counts / np.bincount(bins))[bins]).pvalue > 0.01


def test_a_lone_sample_joins_the_nearer_bin():
    y = np.array([0, 0.1, 0.2, 0.3, 6.5, 9.7, 9.8, 10])
    for seed in range(20):
        splitter = KBinsStratified(0.5, strategy="uniform", random_state=seed)
        assert (y[only(splitter.split(np.zeros((8, 1)), y))[1]] < 1).sum() == 2
        assert (y[only(splitter.split(np.zeros((8, 1)), 10 - y))[1]] < 1).sum() == 2
    labels = np.array(["a", "b", "c", "c"] * 8)
    _, test = only(KBinsStratified(n_bins=2).split(np.zeros((32, 1)), labels))
    assert "".join(sorted(labels[test])) == "aabbcccc"


def unevenness(held):
    return np.mean(np.std(held / held.sum(0), axis=0))


def even_folds(bins, groups, folds):
    counts = pd.crosstab(groups, bins).to_numpy()
    held, chosen = np.zeros((folds, counts.shape[1])), np.zeros(len(counts))
    for group in np.argsort(-counts.var(1).round(9), kind="stable"):
        trials = held + np.eye(folds)[:, :, None] * counts[group]
        scores = np.std(trials / counts.sum(0), axis=1).mean(1)
        chosen[group] = best = np.lexsort([held.sum(1), scores > scores.min() + 1e-14])[0]
        held = trials[best]
    return chosen[groups]


@pytest.mark.parametrize(("strategy", "size"), [("quantile", 3), ("uniform", 5), ("quantile", 11)])
def test_binned_group_folds(strategy, size, tecator):
    X, y, groups = tecator.X, tecator.reference("fat"), np.arange(215) // size
    bins = bins_of(y, 4, strategy)
    splitter = BinnedStratifiedGroupKFold(4, n_bins=4, strategy=strategy)
    ours = fold_ids(splitter.split(X, y, groups))
    assert_equal(ours, even_folds(bins, groups, 4))
    assert_equal(fold_ids(splitter.split(X, bins.astype(str), groups)), ours)
    # scikit-learn settles exact ties by rounding, so its folds can differ.
    theirs = fold_ids(StratifiedGroupKFold(4).split(X, bins, groups))
    balances = [unevenness(pd.crosstab(ids, bins).to_numpy()) for ids in (ours, theirs)]
    assert balances[0] <= 1.01 * balances[1]


def test_shuffling_binned_group_folds(tecator):
    X, y, groups = tecator.X, tecator.reference("fat"), np.arange(215) // 2
    splitters = (BinnedStratifiedGroupKFold(shuffle=True, random_state=s) for s in (1, 1, 2))
    first, again, other = (fold_ids(splitter.split(X, y, groups)) for splitter in splitters)
    assert_equal(first, again)
    assert (first != other).any()
    bins = bins_of(y, 10, "quantile")
    by_chance = np.random.default_rng(0).permutation(108)[groups] % 5
    balances = [unevenness(pd.crosstab(ids, bins).to_numpy()) for ids in (first, by_chance)]
    assert balances[0] < balances[1] / 2


@pytest.mark.parametrize("name", ["split_spxy_fold", "split_spxy_g_fold", "split_bsgk"])
def test_the_default_fold_count_suits_a_small_set(name, tecator):
    data = tecator.X[:12], tecator.reference("fat")[:12], np.arange(12) % 3
    assert_equal(list(ot.create(name).split(*data)), list(ot.create(name, n_splits=3).split(*data)))
    assert ot.create(name).get_n_splits(*data) == 3
    with pytest.raises(ValueError, match="cannot make 5 folds from 3 group"):
        ot.create(name, n_splits=5).split(*data)
