"""Progress bars on standard error. Work that starts inside other work adds a line to the same display."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import Any

from structkern.engine.config import get_config

_display: ContextVar[Any] = ContextVar("structkern_progress", default=None)


@contextmanager
def track(description: str, total: int) -> Iterator[Callable[[], None]]:
    """Yields the function to call after each of ``total`` steps."""
    if not (get_config().progress and sys.stderr.isatty()):
        yield lambda: None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with ExitStack() as stack:
        display = _display.get()
        if display is None:
            display = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
            stack.enter_context(display)
            stack.callback(_display.reset, _display.set(display))
        task = display.add_task(escape(description), total=total)
        stack.callback(display.remove_task, task)
        yield lambda: display.advance(task) if task in display.task_ids else None
