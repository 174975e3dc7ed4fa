"""Molecules and graphs as inline SVG. ``strengths``, from −1 to 1, colour their atoms or nodes."""

import re
from collections.abc import Sequence
from typing import Any
from xml.etree import ElementTree

import numpy as np
import scipy.sparse

from structkern.arrays import Floats
from structkern.extras import require
from structkern.inspection.page import Markup, colour, faint, picture, tag, tint
from structkern.samples.collection import is_networkx
from structkern.samples.molecules import as_molecule

#: Beyond this many atoms or nodes, a drawing is slow to lay out and too dense to read.
MAX_DRAWN = 300


def draw_molecule(sample: Any, strengths: Floats | None, width: int, height: int) -> Markup:
    chem = require("rdkit.Chem", extra="chem", purpose="Drawing molecules")
    draw = require("rdkit.Chem.Draw.rdMolDraw2D", extra="chem", purpose="Drawing molecules")
    molecule = chem.Mol(as_molecule(sample))
    if not 0 < molecule.GetNumAtoms() <= MAX_DRAWN:
        return faint(f"A molecule of {molecule.GetNumAtoms():,} atoms, not drawn.")
    molecule.RemoveAllConformers()
    fills = {} if strengths is None else {atom: tuple(np.divide(tint(s), 255)) for atom, s in enumerate(strengths)}
    canvas = draw.MolDraw2DSVG(width, height)
    options = canvas.drawOptions()
    options.useBWAtomPalette()
    options.clearBackground, options.atomHighlightsAreCircles, options.prepareMolsBeforeDrawing = False, True, False
    options.highlightRadius, options.fixedBondLength, options.bondLineWidth = 0.55, height / 6, 1.4
    with chem.rdBase.BlockLogs():
        molecule = draw.PrepareMolForDrawing(molecule, addChiralHs=False)
        canvas.DrawMolecule(molecule, highlightAtoms=list(fills), highlightAtomColors=fills, highlightBonds=[])
    canvas.FinishDrawing()
    # Passing each shape through ``tag`` escapes any label that came with the molecule.
    shapes = (
        tag(shape.tag.partition("}")[2], shape.text, **{k: v for k, v in shape.items() if k != "class"})
        for shape in ElementTree.fromstring(re.sub(r"^<\?xml.*?\?>", "", canvas.GetDrawingText()))
    )
    return picture(width, height, chem.MolToSmiles(molecule), *shapes)


def fragment_smiles(sample: Any, atoms: Sequence[int]) -> str | None:
    """If the atoms hang together."""
    chem = require("rdkit.Chem", extra="chem", purpose="Drawing molecules")
    smiles = chem.MolFragmentToSmiles(as_molecule(sample), list(atoms), isomericSmiles=False)
    return None if "." in smiles else smiles


def draw_graph(sample: Any, label: str | None, strengths: Floats | None, width: int, height: int) -> Markup:
    """Arcs are drawn without their direction, and parallel edges as one."""
    import networkx as nx

    graph = sample if is_networkx(sample) else nx.from_scipy_sparse_array(scipy.sparse.csr_array(sample))
    if not 0 < len(graph) <= MAX_DRAWN:
        return faint(f"A graph of {len(graph):,} nodes, not drawn.")
    place = {node: number for number, node in enumerate(graph)}
    outline = nx.empty_graph(len(graph))
    outline.add_edges_from((place[u], place[v]) for u, v in graph.edges() if u != v)
    tidy = len(graph) <= 60 and nx.is_connected(outline)
    layout = nx.kamada_kawai_layout(outline) if tidy else nx.spring_layout(outline, seed=0)
    points = np.array(list(layout.values()))
    points -= points.mean(axis=0)
    points = points @ np.linalg.svd(points.T @ points)[0]  # the long axis lies flat
    points -= (points.min(axis=0) + points.max(axis=0)) / 2
    radius = round(min(height / 18, height / 3.5 / len(graph) ** 0.5), 1)
    room = np.array([width, height]) / 2
    points = (room + points * np.min((room - radius - 2) / np.maximum(points.max(axis=0), 1e-9))).round(1)

    path = "".join("M{} {}L{} {}".format(*points[u], *points[v]) for u, v in outline.edges)
    shapes = [tag("path", d=path, stroke="#98a2b3")]
    for number, (node, data) in enumerate(graph.nodes(data=True)):
        (x, y), fill = points[number], "white" if strengths is None else colour(strengths[number])
        text = tag("text", str(data[label])[:3], x=x, y=y) if label in data and radius >= 8 else None
        disc = tag("circle", cx=x, cy=y, r=radius, fill=fill, stroke="#667085")
        shapes.append(tag("g", tag("title", f"node {node}"), disc, text))
    return picture(width, height, f"A graph of {len(graph)} nodes", *shapes)
