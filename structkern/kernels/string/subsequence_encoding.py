"""Strings ready for the subsequence kernel, and the rule that picks among its three algorithms."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from structkern.arrays import Array, Floats, Index, Ints
from structkern.caching import cached_property
from structkern.engine import tiles
from structkern.engine.dense import BLAS_COST, Dense
from structkern.engine.encoding import Encoding, Pairing
from structkern.engine.hashing import chain_ids
from structkern.engine.threads import run_tasks, spans
from structkern.engine.vocabulary import Vocabulary, number_features
from structkern.errors import InputError
from structkern.kernels.string.subsequence_recurrences import (
    MAX_LEVELS,
    fill_lanes,
    fill_sparse,
    write_vectors,
)
from structkern.samples.strings import Strings

#: A longer string has an algorithm picked for it alone when it meets itself.
_LONG = 2000
#: Explicit vectors stay within a fixed multiple of the input, and within this many numbers (256 MiB).
_MOST_COORDINATES = 2**25


@dataclass(frozen=True, eq=False)
class Subsequences(Encoding):
    """The kernel divided by decay ** (2 · shortest)."""

    strings: Strings
    shortest: int
    longest: int
    decay: float

    def __len__(self) -> int:
        return len(self.strings)

    def take(self, index: Index) -> Self:
        return replace(self, strings=self.strings.take(index))

    @cached_property
    def _coded(self) -> tuple[Vocabulary, Array]:
        """The alphabet, and each symbol's number in it."""
        return number_features(chain_ids(self.strings.symbols))

    @cached_property
    def _shares(self) -> Floats:
        """Each symbol's share of the text, and then 0 for the symbols outside the alphabet."""
        return np.append(np.bincount(self._coded[1]), 0) / max(1, len(self.strings.symbols))

    @cached_property
    def _levels(self) -> int:
        return max(1, min(self.longest, int(self.strings.lengths.max(initial=0))))

    def _groups(self) -> list[Ints]:
        """The positions of the short strings together, and of each long one alone."""
        long = self.strings.lengths > _LONG
        return [np.flatnonzero(~long), *np.flatnonzero(long)[:, None]]

    def _diagonal(self) -> Floats:
        if len(self) > 1 and len(groups := self._groups()) > 1:
            diagonal = np.empty(len(self))
            for group in groups:
                diagonal[group] = self.take(group).diag
            return diagonal
        if self._algorithm(self, self._coded[1])[0] == "vectors":
            return self._own_vectors.diag
        return tiles.diagonal(self._pair(self), len(self))

    @cached_property
    def _by_size(self) -> tuple[Ints, Ints]:
        """The positions of the ordinary strings, and of those that dwarf them."""
        lengths = self.strings.lengths
        giant = lengths > max(_LONG, 8 * lengths.sum() / max(1, len(self)))
        return np.flatnonzero(~giant), np.flatnonzero(giant)

    @cached_property
    def _ordinary(self) -> Self:
        return self.take(self._by_size[0])

    def against(self, training: Self) -> Pairing:
        def check(_rows: slice, _columns: slice, tile: Floats) -> None:
            if not np.isfinite(tile.max(initial=0)):
                raise InputError("The subsequence kernel overflows float64. Lower its decay or k.")

        return (self._pair_around_giants(training) if len(training._by_size[1]) else self._pair(training)).then(check)

    def _pair_around_giants(self, training: Self) -> Pairing:
        """A giant would leave the other lanes of its vector idle, so its column is computed as a row."""
        ordinary, giants = training._by_size
        usual = self._pair(training._ordinary)

        def fill(rows: slice, columns: slice, out: Floats) -> None:
            first, stop = np.searchsorted(ordinary, [columns.start, columns.stop])
            out[:, ordinary[first:stop] - columns.start] = tiles.tile(usual, rows, slice(first, stop))
            for column in giants[(columns.start <= giants) & (giants < columns.stop)]:
                giant, queries = training.take(slice(column, column + 1)), self.take(rows)
                for group in queries._groups():
                    out[group, column - columns.start] = tiles.matrix(giant, queries.take(group))[0]

        return Pairing(fill, usual.cost)

    def _costs(self, training: Self, codes: Array) -> dict[str, float]:
        """Nanoseconds for one pair by each algorithm that can serve."""
        levels, letters = training._levels, len(training._coded[0])
        ours, theirs = (len(side.strings.symbols) / max(1, len(side)) + 1 for side in (self, training))
        matches = ours * theirs * training._shares[codes].sum() / max(1, len(codes))
        costs = {"sparse": 2 * theirs + matches * math.log2(ours + 1) * (levels + 4)}
        if levels <= MAX_LEVELS:
            costs["lanes"] = 0.1 * levels * ours * theirs * (1 + 3 / max(1, len(training)))
        if levels * math.log2(letters + 1) < 40:
            size = sum(letters**level for level in range(1, levels + 1))
            sides = {self, training}
            room = min(32 * sum(len(side.strings.symbols) for side in sides) + 2**20, _MOST_COORDINATES)
            if size * sum(map(len, sides)) <= room:
                building = (ours + theirs) * (size / max(1, letters) + 10 * levels)
                costs["vectors"] = BLAS_COST * size + building / max(1, len(training))
        return costs

    def _algorithm(self, training: Self, codes: Array) -> tuple[str, float]:
        return min(self._costs(training, codes).items(), key=lambda item: item[1])

    def _pair(self, training: Self) -> Pairing:
        alphabet, theirs = training._coded
        ours = theirs if training is self else alphabet.find(chain_ids(self.strings.symbols))
        algorithm, cost = self._algorithm(training, ours)
        if algorithm == "vectors":
            vectors = training._own_vectors
            return (vectors if training is self else training._vectors(ours, self.strings.offsets)).against(vectors)

        lengths = range(training._levels, 0, -1)
        entering = [self.decay ** (2 * (n - self.shortest)) if n >= self.shortest else 0.0 for n in lengths]

        def fill(rows: slice, columns: slice, out: Floats) -> None:
            x = ours, self.strings.offsets[rows.start : rows.stop + 1]
            y = theirs, training.strings.offsets[columns.start : columns.stop + 1]
            if algorithm == "lanes":
                fill_lanes(*x, *y, np.argsort(np.diff(y[1])), tuple(entering), self.decay, out)
            else:
                fill_sparse(*x, *y, len(alphabet), np.array(entering), self.decay, out)

        return Pairing(fill, cost)

    @cached_property
    def _own_vectors(self) -> Dense:
        return self._vectors(self._coded[1], self.strings.offsets)

    def _vectors(self, codes: Array, offsets: Ints) -> Dense:
        """One coordinate for each word over this alphabet; other symbols can only be gaps."""
        sizes = len(self._coded[0]) ** np.arange(self._levels + 1)
        vectors = np.empty((len(offsets) - 1, sizes[self.shortest :].sum()))

        def write(batch: slice) -> None:
            write_vectors(
                codes, offsets[batch.start : batch.stop + 1], sizes, self.shortest, self.decay, vectors[batch]
            )

        run_tasks(write, spans(len(vectors), 32), cost=len(codes) * float(sizes[-2]), label="Features")
        return Dense(vectors)
