"""How this package compiles: without the GIL, and cached on disk wherever a cache can be written."""

from collections.abc import Callable
from typing import Any

import numba

#: Lets a multiply and an add fuse. Unlike full ``fastmath``, it keeps infinities, NaN and the order of sums.
_FUSE = {"contract"}


def compiled(function: Callable[..., Any]) -> Any:
    options = {"nogil": True, "error_model": "numpy", "fastmath": _FUSE}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # Numba found no writable folder: a read-only install with no home.
        return numba.njit(**options)(function)


def inlined(function: Callable[..., Any]) -> Any:
    """For a small function that only compiled code calls."""
    return numba.njit(inline="always", error_model="numpy", fastmath=_FUSE)(function)
