"""The encoding of every kernel that has sparse features."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np
import scipy.sparse

from structkern.arrays import Array, Floats, Ids, Index, Ints
from structkern.caching import cached_property
from structkern.engine.encoding import Encoding, Pairing
from structkern.engine.hashing import chain_ids
from structkern.engine.jit import compiled
from structkern.engine.product import InvertedIndex, fill_product, invert
from structkern.engine.threads import run_tasks
from structkern.engine.vocabulary import Vocabulary, number_features, tally
from structkern.samples.ragged import offsets_of, take_ragged


@compiled
def _tanimoto(row_totals: Floats, column_totals: Floats, tile: Floats) -> None:
    """From Σmin to Σmin / Σmax, using Σmax = Σa + Σb − Σmin."""
    for i in range(len(row_totals)):
        for j in range(len(column_totals)):
            shared = tile[i, j]
            tile[i, j] = shared / (row_totals[i] + column_totals[j] - shared) if shared > 0 else 0.0


@dataclass(frozen=True, eq=False)
class Features(Encoding):
    """Sparse vectors. Ids are distinct within a sample, and values are never negative.

    ``match`` is how two vectors meet: ``"product"``, ``"min"`` or ``"minmax"``.
    """

    ids: Ids
    values: Floats
    offsets: Ints
    match: str = "product"

    @classmethod
    def count(cls, ids: Ids, offsets: Ints, weights: Floats | None = None) -> Self:
        """From a list of occurrences, in which ids repeat."""
        return cls(*tally(ids, np.empty(0) if weights is None else weights, offsets))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def take(self, index: Index) -> Self:
        offsets, entries = take_ragged(self.offsets, index)
        return replace(self, ids=self.ids[entries], values=self.values[entries], offsets=offsets)

    def scaled(self, factors: Floats | float) -> Self:
        """Each vector times its factor."""
        return replace(self, values=self.values * np.broadcast_to(factors, len(self)).repeat(np.diff(self.offsets)))

    @cached_property
    def self_matches(self) -> Floats:
        """Σa² for ``"product"``, and otherwise Σa."""
        terms = np.append(self.values**2 if self.match == "product" else self.values, 0.0)
        return np.where(np.diff(self.offsets) > 0, np.add.reduceat(terms, self.offsets[:-1]), 0.0)

    def _diagonal(self) -> Floats:
        return np.sign(self.self_matches) if self.match == "minmax" else self.self_matches

    def features(self) -> Self | None:
        return self if self.match == "product" else None

    @cached_property
    def _numbered(self) -> tuple[Vocabulary, Array]:
        return number_features(self.ids)

    @property
    def vocabulary(self) -> Vocabulary:
        return self._numbered[0]

    @cached_property
    def frequencies(self) -> Ints:
        """How many samples have each feature of the vocabulary."""
        return np.bincount(self._numbered[1], minlength=len(self.vocabulary))

    def to_sparse(self, vocabulary: Vocabulary | None = None) -> Any:
        """A CSR array with the columns of ``vocabulary``, by default its own; other features are left out."""
        columns = self._numbered[1] if vocabulary is None else vocabulary.find(self.ids)
        known = columns >= 0
        shape = len(self), len(self.vocabulary if vocabulary is None else vocabulary)
        offsets = offsets_of(known)[self.offsets].astype(np.int32 if len(known) < 2**31 else np.int64)
        return scipy.sparse.csr_array((self.values[known], columns[known], offsets), shape=shape)

    @cached_property
    def _narrow_values(self) -> Array:
        """float32 for small counts: no sum of their matches passes 2²⁴, below which float32 is exact."""
        if self.self_matches.max(initial=0) < 2**24 and np.array_equal(self.values, np.rint(self.values)):
            return self.values.astype(np.float32)
        return self.values

    @cached_property
    def _index(self) -> InvertedIndex:
        return invert(self.offsets, self._numbered[1], self._narrow_values, self.frequencies)

    @cached_property
    def _cost(self) -> float:
        shares = self.frequencies / max(len(self), 1)
        return 1 + float(np.minimum(shares**2, 0.1 * shares).sum())

    def against(self, training: Self) -> Pairing:
        index = training._index
        columns = self._numbered[1] if training is self else training.vocabulary.find(self.ids)
        values = self._narrow_values if index.values.dtype == np.float32 else self.values

        def fill(rows: slice, span: slice, out: Floats) -> None:
            offsets = self.offsets[rows.start : rows.stop + 1]
            fill_product(offsets, columns, values, index, self.match != "product", span.start, out)
            if self.match == "minmax":
                _tanimoto(self.self_matches[rows], training.self_matches[span], out)

        return Pairing(fill, training._cost)


def stack(batches: Sequence[Features]) -> Features:
    """The samples of several batches, one after another."""
    return Features(
        np.concatenate([batch.ids for batch in batches]),
        np.concatenate([batch.values for batch in batches]),
        offsets_of(np.concatenate([np.diff(batch.offsets) for batch in batches])),
    )


def side_by_side(parts: Sequence[Features]) -> Features:
    """The same samples with the features of every part, kept apart by new ids."""
    joined = stack([replace(part, ids=chain_ids(number, part.ids)) for number, part in enumerate(parts)])
    by_sample = joined.take(np.arange(len(joined)).reshape(len(parts), -1).T.ravel())
    return replace(by_sample, offsets=by_sample.offsets[:: len(parts)].copy())


def extract(function: Callable[[Any], Features], packed: Any, sizes: Array) -> Features:
    """``function(packed)``, run on the thread pool over batches. ``sizes`` counts each sample's occurrences."""
    batch = np.cumsum(sizes, dtype=np.float64) // 2**16
    if len(batch) == 0 or batch[-1] == 0:
        return function(packed)
    cuts = [0, *(np.flatnonzero(np.diff(batch)) + 1), len(batch)]
    batches = [slice(start, stop) for start, stop in pairwise(cuts)]
    return stack(run_tasks(lambda span: function(packed.take(span)), batches, label="Features"))
