"""The one mechanism that checks parameters: a table of rules, applied on use as scikit-learn asks."""

import math
import reprlib
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np

from structkern.caching import cached_property
from structkern.errors import InputError


@dataclass(frozen=True)
class Rule:
    """A set of allowed values, with the words that describe it. ``a | b`` allows either."""

    description: str
    allows: Callable[[Any], bool]

    def __or__(self, other: "Rule") -> "Rule":
        return Rule(f"{self.description} or {other.description}", lambda v: self.allows(v) or other.allows(v))

    def check(self, name: str, value: object) -> None:
        if not self.allows(value):
            raise InputError(f"{name} must be {self.description}; got {reprlib.repr(value)}.")


def integer(least: int, most: float = math.inf) -> Rule:
    words = f"an integer of at least {least}" if most == math.inf else f"an integer from {least} to {most}"
    return Rule(words, lambda v: isinstance(v, Integral) and not isinstance(v, bool) and least <= int(v) <= most)


def number(low: float, high: float = math.inf, *, ends: str = "()") -> Rule:
    """A real number in an interval; ``ends`` is its pair of brackets."""

    def allows(value: Any) -> bool:
        if not isinstance(value, Real) or isinstance(value, bool):
            return False
        x: Any = value
        return bool(low < x < high or (x == low and ends[0] == "[") or (x == high and ends[1] == "]"))

    return Rule(f"a number in {ends[0]}{low:g}, {high:g}{ends[1]}", allows)


def one_of(*options: str | None) -> Rule:
    return Rule(" or ".join(map(repr, options)), lambda v: isinstance(v, str | None) and v in options)


def instance(kind: Any, description: str) -> Rule:
    return Rule(description, lambda v: isinstance(v, kind))


def list_of(item: Rule) -> Rule:
    def allows(value: Any) -> bool:
        listed = isinstance(value, list | tuple | range) or getattr(value, "ndim", 0) >= 1
        return listed and len(value) > 0 and all(map(item.allows, value))

    return Rule(f"a non-empty list (each item {item.description})", allows)


NONE = one_of(None)
BOOLEAN = instance(bool | np.bool_, "True or False")
CALLABLE = Rule("a callable", callable)
STRING = instance(str, "a string")
POSITIVE = number(0)
NON_NEGATIVE = number(0, ends="[)")


class Checked:
    """Mixin for classes whose parameters have rules. Each class lists only the rules that it adds."""

    _rules: ClassVar[dict[str, Rule]] = {}

    def _check_parameters(self) -> None:
        for owner in reversed(type(self).__mro__):
            for name, rule in vars(owner).get("_rules", {}).items():
                rule.check(f"{type(self).__name__}'s {name}", getattr(self, name))


def forget_fit(owner: object) -> None:
    """Leave only the parameters: drop what was fitted, and what was cached from it."""
    for name in list(vars(owner)):
        if name.endswith("_") or isinstance(getattr(type(owner), name, None), cached_property):
            delattr(owner, name)
