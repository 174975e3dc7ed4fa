"""Three compiled ways to the subsequence kernel. Strings are int32 codes with offsets; -1 matches nothing.

With λ the decay, let M_l(i, j) be the weight of the common subsequences that are at level l and end exactly
at y[i] and x[j], each weighing λ to the number of symbols that it skipped. Then

    S_l(i, j) = Σ over i' < i and j' < j of λ^(i − 1 − i' + j − 1 − j') M_l(i', j')
    M_l(i, j) = [y[i] = x[j]] · (S_(l−1)(i, j) + entering[l])

and the kernel is the sum of M at the last level. A subsequence of length n enters n levels before the end,
so one pass serves a range of lengths. The algorithms differ in how they keep S:

- ``fill_lanes`` keeps a row of it, for several y at once, one in each lane of a vector;
- ``fill_sparse`` visits only the matching (i, j), and keeps S in a Fenwick tree;
- ``write_vectors`` factors it into one vector for each string, indexed by subsequence.
"""

import numpy as np

from structkern.arrays import Array, Floats, Ints
from structkern.engine.jit import compiled
from structkern.engine.lanes import (
    REGISTERS,
    WIDTH,
    add,
    flush_denormals,
    load,
    multiply_add,
    registers,
    splat,
    store,
    where_equal,
)

MAX_LEVELS = REGISTERS
_PADDING = -2.0


@compiled
def _sweep(x: Floats, ys: Floats, entering: tuple[float, ...], decay: float, state: Floats, out: Floats) -> None:
    """``entering`` is a tuple so that the number of levels is a constant, and the loops over them unroll.

    Its values wait in ``state``, after the row of S. Held in registers, they would push the running sums out
    of the sixteen that AVX2 has, and halve the speed.
    """
    inner = len(entering) - 1
    row = len(x) * inner * WIDTH
    for place in range(row):
        state[place] = 0.0
    for level in range(inner + 1):
        store(state, row + level * WIDTH, splat(entering[level]))
    along_row, total, factor = registers(), splat(0.0), splat(decay)
    for i in range(0, len(ys), WIDTH):
        y = load(ys, i)
        for level in range(inner):
            along_row[level] = splat(0.0)
        for j in range(len(x)):
            symbol, arriving = splat(x[j]), load(state, row)
            for level in range(inner):
                place = (j * inner + level) * WIDTH
                before, matched = load(state, place), where_equal(symbol, y, arriving)
                arriving = add(before, load(state, row + (level + 1) * WIDTH))
                store(state, place, multiply_add(factor, before, along_row[level]))
                along_row[level] = multiply_add(factor, along_row[level], matched)
            total = add(total, where_equal(symbol, y, arriving))
    store(out, 0, total)


@compiled
def _aligned(size: int) -> Floats:
    room = np.empty(size + WIDTH)
    skip = -(np.int64(room.ctypes.data) // 8) % WIDTH
    return room[skip : skip + size]


@compiled
def fill_lanes(
    xs: Array,
    x_offsets: Ints,
    ys: Array,
    y_offsets: Ints,
    by_length: Ints,
    entering: tuple[float, ...],
    decay: float,
    out: Floats,
) -> None:
    flushing = flush_denormals(True)
    height = 0
    for row in range(len(out)):
        height = max(height, x_offsets[row + 1] - x_offsets[row])
    x, state, totals = np.empty(height), _aligned((height + 1) * len(entering) * WIDTH), np.empty(WIDTH)
    # Strings of like length share a vector, so that few lanes idle on padding.
    for stop in range(len(by_length), 0, -WIDTH):
        group = by_length[max(0, stop - WIDTH) : stop]
        longest = y_offsets[group[-1] + 1] - y_offsets[group[-1]]
        packed = _aligned(longest * WIDTH)
        packed[:] = _PADDING
        for lane, y in enumerate(group):
            for i in range(y_offsets[y + 1] - y_offsets[y]):
                packed[i * WIDTH + lane] = ys[y_offsets[y] + i]
        for row in range(len(out)):
            length = x_offsets[row + 1] - x_offsets[row]
            for j in range(length):
                x[j] = xs[x_offsets[row] + j]
            _sweep(x[:length], packed, entering, decay, state, totals)
            for lane, y in enumerate(group):
                out[row, y] = totals[lane]
    flush_denormals(flushing)


@compiled
def fill_sparse(
    xs: Array,
    x_offsets: Ints,
    ys: Array,
    y_offsets: Ints,
    letters: int,
    entering: Floats,
    decay: float,
    out: Floats,
) -> None:
    """Positions in x count from 1. A node of the tree holds its sum as of its own position and of row ``stamps``."""
    flushing = flush_denormals(True)
    levels, height, width = len(entering), 0, 0
    for row in range(out.shape[0]):
        width = max(width, x_offsets[row + 1] - x_offsets[row])
    for column in range(out.shape[1]):
        height = max(height, y_offsets[column + 1] - y_offsets[column])
    powers = np.ones(height + width + 1)
    for gap in range(1, len(powers)):
        powers[gap] = powers[gap - 1] * decay
    tree, stamps, weights = np.zeros((width + 1, levels)), np.empty(width + 1, np.int64), np.empty(levels)
    # For each symbol, a chain through its places in x from the last to the first.
    last, previous = np.zeros(letters, np.int32), np.zeros(width + 1, np.int32)
    for row in range(out.shape[0]):
        x = xs[x_offsets[row] : x_offsets[row + 1]]
        for j, symbol in enumerate(x):
            if symbol >= 0:
                previous[j + 1], last[symbol] = last[symbol], j + 1
        stamps[:] = -1
        for column in range(out.shape[1]):
            first, total = y_offsets[column], 0.0
            for i in range(first, y_offsets[column + 1]):
                j = last[ys[i]]
                while j > 0:
                    for level in range(levels):
                        weights[level] = entering[level]
                    node = j - 1
                    while node > 0:
                        if stamps[node] >= first:
                            fade = powers[i - 1 - stamps[node] + j - 1 - node]
                            for level in range(1, levels):
                                weights[level] += fade * tree[node, level - 1]
                        node &= node - 1
                    total += weights[levels - 1]
                    node = j
                    while node <= len(x):
                        live, reach = stamps[node] >= first, powers[node - j]
                        fade = powers[i - stamps[node]] if live else 0.0
                        for level in range(levels - 1):
                            tree[node, level] = (fade * tree[node, level] if live else 0.0) + reach * weights[level]
                        stamps[node] = i
                        node += node & -node
                    j = previous[j]
            out[row, column] = total
        for symbol in x:
            if symbol >= 0:
                last[symbol] = 0
    flush_denormals(flushing)


@compiled
def _add_scaled(target: Floats, source: Floats, factor: float) -> None:
    for place in range(len(source)):
        target[place] += factor * source[place]


@compiled
def write_vectors(codes: Array, offsets: Ints, sizes: Ints, shortest: int, decay: float, out: Floats) -> None:
    """There are ``sizes[n]`` words of length n, ordered by their last symbol first, so appending one is a block."""
    flushing = flush_denormals(True)
    longest = len(sizes) - 1
    starts = np.zeros(longest + 2, np.int64)
    for n in range(longest + 1):
        starts[n + 1] = starts[n] + sizes[n]
    scales = np.ones(longest + 1)
    for n in range(shortest + 1, longest + 1):
        scales[n] = scales[n - 1] * decay
    prefixes = np.empty(starts[longest])
    for string in range(len(out)):
        vector = out[string]
        vector[:] = 0.0
        prefixes[:] = 0.0
        prefixes[0] = 1.0
        for symbol in codes[offsets[string] : offsets[string + 1]]:
            for n in range(longest, 0, -1):
                shorter, block = prefixes[starts[n - 1] : starts[n]], starts[n] + symbol * sizes[n - 1]
                if n < longest:
                    fading = prefixes[starts[n] : starts[n + 1]]
                    for place in range(len(fading)):
                        fading[place] *= decay
                    if symbol >= 0:
                        _add_scaled(prefixes[block:], shorter, 1.0)
                if n >= shortest and symbol >= 0:
                    _add_scaled(vector[block - starts[shortest] :], shorter, scales[n])
    flush_denormals(flushing)
