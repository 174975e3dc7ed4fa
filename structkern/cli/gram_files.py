"""The files of ``structkern gram``: its queries, and its output, computed here or on a cluster."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np

from structkern.arrays import Array
from structkern.cli.console import note
from structkern.cli.files import read
from structkern.engine.cluster import load_dask, remote_tiling
from structkern.engine.config import config_context
from structkern.engine.disk import Tiling, check_destination, on_disk
from structkern.engine.encoding import Encoding
from structkern.errors import InputError
from structkern.io.atomic import replacing
from structkern.io.dataset import Dataset, Layout, Reading
from structkern.io.gram_text import number_classes, write_csv, write_libsvm

#: LIBSVM's files have no suffix of their own, but these would promise something else.
_OTHER_FORMATS = (".npz", ".tsv", ".xlsx", ".parquet", ".json", ".h5", ".hdf5", ".mat", ".pkl", ".gz", ".zip", ".html")
_CONNECT_SECONDS = 10


def format_of(output: Path) -> str:
    suffix = output.suffix.lower()
    if suffix in _OTHER_FORMATS:
        raise InputError(f"A Gram cannot be written as {suffix}. Name the file .npy, .csv or .libsvm.")
    return {".npy": "NumPy", ".csv": "CSV"}.get(suffix, "LIBSVM")


def read_queries(
    path: Path, x: list[str] | None, y: str | None, kind: str | None, encoding: str | None, like: Layout, labelled: bool
) -> Reading:
    """Samples to compare with the training data. They need no targets, even where the format has a place for them."""
    if labelled:
        try:
            return read(path, x, y, kind, encoding, like=like)
        except InputError as error:
            note(f"Reading without targets, after this: {error}")
    return read(path, x, None, kind, encoding, like=like, target=False)


def libsvm_labels(queries: Dataset, training: Dataset) -> Array:
    """The number that opens each line."""
    if queries.y is None:
        note("The data has no target, so every label is 0.")
        return np.zeros(len(queries))
    if queries.y.dtype.kind in "biuf":
        return queries.y
    known = queries.y if training.y is None else training.y
    if known.dtype.kind in "biuf":
        raise InputError(
            "The training targets are numbers, but those of the data are not. Correct them, or remove their column."
        )
    numbers = number_classes(queries.y, known)
    note(f"The labels are {', '.join(f'{number} for {name!r}' for name, number in numbers.items())}.")
    return np.array([numbers[str(label)] for label in queries.y])


def write_gram(rows: Encoding, columns: Encoding, output: Path, labels: Array | None, scheduler: str | None) -> None:
    """Text is converted from the partial file of a ``.npy``, so that it too keeps to the budget and resumes."""
    path = check_destination(output)
    with _tiling(rows, columns, scheduler) as tiling, on_disk(tiling, np.dtype(np.float64), path) as matrix:
        if format_of(output) == "NumPy":
            matrix.finish(path)
            return
        with replacing(path) as file:
            if labels is None:
                write_csv(matrix, file)
            else:
                write_libsvm(matrix, file, labels)
        matrix.discard()


@contextmanager
def _tiling(rows: Encoding, columns: Encoding, scheduler: str | None) -> Iterator[Tiling]:
    if scheduler is None:
        yield Tiling.local(rows, columns)
        return
    distributed = load_dask("distributed")
    try:
        client = distributed.Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot reach a Dask scheduler at {scheduler!r}: {error}. "
            "Give the address that `dask scheduler` prints, such as tcp://127.0.0.1:8786."
        ) from None
    with ExitStack() as stack:
        # Dask logs a traceback for a lost connection, which is reported below in one line.
        logging.disable(logging.ERROR)
        stack.callback(logging.disable, logging.NOTSET)
        stack.enter_context(client)
        if not client.nthreads():
            note(f"Waiting for a worker. Start one with: dask worker {client.scheduler.address}")
            client.wait_for_workers(1)
        # Two tiles in flight for each of the cluster's threads keep it busy while results travel.
        with config_context(n_threads=2 * sum(client.nthreads().values())):
            try:
                yield remote_tiling(client, rows, columns)
            except (distributed.KilledWorker, distributed.client.FutureCancelledError) as error:
                raise OSError(f"The cluster failed; the same command will resume the work. {error}") from None
