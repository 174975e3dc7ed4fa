"""64-bit ids for tokens and labels: equal values get equal ids, in every process.

Ids are derived from content so that batches encoded apart can meet. Model files store values derived from
them, so this mapping is part of the file format.
"""

from collections.abc import Hashable, Sequence
from decimal import Decimal
from hashlib import blake2b
from numbers import Rational
from typing import Any

import numpy as np

from structkern.arrays import Ids

_opaque: dict[Hashable, int] = {}
_opaque_owners: dict[int, Hashable] = {}


def _digest(kind: str, content: object) -> int:
    text = f"{kind}:{content}".encode("utf-8", "surrogatepass")
    return int.from_bytes(blake2b(text, digest_size=8).digest(), "little")


def _opaque_id(label: Hashable) -> int:
    """An object of the user's own class is known by its repr, and told from its equals by the registry."""
    if label in _opaque:
        return _opaque[label]
    candidate = _digest(type(label).__qualname__, repr(label))
    # setdefault settles a race between threads, with no lock for a forked child to inherit.
    while (owner := _opaque_owners.setdefault(candidate, label)) is not label and owner != label:
        candidate = _digest("next", candidate)
    return _opaque.setdefault(label, candidate)


def label_id(label: Any) -> int:
    """The id of one hashable. A single character is its code point, so ``list(text)`` equals ``text``."""
    if isinstance(label, np.number | np.bool_):
        label = label.item()
    if isinstance(label, str):
        return ord(label) if len(label) == 1 else _digest("str", str.__str__(label))
    if isinstance(label, bytes):
        return _digest("bytes", label.hex())
    if isinstance(label, Rational):
        return _digest("number", f"{label.numerator:x}/{label.denominator:x}")
    if isinstance(label, float | Decimal):
        if not np.isfinite(float(label)):
            return _digest("number", float(label))
        return _digest("number", "{:x}/{:x}".format(*label.as_integer_ratio()))
    if isinstance(label, tuple):
        return _digest("tuple", [label_id(part) for part in label])
    if isinstance(label, frozenset):
        return _digest("set", sorted(label_id(part) for part in label))
    return _digest("none", "") if label is None else _opaque_id(label)


def label_ids(labels: Sequence[Any]) -> Ids:
    """The ids of many hashables, each distinct one hashed once. Raises TypeError if one is unhashable."""
    known = {label: label_id(label) for label in set(labels)}
    return np.fromiter(map(known.__getitem__, labels), dtype=np.uint64, count=len(labels))


def is_hashable(value: object) -> bool:
    try:
        hash(value)
    except TypeError:
        return False
    return True


#: The label of a node or edge that has none.
BLANK = label_id(None)
