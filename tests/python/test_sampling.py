"""Splitters, filters and augmenters."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_equal
from scipy import stats
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA

import overtone as ot
from overtone.augment import Mixup
from overtone.outliers import LeverageFilter
from overtone.split import KennardStone, VenetianBlinds


def kennard_stone(points, count):
    distances = cdist(points, points, "sqeuclidean")
    order = list(np.unravel_index(np.triu(distances + 1, 1).argmax(), distances.shape))
    while len(order) < count:
        nearest = distances[order].min(0)
        nearest[order] = -1
        order.append(nearest.argmax())
    return order


def test_kennard_stone_matches_the_full_distance_matrix(tecator):
    X = tecator.X
    assert_equal(KennardStone().selection_order(X), kennard_stone(X, 161))
    [(train, test)] = KennardStone().split(X)
    assert_equal(train, np.sort(kennard_stone(X, 161)))
    assert_equal(np.union1d(train, test), np.arange(215))
    whitened = PCA(5, whiten=True, svd_solver="full").fit_transform(X[:80])
    ours = KennardStone(0.5, metric="mahalanobis", n_components=5).selection_order(X[:80])
    assert_equal(X[ours], X[kennard_stone(whitened, 40)])


@given(st.integers(4, 300), st.integers(0, 99))
def test_kennard_stone_gives_ties_to_the_lowest_index(rows, seed):
    points = np.random.default_rng(seed).integers(0, 4, (rows, 3))
    assert_equal(KennardStone().selection_order(points), kennard_stone(points, rows * 3 // 4))


def test_venetian_blinds(tecator):
    X, fat = tecator.X, tecator.reference("fat")
    for fold, (train, test) in enumerate(VenetianBlinds(4, thickness=3).split(X)):
        assert_equal(test, np.flatnonzero(np.arange(215) // 3 % 4 == fold))
        assert_equal(train, np.setdiff1d(np.arange(215), test))
    for fold, (_, test) in enumerate(VenetianBlinds(sort_by_y=True).split(X, fat)):
        assert_equal(test, np.sort(np.argsort(fat, kind="stable")[fold::5]))


@pytest.mark.parametrize("splitter", [KennardStone(), VenetianBlinds(sort_by_y=True)])
def test_groups_stay_together(splitter, tecator):
    groups = np.array([f"sample {row % 50}" for row in range(215)])
    for train, test in splitter.split(tecator.X, tecator.reference("fat"), groups):
        assert 30 < len(test) < 60
        assert not set(groups[train]) & set(groups[test])


def test_impossible_fold_count_gives_both_numbers(tecator):
    with pytest.raises(ValueError, match="10 folds from 7 sample"):
        VenetianBlinds(10).split(tecator.X[:7])


def test_class_with_one_member_is_named(tecator):
    with pytest.raises(ValueError, match="class 'rare' has only one sample"):
        VenetianBlinds().split(tecator.X[:9], ["a", "b"] * 4 + ["rare"])


@pytest.mark.parametrize(("channels", "count"), [(slice(None), 6), (slice(0, 100, 20), None)])
def test_leverage_is_the_diagonal_of_the_hat_matrix(channels, count, tecator):
    X = tecator.X[:, channels]
    scores = X if count is None else PCA(count, svd_solver="full").fit_transform(X)
    expected = np.sum(np.linalg.qr(np.column_stack([np.ones(215), scores]))[0] ** 2, axis=1)
    fitted = LeverageFilter(n_components=count).fit(X)
    assert_allclose(fitted.statistic(X), expected, rtol=1e-7)
    assert_equal(fitted.mask(X), expected <= 2 * expected.mean())


def test_leverage_limit(tecator):
    X = tecator.X
    on_limit = LeverageFilter(n_components=3).fit(X).statistic(X)[7]
    assert LeverageFilter(n_components=3, threshold=on_limit).fit(X).mask(X)[7]
    with pytest.warns(ot.OvertoneWarning, match="beyond any training sample"):
        LeverageFilter(n_components=5).fit(X[:10])


def test_mixup_mixes_spectra_and_responses_alike(tecator):
    X, slope = tecator.X, np.linspace(-1, 1, 100)
    mixed = Mixup(0.4).augment(X, X @ slope + 2)
    assert_allclose(mixed.y, mixed.X @ slope + 2)
    shares, partners = mixed.details["shares"][:, None], mixed.details["partners"]
    assert_allclose(mixed.X, shares * X[mixed.parents] + (1 - shares) * X[partners])
    assert_equal(np.sort(partners), np.arange(215))
    assert_equal(Mixup(0).augment(X).X, X)
    assert_allclose(Mixup().augment(X, ["a", "b", "c", "a", "b"] * 43).y.sum(1), 1)


@pytest.mark.parametrize("alpha", [0.2, 3])
def test_mixup_shares_follow_the_beta_law(alpha):
    shares = Mixup(alpha).augment(np.zeros((20000, 1))).details["shares"]
    assert stats.kstest(shares, stats.beta(alpha, alpha).cdf).pvalue > 0.01


def test_mixup_depends_on_seed_and_draw(tecator):
    def run(seed, draw):
        return Mixup(random_state=seed).augment(tecator.X, draw=draw).X.tobytes()

    assert len({run(1, 0), run(1, 0), run(2, 0), run(1, 1)}) == 3
    mixup = Mixup(random_state=1)
    assert [mixup.augment(tecator.X).X.tobytes() for _ in "ab"] == [run(1, 0), run(1, 1)]
