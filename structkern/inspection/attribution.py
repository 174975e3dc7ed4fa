"""What each feature of a query adds to Σⱼ cⱼ k(x, bⱼ), for one term of a kernel.

With raw features a and bⱼ, k(x, bⱼ) = rⱼ Σ_f m(a_f, bⱼ_f), where m is the product or the minimum, and rⱼ holds the
weight, the normalisation and, for ``"minmax"``, 1 / Σmax. Exchanging the two sums gives feature f its exact share,
Σⱼ cⱼ rⱼ m(a_f, bⱼ_f).
"""

from typing import Any

import numpy as np

from structkern.arrays import Floats, Samples
from structkern.caching import cached_property
from structkern.engine.features import Features, stack
from structkern.engine.threads import spans
from structkern.engine.vocabulary import Vocabulary
from structkern.estimators.terms import Term
from structkern.kernels.string.patterns import PatternKernel
from structkern.samples.collection import count, take
from structkern.samples.ragged import owners_of


class Attribution:
    """Keeps, for each feature, the samples of the basis that have it."""

    def __init__(self, term: Term, basis: Samples) -> None:
        self.term = term
        self.basis = basis

    @cached_property
    def _index(self) -> tuple[Vocabulary, Any, Floats, Floats]:
        features = self.term.features(self.basis)
        return features.vocabulary, features.to_sparse().tocsc(), self.term.factors(features), features.self_matches

    def shares(self, query: Features, coefficients: Floats) -> Floats:
        """One number for each of ``query.ids``."""
        vocabulary, by_feature, factors, totals = self._index
        columns = vocabulary.find(query.ids)
        known = np.flatnonzero(columns >= 0)
        holders = by_feature[:, columns[known]]
        entries, samples = known[owners_of(holders.indptr)], holders.indices
        matches = (np.multiply if query.match == "product" else np.minimum)(query.values[entries], holders.data)
        ratios = self.term.factors(query) * factors[samples]
        if query.match == "minmax":
            shared = np.bincount(samples, matches, len(totals))
            ratios /= (query.self_matches + totals - shared)[samples]
        return np.bincount(entries, coefficients[samples] * ratios * matches, len(query.ids)).astype(float)


class SummedAttribution(Attribution):
    """Keeps only Σⱼ cⱼ rⱼ bⱼ, for products whose features are too many to hold for each sample of the basis."""

    def __init__(self, term: Term, basis: Samples) -> None:
        super().__init__(term, basis)
        self._sums: dict[bytes, Features] = {}

    def shares(self, query: Features, coefficients: Floats) -> Floats:
        if (key := coefficients.tobytes()) not in self._sums:
            self._sums[key] = self._sum(coefficients)
        total = self._sums[key]
        columns = total.vocabulary.find(query.ids)
        known, shares = columns >= 0, np.zeros(len(columns))
        shares[known] = self.term.factors(query) * query.values[known] * total.values[columns[known]]
        return shares

    def _sum(self, coefficients: Floats) -> Features:
        pending = [self.term.features(take(self.basis, slice(0)))]
        for block in spans(count(self.basis), 16):
            features = self.term.features(take(self.basis, block))
            pending.append(features.scaled(coefficients[block] * self.term.factors(features)))
            # Merging only when the list has doubled keeps the whole linear.
            if sum(len(part.ids) for part in pending) > 2 * len(pending[0].ids):
                pending = [_merged(pending)]
        return _merged(pending)


def _merged(parts: list[Features]) -> Features:
    joined = stack(parts)
    return Features.count(joined.ids, joined.offsets[[0, -1]], joined.values)


def attribution_of(term: Term, basis: Samples) -> Attribution:
    return (SummedAttribution if isinstance(term.kernel, PatternKernel) else Attribution)(term, basis)
