"""The Encoding protocol: what a kernel makes of samples, and all that the engine needs from it."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING, Any, Self, TypeAlias

import numpy as np

from structkern.arrays import Floats, Index
from structkern.caching import cached_property
from structkern.errors import SampleError

if TYPE_CHECKING:
    from structkern.engine.features import Features

#: ``fill(rows, columns, out)`` overwrites the C-contiguous ``out`` with that tile. Threads call it at once.
Fill: TypeAlias = Callable[[slice, slice, Floats], None]


@dataclass(frozen=True)
class Pairing:
    """Two encodings made ready to meet."""

    fill: Fill
    #: Rough nanoseconds for one entry, from which the engine sizes tiles.
    cost: float
    #: Whether square tiles suit it, as they suit BLAS. Otherwise tiles are long, low strips.
    square: bool = False

    def then(self, finish: Fill, cost: float = 0.5) -> "Pairing":
        """The same tiles, each changed in place by ``finish``."""

        def fill(rows: slice, columns: slice, out: Floats) -> None:
            self.fill(rows, columns, out)
            finish(rows, columns, out)

        return replace(self, fill=fill, cost=self.cost + cost)


@dataclass(frozen=True, eq=False)
class Encoding(ABC):
    """Samples after the linear work of a kernel. Batches that one kernel encoded apart can be paired.

    Subclasses are frozen dataclasses. What they derive from their fields is a ``cached_property``, which
    lets a training set be prepared once for all queries, and which is left out of pickles.
    """

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def take(self, index: Index) -> Self:
        """The encoding of some of the samples."""

    @abstractmethod
    def _diagonal(self) -> Floats: ...

    @abstractmethod
    def against(self, training: Self) -> Pairing:
        """Prepare tiles whose rows are these samples and whose columns are ``training``."""

    @cached_property
    def diag(self) -> Floats:
        """k(x, x) for each sample. Do not write to it."""
        with np.errstate(over="ignore", invalid="ignore"):
            return self._diagonal()

    def features(self) -> "Features | None":
        """Sparse vectors whose plain inner products are the kernel, if they are at hand."""
        return None

    def with_unit_norms(self) -> "Encoding":
        """The same, but samples that normalisation left at zero all point along one new axis."""
        return self

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}


def check_no_overflow(encoding: Encoding) -> None:
    """A finite diagonal bounds every entry of a positive definite kernel."""
    finite = np.isfinite(encoding.diag)
    if not finite.all():
        raise SampleError(
            int(np.argmin(finite)),
            "overflows float64 when compared with itself. Lower the kernel's decay, length or degree, "
            "or scale the data down.",
        )
