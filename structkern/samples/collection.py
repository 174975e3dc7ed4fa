"""Collections of samples: the packed one that datasets hand out, and checks on the user's own."""

from collections.abc import Iterator, Mapping, Sequence, Set
from typing import Any, Self

import numpy as np
import scipy.sparse

from structkern.arrays import Array, Index, Samples
from structkern.errors import InputError, SampleError
from structkern.samples.graph_table import GraphTable


def object_array(items: Sequence[Any]) -> Array:
    """A 1-D array of the items themselves; ``np.asarray`` would look inside them."""
    return np.fromiter(items, dtype=object, count=len(items))


class Collection:
    """Samples that know their kind, and that stay packed when scikit-learn splits them.

    ``items`` are the samples as the user sees them, and ``graphs`` their packed form. Text has only items,
    graphs may have only the packed form, and molecules have both, so that SMILES are parsed once.
    """

    ndim = 1

    def __init__(self, kind: str, items: Any = None, graphs: GraphTable | None = None) -> None:
        self.kind = kind
        self.items: Any = None if items is None else object_array(items)
        self.graphs: Any = graphs

    def __len__(self) -> int:
        return len(self.graphs if self.items is None else self.items)

    @property
    def shape(self) -> tuple[int]:
        return (len(self),)

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, tuple) and len(key) == 2 and key[1] is Ellipsis:
            key = key[0]
        if isinstance(key, int | np.integer):
            return self.graphs.to_networkx(key) if self.items is None else self.items[key]
        return self._take(key if isinstance(key, slice) else np.arange(len(self))[key])

    def _take(self, index: Index) -> Self:
        return type(self)(
            self.kind,
            None if self.items is None else self.items[index],
            None if self.graphs is None else self.graphs.take(index),
        )

    def __iter__(self) -> Iterator[Any]:
        return (self[position] for position in range(len(self)))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return object_array(list(self)).astype(dtype or object)

    def __repr__(self) -> str:
        return f"<{len(self)} {self.kind} samples>"


def is_frame(X: Samples) -> bool:
    return hasattr(X, "iloc") and X.ndim == 2


def is_networkx(sample: object) -> bool:
    return hasattr(sample, "is_multigraph")


def is_molecule(sample: object) -> bool:
    return hasattr(sample, "GetAtomWithIdx")


def is_missing(value: object) -> bool:
    if isinstance(value, float | np.floating):
        return bool(np.isnan(value))
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def as_collection(X: Samples) -> Samples:
    """``X`` in a form that has a length and can be indexed by position."""
    if isinstance(X, Collection | list) or is_frame(X):
        return X
    if scipy.sparse.issparse(X):
        return X.tocsr()
    if isinstance(X, str | bytes) or is_networkx(X) or is_molecule(X):
        raise InputError(
            f"Expected a collection of samples, but got a single {type(X).__name__}. Put it in a list: [sample]."
        )
    if isinstance(X, Mapping | Set) or not (hasattr(X, "__iter__") or hasattr(X, "__array__")):
        raise InputError(f"Expected a list, array or Series of samples, but got {type(X).__name__}.")
    return np.atleast_1d(np.asarray(X)) if hasattr(X, "__array__") else list(X)


def count(X: Samples) -> int:
    X = as_collection(X)
    return len(X) if isinstance(X, list) else X.shape[0]


def take(X: Samples, index: Index) -> Samples:
    """The samples at these positions, in the same kind of container."""
    X = as_collection(X)
    if is_frame(X):
        return X.iloc[index]
    return [X[i] for i in index] if isinstance(X, list) and not isinstance(index, slice) else X[index]


def as_list(X: Samples) -> list[Any]:
    """The samples one by one, none of them missing. A table of one column stands for that column."""
    X = as_collection(X)
    if is_frame(X):
        if X.shape[1] != 1:
            raise InputError(
                f"This kernel reads one column, but got a DataFrame with {list(X.columns)}. "
                'Pass frame["column"], or use kernel.on("column").'
            )
        X = X.iloc[:, 0]
    elif isinstance(X, np.ndarray) and X.shape[1:] == (1,) and X.dtype.kind in "OUS":
        X = X[:, 0]
    samples = list(X)
    if not set(map(type, samples)) <= {str, bytes, list}:
        for position, sample in enumerate(samples):
            if is_missing(sample):
                raise SampleError(position, f"is missing ({sample}). Remove it or fill it in.")
    return samples
