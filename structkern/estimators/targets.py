"""Checks on targets and sample weights."""

import math
from numbers import Real
from typing import Any

import numpy as np
from sklearn.utils import check_array
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from structkern.arrays import Array, Floats, Ints
from structkern.errors import InputError
from structkern.samples.collection import is_missing


def _is_unusable(value: Any) -> bool:
    return is_missing(value) or (isinstance(value, float) and math.isinf(value))


def _present(y: Any, n: int, name: str) -> Array:
    if y is None:
        raise InputError("This estimator requires y to be passed, but the target y is None.")
    # NumPy would turn a NaN among strings into the class "nan".
    values = np.asarray(y, dtype=object if isinstance(y, list | tuple) else None)
    if values.ndim == 0 or len(values) != n:
        given = len(values) if values.ndim else 1
        raise InputError(f"X and {name} have inconsistent numbers of samples: {n} and {given}.")
    if values.dtype.kind in "Of":
        bad = ~np.isfinite(values) if values.dtype.kind == "f" else np.vectorize(_is_unusable, otypes=[bool])(values)
        if bad.any():
            raise InputError(
                f"{name} holds NaN, infinity or a missing value at position {np.argwhere(bad)[0, 0]}. "
                "Remove that sample or fill the value in."
            )
    if values.dtype == object and values.ndim == 1:
        is_text = [isinstance(value, str) for value in values]
        if any(is_text) and not all(is_text):
            odd = is_text.index(not is_text[0])
            raise InputError(f"{name} mixes text and numbers: {values[0]!r}, and {values[odd]!r} at position {odd}.")
        if all(isinstance(value, Real | np.bool_) for value in values):
            return np.asarray(values.tolist())
    return np.asarray(y)


def numeric_targets(y: Any, n: int) -> Floats:
    """Of shape (n,) or (n, targets), as given."""
    return check_array(_present(y, n, "y"), dtype=np.float64, ensure_2d=False, copy=True, input_name="y")


def class_targets(y: Any, n: int) -> tuple[Array, Ints]:
    """The sorted classes, and each sample's place among them."""
    labels = column_or_1d(_present(y, n, "y"), warn=True)
    check_classification_targets(labels)
    classes, codes = np.unique(labels, return_inverse=True)
    if len(classes) < 2:
        raise InputError(f"y has only one class, {classes.tolist()[0]!r}; a classifier needs at least two.")
    return classes, codes


def sample_weights(sample_weight: Any, n: int) -> Floats:
    if sample_weight is None or np.isscalar(sample_weight):
        sample_weight = np.full(n, 1.0 if sample_weight is None else sample_weight)
    weights = check_array(_present(sample_weight, n, "sample_weight"), dtype=np.float64, ensure_2d=False, copy=True)
    if weights.ndim != 1:
        raise InputError(f"sample_weight must have shape ({n},); got {weights.shape}.")
    if weights.min() < 0:
        raise InputError(f"sample_weight is negative at position {weights.argmin()}; weights must be at least 0.")
    if not weights.any():
        raise InputError("All sample weights are zero; at least one must be positive.")
    return weights
