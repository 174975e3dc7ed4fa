"""The makings of a single, offline HTML page. Every plain ``str`` is escaped; only ``tag`` makes markup."""

import html
import re
from collections.abc import Iterable, Mapping, Sequence
from importlib.resources import files
from typing import Any

#: Control characters but white space, and the lone surrogates that UTF-8 cannot hold.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff]")
#: Should anything slip through, the browser will still run no script and fetch nothing.
_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
#: The colours of positive and negative values.
UP, DOWN = (232, 104, 44), (46, 124, 214)


class Markup(str):
    """Text that is already HTML."""


def _escaped(content: Any) -> str:
    if isinstance(content, Markup):
        return content
    return html.escape(_UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], str(content)))


def tag(name: str, /, *children: Any, **attributes: Any) -> Markup:
    """``class_`` is written ``class``, and ``stroke_width`` as ``stroke-width``. A child that is None is left out."""
    written = "".join(f' {key.rstrip("_").replace("_", "-")}="{_escaped(value)}"' for key, value in attributes.items())
    return Markup(f"<{name}{written}>{''.join(_escaped(child) for child in children if child is not None)}</{name}>")


def page(title: str, facts: Mapping[str, Any], *content: Markup | None) -> str:
    style = tag("style", Markup(files(__package__).joinpath("page.css").read_text(encoding="utf-8")))
    head = Markup(
        f'<meta charset="utf-8"><meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
    )
    listed = tag("dl", *(item for name, fact in facts.items() for item in (tag("dt", name), tag("dd", fact))))
    body = tag("body", tag("main", tag("h1", title), listed if facts else None, *content))
    return f"<!DOCTYPE html>\n{tag('html', tag('head', head, tag('title', title), style), body, lang='en')}\n"


def framed(whole_page: str) -> str:
    """For a notebook, whose own styles must stay as they are."""
    return tag("iframe", srcdoc=whole_page, sandbox="", style="width: 100%; height: 560px; border: 0")


def table(header: Sequence[Any], rows: Iterable[Sequence[Any]]) -> Markup:
    lines = (tag("tr", *(tag("td", cell) for cell in row)) for row in rows)
    return tag("table", tag("tr", *(tag("th", name) for name in header)), *lines)


def skipped_rows(skipped: Sequence[tuple[Any, str]]) -> Markup | None:
    if not skipped:
        return None
    listed = tag("details", tag("summary", "Each row and its reason"), table(["Row", "Reason"], skipped))
    return tag("section", tag("h2", f"Skipped rows: {len(skipped):,}"), listed)


def faint(*content: Any) -> Markup:
    return tag("p", *content, class_="faint")


def readable(value: Any) -> str:
    """A float to four digits; anything else as it prints."""
    if not isinstance(value, float):
        return str(value)
    return f"{value:,.0f}" if 1e4 <= abs(value) < 1e12 else f"{value:.4g}"


def number(value: Any) -> Markup:
    return tag("span", readable(value), class_="number")


def tint(strength: float) -> tuple[int, ...]:
    """From the colour of negative values at −1, through white, to that of positive ones at 1."""
    return tuple(round(255 + abs(strength) * (channel - 255)) for channel in (UP if strength > 0 else DOWN))


def colour(strength: float) -> str:
    return "#{:02x}{:02x}{:02x}".format(*tint(strength))


def bar(value: float, longest: float, label: str, fill: str | None = None) -> Markup:
    """Coloured by its sign, unless ``fill`` is given."""
    width, fill = abs(value) / (longest or 1), fill or colour(1 if value > 0 else -1)
    filled = tag("span", style=f"width: {width:.0%}; background: {fill}")
    return tag("span", tag("span", filled, class_="bar"), label, class_="number")


def picture(width: int, height: int, description: str, *shapes: Markup) -> Markup:
    size = {"width": width, "height": height, "viewBox": f"0 0 {width} {height}"}
    return tag("svg", *shapes, **size, role="img", aria_label=description)
