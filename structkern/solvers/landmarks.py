"""The Nyström map: φ(x) = K(x, landmarks) W, where W Wᵀ is the pseudo-inverse of the landmarks' Gram.

φ(x) is the projection of x onto the span of the landmarks, in orthonormal coordinates. A linear model u on these
features is therefore the kernel expansion over the landmarks with coefficients W u, and has the same norm.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np

from structkern.arrays import Floats, Index
from structkern.engine import tiles
from structkern.engine.config import get_config
from structkern.engine.encoding import Encoding
from structkern.engine.memory import readable_size
from structkern.engine.progress import track
from structkern.engine.threads import run_tasks, spans
from structkern.errors import InputError, TooLargeError

#: Eigenvalues below this share of the largest are rounding: their directions come from landmarks that repeat.
_NEGLIGIBLE = 1e-13
#: A negative eigenvalue beyond this share of the largest is not rounding, even in a Gram stored as float32.
_INDEFINITE = 1e-6
#: Landmarks × landmarks matrices alive at once, while a fit decomposes one of them.
_SQUARES = 5
#: Enough rows for BLAS to reach full speed, and few enough multiplications that Ctrl-C does not wait for it.
_BLOCK_ROWS = 4096
_BLOCK_WORK = 2**34


class Source(Protocol):
    """Samples that can be encoded a few at a time. An ``Encoding`` is one."""

    def __len__(self) -> int: ...

    def take(self, index: Index) -> Encoding: ...


def check_landmark_budget(count: int) -> None:
    needed, budget = _SQUARES * 8 * count * count, get_config().memory
    if needed > budget:
        raise TooLargeError(
            f"{count:,} landmarks need {readable_size(needed)}, over the memory budget of {readable_size(budget)}. "
            f"Use at most {int((budget / (_SQUARES * 8)) ** 0.5):,}, or raise the budget with set_config(memory=...)."
        )


def spectrum(matrix: Floats) -> tuple[Floats, Floats]:
    """Eigenvalues in rising order, and their vectors. On the pool, where Ctrl-C does not wait for LAPACK."""
    return run_tasks(np.linalg.eigh, [matrix], cost=0.2 * len(matrix) ** 3, label="Landmarks")[0]


def whiten(gram: Floats) -> Floats:
    """W, of shape (landmarks, rank), with the strongest direction first."""
    values, vectors = spectrum(gram)
    if values[0] < -_INDEFINITE * values[-1]:
        raise indefinite()
    # The most negative eigenvalue shows how much noise the small positive ones hold.
    kept = np.flatnonzero(values > max(_NEGLIGIBLE * values[-1], -2 * values[0], 0))[::-1]
    if len(kept) == 0:  # Every landmark is the zero vector; one feature of zeros spares callers an empty matrix.
        return np.zeros((len(gram), 1))
    return np.ascontiguousarray(vectors[:, kept] / np.sqrt(values[kept]))


def indefinite() -> InputError:
    return InputError(
        "The kernel is not positive definite on these samples, which landmarks and matrix-free ridge need. "
        "Use another kernel, or solver='gram' without landmarks."
    )


@dataclass(frozen=True)
class NystroemMap:
    landmarks: Encoding
    whitening: Floats

    @classmethod
    def of(cls, landmarks: Encoding) -> Self:
        check_landmark_budget(len(landmarks))
        return cls(landmarks, whiten(tiles.matrix(landmarks)))

    @property
    def rank(self) -> int:
        return self.whitening.shape[1]

    def __call__(self, encoding: Encoding) -> Floats:
        return tiles.matrix(encoding, self.landmarks) @ self.whitening

    def blocks(self, n: int) -> Iterator[slice]:
        """``range(n)`` in runs whose features take a small part of the budget."""
        m = len(self.landmarks)
        runs = spans(n, max(1, min(_BLOCK_ROWS, _BLOCK_WORK // m**2, get_config().memory // (128 * m))))
        with track("Landmark features", len(runs)) as advance:
            for rows in runs:
                yield rows
                advance()

    def features(self, samples: Source) -> Floats:
        """All the features at once, of shape (samples, rank)."""
        out = np.empty((len(samples), self.rank))
        for rows in self.blocks(len(samples)):
            out[rows] = self(samples.take(rows))
        return out
