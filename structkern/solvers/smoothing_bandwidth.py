"""Choosing a bandwidth by leave-one-out: the two losses, and the search over all scales of the data."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from structkern.arrays import Floats, Ints
from structkern.engine import tiles
from structkern.engine.distances import Euclidean
from structkern.engine.given import Precomputed
from structkern.engine.memory import fits_budget
from structkern.solvers.smoothing import Smoothed, Smoother

#: The search ends when the bandwidths on both sides of the best are this close to it, relatively.
_TOLERANCE = 1e-4
#: The scales of the data are read from this many samples, and from this many neighbours of each.
_PROBES, _NEIGHBOURS = 256, 10
#: The first grid has as many steps to each doubling, between these limits, as cost this many pairs.
_STEPS, _PAIRS = (2, 16), 8e6


@dataclass(frozen=True, eq=False)
class LeaveOneOut:
    """Predicts each of the samples ``held_out`` from all other training samples.

    The loss is the mean squared error or, for a smoother without targets, the mean negative log density.
    """

    smoother: Smoother
    held_out: Ints

    @classmethod
    def of_all(cls, smoother: Smoother) -> Self:
        return cls(smoother, np.arange(len(smoother.training)))

    @classmethod
    def of_distinct(cls, smoother: Smoother, most: int) -> Self:
        """Repeated rows of vectors count as one, of their joint weight, and at most ``most`` are held out."""
        training, shares, targets = smoother.training, smoother.shares, smoother.targets
        if isinstance(training, Euclidean):
            rows = np.hstack([training.points, targets])
            _, first, merged = np.unique(rows, axis=0, return_index=True, return_inverse=True)
            if len(first) > 1:
                training, shares, targets = training.take(first), np.bincount(merged.ravel(), shares), targets[first]
        distinct = replace(smoother, training=training, shares=shares, targets=targets)
        return cls(distinct, _spread(len(training), most))

    def losses(self, radii: Floats) -> Floats:
        """One pass over the distances serves all the radii."""
        return self._losses(self.smoother, radii)

    def search(self, limits: tuple[float, float]) -> tuple[Floats, Floats]:
        """Ascending radii and their losses: a grid across all scales, then ever closer around its best."""
        nearest, farthest = self._neighbours[:, 0], self._neighbours[:, -1]
        # In many dimensions all distances are alike, and the best bandwidth is far below the least of them.
        low, high = np.clip([np.median(nearest) / 32, 4 * farthest.max()], *limits)
        step = math.log(2) / np.clip(_PAIRS // (len(self.held_out) * len(self.smoother.training)), *_STEPS)
        radii = low * np.exp(step * np.arange(math.log(high / low) // step + 1))
        smoother = self._with_distances_held()
        losses = self._losses(smoother, radii)
        while step > math.log1p(_TOLERANCE):
            step /= 2
            closer = np.clip(radii[best(radii, losses)] * np.exp([-step, step]), low, high)
            radii, order = np.unique(np.append(radii, closer), return_index=True)
            losses = np.append(losses, self._losses(smoother, closer))[order]
        return radii, losses

    def _losses(self, smoother: Smoother, radii: Floats) -> Floats:
        def squared_error(samples: Ints, smoothed: Smoothed) -> Floats:
            return np.mean((smoothed.averages - smoother.targets[samples]) ** 2, axis=1)

        if smoother.targets.size:
            return smoother.leave_one_out(self.held_out, radii, squared_error)
        assert smoother.weighing is not None
        log_volumes = smoother.weighing.log_integral(self._dimension) + self._dimension * np.log(radii)
        if isinstance(smoother.training, Euclidean):
            log_volumes -= np.log(smoother.training.scales).sum()
        return log_volumes + smoother.leave_one_out(self.held_out, radii, lambda _, smoothed: -smoothed.log_mass)

    def _with_distances_held(self) -> Smoother:
        """Distances that a kernel induces are dear, so the passes of a search share them if memory allows."""
        training = self.smoother.training
        if isinstance(training, Euclidean) or not fits_budget(len(training)):
            return self.smoother
        return replace(self.smoother, training=Precomputed(tiles.matrix(training), np.arange(len(training))))

    @cached_property
    def _neighbours(self) -> Floats:
        """For some samples, the few least distances above 0, ascending, and then the greatest."""
        training = self.smoother.training

        def extremes(squared: Floats) -> Floats:
            apart = np.sort(squared[(squared > 0) & np.isfinite(squared)])
            ranks = np.minimum([*range(_NEIGHBOURS), len(apart)], len(apart) - 1)
            return np.sqrt(apart[ranks]) if len(apart) else np.ones(len(ranks))

        probes = training.take(_spread(len(training), _PROBES))
        return np.vstack(tiles.map_rows(probes, training, lambda _, block: [extremes(row) for row in block]))

    @cached_property
    def _dimension(self) -> float:
        """An induced distance has no volume, and without one the widest kernel would always be the likeliest.

        The rate at which neighbours grow with distance (Levina and Bickel's estimate) stands in for its dimension.
        """
        if isinstance(self.smoother.training, Euclidean):
            return len(self.smoother.training.scales)
        growth = np.log(self._neighbours[:, -2:-1] / self._neighbours[:, :-2]).mean()
        return float(1 / np.clip(growth, 0.01, 1))


def best(sizes: Floats, losses: Floats) -> int:
    """The place of the least loss; among equals, of the widest bandwidth."""
    return int(np.lexsort((-sizes, losses))[0])


def _spread(n: int, most: int) -> Ints:
    return np.linspace(0, n - 1, min(n, most)).round().astype(np.int64)
