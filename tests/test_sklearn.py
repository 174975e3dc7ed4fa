"""Kernels in a Pipeline, feeding scikit-learn's own models, and searched over in other processes."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.decomposition import KernelPCA
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.svm import SVC

import structkern as sk
from tests import generators as make

TEXT = make.strings(60, "abc", longest=20)
COUNTS = np.array([text.count("ab") for text in TEXT])


@pytest.mark.parametrize(
    ("model", "y"),
    [
        (SVC(kernel="precomputed"), COUNTS > 0),
        (KernelRidge(kernel="precomputed"), COUNTS),
        (make_pipeline(KernelPCA(4, kernel="precomputed"), Ridge()), COUNTS),
    ],
    ids=["SVC", "KernelRidge", "KernelPCA"],
)
def test_a_parallel_search_scores_as_grams_made_by_hand(model, y):
    kernel, folds, lengths = sk.Spectrum(weighting="tfidf"), KFold(3), [1, 2]
    pipeline = Pipeline([("kernel", kernel), ("model", model)])
    search = GridSearchCV(pipeline, {"kernel__k": lengths}, cv=folds, n_jobs=2, error_score="raise").fit(TEXT, y)

    def by_hand(k, train, test):
        training, queries = [TEXT[i] for i in train], [TEXT[i] for i in test]
        fitted = clone(kernel).set_params(k=k).fit(training)
        return clone(model).fit(fitted(training), y[train]).score(fitted(queries, training), y[test])

    expected = [np.mean([by_hand(k, *split) for split in folds.split(TEXT)]) for k in lengths]
    assert_allclose(search.cv_results_["mean_test_score"], expected)
    assert search.predict(["abab", "cc"]).shape == (2,)


def test_a_parallel_search_reaches_the_kernel_of_our_own_estimators():
    grid = {"kernel__k": [1, 2], "C": [1, 10]}
    alone, shared = (
        GridSearchCV(sk.KernelSVC(sk.Spectrum()), grid, cv=3, n_jobs=jobs, error_score="raise").fit(TEXT, COUNTS > 0)
        for jobs in (1, 2)
    )
    assert_allclose(shared.cv_results_["mean_test_score"], alone.cv_results_["mean_test_score"])
    assert shared.best_estimator_.kernel_.k == 2
