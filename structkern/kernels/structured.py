"""Base classes of the string, graph and tree kernels: normalisation, and features that can be named."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from structkern.arrays import Samples
from structkern.engine.encoding import Encoding, check_no_overflow
from structkern.engine.features import Features
from structkern.engine.wrappers import Normalised, Summed
from structkern.kernels.base import Kernel
from structkern.parameters import BOOLEAN, one_of

MATCH = one_of("product", "min", "minmax")


class StructuredKernel(Kernel):
    """A raw value, and the ``normalize`` parameter that rescales it."""

    _rules = {"normalize": BOOLEAN | one_of("mean")}
    normalize: bool | str

    @abstractmethod
    def _raw(self, X: Samples, learn: bool) -> Encoding:
        """The encoding of the raw value. Unless ``normalize`` is False, any constant multiple of it will do."""

    @property
    def _learns(self) -> bool:
        return self.normalize == "mean"

    def _build(self, X: Samples, learn: bool) -> Encoding:
        raw = self._raw(X, learn)
        if not self.normalize:
            return raw
        check_no_overflow(raw)
        if self.normalize != "mean":
            return Normalised(raw)
        if learn:
            self.mean_diagonal_ = float((raw.diag / len(raw)).sum()) or 1.0
        return Summed((raw,), (1 / self._learned("mean_diagonal_", "normalize='mean'"),))


class Site(NamedTuple):
    """One occurrence of a feature in a sample, and the characters, tokens or nodes that it covers."""

    id: int
    name: str
    positions: Sequence[int]


class FeatureKernel(StructuredKernel):
    """A kernel whose raw value is a match of sparse features, which ``FeatureMap`` and ``explain`` can show."""

    @abstractmethod
    def _features(self, X: Samples, learn: bool) -> Features:
        """The raw features, before normalisation."""

    @abstractmethod
    def _sites(self, sample: Any) -> Iterator[Site]:
        """Every occurrence that ``_features`` counts in one sample."""

    def _raw(self, X: Samples, learn: bool) -> Encoding:
        return self._features(X, learn)
