"""Tables whose cells have types: Excel, Parquet and JSON Lines."""

import io
import json
import warnings
from typing import Any

from structkern.errors import InputError, TooLargeError
from structkern.extras import require
from structkern.io.columns.header import sheet_of_grid
from structkern.io.sheet import Hints, Sheet, as_cell, check_cells, listed
from structkern.io.source import MAX_BYTES, Source, open_zip


def read_excel(source: Source, hints: Hints) -> Sheet:
    """The largest visible worksheet, since notes often come first; formulas give their saved values."""
    openpyxl = require("openpyxl", extra="tables", purpose="Reading Excel files")
    open_zip(source)  # A workbook is a zip, and is held to the same limits.
    grids = {}
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # They concern styles.
            for page in openpyxl.load_workbook(io.BytesIO(source.data), read_only=True, data_only=True).worksheets:
                page.reset_dimensions()
                grid, width = {}, 0
                for number, row in enumerate(page.values if page.sheet_state == "visible" else (), 1):
                    check_cells(number, width := max(width, len(row), 1))
                    if any(cell is not None for cell in row):
                        grid[number] = [as_cell(cell) for cell in row]
                grids[page.title] = {number: row + [""] * (width - len(row)) for number, row in grid.items()}
    except TooLargeError:
        raise
    except Exception as error:
        raise InputError(f"The workbook cannot be read ({error}); save it again as .xlsx or CSV.") from None
    largest = max(grids.values(), key=len, default={})
    rivals = [title for title, grid in grids.items() if 4 * len(grid) > len(largest) and len(grid) > 3]
    if len(rivals) > 1:
        raise InputError(f"The sheets {listed(rivals)} all hold data; save the one that you want as its own file.")
    return sheet_of_grid(largest, hints)


def read_parquet(source: Source, hints: Hints) -> Sheet:
    parquet = require("pyarrow.parquet", extra="tables", purpose="Reading Parquet files")
    try:
        file = parquet.ParquetFile(io.BytesIO(source.data))
        check_cells(file.metadata.num_rows, file.metadata.num_columns)
        records: list[dict[str, Any]] = []
        size = 0
        for batch in file.iter_batches(1024):
            if (size := size + batch.nbytes) > MAX_BYTES:
                raise TooLargeError(f"The data is over the limit of {MAX_BYTES:,} bytes. Split the file.")
            records += map(_flattened, batch.to_pylist())
    except TooLargeError:
        raise
    except Exception as error:
        raise InputError(f"The Parquet file cannot be read ({error}); write or download it again.") from None
    sheet = Sheet.of_records(records)
    if "__index_level_0__" in sheet.columns:  # Where pandas stores a nameless index.
        sheet.columns.setdefault("index", sheet.columns.pop("__index_level_0__"))
    return sheet


def read_json(source: Source, hints: Hints) -> Sheet:
    """An object on each line, or one array of objects."""
    lines = source.lines()
    if next(iter(lines.values()), "").lstrip().startswith("["):
        array = _decoded(source.text())
        if isinstance(array, Exception):
            raise InputError(f"This is not valid JSON ({array}). Write an object on each line, or one array of them.")
        items = dict(enumerate(array, 1))
    else:
        items = {number: _decoded(line) for number, line in lines.items()}
    records = [_flattened(item) if isinstance(item, dict) else {} for item in items.values()]
    faults = {
        position: f"is not valid JSON ({item})." if isinstance(item, Exception) else "is not a JSON object."
        for position, item in enumerate(items.values())
        if not isinstance(item, dict)
    }
    return Sheet.of_records(records, list(items), faults=faults)


def _decoded(text: str) -> Any:
    """The value, or else the error."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        return error.with_traceback(None)


def _flattened(record: dict[str, Any]) -> dict[str, Any]:
    """A list of numbers, such as an embedding, becomes one column for each."""
    flat: dict[str, Any] = {}
    for name, value in record.items():
        if isinstance(value, list) and value and all(isinstance(item, int | float) for item in value):
            flat |= {f"{name}.{position}": item for position, item in enumerate(value)}
        else:
            flat[name] = value
    return flat
