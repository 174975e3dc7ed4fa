"""A kernel applied to some columns of a table."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np

from structkern.arrays import Samples
from structkern.engine.encoding import Encoding
from structkern.errors import InputError, SampleError
from structkern.kernels.base import KERNEL, Kernel
from structkern.parameters import STRING, integer, list_of
from structkern.samples.collection import as_collection, is_frame

_COLUMN = STRING | integer(0)


class OnColumns(Kernel):
    """What ``kernel.on(columns)`` builds.

    Args:
        kernel: The kernel that reads the columns.
        columns: A column of a DataFrame, or a list of them. An integer that names no column is a position.

    >>> import pandas as pd
    >>> from structkern import Gaussian, Spectrum
    >>> frame = pd.DataFrame({"note": ["red", "reed"], "size": [1.0, 1.0]})
    >>> (Spectrum(2).on("note") + Gaussian().on("size"))(frame).round(2)
    array([[2.  , 1.82],
           [1.82, 2.  ]])
    """

    _kind = "table"
    _rules = {"kernel": KERNEL, "columns": _COLUMN | list_of(_COLUMN)}

    def __init__(self, kernel: Kernel, *, columns: str | int | Sequence[str | int]) -> None:
        self.kernel = kernel
        self.columns = columns

    @property
    def _children(self) -> list[Kernel]:
        return [self.kernel]

    @property
    def _names(self) -> list[Any]:
        columns: Any = self.columns
        return [columns] if isinstance(columns, str | Integral) else list(columns)

    def _select(self, X: Samples) -> Samples:
        X = as_collection(X)
        table: Any = X if is_frame(X) else np.asarray(X, dtype=None if isinstance(X, np.ndarray) else object)
        if table.ndim != 2:
            raise InputError(
                f"A kernel on {self.columns!r} needs a DataFrame with that column, not {type(X).__name__}."
            )
        present = list(table.columns) if is_frame(table) else list(range(table.shape[1]))
        positions = []
        for name in self._names:
            if present.count(name) > 1:
                raise InputError(f"The table has several columns named {name!r}; rename all but one.")
            if name not in present and not (isinstance(name, Integral) and int(name) < len(present)):
                raise InputError(f"The table has no column {name!r}; its columns are {present}.")
            positions.append(present.index(name) if name in present else name)
        return table.iloc[:, positions] if is_frame(table) else table[:, positions]

    def _build(self, X: Samples, learn: bool) -> Encoding:
        try:
            return self._fitted_children(learn)[0]._encode(self._select(X), learn)
        except SampleError as error:
            raise SampleError(error.position, f"(in {self.columns!r}) {error.reason}") from None
