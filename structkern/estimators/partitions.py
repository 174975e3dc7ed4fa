"""Prediction on Dask collections: lazy, and partition by partition."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np
from sklearn.utils.validation import check_is_fitted

from structkern.arrays import Samples
from structkern.engine.cluster import as_task, is_partitioned, send_once
from structkern.errors import InputError, SampleError
from structkern.samples.collection import count, take

Method = TypeVar("Method", bound=Callable[..., Any])


def by_partition(method: Method) -> Method:
    """Lets a method that returns a row for each sample, or a tuple of such arrays, take a Dask collection.

    Each array then comes as a lazy Series or, if it has columns, a DataFrame, with the index of the samples.
    """

    @wraps(method)
    def dispatch(self: Any, X: Samples, *args: Any, **options: Any) -> Any:
        if not is_partitioned(X):
            return method(self, X, *args, **options)
        check_is_fitted(self)
        # The copy keeps this fit, should the model be fitted again before the result is computed.
        return _lazily(_Prediction(copy.copy(self), method.__name__, args, options), X)

    return cast(Method, dispatch)


@dataclass(frozen=True)
class _Prediction:
    model: Any
    method: str
    args: tuple[Any, ...]
    options: dict[str, Any]

    def of(self, X: Samples) -> Any:
        return getattr(self.model, self.method)(X, *self.args, **self.options)


def _lazily(prediction: _Prediction, X: Samples) -> Any:
    X = X if hasattr(X, "map_partitions") else X.to_dask_dataframe()
    # Dask must know the columns and their types before it computes, and one prediction shows them.
    example = prediction.of(_one_sample(prediction.model, X))
    empty = _side_by_side(example).iloc[:0].set_axis(X._meta.index)
    table = X.map_partitions(_predict_partition, send_once(prediction), send_once(empty), meta=empty)
    results, used = [], 0
    for array in _as_tuple(example):
        own = range(used, used := used + array.size)
        renumbered = {column: number for number, column in enumerate(own)}
        results.append(table[own[0]].rename(None) if array.ndim == 1 else table[list(own)].rename(columns=renumbered))
    return tuple(results) if isinstance(example, tuple) else results[0]


def _one_sample(model: Any, X: Samples) -> Samples:
    """A training sample, which leaves ``X`` unread; the first of ``X`` if the model keeps none."""
    basis = getattr(getattr(model, "best_estimator_", model), "basis_", None)
    if basis is not None and count(basis):
        return take(basis, slice(0, 1))
    for partition in X.partitions:
        if len(first := partition.map_partitions(lambda part: part.iloc[:1]).compute()):
            return first
    raise InputError("The Dask collection holds no samples.")


def _predict_partition(part: Any, prediction: _Prediction, empty: Any, partition_info: Any = None) -> Any:
    if len(part) == 0:
        return empty
    try:
        with as_task():
            return _side_by_side(prediction.of(part)).set_axis(part.index)
    except SampleError as error:
        place = f"of partition {partition_info['number']} (index {part.index[error.position]})"
        raise SampleError(error.position, f"{place} {error.reason}") from None


def _as_tuple(result: Any) -> tuple[Any, ...]:
    return result if isinstance(result, tuple) else (result,)


def _side_by_side(result: Any) -> Any:
    """One DataFrame with the columns of every array, so that a partition is predicted once for all of them."""
    import pandas as pd

    return pd.DataFrame(dict(enumerate(column for array in _as_tuple(result) for column in np.atleast_2d(array.T))))
