"""Grams computed once, and shared by every candidate and fold that can use them.

An estimator reaches a shared Gram through a stand-in kernel whose samples are row numbers, so it reads the
matrix in place and needs to know nothing of this.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.base import clone

from structkern.arrays import Floats, Ints, Samples
from structkern.engine import tiles
from structkern.engine.config import get_config
from structkern.engine.encoding import Encoding
from structkern.engine.given import Precomputed
from structkern.engine.wrappers import Summed
from structkern.errors import InputError, SampleError
from structkern.kernels.base import Kernel
from structkern.kernels.composition import Sum
from structkern.kernels.spec import to_spec
from structkern.samples.collection import count, take

#: The share of the memory budget that held Grams may fill. Solvers work in the rest.
_SHARE = 0.6


def name_of(kernel: Kernel) -> str:
    """Equal for equal kernels, and for no others."""
    try:
        return to_spec(kernel)
    except InputError:
        return f"{kernel!r} at {id(kernel):#x}"


@contextmanager
def positions_in(rows: Ints) -> Iterator[None]:
    """An error about one of the samples ``X[rows]`` names its position in ``X``."""
    try:
        yield
    except SampleError as error:
        raise SampleError(rows[error.position], error.reason) from None


class _Rows(Kernel):
    """The kernel whose samples are row numbers of ``values``."""

    _kind = "row"

    def __init__(self, values: Floats) -> None:
        self.values = values

    def __sklearn_clone__(self) -> Self:
        return self

    def _build(self, X: Samples, learn: bool) -> Precomputed:
        return Precomputed(self.values, X)


@dataclass(frozen=True)
class _Held:
    values: Floats
    #: The sorted positions of its samples, and of those that its kernel learned from, if it learns.
    rows: Ints
    learned_on: Ints | None

    def places(self, rows: Ints) -> Ints:
        return np.searchsorted(self.rows, rows)


class SharedGrams:
    """The Grams of the samples ``X``. When the budget is full, the one that has gone longest unused gives way.

    With ``unit_norms``, they are made for inducing distances: see ``Encoding.with_unit_norms``.
    """

    def __init__(self, X: Samples, unit_norms: bool = False) -> None:
        self.X = X
        self._unit_norms = unit_norms
        self._held: dict[str, _Held] = {}

    def share(self, kernel: Kernel, train: Ints, rows: Ints) -> tuple[Kernel, Samples]:
        """A kernel and samples that give ``kernel``'s values on ``X[rows]``, having learned from ``X[train]`` alone.

        Where no Gram can be held they are the kernel and the samples themselves, and it has yet to learn.
        """
        self._held = {
            name: held
            for name, held in self._held.items()
            if held.learned_on is None or np.array_equal(held.learned_on, train)
        }
        held = self._find(kernel, rows)
        if held is None:
            # The whole Gram serves every fold, and is worth computing unless only a corner of it is wanted.
            n = count(self.X)
            cover = np.arange(n) if len(rows) > 0.4 * n and self._slots(n) else np.unique(rows)
            if not self._slots(len(cover)):
                self._held.clear()
                return kernel, take(self.X, rows)
            held = self._compute(kernel, train, cover)
        return _Rows(held.values), held.places(rows)

    @staticmethod
    def _slots(n: int) -> int:
        return int(_SHARE * get_config().memory / (8 * n * n))

    def _find(self, kernel: Kernel, rows: Ints) -> _Held | None:
        held = self._held.pop(name := name_of(kernel), None)
        if held is None or not np.isin(rows, held.rows).all():
            return None
        self._held[name] = held
        return held

    def _compute(self, kernel: Kernel, train: Ints, rows: Ints) -> _Held:
        if isinstance(kernel, Sum) and len(kernel.parts) < self._slots(len(rows)):
            kernel._check_parameters()
            parts = [self._find(part, rows) or self._compute(part, train, rows) for part in kernel._children]
            summands = tuple(Precomputed(part.values, part.places(rows)) for part in parts)
            encoding: Encoding = Summed(summands, tuple(map(float, kernel._numbers)))
        else:
            encoding = self._encode(kernel, train, rows)
        room = _SHARE * get_config().memory - 8 * len(rows) ** 2
        while sum(held.values.nbytes for held in self._held.values()) > room:
            del self._held[next(iter(self._held))]
        self._held[name_of(kernel)] = held = _Held(tiles.matrix(encoding), rows, train if kernel._learns else None)
        return held

    def _encode(self, kernel: Kernel, train: Ints, rows: Ints) -> Encoding:
        fitted, at_once = clone(kernel), np.array_equal(train, rows)
        if kernel._learns and not at_once:
            with positions_in(train):
                fitted._encode(take(self.X, train), learn=True)
        with positions_in(rows):
            encoding = fitted._encode(take(self.X, rows), learn=at_once)
        return encoding.with_unit_norms() if self._unit_norms else encoding
