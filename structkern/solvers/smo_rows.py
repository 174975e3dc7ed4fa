"""How SMO reads a Gram: in place if it is held, and otherwise through a cache."""

import math
from typing import Any

import numpy as np

from structkern.arrays import Floats, Ints
from structkern.engine import tiles
from structkern.engine.config import get_config
from structkern.engine.dense import Dense
from structkern.engine.operator import Gram, HeldGram, LazyGram
from structkern.engine.threads import check_cancelled, spans
from structkern.solvers.smo_steps import add_rows

#: Shares of the memory budget for the cache, and for the rows on their way into it.
_CACHE, _STRIP = 0.7, 0.1
_SMALLEST_CACHE = 32
#: With features a round is cheap, and more rounds cost less than the entries of a larger cache.
_ENOUGH_WITH_FEATURES = 3000


class HeldRows:
    def __init__(self, gram: HeldGram) -> None:
        self.gram = gram
        #: The most samples that ``among`` accepts.
        self.capacity = len(gram)

    def among(self, working: Ints) -> HeldGram:
        return self.gram.take(working)

    def product(self, change: Floats) -> Floats:
        """K @ change, from the rows where ``change`` is not 0."""
        total, moved, index = np.zeros(len(change)), np.flatnonzero(change), self.gram.index.astype(np.uint32)
        for batch in spans(len(moved), 1024):
            check_cancelled()
            add_rows(self.gram.values, index[moved[batch]], index, change[moved[batch]], total)
        return total


class CachedRows:
    """Holds the Gram among as many samples as the budget allows, and computes the row of each newcomer.

    Steps inside a working set read only that set's own columns. Leaving out the others lets the cache hold the
    square root of the budget in samples, however many there are in all.
    """

    def __init__(self, gram: LazyGram) -> None:
        self.gram = gram
        self.capacity = max(_SMALLEST_CACHE, math.isqrt(int(_CACHE * get_config().memory / 8)))
        if gram.features is not None:
            self.capacity = min(self.capacity, _ENOUGH_WITH_FEATURES)
        #: The sample in each row and column of ``block``.
        self.members: Ints = np.arange(0)
        self.block = np.empty((0, 0))

    def among(self, working: Ints) -> HeldGram:
        newcomers = np.setdiff1d(working, self.members)
        if len(working) > len(self.members):
            self.block = np.empty((0, 0))  # frees the old block first
            self.members, self.block = working.copy(), self.gram.take(working).dense()
        elif len(newcomers):
            self._admit(newcomers, np.flatnonzero(~np.isin(self.members, working))[: len(newcomers)])
        order = np.argsort(self.members)
        return HeldGram(self.block, order[np.searchsorted(self.members[order], working)])

    def _admit(self, newcomers: Ints, slots: Ints) -> None:
        self.members[slots] = newcomers
        members = self.gram.take(self.members)
        for batch in spans(len(slots), min(512, math.ceil(_STRIP * len(members)))):
            self.block[slots[batch]] = strip = members.rows(slots[batch])
            self.block[:, slots[batch]] = strip.T

    def product(self, change: Floats) -> Floats:
        """K @ change, for a change within the cache."""
        if self.gram.features is not None:
            return self.gram.matvec(change)
        total, moved, encoding = np.empty(len(change)), np.flatnonzero(change), self.gram.encoding
        others = np.setdiff1d(np.arange(len(change)), self.members)
        total[self.members] = HeldRows(HeldGram(self.block)).product(change[self.members])
        total[others] = tiles.matvec(encoding.take(others), encoding.take(moved), change[moved])
        return total


class FactoredGram(LazyGram):
    """F Fᵀ for dense features F, such as those of landmarks."""

    encoding: Dense

    @property
    def features(self) -> Any:
        return self.encoding.vectors


def rows_of(gram: Gram) -> HeldRows | CachedRows:
    if isinstance(gram, HeldGram):
        return HeldRows(gram)
    assert isinstance(gram, LazyGram)
    return CachedRows(gram)
