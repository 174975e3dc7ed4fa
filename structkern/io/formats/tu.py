"""The TU format of graph benchmarks (Morris et al. 2020): a sparse adjacency matrix and lists beside it.

Compiled code trusts a ``GraphTable``, so every number is checked here, before anything is allocated by it.
"""

import io
from collections.abc import Sequence

import numpy as np

from structkern.arrays import Array, Ints
from structkern.errors import InputError
from structkern.io.sheet import Sheet, listed
from structkern.io.source import Source
from structkern.samples.collection import Collection
from structkern.samples.graph_table import Column, GraphTable
from structkern.samples.ragged import offsets_of

_PARTS = ("A", "graph_indicator", "graph_labels")


def is_tu(files: Sequence[Source]) -> bool:
    return any(file.name.name.endswith(("_graph_indicator.txt", "_graph_labels.txt")) for file in files)


class _Parts:
    """The files ``NAME_part.txt`` of one set."""

    def __init__(self, files: Sequence[Source]) -> None:
        self.files = {str(file.name): file for file in files}
        prefixes = {name.removesuffix(f"{p}.txt") for name in self.files for p in _PARTS if name.endswith(f"_{p}.txt")}
        if len(prefixes) != 1:
            raise InputError(f"A TU folder holds one NAME_A.txt and its lists, but this has {listed(self.files)}.")
        self.prefix = prefixes.pop()

    def __contains__(self, part: str) -> bool:
        return self.name(part) in self.files

    def name(self, part: str) -> str:
        return f"{self.prefix}{part}.txt"

    def lines(self, part: str) -> dict[int, str]:
        if part not in self:
            raise InputError(f"{self.name(part)} is missing; a TU folder needs it.")
        try:
            return self.files[self.name(part)].lines()
        except InputError as error:
            raise InputError(f"In {self.name(part)}: {error}") from None

    def numbers(self, part: str, dtype: type, width: int | None = None, count: int | None = None) -> Array:
        """One row for each line."""
        lines = self.lines(part)
        if not lines:
            raise InputError(f"{self.name(part)} is empty.")
        width = width or len(next(iter(lines.values())).replace(",", " ").split())
        if count is not None and len(lines) != count:
            raise InputError(f"{self.name(part)} has {len(lines):,} lines, but the other files call for {count:,}.")
        rows = _parse(list(lines.values()), dtype, width)
        if rows is None:
            number = _first_bad_line(lines, dtype, width)
            raise InputError(
                f"Line {number} of {self.name(part)} is {lines[number][:40]!r}, but should hold {width} "
                f"{'whole ' * (dtype is np.int64)}number(s)."
            )
        return rows

    def refuse(self, part: str, bad: Array, problem: str) -> None:
        if bad.any():
            number, line = list(self.lines(part).items())[bad.argmax()]
            raise InputError(f"Line {number} of {self.name(part)}, {line.strip()[:40]!r}, {problem}.")


def _parse(lines: list[str], dtype: type, width: int) -> Array | None:
    text = "\n".join(lines).replace(",", " ")
    if not text.strip():
        return None
    try:
        rows: Array = np.loadtxt(io.StringIO(text), dtype, comments=None, ndmin=2)
    except (ValueError, OverflowError):
        return None
    return rows if rows.shape == (len(lines), width) else None


def _first_bad_line(lines: dict[int, str], dtype: type, width: int) -> int:
    numbers = list(lines)
    while (half := len(numbers) // 2) > 0:
        fine = _parse([lines[number] for number in numbers[:half]], dtype, width) is not None
        numbers = numbers[half:] if fine else numbers[:half]
    return numbers[0]


def read_tu(files: Sequence[Source]) -> Sheet:
    parts = _Parts(files)
    owners = parts.numbers("graph_indicator", np.int64, 1)[:, 0] - 1
    columns = _targets(parts)
    n_graphs = len(next(iter(columns.values()))) if columns else len(np.unique(owners))
    parts.refuse("graph_indicator", (owners < 0) | (owners >= n_graphs), f"names a graph outside 1 to {n_graphs:,}")
    if n_graphs > owners.max() + 1:
        raise InputError(
            f"There are labels for {n_graphs:,} graphs, but {parts.name('graph_indicator')} has nodes for only "
            f"{owners.max() + 1:,}."
        )
    graphs = Collection("graph", graphs=_graphs(parts, owners, n_graphs))
    return Sheet(columns, range(1, n_graphs + 1), x={"graph": "graph"}, samples=graphs)


def _targets(parts: _Parts) -> dict[str, list[str]]:
    """Classes are "label", and regression targets "attribute"; several of either are numbered from 1."""
    columns: dict[str, list[str]] = {}
    for name in ("label", "attribute"):
        if (part := f"graph_{name}s") in parts:
            count = len(next(iter(columns.values()))) if columns else None
            values = parts.numbers(part, np.float64, count=count).T
            for number, column in enumerate(values.tolist(), 1):
                cells = [str(value).removesuffix(".0") for value in column]
                columns[f"{name}{number}" if len(values) > 1 else name] = cells
    return columns


def _graphs(parts: _Parts, owners: Ints, n_graphs: int) -> GraphTable:
    arcs = parts.numbers("A", np.int64, 2) - 1
    outside = (arcs < 0) | (arcs >= len(owners))
    parts.refuse("A", outside[:, 0] | outside[:, 1], f"names a node outside 1 to {len(owners):,}")
    parts.refuse("A", owners[arcs[:, 0]] != owners[arcs[:, 1]], "joins nodes of two graphs")
    node_columns, arc_columns = _columns(parts, "node", len(owners)), _columns(parts, "edge", len(arcs))

    by_graph = np.argsort(owners, kind="stable")
    owners, arcs = owners[by_graph], np.argsort(by_graph)[arcs]
    labels = arc_columns["label"].codes if arc_columns else np.zeros(len(arcs), np.int64)
    # The file lists the entries of a matrix, so an arc that it lists twice is still one arc.
    pairs, first = np.unique(arcs[:, 0] * len(owners) + arcs[:, 1], return_index=True)
    arcs, labels = arcs[first], labels[first]
    opposite_pairs = arcs[:, 1] * len(owners) + arcs[:, 0]
    opposites = np.searchsorted(pairs, opposite_pairs).clip(max=len(pairs) - 1)
    one_way = (pairs[opposites] != opposite_pairs) | (labels[opposites] != labels)

    node_offsets, arc_owners = offsets_of(np.bincount(owners, minlength=n_graphs)), owners[arcs[:, 0]]
    return GraphTable(
        node_offsets=node_offsets,
        arc_offsets=offsets_of(np.bincount(arc_owners, minlength=n_graphs)),
        arcs=arcs - node_offsets[arc_owners, None],
        directed=np.bincount(arc_owners[one_way], minlength=n_graphs) > 0,
        node_columns={name: column.take(by_graph) for name, column in node_columns.items()},
        arc_columns={name: column.take(first) for name, column in arc_columns.items()},
    )


def _columns(parts: _Parts, owner: str, count: int) -> dict[str, Column]:
    columns = {}
    for name, part, dtype in (("label", f"{owner}_labels", np.int64), ("attributes", f"{owner}_attributes", float)):
        if part in parts:
            rows = parts.numbers(part, dtype, count=count)
            columns[name] = Column.of(rows[:, 0].tolist() if rows.shape[1] == 1 else list(map(tuple, rows.tolist())))
    # With measurements but no labels, a set should still be an unlabelled one to a kernel's default node_label.
    return {"label": Column.of([0] * count)} | columns if columns else {}
