"""Kernel ridge regression from products with the Gram alone, by preconditioned conjugate gradients.

The preconditioner is that of Frangella, Tropp and Udell (2023): a Nyström approximation finds the largest
eigenvalues, which are then all lowered to the least of them. It changes the number of steps, never the result.
"""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from structkern.arrays import Floats, Ints
from structkern.caching import cached_property
from structkern.engine.config import get_config
from structkern.engine.progress import track
from structkern.engine.threads import check_cancelled, spans
from structkern.solvers.landmarks import indefinite, spectrum, whiten
from structkern.solvers.ridge_system import Loss, RidgeSystem, Solution, squared_error
from structkern.solvers.shifted import raised_alpha

#: The residual, relative to the right-hand side, at which a fit ends; and that which is enough to compare two α.
_TOLERANCE = 1e-10
_ROUGH = 1e-4
_MAX_STEPS = 10_000
#: One sample in this many is held out to choose α.
_HOLD_OUT = 5
#: Tall products go this many rows at a time, so that Ctrl-C does not wait for BLAS.
_BLOCK_ROWS = 4096


def _times(tall: Floats, small: Floats) -> Floats:
    out = np.empty((len(tall), small.shape[1]))
    for rows in spans(len(tall), _BLOCK_ROWS):
        np.matmul(tall[rows], small, out=out[rows])
    return out


class ConjugateGradients:
    def __init__(self, system: RidgeSystem) -> None:
        self.system = system

    @cached_property
    def _leading(self) -> tuple[Floats, Floats]:
        """Approximate leading eigenvalues of the system, and orthonormal vectors."""
        gram, n = self.system.gram, len(self.system)
        # Sparse features make a product so cheap that a large preconditioner would cost more than it saves.
        wanted = 1024 if getattr(gram, "features", None) is None else 128
        rank = max(1, min(wanted, n // 2, get_config().memory // (48 * n)))
        index = np.sort(np.random.default_rng(0).choice(n, rank, replace=False))
        features = gram.rows(index).T
        features = _times(features, whiten(features[index]))
        features = self.system.right_side(features)
        scatter = np.zeros((features.shape[1],) * 2)
        for rows in spans(n, _BLOCK_ROWS):
            scatter += features[rows].T @ features[rows]
        values, vectors = spectrum(scatter)
        kept = values > max(1e-9 * values[-1], self.system.noise)
        return values[kept], _times(features, vectors[:, kept] / np.sqrt(values[kept]))

    def _precondition(self, alpha: float, residuals: Floats) -> Floats:
        values, vectors = self._leading
        changes = (values[:1] + alpha) / (values + alpha) - 1
        return residuals + vectors @ (changes[:, None] * (vectors.T @ residuals))

    def solve(self, alpha: float, b: Floats, tolerance: float, start: Floats | None = None) -> Floats:
        """(S K̃ S + αI)⁻¹ b. The columns share each product, and each stops when it has converged."""
        sizes = np.linalg.norm(b, axis=0)
        sizes[sizes == 0] = 1
        z = np.zeros(b.shape) if start is None else start / sizes
        residuals = b / sizes if start is None else b / sizes - self.system.matvec(z) - alpha * z
        columns, directions, previous = np.arange(b.shape[1]), np.zeros(b.shape), np.ones(b.shape[1])
        digits = 0
        with track("Conjugate gradients", round(-np.log10(tolerance))) as advance:
            for _ in range(_MAX_STEPS):
                check_cancelled()
                errors = np.linalg.norm(residuals, axis=0)
                if not (going := errors > tolerance).any():
                    return z * sizes
                while errors.max() < 0.1 ** (digits + 1):
                    digits += 1
                    advance()
                columns, residuals, directions = columns[going], residuals[:, going], directions[:, going]
                preconditioned = self._precondition(alpha, residuals)
                current = (residuals * preconditioned).sum(axis=0)
                directions = preconditioned + current / previous[going] * directions
                products = self.system.matvec(directions) + alpha * directions
                curvatures = (directions * products).sum(axis=0)
                if curvatures.min() <= 0:
                    raise indefinite()
                z[:, columns] += current / curvatures * directions
                residuals = residuals - current / curvatures * products
                previous = current
        warnings.warn(
            f"Conjugate gradients stopped after {_MAX_STEPS:,} steps at a relative residual of {errors.max():.1g}. "
            f"Raise alpha from {alpha:.3g}, or use n_landmarks.",
            ConvergenceWarning,
            stacklevel=2,
        )
        return z * sizes


def _split(targets: Floats, random: np.random.RandomState) -> tuple[Ints, Ints]:
    """Training and validation samples. Counting off in the order of the targets keeps each class's share."""
    shuffled = random.permutation(len(targets))
    held_out = np.zeros(len(targets), dtype=bool)
    held_out[shuffled[np.lexsort(targets[shuffled].T)][1::_HOLD_OUT]] = True
    return np.flatnonzero(~held_out), np.flatnonzero(held_out)


def _choose_alpha(
    system: RidgeSystem, targets: Floats, alphas: Floats, loss: Loss, random: np.random.RandomState
) -> float:
    """Goes down the grid, each fit starting from the last, until two in a row are worse than one before them.

    That spares the smallest α, which take by far the most steps, unless they are the ones that predict best.
    """
    training, validation = _split(targets, random)
    part = RidgeSystem(system.gram.take(training), system.weights[training], system.fit_intercept)
    solver, b = ConjugateGradients(part), part.right_side(targets[training])
    descending = np.unique(alphas)[::-1]
    losses, errors, z = [], [], None
    with track("Choosing alpha", len(descending)) as advance:
        for alpha in descending:
            z = solver.solve(alpha, b, _ROUGH, start=z)
            fit, coefficients = part.solution(targets[training], alpha, z), np.zeros(targets.shape)
            coefficients[training] = fit.coefficients
            predictions = system.gram.matvec(coefficients)[validation] + fit.intercepts
            held_out = targets[validation], predictions, system.weights[validation]
            losses.append(loss(alpha, *held_out))
            errors.append(squared_error(*held_out))
            # A score such as accuracy is flat over the large α, so the squared error must clearly rise as well.
            if losses.index(min(losses)) < len(losses) - 2 and min(errors[-2:]) > 1.01 * min(errors):
                break
            advance()
    return descending[losses.index(min(losses))]


def solve_matrix_free(
    system: RidgeSystem, targets: Floats, alphas: Floats, loss: Loss, random: np.random.RandomState
) -> Solution:
    """The fit on all the samples, at the α that has the least loss on one validation split."""
    alphas = alphas[alphas > system.noise] if alphas.max() > system.noise else alphas[[alphas.argmax()]]
    alpha = alphas[0] if len(alphas) == 1 else _choose_alpha(system, targets, alphas, loss, random)
    if alpha <= system.noise:
        alpha = raised_alpha(alpha, 0.0, system.noise)
    z = ConjugateGradients(system).solve(alpha, system.right_side(targets), _TOLERANCE)
    return system.solution(targets, alpha, z)
