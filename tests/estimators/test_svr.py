import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVR
from sklearn.utils.estimator_checks import check_estimator

from structkern import Gaussian, KernelSVR, Spectrum, config_context

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")

rng = np.random.default_rng(0)
X, QUERIES = rng.normal(size=(150, 3)), rng.normal(size=(30, 3))
Y = np.sin(2 * X[:, 0]) + X[:, 1] + 0.2 * rng.normal(size=150)
WEIGHTS = rng.uniform(0.5, 2, 150)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kernel", [None, "precomputed"])
def test_scikit_learn_checks(kernel):
    check_estimator(KernelSVR(kernel))


@pytest.mark.parametrize("memory", [1e9, 50_000])
@pytest.mark.parametrize(("C", "epsilon"), [(0.01, 0.1), (1.0, 0.0), (20.0, 0.3)])
def test_equals_libsvm(C, epsilon, memory):
    with config_context(memory=memory):
        ours = KernelSVR(Gaussian(), C=C, epsilon=epsilon, tol=1e-9).fit(X, Y, WEIGHTS)
    theirs = SVR(gamma=0.5, C=C, epsilon=epsilon, tol=1e-9).fit(X, Y, WEIGHTS)
    np.testing.assert_array_equal(ours.support_, theirs.support_)
    np.testing.assert_allclose(ours.dual_coef_, theirs.dual_coef_, atol=1e-3 * C)
    np.testing.assert_allclose(ours.intercept_, theirs.intercept_, atol=1e-5)
    np.testing.assert_allclose(ours.predict(QUERIES), theirs.predict(QUERIES), atol=1e-5)


@pytest.mark.parametrize("scoring", [None, "neg_mean_absolute_error"])
def test_the_grid_equals_a_grid_search(scoring):
    grid = [0.1, 1.0, 10.0, 100.0]
    ours = KernelSVR(Gaussian(), C_grid=grid, cv=3, scoring=scoring, tol=1e-7).fit(X, Y)
    search = GridSearchCV(SVR(gamma=0.5, tol=1e-7), {"C": grid}, cv=3, scoring=scoring).fit(X, Y)
    np.testing.assert_allclose(ours.cv_scores_, search.cv_results_["mean_test_score"], atol=1e-4)
    assert search.best_params_["C"] == ours.C_


def test_the_offset_and_units_of_the_target_do_not_matter():
    plain = KernelSVR(Gaussian(), C_grid="auto", tol=1e-6).fit(X, Y)
    moved = KernelSVR(Gaussian(), C_grid="auto", epsilon=100).fit(X, 1e9 + 1000 * Y)
    np.testing.assert_allclose((moved.predict(QUERIES) - 1e9) / 1000, plain.predict(QUERIES), atol=1e-4)


@pytest.mark.parametrize(("kernel", "samples"), [(Spectrum(2), ["ab", "cd"]), ("precomputed", np.eye(2))])
def test_a_tube_that_holds_every_target_needs_no_support(kernel, samples):
    model = KernelSVR(kernel, epsilon=5).fit(samples, [1.0, 3.0])
    assert len(model.support_) == 0
    assert model.predict(samples).tolist() == [2.0, 2.0]


def test_many_targets_are_refused():
    with pytest.raises(ValueError, match="1d array"):
        KernelSVR().fit(X, X)
