"""From encodings to numbers, one tile at a time: whole matrices, products with vectors, and row blocks.

The shape of the tiles depends on the data alone, so results do not change with the number of threads.
"""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from structkern.arrays import Floats
from structkern.engine.config import get_config
from structkern.engine.encoding import Encoding, Pairing
from structkern.engine.jit import compiled
from structkern.engine.memory import check_available
from structkern.engine.threads import check_cancelled, run_tasks, spans

Result = TypeVar("Result")

#: Entries in a tile that stays in a core's cache, and nanoseconds in one that keeps all threads busy.
_TILE_ENTRIES = 2**18
_TILE_TIME = 2e7


def _tile_shape(pairing: Pairing, n_columns: int) -> tuple[int, int]:
    width = max(1, min(n_columns, 512 if pairing.square else 2**15))
    height = max(16, min(_TILE_ENTRIES // width, 256 if width > 64 else 4096))
    affordable = int(_TILE_TIME / max(pairing.cost, 1e-3))
    return max(1, min(height, affordable // width)), min(width, max(256, affordable))


def layout(pairing: Pairing, n: int, m: int, symmetric: bool) -> list[tuple[slice, slice]]:
    """The rows and columns of each tile of an n × m Gram; if it is symmetric, of its lower triangle."""
    height, width = _tile_shape(pairing, m)
    height = min(height, max(48, n // 10))  # so that a small Gram is also shared evenly
    tasks = []
    for rows in spans(n, height):
        parts = spans(rows.stop if symmetric else m, width)
        # The square on the diagonal must belong to one task, or a mirrored entry could be overwritten.
        while symmetric and parts[-1].start > rows.start:
            parts[-2:] = [slice(parts[-2].start, rows.stop)]
        tasks += [(rows, columns) for columns in parts]
    return tasks


def tile(pairing: Pairing, rows: slice, columns: slice) -> Floats:
    check_cancelled()
    values = np.empty((rows.stop - rows.start, columns.stop - columns.start))
    pairing.fill(rows, columns, values)
    return values


@compiled
def _mirror(values: Floats, top: int, left: int, out: Floats) -> None:
    """Copy the entries of a tile that lie below the diagonal to their places above it."""
    for j in range(values.shape[1]):
        row = out[left + j, top : top + len(values)]
        for i in range(max(0, left + j + 1 - top), len(values)):
            row[np.uint64(i)] = values[np.uint64(i), j]


def matrix(queries: Encoding, training: Encoding | None = None) -> Floats:
    """The whole Gram. Without ``training``, half is computed and the result is bitwise symmetric."""
    symmetric = training is None
    training = queries if training is None else training
    n, m = len(queries), len(training)
    check_available(n, m)
    out = np.empty((n, m))
    if out.size == 0:
        return out
    pairing = queries.against(training)

    def place(task: tuple[slice, slice]) -> None:
        rows, columns = task
        out[rows, columns] = values = tile(pairing, rows, columns)
        if symmetric:
            _mirror(values, rows.start, columns.start, out)

    # The widest strips go first, so that the threads finish together.
    run_tasks(place, layout(pairing, n, m, symmetric)[::-1], cost=out.size * pairing.cost, label="Gram")
    if symmetric:
        np.fill_diagonal(out, queries.diag)
    return out


def matvec(queries: Encoding, training: Encoding, coefficients: Floats) -> Floats:
    """``matrix(queries, training) @ coefficients``, holding one tile for each thread."""
    out = np.zeros((len(queries), *coefficients.shape[1:]))
    if len(queries) == 0 or len(training) == 0:
        return out
    pairing = queries.against(training)
    height, width = _tile_shape(pairing, len(training))

    def accumulate(rows: slice) -> None:
        for columns in spans(len(training), width):
            out[rows] += tile(pairing, rows, columns) @ coefficients[columns]

    cost = len(queries) * (len(training) * pairing.cost + 0.1 * coefficients.size)
    run_tasks(accumulate, spans(len(queries), height), cost=cost, label="Kernel products")
    return out


def map_rows(queries: Encoding, training: Encoding, function: Callable[[slice, Floats], Result]) -> list[Result]:
    """``function(rows, block)`` for each block of whole rows, in order. It may overwrite its block."""
    if len(queries) == 0:
        return []
    m = len(training)
    pairing = queries.against(training)
    height, width = _tile_shape(pairing, m)
    config = get_config()
    height = max(1, min(height, min(2**24, config.memory // (4 * config.n_threads)) // (8 * max(m, 1))))

    def visit(rows: slice) -> Result:
        tiles = [tile(pairing, rows, columns) for columns in spans(m, width) or [slice(0, 0)]]
        return function(rows, tiles[0] if len(tiles) == 1 else np.hstack(tiles))

    return run_tasks(visit, spans(len(queries), height), cost=len(queries) * m * (pairing.cost + 2), label="Rows")


def diagonal(pairing: Pairing, n: int) -> Floats:
    """The diagonal of an encoding paired with itself, for kernels that have no shorter way to it."""
    out = np.empty(n)

    def fill(batch: slice) -> None:
        for i in range(batch.start, batch.stop):
            check_cancelled()
            pairing.fill(slice(i, i + 1), slice(i, i + 1), out[i : i + 1].reshape(1, 1))

    size = max(1, int(_TILE_TIME / 4 / (pairing.cost + 1e4)))
    run_tasks(fill, spans(n, size), cost=n * pairing.cost, label="Norms")
    return out
