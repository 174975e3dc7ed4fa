"""Systems (A + αI) x = b for many α, from one reduction A = Q T Qᵀ to tridiagonal form.

T + αI = L D Lᵀ with a bidiagonal L takes O(n), so each α costs O(n²), as it would after an eigendecomposition.
The reduction takes about half the time of one, and a third of the memory.
"""

import warnings

import numpy as np
from scipy.linalg import LinAlgWarning, eigvalsh_tridiagonal

from structkern.arrays import Array, Floats
from structkern.engine.jit import compiled
from structkern.engine.threads import run_tasks, spans
from structkern.solvers.lapack import tridiagonalise


def rounding(trace: float) -> float:
    """Eigenvalues below this are lost in the rounding of a Gram with this trace."""
    return 1e-15 * (abs(trace) or 1.0)


def raised_alpha(alpha: float, least_eigenvalue: float, noise: float) -> float:
    """The α to use, with a warning, in place of one that leaves A + αI singular or indefinite."""
    raised = 2 * max(-least_eigenvalue, 0.0) + 2e4 * noise
    singular = least_eigenvalue > -1e3 * noise
    cause = "singular" if singular else f"not positive definite (eigenvalue {least_eigenvalue:.3g})"
    warnings.warn(
        f"The Gram is {cause}, and alpha={alpha:.3g} is too small to make up for it; using alpha={raised:.3g}.",
        LinAlgWarning,
        stacklevel=2,
    )
    return raised


@compiled
def _factorise(diagonal: Floats, subdiagonal: Floats, alpha: float) -> tuple[Floats, Floats]:
    """L's entries to the left of its diagonal, and D."""
    left, pivots = np.zeros(len(diagonal)), diagonal + alpha
    for j in range(1, len(diagonal)):
        left[j] = subdiagonal[j - 1] / pivots[j - 1]
        pivots[j] -= left[j] * subdiagonal[j - 1]
    return left, pivots


@compiled
def _solve(left: Floats, pivots: Floats, b: Floats) -> Floats:
    x = b.copy()
    for j in range(1, len(x)):
        for column in range(x.shape[1]):
            x[j, column] -= left[j] * x[j - 1, column]
    for j in range(len(x) - 1, -1, -1):
        for column in range(x.shape[1]):
            x[j, column] /= pivots[j]
            if j + 1 < len(x):
                x[j, column] -= left[j + 1] * x[j + 1, column]
    return x


@compiled
def _forms(lefts: Floats, pivots: Floats, vectors: Floats, start: int, stop: int) -> Floats:
    """vᵀ (L D Lᵀ)⁻¹ v = Σ (L⁻¹v)² / D, for each factorisation and each of some columns v."""
    solved, totals = np.zeros((len(lefts), stop - start)), np.zeros((len(lefts), stop - start))
    for j in range(len(vectors)):
        entries = vectors[j, start:stop]
        for a in range(len(lefts)):
            z, total, left, inverse = solved[a], totals[a], lefts[a, j], 1 / pivots[a, j]
            for i in range(len(entries)):
                z[i] = entries[i] - left * z[i]
                total[i] += z[i] * z[i] * inverse
    return totals


class Shifted:
    """Takes over the storage of ``matrix``, whose eigenvalues are uncertain by ``noise``."""

    def __init__(self, matrix: Floats, noise: float) -> None:
        self.diagonal, self.subdiagonal = tridiagonalise(matrix)
        #: Qᵀ: it takes vectors to the coordinates in which A is tridiagonal.
        self.rotation = matrix
        self.noise = noise
        unit = np.abs(self.diagonal).max() or 1.0
        least = eigvalsh_tridiagonal(self.diagonal / unit, self.subdiagonal / unit, select="i", select_range=(0, 0))
        self.least_eigenvalue = float(least[0] * unit)

    def is_definite(self, alphas: Floats) -> Array:
        return alphas + self.least_eigenvalue > self.noise

    def usable(self, alphas: Floats) -> Floats:
        """Those at which A + αI is positive definite; failing any, one that is large enough."""
        definite = self.is_definite(alphas)
        if definite.any():
            return alphas[definite]
        return np.array([raised_alpha(alphas.max(), self.least_eigenvalue, self.noise)])

    def solve(self, alphas: Floats, b: Floats) -> Floats:
        """(A + αI)⁻¹ b, of shape (alphas, *b.shape)."""
        rotated = self.rotation @ b
        solved = np.hstack([_solve(*_factorise(self.diagonal, self.subdiagonal, alpha), rotated) for alpha in alphas])
        return (self.rotation.T @ solved).reshape(len(b), len(alphas), -1).swapaxes(0, 1)

    def inverse_forms(self, alphas: Floats, vectors: Floats | None = None) -> Floats:
        """vᵀ (A + αI)⁻¹ v for each α and each row v; without ``vectors``, the diagonals of the inverses."""
        rotated = self.rotation if vectors is None else self.rotation @ vectors.T
        factors = [_factorise(self.diagonal, self.subdiagonal, alpha) for alpha in alphas]
        lefts, pivots = (np.array(part) for part in zip(*factors, strict=True))
        strips = run_tasks(
            lambda strip: _forms(lefts, pivots, rotated, strip.start, strip.stop),
            spans(rotated.shape[1], 256),
            cost=0.3 * len(alphas) * rotated.size,
            label="Leave-one-out",
        )
        return np.hstack(strips)
