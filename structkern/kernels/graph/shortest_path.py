"""The shortest-path kernel."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from structkern.arrays import Ids, Ints, Samples
from structkern.engine.features import Features, extract, stack
from structkern.engine.hashing import extend
from structkern.engine.jit import compiled
from structkern.engine.threads import check_cancelled
from structkern.kernels.graph.options import ATTRIBUTE
from structkern.kernels.structured import MATCH, FeatureKernel, Site
from structkern.samples.graphs import Graphs, label_names, pack_graphs
from structkern.samples.ragged import offsets_of


class ShortestPath(FeatureKernel):
    """The match of two graphs' counts of (label of u, label of v, hops from u to v), over reachable u ≠ v.

    Encoding costs O(nodes · edges) for each graph, and a pair as much as the triples that it shares.

    Args:
        match: As in ``Spectrum``.
        node_label: As in ``WeisfeilerLehman``.
        normalize: As in ``Spectrum``.

    >>> import networkx as nx
    >>> ShortestPath(normalize=False)([nx.path_graph(3)], [nx.path_graph(3), nx.cycle_graph(3)])
    array([[20., 24.]])
    """

    _kind = "graph"
    _rules = {"match": MATCH, "node_label": ATTRIBUTE}

    def __init__(
        self, match: str = "product", *, node_label: str | None = "label", normalize: bool | str = True
    ) -> None:
        self.match = match
        self.node_label = node_label
        self.normalize = normalize

    def _features(self, X: Samples, learn: bool) -> Features:
        graphs = pack_graphs(X, self.node_label, None)
        return replace(extract(_count_paths, graphs, np.diff(graphs.node_offsets) ** 2), match=self.match)

    def _sites(self, sample: Any) -> Iterator[Site]:
        graph = pack_graphs([sample], self.node_label, None)
        text = label_names(sample, self.node_label, None)
        labels = [text[label] for label in graph.node_labels.tolist()]
        for first, (ids, ends, hops, offsets) in _searches(graph):
            for place in range(len(offsets) - 1):
                for path in range(offsets[place], offsets[place + 1]):
                    u, v = first + place, int(ends[path])
                    yield Site(int(ids[path]), f"{labels[u]} to {labels[v]} in {hops[path]}", (u, v))


def _searches(graphs: Graphs) -> Iterator[tuple[int, tuple[Ids, Ints, Ints, Ints]]]:
    """Breadth-first searches from every node, a block of nodes at a time so that memory stays linear."""
    sources, targets = graphs.global_arcs()
    n = len(graphs.node_labels)
    rows, neighbours = (
        offsets_of(np.bincount(sources, minlength=n)),
        targets[np.argsort(sources, kind="stable")],
    )
    sizes = np.diff(graphs.node_offsets)
    paths = offsets_of(sizes.repeat(sizes))
    first = 0
    while first < n:
        check_cancelled()
        stop = max(first + 1, int(np.searchsorted(paths, paths[first] + 2**18, side="right")) - 1)
        yield first, _search(graphs.node_labels, rows, neighbours, first, stop, paths[stop] - paths[first])
        first = stop


def _count_paths(graphs: Graphs) -> Features:
    blocks = [Features.count(np.empty(0, np.uint64), np.zeros(len(graphs) + 1, np.int64))]
    for first, (ids, _, _, offsets) in _searches(graphs):
        blocks.append(Features.count(ids, offsets[np.clip(graphs.node_offsets - first, 0, len(offsets) - 1)]))
    if len(blocks) <= 2:
        return blocks[-1]
    by_graph = stack(blocks).take(np.arange(len(blocks) * len(graphs)).reshape(len(blocks), -1).T.ravel())
    return Features.count(by_graph.ids, by_graph.offsets[:: len(blocks)].copy(), by_graph.values)


@compiled
def _search(
    labels: Ids, rows: Ints, neighbours: Ints, first: int, stop: int, room: int
) -> tuple[Ids, Ints, Ints, Ints]:
    """The id, end and length of each path from the nodes ``first:stop``, and each node's offset among them."""
    ids, ends, hops = np.empty(room, np.uint64), np.empty(room, np.int64), np.empty(room, np.int64)
    offsets, seen_from = np.zeros(stop - first + 1, np.int64), np.full(len(labels), -1)
    used = 0
    for source in range(first, stop):
        seen_from[source], start = source, extend(np.uint64(0), labels[source])
        # The paths found so far are the queue.
        node, depth, head = source, 0, used
        while True:
            for neighbour in neighbours[rows[node] : rows[node + 1]]:
                if seen_from[neighbour] != source:
                    seen_from[neighbour], ends[used], hops[used] = source, neighbour, depth + 1
                    ids[used] = extend(extend(start, labels[neighbour]), np.uint64(depth + 1))
                    used += 1
            if head == used:
                break
            node, depth = ends[head], hops[head]
            head += 1
        offsets[source - first + 1] = used
    return ids[:used], ends[:used], hops[:used], offsets
