"""Local smoothing, typed out from its definitions."""

import math

import numpy as np
from scipy.special import gamma, kv

from structkern import Epanechnikov, Gaussian, Matern, Tricube, Uniform


def matern(t, nu):
    z = math.sqrt(2 * nu) * np.maximum(t, 1e-100)
    return 2 ** (1 - nu) / gamma(nu) * z**nu * kv(nu, z)


#: For each name, what makes the kernel from a bandwidth, and its value at t = distance / bandwidth.
RADIAL = {
    "gaussian": (Gaussian, lambda t: np.exp(-(t**2) / 2)),
    "matern": (lambda h, **options: Matern(0.8, bandwidth=h, **options), lambda t: matern(t, 0.8)),
    "epanechnikov": (Epanechnikov, lambda t: 0.75 * (1 - t**2) * (t <= 1)),
    "tricube": (Tricube, lambda t: (1 - t**3) ** 3 * (t <= 1)),
    "uniform": (Uniform, lambda t: 0.5 * (t <= 1)),
}
WINDOWS = ["epanechnikov", "tricube", "uniform"]


def smooth(name, bandwidth, X, y, w, query, k=None, linear=False):
    t = np.sqrt((((X - query) / bandwidth) ** 2).sum(axis=1))
    if k is not None:
        t = t / np.sort(t)[k if name in ("epanechnikov", "tricube") else k - 1]
    weights = w * RADIAL[name][1](t)
    if not weights.any():
        return np.average(y, axis=0, weights=w * (t == t.min()))
    if not linear:
        return np.average(y, axis=0, weights=weights)
    design = np.column_stack([np.ones(len(X)), X - query])
    return np.linalg.solve(design.T * weights @ design, design.T * weights @ y)[0]


def predict(name, bandwidth, X, y, w, queries, **options):
    return np.array([smooth(name, bandwidth, X, y, w, query, **options) for query in queries])


def leave_one_out_error(name, bandwidth, X, y, w, **options):
    errors = []
    for i in range(len(X)):
        rest = np.arange(len(X)) != i
        errors.append(np.mean((smooth(name, bandwidth, X[rest], y[rest], w[rest], X[i], **options) - y[i]) ** 2))
    return np.average(errors, weights=w)


def noisy_surface(n, columns, seed=0):
    """Points in the unit cube, two targets, and sample weights."""
    rng = np.random.default_rng(seed)
    X = rng.random((n, columns))
    y = np.column_stack([np.sin(5 * X).sum(axis=1), X[:, 0] ** 2]) + rng.normal(0, 0.2, (n, 2))
    return X, y, rng.uniform(0.2, 3, n)
