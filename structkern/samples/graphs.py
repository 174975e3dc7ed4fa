"""Graphs of any accepted type as flat arrays of nodes and arcs, with one label on each."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, groupby, repeat
from operator import itemgetter, methodcaller
from typing import Any, Self

import numpy as np
import scipy.sparse

from structkern.arrays import Ids, Index, Ints, Samples
from structkern.errors import SampleError
from structkern.samples.collection import Collection, as_list, is_molecule, is_networkx
from structkern.samples.graph_table import GraphTable
from structkern.samples.labels import BLANK, is_hashable, label_ids
from structkern.samples.molecules import molecule_table, read_molecule
from structkern.samples.ragged import offsets_of, owners_of, take_ragged


@dataclass(frozen=True)
class Graphs:
    """Laid out as in ``GraphTable``. Nodes keep the order that the sample gave them."""

    node_offsets: Ints
    arc_offsets: Ints
    arcs: Ints
    node_labels: Ids
    arc_labels: Ids

    def __len__(self) -> int:
        return len(self.node_offsets) - 1

    def take(self, index: Index) -> Self:
        node_offsets, nodes = take_ragged(self.node_offsets, index)
        arc_offsets, arcs = take_ragged(self.arc_offsets, index)
        return type(self)(node_offsets, arc_offsets, self.arcs[arcs], self.node_labels[nodes], self.arc_labels[arcs])

    def global_arcs(self) -> tuple[Ints, Ints]:
        """Sources and targets, with nodes numbered through all graphs."""
        first_node = self.node_offsets[owners_of(self.arc_offsets)]
        return self.arcs[:, 0] + first_node, self.arcs[:, 1] + first_node

    def adjacency(self, chosen: Any = slice(None)) -> Any:
        """The block-diagonal sparse matrix that counts the ``chosen`` arcs of all graphs."""
        sources, targets = (ends[chosen] for ends in self.global_arcs())
        return scipy.sparse.csr_array((np.ones(len(sources)), (sources, targets)), shape=(len(self.node_labels),) * 2)


def pack_graphs(X: Samples, node_label: str | None, edge_label: str | None) -> Graphs:
    if isinstance(X, Collection) and X.graphs is not None:
        return _from_table(X.graphs, node_label, edge_label)
    runs: list[Graphs] = []
    for pack, run in groupby(as_list(X), _packer_for):
        try:
            runs.append(pack(list(run), node_label, edge_label))
        except SampleError as error:
            raise SampleError(sum(map(len, runs)) + error.position, error.reason) from None
    return _joined(runs or [_from_networkx([], None, None)])


def _packer_for(sample: Any) -> Any:
    if is_networkx(sample):
        return _from_networkx
    return _from_molecules if isinstance(sample, str) or is_molecule(sample) else _from_matrices


def _joined(runs: list[Graphs]) -> Graphs:
    if len(runs) == 1:
        return runs[0]
    return Graphs(
        offsets_of(np.concatenate([np.diff(run.node_offsets) for run in runs])),
        offsets_of(np.concatenate([np.diff(run.arc_offsets) for run in runs])),
        np.concatenate([run.arcs for run in runs]),
        np.concatenate([run.node_labels for run in runs]),
        np.concatenate([run.arc_labels for run in runs]),
    )


def _blanks(count: Any) -> Ids:
    return np.full(count, BLANK, dtype=np.uint64)


def _no_such_attribute(position: int, name: str, present: Any) -> SampleError:
    return SampleError(
        position,
        f"has nodes without the attribute {name!r}; its nodes have {sorted(map(str, set(present)))}. "
        "Name an attribute of every node with node_label, or pass node_label=None to ignore labels.",
    )


def _from_table(table: GraphTable, node_label: str | None, edge_label: str | None) -> Graphs:
    nodes, arcs = table.node_columns, table.arc_columns
    if node_label is not None and nodes and node_label not in nodes and table.node_offsets[-1]:
        raise _no_such_attribute(int(np.argmax(np.diff(table.node_offsets) > 0)), node_label, nodes)
    return Graphs(
        table.node_offsets,
        table.arc_offsets,
        table.arcs,
        nodes[node_label].ids() if node_label in nodes else _blanks(table.node_offsets[-1]),
        arcs[edge_label].ids() if edge_label in arcs else _blanks(len(table.arcs)),
    )


def _from_molecules(samples: Sequence[Any], node_label: str | None, edge_label: str | None) -> Graphs:
    return _from_table(molecule_table(samples), node_label, edge_label)


def _from_matrices(samples: Sequence[Any], *_labels: str | None) -> Graphs:
    arcs = [_arcs_of_matrix(position, sample) for position, sample in enumerate(samples)]
    node_offsets = offsets_of([np.shape(sample)[0] for sample in samples])
    arc_offsets = offsets_of([len(rows) for rows in arcs])
    return Graphs(node_offsets, arc_offsets, np.concatenate(arcs), _blanks(node_offsets[-1]), _blanks(arc_offsets[-1]))


def _arcs_of_matrix(position: int, sample: Any) -> Ints:
    try:
        matrix = scipy.sparse.csr_array(sample if scipy.sparse.issparse(sample) else np.asarray(sample, float))
    except (TypeError, ValueError):
        matrix = None
    if matrix is None or matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        shape = "" if matrix is None else f" and shape {matrix.shape}"
        raise SampleError(
            position,
            f"has type {type(sample).__name__}{shape}; expected a networkx graph, an RDKit molecule, a SMILES "
            "string or a square adjacency matrix. A single graph goes in a list: [graph].",
        )
    if np.isnan(matrix.data).any():
        raise SampleError(position, "is an adjacency matrix that holds NaN; use 0 where there is no edge.")
    return np.column_stack(matrix.nonzero()).astype(np.int64)


def _from_networkx(graphs: Sequence[Any], node_label: str | None, edge_label: str | None) -> Graphs:
    # This is most of the time of a fast graph kernel, so every loop over nodes or arcs runs inside map or chain.
    node_counts, node_values = [], []
    degrees: list[int] = []
    targets: list[int] = []
    arc_data: list[Any] = []
    for position, graph in enumerate(graphs):
        adjacency = dict(graph.adjacency())
        nodes, neighbours = list(adjacency), list(adjacency.values())
        node_counts.append(len(nodes))
        if node_label is not None:
            node_values += _node_values(position, graph, nodes, node_label)
        ends: Any = chain.from_iterable(neighbours)
        if graph.is_multigraph():
            bundles = [[(v, data) for v, keyed in row.items() for data in keyed.values()] for row in neighbours]
            ends, neighbours = (v for row in bundles for v, _ in row), bundles
            arc_data += (data for row in bundles for _, data in row)
        elif edge_label is not None:
            arc_data += chain.from_iterable(map(methodcaller("values"), neighbours))
        degrees += map(len, neighbours)
        order = list(range(len(nodes)))
        targets += ends if nodes == order else map(dict(zip(nodes, order, strict=True)).__getitem__, ends)

    node_offsets = offsets_of(node_counts)
    arc_offsets = offsets_of(degrees)[node_offsets]
    local = np.arange(node_offsets[-1]) - np.repeat(node_offsets[:-1], node_counts)
    arcs = np.column_stack([np.repeat(local, degrees), np.fromiter(targets, np.int64, len(targets))])
    arc_values = [data.get(edge_label) for data in arc_data] if edge_label and any(arc_data) else []
    return Graphs(node_offsets, arc_offsets, arcs, _ids(node_values, node_offsets), _ids(arc_values, arc_offsets))


def _node_values(position: int, graph: Any, nodes: list[Any], name: str) -> list[Any]:
    data = list(map(dict(graph.nodes(data=True)).__getitem__, nodes))
    try:
        return list(map(itemgetter(name), data))
    except KeyError:
        if any(data):
            raise _no_such_attribute(position, name, chain.from_iterable(data)) from None
        return list(repeat(None, len(nodes)))


def _ids(values: list[Any], offsets: Ints) -> Ids:
    try:
        return label_ids(values) if values else _blanks(offsets[-1])
    except TypeError:
        entry = next(i for i, value in enumerate(values) if not is_hashable(value))
        reason = f"has a label that is not hashable, {values[entry]!r}; use a string, number or tuple."
        raise SampleError(owners_of(offsets)[entry], reason) from None


def label_names(sample: Any, node_label: str | None, edge_label: str | None) -> dict[int, str]:
    """How to print each label id of one graph."""
    values: list[Any] = []
    if is_networkx(sample):
        values += [data.get(node_label) for _, data in sample.nodes(data=True)]
        values += [data.get(edge_label) for *_, data in sample.edges(data=True)]
    elif isinstance(sample, str) or is_molecule(sample):
        molecule = read_molecule(sample)
        values += [*molecule.labels, *molecule.elements, *molecule.bond_types]
    return dict(zip(label_ids(values).tolist(), map(str, values), strict=True)) | {BLANK: "*"}
