"""The product of sparse feature vectors, which every kernel with features shares.

The training side is turned round, so that each feature lists the samples that have it. A row of the Gram is
then the sum, over the query's features, of those lists. A list is kept in one of two forms:

- *postings*, pairs (sample, value) in sample order, at about 1 ns a pair;
- a *dense* row with a value for every sample, several times cheaper for each entry because it is added with
  vector instructions, four rows at a time, from a block that stays in cache for the whole tile.
"""

from typing import Any, NamedTuple

import numpy as np

from structkern.arrays import Array, Floats, Ints
from structkern.engine.jit import compiled, inlined

#: A feature that at least this share of the samples have is cheaper as a dense row.
DENSE_SHARE = 0.125
_BLOCK = 256


class InvertedIndex(NamedTuple):
    #: For each feature: its postings are ``starts[f]:starts[f + 1]``, and its dense row is ``dense_row[f]`` or -1.
    starts: Ints
    dense_row: Array
    samples: Array
    values: Array
    #: Indexed by block of samples, dense row, and sample within the block.
    dense: Array


@compiled
def _scatter(offsets: Ints, columns: Array, values: Array, index: InvertedIndex) -> None:
    cursor = index.starts.copy()
    for sample in range(len(offsets) - 1):
        for entry in range(offsets[sample], offsets[sample + 1]):
            feature = columns[entry]
            if index.dense_row[feature] >= 0:
                index.dense[sample // _BLOCK, index.dense_row[feature], sample % _BLOCK] = values[entry]
            else:
                index.samples[cursor[feature]], index.values[cursor[feature]] = sample, values[entry]
                cursor[feature] += 1


def invert(offsets: Ints, columns: Array, values: Array, frequencies: Ints) -> InvertedIndex:
    n = len(offsets) - 1
    is_dense = frequencies >= DENSE_SHARE * max(n, _BLOCK)
    starts = np.concatenate([[0], np.cumsum(np.where(is_dense, 0, frequencies))])
    index = InvertedIndex(
        starts,
        np.where(is_dense, np.cumsum(is_dense) - 1, -1).astype(np.int32),
        np.empty(starts[-1], np.uint32),
        np.empty(starts[-1], values.dtype),
        np.zeros((-(-n // _BLOCK), np.count_nonzero(is_dense), _BLOCK), values.dtype),
    )
    _scatter(offsets, columns, values, index)
    return index


@inlined
def _meet(a: Any, b: Any, minimum: bool) -> Any:
    return (a if a < b else b) if minimum else a * b


@inlined
def _first_from(samples: Array, low: int, high: int, sample: int) -> int:
    while low < high:
        middle = (low + high) >> 1
        if samples[middle] < sample:
            low = middle + 1
        else:
            high = middle
    return low


@compiled
def _add_dense(block: Array, rows: Array, values: Array, minimum: bool, total: Array) -> None:
    total[:] = 0
    for e in range(0, len(rows), 4):
        p, q, r, s = block[rows[e]], block[rows[e + 1]], block[rows[e + 2]], block[rows[e + 3]]
        a, b, c, d = values[e], values[e + 1], values[e + 2], values[e + 3]
        if minimum:
            for j in range(len(total)):
                total[j] += _meet(a, p[j], True) + _meet(b, q[j], True) + _meet(c, r[j], True) + _meet(d, s[j], True)
        else:
            for j in range(len(total)):
                total[j] = total[j] + a * p[j] + b * q[j] + c * r[j] + d * s[j]


@compiled
def fill_product(
    offsets: Ints, columns: Array, values: Array, index: InvertedIndex, minimum: bool, left: int, out: Floats
) -> None:
    """The tile for the queries at ``offsets`` and the training samples from ``left`` on.

    Dense rows are summed in the type of ``values``; the caller passes float32 only where that is exact.
    """
    height, right = len(out), left + out.shape[1]
    # Each query's dense features, padded with zeros to a multiple of four.
    rows = np.zeros(offsets[-1] - offsets[0] + 3 * height, np.int32)
    weights = np.zeros(len(rows), values.dtype)
    bounds = np.zeros(height + 1, np.int64)
    for i in range(height):
        used = bounds[i]
        for entry in range(offsets[i], offsets[i + 1]):
            if columns[entry] >= 0 and index.dense_row[columns[entry]] >= 0:
                rows[used], weights[used] = index.dense_row[columns[entry]], values[entry]
                used += 1
        bounds[i + 1] = (used + 3) // 4 * 4

    total = np.empty(_BLOCK, values.dtype)
    for block in range(left // _BLOCK, -(-right // _BLOCK)):
        start, stop = max(left, block * _BLOCK), min(right, (block + 1) * _BLOCK)
        for i in range(height):
            own = slice(bounds[i], bounds[i + 1])
            _add_dense(index.dense[block], rows[own], weights[own], minimum, total)
            target, source = out[i, start - left : stop - left], total[start - block * _BLOCK :]
            for j in range(len(target)):
                target[j] = source[j]

    samples, theirs, shift = index.samples, index.values, np.uint64(left)
    for i in range(height):
        row = out[i]
        for entry in range(offsets[i], offsets[i + 1]):
            if columns[entry] >= 0:
                low, high = index.starts[columns[entry]], index.starts[columns[entry] + 1]
                if left > 0:
                    low = _first_from(samples, low, high, left)
                value = np.float64(values[entry])
                for p in range(np.uint64(low), np.uint64(high)):
                    if samples[p] >= right:
                        break
                    row[samples[p] - shift] += _meet(value, np.float64(theirs[p]), minimum)
