"""What all kernels share: calling, fitting, and the operators that combine them."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.exceptions import NotFittedError

from structkern.arrays import Floats, Samples
from structkern.caching import cached_property
from structkern.engine import tiles
from structkern.engine.encoding import Encoding, check_no_overflow
from structkern.engine.memory import check_available
from structkern.errors import InputError
from structkern.parameters import Checked, forget_fit, instance
from structkern.samples.collection import as_collection, count, is_frame, take


class Kernel(Checked, TransformerMixin, BaseEstimator, ABC):
    """A similarity between two samples, and a scikit-learn transformer from samples to Gram rows.

    Kernels combine into kernels: ``a + b``, ``a * b``, ``0.3 * a``, ``a ** 2`` and ``a.on("column")``.
    """

    # NumPy's scalars then leave ``np.float64(2) * kernel`` to us.
    __array_ufunc__ = None

    @abstractmethod
    def _build(self, X: Samples, learn: bool) -> Encoding:
        """Encode samples. With ``learn``, first set any learned parameters from them."""

    @property
    @abstractmethod
    def _kind(self) -> str:
        """What it reads: "string", "graph", "tree", "vector", "category" or "table"."""

    @property
    def _children(self) -> list["Kernel"]:
        """The kernels among its parameters."""
        return []

    @property
    def _learns(self) -> bool:
        """Whether its values depend on the training set."""
        return any(child._learns for child in self._children)

    def _check_definite(self, user: str) -> None:
        """Refuse to serve ``user`` if this is not positive definite."""
        for child in self._children:
            child._check_definite(user)

    def _fitted_children(self, learn: bool = False) -> list["Kernel"]:
        """Learning works on clones, which leaves the caller's kernels as they were."""
        if learn:
            self.children_ = [clone(child) for child in self._children]
        return getattr(self, "children_", self._children)

    def _learned(self, attribute: str, setting: str) -> Any:
        if not hasattr(self, attribute):
            raise NotFittedError(
                f"{type(self).__name__} with {setting} learns from training samples: call fit(X) first."
            )
        return getattr(self, attribute)

    def _encode(self, X: Samples, learn: bool = False) -> Encoding:
        """``_build`` with its checks: the way in for the rest of the package."""
        self._check_parameters()
        X = as_collection(X)
        if learn:
            if count(X) == 0:
                raise InputError("Cannot fit on 0 samples.")
            forget_fit(self)
        encoding = self._build(X, learn)
        check_no_overflow(encoding)
        return encoding

    def _check_columns(self, X: Samples, Y: Samples) -> None:
        """Rows are compared place by place, so two tables must have the same columns in the same order."""
        if self._kind in ("vector", "category") and is_frame(X) and is_frame(Y) and not X.columns.equals(Y.columns):
            raise InputError(f"X has the columns {list(X.columns)}, but must have {list(Y.columns)}, in that order.")

    def __call__(self, X: Samples, Y: Samples = None) -> Floats:
        """The Gram, of shape ``(len(X), len(Y))``. Without ``Y``, that of ``X`` with itself, bitwise symmetric."""
        symmetric = Y is None or Y is X
        X = as_collection(X)
        Y = X if symmetric else as_collection(Y)
        check_available(count(X), count(Y))
        queries = self._encode(X)
        self._check_columns(X, Y)
        return tiles.matrix(queries, None if symmetric else self._encode(Y))

    def diag(self, X: Samples) -> Floats:
        """k(x, x) for each sample."""
        return self._encode(X).diag.copy()

    def fit(self, X: Samples, y: Any = None) -> Self:
        """Learn any learned parameters, and keep ``X`` as the columns of ``transform``."""
        X = as_collection(X)
        self._basis = self._encode(X, learn=True)
        self.basis_ = take(X, np.arange(count(X)))
        return self

    @cached_property
    def _basis(self) -> Encoding:
        return self._encode(self.basis_)

    def transform(self, X: Samples) -> Floats:
        """The Gram of ``X`` against the samples given to ``fit``."""
        if not hasattr(self, "basis_"):
            raise NotFittedError(f"This {type(self).__name__} has no training samples yet: call fit(X) first.")
        self._check_columns(X, self.basis_)
        return tiles.matrix(self._encode(X), self._basis)

    def fit_transform(self, X: Samples, y: Any = None) -> Floats:
        """``fit(X)``, then the symmetric Gram of ``X``."""
        X = as_collection(X)
        check_available(count(X), count(X))
        return tiles.matrix(self.fit(X)._basis)

    def set_params(self, **params: Any) -> Self:
        """Set parameters, and forget any fit, which was made with the old ones."""
        if params:
            forget_fit(self)
        return super().set_params(**params)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = self._kind not in ("vector", "category")
        tags.input_tags.two_d_array = not tags.input_tags.string
        return tags

    # The operators import their results when they run, as those classes extend this one.

    def on(self, columns: str | int | Sequence[str | int]) -> "Kernel":
        """This kernel on one column of a DataFrame, or on a list of columns."""
        from structkern.kernels.columns import OnColumns

        return OnColumns(self, columns=columns)

    def __add__(self, other: Any) -> "Kernel":
        from structkern.kernels.composition import Sum

        if isinstance(other, int) and other == 0:  # the start of the built-in sum
            return self
        return Sum._of([(self, 1.0), (other, 1.0)]) if isinstance(other, Kernel) else NotImplemented

    def __mul__(self, other: Any) -> "Kernel":
        from structkern.kernels.composition import Product, Sum

        if isinstance(other, Real):
            return Sum._of([(self, other)])
        return Product._of([(self, 1), (other, 1)]) if isinstance(other, Kernel) else NotImplemented

    def __pow__(self, power: int) -> "Kernel":
        from structkern.kernels.composition import Product

        return Product._of([(self, power)])

    __radd__ = __add__
    __rmul__ = __mul__


KERNEL = instance(Kernel, "a kernel")
