"""Encodings whose entries are squared distances: between vectors, or induced by a kernel."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from structkern.arrays import Floats, Index
from structkern.caching import cached_property
from structkern.engine.dense import Dense
from structkern.engine.encoding import Encoding, Pairing
from structkern.engine.jit import compiled
from structkern.engine.wrappers import Wrapper
from structkern.samples.vectors import check_same_width

#: From this many columns on, inner products through BLAS beat subtracting.
BLAS_COLUMNS = 16
#: ‖x‖² + ‖y‖² − 2⟨x, y⟩ is trusted only where it keeps this share of its terms, and so loses at most 6 bits.
_TRUSTED = 1 / 64
#: An induced squared distance below this share of k(x, x) + k(y, y) is rounding error.
_NOISE = 1e-12


@compiled
def _subtract(queries: Floats, transposed: Floats, scales: Floats, left: int, out: Floats) -> None:
    for i in range(len(out)):
        row = out[i]
        row[:] = 0.0
        for c in range(len(scales)):
            theirs, ours, scale = transposed[c, left : left + len(row)], queries[i, c], scales[c]
            for j in range(len(row)):
                step = (ours - theirs[j]) * scale
                row[j] += step * step


@compiled
def _from_products(
    queries: Floats, training: Floats, scales: Floats, row_norms: Floats, column_norms: Floats, tile: Floats
) -> None:
    for i in range(len(queries)):
        for j in range(len(training)):
            norms = row_norms[i] + column_norms[j]
            squared = norms - 2 * tile[i, j]
            if not squared > _TRUSTED * norms:
                squared = 0.0
                for c in range(len(scales)):
                    squared += ((queries[i, c] - training[j, c]) * scales[c]) ** 2
            tile[i, j] = squared


@dataclass(frozen=True, eq=False)
class Euclidean(Encoding):
    """Σ ((x − y) · scale)² over columns, free of cancellation however far from the origin the points lie."""

    points: Floats
    scales: Floats

    def __len__(self) -> int:
        return len(self.points)

    def take(self, index: Index) -> Self:
        return replace(self, points=np.ascontiguousarray(self.points[index]))

    def _diagonal(self) -> Floats:
        return np.zeros(len(self))

    @cached_property
    def _transposed(self) -> Floats:
        return np.ascontiguousarray(self.points.T)

    @cached_property
    def _centre(self) -> Floats:
        # A value from the data, unlike a mean, keeps whole numbers whole, so that ties stay exact ties.
        sample = self.points[:: len(self) // 64 + 1]
        return np.sort(sample, axis=0)[len(sample) // 2]

    @cached_property
    def _centred(self) -> Dense:
        return Dense((self.points - self._centre) * self.scales)

    def against(self, training: Self) -> Pairing:
        check_same_width(self.points, training.points)
        if len(self.scales) < BLAS_COLUMNS or len(training) == 0:
            transposed = training._transposed
            return Pairing(
                lambda rows, columns, out: _subtract(self.points[rows], transposed, self.scales, columns.start, out),
                cost=0.3 * len(self.scales),
            )
        theirs = training._centred
        ours = theirs if training is self else Dense((self.points - training._centre) * self.scales)

        def finish(rows: slice, columns: slice, tile: Floats) -> None:
            norms = ours.diag[rows], theirs.diag[columns]
            _from_products(self.points[rows], training.points[columns], self.scales, *norms, tile)

        return ours.against(theirs).then(finish)


@compiled
def _induce(row_norms: Floats, column_norms: Floats, tile: Floats) -> None:
    for i in range(len(row_norms)):
        for j in range(len(column_norms)):
            norms = row_norms[i] + column_norms[j]
            squared = norms - 2 * tile[i, j]
            tile[i, j] = 0.0 if squared < _NOISE * norms else squared


class Induced(Wrapper):
    """k(x, x) + k(y, y) − 2 k(x, y)."""

    def _diagonal(self) -> Floats:
        return np.zeros(len(self))

    def against(self, training: Self) -> Pairing:
        ours, theirs = self.inner.diag, training.inner.diag
        pairing = self.inner.against(training.inner)
        return pairing.then(lambda rows, columns, tile: _induce(ours[rows], theirs[columns], tile))
