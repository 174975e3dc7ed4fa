"""LIBSVM's sparse rows, ``label index:value ...``, made dense for the vector kernels."""

import io
import re

import numpy as np
from sklearn.datasets import load_svmlight_file

from structkern.errors import InputError
from structkern.io.sheet import MAX_COLUMNS, Hints, Sheet, check_cells
from structkern.io.source import Source

_START = re.compile(r"\s*([-+.\deE,]+\s+)?(qid:\d+\s+)?\d+:([-+.\deE]+|nan)(\s+\d+:\S+)*+\s*(#.*)?")


def is_libsvm(lines: list[str]) -> bool:
    lines = [line for line in lines if not line.startswith("#")]
    return 2 * sum(bool(_START.fullmatch(line)) for line in lines) > len(lines)


def read_libsvm(source: Source, hints: Hints) -> Sheet:
    lines = {number: text for number, line in source.lines().items() if (text := line.partition("#")[0].strip())}
    labels = ["" if ":" in (word := line.split(None, 1)[0]) else word for line in lines.values()]
    bodies = [f"0 {line[len(label) :]}" for label, line in zip(labels, lines.values(), strict=True)]
    stream = io.BytesIO("\n".join(bodies).encode())
    try:
        matrix = load_svmlight_file(stream, zero_based=True)[0]
    except (ValueError, OverflowError) as error:
        number = list(lines)[stream.getvalue().count(b"\n", 0, stream.tell() - 1)]
        raise InputError(
            f"Line {number} is not 'label index:value ...' with rising indices up to {MAX_COLUMNS:,} ({error})."
        ) from None

    first, stop = int(0 not in matrix.indices), max(matrix.shape[1], 2)
    # Zeros are not written, so a file need not reach the last feature of the training data.
    if hints.like is not None and hints.like.kind == "vector":
        first = int(list(hints.like.x) != [str(i) for i in range(len(hints.like.x))])
        stop = first + len(hints.like.x)
    check_cells(len(lines), stop - first)
    entries = matrix.tocoo()
    known = (entries.col >= first) & (entries.col < stop)
    points = np.zeros((len(lines), stop - first))
    points[entries.row[known], entries.col[known] - first] = entries.data[known]
    faults = {
        int(entries.row[i]): f"has feature {entries.col[i]}, which "
        + ("is not a finite number." if known[i] else "the training data did not have.")
        for i in np.flatnonzero(np.where(known, ~np.isfinite(entries.data), entries.data != 0))
    }
    features = dict.fromkeys(map(str, range(first, stop)), "vector")
    return Sheet({"label": labels}, list(lines), faults, x=features, samples=points)
