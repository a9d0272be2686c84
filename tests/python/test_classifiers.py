"""Classifiers, and the generalised linear and survival models."""

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose, assert_equal
from scipy import stats
from scipy.special import softmax
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression

import overtone as ot
from model_oracles import agree, sklearn_pls, unit
from overtone.models import PLSGLM, PLSLDA, PLSQDA, SIMCA, PLSCox, PLSLogistic, SparsePLSDA


def indicators(labels):
    return (labels[:, None] == np.unique(labels)).astype(float)


def scores(X, labels, new, components=6):
    pls = sklearn_pls(components).fit(X, indicators(labels))
    return pls.transform(X), pls.transform(new)


def normal_classes(T, labels, new, priors=None, pooled=True, shrink=0.0):
    parts = [T[labels == label] for label in np.unique(labels)]
    common = sum((len(own) - 1) * np.cov(own.T) for own in parts) / (len(T) - len(parts))
    columns = []
    for own in parts:
        covariance = (
            common if pooled else (1 - shrink) * np.cov(own.T) + shrink * np.eye(T.shape[1])
        )
        columns.append(stats.multivariate_normal(own.mean(0), covariance).logpdf(new))
    return softmax(np.transpose(columns) + np.log(priors or [len(own) for own in parts]), axis=1)


@pytest.mark.parametrize("priors", [None, [0.2, 0.3, 0.5]])
def test_lda_and_qda(priors, grades):
    X, labels, new, _ = grades
    T, T_new = scores(X, labels, new)
    lda = PLSLDA(6, priors=priors).fit(X, labels)
    expected = normal_classes(T, labels, T_new, priors)
    agree(lda.predict_proba(new), expected)
    assert_equal(lda.predict(new), np.unique(labels)[expected.argmax(1)])
    agree(new @ lda.coef_.T + lda.intercept_, lda.decision_function(new))
    for shrink in 0, 0.01:
        qda = PLSQDA(6, priors=priors, reg_param=shrink).fit(X, labels)
        agree(qda.predict_proba(new), normal_classes(T, labels, T_new, priors, False, shrink))


def test_qda_names_a_class_that_is_too_small(grades):
    labels = np.where(np.arange(172) < 4, "rare", grades[1])
    with pytest.raises(ValueError, match="class 'rare' has 4 sample"):
        PLSQDA(4).fit(grades[0], labels)
    assert "rare" in PLSQDA(4, reg_param=0.1).fit(grades[0], labels).classes_


@pytest.mark.parametrize("two", [False, True])
def test_logistic_regression(two, grades):
    X, labels, new, _ = grades
    labels = labels == "rich" if two else labels
    T, T_new = scores(X, labels, new)
    oracle = LogisticRegression(C=50, solver="newton-cg", tol=1e-13, max_iter=1000).fit(T, labels)
    model = PLSLogistic(6, C=50).fit(X, labels)
    agree(model.predict_proba(new), oracle.predict_proba(T_new), 1e-6)
    agree(model.decision_function(new), oracle.decision_function(T_new), 1e-6)
    with pytest.warns(ot.OvertoneWarning, match="did not converge in 2"):
        PLSLogistic(6, C=50, max_iter=2).fit(X, labels)


@pytest.mark.parametrize("two", [False, True])
def test_sparse_pls_da(two, grades):
    X, labels, new, _ = grades
    labels = labels == "rich" if two else labels
    sparse = ot.models.SparsePLS(5, eta=0.8).fit(X, indicators(labels)[:, int(two) :])
    expected = normal_classes(sparse.transform(X), labels, sparse.transform(new))
    agree(SparsePLSDA(5, eta=0.8).fit(X, labels).predict_proba(new), expected)
    plain = SparsePLSDA(5, eta=0.8, classifier="largest_response").fit(X, labels)
    fitted = sparse.predict(new)
    agree(plain.decision_function(new), 2 * fitted[:, 0] - 1 if two else fitted)


def test_simca_follows_the_paper(grades):
    X, labels, new, _ = grades
    model = SIMCA([2, 3, 4], moments="training").fit(X, labels)
    for k, label in enumerate(model.classes_):
        pca = PCA(k + 2, svd_solver="full").fit(X[labels == label])

        def distances(rows, pca=pca):
            T = pca.transform(rows)
            rest = rows - pca.inverse_transform(T)
            return np.array([(T**2 / pca.explained_variance_).sum(1), (rest**2).sum(1)])

        own = distances(X[labels == label])
        freedom = np.maximum(np.round(2 * own.mean(1) ** 2 / own.var(1, ddof=1)), 1)
        expected = freedom / own.mean(1) @ distances(new) / stats.chi2.ppf(0.95, freedom.sum())
        agree(model.distances(new)[:, k], expected)
        assert_equal(model.membership(new)[:, k], expected <= 1)


def test_simca_rejects_new_members_at_the_stated_rate(mixtures):
    rates = []
    for seed in range(10):
        X = mixtures(1060, seed=seed)[0]
        model = SIMCA(6).fit(X[:60], ["pure"] * 60)
        rates.append(1 - model.membership(X[60:]).mean())
        assert not model.membership(X[60:] + 0.1 * np.sin(np.arange(120))).any()
    assert 0.02 < np.mean(rates) < 0.08


FAMILIES = {
    "gaussian": sm.families.Gaussian(),
    "binomial": sm.families.Binomial(),
    "poisson": sm.families.Poisson(),
}


def outcomes(family, fat):
    random = np.random.default_rng(0)
    return {
        "gaussian": fat,
        "binomial": random.binomial(1, fat / 50),
        "poisson": random.poisson(fat / 4),
    }[family]


def glm(family, y, *columns):
    return sm.GLM(y, np.column_stack([np.ones(len(y)), *columns]), FAMILIES[family]).fit(tol=1e-12)


@pytest.mark.parametrize("family", FAMILIES)
def test_glm_follows_the_paper(family, meat):
    X, y = meat[0][:, ::8], outcomes(family, meat[1])
    Z = stats.zscore(X)
    E, T = Z, []
    for _ in range(3):
        T.append(E @ unit(np.array([glm(family, y, *T, column).params[-1] for column in Z.T])))
        E = E - np.outer(T[-1], E.T @ T[-1] / (T[-1] @ T[-1]))
    agree(PLSGLM(3, family=family).fit(X, y).predict(X), glm(family, y, *T).mu, 1e-6)
    agree(
        PLSGLM(4, family=family).fit(X[:, ::4], y).predict(X[:, ::4]),
        glm(family, y, X[:, ::4]).mu,
        1e-6,
    )


def test_glm_says_when_it_cannot_fit(meat):
    X, y = meat[0][:, ::8], meat[1]
    with pytest.raises(ValueError, match=r"from 0 to 1; sample 0 has 22\.5"):
        PLSGLM(family="binomial").fit(X, y)
    with pytest.warns(ot.OvertoneWarning, match="did not converge.*separate"):
        PLSGLM(1, family="binomial").fit(X[:, :1], X[:, 0] > 3)


@pytest.fixture(scope="module")
def survival(meat):
    random = np.random.default_rng(0)
    times = np.ceil(random.exponential(30 * np.exp(-meat[1] / 15)))
    return np.column_stack([times, random.random(172) < 0.7])


@pytest.mark.parametrize("ties", ["efron", "breslow"])
def test_cox(ties, meat, survival):
    X, new = meat[0], meat[2]
    times, events = survival.T
    at_risk = times[:, None] >= times
    hazard = at_risk @ (events / at_risk.sum(0))
    martingale = events - hazard
    residuals = np.sign(martingale) * np.sqrt(-2 * (martingale + events * np.log(hazard)))
    pls = sklearn_pls(4, scale=True).fit(X, residuals)
    oracle = sm.PHReg(times, pls.transform(X), events, ties=ties).fit(tol=1e-12)
    model = PLSCox(4, ties=ties).fit(X, survival)
    agree(model.predict(new), pls.transform(new) @ oracle.params, 1e-6)

    risk = model.predict(X)
    jumps = events / (np.exp(risk) @ at_risk)
    assert_equal(model.event_times_, np.unique(times[events == 1]))
    baseline = (model.event_times_[:, None] >= times) @ jumps
    agree(model.survival(X), np.exp(-np.outer(np.exp(risk), baseline)))
    known = (events[:, None] == 1) & (
        (times[:, None] < times) | (times[:, None] == times) & (events == 0)
    )
    assert_allclose(model.score(X, survival), (np.sign(risk[:, None] - risk)[known].mean() + 1) / 2)


def test_cox_refuses_other_flags(meat, survival):
    with pytest.raises(ValueError, match="1 for an event"):
        PLSCox().fit(meat[0], survival[:, ::-1])
    with pytest.raises(ValueError, match="no event"):
        PLSCox().fit(meat[0], survival * [1, 0])
