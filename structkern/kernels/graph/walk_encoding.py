"""Graphs ready for the random-walk kernel, and the rule that picks among its three algorithms.

Each follows a vector v of weighted walk counts, one for each starting point, through the steps. Once every
entry of v is below ``NEGLIGIBLE``, the rest of the series is below that share of the total, because the
later terms are at most those of the series that began from v = 1, times the largest entry.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count, islice
from typing import Self

import numpy as np

from structkern.arrays import Floats, Index
from structkern.caching import cached_property
from structkern.engine import tiles
from structkern.engine.dense import Dense
from structkern.engine.encoding import Encoding, Pairing
from structkern.engine.features import Features, side_by_side
from structkern.engine.hashing import chain_ids
from structkern.kernels.graph.walk_product import NEGLIGIBLE, SortedGraphs, fill_walks, sort_graphs
from structkern.samples.graphs import Graphs
from structkern.samples.ragged import offsets_of, owners_of

#: Past these sizes, features cost more than comparing pairs: terms of an unlabelled series, and labelled
#: walks for each node and arc.
MAX_TERMS = 2000
MAX_WALKS = 32


@dataclass(frozen=True, eq=False)
class Walks(Encoding):
    graphs: Graphs
    steps: int | None
    decay: float
    exponential: bool

    def __len__(self) -> int:
        return len(self.graphs)

    def take(self, index: Index) -> Self:
        return replace(self, graphs=self.graphs.take(index))

    def _step_factors(self) -> Iterator[float]:
        """Each graph of a pair takes the square root of a step's weight."""
        return (math.sqrt(self.decay / (step if self.exponential else 1)) for step in islice(count(1), self.steps))

    @cached_property
    def _labels(self) -> tuple[set[int], set[int]]:
        """The node labels and the arc labels in use, or two of each where there are more."""
        nodes, arcs = (
            {int(labels.min()), int(labels.max())} if len(labels) else set()
            for labels in (self.graphs.node_labels, self.graphs.arc_labels)
        )
        return nodes, arcs

    def _unlabelled_with(self, other: Self) -> bool:
        return all(len(ours | theirs) <= 1 for ours, theirs in zip(self._labels, other._labels, strict=True))

    def _count_walks(self, at_least: int) -> Floats | None:
        """Without labels any two walks of one length match, so a graph is its count of walks of each length."""
        adjacency, owners = self.graphs.adjacency(), owners_of(self.graphs.node_offsets)
        walks = np.ones(len(owners))
        totals = [np.bincount(owners, walks, len(self))]
        for factor in self._step_factors():
            if len(totals) >= at_least and not NEGLIGIBLE < walks.max(initial=0) < np.inf:
                break
            if len(totals) > MAX_TERMS:
                return None
            walks = factor * (adjacency @ walks)
            totals.append(np.bincount(owners, walks, len(self)))
        return np.column_stack(totals).astype(np.float64)

    @cached_property
    def _totals(self) -> Floats | None:
        return self._count_walks(1)

    @cached_property
    def _features(self) -> Features | None:
        """Counts of each sequence of labels, built from the walks that start at each node, if they are few."""
        if self.steps is None or self.steps > MAX_TERMS:
            return None
        graphs, nodes = self.graphs, len(self.graphs.node_labels)
        sources, targets = graphs.global_arcs()
        order = np.argsort(sources, kind="stable")
        first_steps = chain_ids(graphs.node_labels[sources], graphs.arc_labels)[order]
        rows = offsets_of(np.bincount(sources, minlength=nodes))
        walks = Features(chain_ids(graphs.node_labels), np.ones(nodes), np.arange(nodes + 1))
        lengths = [Features.count(walks.ids, graphs.node_offsets)]
        room = MAX_WALKS * (nodes + len(sources))
        for factor in self._step_factors():
            if (room := room - np.diff(walks.offsets)[targets].sum()) < 0:
                return None
            rest = walks.take(targets[order])
            ids = chain_ids(rest.ids, first_steps.repeat(np.diff(rest.offsets)))
            walks = Features.count(ids, rest.offsets[rows], factor * rest.values)
            lengths.append(Features.count(walks.ids, walks.offsets[graphs.node_offsets], walks.values))
        return side_by_side(lengths)

    def features(self) -> Features | None:
        return self._features

    @cached_property
    def _sorted(self) -> SortedGraphs:
        return sort_graphs(self.graphs)

    def _explicit(self, training: Self) -> tuple[Encoding, Encoding] | None:
        if self._unlabelled_with(training) and self._totals is not None and training._totals is not None:
            # One side's counts may still grow where the other's have died away, so both go as far.
            terms = max(self._totals.shape[1], training._totals.shape[1])
            ours, theirs = (
                totals if totals.shape[1] == terms else side._count_walks(terms)
                for side, totals in ((self, self._totals), (training, training._totals))
            )
            if ours is not None and theirs is not None:
                return Dense(ours[:, :terms]), Dense(theirs[:, :terms])
        if training._features is not None and self._features is not None:
            return self._features, training._features
        return None

    def _diagonal(self) -> Floats:
        explicit = self._explicit(self)
        return explicit[0].diag if explicit else tiles.diagonal(self.against(self), len(self))

    def against(self, training: Self) -> Pairing:
        if explicit := self._explicit(training):
            return explicit[0].against(explicit[1])
        ours, theirs = self._sorted, training._sorted
        steps = -1 if self.steps is None else self.steps

        def fill(rows: slice, columns: slice, out: Floats) -> None:
            fill_walks(ours, rows.start, theirs, columns.start, steps, self.decay, self.exponential, out)

        arc_pairs = len(self.graphs.arcs) * len(training.graphs.arcs) / max(1, len(self) * len(training))
        return Pairing(fill, cost=500 + 0.5 * arc_pairs * min(self.steps or 20, 100))
