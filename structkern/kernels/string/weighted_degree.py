"""The weighted degree kernel."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from structkern.arrays import Array, Floats, Ids, Ints, Samples
from structkern.engine.features import Features, extract
from structkern.engine.hashing import extend
from structkern.engine.jit import compiled
from structkern.kernels.string.options import ALPHABET
from structkern.kernels.structured import FeatureKernel, Site
from structkern.parameters import integer
from structkern.samples.sequences import OUTSIDE, letters_of, pack_sequences
from structkern.samples.strings import Strings


class WeightedDegree(FeatureKernel):
    """Σ over k ≤ degree of 2 (degree − k + 1) / (degree (degree + 1)) × the positions where the k-mers agree.

    Strings are aligned at their left ends, so it suits sites where position matters. A pair costs O(length).

    Args:
        degree: The longest k-mer, up to 255.
        alphabet: As in ``Mismatch``.
        normalize: As in ``Spectrum``.

    >>> WeightedDegree(2, normalize=False)(["ACGT"], ["ACGA", "CGTA"]).round(3)
    array([[2.667, 0.   ]])
    """

    _kind = "string"
    _rules = {"degree": integer(1, 255), "alphabet": ALPHABET}

    def __init__(self, degree: int = 8, *, alphabet: str = "dna", normalize: bool | str = True) -> None:
        self.degree = degree
        self.alphabet = alphabet
        self.normalize = normalize

    def _features(self, X: Samples, learn: bool) -> Features:
        sequences, degree = pack_sequences(X, self.alphabet), int(self.degree)
        values: Floats = np.sqrt(2 * (degree + 1 - np.arange(degree + 1)) / (degree * (degree + 1)))

        def list_kmers(batch: Strings) -> Features:
            ids, _, lengths, offsets = _placed_kmers(batch.symbols, batch.offsets, degree)
            return Features(ids, values[lengths], offsets)

        return extract(list_kmers, sequences, sequences.lengths * degree)

    def _sites(self, sample: Any) -> Iterator[Site]:
        sequence, letters = pack_sequences([sample], self.alphabet), letters_of(self.alphabet)
        ids, starts, lengths, _ = _placed_kmers(sequence.symbols, sequence.offsets, int(self.degree))
        for id_, start, length in zip(ids.tolist(), starts.tolist(), lengths.tolist(), strict=True):
            kmer = "".join(letters[code] for code in sequence.symbols[start : start + length])
            yield Site(id_, f"{kmer} at {start + 1}", range(start, start + length))


@compiled
def _placed_kmers(codes: Array, offsets: Ints, degree: int) -> tuple[Ids, Ints, Ints, Ints]:
    """The id, start and length of each k-mer, and each string's offset among them."""
    size = len(codes) * degree
    ids, starts, lengths = np.empty(size, np.uint64), np.empty(size, np.int64), np.empty(size, np.int64)
    found, used = np.zeros(len(offsets), np.int64), 0
    for string in range(len(offsets) - 1):
        letters = codes[offsets[string] : offsets[string + 1]]
        for start in range(len(letters)):
            state = extend(np.uint64(0), np.uint64(start))
            for place in range(start, min(start + degree, len(letters))):
                if letters[place] == OUTSIDE:
                    break
                state = extend(state, np.uint64(letters[place]))
                ids[used], starts[used], lengths[used] = state, start, place - start + 1
                used += 1
        found[string + 1] = used
    return ids[:used], starts[:used], lengths[:used], found
