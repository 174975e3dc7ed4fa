"""Hash tables over feature ids: merging repeats within a sample, and numbering the features of a batch.

Ids are already well mixed, so their low bits serve as the slot. Tables probe linearly, stay at most half
full, and hold a position in an array of ids, or -1.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from structkern.arrays import Array, Floats, Ids, Ints
from structkern.engine.jit import compiled, inlined


@inlined
def _slot(table: Array, mask: int, known: Ids, wanted: Any) -> Any:
    slot = wanted & np.uint64(mask)
    while table[slot] >= 0 and known[np.uint64(table[slot])] != wanted:
        slot = (slot + np.uint64(1)) & np.uint64(mask)
    return slot


@inlined
def _table_size(entries: int) -> int:
    size = 16
    while size < 4 * entries:
        size *= 2
    return size


@compiled
def tally(ids: Ids, weights: Floats, offsets: Ints) -> tuple[Ids, Floats, Ints]:
    """Merge equal ids within each sample, adding their weights. With no weights, each counts 1."""
    merged, totals = np.empty(len(ids), np.uint64), np.empty(len(ids), np.float64)
    merged_offsets = np.zeros(len(offsets), np.int64)
    table = np.empty(16, np.int64)
    used = 0
    for sample in range(len(offsets) - 1):
        size = _table_size(offsets[sample + 1] - offsets[sample])
        if size > len(table):
            table = np.empty(size, np.int64)
        table[:size] = -1
        for entry in range(offsets[sample], offsets[sample + 1]):
            weight = weights[entry] if len(weights) else 1.0
            slot = _slot(table, size - 1, merged, ids[entry])
            if table[slot] < 0:
                table[slot], merged[used], totals[used] = used, ids[entry], weight
                used += 1
            else:
                totals[table[slot]] += weight
        merged_offsets[sample + 1] = used
    return merged[:used], totals[:used], merged_offsets


@compiled
def _number(ids: Ids) -> tuple[Array, Ids, Array]:
    table, known = np.full(1024, -1, np.int32), np.empty(len(ids), np.uint64)
    columns = np.empty(len(ids), np.int32)
    used = entry = 0
    while True:
        while entry < len(ids) and 3 * used < len(table):
            slot = _slot(table, len(table) - 1, known, ids[entry])
            if table[slot] < 0:
                table[slot], known[used] = used, ids[entry]
                used += 1
            columns[entry] = table[slot]
            entry += 1
        if entry == len(ids):
            return table, known[:used].copy(), columns
        table = np.full(4 * len(table), -1, np.int32)
        for column in range(used):
            table[_slot(table, len(table) - 1, known, known[column])] = column


@compiled
def _find(table: Array, known: Ids, ids: Ids) -> Array:
    columns = np.empty(len(ids), np.int32)
    for entry in range(len(ids)):
        columns[entry] = table[_slot(table, len(table) - 1, known, ids[entry])]
    return columns


@dataclass(frozen=True)
class Vocabulary:
    """Distinct feature ids, numbered in order of first appearance."""

    table: Array
    ids: Ids

    def __len__(self) -> int:
        return len(self.ids)

    def find(self, ids: Ids) -> Array:
        """The column of each id, or -1 for one that is not here."""
        return _find(self.table, self.ids, ids)


def number_features(ids: Ids) -> tuple[Vocabulary, Array]:
    """The vocabulary of these ids, and the column of each."""
    table, known, columns = _number(ids)
    return Vocabulary(table, known), columns
