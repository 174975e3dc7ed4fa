"""The linear kernel."""

from structkern.arrays import Samples
from structkern.engine.dense import Dense
from structkern.kernels.base import Kernel
from structkern.samples.vectors import pack_vectors


class Linear(Kernel):
    """⟨x, y⟩, at O(columns) a pair.

    >>> Linear()([[1, 2]], [[3, 4]])
    array([[11.]])
    """

    _kind = "vector"

    def _build(self, X: Samples, learn: bool) -> Dense:
        return Dense(pack_vectors(X))
