"""Running an augmenter, and judging what it drew."""

import numpy as np
from numpy.testing import assert_allclose
from scipy import stats


def run(method, X, axis=None):
    result = method.augment(X, wavelengths=axis)
    return result.X, {k: v[:, None] if v.ndim == 1 else v for k, v in result.details.items()}


def close(actual, expected, atol=1e-12):
    assert_allclose(actual, expected, rtol=0, atol=atol)


def follows(values, law):
    return stats.kstest(np.ravel(values), law.cdf).pvalue > 0.001
