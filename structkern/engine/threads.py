"""The thread pool that runs tiles and other independent tasks.

Threads start with each call and end with it, so a forked child inherits none. They are daemons, and the
caller only waits: Ctrl-C returns at once, even while a task is deep in compiled code.
"""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import copy_context
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from structkern.engine.config import config_context, get_config
from structkern.engine.progress import track

Task = TypeVar("Task")
Result = TypeVar("Result")

#: Work estimated below this many nanoseconds stays on the calling thread.
QUICK = 2e6

_worker = threading.local()


class _SerialBlas:
    """Holds BLAS to one thread while any pool runs. Its setting is global, so pools count themselves."""

    def __init__(self) -> None:
        self.controller: Any = None
        self.limit: Any = None
        self.pools = 0
        self.lock = threading.Lock()

    def after_fork(self) -> None:
        self.lock, self.pools = threading.Lock(), 0

    @contextmanager
    def held(self) -> Iterator[None]:
        with self.lock:
            if self.pools == 0:
                self.controller = self.controller or ThreadpoolController().select(user_api="blas")
                self.limit = self.controller.limit(limits=1)
            self.pools += 1
        try:
            yield
        finally:
            with self.lock:
                self.pools -= 1
                if self.pools == 0:
                    self.limit.restore_original_limits()


_blas = _SerialBlas()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_blas.after_fork)


def check_cancelled() -> None:
    """Ends a task whose pool has been interrupted. A long task calls this between its steps."""
    if getattr(_worker, "cancelled", None) and _worker.cancelled.is_set():
        raise KeyboardInterrupt


def run_tasks(
    function: Callable[[Task], Result],
    tasks: Sequence[Task],
    *,
    cost: float = float("inf"),
    label: str = "Computing",
) -> list[Result]:
    """``[function(task) for task in tasks]`` on the configured threads. ``cost`` is the total, in nanoseconds.

    Tasks start in order, and a failure is that of the earliest task that failed. A pool inside a pool runs
    on the thread that it is already on.
    """
    results: list[Any] = [None] * len(tasks)
    if cost < QUICK or hasattr(_worker, "cancelled"):
        for number, task in enumerate(tasks):
            check_cancelled()
            results[number] = function(task)
        return results

    waiting = iter(range(len(tasks)))
    cancelled = threading.Event()
    failures: dict[int, BaseException] = {}

    def work(advance: Callable[[], None]) -> None:
        _worker.cancelled = cancelled
        with config_context(n_threads=1, progress=False):
            while not (failures or cancelled.is_set()) and (number := next(waiting, None)) is not None:
                try:
                    results[number] = function(tasks[number])
                    advance()
                except BaseException as failure:
                    failures[number] = failure

    with track(label, len(tasks)) as advance, _blas.held():
        threads = [
            threading.Thread(target=copy_context().run, args=(work, advance), daemon=True)
            for _ in range(min(get_config().n_threads, len(tasks)))
        ]
        try:
            for thread in threads:
                thread.start()
            for thread in threads:
                while thread.is_alive():
                    thread.join(0.1)
        finally:
            cancelled.set()
    if failures:
        raise failures[min(failures)]
    return results


def spans(count: int, size: int) -> list[slice]:
    """``range(count)`` cut into slices of ``size``."""
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]
