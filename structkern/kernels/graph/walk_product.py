"""Walks in the product of two labelled graphs, which is never built.

The product has a node for each pair of nodes with equal labels, and an arc for each pair of arcs of equal
type: (label of source, own label, label of target). Within each graph, nodes are sorted by label and arcs
by type, so matching ones lie in runs. The pair of our node u and their node v has the number
``pairs[u] + rank of v among the nodes with its label``. With W the product's adjacency matrix, the kernel
is Σ w_l 1ᵀ Wˡ 1.
"""

from typing import Any, NamedTuple

import numpy as np

from structkern.arrays import Array, Floats, Ids, Ints
from structkern.engine.hashing import chain_ids
from structkern.engine.jit import compiled
from structkern.engine.matching import equal_runs, sort_within
from structkern.samples.graphs import Graphs
from structkern.samples.ragged import owners_of

NEGLIGIBLE = 1e-17


class SortedGraphs(NamedTuple):
    node_offsets: Ints
    arc_offsets: Ints
    labels: Ids
    types: Ids
    #: For each arc, its two ends: as numbers within the graph, and as ranks among the nodes with their label.
    ends: Array
    end_ranks: Array
    #: For each graph, whether every arc has its opposite.
    symmetric: Array


def arc_types(graphs: Graphs) -> Ids:
    sources, targets = graphs.global_arcs()
    return chain_ids(graphs.node_labels[sources], graphs.arc_labels, graphs.node_labels[targets])


def sort_graphs(graphs: Graphs) -> SortedGraphs:
    sources, targets = graphs.global_arcs()
    types = arc_types(graphs)
    node_order, ranks = sort_within(graphs.node_labels, graphs.node_offsets)
    arc_order, _ = sort_within(types, graphs.arc_offsets)
    numbers = np.argsort(node_order) - graphs.node_offsets[owners_of(graphs.node_offsets)]
    ends = np.column_stack([sources, targets])[arc_order]
    imbalance = np.zeros(len(graphs), np.uint64)
    forward, backward = (
        chain_ids(sources, graphs.arc_labels, targets),
        chain_ids(targets, graphs.arc_labels, sources),
    )
    np.add.at(imbalance, owners_of(graphs.arc_offsets), forward - backward)
    return SortedGraphs(
        graphs.node_offsets,
        graphs.arc_offsets,
        graphs.node_labels[node_order],
        types[arc_order],
        numbers[ends].astype(np.uint32),
        ranks[ends].astype(np.uint32),
        imbalance == 0,
    )


@compiled
def _step(product: Any, factor: float, walks: Floats, out: Floats) -> None:
    """out = factor · W · walks."""
    pairs, ends, runs, arc_pairs, their_ranks = product
    out[:] = 0.0
    for arc in range(len(ends)):
        source, target = np.uint64(pairs[ends[arc, 0]]), np.uint64(pairs[ends[arc, 1]])
        for match in range(np.uint64(runs[arc]), np.uint64(runs[arc] + arc_pairs[arc + 1] - arc_pairs[arc])):
            out[source + their_ranks[match, 0]] += factor * walks[target + their_ranks[match, 1]]


@compiled
def _series(product: Any, steps: int, decay: float, exponential: bool) -> float:
    walks, longer = np.ones(product[0][-1]), np.empty(product[0][-1])
    total, last, step = float(len(walks)), float(len(walks)), 0
    while step != steps and NEGLIGIBLE < last < np.inf:
        step += 1
        _step(product, decay / step if exponential else decay, walks, longer)
        walks, longer, last = longer, walks, 0.0
        for count in walks:
            last += count
        total += last
    return total


@compiled
def _solve(product: Any, decay: float) -> float:
    """1ᵀ (I − decay · W)⁻¹ 1 for symmetric W, by conjugate gradients. Its error is the residual's square."""
    n = product[0][-1]
    residual, direction, image = np.ones(n), np.ones(n), np.empty(n)
    total, squared = 0.0, float(n)
    while squared > 1e-20 * n:
        _step(product, -decay, direction, image)
        curvature = 0.0
        for i in range(n):
            image[i] += direction[i]
            curvature += direction[i] * image[i]
        length, before, squared = squared / curvature, squared, 0.0
        total += length * before
        for i in range(n):
            residual[i] -= length * image[i]
            squared += residual[i] * residual[i]
        ratio = squared / before
        for i in range(n):
            direction[i] = residual[i] + ratio * direction[i]
    return total


@compiled
def fill_walks(
    ours: SortedGraphs,
    top: int,
    theirs: SortedGraphs,
    left: int,
    steps: int,
    decay: float,
    exponential: bool,
    out: Floats,
) -> None:
    """``steps`` is -1 for the infinite series."""
    for g in range(top, top + out.shape[0]):
        labels = ours.labels[ours.node_offsets[g] : ours.node_offsets[g + 1]]
        arcs = slice(ours.arc_offsets[g], ours.arc_offsets[g + 1])
        for h in range(left, left + out.shape[1]):
            their_arcs = slice(theirs.arc_offsets[h], theirs.arc_offsets[h + 1])
            _, pairs = equal_runs(labels, theirs.labels[theirs.node_offsets[h] : theirs.node_offsets[h + 1]])
            runs, arc_pairs = equal_runs(ours.types[arcs], theirs.types[their_arcs])
            product = pairs, ours.ends[arcs], runs, arc_pairs, theirs.end_ranks[their_arcs]
            if steps < 0 and not exponential and ours.symmetric[g] and theirs.symmetric[h]:
                out[g - top, h - left] = _solve(product, decay)
            else:
                out[g - top, h - left] = _series(product, steps, decay, exponential)
