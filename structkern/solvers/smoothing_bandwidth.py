"""Choosing a bandwidth by leave-one-out: the two losses, and the search over all scales of the data."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.optimize import minimize_scalar

from structkern.arrays import Floats, Ints
from structkern.caching import cached_property
from structkern.engine import tiles
from structkern.engine.config import get_config
from structkern.engine.distances import Euclidean
from structkern.engine.encoding import Encoding
from structkern.engine.given import Precomputed
from structkern.engine.progress import track
from structkern.solvers.smoothing import Smoother

#: The relative precision of the bandwidth that a search finds.
_TOLERANCE = 1e-4
#: The scales of the data are read from this many samples, and from this many neighbours of each.
_PROBES, _NEIGHBOURS = 256, 10
#: The first grid has as many steps to each doubling, between these limits, as cost this many pairs.
_STEPS, _PAIRS = (2, 16), 2e6
#: From this many columns on, a distance costs more than all that is done with it.
_DEAR_COLUMNS = 64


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
                training, targets = training.take(first), targets[first]
                shares = np.bincount(merged.ravel(), shares).astype(float)
        distinct = replace(smoother, training=training, shares=shares, targets=targets)
        return cls(distinct, _spread(len(training), most))

    def losses(self, radii: Floats) -> Floats:
        losses = np.empty(len(radii))
        with track("Bandwidths", len(radii)) as advance:
            for place, radius in enumerate(radii):
                losses[place] = self._loss(radius)
                advance()
        return losses

    def search(self, limits: tuple[float, float]) -> tuple[Floats, Floats]:
        """Ascending radii and their losses: a grid across all scales, then Brent's method around its best."""
        nearest, farthest = self._neighbours[:, 0], self._neighbours[:, -1]
        # In many dimensions all distances are alike, and the best bandwidth is far below the least of them.
        low, high = np.clip([np.median(nearest) / 32, 4 * farthest.max()], *limits)
        step = math.log(2) / np.clip(_PAIRS // (len(self.held_out) * len(self.smoother.training)), *_STEPS)
        radii = low * np.exp(step * np.arange(math.log(high / low) // step + 1))
        losses = self.losses(radii)
        curve, centre = dict(zip(radii, losses, strict=True)), radii[best(radii, losses)]

        def loss_at(offset: float) -> float:
            radius = np.clip(centre * math.exp(offset), low, high)
            curve[radius] = self._loss(radius)
            return curve[radius]

        # A density's loss is infinite below the width at which a window leaves some sample alone.
        with np.errstate(all="ignore"):
            minimize_scalar(loss_at, bounds=(-step, step), method="bounded", options={"xatol": _TOLERANCE})
        return np.array(sorted(curve)), np.array([curve[radius] for radius in sorted(curve)])

    def _loss(self, radius: float) -> float:
        smoother, queries = self._prepared
        averages, log_mass = smoother.smooth(queries, radius, self.held_out)
        shares = smoother.shares[self.held_out]
        if smoother.targets.size:
            losses = np.mean((averages - smoother.targets[self.held_out]) ** 2, axis=1)
        else:
            losses = np.log(np.maximum(1 - shares, np.finfo(float).eps)) + self._log_volume(radius) - log_mass
        return float(np.average(losses, weights=shares))

    def _log_volume(self, radius: float) -> float:
        training, weighing = self.smoother.training, self.smoother.weighing
        assert weighing is not None
        stretch = np.log(training.scales).sum() if isinstance(training, Euclidean) else 0.0
        return weighing.log_integral(self._dimension) + self._dimension * math.log(radius) - stretch

    @cached_property
    def _prepared(self) -> tuple[Smoother, Encoding]:
        """The smoother and its queries. Dear distances are computed once for all radii, if memory allows."""
        training, (h, n) = self.smoother.training, (len(self.held_out), len(self.smoother.training))
        cheap = isinstance(training, Euclidean) and (len(training.scales) < _DEAR_COLUMNS or self.smoother.linear)
        queries = training.take(self.held_out)
        if cheap or 8 * h * n > get_config().memory:
            return self.smoother, queries
        held = tiles.matrix(training) if h == n else tiles.matrix(queries, training)
        return replace(self.smoother, training=Precomputed(held, np.arange(n))), Precomputed(held, np.arange(h))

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
