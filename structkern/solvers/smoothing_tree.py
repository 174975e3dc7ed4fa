"""A k-d tree that spares a compact window the samples out of its reach.

The tree only proposes candidates, for a group of nearby queries at a time. Their distances are then computed as
without it, so both ways agree on which samples lie on a window's edge.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from structkern.arrays import Floats, Ints
from structkern.engine.distances import Euclidean

#: Rough nanoseconds for weighing one pair, and for the tree's work on one call and on one query.
_PAIR, _CALL, _QUERY = 4.0, 3e5, 2e3
#: A group with this few pairs is not worth splitting, and one with this many must be split.
_FEW_PAIRS, _MANY_PAIRS = 2**15, 2**18
#: The tree squares coordinates, and refuses those that then overflow.
_LARGEST = 1e150
_PROBES = 16


def tree_pays(n_queries: int, n_samples: int, n_columns: int, neighbours: float) -> bool:
    """The cost rule. Each column doubles the candidates that a group must weigh for one true neighbour."""
    candidates = neighbours * 2.0 ** min(n_columns, 64)
    return _CALL + n_queries * (_QUERY + _PAIR * candidates) < n_queries * n_samples * _PAIR


@dataclass(frozen=True)
class Group:
    """Queries that have all their neighbours in one ball."""

    rows: Ints
    centre: Floats
    radius: float


@dataclass(frozen=True, eq=False)
class NeighbourTree:
    training: Euclidean

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self.training.points * self.training.scales)

    @cached_property
    def _extent(self) -> float:
        return float(np.abs(self.training.points * self.training.scales).max())

    def groups(self, queries: Euclidean, radius: float, rank: int) -> list[Group] | None:
        """Balls that hold each query's ``rank`` nearest samples and all within ``radius``; None if too slow."""
        sizes = len(queries), len(self.training), len(self.training.scales)
        if not tree_pays(*sizes, rank):
            return None
        points = queries.points * queries.scales
        if not max(self._extent, np.abs(points).max(), radius) < _LARGEST:
            return None
        probes = points[:: len(points) // _PROBES + 1]
        if not tree_pays(*sizes, max(rank, self._tree.query_ball_point(probes, radius, return_length=True).mean())):
            return None
        reach = np.maximum(self._tree.query(points, k=[rank])[0][:, 0], radius)
        return list(self._split(points, reach, np.arange(len(points))))

    def candidates(self, group: Group) -> Ints:
        return np.sort(np.array(self._tree.query_ball_point(group.centre, group.radius), dtype=np.int64))

    def _split(self, points: Floats, reach: Floats, rows: Ints) -> Iterator[Group]:
        """Halve a group until it is cheap, or until its ball is little wider than one query's."""
        own = points[rows]
        low, high = own.min(axis=0), own.max(axis=0)
        centre = (low + high) / 2
        radius = (np.linalg.norm(own - centre, axis=1) + reach[rows]).max()
        # The margin covers the rounding of scaled coordinates, which grows with their size.
        radius += 1e-12 * (radius + np.abs(centre).sum())
        affordable = _MANY_PAIRS if radius < 1.5 * reach[rows].min() else _FEW_PAIRS
        if len(rows) == 1 or len(rows) * self._tree.query_ball_point(centre, radius, return_length=True) <= affordable:
            yield Group(rows, centre, radius)
            return
        order = np.argpartition(own[:, (high - low).argmax()], len(rows) // 2)
        for half in np.split(rows[order], [len(rows) // 2]):
            yield from self._split(points, reach, half)
