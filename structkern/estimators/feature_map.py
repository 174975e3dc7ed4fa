"""Exact sparse features of a kernel, with names."""

from collections import Counter
from typing import Any, Self

import numpy as np
import scipy.sparse
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.utils.validation import check_is_fitted, validate_data

from structkern.arrays import Array, Ids, Ints, Samples
from structkern.caching import cached_property
from structkern.engine.features import Features
from structkern.engine.hashing import chain_ids
from structkern.engine.vocabulary import Vocabulary, number_features
from structkern.errors import InputError
from structkern.estimators.terms import Term, terms_of
from structkern.kernels.base import KERNEL, Kernel
from structkern.parameters import Checked
from structkern.samples.collection import as_collection, count, take
from structkern.samples.ragged import offsets_of, owners_of


class FeatureMap(Checked, TransformerMixin, BaseEstimator):
    """Sparse features whose inner products are the kernel: ``transform(X) @ transform(Y).T`` is ``kernel(X, Y)``.

    The columns are the features of the samples Y given to ``fit``. Other features are left out, but still count
    in a sample's norm. With ``match="min"``, a count of c becomes c columns: ``"ab"``, ``"ab ≥ 2"``, and so on.

    Args:
        kernel: ``Spectrum``, ``Mismatch``, ``GappedKmer``, ``WeightedDegree``, ``WeisfeilerLehman``,
            ``ShortestPath``, ``Linear``, or a weighted sum of these, with or without ``.on``.

    Attributes:
        kernel_: The fitted copy of ``kernel``.

    >>> from structkern import Spectrum
    >>> features = FeatureMap(Spectrum(2, normalize=False)).fit(["banana"])
    >>> features.get_feature_names_out().tolist(), features.transform(["ananas"]).toarray()
    (['ba', 'an', 'na'], array([[0., 2., 2.]]))
    """

    _rules = {"kernel": KERNEL}

    def __init__(self, kernel: Kernel) -> None:
        self.kernel = kernel

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        if isinstance(self.kernel, Kernel):
            tags.input_tags = self.kernel.__sklearn_tags__().input_tags
        return tags

    def fit(self, X: Samples, y: Any = None) -> Self:
        """Fit the kernel, and take the features of ``X`` as the columns."""
        self._fit(X)
        return self

    def fit_transform(self, X: Samples, y: Any = None) -> Any:
        """``fit(X).transform(X)``, extracting the features once."""
        return self._matrix(self._fit(X))

    def transform(self, X: Samples) -> Any:
        """A SciPy CSR matrix with one row for each sample."""
        check_is_fitted(self)
        X = self._checked(X, reset=False)
        return self._matrix([_vectors(term, X) for term in terms_of(self.kernel_)])

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """A distinct name for each column. In a sum, it starts with the name of its part and ``__``."""
        check_is_fitted(self)
        basis = self.basis_
        if input_features is not None and self.kernel_._kind == "vector":
            import pandas as pd

            basis = pd.DataFrame(np.asarray(basis), columns=input_features)
        names = []
        for term, ids in zip(terms_of(self.kernel_), self.feature_ids_, strict=True):
            known = _names(term, basis)
            names += ["__".join([*term.path, known[id_]]) for id_ in ids.tolist()]
        return np.array(_distinct(names), dtype=object)

    def _checked(self, X: Samples, reset: bool) -> Samples:
        X = as_collection(X)
        if self.kernel._kind == "vector":
            validate_data(self, X, reset=reset, ensure_all_finite=False)
        return X

    def _fit(self, X: Samples) -> list[Features]:
        self._check_parameters()
        kernel = clone(self.kernel)
        _check_has_features(kernel)
        X = self._checked(X, reset=True)
        if kernel._learns or count(X) == 0:
            kernel._encode(X, learn=True)
        parts = [_vectors(term, X) for term in terms_of(kernel)]
        self.kernel_ = kernel
        self._vocabularies = [part.vocabulary for part in parts]
        self.feature_ids_ = [vocabulary.ids for vocabulary in self._vocabularies]
        # Names cost far more than features, so they are read on demand from the samples kept here.
        self.basis_ = take(X, np.unique(np.concatenate([_first_holders(part) for part in parts])))
        return parts

    @cached_property
    def _vocabularies(self) -> list[Vocabulary]:
        return [number_features(ids)[0] for ids in self.feature_ids_]

    def _matrix(self, parts: list[Features]) -> Any:
        blocks = [part.to_sparse(vocabulary) for part, vocabulary in zip(parts, self._vocabularies, strict=True)]
        matrix = scipy.sparse.csr_matrix(scipy.sparse.hstack(blocks, format="csr"))
        matrix.eliminate_zeros()
        matrix.sort_indices()
        return matrix


def _check_has_features(kernel: Kernel) -> None:
    kernel._check_parameters()
    for child in kernel._children:
        child._check_parameters()
    if not (terms := terms_of(kernel)):
        raise InputError("Every part of this sum has weight 0, so it has no features.")
    for term in terms:
        term.kernel._check_parameters()
        name, match = type(term.kernel).__name__, getattr(term.kernel, "match", "product")
        if match == "minmax":
            name += " with match='minmax'"
        elif match == "min" and getattr(term.kernel, "weighting", None) == "tfidf":
            name += " with match='min' on tf-idf weights"
        elif term.has_features:
            continue
        raise InputError(f"{name} has no exact sparse features. NystroemFeatures gives approximate ones.")


def _unary(counts: Features) -> tuple[Features, Ids, Ints]:
    """min(a, b) is the product of unary codes. Also gives the feature and the level that each entry stands for."""
    ends = offsets_of(counts.values.astype(np.int64))
    entries = owners_of(ends)
    ids, levels = counts.ids[entries], np.arange(len(entries)) - ends[entries] + 1
    return Features(chain_ids(ids, levels), np.ones(len(ids)), ends[counts.offsets]), ids, levels


def _vectors(term: Term, X: Samples) -> Features:
    raw = term.features(X)
    return (_unary(raw)[0] if raw.match == "min" else raw).scaled(term.factors(raw))


def _first_holders(features: Features) -> Ints:
    """The samples in which some feature first appears."""
    return np.unique(owners_of(features.offsets)[np.unique(features.ids, return_index=True)[1]])


def _names(term: Term, X: Samples) -> dict[int, str]:
    raw = term.features(X)
    names: dict[int, str] = {}
    for position in _first_holders(raw).tolist():
        for site in term.sites(X, position):
            names.setdefault(site.id, site.name)
    if raw.match != "min":
        return names
    codes, ids, levels = _unary(raw)
    entries = zip(codes.ids.tolist(), ids.tolist(), levels.tolist(), strict=True)
    return {code: names[id_] if level == 1 else f"{names[id_]} ≥ {level}" for code, id_, level in entries}


def _distinct(names: list[str]) -> list[str]:
    """Features can print alike, as the tokens 1 and "1" do; later ones are numbered."""
    taken, repeats = set(names), Counter[str]()
    for place, name in enumerate(names):
        repeats[name] += 1
        if repeats[name] > 1:
            while (numbered := f"{name} ({repeats[name]})") in taken:
                repeats[name] += 1
            names[place] = numbered
            taken.add(numbered)
    return names
