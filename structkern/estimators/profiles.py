"""What smoothing needs of each radial kernel beyond its values: its integral, and its logarithm far out."""

import math
from functools import partial

import numpy as np
from scipy.special import betaln

from structkern.arrays import Floats
from structkern.kernels.vector.gaussian import gaussian
from structkern.kernels.vector.matern import Matern
from structkern.kernels.vector.radial import RadialKernel
from structkern.kernels.vector.windows import Epanechnikov, Tricube, Uniform
from structkern.solvers.smoothing_gaussian import GaussianWeighing
from structkern.solvers.smoothing_weights import Compact, Tailed, Weighing

#: Each window is c · (1 − tᵃ)ᵇ; these are (c, a, b).
_WINDOWS = {Uniform: (0.5, 1, 0), Epanechnikov: (0.75, 2, 1), Tricube: (1.0, 3, 3)}


def weighing_of(kernel: RadialKernel) -> Weighing:
    profile = kernel._profile()
    if profile is gaussian:
        return GaussianWeighing()
    if isinstance(kernel, Matern):
        return Tailed(profile, partial(_matern_log_integral, kernel.nu), partial(_matern_log_tail, kernel.nu))
    form = next(form for window, form in _WINDOWS.items() if isinstance(kernel, window))
    return Compact(profile, partial(_window_log_integral, *form))


def _window_log_integral(c: float, a: int, b: int, dimension: float) -> float:
    """The area of the unit sphere, times ∫ c (1 − tᵃ)ᵇ t^(d−1) dt = c/a · B(d/a, b + 1)."""
    log_sphere = math.log(2) + dimension / 2 * math.log(math.pi) - math.lgamma(dimension / 2)
    return log_sphere + math.log(c / a) + betaln(dimension / a, b + 1)


def _matern_log_integral(nu: float, dimension: float) -> float:
    """(2π/ν)^(d/2) · Γ(ν + d/2) / Γ(ν), through the beta function, which stays exact for large ν."""
    half = dimension / 2
    return half * math.log(2 * math.pi / nu) + math.lgamma(half) - betaln(nu, half)


def _matern_log_tail(nu: float, squared: Floats) -> Floats:
    """Debye's expansion of K_ν(z), in powers of 1/s for s = √(ν² + z²). Where the kernel underflows, s > 500."""
    z = math.sqrt(2 * nu) * np.sqrt(squared)
    s = np.hypot(nu, z)
    excess, p = z / (s + nu) * z, (nu / s) ** 2
    series = (5 * p - 3) / (24 * s) + (81 + p * (385 * p - 462)) / (1152 * s * s)
    # What Stirling's formula lacks of log Γ(ν). For large ν the subtraction would leave only rounding error.
    stirling = 1 / (12 * nu) if nu > 1e3 else math.lgamma(nu) - (nu - 0.5) * math.log(nu) + nu - math.log(math.tau) / 2
    return nu * np.log1p(excess / (2 * nu)) - excess - np.log(s / nu) / 2 + np.log1p(series) - stirling
