"""From the chosen columns of a sheet to a dataset. A row that cannot be used is set aside with its reason."""

import re
import unicodedata
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from structkern.arrays import Array, Ints, Samples
from structkern.engine.progress import track
from structkern.errors import InputError
from structkern.io.columns.choice import Choice
from structkern.io.columns.numbers import is_blank, parse_numbers
from structkern.io.dataset import Dataset, Layout, Reading, Record, Skipped
from structkern.io.sheet import MAX_MOLECULE, Sheet
from structkern.samples.collection import Collection, object_array
from structkern.samples.molecules import read_molecule, tabulate
from structkern.samples.trees import parse_tree

_CODE = re.compile(r"0\d+|\d{16,}")


def assemble(sheet: Sheet, choice: Choice, like: Layout | None) -> Reading:
    cells = _Cells(sheet)
    columns = {}
    if sheet.samples is None:
        columns = {name: cells.samples(name, kind, choice.kind == "table") for name, kind in choice.x.items()}
    y = None if choice.y is None else cells.targets(choice.y, like is not None and like.text_labels)
    groups = None if choice.group is None else cells.labels(choice.group)

    kept = np.array([i for i in range(len(sheet.rows)) if i not in cells.faults], dtype=np.int64)
    # A fitted model knows its columns by the names that they had in training.
    kinds = like.x if like is not None and like.kind == choice.kind else choice.x
    X = _samples(choice.kind, kinds, list(columns.values()), kept, cells) if columns else sheet.samples[kept]
    given_ids = [""] * len(sheet.rows) if choice.id is None else sheet.columns[choice.id]
    ids = [cell.strip() or str(number) for number, cell in enumerate(given_ids, 1)]
    records = [Record(row, ids[i], cells.faults.get(i)) for i, row in enumerate(sheet.rows)]
    skipped = [Skipped(record.row, record.reason) for record in records if record.reason is not None]
    if y is not None and y.dtype == object:
        _warn_of_respellings(y[kept])
    return Reading(
        Dataset(X, None if y is None else _narrowed(y[kept]), choice.kind, object_array(ids)[kept], skipped),
        Layout(choice.kind, choice.x, choice.y, y is not None and y.dtype == object),
        records,
        None if groups is None else groups[kept],
    )


def _samples(kind: str, kinds: dict[str, str], columns: list[Array], kept: Ints, cells: "_Cells") -> Samples:
    columns = [column[kept] for column in columns]
    if kind == "vector":
        return np.column_stack(columns)
    if kind == "table":
        frame = pd.DataFrame({name: pd.Series(c, dtype=c.dtype) for name, c in zip(kinds, columns, strict=True)})
        frame.attrs["kinds"] = dict(kinds)
        return frame
    graphs = tabulate([cells.parsed[smiles] for smiles in columns[0]]) if kind == "molecule" else None
    return Collection(kind, columns[0], graphs)


def _warn_of_respellings(labels: Array) -> None:
    """Whether "Spam" and "spam." are one class is for the user to say: "A" and "a" may well be two."""
    first: dict[str, str] = {}
    for label in dict.fromkeys(labels):
        other = first.setdefault(unicodedata.normalize("NFKC", label).casefold().rstrip("."), label)
        if other != label:
            warnings.warn(
                f"The labels {other!r} and {label!r} are read as two classes. If they are one, spell them alike.",
                stacklevel=5,
            )
            return


def _narrowed(y: Array) -> Array:
    whole = y.dtype.kind == "f" and np.all((y == np.round(y)) & (np.abs(y) < 2**53))
    return y.astype(np.int64) if whole else y


def _read_smiles(smiles: str) -> Any:
    if len(smiles) > MAX_MOLECULE:
        raise InputError(f"has a SMILES of {len(smiles):,} characters, over the limit of {MAX_MOLECULE:,}.")
    return read_molecule(smiles)


class _Cells:
    """Converts columns, and keeps the first fault of each row."""

    def __init__(self, sheet: Sheet) -> None:
        self.sheet = sheet
        self.faults = dict(sheet.faults)
        self.parsed: dict[str, Any] = {}

    def samples(self, name: str, kind: str, in_table: bool) -> Array:
        if kind == "vector":
            return self._numbers(name, parse_numbers(self.sheet.columns[name], name, self.sheet.rows))
        # Beside other columns, an empty remark or category is a value like any other.
        values = self.labels(name, required=not (in_table and kind in ("text", "category")))
        if kind == "text":
            return object_array(self.sheet.columns[name])
        if kind == "sequence":
            return object_array(["".join(value.split()).upper() for value in values])
        if kind != "category":
            self._parse(values, _read_smiles if kind == "molecule" else parse_tree)
        return values

    def labels(self, name: str, required: bool = True) -> Array:
        values = object_array([cell.strip() for cell in self.sheet.columns[name]])
        for position in np.flatnonzero(values == "").tolist() if required else ():
            self.faults.setdefault(position, f"has no value in column {name!r}.")
        return values

    def targets(self, name: str, as_text: bool) -> Array:
        """Numbers where the column is one of numbers, even if a few are spoilt; else its labels as they are written."""
        labels = self.labels(name)
        present = [label for i, label in enumerate(labels) if i not in self.faults and not is_blank(label)]
        if as_text or not present or any(map(_CODE.fullmatch, present)):
            return labels
        numbers = parse_numbers(labels.tolist(), name, self.sheet.rows)
        values, words = set(numbers[~np.isnan(numbers)]), set(labels[np.isnan(numbers)]) & set(present)
        measured = len(values) > 20 or any(value % 1 for value in values)
        return self._numbers(name, numbers) if not words or (measured and len(values) > len(words)) else labels

    def _numbers(self, name: str, values: Array) -> Array:
        for position in np.flatnonzero(np.isnan(values)).tolist():
            cell = self.sheet.columns[name][position].strip()
            problem = f"{cell[:40]!r}, which is not a finite number," if cell else "no value"
            self.faults.setdefault(position, f"has {problem} in column {name!r}.")
        return values

    def _parse(self, values: Array, parse: Callable[[str], Any]) -> None:
        with track("Reading", len(values)) as advance:
            for position, value in enumerate(values):
                try:
                    if position not in self.faults:
                        self.parsed[value] = parse(value)
                except InputError as error:
                    self.faults[position] = str(error)
                advance()
