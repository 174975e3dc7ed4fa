"""Kernel ridge regression on a Gram in memory, with exact leave-one-out over a grid of α.

Leaving sample i out, the intercept refitted too, turns its residual into zᵢ / (√wᵢ Gᵢᵢ), where G is the inverse of
S K̃ S + αI on the vectors orthogonal to √w.
"""

from collections.abc import Iterator

import numpy as np

from structkern.arrays import Floats
from structkern.engine.operator import Gram
from structkern.engine.threads import spans
from structkern.solvers.lapack import cholesky, substitute
from structkern.solvers.ridge_system import Loss, RidgeSystem, Solution
from structkern.solvers.shifted import Shifted

#: Solutions computed in one product: enough for BLAS, and few enough that many targets take little memory.
_COLUMNS = 64


def auto_alphas(diagonal: Floats, weights: Floats | None = None) -> Floats:
    """Half decades from 10⁻⁶ to 10³ times the typical w · k(x, x), so that rescaling either changes nothing."""
    typical = np.abs(diagonal if weights is None else (diagonal * weights)[weights > 0]).mean()
    return (typical or 1.0) * np.logspace(-6, 3, 19)


def handicap(alpha: float) -> float:
    """A factor on a held-out error, by which an α ten times smaller must do about 0.6% better to be chosen.

    The error is often flat as α goes to 0. But where equal samples have different targets, the fitted variance
    grows as 1 / α, so the small end of that plateau predicts as well and gives uselessly wide intervals.
    """
    return alpha**-0.0025


def factorise(system: RidgeSystem, alpha: float) -> Floats | None:
    matrix = system.dense()
    matrix.flat[:: len(matrix) + 1] += alpha
    return cholesky(matrix)


def _path(system: RidgeSystem, shifted: Shifted, targets: Floats, alphas: Floats) -> Iterator[tuple[Floats, Floats]]:
    """For each α: z, and the leave-one-out predictions."""
    diagonals = shifted.inverse_forms(alphas) - system.shares / (system.lift + alphas[:, None])
    b = system.right_side(targets)
    for batch in spans(len(alphas), max(1, _COLUMNS // b.shape[1])):
        for z, diagonal in zip(shifted.solve(alphas[batch], b), diagonals[batch], strict=True):
            yield z, targets - z / (system.roots * diagonal[:, None])


def solve_held(system: RidgeSystem, targets: Floats, alphas: Floats, loss: Loss) -> Solution:
    """The fit at the α whose leave-one-out predictions have the least loss."""
    b = system.right_side(targets)
    if len(alphas) == 1 and alphas[0] > system.noise and (factor := factorise(system, alphas[0])) is not None:
        return system.solution(targets, alphas[0], substitute(factor, substitute(factor, b), transposed=True))
    shifted = Shifted(system.dense(), system.noise)
    alphas = shifted.usable(alphas)
    if len(alphas) > 1:
        path = zip(alphas, _path(system, shifted, targets, alphas), strict=True)
        losses = [loss(alpha, targets, left_out, system.weights) for alpha, (_, left_out) in path]
        alphas = alphas[[losses.index(min(losses))]]
    return system.solution(targets, alphas[0], shifted.solve(alphas, b)[0])


def leave_one_out(
    gram: Gram, targets: Floats, alphas: Floats, weights: Floats | None = None, fit_intercept: bool = True
) -> Floats:
    """What a fit on all the other samples predicts for each, of shape (alphas, samples, targets).

    An α at which the system is not positive definite gets NaN. One copy of the Gram is allocated.
    """
    alphas = np.asarray(alphas, dtype=np.float64)
    weights = np.ones(len(gram)) if weights is None else weights
    used, unused = np.flatnonzero(weights), np.flatnonzero(weights == 0)
    system = RidgeSystem(gram.take(used) if len(unused) else gram, weights[used], fit_intercept)
    shifted = Shifted(system.dense(), system.noise)
    predictions = np.full((len(alphas), *targets.shape), np.nan)
    definite = np.flatnonzero(shifted.is_definite(alphas))
    if len(definite):
        for number, (z, left_out) in zip(
            definite, _path(system, shifted, targets[used], alphas[definite]), strict=True
        ):
            predictions[number, used] = left_out
            if len(unused):
                fit, coefficients = system.solution(targets[used], alphas[number], z), np.zeros(targets.shape)
                coefficients[used] = fit.coefficients
                predictions[number, unused] = gram.matvec(coefficients)[unused] + fit.intercepts
    return predictions
