"""Feature ids. Model files store them, so these functions are part of the file format."""

from typing import Any

import numpy as np

from structkern.arrays import Ids
from structkern.engine.jit import compiled, inlined


@inlined
def extend(state: Any, symbol: Any) -> Any:
    """The id of a sequence, from the id of its prefix and its last symbol; both are uint64.

    The mixing is SplitMix64's finaliser, a bijection in which every input bit flips half the output bits.
    Multiplying the state first makes ``extend(a, b)`` differ from ``extend(b, a)``.
    """
    z = state * np.uint64(0xD1342543DE82EF95) + symbol + np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@compiled
def _extend_each(states: Ids, symbols: Ids) -> None:
    for i in range(len(states)):
        states[i] = extend(states[i], symbols[i])


def chain_ids(*parts: Any) -> Ids:
    """The ids of many sequences at once: the parts are arrays or integers that broadcast together."""
    shape = np.broadcast_shapes(*map(np.shape, parts))
    states = np.zeros(shape, dtype=np.uint64)
    for part in parts:
        _extend_each(states.reshape(-1), np.broadcast_to(part, shape).astype(np.uint64).reshape(-1))
    return states
