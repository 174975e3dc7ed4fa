import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.exceptions import ConvergenceWarning

from structkern import Gaussian, Spectrum, config_context
from structkern.engine.operator import HeldGram, LazyGram
from structkern.solvers import ridge_iterative
from structkern.solvers.landmarks import NystroemMap
from structkern.solvers.lapack import cholesky, substitute, tridiagonalise
from structkern.solvers.ridge import leave_one_out
from structkern.solvers.ridge_landmarks import LandmarkRidge, accumulate
from structkern.solvers.ridge_system import RidgeSystem, squared_error
from tests import generators as make
from tests import ridge_oracles as oracle

ALPHAS = np.array([1e-4, 0.3, 50.0])


def definite(n):
    root = np.random.default_rng(n).normal(size=(n, n + 2))
    return root @ root.T


@pytest.mark.parametrize("n", [1, 2, 3, 32, 33, 97, 98, 256, 257, 520])
def test_factorisations_rebuild_the_matrix_at_every_panel_boundary(n):
    A = definite(n)
    factor = cholesky(A.copy())
    assert_allclose(np.tril(factor), np.linalg.cholesky(A), atol=1e-9)
    assert_allclose(substitute(factor, substitute(factor, A[:, :2]), transposed=True), np.eye(n)[:, :2], atol=1e-7)
    rotation = A.copy()
    diagonal, subdiagonal = tridiagonalise(rotation)
    T = np.diag(diagonal) + np.diag(subdiagonal, 1) + np.diag(subdiagonal, -1)
    assert_allclose(rotation @ rotation.T, np.eye(n), atol=1e-12)
    assert_allclose(rotation.T @ T @ rotation, A, atol=1e-9)


def test_cholesky_reports_a_failure_in_a_late_panel():
    A = definite(300)
    A[290, 290] = -1
    assert cholesky(A) is None


@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize(("n", "targets"), [(3, 1), (40, 2), (25, 40)])
def test_leave_one_out_equals_refitting(n, targets, fit_intercept):
    X, Y, weights = oracle.problem(n, targets)
    K = Gaussian(1.5)(X)
    expected = [oracle.leave_one_out(K, Y, alpha, weights, fit_intercept) for alpha in ALPHAS]
    assert_allclose(leave_one_out(HeldGram(K), Y, ALPHAS, weights, fit_intercept), expected, rtol=1e-7)


def test_leave_one_out_across_strips():
    X, Y, _ = oracle.problem(300)
    K = Gaussian()(X)
    inverse = np.linalg.inv(K + 0.1 * np.eye(300))
    expected = Y - inverse @ Y / inverse.diagonal()[:, None]
    assert_allclose(leave_one_out(HeldGram(K), Y, [0.1], fit_intercept=False)[0], expected, rtol=1e-9)


def test_leave_one_out_marks_the_alphas_that_leave_it_indefinite():
    K = np.diag([1.0, 1.0, -2.0])
    predictions = leave_one_out(HeldGram(K), np.ones((3, 1)), [1.0, 3.0], fit_intercept=False)
    assert np.isnan(predictions[0]).all()
    assert_allclose(predictions[1], 0, atol=1e-12)


@pytest.mark.parametrize("fit_intercept", [True, False])
def test_landmark_leave_one_out_equals_refitting_on_the_approximate_gram(fit_intercept):
    X, Y, weights = oracle.problem(40)
    kernel, index, rows = Gaussian(1.5), np.arange(9), np.arange(3, 40, 2)
    cross = kernel(X, X[index])
    K = cross @ np.linalg.pinv(cross[index], 1e-12) @ cross.T
    samples, origin = kernel._encode(X), np.full(2, 4.0 * fit_intercept)
    nystroem = NystroemMap.of(samples.take(index))
    with config_context(memory=10_000):
        halves = [accumulate(nystroem, samples.take(s), Y[s], weights[s], origin) for s in np.s_[:17, 17:]]
        ridge = LandmarkRidge(nystroem, halves[0] + halves[1], origin, fit_intercept)
        found = ridge.leave_one_out(ALPHAS, samples, rows, Y, weights).predictions
    for number, alpha in enumerate(ALPHAS):
        assert_allclose(found[:, number], oracle.leave_one_out(K, Y, alpha, weights, fit_intercept)[rows], rtol=1e-7)


class CountingGram(HeldGram):
    products = 0

    def matvec(self, coefficients):
        CountingGram.products += 1
        return super().matvec(coefficients)


def test_the_preconditioner_changes_the_steps_and_not_the_result(monkeypatch):
    monkeypatch.setattr(ridge_iterative, "_BLOCK_ROWS", 64)
    X, Y, _ = oracle.problem(200)
    K, steps = Gaussian(3.0)(X), []
    Y[:, 1] = 5  # a column that has converged before the first step
    for memory in (1e4, 1e9):
        system, CountingGram.products = RidgeSystem(CountingGram(K), np.ones(200), True), 0
        with config_context(memory=memory):
            z = ridge_iterative.ConjugateGradients(system).solve(1e-3, system.right_side(Y), 1e-10)
        assert_allclose(z, oracle.fit(K, Y, 1e-3, np.ones(200))[0], atol=1e-5)
        steps.append(CountingGram.products)
    assert steps[1] < steps[0] / 5
    assert steps[0] < 200


def test_conjugate_gradients_end_with_a_warning(monkeypatch):
    monkeypatch.setattr(ridge_iterative, "_MAX_STEPS", 2)
    system = RidgeSystem(LazyGram(Spectrum(2)._encode(make.strings(40))), np.ones(40), True)
    with pytest.warns(ConvergenceWarning, match="after 2 steps"):
        ridge_iterative.ConjugateGradients(system).solve(1e-3, system.right_side(oracle.problem(40)[1]), 1e-10)


def test_validation_is_unseen_and_the_search_stops_past_the_best_alpha():
    X, Y, _ = oracle.problem(150)
    K, alphas, seen = Gaussian(1.5)(X), np.logspace(-8, 2, 11), {}

    def loss(alpha, targets, predictions, weights):
        held_out = np.isin(Y[:, 0], targets[:, 0])
        c, b = oracle.fit(K[~held_out][:, ~held_out], Y[~held_out], alpha, np.ones(120))
        assert_allclose(predictions, K[held_out][:, ~held_out] @ c + b, atol=0.01)
        return seen.setdefault(alpha, squared_error(targets, predictions, weights))

    system = RidgeSystem(HeldGram(K), np.ones(150), True)
    solution = ridge_iterative.solve_matrix_free(system, Y, alphas, loss, np.random.RandomState(0))
    assert solution.alpha == min(seen, key=seen.get)
    assert min(seen) == pytest.approx(solution.alpha / 100)
    assert_allclose(solution.coefficients, oracle.fit(K, Y, solution.alpha, np.ones(150))[0], atol=1e-6)


def test_validation_keeps_a_rare_class_and_a_flat_score_does_not_end_the_search():
    line, shares = np.linspace(0, 3, 100)[:, None], []
    signs = np.where(line > 2.7, 1.0, -1.0)

    def mistakes(alpha, targets, predictions, weights):
        shares.append(np.mean(targets > 0))
        return np.mean(np.sign(predictions) != targets)

    system = RidgeSystem(HeldGram(Gaussian(0.3)(line)), np.ones(100), True)
    for seed in range(3):
        random = np.random.RandomState(seed)
        assert ridge_iterative.solve_matrix_free(system, signs, np.logspace(-2, 5, 8), mistakes, random).alpha <= 10
    assert set(shares) == {0.1}
