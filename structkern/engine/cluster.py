"""A Gram on Dask: each chunk of samples is encoded once, and each pair of chunks is one task.

Nothing here imports Dask until it is needed. Every task can be run again from the graph alone, so a lost
worker costs only time.
"""

import math
import uuid
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from itertools import accumulate, pairwise, product
from typing import Any

import numpy as np

from structkern.arrays import Floats, Samples
from structkern.engine import tiles
from structkern.engine.config import config_context
from structkern.engine.disk import Tiling, lower_squares
from structkern.engine.encoding import Encoding
from structkern.engine.threads import spans
from structkern.errors import SampleError
from structkern.extras import require
from structkern.samples.collection import as_collection, count, take

#: Nanoseconds in a task long enough that sending it and its result costs little in comparison.
_TASK_TIME = 5e8


def load_dask(module: str = "dask") -> Any:
    return require(module, extra="distributed", purpose="Work on Dask")


def is_partitioned(X: Samples) -> bool:
    """Whether ``X`` is a Dask Series, DataFrame or array."""
    return hasattr(type(X), "to_delayed") and hasattr(type(X), "ndim")


def as_task() -> AbstractContextManager[None]:
    """The settings inside a Dask task. A worker runs a task on each of its threads, so a task keeps to one."""
    return config_context(n_threads=1, progress=False)


def send_once(value: Any) -> Any:
    """``value`` as one node of the task graph, which Dask neither looks inside nor copies for each task."""
    return load_dask().delayed(value, traverse=False, pure=False)


class Source:
    """Samples, here or in the partitions of a Dask collection, from which any run can be cut lazily."""

    def __init__(self, X: Samples) -> None:
        self.samples = X if is_partitioned(X) else as_collection(X)
        self.partitions: list[Any] = []
        if is_partitioned(X) and hasattr(X, "rechunk"):
            self.partitions = list(X.rechunk(dict.fromkeys(range(1, X.ndim), -1)).to_delayed().flat)
        elif is_partitioned(X):
            self.partitions = X.to_delayed()
        dask = load_dask()
        lengths = dask.compute(*map(dask.delayed(len), self.partitions)) if self.partitions else [count(self.samples)]
        self.starts = [0, *accumulate(lengths)]

    def __len__(self) -> int:
        return self.starts[-1]

    def cut(self, start: int, stop: int) -> Any:
        if not self.partitions:
            return send_once(take(self.samples, slice(start, stop)))
        overlaps = [
            (partition, slice(max(start - first, 0), stop - first))
            for partition, (first, last) in zip(self.partitions, pairwise(self.starts), strict=True)
            if max(start, first) < min(stop, last)
        ]
        return load_dask().delayed(_join)(*zip(*overlaps, strict=True))


def _join(partitions: Sequence[Any], runs: Sequence[slice]) -> Samples:
    import pandas as pd

    pieces = [take(partition, run) for partition, run in zip(partitions, runs, strict=True)]
    return np.concatenate(pieces) if isinstance(pieces[0], np.ndarray) else pd.concat(pieces)


def lazy_matrix(encode: Callable[[Samples], Encoding], queries: Source, training: Source, chunks: Any) -> Any:
    """The Gram as a Dask array, with ``chunks`` spelled out for both axes. It is symmetric if the sources are one."""
    dask, array = load_dask(), load_dask("dask.array")
    if len(queries) == 0 or len(training) == 0:
        return array.empty((len(queries), len(training)), chunks=chunks)
    symmetric, encoder = training is queries, send_once(encode)

    def encoded(source: Source, sizes: Sequence[int]) -> list[Any]:
        runs = pairwise([0, *accumulate(sizes)])
        return [dask.delayed(_encode)(encoder, source.cut(start, stop), start) for start, stop in runs]

    rows = encoded(queries, chunks[0])
    columns = rows if symmetric else encoded(training, chunks[1])
    name = f"gram-{uuid.uuid4().hex}"
    layer: dict[Any, Any] = {}
    for (i, ours), (j, theirs) in product(enumerate(rows), enumerate(columns)):
        if not symmetric or j < i:
            layer[name, i, j] = (_block, ours.key, theirs.key)
        else:
            layer[name, i, j] = (_block, ours.key) if i == j else (np.transpose, (name, j, i))
    graph = load_dask("dask.highlevelgraph").HighLevelGraph.from_collections(name, layer, [*rows, *columns])
    computed = array.Array(graph, name, (chunks[0], chunks[0 if symmetric else 1]), meta=np.empty((0, 0)))
    return computed.rechunk(chunks)


def remote_tiling(client: Any, queries: Encoding, training: Encoding) -> Tiling:
    """Tiles that the workers of ``client`` compute, while the threads that ask for them wait."""
    side = int(np.clip(math.sqrt(_TASK_TIME / max(queries.against(training).cost, 1)), 16, 1024))
    row_cuts, column_cuts = spans(len(queries), side), spans(len(training), side)

    def send(encoding: Encoding, cuts: list[slice]) -> list[Any]:
        # Unlike scattered data, the result of a task is rebuilt when its worker dies.
        return client.compute([send_once(encoding.take(cut)) for cut in cuts])

    symmetric = training is queries
    ours = send(queries, row_cuts)
    theirs = ours if symmetric else send(training, column_cuts)

    def compute(rows: slice, columns: slice) -> Floats:
        other = None if symmetric and rows == columns else theirs[columns.start // side]
        return client.submit(_block, ours[rows.start // side], other, pure=False).result()

    places = lower_squares(row_cuts) if symmetric else list(product(row_cuts, column_cuts))
    return Tiling(queries, training, places, compute)


def _encode(encode: Callable[[Samples], Encoding], samples: Samples, start: int) -> Encoding:
    try:
        with as_task():
            return encode(samples)
    except SampleError as error:
        raise SampleError(start + error.position, error.reason) from None


def _block(queries: Encoding, training: Encoding | None = None) -> Floats:
    with as_task():
        return tiles.matrix(queries, training)
