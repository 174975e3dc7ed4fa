"""Predictions against the truth: a confusion matrix, and a scatter plot."""

import math
from collections import Counter
from typing import Any

import numpy as np

from structkern.arrays import Array, Floats
from structkern.inspection.page import Markup, colour, faint, picture, tag

MAX_CLASSES, MAX_POINTS = 20, 3000


def confusion_matrix(true: Array, predicted: Array) -> Markup:
    """Each row is shaded by shares of its class. The rarest classes are pooled, if there are too many."""
    sizes = Counter(true.tolist())
    sizes.update(dict.fromkeys(predicted.tolist(), 0))
    shown = sorted(label for label, _ in sizes.most_common(MAX_CLASSES))
    names = [*shown, f"{len(sizes) - len(shown)} others"] if len(sizes) > len(shown) else shown
    place = {label: number for number, label in enumerate(shown)}
    counts = np.zeros((len(names), len(names)), dtype=np.int64)
    np.add.at(counts, tuple([place.get(label, -1) for label in side.tolist()] for side in (true, predicted)), 1)

    def cell(row: int, column: int) -> Markup:
        if not (n := counts[row, column]):
            return tag("td", "·", class_="faint")
        share = 0.1 + 0.55 * n / counts[row].sum()
        hit = row == column < len(shown)
        return tag("td", f"{n:,}", style=f"background: {colour(-share if hit else share)}")

    style: dict[str, Any] = {"class_": "upright"} if sum(len(str(name)) for name in names) > 50 else {}
    header = tag("tr", tag("th", "true ↓ predicted →"), *(tag("th", name, **style) for name in names))
    rows = (tag("tr", tag("th", name), *(cell(i, j) for j in range(len(names)))) for i, name in enumerate(names))
    return tag("table", header, *rows, class_="matrix")


def _ticks(low: float, high: float) -> list[float]:
    """About five round numbers."""
    power = 10.0 ** math.floor(math.log10((high - low) / 6))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor * 6 >= high - low)
    return [step * place for place in range(math.ceil(low / step), math.floor(high / step) + 1)]


def scatter(true: Floats, predicted: Floats) -> Markup:
    """Of too many points, those with the largest errors are kept, and an even share of the rest."""
    low, high = min(true.min(), predicted.min()), max(true.max(), predicted.max())
    margin = max(0.04 * (high - low), 1e-9 * abs(high)) or 1.0
    low, high = low - margin, high + margin
    left, top, side = 72, 6, 340
    bottom = top + side

    def along(value: float) -> float:
        return round(side * (value - low) / (high - low), 1)

    shapes = [tag("path", d=f"M{left} {bottom}l{side} {-side}", stroke="#98a2b3", stroke_dasharray=4)]
    for tick in _ticks(low, high):
        x, y, label = left + along(tick), bottom - along(tick), f"{tick:.7g}"
        shapes.append(tag("path", d=f"M{x} {top}v{side}M{left} {y}h{side}", stroke="#e4e7ec"))
        shapes.append(tag("text", label, x=x, y=bottom + 12))
        shapes.append(tag("text", label, x=left - 6, y=y, style="text-anchor: end"))
    shapes.append(tag("text", "true", x=left + side / 2, y=bottom + 30))
    shapes.append(tag("text", "predicted", transform=f"translate(8 {top + side / 2}) rotate(-90)"))
    by_error = np.argsort(-np.abs(true - predicted))
    kept = np.union1d(by_error[:100], by_error[:: math.ceil(len(true) / MAX_POINTS)])
    points = (tag("circle", cx=left + along(true[i]), cy=bottom - along(predicted[i]), r=2.5) for i in kept)
    shapes.append(tag("g", *points, fill=colour(-1), fill_opacity=0.45))
    thinned = faint(f"{len(kept):,} of {len(true):,} points, the worst among them.") if len(kept) < len(true) else None
    return tag("div", picture(left + side + 20, bottom + 40, "Predicted against true values", *shapes), thinned)
