"""Radial kernels: a profile applied to t = distance / bandwidth."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from scipy.spatial.distance import squareform

from structkern.arrays import Floats, Samples
from structkern.engine import tiles
from structkern.engine.distances import Euclidean, Induced
from structkern.engine.encoding import Encoding
from structkern.engine.wrappers import Mapped
from structkern.errors import InputError
from structkern.kernels.base import KERNEL, Kernel
from structkern.parameters import NONE, list_of, number, one_of
from structkern.samples.vectors import pack_vectors

#: Replaces each t² of a flat array by the kernel's value. A module-level function or a partial, so it pickles.
Profile: TypeAlias = Callable[[Floats], None]
Bandwidth: TypeAlias = float | Sequence[float] | str

#: Within these limits a bandwidth can be squared, and a distance that cannot be is as good as 0 or infinite.
WIDTH = number(1e-100, 1e100, ends="[]")
#: The median is taken over at most this many samples, evenly spaced through the training set.
MEDIAN_SAMPLES = 4000


def weigh(profile: Profile, radius: float, squared: Floats) -> None:
    """Turn a C-contiguous array of squared distances into kernel values, in place."""
    flat = squared.reshape(-1)
    if radius != 1:
        with np.errstate(over="ignore"):
            flat /= radius * radius
    profile(flat)


def median_distance(distances: Encoding) -> float:
    """Over pairs of samples; where most coincide, over the pairs that do not."""
    if len(distances) > MEDIAN_SAMPLES:
        distances = distances.take(np.linspace(0, len(distances) - 1, MEDIAN_SAMPLES).astype(np.int64))
    pairs = np.sqrt(squareform(tiles.matrix(distances), checks=False))
    if not pairs.any():
        return 1.0
    median = float(np.median(pairs) or np.median(pairs[pairs > 0]))
    WIDTH.check("The median distance, as a bandwidth,", median)
    return median


class RadialKernel(Kernel):
    """Smoothers and densities use the distances and the profile apart, to try many bandwidths on one pass."""

    _rules = {"bandwidth": WIDTH | list_of(WIDTH) | one_of("median"), "over": NONE | KERNEL}

    def __init__(self, bandwidth: Bandwidth = 1.0, *, over: Kernel | None = None) -> None:
        self.bandwidth = bandwidth
        self.over = over

    @abstractmethod
    def _profile(self) -> Profile: ...

    @property
    def _children(self) -> list[Kernel]:
        return [] if self.over is None else [self.over]

    @property
    def _kind(self) -> str:
        return "vector" if self.over is None else self.over._kind

    @property
    def _learns(self) -> bool:
        return isinstance(self.bandwidth, str) or super()._learns

    @property
    def _radius(self) -> float:
        """What divides ``_distances``. One bandwidth for each column is already inside them."""
        bandwidth: Any = self.bandwidth
        if isinstance(bandwidth, str):
            return self._learned("bandwidth_", "bandwidth='median'")
        return 1.0 if np.ndim(bandwidth) else float(bandwidth)

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if self.over is not None:
            self.over._check_definite("over=")
            if np.ndim(self.bandwidth):
                raise InputError("With over=, distances have no columns: give one bandwidth, not a list.")

    def _distances(self, X: Samples, learn: bool) -> Encoding:
        """The encoding of squared distances."""
        if self.over is not None:
            return Induced(self._fitted_children(learn)[0]._encode(X, learn).with_unit_norms())
        points = pack_vectors(X)
        widths = np.asarray(self.bandwidth, float) if np.ndim(self.bandwidth) else np.ones(points.shape[1])
        if widths.shape != points.shape[1:]:
            raise InputError(f"bandwidth has {len(widths)} values, but the samples have {points.shape[1]} columns.")
        return Euclidean(points, 1 / widths)

    def _build(self, X: Samples, learn: bool) -> Mapped:
        distances = self._distances(X, learn)
        if learn and isinstance(self.bandwidth, str):
            self.bandwidth_ = median_distance(distances)
        return Mapped(distances, partial(weigh, self._profile(), self._radius))
