"""Ridge, kernel, Gaussian-process and local models."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import linear_model
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel
from sklearn.metrics import pairwise_kernels

import overtone as ot
from model_oracles import agree, agree_but_for_signs, sklearn_pls
from overtone.models import GaussianProcessPLS, KernelPLS, LocallyWeightedPLS, Ridge


@pytest.mark.parametrize("rows", [40, 172])
@pytest.mark.parametrize("least", [-7, -3])
def test_ridge_path_and_leave_one_out(rows, least, meats):
    X, Y, new = meats[0][:rows], meats[1][:rows], meats[2]
    alphas = np.logspace(least, 0, 4)
    model = Ridge(alphas=alphas).fit(X, Y)
    for k, alpha in enumerate(alphas):
        oracle = linear_model.Ridge(alpha, solver="svd")
        errors = [
            oracle.fit(np.delete(X, i, 0), np.delete(Y, i, 0)).predict(X[[i]]) - Y[i]
            for i in range(rows)
        ]
        assert_allclose(model.loo_rmse_[k], np.sqrt(np.mean(np.square(errors))), rtol=1e-7)
        agree(new @ model.coef_path_[3 * k : 3 * k + 3].T, new @ oracle.fit(X, Y).coef_.T)
        agree(Ridge(alpha).fit(X, Y).predict(new), oracle.predict(new))
    assert model.alpha_ == alphas[model.loo_rmse_.argmin()]
    agree(model.predict(new), Ridge(model.alpha_).fit(X, Y).predict(new))


@pytest.mark.parametrize("device", ["cpu", "scalar"])
@pytest.mark.parametrize(
    "settings", [{"kernel": "rbf"}, {"kernel": "poly", "degree": 2, "coef0": 2}]
)
def test_kernel_pls_is_pls_on_the_root_of_the_kernel(settings, device, meats):
    X, Y, new, _ = meats
    both = np.vstack([X, new])
    others = {name: value for name, value in settings.items() if name != "kernel"}
    K = pairwise_kernels(both, metric=settings["kernel"], gamma=1 / (100 * X.var()), **others)
    values, vectors = np.linalg.eigh(K)
    F = vectors * np.sqrt(np.maximum(values, 0))
    oracle = sklearn_pls(6).fit(F[:172], Y)
    model = KernelPLS(6, device=device, **settings).fit(X, Y)
    agree(model.predict(new), oracle.predict(F[172:]))
    scores = oracle.transform(F[172:]) / np.linalg.norm(oracle.x_scores_, axis=0)
    agree_but_for_signs(model.transform(new), scores, 1e-6)


def test_kernel_pls_stops_at_the_rank(meat):
    with pytest.warns(ot.OvertoneWarning, match="used 3 of the 6"):
        KernelPLS(6, kernel="linear").fit(meat[0][:, ::40], meat[1])


def process(length, signal, noise):
    kernel = ConstantKernel(signal, (1e-9, 1e12)) * RBF(length) + WhiteKernel(noise)
    return GaussianProcessRegressor(kernel, alpha=0, optimizer=None)


@pytest.mark.parametrize("device", ["cpu", "scalar"])
def test_gaussian_process_matches_scikit_learn(device, meat):
    X, y, new, _ = meat
    pls = sklearn_pls(5).fit(X, y)
    oracle = process(2, 50, 0.1).fit(pls.transform(X), y - y.mean())
    mean, deviation = oracle.predict(pls.transform(new), return_std=True)
    model = GaussianProcessPLS(
        5,
        scale=False,
        length_scale=2,
        signal_variance=50,
        noise_variance=0.1,
        optimize=False,
        device=device,
    ).fit(X, y)
    agree(model.predict(new), mean + y.mean())
    agree(model.predict_std(new), deviation)


def test_tuning_reaches_the_likelihood_that_scikit_learn_does(distinct_meat):
    X, y = distinct_meat
    model = GaussianProcessPLS(8).fit(X, y)
    ours = process(model.length_scale_, model.signal_variance_, model.noise_variance_)
    theirs = process(3, 1000, 1).set_params(optimizer="fmin_l_bfgs_b")
    ours, theirs = (
        fit.fit(model.x_scores_, y - y.mean()).log_marginal_likelihood() for fit in (ours, theirs)
    )
    assert ours > theirs - 0.01
    with pytest.warns(ot.OvertoneWarning, match="did not converge in 1"):
        GaussianProcessPLS(8, max_iter=1).fit(X, y)


@pytest.mark.parametrize("neighbours", [None, 30])
def test_local_models(neighbours, meats):
    X, Y, new = meats[0], meats[1], meats[2][:12]
    expected = []
    for query in new:
        d = np.linalg.norm(X - query, axis=1)
        weights = np.exp(-d / (0.5 * d.std(ddof=1)))
        weights[np.argsort(d, kind="stable")[neighbours or 172 :]] = 0
        x_mean, y_mean = (np.average(table, 0, weights) for table in (X, Y))
        E, F = (np.sqrt(weights)[:, None] * table for table in (X - x_mean, Y - y_mean))
        fit = sklearn_pls(4).fit(np.vstack([E, -E]), np.vstack([F, -F]))
        expected.append(fit.predict([query - x_mean])[0] + y_mean)
    agree(
        LocallyWeightedPLS(4, bandwidth=0.5, n_neighbors=neighbours).fit(X, Y).predict(new),
        expected,
    )


@pytest.mark.parametrize("model", [KernelPLS(device="cpu"), GaussianProcessPLS(device="cpu")])
def test_a_kernel_matrix_beyond_the_memory_is_refused_with_its_size(model):
    X = np.random.default_rng(0).random((2_000_000, 2))
    with pytest.raises(ValueError, match=r"samples would need [\d,.]+ .B"):
        model.fit(X, X[:, 0])
