"""Parameters that several string kernels share."""

from typing import Any

import numpy as np

from structkern.parameters import BOOLEAN, CALLABLE, Rule, integer, list_of, one_of
from structkern.samples.sequences import OUTSIDE, letters_of

_LENGTH = integer(1, 10_000)
_RANGE = Rule(
    "a pair (shortest, longest) of them",
    lambda k: list_of(_LENGTH).allows(k) and len(k) == 2 and k[0] <= k[1],
)
TEXT_RULES = {"k": _LENGTH | _RANGE, "analyzer": one_of("char", "word") | CALLABLE, "lowercase": BOOLEAN}

# Case is folded, so "DNA" would otherwise pass for the three letters A, D and N.
ALPHABET = Rule(
    f"'dna' or 'protein' (in lower case), or a string of 1 to {OUTSIDE} symbols such as 'ACGU'",
    lambda name: (
        isinstance(name, str)
        and (name in ("dna", "protein") or name.lower() not in ("dna", "rna", "protein"))
        and 0 < len(letters_of(name)) <= OUTSIDE
    ),
)


def length_range(k: Any) -> tuple[int, int]:
    return (int(k[0]), int(k[1])) if np.ndim(k) else (int(k), int(k))
