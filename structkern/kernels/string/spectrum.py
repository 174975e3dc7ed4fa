"""The spectrum kernel."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from structkern.arrays import Ids, Ints, Samples
from structkern.caching import cached_property
from structkern.engine.features import Features, extract
from structkern.engine.hashing import extend
from structkern.engine.jit import compiled
from structkern.engine.vocabulary import Vocabulary, number_features
from structkern.kernels.string.options import TEXT_RULES, length_range
from structkern.kernels.structured import MATCH, FeatureKernel, Site
from structkern.parameters import one_of
from structkern.samples.strings import Analyzer, Strings, pack_strings, tokenise


class Spectrum(FeatureKernel):
    """The match of two strings' counts of contiguous k-grams.

    Encoding is linear in a string's length, and a pair costs as much as the k-grams that it shares.

    Args:
        k: One length, or ``(shortest, longest)``.
        weighting: ``"count"``, ``"binary"``, or ``"tfidf"``: (1 + ln count) · (1 + ln((1 + n) / (1 + df))),
            where ``fit`` learns df, the number of the n training samples that hold the k-gram.
        match: How two vectors meet: ``"product"`` Σab, ``"min"`` Σmin(a, b), or ``"minmax"`` Σmin / Σmax.
        analyzer: ``"char"``; ``"word"``, for runs of word characters and each other non-space character;
            or a callable from a sample to its tokens.
        lowercase: Whether to lower the case first.
        normalize: ``True`` divides by √(k(x,x) · k(y,y)), ``"mean"`` by the mean k(x,x) of the training
            samples, and ``False`` by nothing.

    >>> Spectrum(2, normalize=False)(["banana"], ["ananas", "bob"])
    array([[8., 0.]])
    """

    _kind = "string"
    _rules = TEXT_RULES | {"weighting": one_of("count", "binary", "tfidf"), "match": MATCH}

    def __init__(
        self,
        k: int | tuple[int, int] = 3,
        *,
        weighting: str = "count",
        match: str = "product",
        analyzer: Analyzer = "char",
        lowercase: bool = False,
        normalize: bool | str = True,
    ) -> None:
        self.k = k
        self.weighting = weighting
        self.match = match
        self.analyzer = analyzer
        self.lowercase = lowercase
        self.normalize = normalize

    @property
    def _learns(self) -> bool:
        return self.weighting == "tfidf" or super()._learns

    def _features(self, X: Samples, learn: bool) -> Features:
        strings = pack_strings(X, self.analyzer, self.lowercase)
        shortest, longest = length_range(self.k)

        def count(batch: Strings) -> Features:
            return Features.count(*_kgrams(batch.symbols, batch.offsets, shortest, longest))

        counts = extract(count, strings, strings.lengths * (longest - shortest + 1))
        values = np.ones_like(counts.values) if self.weighting == "binary" else counts.values
        if self.weighting == "tfidf":
            if learn:
                # The last weight, which the column -1 picks, is that of a k-gram unseen in training.
                self.idf_ = 1 + np.log((1 + len(counts)) / (1 + np.append(counts.frequencies, 0)))
                self.idf_ids_, self._vocabulary = counts.vocabulary.ids, counts.vocabulary
            values = (1 + np.log(values)) * self._learned("idf_", "weighting='tfidf'")[
                self._vocabulary.find(counts.ids)
            ]
        return replace(counts, values=values, match=self.match)

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return number_features(self.idf_ids_)[0]

    def _sites(self, sample: Any) -> Iterator[Site]:
        tokens = tokenise(sample, self.analyzer, self.lowercase)
        strings = pack_strings([tokens])
        shortest, longest = length_range(self.k)
        ids = iter(_kgrams(strings.symbols, strings.offsets, shortest, longest)[0].tolist())
        for start in range(len(tokens)):
            for stop in range(start + shortest, min(start + longest, len(tokens)) + 1):
                gram = tokens[start:stop]
                yield Site(next(ids), gram if isinstance(gram, str) else " ".join(map(str, gram)), range(start, stop))


@compiled
def _kgrams(symbols: Ids, offsets: Ints, shortest: int, longest: int) -> tuple[Ids, Ints]:
    """The id of every k-gram, by start and then by length, and each string's offset among them."""
    found = np.zeros(len(offsets), np.int64)
    for string in range(len(offsets) - 1):
        starts = max(0, offsets[string + 1] - offsets[string] - shortest + 1)
        lengths = min(starts, longest - shortest + 1)
        found[string + 1] = found[string] + starts * lengths - lengths * (lengths - 1) // 2
    ids = np.empty(found[-1], np.uint64)
    used = np.uint64(0)
    for string in range(len(offsets) - 1):
        end = offsets[string + 1]
        for start in range(offsets[string], end - shortest + 1):
            state = np.uint64(0)
            for step in range(min(longest, end - start)):
                state = extend(state, symbols[np.uint64(start + step)])
                if step >= shortest - 1:
                    ids[used] = state
                    used += np.uint64(1)
    return ids, found
