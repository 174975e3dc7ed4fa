"""Delimited text, with any usual separator, and with quotes that either enclose cells or are just text."""

import csv
import io
import re
from collections import Counter
from itertools import islice

from structkern.errors import InputError
from structkern.io.columns.contents import SPELLING, kind_of_cells
from structkern.io.columns.header import Row, is_name, is_sample_name, sheet_of_grid
from structkern.io.columns.numbers import is_number
from structkern.io.sheet import Hints, Sheet, check_cells, option_name
from structkern.io.source import MAX_BYTES, Source

#: In order of preference: commas also occur in prose and in numbers, and tabs in neither.
SEPARATORS = "\t;|,"
_NO_SEPARATOR = "\x1f"
_TRIAL_LINES = 500


def read_delimited(source: Source, hints: Hints) -> Sheet:
    text = source.text()
    if "\0" in text[:4] or text[:1000].count("\0") > 100:
        raise InputError(f"This is not a text file, or it is UTF-16 and needs {option_name('encoding')} utf-16-le.")
    check_cells(text.count("\n"), 1)
    csv.field_size_limit(max(csv.field_size_limit(), MAX_BYTES))
    lines = [line.removeprefix("\ufeff") for line in io.StringIO(text)]  # Joined files keep their byte-order marks.
    if re.fullmatch(r"sep=.\s*", lines[0] if lines else ""):  # A note to Excel.
        lines[0] = "\n"
    trial = list(islice(filter(str.strip, lines), _TRIAL_LINES))
    if separator := _separator(trial, source.suffix in (".csv", ".tsv"), hints):
        check_cells(text.count(separator), 1)
        grid = _split(lines, separator)
    elif not hints.expects_text and _is_spaced_table(trial):
        # NumPy writes its header as a comment.
        grid = {number: line.removeprefix("# ").split() for number, line in enumerate(lines, 1)}
    else:
        grid = _split_quoted(lines, _NO_SEPARATOR) if source.suffix == ".csv" else _split_bare(lines, "\n")
    return sheet_of_grid(grid, hints)


def _separator(lines: list[str], is_table: bool, hints: Hints) -> str | None:
    """The separator that divides the most rows, and those most evenly; ``None`` for a single column."""
    best, best_score = None, 0.0
    for separator in SEPARATORS:
        rows = list(_split_quoted(lines, separator).values())
        divided = [row for row in rows if len(row) > 1]
        if not divided:
            continue
        names = sum(is_name(cell, hints) for cell in divided[0])
        if not names and len(rows[0]) == 1 and is_sample_name(rows[0][0], hints):
            continue
        if names < 2 and (2 * len(divided) <= len(rows) or _is_prose(lines, divided, separator, is_table, hints)):
            continue
        score = len(divided) + Counter(map(len, divided)).most_common(1)[0][1] + min(names, 2)
        if score / len(rows) > best_score:
            best, best_score = separator, score / len(rows)
    return best


def _is_prose(lines: list[str], rows: list[Row], separator: str, is_table: bool, hints: Hints) -> bool:
    """Whether the separator is punctuation: a space follows it, and neither end of the rows is a label or a value."""
    spaced = 2 * sum(_is_padded(line, separator) for line in lines) > len(rows)
    may_be_lines = hints.expects_text and not hints.target and not is_table
    if separator == "\t" or not (spaced or may_be_lines):
        return False
    if may_be_lines and len(rows) < 4:
        return not any(is_sample_name(cell, hints) for cell in rows[0])
    ends = {kind_of_cells([row[end] for row in rows]) for end in (0, -1)}
    # Greetings repeat as labels do, but a label is never followed by a space in a file that a program wrote.
    labelled = "category" in ends and (is_table or not (spaced and may_be_lines))
    return not (ends & set(SPELLING) or labelled)


def _is_padded(line: str, separator: str) -> bool:
    return line.partition(separator)[2].startswith(" ")


def _is_spaced_table(lines: list[str]) -> bool:
    """Whether spaces divide the lines into columns, as in ``1.5 2.5`` or ``CCO ethanol``."""
    rows = [line.split() for line in lines[len(lines) > 1 :]]
    if len(set(map(len, rows))) != 1 or len(rows[0]) < 2:
        return False
    kinds = [kind_of_cells(column) for column in islice(zip(*rows, strict=True), 100)]
    numbers = sum(map(is_number, rows[0])) >= max(2, len(rows[0]) - 1)
    return numbers or (len(kinds) <= 3 and bool({"molecule", "sequence"} & set(kinds)))


def _split(lines: list[str], separator: str) -> dict[int, Row]:
    grid = _split_quoted(lines, separator)
    if separator == "\t" and _quotes_are_text(lines, grid):
        return _split_bare(lines, separator)
    return grid


def _split_bare(lines: list[str], separator: str) -> dict[int, Row]:
    return {number: line.removesuffix("\n").split(separator) for number, line in enumerate(lines, 1)}


def _split_quoted(lines: list[str], separator: str) -> dict[int, Row]:
    """By RFC 4180. A record that breaks its rules is one line whose quotes are text, so it swallows no other."""
    head = [line for line in lines[:_TRIAL_LINES] if separator in line and f'{separator}"' not in line]
    padded = separator != "\t" and all(_is_padded(line, separator) for line in head)
    grid, done, reread = {}, 0, 0
    while done < len(lines):
        start = done
        rest = map(lines.__getitem__, range(start, len(lines)))
        reader = csv.reader(rest, delimiter=separator, strict=True, skipinitialspace=padded and bool(head))
        try:
            for cells in reader:
                grid[done + 1], done = cells, start + reader.line_num
        except csv.Error:
            reread += start + reader.line_num - done
            grid[done + 1], done = lines[done].removesuffix("\n").split(separator), done + 1
        if reread > 10 * len(lines) + _TRIAL_LINES**2:
            raise InputError(f'Line {done} and many others open a quote and never close it; write " in a cell as "".')
    return grid


def _quotes_are_text(lines: list[str], grid: dict[int, Row]) -> bool:
    """Tab-separated files are often written with no quoting. A writer that quotes would have written them otherwise."""
    for (start, cells), stop in zip(grid.items(), [*grid, len(lines) + 1][1:], strict=True):
        record = lines[start - 1 : stop - 1]
        text, place = "".join(record), 0
        for cell in cells if '"' in text else ():
            quoted = '"' + cell.replace('"', '""') + '"'
            is_quoted = text.startswith(quoted, place)
            if '"' in cell and not is_quoted:
                return True
            place += len(quoted if is_quoted else cell) + 1
        if len(record) > 1 and len(cells) > 1 and all(line.count("\t") == len(cells) - 1 for line in record):
            return True
    return False
