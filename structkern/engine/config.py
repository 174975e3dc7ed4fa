"""Settings that change how fast a result comes, never what it is."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import numba

from structkern.parameters import BOOLEAN, POSITIVE, integer


@dataclass(frozen=True)
class Config:
    n_threads: int = numba.config.NUMBA_NUM_THREADS
    memory: int = 2 * 2**30
    progress: bool = False


_RULES = {"n_threads": (integer(1), int), "memory": (POSITIVE, int), "progress": (BOOLEAN, bool)}
_process_wide: dict[str, Any] = {}
_local: ContextVar[dict[str, Any] | None] = ContextVar("structkern_config", default=None)


def get_config() -> Config:
    return Config(**(_process_wide | (_local.get() or {})))


def _checked(**settings: Any) -> dict[str, Any]:
    given = {name: value for name, value in settings.items() if value is not None}
    for name, value in given.items():
        _RULES[name][0].check(name, value)
    return {name: _RULES[name][1](value) for name, value in given.items()}


def set_config(*, n_threads: int | None = None, memory: float | None = None, progress: bool | None = None) -> None:
    """Change settings for the whole process. ``None`` leaves a setting as it is.

    Args:
        n_threads: Threads that compute a Gram. At first, ``numba.config.NUMBA_NUM_THREADS``, which joblib
            lowers in its workers.
        memory: Bytes of working storage, a Gram that an estimator holds included. At first, 2 GiB.
        progress: Whether long work shows a bar, when standard error is a terminal. At first, off.
    """
    _process_wide.update(_checked(n_threads=n_threads, memory=memory, progress=progress))


@contextmanager
def config_context(
    *, n_threads: int | None = None, memory: float | None = None, progress: bool | None = None
) -> Iterator[None]:
    """Override the settings of ``set_config`` inside a ``with`` block, for the calling thread alone."""
    token = _local.set((_local.get() or {}) | _checked(n_threads=n_threads, memory=memory, progress=progress))
    try:
        yield
    finally:
        _local.reset(token)
