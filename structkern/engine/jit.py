"""How this package compiles: without the GIL, and cached on disk wherever a cache can be written."""

from collections.abc import Callable
from functools import wraps
from typing import Any, get_origin

import numba

#: Lets a multiply and an add fuse. Unlike full ``fastmath``, it keeps infinities, NaN and the order of sums.
_FUSE = {"contract"}


def compiled(function: Callable[..., Any]) -> Any:
    """A function annotated to return a tuple can be called from Python only."""
    options = {"nogil": True, "error_model": "numpy", "fastmath": _FUSE}
    try:
        dispatcher = numba.njit(cache=True, **options)(function)
    except RuntimeError:  # Numba found no writable folder: a read-only install with no home.
        dispatcher = numba.njit(**options)(function)
    return _interruptible(dispatcher) if get_origin(function.__annotations__["return"]) is tuple else dispatcher


def _interruptible(dispatcher: Any) -> Any:
    """Ctrl-C that lands while Numba builds a tuple of arrays comes out as the cause of a SystemError."""

    @wraps(dispatcher.py_func)
    def call(*arguments: Any) -> Any:
        try:
            return dispatcher(*arguments)
        except SystemError as error:
            cause: BaseException = error
            while cause.__cause__ is not None:
                cause = cause.__cause__
            raise cause from None

    return call


def inlined(function: Callable[..., Any]) -> Any:
    """For a small function that only compiled code calls."""
    return numba.njit(inline="always", error_model="numpy", fastmath=_FUSE)(function)
