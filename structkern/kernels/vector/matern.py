"""The Matérn kernel."""

import math
from functools import lru_cache, partial

import numpy as np
from numpy.polynomial import Polynomial
from scipy.special import gamma, kve

from structkern.arrays import Floats
from structkern.engine.exponential import exp_negative
from structkern.engine.jit import compiled
from structkern.kernels.base import Kernel
from structkern.kernels.vector.gaussian import gaussian
from structkern.kernels.vector.radial import Bandwidth, Profile, RadialKernel
from structkern.parameters import number

#: From here on the Bessel function overflows at ordinary distances, and Debye's series is exact to rounding.
_LARGE_NU = 25


class Matern(RadialKernel):
    """2^(1−ν) / Γ(ν) · z^ν K_ν(z), where z = √(2ν) · distance / bandwidth.

    A pair costs O(columns). ν = ½, 3/2, 5/2 and infinity have closed forms, which are much the fastest.

    Args:
        nu: Smoothness, above 0. ½ is exp(−t), and ``inf`` is the Gaussian.
        bandwidth: As in ``Gaussian``.
        over: As in ``Gaussian``.

    >>> Matern(0.5)([[0.0]], [[1.0]]).round(3)
    array([[0.368]])
    """

    _rules = {"nu": number(0, ends="(]")}

    def __init__(self, nu: float = 1.5, *, bandwidth: Bandwidth = 1.0, over: Kernel | None = None) -> None:
        self.nu = nu
        self.bandwidth = bandwidth
        self.over = over

    def _profile(self) -> Profile:
        return gaussian if self.nu == math.inf else partial(_matern, float(self.nu))


def _matern(nu: float, squared: Floats) -> None:
    if nu in (0.5, 1.5, 2.5):
        _half_integer(nu, squared)
    else:
        with np.errstate(all="ignore"):
            squared[:] = _bessel(nu, squared) if nu < _LARGE_NU else _debye(nu, squared)


@compiled
def _half_integer(nu: float, squared: Floats) -> None:
    linear, quadratic = (1.0 if nu > 1 else 0.0), (1 / 3 if nu > 2 else 0.0)
    for i in range(len(squared)):
        z = math.sqrt(2 * nu * (squared[i] if squared[i] < 1e6 else 1e6))
        squared[i] = (1 + z * (linear + z * quadratic)) * exp_negative(-z)


def _bessel(nu: float, squared: Floats) -> Floats:
    z = np.minimum(math.sqrt(2 * nu) * np.sqrt(squared), 2000)
    scaled = 2 / gamma(nu) * (z / 2) ** nu * kve(nu, z)
    # K_ν overflows only where z is so small that the value is 1.
    return np.where(np.isfinite(scaled), np.minimum(scaled * np.exp(-z / 2) * np.exp(-z / 2), 1), 1)


@lru_cache(maxsize=16)
def _debye_series(nu: float) -> Polynomial:
    """Σ (−1/ν)ᵏ uₖ(p), with Debye's polynomials uₖ from their recurrence."""
    p = Polynomial([0, 1])
    term = total = Polynomial([1])
    for _ in range(12):
        term = (p**2 * (1 - p**2) * term.deriv() / 2 + ((1 - 5 * p**2) * term).integ() / 8) / -nu
        total = total + term
    return total


def _debye(nu: float, squared: Floats) -> Floats:
    """The uniform expansion of K_ν for large ν, divided by its own value at distance 0."""
    ratio = np.minimum(squared, 1e9) / nu * 2
    root = np.sqrt(1 + ratio)
    excess = ratio / (1 + root)
    series = _debye_series(nu)
    return np.exp(nu * (np.log1p(excess / 2) - excess)) / np.sqrt(root) * series(1 / root) / series(1.0)
