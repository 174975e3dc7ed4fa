"""Rows of categories as a matrix of label ids."""

import numpy as np

from structkern.arrays import Ids, Samples
from structkern.errors import InputError, SampleError
from structkern.samples.collection import as_collection, is_missing
from structkern.samples.labels import is_hashable, label_ids


def pack_categories(X: Samples) -> Ids:
    """A flat collection is one column."""
    cells = np.asarray(as_collection(X), dtype=object)
    cells = cells[:, None] if cells.ndim == 1 else cells
    if cells.ndim != 2:
        raise InputError(f"Expected one row of categories for each sample, but got shape {cells.shape}.")
    flat = cells.ravel().tolist()
    for place, cell in enumerate(flat):
        if is_missing(cell) or not is_hashable(cell):
            row, column = divmod(place, cells.shape[1])
            raise SampleError(row, f"holds {cell!r} in column {column}; give each cell a category, such as 'unknown'.")
    return label_ids(flat).reshape(cells.shape)
