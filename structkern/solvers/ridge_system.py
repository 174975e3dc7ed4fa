"""The linear system of kernel ridge regression.

Minimising Σ w (y − h(x) − b)² + α‖h‖² over h and an unpenalised b is ridge without an intercept, on samples and
targets that are centred on their weighted means. With K̃ and ỹ centred and S = diag(√w), that is

    (S K̃ S + αI) z = S ỹ,    h = Σ c k(·, x) with c = S z,    b = mean(y) − mean(K c).
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from structkern.arrays import Floats
from structkern.caching import cached_property
from structkern.engine.operator import Gram
from structkern.engine.threads import spans
from structkern.errors import InputError
from structkern.solvers.shifted import rounding

#: ``loss(alpha, targets, predictions, weights)`` of held-out samples: anything that can be ordered; least is best.
Loss: TypeAlias = Callable[[float, Floats, Floats, Floats], Any]


def squared_error(targets: Floats, predictions: Floats, weights: Floats) -> float:
    return float(weights @ ((targets - predictions) ** 2).sum(axis=1))


@dataclass(frozen=True)
class Solution:
    """Arrays have one column, or one entry, for each target."""

    alpha: float
    coefficients: Floats
    intercepts: Floats
    squared_norms: Floats
    #: The maximum-likelihood σ² of a Gaussian process with covariance σ² k and noise σ² α / w.
    variances: Floats


class RidgeSystem:
    """S K̃ S, for positive weights.

    Centring leaves it singular along √w, a direction that no right-hand side has. The matrix that is
    factorised has the eigenvalue ``lift`` there instead, so that a small α does not spoil its condition.
    """

    def __init__(self, gram: Gram, weights: Floats, fit_intercept: bool) -> None:
        self.gram = gram
        self.weights = weights
        self.fit_intercept = fit_intercept
        self.roots = np.sqrt(weights)[:, None]
        #: The weights of a mean. Without an intercept they are zero, and nothing is centred.
        self.shares = weights / weights.sum() * fit_intercept
        with np.errstate(over="ignore"):
            trace = float(weights @ np.abs(gram.diag))
        if not np.isfinite(trace):
            raise InputError("The Gram times the sample weights overflows float64. Scale either of them down.")
        self.noise = rounding(trace)
        self.lift = trace / len(gram) or 1.0

    def __len__(self) -> int:
        return len(self.gram)

    @cached_property
    def means(self) -> Floats:
        """The mean of each row of K."""
        return self.gram.matvec(self.shares) if self.fit_intercept else self.shares

    def dense(self) -> Floats:
        """A new matrix: the only one of its size that a fit allocates."""
        matrix = self.gram.dense()
        self.means = matrix @ self.shares
        offsets = self.means - (self.shares @ self.means + self.fit_intercept * self.lift / self.weights.sum()) / 2
        weighted = (self.weights != 1).any()
        for rows in spans(len(self), 32):
            block = matrix[rows]
            block -= offsets
            block -= offsets[rows, None]
            if weighted:
                block *= self.roots[rows] * self.roots.T
        return matrix

    def right_side(self, columns: Floats) -> Floats:
        return self.roots * (columns - self.shares @ columns)

    def coefficients(self, z: Floats) -> Floats:
        """S z, less the rounding that keeps it from summing to zero."""
        c = self.roots * z
        return c - self.shares[:, None] * c.sum(axis=-2, keepdims=True)

    def matvec(self, z: Floats) -> Floats:
        return self.right_side(self.gram.matvec(self.coefficients(z)))

    def solution(self, targets: Floats, alpha: float, z: Floats) -> Solution:
        coefficients = self.coefficients(z)
        intercepts = self.shares @ targets - self.means @ coefficients
        fit = (z * self.right_side(targets)).sum(axis=0)
        squared_norms = np.maximum(fit - (alpha * z * z).sum(axis=0), 0)
        return Solution(float(alpha), coefficients, intercepts, squared_norms, np.maximum(fit, 0) / len(self))
