"""The variance of the Gaussian process whose mean is the ridge fit, in units of σ².

For a query x it is k̃(x, x) − k̃ᵀ S (S K̃ S + αI)⁻¹ S k̃, where the tilde centres x on the training mean too. A new
observation adds the noise α, and a fitted intercept its own variance α / Σw.
"""

import numpy as np

from structkern.arrays import Floats
from structkern.engine import tiles
from structkern.engine.encoding import Encoding
from structkern.errors import InputError
from structkern.solvers.lapack import substitute
from structkern.solvers.ridge import factorise
from structkern.solvers.ridge_iterative import ConjugateGradients
from structkern.solvers.ridge_system import RidgeSystem

#: The error of a variance is of the order of the square of this residual.
_TOLERANCE = 1e-6


class Variances:
    """With ``held``, keeps a Cholesky factor. Without, solves by conjugate gradients for every query."""

    def __init__(self, system: RidgeSystem, alpha: float, held: bool) -> None:
        self.system, self.alpha = system, alpha
        self.factor = factorise(system, alpha) if held else None
        if held and self.factor is None:
            raise InputError(f"The Gram is too near to singular for deviations at alpha={alpha:.3g}. Raise alpha.")
        self.iterative = ConjugateGradients(system)

    def _explained(self, b: Floats) -> Floats:
        if self.factor is not None:
            return (substitute(self.factor, b) ** 2).sum(axis=0)
        return (b * self.iterative.solve(self.alpha, b, _TOLERANCE)).sum(axis=0)

    def __call__(self, queries: Encoding, training: Encoding, diagonal: Floats) -> Floats:
        shares, means = self.system.shares, self.system.means

        def of_block(rows: slice, block: Floats) -> Floats:
            prior = diagonal[rows] - 2 * block @ shares + means @ shares
            return prior - self._explained(self.system.right_side((block - means).T))

        return np.concatenate([np.empty(0), *tiles.map_rows(queries, training, of_block)])


def landmark_variances(
    posterior: dict[str, Floats], queries: Encoding, landmarks: Encoding, diagonal: Floats
) -> Floats:
    """The variance of the linear model on the features, plus the part of k(x, x) that they miss."""

    def of_block(rows: slice, block: Floats) -> Floats:
        features = block @ posterior["whitening"]
        missed = diagonal[rows] - (features**2).sum(axis=1)
        features -= posterior["mean"]
        return missed + (features @ posterior["covariance"] * features).sum(axis=1)

    return np.concatenate([np.empty(0), *tiles.map_rows(queries, landmarks, of_block)])
