"""Binning with learned and with given edges."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal
from sklearn import preprocessing

import overtone as ot
from overtone.preprocess import KBinsDiscretizer, RangeDiscretizer

every_strategy = pytest.mark.parametrize("strategy", ["uniform", "quantile", "kmeans"])


@every_strategy
@pytest.mark.parametrize("n_bins", [2, 5, 11, 40])
def test_bins_match_scikit_learn(strategy, n_bins):
    random = np.random.default_rng(0)
    X, new = (random.normal(size=(500, 19)) ** np.tile([1, 3], 10)[:19] for _ in range(2))
    if strategy == "kmeans":
        # An empty cluster takes the value furthest from its centre. The minimum and the maximum
        # tie for that at the start, so rounding decides; these data leave no cluster empty.
        X = random.random(X.shape) ** 1.3
    theirs = preprocessing.KBinsDiscretizer(
        n_bins, encode="ordinal", strategy=strategy, quantile_method="linear", subsample=None
    ).fit(X)
    ours = KBinsDiscretizer(n_bins, strategy=strategy).fit(X)
    assert_allclose(ours.edges_, np.vstack(theirs.bin_edges_), atol=1e-12)
    labels = ours.transform(new)
    assert_equal(labels, theirs.transform(new))
    assert_allclose(ours.inverse_transform(labels), theirs.inverse_transform(labels), atol=1e-12)


def test_kmeans_fills_clusters_that_start_empty():
    values = np.append(np.random.default_rng(0).normal(np.repeat([0, 1, 2], 30), 0.01), 100)
    labels = KBinsDiscretizer(4, strategy="kmeans").fit_transform(values[:, None])
    assert_equal(np.unique(labels), np.arange(4))
    assert_equal(np.flatnonzero(labels == 3), [90])


def test_quantiles_of_rounded_reference_values(tecator):
    fat = tecator.reference("fat")[:, None]
    step = KBinsDiscretizer(10).fit(fat)
    assert_allclose(step.edges_[0], np.percentile(fat, np.arange(0, 101, 10)))
    assert_equal(step.transform(fat), np.digitize(fat, step.edges_[0, 1:-1]))


@every_strategy
def test_unit_does_not_matter(strategy, tecator):
    step = KBinsDiscretizer(strategy=strategy)
    assert_equal(step.fit_transform(tecator.X * 2.0**-40), step.fit_transform(tecator.X))


@every_strategy
def test_coinciding_edges_are_merged(strategy):
    X = np.column_stack([np.arange(20) % 2, 0.3 + 1e-16 * np.arange(20)])
    with pytest.warns(ot.OvertoneWarning, match="fewer than 5 bins"):
        step = KBinsDiscretizer(strategy=strategy).fit(X)
    labels = step.transform(X)
    assert labels[0, 0] < labels[1, 0]
    assert step.n_bins_[1] == 1 and not labels[:, 1].any()
    assert_allclose(step.inverse_transform(labels + 100)[:, 1], 0.3)


@pytest.mark.parametrize("count", [1, 4, 9, 100])
def test_given_edges(count, tecator):
    edges = np.unique(tecator.X)[:: 20_000 // count][:count]
    assert_equal(RangeDiscretizer(edges).fit_transform(tecator.X), np.digitize(tecator.X, edges))


@pytest.mark.parametrize("edges", [None, [], [2, 1], [1, 1]])
def test_unusable_edges(edges, tecator):
    with pytest.raises(ValueError, match="edges must"):
        RangeDiscretizer(edges).fit(tecator.X)
