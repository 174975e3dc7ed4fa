"""The Nyström map: φ(x) = K(x, landmarks) W, where W Wᵀ is the pseudo-inverse of the landmarks' Gram.

φ(x) is the projection of x onto the span of the landmarks, in orthonormal coordinates. A linear model u on these
features is therefore the kernel expansion over the landmarks with coefficients W u, and has the same norm.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np
import scipy.linalg

from structkern.arrays import Floats, Index
from structkern.engine import tiles
from structkern.engine.config import get_config
from structkern.engine.encoding import Encoding
from structkern.engine.memory import readable_size
from structkern.engine.progress import track
from structkern.engine.threads import spans
from structkern.errors import InputError, TooLargeError

#: Eigenvalues below this share of the largest are rounding: their directions come from landmarks that repeat.
_NEGLIGIBLE = 1e-13
#: A negative eigenvalue beyond this share of the largest is not rounding, even in a Gram stored as float32.
_INDEFINITE = 1e-6
#: Landmarks × landmarks matrices alive at once, while a fit decomposes one of them.
_SQUARES = 5
#: Enough rows for BLAS to reach full speed.
_BLOCK_ROWS = 4096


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


@dataclass(frozen=True)
class NystroemMap:
    landmarks: Encoding
    #: W, of shape (landmarks, rank), with the strongest direction first.
    whitening: Floats

    @classmethod
    def of(cls, landmarks: Encoding) -> Self:
        check_landmark_budget(len(landmarks))
        values, vectors = scipy.linalg.eigh(tiles.matrix(landmarks).T, overwrite_a=True, driver="evd")
        if values[0] < -_INDEFINITE * values[-1]:
            raise InputError(
                f"Landmarks need a positive definite kernel, but their Gram has the eigenvalue {values[0]:.3g}."
            )
        # The most negative eigenvalue shows how much noise the small positive ones hold.
        kept = np.flatnonzero(values > max(_NEGLIGIBLE * values[-1], -2 * values[0], 0))[::-1]
        return cls(landmarks, vectors[:, kept] / np.sqrt(values[kept]))

    @property
    def rank(self) -> int:
        return self.whitening.shape[1]

    def blocks(self, samples: Source) -> Iterator[tuple[slice, Floats]]:
        """Runs of samples and their features, which the caller may overwrite."""
        height = min(_BLOCK_ROWS, max(1, get_config().memory // (64 * len(self.landmarks))))
        runs = spans(len(samples), height)
        with track("Landmark features", len(runs)) as advance:
            for rows in runs:
                yield rows, tiles.matrix(samples.take(rows), self.landmarks) @ self.whitening
                advance()

    def features(self, samples: Source) -> Floats:
        """All the features at once, of shape (samples, rank)."""
        out = np.empty((len(samples), self.rank))
        for rows, block in self.blocks(samples):
            out[rows] = block
        return out
