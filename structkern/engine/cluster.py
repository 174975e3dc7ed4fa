"""Work on Dask. Nothing here imports it until it is needed."""

from contextlib import AbstractContextManager
from typing import Any

from structkern.arrays import Samples
from structkern.engine.config import config_context
from structkern.extras import require


def is_partitioned(X: Samples) -> bool:
    """Whether ``X`` is a Dask Series, DataFrame or array."""
    return hasattr(type(X), "to_delayed") and hasattr(type(X), "ndim")


def as_task() -> AbstractContextManager[None]:
    """The settings inside a Dask task. A worker runs a task on each of its threads, so a task keeps to one."""
    return config_context(n_threads=1, progress=False)


def send_once(value: Any) -> Any:
    """``value`` as one node of the task graph, which Dask neither looks inside nor copies for each task."""
    return require("dask", extra="distributed", purpose="Work on a cluster").delayed(value, traverse=False, pure=False)
