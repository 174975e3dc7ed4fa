"""Rows of numbers as one float64 matrix."""

import numpy as np
import scipy.sparse
from sklearn.utils import check_array

from structkern.arrays import Floats, Samples
from structkern.errors import InputError, SampleError
from structkern.samples.collection import as_collection, as_list


def as_rows(X: Samples) -> Samples:
    """A Series or object array whose items are rows, as a list that NumPy can stack."""
    X = as_collection(X)
    boxed = isinstance(X, list) or (isinstance(X, np.ndarray) and X.ndim == 1 and X.dtype == object)
    return as_list(X) if boxed else X


def pack_vectors(X: Samples) -> Floats:
    """A private copy, so that a fitted model does not change when the caller's array does."""
    X = as_rows(X)
    if scipy.sparse.issparse(X):
        raise InputError("Vector kernels read dense rows, not sparse ones; pass X.toarray().")
    points = check_array(X, dtype=np.float64, order="C", copy=True, ensure_all_finite=False, ensure_min_samples=0)
    check_finite(points)
    return points


def check_finite(matrix: Floats) -> None:
    # The extremes hold any NaN or infinity, and finding them allocates nothing.
    if matrix.size and not np.isfinite([matrix.min(), matrix.max()]).all():
        row, column = np.argwhere(~np.isfinite(matrix))[0]
        value = "NaN" if np.isnan(matrix[row, column]) else "infinity"
        raise SampleError(row, f"holds {value} in column {column}. Remove the row or fill the value in.")


def check_same_width(queries: np.ndarray, training: np.ndarray) -> None:
    if queries.shape[1] != training.shape[1]:
        raise InputError(
            f"X has {queries.shape[1]} columns, but the samples that it is compared with have {training.shape[1]}."
        )
