"""Numbers as people and spreadsheets write them."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from structkern.arrays import Floats
from structkern.errors import InputError

_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-", "--", "–", "—", ".", "\\n"}
_LONGEST = 100
_EXPONENT = r"(?:[eE][+-]?\d+)?"
_POINT = re.compile(rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:,\d{{3}})+)(?:\.\d*)?|\.\d+){_EXPONENT}", re.ASCII)
_COMMA = re.compile(rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:\.\d{{3}})+)(?:,\d+)?|,\d+){_EXPONENT}", re.ASCII)
_GROUPING = re.compile(r"(?<=\d)[ '’](?=\d{3}(?!\d))")
_ORNAMENTS = re.compile(r"^([+-]?)[$€£¥]\s?|\s?[$€£¥%]$")
_ACCOUNTING = re.compile(r"^\(([^()+-]+)\)$|^([^()+-]+)-$")


def is_blank(cell: str) -> bool:
    """Whether a cell stands for "no value" in a column of numbers. Among words, "NA" is a word."""
    return cell.strip().lower() in _MISSING


def is_number(cell: str) -> bool:
    bare = _bare(cell)
    return bool(_POINT.fullmatch(bare) or _COMMA.fullmatch(bare))


def _bare(cell: str) -> str:
    """Without currency signs and spaces between thousands, and with any form of minus as a leading hyphen."""
    if len(cell := cell.strip()) > _LONGEST:
        return ""
    signed = _ACCOUNTING.sub(r"-\1\2", unicodedata.normalize("NFKC", cell).replace("−", "-"))
    return _ORNAMENTS.sub(r"\1", _GROUPING.sub("", signed))


def parse_numbers(cells: Sequence[str], name: str, rows: Sequence[int]) -> Floats:
    """NaN where a cell holds no finite number. The whole column decides between decimal point and comma."""
    try:
        if "_" in "".join(cells):
            raise ValueError("float() would read 1_0 as 10")
        values = np.fromiter(map(float, cells), np.float64, len(cells))
    except ValueError:
        values = _parse_written([_bare(cell) for cell in cells], name, rows)
        values[[cell.rstrip().endswith("%") for cell in cells]] /= 100
    return np.where(np.isfinite(values), values, np.nan)


def _parse_written(cells: list[str], name: str, rows: Sequence[int]) -> Floats:
    point = np.array([float(c.replace(",", "")) if _POINT.fullmatch(c) else np.nan for c in cells])
    comma = np.array([float(c.replace(".", "").replace(",", ".")) if _COMMA.fullmatch(c) else np.nan for c in cells])
    lead = np.isnan(comma).sum() - np.isnan(point).sum()
    either = [i for i in np.flatnonzero((point < comma) | (point > comma)).tolist() if "," in cells[i]]
    if either and lead == 0:
        raise InputError(
            f"Row {rows[either[0]]} has {cells[either[0]]!r} in column {name!r}, where the comma could mark decimals "
            "or thousands. Save the numbers with a decimal point and no thousands separator."
        )
    return comma if lead < 0 else point
