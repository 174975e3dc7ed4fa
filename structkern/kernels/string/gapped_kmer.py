"""The gapped k-mer kernel."""

from itertools import combinations
from math import comb

import numpy as np

from structkern.arrays import Ints
from structkern.errors import InputError
from structkern.kernels.string.patterns import GAP, PatternKernel
from structkern.parameters import BOOLEAN, integer
from structkern.samples.sequences import ALPHABETS, letters_of


class GappedKmer(PatternKernel):
    """Σ over pairs of windows of C(window − Hamming distance, k): the ways to pick k places where they agree.

    A pair costs O(len(x) · len(y)), in vector instructions on bytes.

    Args:
        window: The length of a window, up to 255.
        k: How many of its places are read.
        reverse_complement: Whether to add K(x, reverse complement of y), so that the strand does not
            matter. For DNA only.
        alphabet: As in ``Mismatch``.
        normalize: As in ``Spectrum``.

    >>> GappedKmer(4, k=2, normalize=False)(["ACGT"], ["ACGT", "ACGA"])
    array([[6., 3.]])
    """

    _rules = {"window": integer(1, 255), "k": integer(1), "reverse_complement": BOOLEAN}

    def __init__(
        self,
        window: int = 10,
        *,
        k: int = 6,
        reverse_complement: bool = False,
        alphabet: str = "dna",
        normalize: bool | str = True,
    ) -> None:
        self.window = window
        self.k = k
        self.reverse_complement = reverse_complement
        self.alphabet = alphabet
        self.normalize = normalize

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if self.k > self.window:
            raise InputError(f"GappedKmer's k must be at most its window; got k={self.k}, window={self.window}.")
        if self.reverse_complement and letters_of(self.alphabet) != ALPHABETS["dna"]:
            raise InputError(f"reverse_complement needs alphabet='dna'; got {self.alphabet!r}.")

    @property
    def _width(self) -> int:
        return int(self.window)

    @property
    def _both_strands(self) -> bool:
        return bool(self.reverse_complement)

    def _sizes(self, letters: int) -> tuple[int, int]:
        return comb(self.window, self.k), comb(self.window, self.k) * letters ** int(self.k)

    def _patterns(self, letters: int) -> Ints:
        places = range(self.window)
        return np.array([[0 if p in read else GAP for p in places] for read in combinations(places, self.k)], np.int64)

    def _shared(self, letters: int) -> list[int]:
        return [comb(agreeing, self.k) for agreeing in range(self.window, self.k - 1, -1)]
