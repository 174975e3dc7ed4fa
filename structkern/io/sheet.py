"""The form that every format is read into, before any column is chosen."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from structkern.arrays import Samples
from structkern.caching import cached_property
from structkern.errors import InputError, TooLargeError
from structkern.io.dataset import Layout

MAX_CELLS = 50_000_000
MAX_COLUMNS = 100_000
#: Atoms of a structure, or characters of a SMILES: RDKit's time and stack grow faster than either.
MAX_MOLECULE = 5_000


@dataclass(frozen=True)
class Hints:
    """The ``names`` that a header may hold, the file that this should be ``like``, and if a ``target`` is wanted."""

    names: frozenset[str] = frozenset()
    like: Layout | None = None
    target: bool = True

    @property
    def expects_text(self) -> bool:
        return self.like is not None and self.like.kind in ("text", "tree")


@dataclass
class Sheet:
    """Columns of text, with one cell for each record.

    ``rows`` has each record's place in the file, and ``faults`` the reason, by position, why a record cannot be
    used; a reason completes the sentence "Row 3 ...". Without a header, ``named`` is false and columns are called
    "0", "1" and so on. A format that knows its sample columns gives their kinds in ``x``, and one whose samples
    are not text (graphs, a matrix) also gives them ready in ``samples``.
    """

    columns: dict[str, list[str]]
    rows: Sequence[int]
    faults: dict[int, str] = field(default_factory=dict)
    named: bool = True
    x: dict[str, str] = field(default_factory=dict)
    samples: Samples = None

    @classmethod
    def of_records(cls, records: Sequence[Mapping[str, Any]], rows: Sequence[int] = (), **rest: Any) -> Self:
        """Fields whose names differ only in case or padding are one column."""
        names: dict[str, str] = {}
        for record in records:
            for name in record:
                names.setdefault(folded(name), name.strip())
        check_cells(len(records), len(names))
        columns = {name: [""] * len(records) for name in names.values()}
        for position, record in enumerate(records):
            for name, value in record.items():
                column = columns[names[folded(name)]]
                column[position] = column[position] or as_cell(value)
        return cls(columns, rows or range(1, len(records) + 1), **rest)

    def find(self, name: str) -> str | None:
        """The column of that name, whatever its case and spacing."""
        return name if name in self.columns else self._folded_names.get(folded(name))

    @cached_property
    def _folded_names(self) -> dict[str, str]:
        return {folded(name): name for name in reversed(self.columns)}

    def column(self, wanted: str | int, option: str) -> str:
        """The column that the user means by a name or a position."""
        names, text = list(self.columns), str(wanted)
        if isinstance(wanted, str) and (found := self.find(wanted)) is not None:
            return found
        if re.fullmatch(r"-?\d{1,9}", text) and -len(names) <= int(text) < len(names):
            return names[int(text)]
        raise InputError(
            f"There is no column {wanted!r} for {option_name(option)}. "
            f"Give one of {listed(names)}, or a position from 0."
        )


def folded(name: str) -> str:
    return " ".join(name.casefold().replace("_", " ").replace("-", " ").split())


def as_cell(value: Any) -> str:
    """A typed value as a spreadsheet would export it, so that one set of rules serves every format."""
    return "" if value is None or value != value else str(value)


def listed(names: Iterable[str]) -> str:
    quoted = [repr(name[:60]) for name in names]
    return ", ".join(quoted[:30]) + (f" and {len(quoted) - 30:,} more" if len(quoted) > 30 else "")


def option_name(option: str) -> str:
    return f"{option}= (--{option})"


def check_cells(rows: int, columns: int) -> None:
    if rows * columns > MAX_CELLS or columns > MAX_COLUMNS:
        raise TooLargeError(
            f"A table of {rows:,} rows and {columns:,} columns is over the limit of {MAX_CELLS:,} cells or "
            f"{MAX_COLUMNS:,} columns. Keep only the rows and columns that you need."
        )
