"""Encodings for kernels that are not ours: a matrix that the user computed, or a function of theirs."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import scipy.sparse

from structkern.arrays import Floats, Index, Ints, Samples
from structkern.engine.encoding import Encoding, Pairing
from structkern.engine.threads import spans
from structkern.errors import InputError
from structkern.samples.collection import count, take


@dataclass(frozen=True, eq=False)
class Precomputed(Encoding):
    """``index`` picks rows of ``values`` when these are the queries, and columns when they are the training set."""

    values: Floats
    index: Ints

    def __len__(self) -> int:
        return len(self.index)

    def take(self, index: Index) -> Self:
        return replace(self, index=self.index[index])

    def _diagonal(self) -> Floats:
        return self.values[self.index, self.index]

    def against(self, training: Self) -> Pairing:
        def fill(rows: slice, columns: slice, out: Floats) -> None:
            wanted = training.index[columns]
            for row, target in zip(self.index[rows], out, strict=True):
                self.values[row].take(wanted, out=target, mode="clip")

        return Pairing(fill, cost=2)


@dataclass(frozen=True, eq=False)
class Called(Encoding):
    function: Callable[[Samples, Samples], Any]
    samples: Samples

    def __len__(self) -> int:
        return count(self.samples)

    def take(self, index: Index) -> Self:
        return replace(self, samples=take(self.samples, index))

    def _call(self, queries: Samples, training: Samples) -> Floats:
        result = self.function(queries, training)
        values = np.asarray(result.toarray() if scipy.sparse.issparse(result) else result, dtype=np.float64)
        if values.shape != (expected := (count(queries), count(training))):
            raise InputError(
                f"The kernel function returned shape {values.shape}, not {expected}. "
                "It must take two collections and return their matrix."
            )
        if not np.isfinite(values).all():
            raise InputError("The kernel function returned NaN or infinity.")
        return values

    def _diagonal(self) -> Floats:
        batches = (take(self.samples, span) for span in spans(len(self), 32))
        return np.concatenate([np.empty(0), *(self._call(batch, batch).diagonal() for batch in batches)])

    def against(self, training: Self) -> Pairing:
        def fill(rows: slice, columns: slice, out: Floats) -> None:
            out[:] = self._call(take(self.samples, rows), take(training.samples, columns))

        return Pairing(fill, cost=100, square=True)
