"""Writing to the terminal. Whatever came from a user's file is shown as text, and never acted on."""

import re
import sys
from collections.abc import Iterable, Sequence
from typing import TextIO

#: Control characters but the line feed, and those that reorder the text around them.
_CONTROLS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def _visible(text: str) -> str:
    return _CONTROLS.sub(lambda control: ascii(control[0])[1:-1], text)


def _write(text: str, stream: TextIO) -> None:
    encoding = stream.encoding or "utf-8"
    print(_visible(text).encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)


def note(text: str) -> None:
    """Say something about the run, on standard error."""
    _write(text, sys.stderr)


def show(text: str = "") -> None:
    """Print a result, on standard output."""
    _write(text, sys.stdout)


def show_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns after a blank line. Nothing is wrapped or cut, so that a kernel can be copied whole."""
    from rich.cells import cell_len, set_cell_size

    lines = [[_visible(str(cell)).replace("\n", " ") for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    show()
    for line in lines:
        show("  ".join(map(set_cell_size, line, widths)).rstrip())
