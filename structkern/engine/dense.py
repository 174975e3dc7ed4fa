"""The encoding of inner products between dense vectors."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from structkern.arrays import Floats, Index
from structkern.engine.encoding import Encoding, Pairing
from structkern.samples.vectors import check_same_width

#: Nanoseconds for one multiply-add inside BLAS.
BLAS_COST = 0.05


@dataclass(frozen=True, eq=False)
class Dense(Encoding):
    vectors: Floats

    def __len__(self) -> int:
        return len(self.vectors)

    def take(self, index: Index) -> Self:
        return type(self)(self.vectors[index])

    def _diagonal(self) -> Floats:
        return np.einsum("ij,ij->i", self.vectors, self.vectors)

    def against(self, training: Self) -> Pairing:
        check_same_width(self.vectors, training.vectors)

        def fill(rows: slice, columns: slice, out: Floats) -> None:
            np.matmul(self.vectors[rows], training.vectors[columns].T, out=out)

        return Pairing(fill, 1 + BLAS_COST * self.vectors.shape[1], square=True)
