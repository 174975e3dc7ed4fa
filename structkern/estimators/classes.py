"""What classifiers share: the weights of classes, and the reading of decision values."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.utils.class_weight import compute_class_weight

from structkern.arrays import Array, Floats, Ints
from structkern.errors import InputError
from structkern.parameters import NONE, instance, one_of

CLASS_WEIGHT = NONE | one_of("balanced") | instance(Mapping, "a dict from classes to weights")


def class_factors(class_weight: Any, classes: Array, totals: Array) -> Floats:
    """The factor on the weights of each class's samples. ``totals`` is the sample weight in each class."""
    if isinstance(class_weight, str):
        factors = np.divide(totals[totals > 0].mean(), totals, out=np.ones(len(classes)), where=totals > 0)
    else:
        factors = compute_class_weight(None if class_weight is None else dict(class_weight), classes=classes, y=classes)
    if not (np.isfinite(factors).all() and factors.min() >= 0 and (factors * totals).any()):
        raise InputError(f"class_weight must be finite, at least 0, and leave some weight; got {class_weight!r}.")
    return factors


def squeezed(columns: Floats) -> Floats:
    return columns[:, 0] if columns.shape[1] == 1 else columns


def winners(scores: Floats) -> Ints:
    """The class that each row of decision values picks. One column is the score of the second of two."""
    return (scores[:, 0] > 0).astype(np.int64) if scores.shape[1] == 1 else scores.argmax(axis=1)
