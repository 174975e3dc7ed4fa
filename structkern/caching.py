"""A ``cached_property`` that threads can share.

The one in ``functools`` will not do. In Python 3.11 all instances share its lock, so two objects that need two
properties in opposite orders deadlock. Later versions have no lock, so every thread of a pool would build
the same index.
"""

import os
from collections.abc import Callable
from threading import RLock
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")

#: A lock for each object and property now being computed. A thread waits only for a value that it needs, and no
#: value needs itself, so waits cannot form a circle.
_computing: dict[tuple[int, str], RLock] = {}
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_computing.clear)


class cached_property(Generic[Value]):
    """Computed once, on first use, and then an ordinary attribute: later reads never come here."""

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self.compute, self.name, self.__doc__ = compute, compute.__name__, compute.__doc__

    def __get__(self, instance: object, owner: type | None = None) -> Value:
        if instance is None:
            return self  # type: ignore[return-value]
        key, known = (id(instance), self.name), vars(instance)
        with _computing.setdefault(key, RLock()):
            try:
                if self.name not in known:
                    known[self.name] = self.compute(instance)
                return known[self.name]
            finally:
                _computing.pop(key, None)
