"""What reading a file gives."""

from dataclasses import dataclass, field
from typing import NamedTuple

from structkern.arrays import Array, Samples

KINDS = ("text", "sequence", "graph", "molecule", "tree", "vector", "table")


class Skipped(NamedTuple):
    """A row that could not be used. ``row`` counts from 1: the line of a text file, else the record."""

    row: int
    reason: str


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Samples and their targets, as ``read_dataset`` and ``fetch_dataset`` give them.

    Attributes:
        X: The samples: a float matrix for vectors, a DataFrame for a table, and otherwise a collection that
            indexes and iterates as strings or networkx graphs and stays packed when scikit-learn splits it.
        y: One target for each sample, as integers, floats or strings; ``None`` if the file has none.
        kind: ``"text"``, ``"sequence"``, ``"graph"``, ``"molecule"``, ``"tree"``, ``"vector"`` or ``"table"``.
        ids: One string for each sample, from the file's id column or else its number from 1. Ids may repeat.
        skipped: The ``(row, reason)`` of each row that is not in ``X``.

    Examples:
        >>> Dataset(["see you", "win cash"], ["ham", "spam"], "text", ["1", "2"])
        <Dataset of 2 text samples, 0 skipped>
    """

    X: Samples
    y: Array | None
    kind: str
    ids: Array
    skipped: list[Skipped] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        return f"<Dataset of {len(self):,} {self.kind} samples, {len(self.skipped):,} skipped>"


@dataclass(frozen=True)
class Layout:
    """How a file was read, so that another can be read alike. It holds only what JSON can.

    ``x`` maps each sample column to its kind, and ``y`` is the target column. ``text_labels`` says that targets
    are strings, which a file that happens to hold only the label "12" could not tell.
    """

    kind: str
    x: dict[str, str]
    y: str | None = None
    text_labels: bool = False


class Record(NamedTuple):
    """One row of a file. ``reason`` is ``None`` if it became a sample."""

    row: int
    id: str
    reason: str | None


@dataclass(frozen=True, eq=False)
class Reading:
    """A dataset, with what the command line needs besides.

    ``records`` has every row in the file's order; those without a reason are the samples, in order.
    """

    dataset: Dataset
    layout: Layout
    records: list[Record]
    groups: Array | None
