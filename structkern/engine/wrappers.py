"""Encodings made from other encodings: normalised, mapped entry by entry, summed and multiplied."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from structkern.arrays import Floats, Index
from structkern.caching import cached_property
from structkern.engine.encoding import Encoding, Pairing
from structkern.engine.features import Features, side_by_side
from structkern.engine.jit import compiled


@compiled
def _scale(row_factors: Floats, column_factors: Floats, tile: Floats) -> None:
    for i in range(len(row_factors)):
        row, factor = tile[i], row_factors[i]
        for j in range(len(row)):
            row[j] *= factor * column_factors[j]


@dataclass(frozen=True, eq=False)
class Wrapper(Encoding):
    inner: Encoding

    def __len__(self) -> int:
        return len(self.inner)

    def take(self, index: Index) -> Self:
        return replace(self, inner=self.inner.take(index))


@dataclass(frozen=True, eq=False)
class Normalised(Wrapper):
    """k(x, y) / √(k(x, x) k(y, y)). Two samples of zero norm meet in 1 if ``zeros_alike``, else in 0."""

    zeros_alike: bool = False

    @cached_property
    def factors(self) -> Floats:
        norms = np.sqrt(self.inner.diag)
        return np.divide(1.0, norms, out=np.zeros_like(norms), where=norms > 0)

    def _diagonal(self) -> Floats:
        return np.ones(len(self)) if self.zeros_alike else np.sign(self.factors)

    def against(self, training: Self) -> Pairing:
        ours, theirs = self.factors, training.factors

        def normalise(rows: slice, columns: slice, tile: Floats) -> None:
            _scale(ours[rows], theirs[columns], tile)
            if self.zeros_alike:
                tile[np.ix_(ours[rows] == 0, theirs[columns] == 0)] = 1.0

        return self.inner.against(training.inner).then(normalise)

    def features(self) -> Features | None:
        features = None if self.zeros_alike else self.inner.features()
        return None if features is None else features.scaled(self.factors)

    def with_unit_norms(self) -> Self:
        return replace(self, zeros_alike=True)


@dataclass(frozen=True, eq=False)
class Mapped(Wrapper):
    """A function of each entry. ``function`` changes a C-contiguous array in place, and can be pickled."""

    function: Callable[[Floats], None]

    def _diagonal(self) -> Floats:
        diagonal = self.inner.diag.copy()
        self.function(diagonal)
        return diagonal

    def against(self, training: Self) -> Pairing:
        return self.inner.against(training.inner).then(lambda _rows, _columns, tile: self.function(tile), cost=3)


@dataclass(frozen=True, eq=False)
class _Combined(Encoding):
    """``join`` over the parts, each first changed by ``apply`` with its own number."""

    parts: tuple[Encoding, ...]
    numbers: tuple[float, ...]
    apply: ClassVar[Any]
    join: ClassVar[Any]

    def __len__(self) -> int:
        return len(self.parts[0])

    def take(self, index: Index) -> Self:
        return replace(self, parts=tuple(part.take(index) for part in self.parts))

    def with_unit_norms(self) -> Self:
        return replace(self, parts=tuple(part.with_unit_norms() for part in self.parts))

    def _diagonal(self) -> Floats:
        return self.join.reduce([self.apply(p.diag, n) for p, n in zip(self.parts, self.numbers, strict=True)])

    def against(self, training: Self) -> Pairing:
        pairings = [ours.against(theirs) for ours, theirs in zip(self.parts, training.parts, strict=True)]

        def fill(rows: slice, columns: slice, out: Floats) -> None:
            tile = out
            for pairing, number in zip(pairings, self.numbers, strict=True):
                pairing.fill(rows, columns, tile)
                if number != 1:
                    self.apply(tile, number, out=tile)
                if tile is out:
                    tile = np.empty_like(out)
                else:
                    self.join(out, tile, out=out)

        return Pairing(fill, sum(pairing.cost for pairing in pairings), all(p.square for p in pairings))


class Summed(_Combined):
    """Σ weight · part."""

    apply, join = np.multiply, np.add

    def features(self) -> Features | None:
        scaled = []
        for part, weight in zip(self.parts, self.numbers, strict=True):
            if (features := part.features()) is None:
                return None
            scaled.append(features.scaled(np.sqrt(weight)))
        return side_by_side(scaled)


class Multiplied(_Combined):
    """Π part ** power."""

    apply, join = np.power, np.multiply
