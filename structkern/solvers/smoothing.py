"""Local averages and densities: Σ w K y / Σ w K and Σ w K, for a block of queries at a time."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from structkern.arrays import Floats, Ints
from structkern.engine import tiles
from structkern.engine.distances import Euclidean
from structkern.engine.encoding import Encoding
from structkern.engine.threads import check_cancelled, run_tasks
from structkern.solvers.smoothing_linear import tilt
from structkern.solvers.smoothing_tree import Group, NeighbourTree
from structkern.solvers.smoothing_weights import Compact, Weighing, weigh_values

Result = TypeVar("Result")

#: Squared distances that overflow are cut to this, which keeps infinity for a sample that is left out.
_FARTHEST = 1e308
#: A bandwidth of 0, from a neighbour that coincides with the query, acts as its limit from above.
_NARROWEST = np.finfo(float).tiny


class Block(NamedTuple):
    """The entries of some queries against all training samples, or against all that can weigh."""

    rows: Ints
    columns: Ints | slice
    entries: Floats


class Smoothed(NamedTuple):
    """For each query, the averages of the targets and log Σ w K, which is −∞ where no sample has weight."""

    averages: Floats
    log_mass: Floats


@dataclass(frozen=True, eq=False)
class Smoother:
    """Training samples, ready for queries.

    Attributes:
        training: An encoding of squared distances or, without ``weighing``, of kernel values.
        shares: The sample weights, positive and summing to 1.
        targets: One row for each sample. A density has no columns.
        weighing: The profile of a radial kernel.
        rank: If set, the bandwidth at a query is the distance to its neighbour of this rank, from 1.
        linear: Whether to fit a local plane rather than a constant. ``training`` is then Euclidean.
    """

    training: Encoding
    shares: Floats
    targets: Floats
    weighing: Weighing | None = None
    rank: int | None = None
    linear: bool = False

    def smooth(self, queries: Encoding, radius: float) -> Smoothed:
        """Where no sample has weight, the average is of the nearest ones or, without distances, of all."""
        out = Smoothed(np.empty((len(queries), self.targets.shape[1])), np.empty(len(queries)))

        def visit(block: Block) -> None:
            out.averages[block.rows], out.log_mass[block.rows] = self._smooth_block(queries, block, radius)

        self._scan(queries, radius, self.rank or 1, visit)
        return out

    def influences(self, queries: Encoding, radius: float) -> Floats:
        """The weight of each training sample in each average. This holds them all, so it is for few queries."""
        out = np.zeros((len(queries), len(self.training)))

        def visit(block: Block) -> None:
            columns = np.arange(len(self.training))[block.columns]
            out[np.ix_(block.rows, columns)] = self._block_influences(queries, block, radius)[0]

        self._scan(queries, radius, self.rank or 1, visit)
        return out

    def leave_one_out(self, held_out: Ints, radii: Floats, loss: Callable[[Ints, Smoothed], Floats]) -> Floats:
        """For each radius, the weighted mean over the samples ``held_out`` of their loss, given all others."""
        queries = self.training.take(held_out)

        def visit(block: Block) -> Floats:
            samples = held_out[block.rows]
            own = samples if isinstance(block.columns, slice) else np.searchsorted(block.columns, samples)
            block.entries[np.arange(len(own)), own] = np.inf
            shares = self.shares[samples]
            log_rest = np.log(np.maximum(1 - shares, _NARROWEST))
            sums = np.empty(len(radii))
            for place, radius in enumerate(radii):
                check_cancelled()
                averages, log_mass = self._smooth_block(queries, block, radius)
                sums[place] = shares @ loss(samples, Smoothed(averages, log_mass - log_rest))
            return sums

        return np.sum(self._scan(queries, radii.max(), 2, visit), axis=0) / self.shares[held_out].sum()

    def _scan(self, queries: Encoding, radius: float, rank: int, visit: Callable[[Block], Result]) -> list[Result]:
        """Visit blocks that hold, at least, each query's ``rank`` nearest samples and all that have weight."""

        def enter(rows: Ints, columns: Ints | slice, entries: Floats) -> Result:
            # Overflow and 0/0 are expected here, and each is dealt with where it arises.
            with np.errstate(all="ignore"):
                return visit(Block(rows, columns, np.minimum(entries, _FARTHEST, out=entries)))

        def near(group: Group) -> Result:
            columns = self._tree.candidates(group)
            entries = np.empty((len(group.rows), len(columns)))
            pairing = queries.take(group.rows).against(self.training.take(columns))
            pairing.fill(slice(0, len(group.rows)), slice(0, len(columns)), entries)
            return enter(group.rows, columns, entries)

        if isinstance(self.weighing, Compact) and isinstance(queries, Euclidean):
            groups = self._tree.groups(queries, 0.0 if self.rank else radius, rank)
            if groups is not None:
                return run_tasks(near, groups, cost=2e5 * len(groups), label="Neighbours")
        positions = np.arange(len(queries))
        return tiles.map_rows(queries, self.training, lambda rows, tile: enter(positions[rows], slice(None), tile))

    def _smooth_block(self, queries: Encoding, block: Block, radius: float) -> Smoothed:
        if self.linear:
            influences, log_mass = self._block_influences(queries, block, radius)
            return Smoothed(influences @ self.targets[block.columns], log_mass)
        _, sums, log_mass = self._sum_up(block, radius)
        return Smoothed(sums[:, 1:] / sums[:, :1], log_mass)

    def _block_influences(self, queries: Any, block: Block, radius: float) -> tuple[Floats, Floats]:
        weights, sums, log_mass = self._sum_up(block, radius)
        weights *= self.shares[block.columns]
        weights /= sums[:, :1]
        if self.linear:
            tilted = tilt(weights, queries.points[block.rows], self._points[block.columns], self._units)
            usable = np.isfinite(log_mass) & np.isfinite(tilted.sum(axis=1))
            np.copyto(weights, tilted, where=usable[:, None])
        return weights, log_mass

    def _sum_up(self, block: Block, radius: float) -> tuple[Floats, Floats, Floats]:
        """Kernel weights, with the fallback in rows that have none; their sums with w and w · y; the log mass."""
        weights, log_factors = self._weigh(block, radius)
        summands = self._summands[block.columns]
        sums = weights @ summands
        log_mass = log_factors + np.log(sums[:, 0])
        if (empty := sums[:, 0] == 0).any():
            entries = block.entries[empty]
            weights[empty] = 1.0 if self.weighing is None else entries == entries.min(axis=1, keepdims=True)
            sums[empty] = weights[empty] @ summands
        return weights, sums, log_mass

    def _weigh(self, block: Block, radius: float) -> tuple[Floats, Floats]:
        if self.weighing is None:
            return weigh_values(block.entries, block.rows)
        if self.rank is None:
            return self.weighing.weigh(block.entries, np.full(len(block.rows), radius * radius))
        squared_radii = np.partition(block.entries, self.rank - 1, axis=1)[:, self.rank - 1]
        return self.weighing.weigh(block.entries, np.maximum(squared_radii, _NARROWEST))

    @cached_property
    def _summands(self) -> Floats:
        """w, then w · y: one product with these gives the denominator and every numerator."""
        return self.shares[:, None] * np.column_stack([np.ones(len(self.shares)), self.targets])

    @property
    def _points(self) -> Floats:
        assert isinstance(self.training, Euclidean)
        return self.training.points

    @cached_property
    def _units(self) -> Floats:
        ranges = np.ptp(self._points, axis=0)
        return np.where(ranges > 0, ranges, 1.0)

    @cached_property
    def _tree(self) -> NeighbourTree:
        assert isinstance(self.training, Euclidean)
        return NeighbourTree(self.training)
