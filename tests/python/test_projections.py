"""Principal axes, and the steps that keep or remove directions."""

import numpy as np
import pytest
from chemotools import projection
from numpy.testing import assert_allclose, assert_equal
from scipy.linalg import fractional_matrix_power
from sklearn import decomposition

import overtone as ot
from overtone.preprocess import EPO, GLSW, OSC, FlexiblePCA, FlexibleSVD


def assert_close(ours, expected, tolerance=1e-10):
    assert_allclose(ours, expected, rtol=0, atol=tolerance * np.abs(expected).max())


def assert_same_axes(ours, expected, tolerance=1e-8):
    assert_close(ours * np.sign(np.sum(ours * expected, 1))[:, None], expected, tolerance)


@pytest.mark.parametrize("name", ["tecator.csv", "corn_m5.csv", "nirsoil.csv.gz"])
@pytest.mark.parametrize("count", [5, 30, 60])
def test_weak_components_of_real_spectra(name, count, public):
    X = public(name).X[:, :240]
    _, values, right = np.linalg.svd(X - X.mean(0), full_matrices=False)
    step = FlexiblePCA(count).fit(X)
    assert_allclose(step.explained_variance_, values[:count] ** 2 / (len(X) - 1), rtol=2e-9)
    assert_same_axes(step.components_, right[:count], 1e-7)


@pytest.mark.parametrize(("noise", "by_svd"), [(1e-2, False), (1e-5, False), (1e-10, True)])
@pytest.mark.parametrize("width", [67, 72, 530])
def test_svd_is_the_last_resort(noise, by_svd, width):
    random = np.random.default_rng(0)
    X = random.normal(size=(2500, 20)) * 0.4 ** np.arange(20) @ random.random((20, width))
    X += 5 + random.normal(0, noise, X.shape)
    with ot.trace() as calls:
        step = FlexiblePCA(40, device="cpu").fit(X)
    assert any(call.kernel == "svd" for call in calls) == by_svd
    values = np.linalg.svd(X - X.mean(0), compute_uv=False)[:40]
    ours = np.sqrt(step.explained_variance_ * 2499)
    assert_allclose(ours, values, rtol=1e-9, atol=1e-14 * values[0])
    assert_close(step.components_ @ step.components_.T, np.eye(40), 1e-9)


def test_strong_axis_of_a_single_row_is_found():
    random = np.random.default_rng(0)
    X = random.normal(size=(900, 3)) @ random.random((3, 80)) + random.normal(0, 1e-4, (900, 80))
    X[1] += random.normal(0, 100, 80)
    expected = decomposition.PCA(10, svd_solver="full").fit(X)
    assert_same_axes(FlexiblePCA(10).fit(X).components_, expected.components_)


def test_equal_variances_give_orthogonal_axes():
    X = np.vstack([np.eye(80), -np.eye(80)])
    axes = FlexiblePCA(10).fit(X).components_
    assert_close(axes @ axes.T, np.eye(10), 1e-13)


@pytest.mark.parametrize("n_components", [4, 0.95, 0.99999])
@pytest.mark.parametrize("whiten", [False, True])
@pytest.mark.parametrize("rows", [40, 172])
def test_flexible_pca(n_components, whiten, rows, meat):
    X, new = meat[0][:rows], meat[2]
    theirs = decomposition.PCA(n_components, whiten=whiten, svd_solver="full").fit(X)
    ours = FlexiblePCA(n_components, whiten=whiten).fit(X)
    assert_close(ours.transform(new), theirs.transform(new), 1e-8)
    assert_allclose(ours.explained_variance_ratio_, theirs.explained_variance_ratio_)
    weights = np.arange(1.0, ours.n_components_ + 1)
    coefficients, intercept = ours.fold(weights)
    assert_close(new @ coefficients + intercept, ours.transform(new) @ weights)


@pytest.mark.parametrize("offset", [0, 1e4])
def test_flexible_svd(offset, meat):
    X = meat[0] + offset
    right = np.linalg.svd(X, full_matrices=False)[2][:8]
    ratios = (X @ right.T).var(0) / X.var(0).sum()
    ours = FlexibleSVD(8).fit(X)
    assert_same_axes(ours.components_, right)
    assert_allclose(ours.explained_variance_ratio_, ratios)
    for share in 0.5, 0.99, 0.9999:
        assert FlexibleSVD(share).fit(X).n_components_ == np.sum(ratios.cumsum() < share) + 1


def test_flexible_svd_matches_scikit_learn(meat):
    theirs = decomposition.TruncatedSVD(5, algorithm="arpack", random_state=0).fit(meat[0])
    assert_close(FlexibleSVD(5).fit(meat[0]).transform(meat[2]), theirs.transform(meat[2]))


@pytest.mark.parametrize("method", [FlexiblePCA, FlexibleSVD])
@pytest.mark.parametrize("rows", [30, 300])
def test_scores_stop_at_the_rank(method, rows, tecator):
    X = np.random.default_rng(0).random((rows, 3)) @ tecator.X[[0, 50, 100]]
    with pytest.warns(ot.OvertoneWarning, match="used 3 of the 4 components"):
        assert method(4).fit_transform(X).shape == (rows, 3)
    assert method(1 - 1e-16).fit(X).n_components_ == 3
    with pytest.raises(ValueError, match="n_components must be an integer, or a share"):
        method(1.0).fit(X)


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("rows", [40, 172])
def test_osc_matches_chemotools(count, rows, meat):
    X, y, new = meat[0][:rows], meat[1][:rows], meat[2]
    for method, theirs in (
        ("fearn", projection.OrthogonalSignalCorrection(count, method="fearn")),
        ("opls", projection.OrthogonalPLS(count, copy=True)),
    ):
        expected = theirs.fit(X.copy(), y.copy()).transform(new.copy())
        assert_close(OSC(count, method=method).fit(X, y).transform(new), expected)


@pytest.mark.parametrize("method", ["fearn", "opls"])
@pytest.mark.parametrize("scale", [False, True])
def test_osc_removes_scores_orthogonal_to_every_response(method, scale, tecator):
    X = tecator.X
    Y = np.column_stack([tecator.reference(name) for name in ("fat", "water", "protein")])
    step = OSC(12, method=method, scale=scale).fit(X, Y)
    scores = (X - step.mean_) @ step.rotations_.T
    assert_close(np.corrcoef(scores.T, Y.T)[:12], np.eye(12, 15), 1e-8)
    assert_close(step.transform(X), X - scores @ step.loadings_)


def test_pls_after_the_opls_filter_needs_one_component(meat):
    X, y, new, _ = meat
    step = OSC(14, method="opls").fit(X, y)
    predicted = ot.models.PLS(1).fit(step.transform(X), y).predict(step.transform(new))
    assert_close(predicted, ot.models.PLS(15).fit(X, y).predict(new), 1e-8)


@pytest.mark.parametrize("method", ["fearn", "opls"])
def test_osc_undoes_its_scaling_and_leaves_constant_channels(method, meat):
    X, y = meat[:2]
    expected = OSC(2, method=method).fit_transform(X / X.std(0), y) * X.std(0)
    constant = 0.3 + 1e-16 * np.random.default_rng(0).normal(size=(len(X), 1))
    ours = OSC(2, method=method, scale=True).fit_transform(np.hstack([X, constant]), y)
    assert_close(ours[:, :-1], expected)
    assert_equal(ours[:, -1:], constant)


@pytest.mark.parametrize("method", ["fearn", "opls"])
def test_osc_with_constant_responses_or_too_few_directions(method, meat):
    X, y = meat[:2]
    step = OSC(3, method=method)
    expected = step.fit_transform(X, y)
    assert_close(step.fit_transform(X, np.column_stack([y, 3 * y + 1])), expected)
    with pytest.warns(ot.OvertoneWarning, match="response 0 .* is constant"):
        assert_close(step.fit_transform(X, np.column_stack([0 * y + 0.1, y])), expected)
    with pytest.warns(ot.OvertoneWarning, match="removed nothing|is constant"):
        assert_equal(step.fit_transform(X, 0 * y + 0.1), X)
    amounts = np.random.default_rng(0).random((30, 3))
    with pytest.warns(ot.OvertoneWarning, match="removed 2 of the 3 components"):
        step.fit(amounts @ X[[0, 50, 100]], amounts[:, 0])


@pytest.fixture(scope="module")
def corn(public):
    """The same samples on two instruments."""
    return [public(f"corn_{name}.csv").X[:, ::5] for name in ("m5", "mp5")]


def test_epo_leaves_nothing_along_the_differences(corn):
    first, second = corn
    differences = (first - second)[:30]
    axes = np.linalg.svd(differences)[2][:3]
    out = EPO(3, differences=differences).fit(first[:30]).transform(second)
    assert_close(out, second - second @ axes.T @ axes)
    assert_allclose(out @ axes.T, 0, atol=1e-10)


@pytest.mark.parametrize("method", [EPO, GLSW])
def test_differences_from_groups(method, corn):
    X = np.vstack(corn)
    groups = np.random.default_rng(0).integers(0, 60, len(X))
    differences = X - [X[groups == group].mean(0) for group in groups]
    expected = method(differences=differences).fit_transform(X)
    assert_close(method().fit(X, groups=groups).transform(X), expected)
    expected = method(differences=X - X.mean(0)).fit_transform(X)
    assert_close(method(differences="mean").fit_transform(X), expected)


@pytest.mark.parametrize("alpha", [1e-5, 0.02, 10])
@pytest.mark.parametrize("width", [20, 100, 140])
def test_glsw_matches_its_formula(alpha, width, corn):
    first, second = (X[:, :width] for X in corn)
    differences = (first - second)[:60]
    weights = fractional_matrix_power(differences.T @ differences / alpha + np.eye(width), -0.5)
    step = GLSW(alpha, differences=differences).fit(first)
    assert_close(step.transform(second), second @ weights, 1e-8)


def test_glsw_lies_between_the_identity_and_epo(corn):
    X, differences = corn[0], (corn[0] - corn[1])[:4]
    assert_close(GLSW(1e30, differences=differences).fit_transform(X), X)
    expected = EPO(4, differences=differences).fit_transform(X)
    assert_close(GLSW(1e-40, differences=differences).fit_transform(X), expected)


def test_differences_that_are_missing_or_degenerate(corn):
    X = corn[0]
    with pytest.raises(ValueError, match="needs the parameter differences, or groups"):
        EPO().fit(X)
    with pytest.raises(ValueError, match="no group has two rows"):
        GLSW().fit(X, groups=np.arange(len(X)))
    with pytest.raises(ValueError, match=r"differences is 2 x 7, but .* 140 channels"):
        EPO(differences=np.ones((2, 7))).fit(X)
    with pytest.warns(ot.OvertoneWarning, match="removed 1 of the 2 components"):
        out = EPO(differences=(X + 1e-3) - X).fit_transform(X)
    assert_close(out, X - X.mean(1, keepdims=True))
    assert_close(EPO(1, differences=np.ones(140)).fit_transform(X), out)
    with pytest.warns(ot.OvertoneWarning, match="the differences are zero"):
        step = GLSW().fit(np.vstack([X, X]), groups=np.tile(np.arange(len(X)), 2))
    assert_equal(step.transform(X), X)


@pytest.mark.parametrize("shape", [(12, 200_000), (200_000, 14)])
def test_no_matrix_is_square_in_the_long_side(shape):
    """Such a matrix would take 320 GB."""
    X = np.random.default_rng(0).random(shape)
    steps = [FlexiblePCA(), FlexibleSVD(), OSC(), OSC(method="opls")]
    steps += [EPO(differences="mean"), GLSW(differences="mean")]
    for step in [*steps, ot.preprocess.WaveletPCA(level=1)]:
        assert len(step.set_params(device="cpu").fit_transform(X, X[:, 0])) == len(X)
