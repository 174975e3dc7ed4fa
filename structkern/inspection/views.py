"""A sample as its kernels read it, and the sharing of features' contributions among its characters or nodes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from structkern.arrays import Floats, Ids, Samples
from structkern.estimators.terms import Term, column_names
from structkern.kernels.base import Kernel
from structkern.kernels.columns import OnColumns
from structkern.kernels.structured import Site
from structkern.samples.collection import as_list, is_frame, is_molecule, is_networkx
from structkern.samples.kinds import column_kinds, kind_of
from structkern.samples.molecules import read_molecule
from structkern.samples.strings import WORD, tokenise

#: Where a token lies in a text: its first character, and the one after its last.
Span = tuple[int, int]


@dataclass(frozen=True)
class View:
    """A sample, or some columns of it, read as one ``kind`` of thing: that of a kernel.

    A row of vectors or categories is a dict from column to value. ``values`` has a number for each of ``units``, and
    ``spans`` places each unit in the sample where that is a text.
    """

    columns: str
    kind: str
    sample: Any
    units: Sequence[Any] = ()
    values: Floats | None = None
    spans: Sequence[Span] | None = None
    #: The positions of one occurrence of each feature, by its name.
    places: dict[str, Sequence[int]] = field(default_factory=dict)
    node_label: str | None = "label"

    @property
    def is_molecule(self) -> bool:
        return self.kind == "graph" and (isinstance(self.sample, str) or is_molecule(self.sample))


class Shares(NamedTuple):
    """What each feature of one term adds to the score, and every place where it occurs."""

    term: Term
    ids: Ids
    values: Floats
    sites: list[Site]


def views_of(kernel: Any, row: Samples) -> list[View]:
    """Of a collection of one sample, in the order in which the kernel first reads them."""
    if not isinstance(kernel, Kernel):
        return [] if isinstance(kernel, str) else plain_views(row, None)
    views: dict[tuple[str, str], View] = {}
    for leaf in _leaves(Term(kernel)):
        label = getattr(leaf.kernel, "node_label", None)
        view = _view(leaf.columns, leaf.kernel._kind, leaf.select(row))
        views.setdefault((view.columns, view.kind), replace(view, node_label=label))
    return list(views.values())


def plain_views(row: Samples, kind: str | None) -> list[View]:
    """Where there is no kernel to ask, but perhaps the kind of a dataset."""
    kind = kind or kind_of(row)
    if is_frame(row) and kind == "table":
        return [view for name, own in column_kinds(row).items() for view in plain_views(row[[name]], own)]
    if kind in ("molecule", "graph"):
        return [_view("", "graph", row)]
    return [_view("", "vector" if kind in ("vector", "category") else "string", row)]


def _view(columns: str, kind: str, row: Samples) -> View:
    if kind not in ("vector", "category"):
        return View(columns, kind, as_list(row)[0])
    cells = np.asarray(row, dtype=object).reshape(1, -1)
    return View(columns, kind, dict(zip(column_names(row if is_frame(row) else cells), cells[0], strict=True)))


def _leaves(term: Term) -> Iterator[Term]:
    selectors = (*term.selectors, term.kernel) if isinstance(term.kernel, OnColumns) else term.selectors
    for child in term.kernel._children:
        yield from _leaves(Term(child, selectors=selectors))
    if not term.kernel._children:
        yield term


def with_contributions(view: View, parts: Sequence[Shares]) -> View:
    """Terms that cut a text in different ways meet on its characters."""
    places = {site.name: site.positions for part in parts for site in part.sites} if view.kind == "graph" else {}
    cuts = [_cut(view, part.term.kernel) for part in parts]
    values = [_spread(part, len(units)) for part, (units, _) in zip(parts, cuts, strict=True)]
    units, spans = cuts[0]
    alike = all(len(own) == len(units) and at == spans for own, at in cuts)
    if alike and not isinstance(units, str):
        return replace(view, units=units, values=np.sum(values, axis=0), spans=spans, places=places)
    units = text_of(view.sample) if isinstance(view.sample, str | bytes | bytearray) else view.sample
    total = np.zeros(len(units))
    for numbers, (own, at) in zip(values, cuts, strict=True):
        # A token that an analyzer made up has no place of its own, and belongs to the whole sample.
        for value, (start, stop) in zip(numbers.tolist(), at or [(0, len(units))] * len(own), strict=True):
            total[start:stop] += value / max(stop - start, 1)
    return replace(view, units=list(units), values=total, spans=_singles(len(units)))


def _spread(shares: Shares, n_units: int) -> Floats:
    """A feature's share goes evenly to its occurrences, and each of these evenly to its positions."""
    occurrences = Counter(site.id for site in shares.sites)
    share = dict(zip(shares.ids.tolist(), shares.values.tolist(), strict=True))
    each = [share[site.id] / (occurrences[site.id] * len(site.positions)) for site in shares.sites]
    sizes = np.array([len(site.positions) for site in shares.sites], dtype=np.int64)
    positions = np.fromiter(chain.from_iterable(site.positions for site in shares.sites), np.int64)
    return np.bincount(positions, np.repeat(each, sizes), n_units).astype(float)


def text_of(sample: str | bytes | bytearray) -> str:
    return sample if isinstance(sample, str) else sample.decode("latin-1")


def _singles(n: int) -> list[Span]:
    return [(place, place + 1) for place in range(n)]


def _cut(view: View, kernel: Any) -> tuple[Sequence[Any], list[Span] | None]:
    """The units that a kernel's sites count (a ``str`` if they are characters), and where they lie in the sample."""
    sample = view.sample
    if view.kind == "graph":
        if view.is_molecule:
            return read_molecule(sample).elements, None
        return list(sample if is_networkx(sample) else range(np.shape(sample)[0])), None
    if view.kind == "vector":
        return list(sample), None
    analyzer, lowercase = getattr(kernel, "analyzer", "char"), getattr(kernel, "lowercase", False)
    units = tokenise(sample, analyzer, lowercase)
    if not isinstance(sample, str | bytes | bytearray):
        return (units, None) if callable(analyzer) else (list(sample), _singles(len(units)))
    seen = tokenise(sample, "char", lowercase)
    if callable(analyzer):
        spans = _locate(units, seen)
    else:
        spans = _singles(len(seen)) if analyzer == "char" else [word.span() for word in WORD.finditer(seen)]
    if spans and len(seen) != len(sample):  # "İ" has two characters in lower case
        origins = np.repeat(np.arange(len(sample)), [len(character.lower()) for character in text_of(sample)]).tolist()
        spans = [(origins[start], origins[stop - 1] + 1) for start, stop in spans]
    return units, spans


def _locate(tokens: Sequence[Any], text: str) -> list[Span] | None:
    """Where the tokens lie, if each is a piece of the text that follows the one before."""
    spans, stop = [], 0
    for token in tokens:
        if not isinstance(token, str) or not token or (start := text.find(token, stop)) < 0:
            return None
        spans.append((start, stop := start + len(token)))
    return spans
