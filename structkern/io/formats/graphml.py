"""GraphML, with any number of graphs in a file. The attributes of the graphs are the columns."""

import io
from collections.abc import Sequence
from typing import Any

import networkx as nx
import numpy as np

from structkern.errors import InputError
from structkern.io.sheet import Hints, Sheet, check_cells
from structkern.io.source import Source
from structkern.samples.collection import Collection
from structkern.samples.graph_table import Column, GraphTable
from structkern.samples.ragged import offsets_of

_DEFAULTS = ("node_default", "edge_default")


def read_graphml(source: Source, hints: Hints) -> Sheet:
    graphs = parse_graphs(source)
    return sheet_of_graphs(graphs, [graph.graph for graph in graphs])


def parse_graphs(source: Source) -> list[Any]:
    try:
        graphs = list(nx.GraphMLReader()(path=io.BytesIO(source.data)))
    except (SyntaxError, ValueError, LookupError, TypeError, AttributeError, RuntimeError, nx.NetworkXError) as error:
        raise InputError(f"{source.name} is not valid GraphML ({error}).") from None
    if not graphs:
        raise InputError(f'{source.name} has no <graph> within <graphml xmlns="{nx.GraphMLReader.NS_GRAPHML}">.')
    return graphs


def sheet_of_graphs(graphs: Sequence[Any], records: Sequence[dict[str, Any]]) -> Sheet:
    fields = [{name: value for name, value in record.items() if name not in _DEFAULTS} for record in records]
    return Sheet.of_records(fields, x={"graph": "graph"}, samples=Collection("graph", graphs=_table(graphs)))


def _table(graphs: Sequence[Any]) -> GraphTable:
    nodes, arcs, arc_data, arc_counts = [], [], [], []
    for graph in graphs:
        node_default, edge_default = (graph.graph.get(name, {}) for name in _DEFAULTS)
        edges = list(nx.convert_node_labels_to_integers(graph).to_directed().edges(data=True))
        nodes += [node_default | data for data in graph.nodes.values()]
        arcs += [(u, v) for u, v, _ in edges]
        arc_data += [edge_default | data for _, _, data in edges]
        arc_counts.append(len(edges))
    return GraphTable(
        node_offsets=offsets_of([len(graph) for graph in graphs]),
        arc_offsets=offsets_of(arc_counts),
        arcs=np.array(arcs, dtype=np.int64).reshape(-1, 2),
        directed=np.array([graph.is_directed() for graph in graphs]),
        node_columns=_columns(nodes),
        arc_columns=_columns(arc_data),
    )


def _columns(items: list[dict[str, Any]]) -> dict[str, Column]:
    names = dict.fromkeys(name for item in items for name in item)
    check_cells(len(items), len(names))
    return {name: Column.of([item.get(name) for item in items]) for name in names}
