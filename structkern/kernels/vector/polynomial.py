"""The polynomial kernel."""

from functools import partial

from structkern.arrays import Floats, Samples
from structkern.engine.dense import Dense
from structkern.engine.wrappers import Mapped
from structkern.kernels.base import Kernel
from structkern.parameters import NON_NEGATIVE, POSITIVE, integer
from structkern.samples.vectors import pack_vectors


class Polynomial(Kernel):
    """(gamma · ⟨x, y⟩ + coef0) ** degree, at O(columns) a pair.

    Args:
        degree: A positive integer.
        gamma: Above 0.
        coef0: At least 0, which keeps the kernel positive definite.

    >>> Polynomial(2)([[1, 2]], [[3, 4]])
    array([[144.]])
    """

    _kind = "vector"
    _rules = {"degree": integer(1), "gamma": POSITIVE, "coef0": NON_NEGATIVE}

    def __init__(self, degree: int = 3, *, gamma: float = 1.0, coef0: float = 1.0) -> None:
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0

    def _build(self, X: Samples, learn: bool) -> Mapped:
        return Mapped(Dense(pack_vectors(X)), partial(_raise, self.degree, self.gamma, self.coef0))


def _raise(degree: int, gamma: float, coef0: float, products: Floats) -> None:
    products *= gamma
    products += coef0
    products **= degree
