"""What kind of data a collection holds, for when no kernel says so."""

from numbers import Number
from typing import Any

import numpy as np
import scipy.sparse

from structkern.arrays import Samples
from structkern.samples.collection import (
    Collection,
    as_collection,
    as_list,
    is_frame,
    is_molecule,
    is_networkx,
)


def kind_of(X: Samples) -> str:
    """One of the kinds that a ``Dataset`` has. A plain ``str`` is text."""
    X = as_collection(X)
    if isinstance(X, Collection):
        return X.kind
    if is_frame(X):
        return "vector" if all(dtype.kind in "biufc" for dtype in X.dtypes) else "table"
    if scipy.sparse.issparse(X) or len(X) == 0:
        return "vector"
    samples = as_list(X[:20])
    kinds = set(map(_kind_of_sample, samples))
    if len({len(sample) for sample in samples if isinstance(sample, list | tuple)}) > 1:
        kinds.add("text")  # lists of numbers that differ in length are tokens
    return next((kind for kind in ("graph", "molecule", "text") if kind in kinds), "vector")


def _kind_of_sample(sample: Any) -> str:
    if is_molecule(sample):
        return "molecule"
    if is_networkx(sample) or getattr(sample, "ndim", 0) == 2:
        return "graph"
    if isinstance(sample, str | bytes):
        return "text"
    if isinstance(sample, list | tuple | np.ndarray) and len(sample):
        if isinstance(sample[0], list):
            return "graph"
        return "vector" if any(isinstance(cell, Number | np.bool_) for cell in sample) else "text"
    return "vector"


def column_kinds(frame: Any) -> dict[Any, str]:
    """The kind of each column of a DataFrame, or "category". A dataset states them in ``attrs["kinds"]``."""
    stated = frame.attrs.get("kinds", {})
    return {name: stated.get(name) or _kind_of_column(frame[name]) for name in frame.columns}


def _kind_of_column(column: Any) -> str:
    if column.dtype.kind in "biuf":
        return "vector"
    kind = kind_of(column)
    repeats = kind == "text" and isinstance(column.iloc[0], str) and column.nunique() <= min(100, len(column) / 2)
    return "category" if repeats or kind == "vector" or column.dtype == "category" else kind


def is_dna(X: Samples) -> bool:
    """Whether sequences are written in nucleotides, allowing for a few ambiguity codes."""
    letters = "".join(as_list(X)[:200]).upper()
    return sum(map(letters.count, "ACGTN")) >= 0.9 * len(letters)
