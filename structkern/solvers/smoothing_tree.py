"""A k-d tree that spares a compact window the samples out of its reach.

The tree only proposes candidates, for a group of nearby queries at a time. Their distances are then computed as
without it, so both ways agree on which samples lie on a window's edge.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree

from structkern.arrays import Floats, Ints
from structkern.caching import cached_property
from structkern.engine.distances import Euclidean

#: Rough nanoseconds for weighing a pair, for fetching a candidate, and for the fixed work on a group and a query.
_PAIR, _CANDIDATE, _GROUP, _QUERY = 5.0, 150.0, 3e5, 2e3
#: How much wider the ball around a group is than a ball of the group's own volume.
_SLACK = 1.5
#: The tree squares coordinates, and refuses those that then overflow.
_LARGEST = 1e150
_PROBES = 16


def group_size(n_queries: int, n_samples: int, n_columns: int, neighbours: float) -> int | None:
    """The cost rule: how many queries should share a search of the tree, or None if weighing all is faster.

    A ball's radius grows as the root of its count, so the ball that holds a group's neighbours has the count
    (ᵈ√neighbours + ᵈ√samples among the group)ᵈ.
    """
    sizes = np.minimum([1, 4, 16, 64, 256], max(n_queries, 1))
    among = (sizes - 1) * n_samples / max(n_queries, 1)
    with np.errstate(over="ignore"):
        candidates = (neighbours ** (1 / n_columns) + _SLACK * among ** (1 / n_columns)) ** n_columns
        costs = _QUERY * 1.5 ** np.float64(n_columns) + (_GROUP + _CANDIDATE * candidates) / sizes + _PAIR * candidates
    return int(sizes[costs.argmin()]) if costs.min() < _PAIR * n_samples else None


class Group(NamedTuple):
    """Queries that have all their neighbours in one ball."""

    rows: Ints
    centre: Floats
    radius: float


@dataclass(frozen=True, eq=False)
class NeighbourTree:
    training: Euclidean

    @cached_property
    def _tree(self) -> cKDTree:
        return cKDTree(self.training.points * self.training.scales)

    @cached_property
    def _extent(self) -> float:
        return float(np.abs(self.training.points * self.training.scales).max())

    def groups(self, queries: Euclidean, radius: float, rank: int) -> list[Group] | None:
        """Balls that hold each query's ``rank`` nearest samples and all within ``radius``; None if too slow."""
        shape = len(queries), len(self.training), len(self.training.scales)
        if len(queries) == 0 or not group_size(*shape, rank):
            return None
        points = queries.points * queries.scales
        if not max(self._extent, np.abs(points).max(), radius) < _LARGEST:
            return None
        within = self._tree.query_ball_point(points[:: len(points) // _PROBES + 1], radius, return_length=True)
        if not (size := group_size(*shape, max(rank, within.mean()))):
            return None
        reach = np.maximum(self._tree.query(points, k=[rank])[0][:, 0], radius)
        return [_enclose(rows, points[rows], reach[rows]) for rows in _cells(points, size)]

    def candidates(self, group: Group) -> Ints:
        return np.sort(np.array(self._tree.query_ball_point(group.centre, group.radius), dtype=np.int64))


def _cells(points: Floats, size: int) -> Iterator[Ints]:
    """The leaves of a tree on the queries. Cutting at midpoints, not medians, keeps distant clusters apart."""
    tree = cKDTree(points, leafsize=size, balanced_tree=False)
    nodes = [tree.tree]
    while nodes:
        node = nodes.pop()
        if node.lesser is None:
            yield node.indices
        else:
            nodes += [node.lesser, node.greater]


def _enclose(rows: Ints, points: Floats, reach: Floats) -> Group:
    centre = (points.min(axis=0) + points.max(axis=0)) / 2
    radius = (np.linalg.norm(points - centre, axis=1) + reach).max()
    # The margin covers the rounding of scaled coordinates, which grows with their size.
    return Group(rows, centre, radius + 1e-14 * (len(centre) * radius + np.abs(centre).sum()))
