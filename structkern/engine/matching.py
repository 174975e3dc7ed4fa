"""Finding the pairs of equal parts (nodes, arcs, productions) of two samples without trying every pair."""

import numpy as np

from structkern.arrays import Ids, Ints
from structkern.engine.jit import inlined
from structkern.samples.ragged import owners_of


def sort_within(ids: Ids, offsets: Ints) -> tuple[Ints, Ints]:
    """The order that sorts each sample's ids, and each entry's rank among the equal ids of its sample."""
    owners = owners_of(offsets)
    order = np.lexsort((ids, owners))
    places = np.arange(len(ids))
    starts_run = np.ones(len(ids), dtype=bool)
    starts_run[1:] = (ids[order[1:]] != ids[order[:-1]]) | (owners[1:] != owners[:-1])
    ranks = np.empty(len(ids), dtype=np.int64)
    ranks[order] = places - np.maximum.accumulate(places * starts_run)
    return order, ranks


@inlined
def equal_runs(ours: Ids, theirs: Ids) -> tuple[Ints, Ints]:
    """For two sorted arrays: where each of our ids starts in theirs, and the offsets of its list of pairs.

    The pair of our entry i with their equal entry of rank r is number ``offsets[i] + r``.
    """
    starts, offsets = np.empty(len(ours), np.int64), np.zeros(len(ours) + 1, np.int64)
    low = high = 0
    for i in range(len(ours)):
        while low < len(theirs) and theirs[low] < ours[i]:
            low += 1
        high = max(high, low)
        while high < len(theirs) and theirs[high] == ours[i]:
            high += 1
        starts[i], offsets[i + 1] = low, offsets[i] + high - low
    return starts, offsets
