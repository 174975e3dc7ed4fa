"""Matérn kernels from rough to smooth: a function drawn from each, and its fit to the same ten points."""

import matplotlib.pyplot as plt
import numpy as np

from structkern import KernelRidgeRegressor, Matern

rng = np.random.default_rng(1)
X = (np.linspace(0.4, 9.6, 10) + rng.uniform(-0.35, 0.35, 10))[:, None]
y = np.sin(X[:, 0]) + 0.6 * np.cos(2.3 * X[:, 0])
line = np.linspace(0, 10, 400)[:, None]
noise = rng.normal(size=len(line))

figure, axes = plt.subplots(2, 4, figsize=(13, 5.5), sharex=True, sharey="row", layout="constrained")
roughness = {}
for nu, (above, below) in zip([0.5, 1.5, 2.5, np.inf], axes.T, strict=True):
    kernel = Matern(nu, bandwidth=1.0)
    drawn = np.linalg.cholesky(kernel(line) + 1e-9 * np.eye(len(line))) @ noise
    mean, std = KernelRidgeRegressor(kernel, alpha=1e-4).fit(X, y).predict(line, return_std=True)
    roughness[nu] = np.abs(np.diff(mean, 2)).max()
    print(f"nu = {nu}: the fit's sharpest bend is {roughness[nu]:.4f}")

    above.plot(line, drawn, "C1", lw=1)
    above.set_title("ν = ∞ (Gaussian)" if nu == np.inf else f"ν = {nu}")
    below.fill_between(line[:, 0], mean - 2 * std, mean + 2 * std, alpha=0.2, lw=0)
    below.plot(line, mean)
    below.plot(X, y, "ko", ms=4)
    below.set_xlabel("x")
axes[0, 0].set_ylabel("a random function")
axes[1, 0].set_ylabel("ridge fit, ± 2 deviations")
figure.savefig("matern_smoothness.png")
