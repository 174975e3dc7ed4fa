"""Ragged arrays: sample i owns the entries ``offsets[i]:offsets[i + 1]`` of one or more flat arrays."""

from typing import Any

import numpy as np

from structkern.arrays import Index, Ints


def offsets_of(lengths: Any) -> Ints:
    offsets = np.zeros(len(lengths) + 1, dtype=np.int64)
    np.cumsum(lengths, out=offsets[1:], dtype=np.int64)
    return offsets


def owners_of(offsets: Ints) -> Ints:
    """The sample that each entry belongs to."""
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def take_ragged(offsets: Ints, index: Index) -> tuple[Ints, Index]:
    """The offsets of the chosen samples, and where their entries lie in the flat arrays."""
    starts, stops = offsets[:-1][index], offsets[1:][index]
    taken = offsets_of(stops - starts)
    if isinstance(index, slice) and index.step in (None, 1) and len(starts):
        return taken, slice(starts[0], stops[-1])
    return taken, np.repeat(starts - taken[:-1], stops - starts) + np.arange(taken[-1])
