"""Strings, bytes and token lists as one flat array of symbols."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, Self, TypeAlias

import numpy as np

from structkern.arrays import Array, Index, Ints, Samples
from structkern.errors import SampleError
from structkern.samples.collection import as_list
from structkern.samples.labels import is_hashable, label_ids
from structkern.samples.ragged import offsets_of, take_ragged

Analyzer: TypeAlias = str | Callable[[Any], Sequence[Any]]

WORD = re.compile(r"\w+|[^\w\s]")


@dataclass(frozen=True)
class Strings:
    """``symbols`` holds code points, byte values or token ids."""

    symbols: Array
    offsets: Ints

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Ints:
        return np.diff(self.offsets)

    def take(self, index: Index) -> Self:
        offsets, entries = take_ragged(self.offsets, index)
        return type(self)(self.symbols[entries], offsets)


def tokenise(sample: Any, analyzer: Analyzer = "char", lowercase: bool = False) -> Any:
    """The symbols of one sample: a ``str`` if they are characters, else a list of tokens."""
    if isinstance(sample, str | bytes | bytearray):
        sample = sample.lower() if lowercase else sample
        if callable(analyzer):
            return list(analyzer(sample))
        text = sample if isinstance(sample, str) else sample.decode("latin-1")
        return WORD.findall(text) if analyzer == "word" else text
    tokens = [t.lower() if isinstance(t, str | bytes) else t for t in sample] if lowercase else list(sample)
    return list(analyzer(tokens)) if callable(analyzer) else tokens


def pack_strings(X: Samples, analyzer: Analyzer = "char", lowercase: bool = False) -> Strings:
    samples = as_list(X)
    if analyzer == "char" and not lowercase and set(map(type, samples)) <= {str}:
        sequences = samples
    else:
        for position, sample in enumerate(samples):
            if not isinstance(sample, str | bytes | bytearray | list | tuple) and getattr(sample, "ndim", 0) != 1:
                raise SampleError(position, f"has type {type(sample).__name__}; expected a str, bytes or token list.")
        sequences = [tokenise(sample, analyzer, lowercase) for sample in samples]
    offsets = offsets_of(list(map(len, sequences)))
    if set(map(type, sequences)) <= {str, np.str_}:
        points = np.frombuffer("".join(sequences).encode("utf-32-le", "surrogatepass"), dtype="<u4")
        return Strings(points.astype(np.uint64), offsets)
    try:
        return Strings(label_ids(list(chain.from_iterable(sequences))), offsets)
    except TypeError:
        position = next(i for i, tokens in enumerate(sequences) if not all(map(is_hashable, tokens)))
        raise SampleError(position, "holds a token that is not hashable; use strings or tuples.") from None
