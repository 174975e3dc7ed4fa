"""What Nadaraya-Watson and density estimation share: keeping the weighted samples, and settling the bandwidth."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from structkern.arrays import Floats, Samples
from structkern.caching import cached_property
from structkern.engine.encoding import Encoding
from structkern.engine.given import Precomputed
from structkern.engine.wrappers import Mapped
from structkern.errors import InputError
from structkern.estimators.base import KernelEstimator
from structkern.estimators.profiles import weighing_of
from structkern.estimators.targets import sample_weights
from structkern.kernels.base import Kernel
from structkern.kernels.columns import OnColumns
from structkern.kernels.defaults import default_kernel
from structkern.kernels.vector.gaussian import Gaussian
from structkern.kernels.vector.radial import WIDTH, RadialKernel, weigh
from structkern.parameters import NONE, forget_fit, list_of, one_of
from structkern.samples.collection import take
from structkern.solvers.smoothing import Smoothed, Smoother
from structkern.solvers.smoothing_bandwidth import LeaveOneOut, best

#: The search that ``kernel=None`` starts unasked holds out no more samples, so its cost is linear in their number.
_HELD_OUT = 2000


class SmoothingEstimator(KernelEstimator):
    """Its basis is the samples of positive weight, and ``sample_weight_`` their weights, scaled to sum to 1."""

    bandwidth_grid: Any
    _rules = {"bandwidth_grid": NONE | one_of("auto") | list_of(WIDTH | list_of(WIDTH))}
    _needs_definite = False

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = isinstance(self.kernel, str)
        return tags

    def _default_kernel(self, X: Samples) -> Kernel:
        kernel = default_kernel(X)
        return Gaussian(over=None if isinstance(kernel, RadialKernel) else kernel)

    @property
    def _radial(self) -> RadialKernel | None:
        """The fitted radial kernel, which ``on`` may have wrapped."""
        kernel = self.kernel_
        while isinstance(kernel, OnColumns):
            kernel = kernel._fitted_children()[0]
        return kernel if isinstance(kernel, RadialKernel) else None

    def _require_radial(self, option: str) -> RadialKernel:
        if self._radial is None:
            raise InputError(
                f"{option} needs a radial kernel (Gaussian, Matern, Epanechnikov, Tricube or Uniform); got "
                f"{self.kernel_!r}. Another kernel can supply the distance: Gaussian(over=kernel)."
            )
        return self._radial

    @contextmanager
    def _fitting(self, X: Samples) -> Iterator[Samples]:
        """The samples are kept before the bandwidth is settled; a failure in between must not leave a model."""
        try:
            yield self._start_fit(X)
        except BaseException:
            forget_fit(self)
            raise

    def _keep_samples(self, X: Samples, sample_weight: Any) -> None:
        weights = sample_weights(sample_weight, self.n_samples_fit_)
        weights /= weights.max()
        weights /= weights.sum()
        index = np.flatnonzero(weights)
        encoding = self._encode(X, learn=True)
        if isinstance(encoding, Precomputed) and encoding.values.min() < 0:
            row, column = np.unravel_index(encoding.values.argmin(), encoding.values.shape)
            raise InputError(
                f"Negative values in data: the Gram holds {encoding.values[row, column]:.3g} in row {row}, column "
                f"{column}, but smoothing weights cannot be negative. Pass a Gram of values that are at least 0."
            )
        self.sample_weight_ = weights[index]
        self._keep_basis(X, encoding, index)
        if len(index) < len(weights) and isinstance(self.kernel_, Kernel) and self.kernel_._learns:
            # A sample of weight 0 has no say in a median bandwidth or in tf-idf weights either.
            self._basis = self.kernel_._encode(take(X, index), learn=True)

    def _entries(self, encoding: Encoding) -> Encoding:
        """What a smoother reads: the distances under a radial kernel, and the values of any other."""
        return encoding.inner if self._radial is not None and isinstance(encoding, Mapped) else encoding

    def _make_smoother(self) -> Smoother:
        weighing = None if self._radial is None else weighing_of(self._radial)
        no_targets = np.empty((len(self.basis_index_), 0))
        return Smoother(self._entries(self._basis), self.sample_weight_, no_targets, weighing)

    @cached_property
    def _smoother(self) -> Smoother:
        return self._make_smoother()

    def _query(self, X: Samples) -> tuple[Encoding, float]:
        """The arguments of the smoother's methods: the queries, and what divides their distances."""
        return self._entries(self._encode(X)), 1.0 if self._radial is None else self._radial._radius

    def _smooth(self, X: Samples) -> Smoothed:
        queries, radius = self._query(X)
        return self._smoother.smooth(queries, radius)

    def _settle_bandwidth(self) -> None:
        """End a fit by setting ``bandwidth_``, by leave-one-out where that is asked for."""
        n = len(self.basis_index_)
        if self.bandwidth_grid is not None or (self.kernel is None and n > 1):
            radial = self._require_radial("bandwidth_grid")
            if n == 1:
                raise InputError("bandwidth_grid needs at least 2 samples of positive weight; got 1 sample.")
            searched = self.bandwidth_grid is None or isinstance(self.bandwidth_grid, str)
            self.bandwidth_grid_, self.loo_losses_ = self._search(radial) if searched else self._try_grid()
            if np.isinf(self.loo_losses_).all():
                message = "Every bandwidth in bandwidth_grid has an infinite leave-one-out loss; the widest is taken."
                warnings.warn(f"{message} Try wider ones, or 'auto'.", stacklevel=3)
            sizes = np.log(self.bandwidth_grid_).reshape(len(self.loo_losses_), -1).sum(axis=1)
            self._set_bandwidth(self.bandwidth_grid_[best(sizes, self.loo_losses_)].tolist())
        if self._radial is not None:
            given = self._radial.bandwidth
            self.bandwidth_ = np.array(given, dtype=float) if np.ndim(given) else self._radial._radius
        self._smoother = self._make_smoother()

    def _search(self, radial: RadialKernel) -> tuple[Floats, Floats]:
        """One bandwidth for each column keeps its proportions, and their common factor is sought."""
        smoother = self._make_smoother()
        unasked = self.bandwidth_grid is None
        validation = LeaveOneOut.of_distinct(smoother, _HELD_OUT) if unasked else LeaveOneOut.of_all(smoother)
        widths = np.asarray(radial.bandwidth if np.ndim(radial.bandwidth) else 1.0, dtype=float)
        radii, losses = validation.search(limits=(1e-99 / widths.min(), 1e99 / widths.max()))
        return np.multiply.outer(radii, widths), losses

    def _try_grid(self) -> tuple[Floats, Floats]:
        def losses(bandwidth: Any, radii: Floats) -> Floats:
            self._set_bandwidth(bandwidth)
            return LeaveOneOut.of_all(self._make_smoother()).losses(radii)

        if len({np.shape(bandwidth) for bandwidth in self.bandwidth_grid}) > 1:
            raise InputError("bandwidth_grid must hold only numbers, or only lists of one number for each column.")
        grid = np.array(self.bandwidth_grid, dtype=float)
        if grid.ndim == 1:
            return grid, losses(1.0, grid)
        return grid, np.concatenate([losses(widths.tolist(), np.ones(1)) for widths in grid])

    def _set_bandwidth(self, bandwidth: Any) -> None:
        """In ``kernel_``, keeping all else that it has learned."""
        radial, declared = self._require_radial("bandwidth_grid"), self.kernel_
        while isinstance(declared, OnColumns):
            declared = declared.kernel
        rescaled = np.ndim(radial.bandwidth) or np.ndim(bandwidth)
        radial.bandwidth = declared.bandwidth = bandwidth
        if hasattr(radial, "bandwidth_"):
            del radial.bandwidth_
        if rescaled:
            self._basis = self.kernel_._encode(self.basis_)
        else:
            self._basis = Mapped(self._entries(self._basis), partial(weigh, radial._profile(), radial._radius))
