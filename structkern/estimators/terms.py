"""A fitted kernel as a flat sum of weighted terms, for ``FeatureMap`` and ``explain`` to look into."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from structkern.arrays import Floats, Samples
from structkern.engine.encoding import check_no_overflow
from structkern.engine.features import Features
from structkern.engine.hashing import chain_ids
from structkern.kernels.base import Kernel
from structkern.kernels.columns import OnColumns
from structkern.kernels.composition import Product, Sum
from structkern.kernels.structured import FeatureKernel, Site
from structkern.kernels.vector.linear import Linear
from structkern.samples.collection import as_list, is_frame, take
from structkern.samples.vectors import pack_vectors


@dataclass(frozen=True)
class Term:
    """``weight`` × ``kernel`` on the columns that ``selectors`` pick. ``path`` names the parts that lead to it."""

    kernel: Any
    weight: float = 1.0
    selectors: tuple[OnColumns, ...] = ()
    path: tuple[str, ...] = ()

    @property
    def has_features(self) -> bool:
        return isinstance(self.kernel, FeatureKernel | Linear)

    @property
    def columns(self) -> str:
        return ", ".join(map(str, self.selectors[-1]._names)) if self.selectors else ""

    def select(self, X: Samples) -> Samples:
        for selector in self.selectors:
            X = selector._select(X)
        return X

    def features(self, X: Samples) -> Features:
        """The raw features. Those of ``Linear`` are its columns, and may be negative."""
        if isinstance(self.kernel, Linear):
            points = pack_vectors(self.select(X))
            n, width = points.shape
            features = Features(np.tile(chain_ids(np.arange(width)), n), points.ravel(), np.arange(n + 1) * width)
        else:
            features = self.kernel._features(self.select(X), False)
        check_no_overflow(features)
        return features

    def factors(self, features: Features) -> Floats:
        """The term's value for samples i and j is ``factors[i] * factors[j]`` × the match of their raw features."""
        normalize = getattr(self.kernel, "normalize", False)
        if normalize == "mean":
            divisors = np.full(len(features), self.kernel.mean_diagonal_)
        else:
            divisors = features.diag if normalize else np.ones(len(features))
        return np.divide(np.sqrt(self.weight), np.sqrt(divisors), out=np.zeros(len(features)), where=divisors > 0)

    def sites(self, X: Samples, position: int) -> Iterator[Site]:
        """Where the features of one sample of ``X`` occur."""
        row = self.select(take(X, slice(position, position + 1)))
        if not isinstance(self.kernel, Linear):
            return self.kernel._sites(as_list(row)[0])
        names = column_names(row)
        ids = chain_ids(np.arange(len(names))).tolist()
        return (Site(ids[place], name, [place]) for place, name in enumerate(names))


def column_names(X: Samples) -> list[str]:
    names = X.columns if is_frame(X) else range(np.shape(X)[1])
    return [name if isinstance(name, str) else f"x{name}" for name in names]


def terms_of(kernel: Kernel) -> list[Term]:
    """Terms of weight 0 are left out."""
    return list(_open(Term(kernel)))


def _open(term: Term) -> Iterator[Term]:
    kernel, children = term.kernel, term.kernel._fitted_children()
    if isinstance(kernel, OnColumns):
        yield from _open(replace(term, kernel=children[0], selectors=(*term.selectors, kernel)))
    elif isinstance(kernel, Sum) or (isinstance(kernel, Product) and kernel._numbers == [1]):
        for (name, _), child, weight in zip(kernel.parts, children, kernel._numbers, strict=True):
            path = (*term.path, name) if len(children) > 1 else term.path
            if weight > 0:
                yield from _open(replace(term, kernel=child, weight=term.weight * weight, path=path))
    else:
        yield term
