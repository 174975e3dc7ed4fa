"""Local averages and densities: Σ w K y / Σ w K and Σ w K, for a block of queries at a time."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from structkern.arrays import Floats, Ints
from structkern.caching import cached_property
from structkern.engine import tiles
from structkern.engine.distances import BLAS_COLUMNS, Euclidean
from structkern.engine.encoding import Encoding
from structkern.engine.threads import run_tasks, spans
from structkern.solvers.smoothing_gaussian import GaussianSweep, GaussianWeighing
from structkern.solvers.smoothing_linear import tilt
from structkern.solvers.smoothing_tree import Group, NeighbourTree
from structkern.solvers.smoothing_weights import FAINT, Compact, Weighing, weigh_values

#: Squared distances that overflow are cut to this, which keeps infinity for a sample that is left out.
_FARTHEST = 1e308
#: A bandwidth of 0, from a neighbour that coincides with the query, acts as its limit from above.
_NARROWEST = np.finfo(float).tiny
#: Weighing makes several copies of a block. With this many entries they stay in cache, and their memory is reused.
_CACHED = 2**15


class Block(NamedTuple):
    """The entries of some queries against all training samples, or against all that can weigh."""

    rows: Ints
    columns: Ints | slice
    entries: Floats

    def leave_out(self, samples: Ints) -> None:
        """Move one training sample for each row infinitely far away."""
        own = samples if isinstance(self.columns, slice) else np.searchsorted(self.columns, samples)
        np.minimum(self.entries, _FARTHEST, out=self.entries)
        self.entries[np.arange(len(own)), own] = np.inf


class Smoothed(NamedTuple):
    """For each query, the averages of the targets and log Σ w K, which is −∞ where no sample has weight."""

    averages: Floats
    log_mass: Floats


@dataclass(frozen=True, eq=False)
class Smoother:
    """Training samples, ready for queries.

    Attributes:
        training: An encoding of squared distances or, without ``weighing``, of kernel values.
        shares: The sample weights w, positive and summing to 1.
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

    def smooth(self, queries: Any, radius: float, left_out: Ints | None = None) -> Smoothed:
        """Where no sample has weight, the average is of the nearest ones or, without distances, of all.

        For leave-one-out, the queries are training samples, and ``left_out`` has their positions.
        """
        averages, log_mass = np.empty((len(queries), self.targets.shape[1])), np.empty(len(queries))
        pending = np.arange(len(queries))
        if self._sweep is not None:
            sums = self._sweep.sums(queries, radius, left_out)
            done = sums[:, 0] > FAINT
            averages[done], log_mass[done] = sums[done, 1:] / sums[done, :1], np.log(sums[done, 0])
            pending, queries = pending[~done], queries.take(pending[~done])

        def visit(block: Block) -> None:
            rows = pending[block.rows]
            if left_out is not None:
                block.leave_out(left_out[rows])
            if self.linear:
                influences, log_mass[rows] = self._block_influences(queries, block, radius)
                averages[rows] = influences @ self.targets[block.columns]
            else:
                _, sums, log_mass[rows] = self._sum_up(block, radius)
                averages[rows] = sums[:, 1:] / sums[:, :1]

        self._scan(queries, radius, (self.rank or 1) + (left_out is not None), visit)
        return Smoothed(averages, log_mass)

    def influences(self, queries: Encoding, radius: float) -> Floats:
        """The weight of each training sample in each average. This holds them all, so it is for few queries."""
        out = np.zeros((len(queries), len(self.training)))

        def visit(block: Block) -> None:
            columns = np.arange(len(self.training))[block.columns]
            out[np.ix_(block.rows, columns)] = self._block_influences(queries, block, radius)[0]

        self._scan(queries, radius, self.rank or 1, visit)
        return out

    def _scan(self, queries: Any, radius: float, rank: int, visit: Callable[[Block], None]) -> None:
        """Visit blocks that hold, at least, each query's ``rank`` nearest samples and all that have weight."""

        def scan(positions: Ints, columns: Ints | slice, ours: Encoding, theirs: Encoding) -> None:
            def enter(rows: slice, entries: Floats) -> None:
                # Overflow and log 0 are expected here, and each is dealt with where it arises.
                with np.errstate(all="ignore"):
                    for part in spans(len(entries), max(1, _CACHED // entries.shape[1])):
                        visit(Block(positions[rows][part], columns, entries[part]))

            tiles.map_rows(ours, theirs, enter)

        def scan_near(tree: NeighbourTree, group: Group) -> None:
            columns = tree.candidates(group)
            scan(group.rows, columns, queries.take(group.rows), self.training.take(columns))

        if (tree := self._tree) and (groups := tree.groups(queries, 0.0 if self.rank else radius, rank)):
            run_tasks(partial(scan_near, tree), groups, cost=3e5 * len(groups), label="Neighbours")
        else:
            scan(np.arange(len(queries)), slice(None), queries, self.training)

    def _block_influences(self, queries: Any, block: Block, radius: float) -> tuple[Floats, Floats]:
        weights, sums, log_mass = self._sum_up(block, radius)
        weights *= self.shares[block.columns]
        weights /= sums[:, :1]
        if self.linear and isinstance(self.training, Euclidean):
            tilted = tilt(weights, queries.points[block.rows], self.training.points[block.columns], self._units)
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
        return self.weighing.weigh(block.entries, np.clip(squared_radii, _NARROWEST, _FARTHEST))

    @cached_property
    def _summands(self) -> Floats:
        """w, then w · y: one product with these gives the denominator and every numerator."""
        return self.shares[:, None] * np.column_stack([np.ones(len(self.shares)), self.targets])

    @cached_property
    def _units(self) -> Floats:
        assert isinstance(self.training, Euclidean)
        ranges = np.ptp(self.training.points, axis=0)
        return np.where(ranges > 0, ranges, 1.0)

    @cached_property
    def _tree(self) -> NeighbourTree | None:
        if isinstance(self.weighing, Compact) and isinstance(self.training, Euclidean):
            return NeighbourTree(self.training)
        return None

    @cached_property
    def _sweep(self) -> GaussianSweep | None:
        """With many columns or many targets, blocks do better, as BLAS then does most of their work."""
        fixed = isinstance(self.weighing, GaussianWeighing) and self.rank is None and not self.linear
        if not (fixed and isinstance(self.training, Euclidean)):
            return None
        few = max(len(self.training.scales), self._summands.shape[1]) < BLAS_COLUMNS
        return GaussianSweep(self.training, self._summands) if few else None
