"""Nadaraya-Watson regression and classification: the kernel-weighted average of the training targets."""

import warnings
from abc import abstractmethod
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin, MultiOutputMixin, RegressorMixin

from structkern.arrays import Array, Floats, Samples
from structkern.errors import InputError
from structkern.estimators.base import KernelLike
from structkern.estimators.partitions import by_partition
from structkern.estimators.smoother import SmoothingEstimator
from structkern.estimators.targets import class_targets, numeric_targets
from structkern.parameters import NONE, integer
from structkern.solvers.smoothing import Smoother
from structkern.solvers.smoothing_weights import Compact


class NadarayaWatson(SmoothingEstimator):
    _rules = {"n_neighbors": NONE | integer(1), "local_degree": integer(0, 1)}

    def __init__(
        self,
        kernel: KernelLike = None,
        *,
        bandwidth_grid: Any = None,
        n_neighbors: int | None = None,
        local_degree: int = 0,
    ) -> None:
        self.kernel = kernel
        self.bandwidth_grid = bandwidth_grid
        self.n_neighbors = n_neighbors
        self.local_degree = local_degree

    @abstractmethod
    def _read_targets(self, y: Any) -> Array:
        """What ``targets_`` keeps of each sample."""

    @abstractmethod
    def _target_columns(self) -> Floats:
        """What is averaged: one row for each sample of the basis."""

    def fit(self, X: Samples, y: Any, sample_weight: Any = None) -> Self:
        """Keep the samples, and choose the bandwidth if that is asked for."""
        with self._fitting(X) as samples:
            self._check_options()
            self._keep_samples(samples, sample_weight)
            self.targets_ = self._read_targets(y)[self.basis_index_]
            if self.n_neighbors is None:
                self._settle_bandwidth()
            else:
                self._smoother = self._make_smoother()
        return self

    def _check_options(self) -> None:
        if self.n_neighbors is not None:
            self._require_radial("n_neighbors")
            if self.bandwidth_grid is not None:
                raise InputError("n_neighbors and bandwidth_grid each set the bandwidth; give only one of them.")
        if self.local_degree and self._require_radial("local_degree=1").over is not None:
            raise InputError("local_degree=1 fits a plane to vectors, and over= gives only distances; use 0.")

    def _make_smoother(self) -> Smoother:
        smoother, rank = super()._make_smoother(), self.n_neighbors
        if rank is not None:
            # A window that is 0 at its edge must reach the next neighbour, for the k-th to have weight.
            rank = int(rank) + (isinstance(smoother.weighing, Compact) and smoother.weighing.vanishes_at_edge)
            if rank > (n := len(self.basis_index_)):
                raise InputError(
                    f"n_neighbors={self.n_neighbors} with {type(self._radial).__name__} needs at least {rank} "
                    f"training samples of positive weight; got {n} sample{'s' * (n > 1)}. Lower n_neighbors."
                )
        return replace(smoother, targets=self._target_columns(), rank=rank, linear=bool(self.local_degree))

    def _averages(self, X: Samples) -> Floats:
        averages, log_mass = self._smooth(X)
        if len(unsupported := np.flatnonzero(np.isneginf(log_mass))):
            used = "training mean" if self._radial is None else "nearest training samples"
            warnings.warn(
                f"No training sample has weight at {len(unsupported)} of {len(averages)} queries (the first is at "
                f"position {unsupported[0]}), so they fall back to the {used}. A wider kernel would reach them.",
                stacklevel=4,
            )
        return averages

    def _influences(self, X: Samples) -> Floats:
        """The weight of each sample of the basis in each prediction. Rows sum to 1."""
        queries, radius = self._query(X)
        return self._smoother.influences(queries, radius)


class NadarayaWatsonRegressor(MultiOutputMixin, RegressorMixin, NadarayaWatson):
    """Σ K(x, xᵢ) yᵢ / Σ K(x, xᵢ), for one target or many.

    A prediction is never NaN. Gaussian and Matérn weights cannot all underflow. Where no sample has weight, a
    window falls back to the nearest samples and any other kernel to the training mean, with one warning.

    Args:
        kernel: A kernel that is never negative, ``"precomputed"``, a function of two collections, or ``None``
            for a Gaussian whose bandwidth is chosen by leave-one-out. The other options need a radial kernel.
        bandwidth_grid: Bandwidths to choose from by leave-one-out, or ``"auto"`` to search all scales, to 0.1%.
        n_neighbors: Makes the bandwidth at x the distance to its k-th neighbour, or to the next one for a window
            that is 0 at its edge. With ``Uniform`` this is k-nearest neighbours, ties included.
        local_degree: 1 fits a weighted plane at each query, rather than a constant. For vectors only.

    Attributes:
        bandwidth_: The bandwidth in use, for a radial kernel without ``n_neighbors``.
        bandwidth_grid_: The bandwidths that leave-one-out tried.
        loo_losses_: The leave-one-out mean squared error of each.

    >>> from structkern import Uniform
    >>> NadarayaWatsonRegressor(Uniform(1.0)).fit([[0], [1], [5]], [2, 4, 9]).predict([[0.5], [4.5]])
    array([3., 9.])
    """

    def _read_targets(self, y: Any) -> Floats:
        return numeric_targets(y, self.n_samples_fit_)

    def _target_columns(self) -> Floats:
        return self.targets_.reshape(len(self.targets_), -1)

    @by_partition
    def predict(self, X: Samples) -> Floats:
        """The local average at each sample, with the columns that ``y`` had."""
        averages = self._averages(X)
        return averages[:, 0] if self.targets_.ndim == 1 else averages


class NadarayaWatsonClassifier(ClassifierMixin, NadarayaWatson):
    """The probability of a class is its share of the kernel weight around a sample.

    Arguments and attributes are those of ``NadarayaWatsonRegressor``, applied to the indicators of the classes.
    Leave-one-out thus minimises the Brier score. With ``local_degree=1``, negative shares are cut to 0.

    >>> from structkern import Gaussian, Spectrum
    >>> model = NadarayaWatsonClassifier(Gaussian(0.5, over=Spectrum(2)))
    >>> model.fit(["banana", "bandana", "cherry"], ["b", "b", "c"]).predict(["berry"]).tolist()
    ['c']
    """

    def _read_targets(self, y: Any) -> Array:
        self.classes_, codes = class_targets(y, self.n_samples_fit_)
        return codes

    def _target_columns(self) -> Floats:
        return (self.targets_[:, None] == np.arange(len(self.classes_))).astype(float)

    @by_partition
    def predict_proba(self, X: Samples) -> Floats:
        """One column for each of ``classes_``."""
        shares = np.maximum(self._averages(X), 0)
        return shares / shares.sum(axis=1, keepdims=True)

    @by_partition
    def predict(self, X: Samples) -> Array:
        """The most probable class."""
        places = self._averages(X).argmax(axis=1)
        return self.classes_[places]
