"""The table that ``predict`` writes: one row for each row of the input, safe to open in a spreadsheet."""

import inspect
import re
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier

from structkern.arrays import Ints, Samples
from structkern.errors import SampleError
from structkern.io.dataset import Reading
from structkern.samples.collection import count, take

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def prediction_table(model: Any, reading: Reading) -> pd.DataFrame:
    X, records = reading.dataset.X, reading.records
    table = pd.DataFrame([record._asdict() for record in records], dtype=object)
    places = np.flatnonzero(table["reason"].isna())
    parts = [part.set_axis(places[part.index]) for part in _predict_each(model, X, np.arange(count(X)))]
    answers = pd.concat([pd.DataFrame(columns=_header(model), dtype=object), *parts]).reindex(table.index)
    reasons = table["reason"].where(table["reason"].notna(), answers.pop("reason") if "reason" in answers else None)
    answers.insert(0, "id", table["id"])
    if reasons.notna().any():
        answers["reason"] = [
            None if pd.isna(why) else f"Row {r.row} {why}" for r, why in zip(records, reasons, strict=True)
        ]
    return answers


def _header(model: Any) -> list[str]:
    if hasattr(model, "predict_proba"):
        return ["prediction", *(f"probability_{label}" for label in model.classes_)]
    if is_classifier(model):
        return ["prediction"]
    names = ["prediction", "std"] if _has_std(model) else ["prediction"]
    targets = np.shape(getattr(model, "targets_", [0]))[1:] or np.shape(getattr(model, "rkhs_norm_", 0))
    return [f"{name}_{i + 1}" for name in names for i in range(targets[0])] if targets else names


def _has_std(model: Any) -> bool:
    return "return_std" in inspect.signature(model.predict).parameters


def _predict(model: Any, X: Samples) -> list[Any]:
    """The columns that ``_header`` names."""
    if hasattr(model, "predict_proba"):
        probabilities = model.predict_proba(X)
        return [model.classes_[probabilities.argmax(axis=1)], *probabilities.T]
    return list(np.column_stack(model.predict(X, return_std=True) if _has_std(model) else [model.predict(X)]).T)


def _predict_each(model: Any, X: Samples, index: Ints) -> list[pd.DataFrame]:
    """Tables indexed by sample. A batch that the kernel refuses is halved, until the samples at fault stand alone."""
    if len(index) == 0:
        return []
    try:
        columns = zip(_header(model), _predict(model, take(X, index)), strict=True)
        return [pd.DataFrame({name: column.tolist() for name, column in columns}, index=index, dtype=object)]
    except SampleError as error:
        if len(index) == 1:
            return [pd.DataFrame({"reason": error.reason}, index=index, dtype=object)]
    return [part for half in np.array_split(index, 2) for part in _predict_each(model, X, half)]


def _as_text(cell: Any) -> Any:
    """A leading apostrophe keeps a spreadsheet from running text as a formula. A signed number needs none."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell


def as_csv(table: pd.DataFrame) -> str:
    cells = [list(map(_as_text, row)) for row in table.itertuples(index=False)]
    # With this line end, a lone carriage return in a cell is quoted too.
    return pd.DataFrame(cells, columns=table.columns, dtype=object).to_csv(index=False, lineterminator="\r\n")
