"""The subset-tree kernel."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from structkern.arrays import Floats, Ids, Index, Ints, Samples
from structkern.caching import cached_property
from structkern.engine import tiles
from structkern.engine.encoding import Encoding, Pairing
from structkern.engine.jit import compiled
from structkern.engine.matching import equal_runs, sort_within
from structkern.errors import SampleError
from structkern.kernels.structured import StructuredKernel
from structkern.parameters import number
from structkern.samples.ragged import owners_of
from structkern.samples.trees import LEAF, Trees, pack_trees

#: Pairs of a tree's own nodes with equal productions. This bounds the table of any two trees, at 256 MiB.
MAX_PAIRS = 2**25


class SubsetTree(StructuredKernel):
    """Σ over pairs of inner nodes of Δ, which counts the tree fragments rooted at both (Collins and Duffy, 2001).

    Δ is 0 if the two productions differ, and otherwise decay · Π (1 + Δ(children)), with Δ = 0 at leaves. A
    pair of trees costs as much as its pairs of equal productions. A sample is a bracketed string.

    Args:
        decay: Above 0 and at most 1. The smaller it is, the less large fragments count.
        normalize: As in ``Spectrum``.

    >>> SubsetTree(1.0, normalize=False)(["(S (N dogs) (V bark))"], ["(S (N dogs) (V run))"])
    array([[3.]])
    """

    _kind = "tree"
    _rules = {"decay": number(0, 1, ends="(]")}

    def __init__(self, decay: float = 0.4, *, normalize: bool | str = True) -> None:
        self.decay = decay
        self.normalize = normalize

    def _raw(self, X: Samples, learn: bool) -> Encoding:
        fragments = _Fragments(pack_trees(X), float(self.decay))
        pairs = np.bincount(owners_of(fragments.trees.node_offsets), 2 * fragments.forest.ranks + 1)
        if pairs.max(initial=0) > MAX_PAIRS:
            raise SampleError(
                int(pairs.argmax()),
                f"is a tree too large or deep: {pairs.max():,.0f} pairs of its nodes have equal productions, and "
                f"the limit is {MAX_PAIRS:,}. Split it into smaller trees.",
            )
        return fragments


class _Forest(NamedTuple):
    node_offsets: Ints
    productions: Ids
    child_offsets: Ints
    children: Ints
    #: The nodes sorted by production within each tree, each node's place in that order, and its rank in its run.
    order: Ints
    sorted_productions: Ids
    places: Ints
    ranks: Ints


@dataclass(frozen=True, eq=False)
class _Fragments(Encoding):
    trees: Trees
    decay: float

    def __len__(self) -> int:
        return len(self.trees)

    def take(self, index: Index) -> Self:
        return replace(self, trees=self.trees.take(index))

    @cached_property
    def forest(self) -> _Forest:
        t = self.trees
        order, ranks = sort_within(t.productions, t.node_offsets)
        sorting = order, t.productions[order], np.argsort(order), ranks
        return _Forest(t.node_offsets, t.productions, t.child_offsets, t.children, *sorting)

    def _diagonal(self) -> Floats:
        return tiles.diagonal(self.against(self), len(self))

    def against(self, training: Self) -> Pairing:
        ours, theirs = self.forest, training.forest
        pairs = len(ours.ranks) * len(theirs.ranks) / max(1, len(self) * len(training))
        return Pairing(
            lambda rows, columns, out: _fill(ours, rows.start, theirs, columns.start, self.decay, out),
            300 + pairs,
        )


@compiled
def _fill(x: _Forest, top: int, y: _Forest, left: int, decay: float, out: Floats) -> None:
    """Δ is stored for pairs of equal productions only; post-order has it ready for children before parents."""
    for row in range(out.shape[0]):
        x0, x1 = x.node_offsets[top + row], x.node_offsets[top + row + 1]
        for column in range(out.shape[1]):
            y0, y1 = y.node_offsets[left + column], y.node_offsets[left + column + 1]
            runs, pairs = equal_runs(x.sorted_productions[x0:x1], y.sorted_productions[y0:y1])
            deltas, total = np.empty(pairs[-1]), 0.0
            for u in range(x0, x1):
                place = x.places[u] - x0
                for rank in range(pairs[place + 1] - pairs[place]):
                    v, delta = y.order[y0 + runs[place] + rank], decay
                    for child in range(x.child_offsets[u + 1] - x.child_offsets[u]):
                        a, b = x.children[x.child_offsets[u] + child], y.children[y.child_offsets[v] + child]
                        if a != LEAF and b != LEAF and x.productions[x0 + a] == y.productions[y0 + b]:
                            delta *= 1 + deltas[pairs[x.places[x0 + a] - x0] + y.ranks[y0 + b]]
                    deltas[pairs[place] + rank] = delta
                    total += delta
            out[row, column] = total
