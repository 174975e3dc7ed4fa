"""The encoding of kernels that add up, over all pairs of windows, a function of how many letters agree.

The training strings of a tile are read as one stream of bytes. For a window of the query, ``agree[j]``
counts the letters that it shares with the window at j. Moving both windows one step changes that count by
the pair of letters that leaves and the pair that enters, so each window costs a few passes over bytes.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from structkern.arrays import Array, Floats, Index, Ints
from structkern.caching import cached_property
from structkern.engine import tiles
from structkern.engine.encoding import Encoding, Pairing
from structkern.engine.jit import compiled
from structkern.samples.ragged import offsets_of, owners_of
from structkern.samples.sequences import OUTSIDE
from structkern.samples.strings import Strings

#: Windows of the stream that are handled together, within the first-level cache.
_CHUNK = 2048


def whole_windows(sequences: Strings, width: int) -> Array:
    """Whether each position starts a window that lies inside its string and inside the alphabet."""
    starts = np.arange(len(sequences.symbols))
    ends = sequences.offsets[owners_of(sequences.offsets) + 1]
    outside = offsets_of(sequences.symbols == OUTSIDE)
    return (starts + width <= ends) & (outside[np.minimum(starts + width, ends)] == outside[starts])


def reverse_complements(sequences: Strings) -> Strings:
    """Of DNA, whose codes run A, C, G, T."""
    owners = owners_of(sequences.offsets)
    codes = sequences.symbols[sequences.offsets[owners] + sequences.offsets[owners + 1] - 1 - np.arange(len(owners))]
    return Strings(np.where(codes == OUTSIDE, codes, 3 - codes), sequences.offsets)


@dataclass(frozen=True, eq=False)
class WindowPairs(Encoding):
    """Two windows that differ in d letters add ``weights[d]``, or nothing if d is past its end."""

    sequences: Strings
    width: int
    weights: Floats
    both_strands: bool = False

    def __len__(self) -> int:
        return len(self.sequences)

    def take(self, index: Index) -> Self:
        return replace(self, sequences=self.sequences.take(index))

    @cached_property
    def _strands(self) -> list[tuple[Array, Array]]:
        strands = [self.sequences, reverse_complements(self.sequences)] if self.both_strands else [self.sequences]
        return [(strand.symbols, whole_windows(strand, self.width)) for strand in strands]

    def _diagonal(self) -> Floats:
        return tiles.diagonal(self.against(self), len(self))

    def against(self, training: Self) -> Pairing:
        strands, theirs = self._strands, training._strands[0]

        def fill(rows: slice, columns: slice, out: Floats) -> None:
            out[:] = 0
            x_offsets = self.sequences.offsets[rows.start : rows.stop + 1]
            y_offsets = training.sequences.offsets[columns.start : columns.stop + 1]
            for ours in strands:
                _add_pairs(*ours, x_offsets, *theirs, y_offsets, self.width, self.weights, out)

        cells = len(strands[0][0]) * len(theirs[0]) / max(1, len(self) * len(training))
        return Pairing(fill, cost=0.015 * cells * len(strands) * (len(self.weights) + 2))


@compiled
def _weigh_windows(x: Array, whole: Array, y: Array, width: int, weights: Floats, totals: Floats) -> None:
    """For each window of y, the sum of its weights against all the whole windows of x."""
    windows, n = len(x) - width + 1, len(totals)
    diagonals, hits = np.zeros(windows + n, np.uint8), np.zeros((len(weights), n), np.uint8)
    totals[:] = 0.0
    for i in range(windows):
        agree = diagonals[windows - i : windows - i + n]
        for step in range(width):
            letter, letters = x[i + step], y[step:]
            for j in range(n if i == 0 else 1):
                agree[j] += letters[j] == letter
        if i > 0:
            moved, leaves, enters, ahead = agree[1:], x[i - 1], x[i + width - 1], y[width:]
            for j in range(n - 1):
                moved[j] += np.uint8(ahead[j] == enters) - np.uint8(y[j] == leaves)
        if whole[i]:
            for distance in range(len(weights)):
                counts, wanted = hits[distance], np.uint8(width - distance)
                for j in range(n):
                    counts[j] += agree[j] == wanted
        if i % 255 == 254 or i == windows - 1:  # before a byte can overflow
            for distance in range(len(weights)):
                counts, weight = hits[distance], weights[distance]
                for j in range(n):
                    totals[j] += weight * counts[j]
                counts[:] = 0


@compiled
def _add_pairs(
    xs: Array,
    x_whole: Array,
    x_offsets: Ints,
    ys: Array,
    y_whole: Array,
    y_offsets: Ints,
    width: int,
    weights: Floats,
    out: Floats,
) -> None:
    room, end = np.empty(_CHUNK), y_offsets[-1] - width + 1
    for row in range(len(out)):
        own = slice(x_offsets[row], x_offsets[row + 1])
        column = 0
        for start in range(y_offsets[0], end, _CHUNK):
            totals = room[: min(_CHUNK, end - start)]
            if own.stop - own.start >= width:
                _weigh_windows(xs[own], x_whole[own], ys[start:], width, weights, totals)
                for j in range(len(totals)):
                    while y_offsets[column + 1] <= start + j:
                        column += 1
                    if y_whole[start + j]:
                        out[row, column] += totals[j]
