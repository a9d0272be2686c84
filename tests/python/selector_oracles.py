"""What the selectors' tests replay them with: scikit-learn's PLS and NumPy's Philox."""

import numpy as np
from numpy.testing import assert_allclose, assert_equal
from sklearn.cross_decomposition import PLSRegression

import overtone as ot
from overtone._native import core

SELECTORS = [name for name in ot.methods() if core.method_info(name)["kind"] == "selector"]


def pls(X, y, count):
    return PLSRegression(min(count, X.shape[1]), scale=False).fit(X, y)


def coefficients(X, y, count):
    return pls(X, y, count).coef_[0]


def vip(X, y, count):
    model = pls(X, y, count)
    explained = (model.y_loadings_**2).sum(0) * (model.x_scores_**2).sum(0)
    return np.sqrt(X.shape[1] * model.x_weights_**2 @ explained / explained.sum())


def selectivity_ratio(X, y, count):
    X = X - X.mean(0)
    t = X @ coefficients(X, y, count)
    explained = np.outer(t, X.T @ t / (t @ t))
    return (explained**2).sum(0) / ((X - explained) ** 2).sum(0)


def reliability(rows):
    return np.abs(np.mean(rows, 0)) / np.std(rows, 0, ddof=1)


def top(scores, count):
    return np.sort(np.argsort(-np.asarray(scores), kind="stable")[:count])


def kept(selector):
    return selector.get_support(indices=True)


def steps(selector):
    return [np.flatnonzero(step) for step in selector.history_]


class Stream:
    """The random numbers of one item of a search."""

    def __init__(self, seed, item, draw=0, stream=1):
        self.bits = np.random.Philox(key=[seed, item], counter=[0, draw, stream, 0])

    def uniform(self, size=None):
        return np.random.Generator(self.bits).random(size)

    def normal(self):
        return np.sqrt(-2 * np.log1p(-self.uniform())) * np.cos(2 * np.pi * self.uniform())

    def below(self, bound):
        return int(self.bits.random_raw()) % int(bound)

    def sample(self, bound, count):
        pool = np.arange(bound)
        for i in range(count):
            k = i + self.below(bound - i)
            pool[[i, k]] = pool[[k, i]]
        return pool[:count]

    def permutation(self, count):
        order = np.arange(count)
        for i in range(count - 1, 0, -1):
            k = self.below(i + 1)
            order[[i, k]] = order[[k, i]]
        return order

    def bits_with(self, ones, length):
        zeros = 2 * ones > length
        bits = np.full(length, zeros)
        bits[self.sample(length, length - ones if zeros else ones)] = not zeros
        return bits


def drawn_rows(groups, share, seed, item, draw=0):
    count = groups.max() + 1
    left_out = Stream(seed, item, draw, 2).sample(count, count - int(share * count + 0.5))
    return np.flatnonzero(~np.isin(groups, left_out))


class Replay:
    """Cross-validates subsets of the columns on a fitted selector's folds."""

    def __init__(self, selector, X, y, count, rows=slice(None), prepare=None):
        self.selector, self.count, self.prepare = selector, count, prepare
        self.X, self.y, self.folds = X[rows], y[rows], selector.fold_ids_[rows]
        self.known = {}

    def residuals(self, columns):
        """Samples x counts of components."""
        out = np.empty((len(self.y), min(self.count, len(columns))))
        for fold in set(self.folds):
            test = self.folds == fold
            X = self.prepare(self.X, ~test) if self.prepare else self.X
            train, new = X[~test][:, columns], X[test][:, columns]
            model = pls(train, self.y[~test], self.count)
            parts = (new - train.mean(0)) @ model.x_rotations_ * model.y_loadings_
            out[test] = np.cumsum(parts, 1) + (self.y[~test].mean() - self.y[test])[:, None]
        return out

    def score(self, columns):
        """The least RMSECV, and its count of components."""
        key = tuple(sorted(columns))
        if key not in self.known:
            curve = np.sqrt(np.mean(self.residuals(list(key)) ** 2, 0))
            self.known[key] = curve.min(), curve.argmin() + 1
        return self.known[key]

    def __call__(self, columns):
        return self.score(columns)[0]

    def check_history(self, expected, part=slice(None)):
        """These were the steps, and their errors and counts are as logged."""
        places = np.arange(len(self.selector.history_runs_))[part]
        assert_equal([steps(self.selector)[i] for i in places], [np.sort(s) for s in expected])
        errors, counts = zip(*map(self.score, expected), strict=True)
        assert_allclose(self.selector.history_rmse_[part], errors, rtol=1e-6)
        assert_equal(self.selector.history_components_[part], counts)

    def check_best_of(self, expected, part=slice(None)):
        self.check_history(expected, part)
        assert_equal(kept(self.selector), np.sort(min(expected, key=self)))

    def check_best_prefix(self, ranked):
        """The selection is the best union of the first few of these groups of columns."""
        unions = (tuple(np.unique(np.hstack(ranked[: k + 1]))) for k in range(len(ranked)))
        self.check_best_of(list(dict.fromkeys(unions)), self.selector.history_runs_ == -1)

    def eliminate(self, groups, fewest, while_gaining=False):
        path, groups = [np.hstack(groups)], list(groups)
        while len(groups) > fewest:
            rests = [np.hstack(groups[:k] + groups[k + 1 :]) for k in range(len(groups))]
            worst = np.argmin([self(rest) for rest in rests])
            if while_gaining and self(rests[worst]) >= self(path[-1]):
                break
            path.append(rests[worst])
            del groups[worst]
        return path
