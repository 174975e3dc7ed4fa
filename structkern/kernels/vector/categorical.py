"""The kernel on rows of categories."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from structkern.arrays import Floats, Ids, Index, Samples
from structkern.engine.encoding import Encoding, Pairing
from structkern.kernels.base import Kernel
from structkern.parameters import number
from structkern.samples.categories import pack_categories
from structkern.samples.vectors import check_same_width


class Categorical(Kernel):
    """The product over columns of 1 where two rows are equal, and ``similarity`` where they differ.

    A pair costs O(columns). Categories are any hashables; a flat collection is one column.

    Args:
        similarity: From 0 to 1.

    >>> Categorical(0.5)([["red", "S"]], [["red", "S"], ["red", "L"], ["blue", "L"]])
    array([[1.  , 0.5 , 0.25]])
    """

    _kind = "category"
    _rules = {"similarity": number(0, 1, ends="[]")}

    def __init__(self, similarity: float = 0.0) -> None:
        self.similarity = similarity

    def _build(self, X: Samples, learn: bool) -> Encoding:
        return _Categories(pack_categories(X), float(self.similarity))


@dataclass(frozen=True, eq=False)
class _Categories(Encoding):
    ids: Ids
    similarity: float

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, index: Index) -> Self:
        return replace(self, ids=self.ids[index])

    def _diagonal(self) -> Floats:
        return np.ones(len(self))

    def against(self, training: Self) -> Pairing:
        check_same_width(self.ids, training.ids)

        def fill(rows: slice, columns: slice, out: Floats) -> None:
            out[:] = 1
            for ours, theirs in zip(self.ids[rows].T, training.ids[columns].T, strict=True):
                out *= np.where(ours[:, None] == theirs, 1.0, self.similarity)

        return Pairing(fill, cost=3 * self.ids.shape[1])
