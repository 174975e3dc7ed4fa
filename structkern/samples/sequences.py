"""Biological sequences: strings over a small, known alphabet."""

import string
import warnings

import numpy as np

from structkern.arrays import Samples
from structkern.samples.strings import Strings, pack_strings

ALPHABETS = {"dna": "ACGT", "protein": "ACDEFGHIKLMNPQRSTVWY"}
#: The code of every symbol outside the alphabet, and so the limit on an alphabet's size.
OUTSIDE = 255

_FOLD_CASE = str.maketrans(string.ascii_lowercase, string.ascii_uppercase)


def letters_of(alphabet: str) -> str:
    """The distinct letters of a named or spelled-out alphabet, case folded, in code point order."""
    return "".join(sorted(set(ALPHABETS.get(alphabet, alphabet).translate(_FOLD_CASE))))


def pack_sequences(X: Samples, alphabet: str) -> Strings:
    """Each symbol becomes one byte: its place in the alphabet, or ``OUTSIDE``."""
    strings = pack_strings(X)
    letters = letters_of(alphabet)
    table = np.full(max(ord("z"), ord(letters[-1])) + 2, OUTSIDE, dtype=np.uint8)
    table[[ord(letter) for letter in letters]] = np.arange(len(letters))
    table[ord("a") : ord("z") + 1] = table[ord("A") : ord("Z") + 1]
    codes = table[np.minimum(strings.symbols, len(table) - 1)]
    if 2 * np.count_nonzero(codes == OUTSIDE) > len(codes):
        warnings.warn(
            f"Most letters lie outside the alphabet {alphabet!r}, and windows that hold them are skipped. "
            "Set alphabet to 'dna', 'protein' or a string of the symbols that you use.",
            stacklevel=2,
        )
    return Strings(codes, strings.offsets)
