"""Kernel density estimation, and novelty scores for samples that are not vectors."""

from typing import Any, Self

import numpy as np
from sklearn.base import DensityMixin

from structkern.arrays import Floats, Samples
from structkern.engine.distances import Euclidean
from structkern.estimators.base import KernelLike
from structkern.estimators.partitions import by_partition
from structkern.estimators.smoother import SmoothingEstimator


class KernelDensityEstimator(DensityMixin, SmoothingEstimator):
    """The mean of K(x, xᵢ) over the training samples, divided by the kernel's integral.

    With a radial kernel on vectors, this is a density that integrates to 1 in any dimension. With ``over=``, or
    any other kernel, there is no integral to divide by, and it is a novelty score: the lower, the more novel.

    Args:
        kernel: A kernel that is never negative, ``"precomputed"``, a function of two collections, or ``None``
            for a Gaussian whose bandwidth is chosen by leave-one-out.
        bandwidth_grid: For a radial kernel, bandwidths to choose from by leave-one-out likelihood, or ``"auto"``
            to search all scales, to 0.1%.

    Attributes:
        bandwidth_: The bandwidth in use, for a radial kernel.
        bandwidth_grid_: The bandwidths that leave-one-out tried.
        loo_losses_: The leave-one-out mean negative log density of each.

    >>> from structkern import Uniform
    >>> np.exp(KernelDensityEstimator(Uniform(1.0)).fit([[0], [1]]).score_samples([[0.5], [1.5], [3]]))
    array([0.5 , 0.25, 0.  ])
    """

    def __init__(self, kernel: KernelLike = None, *, bandwidth_grid: Any = None) -> None:
        self.kernel = kernel
        self.bandwidth_grid = bandwidth_grid

    def fit(self, X: Samples, y: Any = None, sample_weight: Any = None) -> Self:
        """Keep the samples, and choose the bandwidth if that is asked for. ``y`` is ignored."""
        with self._fitting(X) as samples:
            self._keep_samples(samples, sample_weight)
            self._settle_bandwidth()
        return self

    @by_partition
    def score_samples(self, X: Samples) -> Floats:
        """The log density. It stays finite far from the data for Gaussian and Matérn, and is −∞ outside a window."""
        log_mass = self._smooth(X).log_mass
        training, weighing = self._smoother.training, self._smoother.weighing
        if weighing is None or not isinstance(training, Euclidean):
            return log_mass
        widths = np.broadcast_to(self.bandwidth_, training.scales.shape)
        return log_mass - weighing.log_integral(len(widths)) - np.log(widths).sum()

    def score(self, X: Samples, y: Any = None) -> float:
        """The total log density of the samples. ``y`` is ignored."""
        return float(self.score_samples(X).sum())
