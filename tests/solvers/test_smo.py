"""SMO against a general optimiser, and against the optimality conditions typed out."""

import numpy as np
import pytest
from scipy.optimize import minimize

from structkern import Gaussian, Spectrum, config_context
from structkern.engine.dense import Dense
from structkern.engine.operator import HeldGram, LazyGram
from structkern.solvers.smo import seems_convex, svm_path
from structkern.solvers.smo_problem import Problem
from structkern.solvers.smo_rows import CachedRows, FactoredGram, HeldRows

PATH = [0.001, 0.01, 1.0, 30.0, 0.3]


def random_problem(rng, signal, regression):
    weights = rng.choice([0.0, 0.5, 1.0, 3.0], len(signal))
    y = signal + 0.5 * rng.normal(size=len(signal))
    return Problem.regression(y, weights, 0.3) if regression else Problem.classification(y > 0, weights)


def assert_optimal(K, problem, C, solution, tol=1e-3):
    beta, epsilon = solution.coefficients, problem.epsilon
    assert solution.converged
    assert abs(beta.sum()) < 1e-9 * C
    assert np.all((C * problem.lower <= beta) & (beta <= C * problem.upper))
    np.testing.assert_allclose(solution.values, K @ beta + solution.intercept, atol=1e-8)
    for error, b, lower, upper in zip(
        problem.targets - solution.values, beta, problem.lower, problem.upper, strict=True
    ):
        if b < C * upper:
            assert error <= (epsilon if b >= 0 else -epsilon) + tol
        if b > C * lower:
            assert error >= (-epsilon if b <= 0 else epsilon) - tol


@pytest.mark.parametrize("regression", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_equals_a_general_optimiser(seed, regression):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(14, 3))
    K, problem, C = Gaussian()(X), random_problem(rng, X[:, 0], regression), 2.0

    def objective(parts):
        beta = parts[:14] - parts[14:]
        return beta @ K @ beta / 2 - problem.targets @ beta + problem.epsilon * parts.sum()

    bounds = [(0, C * limit) for limit in (*problem.upper, *-problem.lower)]
    balanced = {"type": "eq", "fun": lambda parts: parts[:14].sum() - parts[14:].sum()}
    best = minimize(objective, np.zeros(28), method="SLSQP", bounds=bounds, constraints=balanced, tol=1e-14).x
    (solution,) = svm_path(HeldGram(K), problem, [C])
    np.testing.assert_allclose(solution.coefficients, best[:14] - best[14:], atol=1e-5)


def held(rng):
    X = rng.normal(size=(400, 3))
    index = rng.integers(400, size=300)  # shuffled, with repeats
    K = Gaussian()(X)
    K.flags.writeable = False
    return HeldGram(K).take(index), K[np.ix_(index, index)], X[index, 0]


def without_features(rng):
    X = rng.normal(size=(200, 3))
    return LazyGram(Gaussian()._encode(X)), Gaussian()(X), X[:, 0]


def with_features(rng):
    texts = ["".join(rng.choice(list("abcd"), rng.integers(20))) for _ in range(200)]
    signal = np.array([text.count("a") - text.count("b") for text in texts]) / 3
    return LazyGram(Spectrum(2)._encode(texts)), Spectrum(2)(texts), signal


def factored(rng):
    F = rng.normal(size=(200, 5)) / 3
    return FactoredGram(Dense(F)), F @ F.T, 3 * F[:, 0]


@pytest.mark.parametrize("regression", [False, True])
@pytest.mark.parametrize("memory", [20_000, 1e9])
@pytest.mark.parametrize("make", [held, without_features, with_features, factored])
def test_every_point_of_a_path_is_optimal(make, memory, regression):
    rng = np.random.default_rng(0)
    gram, K, signal = make(rng)
    problem = random_problem(rng, signal, regression)
    with config_context(memory=memory):
        for C, solution in zip(PATH, svm_path(gram, problem, PATH), strict=True):
            assert_optimal(K, problem, C, solution)


def test_samples_shrunk_too_early_come_back():
    rng = np.random.default_rng(1)
    X = rng.normal(size=(1500, 6))
    K, problem = Gaussian(3.0)(X), random_problem(rng, X[:, 0] * X[:, 1], False)
    assert_optimal(K, problem, 100.0, next(svm_path(HeldGram(K), problem, [100.0], tol=1e-8)), tol=1e-8)


@pytest.mark.parametrize("Cs", [(1e-4, 1e-3), (10.0, 11.0)])
def test_a_warm_start_saves_steps(Cs):
    rng = np.random.default_rng(0)
    gram, _, signal = held(rng)
    problem = random_problem(rng, signal, False)
    (_, warm), (cold,) = svm_path(gram, problem, Cs), svm_path(gram, problem, Cs[1:])
    assert warm.steps < 0.8 * cold.steps


def test_every_step_descends_even_at_the_corner_of_the_tube():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(40, 1))
    K, problem = Gaussian()(X), random_problem(rng, X[:, 0], True)
    betas = [next(svm_path(HeldGram(K), problem, [100.0], max_iter=steps)).coefficients for steps in range(1, 200)]
    objectives = [b @ K @ b / 2 - problem.targets @ b + problem.epsilon * np.abs(b).sum() for b in betas]
    assert np.diff(objectives).max() < 0


def test_one_class_gives_a_constant():
    (solution,) = svm_path(HeldGram(np.eye(3)), Problem.classification(np.zeros(3), np.ones(3)), [1.0])
    assert solution.values.tolist() == [-1, -1, -1]


def test_a_tolerance_below_rounding_ends():
    rng = np.random.default_rng(0)
    gram, K, signal = held(rng)
    problem = random_problem(rng, signal, False)
    (solution,) = svm_path(gram, problem, [1.0], tol=1e-300)
    assert not solution.converged
    free = (problem.lower < solution.coefficients) & (solution.coefficients < problem.upper)
    np.testing.assert_allclose((K @ solution.coefficients + solution.intercept)[free], problem.targets[free])


def test_the_cache_stays_right_and_within_the_budget():
    rng = np.random.default_rng(0)
    gram, K, _ = without_features(rng)
    with config_context(memory=30_000):
        rows = CachedRows(gram)
    for size in (10, rows.capacity, 7, rows.capacity, 30, 1):
        working, change = rng.choice(200, size, replace=False), np.zeros(200)
        change[working] = rng.normal(size=size)
        np.testing.assert_allclose(rows.among(working).dense(), K[np.ix_(working, working)])
        np.testing.assert_allclose(rows.product(change), K @ change, atol=1e-12)
        np.testing.assert_allclose(HeldRows(HeldGram(K)).product(change), K @ change, atol=1e-12)
        assert rows.block.nbytes <= 30_000


def test_convexity_allows_rounding_and_negated_distances():
    X = np.random.default_rng(0).normal(size=(500, 2))
    K = X @ X.T

    def convex(values):
        return seems_convex(HeldGram(values), np.arange(3))

    assert convex(K.astype(np.float32).astype(np.float64))
    assert convex(-np.abs(X[:, :1] - X[:, 0]))
    assert convex(np.zeros((4, 4)))
    assert not convex(np.tanh(K))
    assert not convex(K + np.triu(np.ones_like(K)))
