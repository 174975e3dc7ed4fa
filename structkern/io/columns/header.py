"""From rows of cells to named columns: titles, the header, and rows of the wrong width."""

from collections import Counter
from collections.abc import Sequence
from statistics import median

from structkern.errors import InputError
from structkern.io.columns.contents import SAMPLE_NAMES, SPELLING, count_words, is_usual_name, kind_of_cells
from structkern.io.columns.numbers import is_blank, is_number
from structkern.io.sheet import Hints, Sheet, check_cells, folded

MAX_TITLE_ROWS = 20

Row = list[str]


def sheet_of_grid(grid: dict[int, Row], hints: Hints) -> Sheet:
    """``grid`` has the cells of each row, by its number in the file."""
    numbers = [number for number, cells in grid.items() if "".join(cells).strip()]
    rows = [grid[number] for number in numbers]
    if not rows:
        return Sheet({}, [])
    if _lacks_index_name(rows, hints):
        rows[0] = ["", *rows[0]]
    check_cells(1, len(rows[0]))
    place = _header_place(rows, hints)
    header = [] if place is None else rows[place]
    if place is not None:
        numbers, rows = numbers[place + 1 :], rows[place + 1 :]
    width = len(header) or _commonest([len(row) for row in rows])
    check_cells(len(rows), width)

    faults = {i: reason for i, row in enumerate(rows) if (reason := _fault(row, header, width))}
    ragged = [i for i in faults if rows[i] != header]
    if len(ragged) > max(2, len(rows) / 5):
        raise InputError(f"{len(ragged):,} rows do not fit the table. Row {numbers[ragged[0]]} {faults[ragged[0]]}")
    columns = {}
    for position, name in enumerate(_names(header, width)):
        cells = [row[position] if position < len(row) else "" for row in rows]
        # Spreadsheets leave nameless columns behind, with a stray cell here and there.
        stray = not (header and header[position].strip()) and 10 * _filled(cells) < len(cells)
        columns[name] = [""] * len(cells) if stray else cells
    return Sheet(columns, numbers, faults, named=bool(header))


def _lacks_index_name(rows: list[Row], hints: Hints) -> bool:
    """R writes row names in a first column that has no cell in the header."""
    header, *body = rows
    wider = len(header) > 1 and len(body) > 1 and all(len(row) == len(header) + 1 and row[-1].strip() for row in body)
    distinct = wider and len({row[0] for row in body}) == len(body)
    return (
        distinct
        and _is_header(["", *header], body[:1000], hints, beyond_doubt=True)
        and not is_name(body[0][-1], hints)
    )


def _commonest(counts: list[int]) -> int:
    return max(Counter(counts).items(), key=lambda item: item[::-1])[0]


def _filled(cells: Row) -> int:
    return sum(1 for cell in cells if cell.strip())


def _fault(row: Row, header: Row, width: int) -> str | None:
    if row == header:
        return "repeats the header."
    if len(row) > width and _filled(row[width:]):
        return f"has {len(row)} cells where {width} are expected; put quotes around a cell that holds the separator."
    return None


def _names(header: Row, width: int) -> list[str]:
    names: dict[str, None] = {}
    for position, cell in enumerate(header or [""] * width):
        name = cell.strip() or ("Unnamed: 0" if header and position == 0 else str(position))
        while name in names:
            name += f".{position}"
        names[name] = None
    return list(names)


def _header_place(rows: list[Row], hints: Hints) -> int | None:
    """Rows above the header are a title. Without a header every row is data, so that none is lost in silence."""
    body = rows[:: len(rows) // 1000 + 1]
    width = _commonest([_filled(row) for row in body])
    top = rows[: MAX_TITLE_ROWS + 1]
    if max(map(len, top)) == 1:
        return 0 if _is_sole_name(rows[0][0], [row[0] for row in body[1:]], hints) else None
    # A header may leave the first column, an index, without a name.
    wide = [i for i, row in enumerate(top) if _filled(row) + (not row[0].strip()) >= max(min(width, 2), 0.6 * width)]
    names = {i: sum(is_name(cell, hints) for cell in top[i]) for i in wide}
    named = [i for i in wide if names[i]]
    likeliest = sorted(named, key=lambda i: (top[i][0].startswith("#"), -names[i]))
    for place in dict.fromkeys(likeliest[:1] + named[:1] + wide[:1]):
        below = [row for row in rows[place + 1 :: len(rows) // 1000 + 1] if row != rows[place]]
        if _is_header(rows[place], below, hints, beyond_doubt=place != wide[0]):
            return place
    return None


def is_name(cell: str, hints: Hints) -> bool:
    return is_usual_name(cell) or folded(cell) in hints.names


def is_sample_name(cell: str, hints: Hints) -> bool:
    return is_usual_name(cell, SAMPLE_NAMES.values()) or folded(cell) in hints.names


def _is_sole_name(cell: str, below: Row, hints: Hints) -> bool:
    """A lone column has no neighbours to confirm a header, and a short or broken first sample must not pass for one."""
    if is_sample_name(cell, hints):
        return True
    return not hints.expects_text and kind_of_cells(below) == "vector" and not (is_number(cell) or is_blank(cell))


def _is_header(row: Row, below: Sequence[Row], hints: Hints, beyond_doubt: bool) -> bool:
    check_cells(len(below), len(row))
    counted = [str(position) for position in range(len(row))]
    if len(row) > 3 and counted[:-1] in (row[:-1], row[1:]):  # As pandas names the columns of an array.
        return True
    columns = ([other[position].strip() for other in below if position < len(other)] for position in range(len(row)))
    evidence = [_evidence(cell.strip(), column, hints) for cell, column in zip(row, columns, strict=True)]
    return sum(evidence) > 0 and not (beyond_doubt and min(evidence) < 0)


def _evidence(cell: str, below: Row, hints: Hints) -> int:
    """How much a cell looks like the name of the cells below it (above 0), or like one of them (below 0)."""
    if is_blank(cell):
        return 0
    if cell in below:
        return -1 if is_number(cell) else -3
    if is_name(cell, hints):
        return 3
    kind = kind_of_cells(below)
    if kind in SPELLING:
        return -1 if SPELLING[kind](cell) else 2 if kind == "vector" else 1
    if kind == "text":
        return 1 if 2 * count_words(cell) <= min(4, median(map(count_words, below))) and cell[-1].isalnum() else -1
    return int(kind == "category")
