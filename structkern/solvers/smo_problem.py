"""The dual of a support vector machine, in one form for classification and regression:

    minimise  ½ βᵀKβ − targetsᵀβ + ε Σ|β|   subject to  Σβ = 0  and  C·lower ≤ β ≤ C·upper.

β holds the signed coefficients of the model Kβ + intercept. For classes it is LIBSVM's y·α, with ε = 0; for
regression it is α − α*. A sample of weight 0 has no say in the model but still gets its value, so a validation
set needs no Gram of its own.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from structkern.arrays import Array, Floats, Ints


@dataclass(frozen=True)
class Problem:
    targets: Floats
    #: The bounds at C = 1.
    lower: Floats
    upper: Floats
    epsilon: float = 0.0

    @classmethod
    def classification(cls, positive: Array, weights: Floats) -> Self:
        """Samples for which ``positive`` is True, or above 0, against the others."""
        signs = np.where(positive > 0, 1.0, -1.0)
        return cls(signs, np.minimum(signs * weights, 0.0), np.maximum(signs * weights, 0.0))

    @classmethod
    def regression(cls, targets: Floats, weights: Floats, epsilon: float) -> Self:
        return cls(targets.astype(np.float64), -1.0 * weights, 1.0 * weights, float(epsilon))

    @property
    def trainable(self) -> Ints:
        """The samples that have weight."""
        return np.flatnonzero(self.lower < self.upper)

    def weighted(self, factors: Array) -> Self:
        return replace(self, lower=self.lower * factors, upper=self.upper * factors)

    def take(self, index: Ints) -> Self:
        return replace(self, targets=self.targets[index], lower=self.lower[index], upper=self.upper[index])


@dataclass(frozen=True)
class Solution:
    coefficients: Floats
    intercept: float
    #: Kβ + intercept for every sample.
    values: Floats
    #: Pairs updated since the previous C.
    steps: int
    converged: bool
