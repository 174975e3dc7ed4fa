"""The Gram operator: all that a solver sees of a kernel."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np

from structkern.arrays import Floats, Ints
from structkern.caching import cached_property
from structkern.engine import tiles
from structkern.engine.encoding import Encoding
from structkern.engine.given import Precomputed
from structkern.engine.memory import check_budget


class Gram(ABC):
    """The symmetric matrix of a training set."""

    @abstractmethod
    def __len__(self) -> int: ...

    @property
    @abstractmethod
    def diag(self) -> Floats: ...

    @abstractmethod
    def take(self, index: Ints) -> Self:
        """The Gram of some of the samples."""

    @abstractmethod
    def rows(self, index: Ints) -> Floats:
        """A new array of whole rows."""

    @abstractmethod
    def dense(self) -> Floats:
        """The whole matrix as a new array, which the caller may overwrite."""

    @abstractmethod
    def matvec(self, coefficients: Floats) -> Floats:
        """The product with a vector, or with the columns of a matrix."""


class HeldGram(Gram):
    """The rows and columns ``index`` of ``values``, read in place and never written to."""

    def __init__(self, values: Floats, index: Ints | None = None) -> None:
        self.values = values
        self.index = np.arange(len(values)) if index is None else index

    def __len__(self) -> int:
        return len(self.index)

    @property
    def diag(self) -> Floats:
        return self.values[self.index, self.index]

    def take(self, index: Ints) -> Self:
        return type(self)(self.values, self.index[index])

    def rows(self, index: Ints) -> Floats:
        return self.values[np.ix_(self.index[index], self.index)]

    def dense(self) -> Floats:
        return self.values[np.ix_(self.index, self.index)]

    def matvec(self, coefficients: Floats) -> Floats:
        spread = np.zeros((len(self.values), *coefficients.shape[1:]))
        np.add.at(spread, self.index, coefficients)
        return (self.values @ spread)[self.index]


class LazyGram(Gram):
    """Computes what it is asked for and holds none of it."""

    def __init__(self, encoding: Encoding) -> None:
        self.encoding = encoding

    def __len__(self) -> int:
        return len(self.encoding)

    @property
    def diag(self) -> Floats:
        return self.encoding.diag

    @cached_property
    def features(self) -> Any:
        """A sparse F with F Fᵀ equal to this Gram, or None. With it, a product takes linear time."""
        features = self.encoding.features()
        return None if features is None else features.to_sparse()

    def take(self, index: Ints) -> Self:
        return type(self)(self.encoding.take(index))

    def rows(self, index: Ints) -> Floats:
        return tiles.matrix(self.encoding.take(index), self.encoding)

    def dense(self) -> Floats:
        return tiles.matrix(self.encoding)

    def matvec(self, coefficients: Floats) -> Floats:
        if self.features is not None:
            return self.features @ (self.features.T @ coefficients)
        used = np.flatnonzero(coefficients.reshape(len(self), -1).any(axis=1))
        columns = self.encoding if len(used) == len(self) else self.encoding.take(used)
        return tiles.matvec(self.encoding, columns, coefficients[used])


def hold(encoding: Encoding) -> HeldGram:
    """The Gram in memory, if the budget allows. One that the user computed is used where it lies."""
    if isinstance(encoding, Precomputed):
        return HeldGram(encoding.values, encoding.index)
    check_budget(len(encoding))
    return HeldGram(tiles.matrix(encoding))
