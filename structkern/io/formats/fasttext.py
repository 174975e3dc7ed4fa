"""fastText's lines: a text with ``__label__name`` before it, after it or within it."""

import re

from structkern.io.sheet import Hints, Sheet
from structkern.io.source import Source

_LABEL = re.compile(r"(?<!\S)__label__(\S*)\s*")


def is_fasttext(lines: list[str]) -> bool:
    return 2 * sum(bool(_LABEL.search(line)) for line in lines) >= len(lines)


def read_fasttext(source: Source, hints: Hints) -> Sheet:
    lines = source.lines()
    labels = [list(dict.fromkeys(_LABEL.findall(line))) for line in lines.values()]
    columns = {
        "label": [" ".join(found) for found in labels],
        "text": [_LABEL.sub("", line).strip() for line in lines.values()],
    }
    faults = {
        position: f"has {len(found)} labels, but a sample has one class; keep one."
        for position, found in enumerate(labels)
        if len(found) > 1 and hints.target
    }
    return Sheet(columns, list(lines), faults, x={"text": "text"})
