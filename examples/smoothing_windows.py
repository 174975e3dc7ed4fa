"""Smooth a noisy curve with each window at three bandwidths, across a gap in the data."""

import warnings

import matplotlib.pyplot as plt
import numpy as np

from structkern import Epanechnikov, Gaussian, NadarayaWatsonRegressor, Tricube, Uniform

rng = np.random.default_rng(0)
x = np.concatenate([rng.uniform(0, 5.5, 110), rng.uniform(7, 10, 60)])
y = np.sin(1.5 * x) + rng.normal(0, 0.25, len(x))
line = np.linspace(0, 10, 600)
# In the gap a narrow window holds no sample, and falls back to the nearest ones.
warnings.filterwarnings("ignore", "No training sample has weight")

figure, axes = plt.subplots(
    4, 2, figsize=(11, 9), sharex="col", sharey="col", width_ratios=[3, 1], layout="constrained"
)
errors = {}
for window, (fits, curve) in zip([Gaussian, Epanechnikov, Tricube, Uniform], axes, strict=True):
    tuned = NadarayaWatsonRegressor(window(), bandwidth_grid="auto").fit(x[:, None], y)
    errors[window.__name__] = tuned.loo_losses_.min()
    print(f"{window.__name__}: bandwidth {tuned.bandwidth_:.3f}, leave-one-out error {tuned.loo_losses_.min():.4f}")

    fits.axvspan(5.5, 7, color="0.93")
    fits.scatter(x, y, s=8, color="0.6")
    curve.semilogx(tuned.bandwidth_grid_, tuned.loo_losses_, color="0.4")
    for factor, name, colour, width in [(0.2, "narrow", "C1", 0.8), (1, "chosen", "C0", 2.2), (5, "wide", "C2", 1.4)]:
        model = NadarayaWatsonRegressor(window(), bandwidth_grid=[factor * tuned.bandwidth_]).fit(x[:, None], y)
        fits.plot(line, model.predict(line[:, None]), colour, lw=width, label=f"{name}, {model.bandwidth_:.2f}")
        curve.plot(model.bandwidth_, model.loo_losses_[0], "o", color=colour)
    fits.set(ylabel=window.__name__, xlim=(0, 10), ylim=(-1.9, 2.4))
    fits.legend(ncols=3, loc="upper right", frameon=False)

axes[0, 0].set_title("Nadaraya-Watson at three bandwidths; the grey band has no data")
axes[0, 1].set_title("Leave-one-out squared error")
axes[-1, 0].set_xlabel("x")
axes[-1, 1].set(xlabel="bandwidth", xlim=(0.01, 10))
figure.savefig("smoothing_windows.png")
