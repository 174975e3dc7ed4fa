"""The base of the mismatch and gapped k-mer kernels, whose features are patterns laid over each window."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from structkern.arrays import Array, Ids, Ints, Samples
from structkern.engine.config import get_config
from structkern.engine.encoding import Encoding
from structkern.engine.features import Features, extract
from structkern.engine.hashing import extend
from structkern.engine.jit import compiled
from structkern.engine.memory import readable_size
from structkern.errors import TooLargeError
from structkern.kernels.string.options import ALPHABET
from structkern.kernels.string.window_pairs import WindowPairs, reverse_complements, whole_windows
from structkern.kernels.structured import FeatureKernel, Site
from structkern.samples.ragged import offsets_of
from structkern.samples.sequences import letters_of, pack_sequences
from structkern.samples.strings import Strings

#: In a pattern, a place that is not read. Any other entry moves the letter that far round the alphabet.
GAP = -1
#: With at most this many possible features, listing them beats comparing every pair of windows.
FEW_FEATURES = 4096


class PatternKernel(FeatureKernel):
    _kind = "string"
    _rules = {"alphabet": ALPHABET}
    alphabet: str

    @property
    @abstractmethod
    def _width(self) -> int: ...

    @abstractmethod
    def _sizes(self, letters: int) -> tuple[int, int]:
        """How many patterns there are, and how many features."""

    @abstractmethod
    def _patterns(self, letters: int) -> Ints:
        """One row for each feature that a window adds to."""

    @abstractmethod
    def _shared(self, letters: int) -> list[int]:
        """How many features two windows share if they differ in 0, 1, ... letters."""

    @property
    def _both_strands(self) -> bool:
        return False

    def _raw(self, X: Samples, learn: bool) -> Encoding:
        letters = len(letters_of(self.alphabet))
        patterns, features = self._sizes(letters)
        if features <= FEW_FEATURES and patterns <= 256:
            return self._features(X, learn)
        weights = np.array(self._shared(letters), dtype=np.float64)
        return WindowPairs(pack_sequences(X, self.alphabet), self._width, weights, self._both_strands)

    def _listed_patterns(self, sequences: Strings) -> Ints:
        letters = len(letters_of(self.alphabet))
        patterns, features = self._sizes(letters)
        listed = min(len(sequences.symbols) * patterns * (1 + self._both_strands), len(sequences) * features)
        if (size := 16 * listed + 8 * patterns * self._width) > get_config().memory and features > FEW_FEATURES:
            raise TooLargeError(
                f"{type(self).__name__} has {patterns:,} features for each window, too many to list: they need "
                f"{readable_size(size)}, over the memory budget. Use its Gram, which does not list them."
            )
        return self._patterns(letters)

    def _occurrences(self, sequences: Strings, patterns: Ints) -> tuple[Ids, Ints, Ints]:
        """Ids by window and pattern, where each window starts, and each string's offset among the windows."""
        whole = whole_windows(sequences, self._width)
        starts = np.flatnonzero(whole)
        ids = _pattern_ids(sequences.symbols, starts, patterns, len(letters_of(self.alphabet)))
        return ids, starts, offsets_of(whole)[sequences.offsets]

    def _features(self, X: Samples, learn: bool) -> Features:
        sequences = pack_sequences(X, self.alphabet)
        patterns = self._listed_patterns(sequences)

        def count(batch: Strings) -> Features:
            ids, _, offsets = self._occurrences(batch, patterns)
            if not self._both_strands:
                return Features.count(ids.ravel(), offsets * len(patterns))
            # K(x, y) + K(x, rc y) = ½ ⟨φ(x) + φ(rc x), φ(y) + φ(rc y)⟩, and both strands have as many windows.
            ids = np.hstack([ids, self._occurrences(reverse_complements(batch), patterns)[0]])
            counts = Features.count(ids.ravel(), offsets * ids.shape[1])
            return replace(counts, values=counts.values * np.sqrt(0.5))

        return extract(count, sequences, sequences.lengths * len(patterns))

    def _sites(self, sample: Any) -> Iterator[Site]:
        forward = pack_sequences([sample], self.alphabet)
        patterns, letters = self._listed_patterns(forward), np.array(list(letters_of(self.alphabet)))
        for strand in (forward, reverse_complements(forward))[: 1 + self._both_strands]:
            places = np.arange(len(strand.symbols))[:: 1 if strand is forward else -1]
            for ids, start in zip(*self._occurrences(strand, patterns)[:2], strict=True):
                window = slice(start, start + self._width)
                words = np.where(patterns == GAP, ".", letters[(strand.symbols[window] + patterns) % len(letters)])
                for id_, word, read in zip(ids.tolist(), words.tolist(), patterns != GAP, strict=True):
                    yield Site(id_, "".join(word), places[window][read].tolist())


@compiled
def _pattern_ids(codes: Array, starts: Ints, patterns: Ints, letters: int) -> Ids:
    ids = np.empty((len(starts), len(patterns)), np.uint64)
    for window, start in enumerate(starts):
        for pattern in range(len(patterns)):
            state = np.uint64(0)
            for place in range(patterns.shape[1]):
                shift = patterns[pattern, place]
                letter = codes[start + place] + shift
                letter = letter - letters if letter >= letters else letter
                state = extend(state, np.uint64(letters if shift == GAP else letter))
            ids[window, pattern] = state
    return ids
