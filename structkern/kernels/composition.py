"""Sums and products of kernels, with parts that ``set_params`` reaches by name."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from copy import copy
from typing import Any, ClassVar, Self

from sklearn.base import clone

from structkern.arrays import Samples
from structkern.engine.encoding import Encoding
from structkern.engine.wrappers import Multiplied, Summed
from structkern.errors import InputError
from structkern.kernels.base import Kernel
from structkern.kernels.columns import OnColumns
from structkern.parameters import NON_NEGATIVE, NONE, Rule, forget_fit, instance, integer, list_of

_PART = Rule(
    "a pair (name, kernel)",
    lambda part: (
        isinstance(part, tuple | list) and len(part) == 2 and isinstance(part[0], str) and isinstance(part[1], Kernel)
    ),
)
_RESERVED = ("parts", "weights", "powers")


def part_names(kernels: Sequence[Kernel]) -> list[str]:
    """Each part is named after its column or else its class; repeated names are numbered from 1."""
    names = []
    for kernel in kernels:
        name = "_".join(map(str, kernel._names)) if isinstance(kernel, OnColumns) else type(kernel).__name__.lower()
        names.append(re.sub(r"[\W_]+", "_", name).strip("_") or "column")
    counts = Counter([*names, *_RESERVED])
    return [f"{name}-{names[: i + 1].count(name)}" if counts[name] > 1 else name for i, name in enumerate(names)]


class Composite(Kernel):
    """Named parts, each with a number (its weight or its power) that is 1 unless given."""

    parts: Sequence[tuple[str, Kernel]]
    _rules = {"parts": list_of(_PART)}
    #: The parameter that maps names to numbers, the rule for each number, and the encoding of the whole.
    _numbers_name: ClassVar[str]
    _number_rule: ClassVar[Rule]
    _encoding: ClassVar[Any]

    @classmethod
    def _of(cls, terms: Sequence[tuple[Kernel, Any]]) -> Self:
        """What an operator builds: terms of this same class are opened up, so that the result is flat."""
        flat = []
        for kernel, number in terms:
            cls._number_rule.check(f"Each of a {cls.__name__}'s {cls._numbers_name}", number)
            opened = (
                zip(kernel._fitted_children(), kernel._numbers, strict=True)
                if isinstance(kernel, cls)
                else [(kernel, 1)]
            )
            flat += [(part, number * own) for part, own in opened]
        # Copies, so that set_params on one part changes neither another part nor the caller's kernel.
        kernels = [copy(part) if any(name.endswith("_") for name in vars(part)) else clone(part) for part, _ in flat]
        names = part_names(kernels)
        numbers = {name: number for name, (_, number) in zip(names, flat, strict=True) if number != 1}
        return cls(list(zip(names, kernels, strict=True)), **{cls._numbers_name: numbers or None})

    @property
    def _children(self) -> list[Kernel]:
        return [kernel for _, kernel in self.parts]

    @property
    def _numbers(self) -> list[Any]:
        given = getattr(self, self._numbers_name) or {}
        return [given.get(name, 1) for name, _ in self.parts]

    @property
    def _kind(self) -> str:
        kinds = [child._kind for child in self._children]
        return "table" if "table" in kinds else kinds[0]

    def _check_parameters(self) -> None:
        super()._check_parameters()
        names = [name for name, _ in self.parts]
        if len(set(names)) < len(names) or any("__" in name or name in _RESERVED for name in names):
            raise InputError(f"Names of parts must differ, hold no '__' and not be one of {_RESERVED}; got {names}.")
        for name, number in (getattr(self, self._numbers_name) or {}).items():
            if name not in names:
                raise InputError(f"{self._numbers_name} names {name!r}, but the parts are {names}.")
            self._number_rule.check(f"{self._numbers_name}[{name!r}]", number)

    def _build(self, X: Samples, learn: bool) -> Encoding:
        parts = tuple(child._encode(X, learn) for child in self._fitted_children(learn))
        return self._encoding(parts, tuple(map(float, self._numbers)))

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Parameters; with ``deep``, also each part, its parameters, and its weight or power."""
        params = super().get_params(deep=False)
        if deep:
            for (name, kernel), number in zip(self.parts, self._numbers, strict=True):
                params |= {name: kernel, f"{self._numbers_name}__{name}": number}
                params |= {f"{name}__{key}": value for key, value in kernel.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """Set any of the names that ``get_params`` lists."""
        if params:
            forget_fit(self)
        super().set_params(**{key: params.pop(key) for key in ("parts", self._numbers_name) if key in params})
        if any(name in params for name, _ in self.parts):
            self.parts = [(name, params.pop(name, kernel)) for name, kernel in self.parts]
        for name, _ in self.parts:
            if (key := f"{self._numbers_name}__{name}") in params:
                given = getattr(self, self._numbers_name) or {}
                setattr(self, self._numbers_name, {**given, name: params.pop(key)})
        if unknown := [key for key in params if key.partition("__")[0] not in dict(self.parts)]:
            raise InputError(f"Invalid parameter {unknown[0]!r}; the parameters are {sorted(self.get_params())}.")
        return super().set_params(**params)


class Sum(Composite):
    """Σ weight · part: what ``a + b`` and ``0.3 * a`` build.

    Args:
        parts: Pairs (name, kernel). Operators name a part after its column, or else its class.
        weights: A weight ≥ 0 for some of the names; the others weigh 1.

    >>> from structkern import Spectrum, Subsequence
    >>> kernel = Spectrum(2) + 0.3 * Subsequence(2)
    >>> kernel.set_params(spectrum__k=1, weights__subsequence=0.5).diag(["cat"])
    array([1.5])
    """

    _rules = {"weights": NONE | instance(Mapping, "a dict from names to weights")}
    _numbers_name, _number_rule, _encoding = "weights", NON_NEGATIVE, Summed

    def __init__(self, parts: Sequence[tuple[str, Kernel]], *, weights: Mapping[str, float] | None = None) -> None:
        self.parts = parts
        self.weights = weights


class Product(Composite):
    """Π part ** power: what ``a * b`` and ``a ** 2`` build.

    Args:
        parts: Pairs (name, kernel), as in ``Sum``.
        powers: A positive integer for some of the names; the others have power 1.
    """

    _rules = {"powers": NONE | instance(Mapping, "a dict from names to powers")}
    _numbers_name, _number_rule, _encoding = "powers", integer(1), Multiplied

    def __init__(self, parts: Sequence[tuple[str, Kernel]], *, powers: Mapping[str, int] | None = None) -> None:
        self.parts = parts
        self.powers = powers
