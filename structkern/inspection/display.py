"""A sample on a page: in full with its contributions in colour, or in brief for a row of a table."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np

from structkern.arrays import Floats
from structkern.inspection.drawing import draw_graph, draw_molecule
from structkern.inspection.page import Markup, bar, colour, faint, number, readable, table, tag
from structkern.inspection.views import View, text_of

#: How many characters or tokens are shown in full, and in brief; and how many columns in full.
MAX_SHOWN, BRIEF, MAX_COLUMNS = 100_000, 160, 40
#: The deepest colour, short of the full one so that text on it stays legible.
_DEEPEST = 0.75


def in_full(views: Sequence[View]) -> Markup:
    """All the views share one scale of colour."""
    largest = max((np.abs(view.values).max(initial=0) for view in views if view.values is not None), default=0) or 1
    parts: list[Markup | None] = []
    for view in views:
        strengths = None if view.values is None else _DEEPEST * view.values / largest
        parts.append(faint(view.columns) if view.columns and not isinstance(view.sample, dict) else None)
        if view.kind == "graph":
            parts.append(_drawing(view, strengths, 460, 230))
        else:
            parts.append(_cells(view) if isinstance(view.sample, dict) else _highlighted(view, strengths))
    return tag("div", *parts, class_="sample")


def in_brief(views: Sequence[View]) -> Markup:
    return tag("div", *(_drawing(view, None, 220, 84) if view.kind == "graph" else _excerpt(view) for view in views))


def _drawing(view: View, strengths: Floats | None, width: int, height: int) -> Markup:
    if view.is_molecule:
        return draw_molecule(view.sample, strengths, width, height)
    return draw_graph(view.sample, view.node_label, strengths, width, height)


def _as_text(sample: Any) -> str:
    if isinstance(sample, str | bytes | bytearray):
        return text_of(sample)
    if isinstance(sample, dict):
        return ", ".join(f"{name} = {readable(value)}" for name, value in sample.items())
    return " ".join(map(str, sample)) if isinstance(sample, list | tuple | np.ndarray) else str(sample)


def _block(text: str, *content: Any) -> Markup:
    is_sequence = len(text) > 20 and text.isascii() and text.isalpha()
    return tag("div", *content, class_="text sequence" if is_sequence else "text")


def _excerpt(view: View) -> Markup:
    text = " ".join(_as_text(view.sample).split())
    return _block(text, text if len(text) <= BRIEF else text[:BRIEF] + "…")


def _highlighted(view: View, strengths: Floats | None) -> Markup:
    text, spans = _as_text(view.sample), view.spans
    if strengths is not None and (spans is None or not isinstance(view.sample, str | bytes | bytearray)):
        # Tokens that have no place in a text are written out, with a space after each.
        text, lengths = _as_text(view.units), [len(str(unit)) for unit in view.units]
        stops = np.cumsum(np.add(lengths, 1)) - 1
        spans = list(zip(stops - lengths, stops, strict=True))
    shades = np.zeros(len(text))
    if strengths is not None and spans is not None:
        for (start, stop), strength in zip(spans, strengths, strict=True):
            shades[start:stop] += strength
    pieces, start = [], 0
    # Rounding joins neighbours into runs, which keeps the page small.
    for shade, run in groupby(shades[:MAX_SHOWN].clip(-1, 1).round(1).tolist()):
        piece = text[start : (start := start + len(list(run)))]
        pieces.append(tag("span", piece, style=f"background: {colour(shade)}") if shade else piece)
    rest = faint(f"… and {len(text) - MAX_SHOWN:,} more characters.") if len(text) > MAX_SHOWN else None
    return _block(text, *pieces, rest)


def _cells(view: View) -> Markup:
    rows: list[list[Any]] = [[name, number(value)] for name, value in view.sample.items()]
    if view.values is not None:
        order, longest = np.argsort(-np.abs(view.values), kind="stable"), np.abs(view.values).max()
        rows = [[*rows[place], bar(view.values[place], longest, f"{view.values[place]:+.3g}")] for place in order]
    rest = faint(f"… and {len(rows) - MAX_COLUMNS:,} more columns.") if len(rows) > MAX_COLUMNS else None
    return tag("div", table(["Column", "Value", "Contribution"][: len(rows[0])], rows[:MAX_COLUMNS]), rest)
