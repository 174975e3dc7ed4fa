"""What all estimators share: from the ``kernel`` argument and samples to encodings, and back to predictions."""

from typing import Any, ClassVar, TypeAlias

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted, validate_data

from structkern.arrays import Floats, Ints, Samples
from structkern.caching import cached_property
from structkern.engine import tiles
from structkern.engine.encoding import Encoding
from structkern.engine.given import Called, Precomputed
from structkern.errors import InputError
from structkern.kernels.base import KERNEL, Kernel
from structkern.kernels.defaults import default_kernel
from structkern.parameters import CALLABLE, NONE, Checked, forget_fit, one_of
from structkern.samples.collection import as_collection, count, is_frame, take
from structkern.samples.vectors import as_rows, check_finite

#: A kernel, ``"precomputed"``, a function of two collections, or ``None`` for one that suits the data.
KernelLike: TypeAlias = Any


class KernelEstimator(Checked, BaseEstimator):
    """A fitted estimator is its parameters and its attributes that end in ``_``; the rest is derived from them.

    Its *basis* is the training samples that predictions need: ``basis_index_`` has their positions among the
    ``n_samples_fit_``, and ``basis_`` the samples themselves (``None`` for a precomputed Gram).
    """

    kernel: KernelLike
    _rules = {"kernel": KERNEL | one_of("precomputed") | CALLABLE | NONE}
    #: Whether the method needs a positive definite kernel.
    _needs_definite: ClassVar[bool] = True

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = isinstance(self.kernel, str)
        tags.input_tags.sparse = callable(self.kernel) and not isinstance(self.kernel, Kernel)
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "basis_index_")

    def _default_kernel(self, X: Samples) -> Kernel:
        return default_kernel(X)

    def _start_fit(self, X: Samples) -> Samples:
        """Check parameters, forget any earlier fit, and set ``kernel_``. Returns ``X`` as a collection."""
        self._check_parameters()
        forget_fit(self)
        X = as_collection(X)
        if count(X) == 0:
            raise InputError("Cannot fit on 0 samples.")
        kernel = self._default_kernel(X) if self.kernel is None else self.kernel
        self.kernel_ = clone(kernel) if isinstance(kernel, Kernel) else kernel
        if isinstance(kernel, Kernel):
            kernel._check_parameters()
            if self._needs_definite:
                kernel._check_definite(type(self).__name__)
        self.n_samples_fit_ = count(X)
        return X

    def _encode(self, X: Samples, learn: bool = False) -> Encoding:
        """The encoding of training samples (with ``learn``, after ``_start_fit``) or of queries."""
        if not learn:
            check_is_fitted(self)
        X = as_collection(X)
        if isinstance(self.kernel_, str):
            return self._encode_precomputed(X, learn)
        if not isinstance(self.kernel_, Kernel):
            if is_frame(X) or getattr(X, "ndim", 1) == 2:
                validate_data(self, X, reset=learn, skip_check_array=True)
            return Called(self.kernel_, X)
        if self.kernel_._kind == "vector":
            X = validate_data(self, as_rows(X), reset=learn, dtype=np.float64, ensure_all_finite=False)
        elif self.kernel_._kind == "category" and is_frame(X):
            validate_data(self, X, reset=learn, skip_check_array=True)
        return self.kernel_._encode(X, learn)

    def _encode_precomputed(self, X: Samples, learn: bool) -> Precomputed:
        n = self.n_samples_fit_
        values = check_array(X, dtype=np.float64, order="C", ensure_all_finite=False)
        check_finite(values)
        if values.shape[1] != n:
            raise InputError(
                f"X has {values.shape[1]} features, but {type(self).__name__} is expecting {n} features as input: a "
                f"precomputed Gram needs shape {(len(values), n)}, with one column for each training sample"
                f"{' (square, for fit)' if learn else ''}; got {values.shape}."
            )
        self.n_features_in_ = n
        return Precomputed(values, np.arange(len(values)))

    def _keep_basis(self, X: Samples, encoding: Encoding, index: Ints | None = None) -> None:
        """End a fit by keeping the training samples at ``index``, by default all of them."""
        self.basis_index_ = np.arange(len(encoding)) if index is None else index
        self.basis_ = None if isinstance(self.kernel_, str) else take(X, self.basis_index_)
        if isinstance(self.kernel_, Kernel):
            self._basis = encoding if index is None else encoding.take(index)
        else:  # the user's own matrix or list is not kept
            self._basis = self._encode_basis()

    @cached_property
    def _basis(self) -> Encoding:
        return self._encode_basis()

    def _encode_basis(self) -> Encoding:
        if isinstance(self.kernel_, Kernel):
            return self.kernel_._encode(self.basis_)
        if isinstance(self.kernel_, str):
            return Precomputed(np.empty((0, 0)), self.basis_index_)
        return Called(self.kernel_, self.basis_)

    def _expand(self, X: Samples, coefficients: Floats) -> Floats:
        """K(X, basis) @ coefficients, a tile at a time."""
        return tiles.matvec(self._encode(X), self._basis, coefficients)
