"""Many graphs with their attributes, held as columns. Files and molecules are read into this form."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from structkern.arrays import Array, Ids, Index, Ints
from structkern.samples.labels import label_ids
from structkern.samples.ragged import take_ragged


@dataclass(frozen=True)
class Column:
    """One attribute of every node, or of every arc: entry i is ``values[codes[i]]``."""

    codes: Array
    values: Sequence[Any]

    @classmethod
    def of(cls, entries: Sequence[Hashable]) -> Self:
        code_of = {value: code for code, value in enumerate(dict.fromkeys(entries))}
        return cls(np.fromiter(map(code_of.__getitem__, entries), np.int32, len(entries)), list(code_of))

    def take(self, index: Index) -> Self:
        return type(self)(self.codes[index], self.values)

    def ids(self) -> Ids:
        return label_ids(self.values)[self.codes]

    def entries(self) -> list[Any]:
        return [self.values[code] for code in self.codes]


@dataclass(frozen=True)
class GraphTable:
    """Nodes and arcs of all graphs, end to end.

    ``arcs`` has a row (source, target) for each arc, with nodes numbered from 0 within their graph. An
    undirected edge is two opposite arcs, and a self-loop is one. ``directed`` has a flag for each graph.
    """

    node_offsets: Ints
    arc_offsets: Ints
    arcs: Ints
    directed: Array
    node_columns: dict[str, Column]
    arc_columns: dict[str, Column]

    def __len__(self) -> int:
        return len(self.directed)

    def take(self, index: Index) -> Self:
        node_offsets, nodes = take_ragged(self.node_offsets, index)
        arc_offsets, arcs = take_ragged(self.arc_offsets, index)
        return type(self)(
            node_offsets,
            arc_offsets,
            self.arcs[arcs],
            self.directed[index],
            {name: column.take(nodes) for name, column in self.node_columns.items()},
            {name: column.take(arcs) for name, column in self.arc_columns.items()},
        )

    def to_networkx(self, position: int) -> Any:
        import networkx as nx

        one = self.take(np.array([position]))
        directed = one.directed[0]
        arcs = [(u, v) for u, v in one.arcs.tolist()]
        if len(set(arcs)) < len(arcs):
            graph = nx.MultiDiGraph() if directed else nx.MultiGraph()
        else:
            graph = nx.DiGraph() if directed else nx.Graph()
        graph.add_nodes_from(enumerate(_attributes(one.node_columns, int(one.node_offsets[1]))))
        edges = zip(arcs, _attributes(one.arc_columns, len(arcs)), strict=True)
        graph.add_edges_from((u, v, data) for (u, v), data in edges if directed or u <= v)
        return graph


def _attributes(columns: dict[str, Column], count: int) -> list[dict[str, Any]]:
    entries = {name: column.entries() for name, column in columns.items()}
    return [{name: values[i] for name, values in entries.items()} for i in range(count)]
