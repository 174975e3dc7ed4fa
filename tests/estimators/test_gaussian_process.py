import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.gaussian_process import GaussianProcessClassifier, GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel

import structkern as sk
from tests import generators as make
from tests import ridge_oracles as oracle

POINTS, Y, _ = oracle.problem(20, targets=1)
TEXTS = make.strings(20)
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@pytest.mark.parametrize(
    ("kernel", "X"),
    [(sk.Spectrum(2), TEXTS), (sk.WeisfeilerLehman(1) + sk.ShortestPath(), pd.Series(make.graphs(20)))],
    ids=["strings", "graphs"],
)
def test_the_posterior_is_that_of_the_gram(kernel, X):
    process = GaussianProcessRegressor(sk.as_gp_kernel(kernel), alpha=0.3).fit(X[:15], Y[:15, 0])
    K, cross = kernel(X[:15]) + 0.3 * np.eye(15), kernel(X[15:], X[:15])
    variances = kernel.diag(X[15:]) - np.diag(cross @ np.linalg.solve(K, cross.T))
    expected = cross @ np.linalg.solve(K, Y[:15, 0]), np.sqrt(variances)
    assert_allclose(process.predict(X[15:], return_std=True), expected, atol=1e-9)


def test_scale_and_noise_are_learned_as_with_scikit_learns_own_kernel():
    ours, theirs = (
        GaussianProcessRegressor(ConstantKernel() * kernel + WhiteKernel()).fit(POINTS, Y)
        for kernel in (sk.as_gp_kernel(sk.Gaussian(2.0)), RBF(2.0, "fixed"))
    )
    assert_allclose(ours.kernel_.theta, theirs.kernel_.theta, atol=1e-6)
    assert ours.kernel_.requires_vector_input


def test_many_classes_of_text():
    texts = [word * times for word in ("ab", "cd", "ef") for times in (2, 3, 4)]
    prior = ConstantKernel() * sk.as_gp_kernel(sk.Spectrum(2)) + WhiteKernel()
    process = GaussianProcessClassifier(prior).fit(texts, np.repeat([0, 1, 2], 3))
    assert_array_equal(process.predict(["efe", "aba", "cdc"]), [2, 0, 1])


def test_a_clone_is_equal_apart_and_keeps_what_was_learned():
    kernel = sk.Spectrum(2, weighting="tfidf")
    with pytest.raises(NotFittedError, match="fit"):
        sk.as_gp_kernel(kernel)(TEXTS)
    original = sk.as_gp_kernel(kernel.fit(TEXTS))
    copy = clone(original)
    assert copy == original
    assert_array_equal(copy(TEXTS), kernel(TEXTS))
    GaussianProcessRegressor(copy).set_params(kernel__kernel__k=3)
    assert (copy.kernel.k, kernel.k) == (3, 2)
    assert copy != original


def test_refusals():
    with pytest.raises(ValueError, match="not positive definite"):
        sk.as_gp_kernel(sk.Uniform())
    with pytest.raises(TypeError, match="must be a kernel"):
        sk.as_gp_kernel("rbf")
    with pytest.raises(ValueError, match="Y is None"):
        sk.as_gp_kernel(sk.Linear())(POINTS, POINTS, eval_gradient=True)
