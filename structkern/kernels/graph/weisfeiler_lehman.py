"""The Weisfeiler-Lehman subtree kernel."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from structkern.arrays import Ids, Ints, Samples
from structkern.engine.features import Features, extract
from structkern.engine.hashing import extend
from structkern.engine.jit import compiled
from structkern.kernels.graph.options import LABEL_RULES
from structkern.kernels.structured import MATCH, FeatureKernel, Site
from structkern.parameters import integer
from structkern.samples.graphs import Graphs, label_names, pack_graphs
from structkern.samples.labels import BLANK


class WeisfeilerLehman(FeatureKernel):
    """The match of two graphs' counts of node colours, over rounds 0 to ``iterations``.

    A node's first colour is its label. Its next is its colour together with the multisets of (edge label,
    colour) of its in- and out-neighbours. Encoding costs O(iterations · edges), and a pair as much as the
    colours that it shares.

    Args:
        iterations: The number of rounds, up to 1,000.
        match: As in ``Spectrum``. ``"min"`` is the optimal-assignment kernel.
        node_label: The node attribute that holds labels, or ``None`` to ignore them. Atoms have ``"label"``
            (element, charge, aromaticity, hydrogen count, ring membership) and ``"element"``.
        edge_label: The same for edges. Bonds have their type as ``"label"``.
        normalize: As in ``Spectrum``.

    >>> import networkx as nx
    >>> WeisfeilerLehman(1, normalize=False)([nx.path_graph(3)], [nx.cycle_graph(3)])
    array([[12.]])
    """

    _kind = "graph"
    _rules = LABEL_RULES | {"iterations": integer(0, 1000), "match": MATCH}

    def __init__(
        self,
        iterations: int = 3,
        *,
        match: str = "product",
        node_label: str | None = "label",
        edge_label: str | None = "label",
        normalize: bool | str = True,
    ) -> None:
        self.iterations = iterations
        self.match = match
        self.node_label = node_label
        self.edge_label = edge_label
        self.normalize = normalize

    def _colours(self, graphs: Graphs) -> Ids:
        return _refine(graphs.node_labels, *graphs.global_arcs(), graphs.arc_labels, int(self.iterations))

    def _features(self, X: Samples, learn: bool) -> Features:
        graphs, rounds = pack_graphs(X, self.node_label, self.edge_label), int(self.iterations) + 1

        def count(batch: Graphs) -> Features:
            return Features.count(self._colours(batch).ravel(), batch.node_offsets * rounds)

        return replace(extract(count, graphs, np.diff(graphs.node_offsets) * rounds), match=self.match)

    def _sites(self, sample: Any) -> Iterator[Site]:
        graph = pack_graphs([sample], self.node_label, self.edge_label)
        text = label_names(sample, self.node_label, self.edge_label)
        labels = [text[label] for label in graph.node_labels.tolist()]
        neighbours: list[set[int]] = [set() for _ in labels]
        bonds: list[list[str]] = [[] for _ in labels]
        for (u, v), label in zip(graph.arcs.tolist(), graph.arc_labels.tolist(), strict=True):
            neighbours[u].add(v)
            neighbours[v].add(u)
            bonds[u].append(labels[v] if label == BLANK else f"{text[label]} {labels[v]}")
        for node, colours in enumerate(self._colours(graph).tolist()):
            yield Site(colours[0], labels[node], [node])
            ball = {node}
            for radius, colour in enumerate(colours[1:], start=1):
                ball = ball.union(*(neighbours[member] for member in ball))
                # The whole unfolded tree is too long to read, so its first layer and its id stand for it.
                name = f"{labels[node]} [{', '.join(sorted(bonds[node]))}] radius {radius} #{colour >> 32:08x}"
                yield Site(colour, name, sorted(ball))


@compiled
def _refine(labels: Ids, sources: Ints, targets: Ints, arc_labels: Ids, iterations: int) -> Ids:
    """Colours by node and round. The id of a multiset is the sum of its members' ids, which needs no sorting."""
    colours = np.empty((len(labels), iterations + 1), np.uint64)
    for node in range(len(labels)):
        colours[node, 0] = extend(np.uint64(0), labels[node])
    for now in range(iterations):
        outward, inward = np.zeros(len(labels), np.uint64), np.zeros(len(labels), np.uint64)
        for arc in range(len(sources)):
            outward[sources[arc]] += extend(colours[targets[arc], now], arc_labels[arc])
            inward[targets[arc]] += extend(colours[sources[arc], now], arc_labels[arc])
        for node in range(len(labels)):
            colours[node, now + 1] = extend(extend(colours[node, now], outward[node]), inward[node])
    return colours
