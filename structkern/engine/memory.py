"""Refusing a matrix before it is allocated."""

from pathlib import Path

import psutil

from structkern.engine.config import get_config
from structkern.errors import TooLargeError

_CONTAINER_LIMITS = (Path("/sys/fs/cgroup/memory.max"), Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"))
_ALTERNATIVES = "Stream it to disk with gram(out=...), or approximate it with n_landmarks"


def readable_size(size: float) -> str:
    unit, name = next((u for u in ((1e12, "TB"), (1e9, "GB"), (1e6, "MB")) if size >= u[0]), (1e3, "kB"))
    return f"{size / unit:.1f} {name}"


def available_memory() -> int:
    """Free memory; inside a container, no more than its limit leaves to this process."""
    limits = [path.read_text().strip() for path in _CONTAINER_LIMITS if path.exists()]
    used = psutil.Process().memory_info().rss
    return min([psutil.virtual_memory().available, *(int(limit) - used for limit in limits if limit.isdigit())])


def check_available(rows: int, columns: int, itemsize: int = 8) -> None:
    """For a matrix that the user asked for."""
    size = rows * columns * itemsize
    if size > 2**26 and size > (available := available_memory()):
        raise TooLargeError(
            f"A {rows:,} × {columns:,} Gram needs {readable_size(size)}, but only {readable_size(available)} "
            f"of memory is available. {_ALTERNATIVES}."
        )


def fits_budget(n: int) -> bool:
    """Whether an estimator may hold the Gram of ``n`` samples."""
    return 8 * n * n <= get_config().memory


def check_budget(n: int) -> None:
    if not fits_budget(n):
        raise TooLargeError(
            f"A {n:,} × {n:,} Gram needs {readable_size(8 * n * n)}, over the memory budget of "
            f"{readable_size(get_config().memory)}. {_ALTERNATIVES}, or use solver='matrix_free', or raise "
            "the budget with set_config(memory=...)."
        )
