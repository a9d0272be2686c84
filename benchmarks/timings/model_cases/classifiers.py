"""Classifiers, on three classes."""

from . import Case, Large
from ._peers import TEN, n4m

CASES = {
    "pls_da": Case(TEN),
    "opls_da": Case(
        work=lambda method, task: method.fit(task.X, task.labels > 0).predict(task.new)
    ),
    "pls_lda": Case(TEN, [n4m("PLSLDA", y="labels")]),
    "pls_qda": Case(TEN, [n4m("PLSQDA", y="labels")]),
    "pls_qda probabilities": Case(
        {"n_components": 30},
        work=lambda method, task: method.fit(task.X, task.labels).predict_proba(task.new),
        large=Large(100_000, 2000),
    ),
    "pls_logistic": Case(TEN, [n4m("PLSLogistic", y="labels")]),
    "sparse_pls_da": Case(TEN, [n4m("SparsePLSDA", y="labels")]),
}
