"""A Gram written a tile at a time, in steps that can be resumed.

First the tiles are computed; for a symmetric Gram, those up to the diagonal. Then the lower triangle is
copied to the upper one in large blocks, since mirroring each low, wide tile would scatter tiny writes over
the whole file. Any step may be repeated, and neither threads nor the budget change what a step writes.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self, TypeAlias

import joblib
import numpy as np

import structkern
from structkern.arrays import Array, Floats
from structkern.engine import tiles
from structkern.engine.config import config_context, get_config
from structkern.engine.encoding import Encoding
from structkern.engine.partial_file import PartialFile, open_partial
from structkern.engine.threads import check_cancelled, run_tasks, spans
from structkern.errors import InputError, SampleError

Place: TypeAlias = tuple[slice, slice]

#: The side of the square that one step mirrors.
_MIRROR_STEP = 1024


@dataclass(frozen=True)
class Tiling:
    """A Gram cut into tiles. ``compute(rows, columns)`` gives the tile at one of the ``places``."""

    queries: Encoding
    training: Encoding
    places: list[Place]
    compute: Callable[[slice, slice], Floats]

    @classmethod
    def local(cls, queries: Encoding, training: Encoding) -> Self:
        """The very tiles of ``tiles.matrix``, and so the very same values."""
        pairing = queries.against(training)
        places = tiles.layout(pairing, len(queries), len(training), training is queries)
        return cls(queries, training, places, partial(tiles.tile, pairing))

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.queries), len(self.training)


def in_memory(tiling: Tiling, dtype: np.dtype[Any]) -> Array:
    _check_range(tiling, dtype)
    matrix = np.empty(tiling.shape, dtype)
    _fill(matrix, tiling)
    return matrix


@contextmanager
def on_disk(tiling: Tiling, dtype: np.dtype[Any], path: Path) -> Iterator[PartialFile]:
    """The partial file of ``path`` with every entry written, for the caller to finish or to convert."""
    _check_range(tiling, dtype)
    # Encodings hold all that decides an entry: the samples, and the parameters, learned or callable ones too.
    training = None if tiling.training is tiling.queries else tiling.training
    work = tiling.queries, training, len(tiling.places), tiling.places[:2], dtype.str, structkern.__version__
    with open_partial(path, tiling.shape, dtype, joblib.hash(work, hash_name="sha1")) as file:
        _fill(file, tiling, file.done, file.note)
        file.checkpoint()
        yield file


def check_destination(path: Path) -> Path:
    """The file that ``path`` leads to, which must be one that a finished result may replace."""
    target = path.expanduser().resolve()
    if not target.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {target.parent}.")
    if target.exists() and not target.is_file():
        raise InputError(f"Cannot write {path}: it is a folder or a device. Give the name of a file.")
    return target


def _check_range(tiling: Tiling, dtype: np.dtype[Any]) -> None:
    """k(x, x) and k(y, y) bound an entry, and set the scale against which its rounding counts."""
    if dtype == np.float64:
        return
    for diagonal in tiling.queries.diag, tiling.training.diag:
        outside = (diagonal > np.finfo(dtype).max) | ((diagonal > 0) & (diagonal < np.finfo(dtype).tiny))
        if outside.any():
            value = diagonal[outside][0]
            raise SampleError(
                int(outside.argmax()),
                f"{'overflows' if value > 1 else 'underflows'} {dtype}: compared with itself it gives {value:.3g}. "
                "Use dtype float64, or normalise the kernel or the data.",
            )


def _fill(matrix: Any, tiling: Tiling, done: int = 0, note: Callable[[int], None] = lambda step: None) -> None:
    """Run the steps from ``done`` on, and ``note`` the number of each as it ends."""
    config = get_config()

    def run(label: str, action: Callable[[slice, slice], None], places: list[Place], first: int) -> None:
        def step(number: int) -> None:
            action(*places[number - first])
            note(number)

        run_tasks(step, range(max(first, done), first + len(places)), label=label)

    def compute(rows: slice, columns: slice) -> None:
        matrix[rows, columns] = tiling.compute(rows, columns)

    # A thread holds a few copies of its tile or block: half the budget is left to the encodings.
    entries = config.memory // (2 * 3 * 8)
    largest = max(((r.stop - r.start) * (c.stop - c.start) for r, c in tiling.places), default=1)
    with config_context(n_threads=max(1, min(config.n_threads, entries // largest))):
        run("Gram", compute, tiling.places, 0)
    if tiling.training is tiling.queries:
        side = max(64, math.isqrt(entries // config.n_threads))
        squares = lower_squares(spans(len(tiling.queries), _MIRROR_STEP))
        run("Mirroring", partial(_mirror, matrix, tiling.queries.diag, side), squares, len(tiling.places))


def lower_squares(cuts: list[slice]) -> list[Place]:
    return [(rows, columns) for number, rows in enumerate(cuts) for columns in cuts[: number + 1]]


def _mirror(matrix: Any, diagonal: Floats, side: int, all_rows: slice, all_columns: slice) -> None:
    """Copy a square at or below the diagonal to its place above, in blocks of at most ``side``."""
    for rows in _cut(all_rows, side):
        for columns in _cut(all_columns, side):
            check_cancelled()
            if columns.start < rows.start:
                matrix[columns, rows] = matrix[rows, columns].T
            elif columns == rows:
                block = matrix[rows, rows]
                block = np.where(np.tri(len(block), dtype=bool), block, block.T)
                np.fill_diagonal(block, diagonal[rows])
                matrix[rows, rows] = block


def _cut(span: slice, size: int) -> list[slice]:
    return [slice(start, min(start + size, span.stop)) for start in range(span.start, span.stop, size)]
