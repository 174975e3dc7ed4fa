"""Ridge regression on Nyström features, from sums that are taken over the samples a block at a time.

Sums over different samples add, so the samples may lie in different processes. With C the weighted scatter of the
centred features φ̃, the model is u = (C + αI)⁻¹ Σ w φ̃ ỹ. A sample's leverage is w (φ̃ᵀ (C + αI)⁻¹ φ̃ + 1 / Σw), and
leaving it out divides its residual by one minus that.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from structkern.arrays import Floats, Ints
from structkern.engine.threads import spans
from structkern.errors import InputError
from structkern.solvers.landmarks import NystroemMap, Source
from structkern.solvers.ridge_system import Solution
from structkern.solvers.shifted import Shifted, rounding


@dataclass(frozen=True)
class Moments:
    #: Σ w v vᵀ for v = (φ(x), y − origin, 1). An origin near the mean target keeps large targets from cancelling.
    products: Floats
    #: Σ w k(x, x), and the number of samples that have weight.
    trace: float
    count: int

    def __add__(self, other: Self) -> Self:
        return type(self)(self.products + other.products, self.trace + other.trace, self.count + other.count)


def accumulate(nystroem: NystroemMap, samples: Source, targets: Floats, weights: Floats, origin: Floats) -> Moments:
    size = nystroem.rank + targets.shape[1] + 1
    products, trace = np.zeros((size, size)), 0.0
    for rows in nystroem.blocks(len(samples)):
        encoding = samples.take(rows)
        block = np.column_stack([nystroem(encoding), targets[rows] - origin, np.ones(len(encoding))])
        block *= np.sqrt(weights[rows, None])
        products += block.T @ block
        trace += float(weights[rows] @ encoding.diag)
    return Moments(products, trace, int(np.count_nonzero(weights)))


class HeldOut(NamedTuple):
    targets: Floats
    #: Of shape (samples, alphas, targets).
    predictions: Floats
    weights: Floats


class LandmarkRidge:
    """The fits at every α, from the moments of all the samples."""

    def __init__(self, nystroem: NystroemMap, moments: Moments, origin: Floats, fit_intercept: bool) -> None:
        products, r = moments.products, nystroem.rank
        if not np.isfinite(products).all():
            raise InputError("The weighted sums of squares overflow float64. Scale the targets or the weights down.")
        self.nystroem, self.count = nystroem, moments.count
        #: 1 / Σw, or 0 without an intercept, when nothing is centred.
        self.share = fit_intercept / products[-1, -1]
        means = products[-1, :-1] * self.share
        self.feature_means, self.target_means = means[:r], means[r:] + origin
        centred = products[r:-1, :-1] - np.outer(products[-1, r:-1], means)
        self.cross, self.target_scatter = centred[:, :r].T, centred[:, r:].diagonal()
        explained = products.diagonal()[:r].sum()
        #: The mean of w · k(x, x) that lies outside the span of the landmarks.
        self.unexplained = max(moments.trace - explained, 0.0) / moments.count
        self.shifted = Shifted(products[:r, :r] - np.outer(products[-1, :r], means[:r]), rounding(explained))

    def leave_one_out(self, alphas: Floats, samples: Source, rows: Ints, targets: Floats, weights: Floats) -> HeldOut:
        """What the fits predict for the samples at ``rows``, each left out in turn."""
        targets, weights = targets[rows], weights[rows]
        models = self.shifted.solve(alphas, self.cross).swapaxes(0, 1).reshape(self.nystroem.rank, -1)
        predictions = np.empty((len(rows), len(alphas), targets.shape[1]))
        for block in self.nystroem.blocks(len(rows)):
            features = self.nystroem(samples.take(rows[block])) - self.feature_means
            fitted = (features @ models).reshape(len(features), len(alphas), -1) + self.target_means
            leverages = weights[block, None] * (self.shifted.inverse_forms(alphas, features).T + self.share)
            truth = targets[block, None]
            predictions[block] = truth - (truth - fitted) / np.maximum(1 - leverages, 1e-15)[:, :, None]
        return HeldOut(targets, predictions, weights)

    def solution(self, alpha: float) -> Solution:
        model = self.shifted.solve(np.array([alpha]), self.cross)[0]
        objective = np.maximum(self.target_scatter - (self.cross * model).sum(axis=0), 0)
        # What the landmarks miss acts as noise beside α. If they miss nothing, this is the maximum likelihood.
        variances = objective / (self.count * max(alpha + self.unexplained, self.shifted.noise))
        intercepts = self.target_means - self.feature_means @ model
        return Solution(float(alpha), self.nystroem.whitening @ model, intercepts, (model**2).sum(axis=0), variances)

    def posterior(self, alpha: float) -> dict[str, Floats]:
        """All that ``landmark_variances`` needs, as plain arrays."""
        r = self.nystroem.rank
        covariance = np.empty((r, r))
        for rows in spans(r, r // 16 + 1):  # in strips, as a solve makes several copies of its right-hand side
            strip = alpha * np.eye(r, rows.stop - rows.start, -rows.start)
            covariance[rows] = self.shifted.solve(np.array([alpha]), strip)[0].T
        return {"whitening": self.nystroem.whitening, "mean": self.feature_means, "covariance": covariance}
