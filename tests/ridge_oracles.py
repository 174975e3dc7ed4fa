"""Kernel ridge regression from its definition, one dense solve at a time."""

import numpy as np


def fit(K, Y, alpha, weights, fit_intercept=True):
    """Coefficients and intercepts that zero the gradient: w (y − Kc − b) = αc, and Σc = 0."""
    n = len(K)
    A = np.zeros((n + 1, n + 1))
    A[:n, :n] = weights[:, None] * K + alpha * np.eye(n)
    A[:n, n] = weights * fit_intercept
    A[n] = [1] * n + [0] if fit_intercept else [0] * n + [1]
    solution = np.linalg.solve(A, np.vstack([weights[:, None] * Y, np.zeros(Y.shape[1])]))
    return solution[:n], solution[n]


def leave_one_out(K, Y, alpha, weights, fit_intercept=True):
    predictions = []
    for i in range(len(K)):
        rest = np.arange(len(K)) != i
        coefficients, intercepts = fit(K[rest][:, rest], Y[rest], alpha, weights[rest], fit_intercept)
        predictions.append(K[i, rest] @ coefficients + intercepts)
    return np.array(predictions)


def best_alpha(K, Y, alphas, weights, fit_intercept=True):
    errors = [weights @ ((leave_one_out(K, Y, a, weights, fit_intercept) - Y) ** 2).sum(axis=1) for a in alphas]
    return alphas[np.argmin(errors)]


def deviations(K, cross, diagonal, Y, alpha, weights, fit_intercept=True):
    """Of a new observation; with an intercept, by Rasmussen and Williams's equation 2.42."""
    used = weights > 0
    K, cross, Y = K[used][:, used], cross[:, used], Y[used]
    inverse = np.linalg.inv(K + np.diag(alpha / weights[used]))
    variances = diagonal + alpha - np.einsum("qi,ij,qj->q", cross, inverse, cross)
    if fit_intercept:
        variances += (1 - cross @ inverse.sum(axis=1)) ** 2 / inverse.sum()
        Y = Y - inverse.sum(axis=0) @ Y / inverse.sum()
    return np.sqrt(np.outer(variances, np.diag(Y.T @ inverse @ Y) / len(Y)))


def problem(n, targets=2, seed=0):
    """Points with one repeat, noisy targets far from 0, and uneven weights of which one is 0."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 3))
    X[1] = X[0]
    Y = np.sin(X @ rng.normal(size=(3, targets))) + 0.3 * rng.normal(size=(n, targets)) + 5
    weights = rng.uniform(0.2, 3, n)
    weights[2] = 0
    return X, Y, weights
