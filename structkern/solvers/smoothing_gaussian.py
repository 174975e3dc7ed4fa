"""Gaussian weights, taken relative to the nearest sample's: exp(−(d² − nearest²) / 2h²), of which one is 1."""

import math

import numpy as np

from structkern.arrays import Floats
from structkern.engine.exponential import exp_negative
from structkern.engine.jit import compiled, inlined

#: Relative weights below exp(−600) are 0. They change no sum, and products with them would be slow subnormals.
_CUT = -600.0


@inlined
def _weight(exponent: float) -> float:
    return exp_negative(exponent if exponent > _CUT else _CUT) * (exponent > _CUT)


@compiled
def _weigh(squared: Floats, nearest: Floats, rates: Floats, out: Floats) -> None:
    for i in range(len(squared)):
        row, weights, least, rate = squared[i], out[i], nearest[i], rates[i]
        for j in range(len(row)):
            weights[j] = _weight((least - row[j]) * rate)


class GaussianWeighing:
    def weigh(self, squared: Floats, squared_radii: Floats) -> tuple[Floats, Floats]:
        nearest, rates, weights = squared.min(axis=1), 0.5 / squared_radii, np.empty_like(squared)
        _weigh(squared, nearest, rates, weights)
        return weights, -nearest * rates

    def log_integral(self, dimension: float) -> float:
        return dimension / 2 * math.log(2 * math.pi)
