import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal
from scipy.signal import detrend, savgol_filter

import overtone as ot


def compact_views(X):
    def smoothed(window, degree, deriv):
        return savgol_filter(X, window, degree, deriv, mode="constant")

    axis = np.linspace(-1, 1, X.shape[1])
    padded = np.pad(X, [(0, 0), (1, 1)])
    return [
        X,
        *(smoothed(*f) for f in [(11, 2, 0), (21, 3, 0), (11, 2, 1), (21, 3, 1), (11, 2, 2)]),
        detrend(X),
        X - (np.vander(axis, 3) @ np.polyfit(axis, X.T, 2)).T,
        (padded[:, 2:] - padded[:, :-2]) / 2,
    ]


def test_soft_gating_is_the_mean_view_and_hard_gating_one_of_them(tecator):
    views = compact_views(tecator.X)
    mixed = ot.preprocess.OperatorMixture().fit_transform(tecator.X)
    assert_allclose(mixed, np.mean(views, axis=0), atol=1e-12)
    for number, view in enumerate(views):
        one = ot.preprocess.OperatorMixture(gating="hard", selected=number)
        assert_allclose(one.fit_transform(tecator.X), view, atol=1e-12)


def test_own_bank_with_a_chain_and_its_transpose(meat):
    X, y = meat[:2]
    mixture = ot.preprocess.OperatorMixture(["detrend | savgol(5, deriv=1)", "savgol(7)"]).fit(X)
    expected = (savgol_filter(detrend(X), 5, 2, 1) + savgol_filter(X, 7, 2)) / 2
    assert_allclose(mixture.transform(X), expected, atol=1e-12)
    assert_allclose(expected.T @ y, mixture.transform([X.T @ y])[0], rtol=1e-10)
    again = ot.Pipeline(ot.Pipeline([mixture]).line).fit_transform(X)
    assert_equal(again, mixture.transform(X))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("snv", "not linear"),
        ("msc", "learns"),
        ("crop(5)", "100 channels into 95"),
        ("x", "no method"),
    ],
)
def test_operator_that_does_not_qualify_is_named(line, cause, tecator):
    with pytest.raises(ValueError, match=f"operators cannot have '.*': .*{cause}"):
        ot.preprocess.OperatorMixture(["none", line]).fit(tecator.X)
