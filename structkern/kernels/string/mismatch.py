"""The mismatch kernel."""

from functools import cache
from itertools import accumulate, combinations, product
from math import comb

import numpy as np

from structkern.arrays import Ints
from structkern.kernels.string.patterns import PatternKernel
from structkern.parameters import integer


class Mismatch(PatternKernel):
    """The product of features that count, for each k-mer, the windows within a Hamming distance of it.

    From Leslie et al. (2004). With at most 4,096 possible k-mers, encoding is linear in the length. Otherwise
    a pair costs O(len(x) · len(y)), however large the neighbourhood: it is counted, never listed.

    Args:
        k: The length of a k-mer, up to 64.
        mismatches: The greatest Hamming distance.
        alphabet: ``"dna"``, ``"protein"`` or a string of symbols. ASCII case is folded, and a window that
            holds any other symbol is skipped.
        normalize: As in ``Spectrum``.

    >>> Mismatch(3, mismatches=1, normalize=False)(["ACG"], ["ACG", "ACT", "TTT"])
    array([[10.,  4.,  0.]])
    """

    _rules = {"k": integer(1, 64), "mismatches": integer(0)}

    def __init__(self, k: int = 5, *, mismatches: int = 1, alphabet: str = "dna", normalize: bool | str = True) -> None:
        self.k = k
        self.mismatches = mismatches
        self.alphabet = alphabet
        self.normalize = normalize

    @property
    def _width(self) -> int:
        return int(self.k)

    def _sizes(self, letters: int) -> tuple[int, int]:
        return self._shared(letters)[0], letters**self._width

    def _patterns(self, letters: int) -> Ints:
        k = self._width
        rows = [
            [dict(zip(places, shifts, strict=True)).get(place, 0) for place in range(k)]
            for changed in range(min(k, self.mismatches) + 1)
            for places in combinations(range(k), changed)
            for shifts in product(range(1, letters), repeat=changed)
        ]
        return np.array(rows, dtype=np.int64)

    def _shared(self, letters: int) -> list[int]:
        return _common_neighbours(self._width, min(self._width, int(self.mismatches)), letters)


@cache
def _common_neighbours(k: int, radius: int, letters: int) -> list[int]:
    """For two k-mers that differ in d places, how many k-mers lie within ``radius`` of both.

    In those d places a neighbour follows the first a times, the second b times, and neither otherwise. That
    leaves it ``radius − d + min(a, b)`` changes to make where the two agree.
    """
    counts = []
    for d in range(min(k, 2 * radius) + 1 if letters > 1 else 1):
        up_to = list(accumulate(comb(k - d, i) * (letters - 1) ** i for i in range(radius + 1)))
        counts.append(
            sum(
                comb(d, a) * comb(d - a, b) * (letters - 2) ** (d - a - b) * up_to[radius - d + min(a, b)]
                for a in range(max(0, d - radius), d + 1)
                for b in range(max(0, d - radius), d - a + 1)
            )
        )
    return counts
