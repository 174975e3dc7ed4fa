"""Training samples as plain data for a model file, and back.

Order is kept throughout (of nodes, of each node's neighbours, of bonds), as it decides the order of sums and so
the last bits of a prediction. Rebuilding trusts nothing: every node takes room in the file, and every index is
checked before compiled code can follow it.
"""

import operator
from collections.abc import Sequence, Set
from typing import Any

import numpy as np
import scipy.sparse

from structkern.arrays import Array, Ints
from structkern.errors import InputError
from structkern.extras import require
from structkern.samples.collection import Collection
from structkern.samples.graph_table import Column, GraphTable
from structkern.samples.molecules import as_molecule, read_molecule
from structkern.samples.ragged import offsets_of, owners_of


def _indices(values: Any, limit: Any, ndim: int = 1) -> Ints:
    values = values if isinstance(values, np.ndarray) else np.fromiter(map(operator.index, values), np.int64)
    if values.ndim != ndim or values.dtype.kind != "i" or ((values < 0) | (values >= limit)).any():
        raise InputError("an index among its samples is out of range")
    return np.ascontiguousarray(values, dtype=np.int64)


def flatten_graph(graph: Any, labels: Set[str]) -> dict[str, Any]:
    """Nodes are numbered, and only the attributes in ``labels`` are kept."""
    rows = dict(graph.adjacency())
    number = {node: place for place, node in enumerate(rows)}
    multi = graph.is_multigraph()
    arcs = [[(v, d) for v, data in row.items() for d in (data.values() if multi else [data])] for row in rows.values()]

    def columns(entries: list[Any]) -> dict[str, list[Any]]:
        return {name: [d.get(name) for d in entries] for name in sorted(labels) if any(name in d for d in entries)}

    return {
        "directed": graph.is_directed(),
        "multigraph": multi,
        "neighbours": [[number[v] for v, _ in row] for row in arcs],
        "node_labels": columns([graph.nodes[node] for node in rows]),
        "arc_labels": columns([data for row in arcs for _, data in row]),
    }


def build_graph(
    directed: bool, multigraph: bool, neighbours: list[list[int]], node_labels: Any, arc_labels: Any
) -> Any:
    import networkx as nx

    def attributes(columns: dict[str, list[Any]], count: int) -> list[dict[str, Any]]:
        rows = zip(range(count), *columns.values(), strict=True)
        return [dict(zip(columns, values, strict=True)) for _, *values in rows]

    graph = [[nx.Graph, nx.DiGraph], [nx.MultiGraph, nx.MultiDiGraph]][multigraph][directed]()
    arcs = [(u, v) for u, row in enumerate(neighbours) for v in row]
    _indices([v for _, v in arcs], len(neighbours))
    graph.add_nodes_from(enumerate(attributes(node_labels, len(neighbours))))
    edges = zip(arcs, attributes(arc_labels, len(arcs)), strict=True)
    graph.add_edges_from((u, v, data) for (u, v), data in edges if directed or u <= v)
    for node, row in graph.adjacency():
        for neighbour in neighbours[node]:  # back into their order
            row[neighbour] = row.pop(neighbour)
    return graph


def flatten_molecule(molecule: Any) -> dict[str, Any]:
    """RDKit's binary form is a pickle, and SMILES would renumber the atoms."""
    molecule = as_molecule(molecule)
    original = read_molecule(molecule)
    atoms = [
        [a.GetAtomicNum(), a.GetSymbol(), a.GetFormalCharge(), a.GetTotalNumHs(), a.GetIsAromatic()]
        for a in molecule.GetAtoms()
    ]
    bonds = [[*ends, kind] for ends, kind in zip(original.bonds.tolist(), original.bond_types, strict=True)]
    if read_molecule(build_molecule(atoms, bonds)).labels != original.labels:
        raise InputError("is a molecule whose rings are out of date; call Chem.SanitizeMol on it.")
    return {"atoms": atoms, "bonds": bonds}


def build_molecule(atoms: list[list[Any]], bonds: list[list[Any]]) -> Any:
    chem = require("rdkit.Chem", extra="chem", purpose="Loading a model of molecules")
    molecule = chem.RWMol()
    _indices([atom[0] for atom in atoms], 119)
    _indices([end for bond in bonds for end in bond[:2]], len(atoms))
    with chem.rdBase.BlockLogs():
        for element, symbol, charge, hydrogens, aromatic in atoms:
            atom = chem.Atom(element)
            if atom.GetSymbol() != symbol:  # a placeholder such as R1
                atom.SetProp("dummyLabel", symbol)
            atom.SetFormalCharge(charge)
            atom.SetNoImplicit(True)
            atom.SetNumExplicitHs(hydrogens)
            atom.SetIsAromatic(aromatic)
            molecule.AddAtom(atom)
        for begin, end, kind in bonds:
            molecule.AddBond(begin, end, chem.BondType.names[kind.upper()])
        # An aromatic bond marks its atoms as aromatic, whatever they were.
        for atom, (*_, aromatic) in zip(molecule.GetAtoms(), atoms, strict=True):
            atom.SetIsAromatic(aromatic)
        molecule.UpdatePropertyCache(strict=False)
    return molecule.GetMol()


def flatten_collection(collection: Collection, labels: Set[str]) -> dict[str, Any]:
    items, table = collection.items, collection.graphs
    graphs = None
    if table is not None:
        graphs = {
            "directed": table.directed,
            "graph_of_node": owners_of(table.node_offsets).astype(np.int32),
            "graph_of_arc": owners_of(table.arc_offsets).astype(np.int32),
            "arcs": table.arcs.astype(np.int32),
            "node_labels": _flatten_columns(table.node_columns, labels),
            "arc_labels": _flatten_columns(table.arc_columns, labels),
        }
    return {"kind": collection.kind, "items": None if items is None else items.tolist(), "graphs": graphs}


def _flatten_columns(columns: dict[str, Column], labels: Set[str]) -> dict[str, Any]:
    flat = {}
    for name in sorted(labels & columns.keys()):
        used, codes = np.unique(columns[name].codes, return_inverse=True)
        flat[name] = {"codes": codes.astype(np.int32), "values": [columns[name].values[code] for code in used]}
    return flat


def build_collection(kind: str, items: list[Any] | None, graphs: dict[str, Any] | None) -> Collection:
    collection = Collection(kind, items, None if graphs is None else _build_table(**graphs))
    if len(collection) != len(collection if graphs is None else collection.graphs):
        raise InputError("its samples and their graphs differ in number")
    return collection


def _build_table(
    directed: Array, graph_of_node: Ints, graph_of_arc: Ints, arcs: Ints, node_labels: Any, arc_labels: Any
) -> GraphTable:
    n = len(directed)
    nodes, edges = (np.bincount(_indices(owners, n), minlength=n) for owners in (graph_of_node, graph_of_arc))

    def columns(flat: dict[str, Any], count: int) -> dict[str, Column]:
        return {
            name: Column(_indices(column["codes"], len(column["values"])).reshape(count), column["values"])
            for name, column in flat.items()
        }

    return GraphTable(
        offsets_of(nodes),
        offsets_of(edges),
        _indices(arcs.reshape(edges.sum(), 2), nodes.repeat(edges)[:, None], ndim=2),
        directed.astype(bool).reshape(n),
        columns(node_labels, nodes.sum()),
        columns(arc_labels, edges.sum()),
    )


def flatten_frame(frame: Any) -> dict[str, Any]:
    """Without its index. A column of one of pandas' own types becomes one of objects."""
    columns = [column.to_numpy(None if isinstance(column.dtype, np.dtype) else object) for _, column in frame.items()]
    return {"names": list(frame.columns), "columns": columns}


def build_frame(names: list[Any], columns: Sequence[Array]) -> Any:
    import pandas as pd

    if len({column.shape for column in columns}) > 1:
        raise InputError("the columns of a table differ in length")
    frame = pd.DataFrame({place: pd.Series(column, dtype=column.dtype) for place, column in enumerate(columns)})
    return frame.set_axis(names, axis="columns")


def flatten_adjacency(matrix: Any) -> dict[str, Any]:
    """The only sparse matrices among samples are those of graphs."""
    rows = scipy.sparse.csr_array(matrix)
    return {"offsets": rows.indptr.astype(np.int64), "columns": rows.indices.astype(np.int64), "values": rows.data}


def build_adjacency(offsets: Ints, columns: Ints, values: Array) -> Any:
    offsets, n = _indices(offsets, len(columns) + 1), len(offsets) - 1
    if (np.diff(offsets) < 0).any():
        raise InputError("the rows of an adjacency matrix are out of order")
    return scipy.sparse.csr_array((values.reshape(-1), _indices(columns, n), offsets), shape=(n, n))
