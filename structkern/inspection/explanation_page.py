"""The page that shows explanations."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from structkern.inspection.display import in_brief, in_full
from structkern.inspection.drawing import fragment_smiles
from structkern.inspection.page import Markup, bar, colour, faint, page, readable, skipped_rows, table, tag

if TYPE_CHECKING:
    from structkern.inspection.explanation import Explanation

_FEATURES, _NEIGHBORS = 8, 5


def render_explanations(
    explanations: Iterable[tuple[Any, "Explanation"]],
    *,
    title: str,
    facts: Mapping[str, Any] | None = None,
    skipped: Sequence[tuple[Any, str]] = (),
) -> str:
    """``explanations`` are pairs (the sample's name, its explanation), and ``skipped`` pairs (row, reason)."""
    return page(title, facts or {}, *(_card(name, found) for name, found in explanations), skipped_rows(skipped))


def _card(name: Any, found: "Explanation") -> Markup:
    predicted = found.prediction if found._classes else found.score
    heading = tag("h2", "Predicted: ", tag("bdi", readable(predicted)), " ", tag("span", name, class_="faint"))
    sample = heading, in_full(found._views), _legend(found)
    if all(view.kind == "string" for view in found._views):  # a text needs the whole width
        return tag("section", *sample, tag("div", _features(found), _neighbors(found), class_="pair uneven"))
    return tag("section", tag("div", *sample, _features(found)), _neighbors(found), class_="pair")


def _legend(found: "Explanation") -> Markup:
    if not found._classes:
        up, down = "raises it", "lowers it"
    else:
        up = f"for {found.target}"
        down = f"for {found._classes[0]}" if len(found._classes) == 2 else f"against {found.target}"
    keys = [tag("span", text, class_="key", style=f"background: {colour(s)}") for text, s in [(up, 0.5), (down, -0.5)]]
    if found.contributions is None:
        account = f"Score {found.score:.3g}, which this kernel does not split among the parts of a sample."
    else:
        total = found.score - found.bias
        account = f"Score {found.score:.3g} = bias {found.bias:.3g} {'−+'[total >= 0]} contributions {abs(total):.3g}"
    coloured = found.features or found._neighbor_targets is None
    return faint(*(keys if coloured else ()), account)


def _features(found: "Explanation") -> Markup | None:
    if not (features := found.features[:_FEATURES]):
        return None
    rows = [(_feature(found, name), bar(value, abs(features[0][1]), f"{value:+.3g}")) for name, value in features]
    return tag("div", tag("h3", "Strongest features"), table(["Feature", "Contribution"], rows))


def _feature(found: "Explanation", name: str) -> Markup:
    """A substructure of a molecule reads best as SMILES, and a space at the end of a substring must be seen."""
    for view in found._views:
        atoms = view.places.get(name.removeprefix(f"{view.columns}: "), ())
        if view.is_molecule and len(atoms) > 1 and (smiles := fragment_smiles(view.sample, atoms)):
            radius = name.rpartition("] ")[2].partition(" #")[0]
            return tag("span", tag("code", smiles), " ", tag("span", radius, class_="faint"), title=name)
    start, stop = len(name) - len(name.lstrip(" ")), len(name.rstrip(" "))
    return tag("code", "␣" * start, name[start:stop], "␣" * (len(name) - max(start, stop)))


def _neighbors(found: "Explanation") -> Markup | None:
    if not (neighbors := found.neighbors[:_NEIGHBORS]):
        return None
    targets, longest = found._neighbor_targets, abs(neighbors[0][1])
    rows: list[list[Any]] = []
    for place, (index, weight) in enumerate(neighbors):
        row = [tag("span", index, class_="faint number"), in_brief(found._neighbor_views[place])]
        if targets is None:
            rows.append([*row, bar(weight, longest, f"{weight:+.3g}")])
        else:
            rows.append([*row, readable(targets[place]), bar(weight, longest, f"{weight:.1%}", fill="#98a2b3")])
    header = ["#", "Sample", *(["Weight"] if targets is None else ["Target", "Share"])]
    return tag("div", tag("h3", "Training samples that weigh most"), table(header, rows))
