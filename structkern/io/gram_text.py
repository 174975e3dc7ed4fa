"""A Gram as text: CSV, and LIBSVM's format for a precomputed kernel. Seventeen digits give back every bit."""

from collections.abc import Iterator
from typing import BinaryIO

import numpy as np

from structkern.arrays import Array, Floats
from structkern.engine.partial_file import PartialFile
from structkern.engine.progress import track


def write_csv(matrix: PartialFile, file: BinaryIO) -> None:
    """Bare numbers, with no header."""
    for row in _rows(matrix):
        np.savetxt(file, [row], fmt="%.17g", delimiter=",")


def write_libsvm(matrix: PartialFile, file: BinaryIO, labels: Array) -> None:
    """Lines ``label 0:serial 1:value 2:value ...``. LIBSVM finds a value by its place, so zeros are written too."""
    line = b"%s 0:%d" + b"".join(b" %d:%%.17g" % column for column in range(1, matrix.shape[1] + 1)) + b"\n"
    for serial, (row, label) in enumerate(zip(_rows(matrix), labels, strict=True), 1):
        # LIBSVM takes the range error that strtod reports for a subnormal number to be a fault in the file.
        row[np.abs(row) < np.finfo(np.float64).tiny] = 0
        shortest = np.format_float_positional(float(label), trim="-").encode()
        file.write(line % (shortest, serial, *row.tolist()))


def number_classes(labels: Array, training_labels: Array) -> dict[str, int]:
    """Numbers from 1, first for the training classes in sorted order, so that both files agree, then for the rest."""
    known = sorted(set(map(str, training_labels)))
    return {name: number for number, name in enumerate(known + sorted(set(map(str, labels)) - set(known)), 1)}


def _rows(matrix: PartialFile) -> Iterator[Floats]:
    height, width = matrix.shape
    with track("Writing", height) as advance:
        for row in range(height):
            yield matrix[row : row + 1, 0:width][0]
            advance()
