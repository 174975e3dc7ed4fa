"""Grams too large for memory or for one machine."""

import copy
import os
from pathlib import Path
from typing import Any

import numpy as np

from structkern.arrays import Array, Samples
from structkern.engine.cluster import Source, is_partitioned, lazy_matrix, load_dask
from structkern.engine.disk import Tiling, check_destination, in_memory, on_disk
from structkern.engine.memory import check_available
from structkern.errors import InputError
from structkern.kernels.base import KERNEL, Kernel
from structkern.parameters import NONE, Rule, instance, integer, list_of, one_of
from structkern.samples.collection import as_collection, count, take

_OUT = NONE | instance(str | os.PathLike, "the path of a .npy file")
_DTYPE = Rule(
    '"float64" or "float32"',
    lambda v: isinstance(v, str | type | np.dtype) and any(np.dtype(name) == v for name in ("float64", "float32")),
)
_SIZE = integer(1) | Rule("-1 for a whole axis", lambda v: isinstance(v, int) and v == -1)
_CHUNKS = one_of("auto", None) | _SIZE | list_of(_SIZE | list_of(integer(1)))
#: Automatic chunks cut each axis in this many parts, within limits on their size: a block is at most 32 MB.
_PARTS, _SMALLEST, _LARGEST = 8, 64, 2000


def gram(
    kernel: Kernel, X: Samples, Y: Samples = None, *, out: str | os.PathLike[str] | None = None, dtype: Any = "float64"
) -> Array:
    """The matrix ``kernel(X, Y)``, in memory or streamed to a file within the memory budget.

    A file grows as ``OUT.partial`` and takes its name when whole. After an interruption, the same call
    resumes it and gives the same bytes; a call with another kernel or other data is refused.

    Args:
        kernel: A kernel, fitted if it learns.
        X: The samples of the rows.
        Y: The samples of the columns. Without them, half of the symmetric Gram of ``X`` is computed.
        out: The path of a ``.npy`` file to write or replace.
        dtype: ``"float64"``, or ``"float32"``, to which the values are rounded.

    Returns:
        An array; with ``out``, a read-only memory map of the file.

    >>> from structkern import Spectrum
    >>> gram(Spectrum(2, normalize=False), ["banana", "ananas"], dtype="float32")
    array([[9., 8.],
           [8., 9.]], dtype=float32)
    """
    KERNEL.check("kernel", kernel)
    _OUT.check("out", out)
    _DTYPE.check("dtype", dtype)
    dtype, symmetric = np.dtype(dtype), Y is None or Y is X
    X = as_collection(X)
    Y = X if symmetric else as_collection(Y)
    if out is None:
        check_available(count(X), count(Y), dtype.itemsize)
    path = None if out is None else check_destination(Path(out))
    queries = kernel._encode(X)
    kernel._check_columns(X, Y)
    tiling = Tiling.local(queries, queries if symmetric else kernel._encode(Y))
    if path is None:
        return in_memory(tiling, dtype)
    with on_disk(tiling, dtype, path) as file:
        file.finish(path)
    return np.load(path, mmap_mode="r")


def lazy_gram(kernel: Kernel, X: Samples, Y: Samples = None, *, chunks: Any = "auto") -> Any:
    """The matrix ``kernel(X, Y)`` as a Dask array, whose blocks are computed when and where Dask needs them.

    Args:
        kernel: A kernel, fitted if it learns.
        X: The samples of the rows: any collection, or a Dask Series, DataFrame or array, whose partitions
            are counted at once.
        Y: The samples of the columns. Without them, half of the symmetric Gram of ``X`` is computed.
        chunks: The samples along the side of a block: one number, or one for the rows and one for the columns.

    >>> from structkern import Spectrum
    >>> lazy_gram(Spectrum(2, normalize=False), ["banana", "ananas"], chunks=1).sum(axis=1).compute()
    array([17., 17.])
    """
    KERNEL.check("kernel", kernel)
    _CHUNKS.check("chunks", chunks)
    kernel._check_parameters()
    queries = Source(X)
    training = queries if Y is None or Y is X else Source(Y)
    if kernel._learns and not is_partitioned(X):
        kernel._encode(take(queries.samples, slice(0, 1)))  # An unfitted kernel fails here, not on a worker.
    shape = len(queries), len(training)
    if chunks is None or isinstance(chunks, str):
        chunks = tuple(min(max(-(-n // _PARTS), _SMALLEST), _LARGEST) for n in shape)
    try:
        chunks = load_dask("dask.array.core").normalize_chunks(chunks, shape)
    except ValueError:
        raise InputError(f"chunks={chunks!r} does not fit a Gram of shape {shape}. Give a size or two.") from None
    return lazy_matrix(_snapshot(kernel)._encode, queries, training, chunks)


def _snapshot(kernel: Kernel) -> Kernel:
    """A copy that later changes do not reach, without the training samples, which only ``transform`` needs."""
    light = copy.copy(kernel)
    for name in "basis_", "_basis":
        light.__dict__.pop(name, None)
    return copy.deepcopy(light)
