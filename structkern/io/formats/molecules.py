"""SMILES files and SDF."""

import re
from typing import Any

from structkern.extras import require
from structkern.io.columns.header import sheet_of_grid
from structkern.io.columns.numbers import is_number
from structkern.io.formats.delimited import read_delimited
from structkern.io.sheet import MAX_MOLECULE, Hints, Sheet
from structkern.io.source import Source

_SMILES_AND_REST = re.compile(r"(\S+(?: \|[^|]*\|)?)\s*(.*)", re.DOTALL)


def read_smiles(source: Source, hints: Hints) -> Sheet:
    """Each line is a SMILES, then perhaps a name, which may hold spaces, and numbers."""
    lines = {number: line.strip() for number, line in source.lines().items() if not line.startswith("#")}
    parts = {number: _SMILES_AND_REST.findall(line)[0] for number, line in lines.items()}
    if 2 * sum(bool(re.search("[,;]", smiles)) for smiles, _ in parts.values()) > len(parts):
        return read_delimited(source, hints)
    separator = "\t" if any("\t" in rest for _, rest in parts.values()) else None
    rests = [rest.split(separator) for _, rest in parts.values()]
    if separator is None and len(set(map(len, rests))) > 1:
        rests = _names_rejoined(rests)
    grid = {number: [smiles, *rest] for (number, (smiles, _)), rest in zip(parts.items(), rests, strict=True)}
    sheet = sheet_of_grid(grid, hints)
    if not sheet.named:
        sheet.x = dict.fromkeys(list(sheet.columns)[:1], "molecule")
    return sheet


def _names_rejoined(rests: list[list[str]]) -> list[list[str]]:
    """Uneven lines have spaces in their names. If most end in a number, that is a column of its own."""
    if 2 * sum(len(rest) > 1 and is_number(rest[-1]) for rest in rests) <= len(rests):
        return [[" ".join(rest)] for rest in rests]
    return [
        [" ".join(rest[:-1]), rest[-1]] if rest and (is_number(rest[-1]) or not position) else [" ".join(rest), ""]
        for position, rest in enumerate(rests)
    ]


def read_sdf(source: Source, hints: Hints) -> Sheet:
    """Structures become SMILES, the one form in which molecules are shown, saved and explained."""
    chem = require("rdkit.Chem", extra="chem", purpose="Reading SDF files")
    # Divided here, since after a broken record RDKit can pass over the next one without a word.
    blocks = [block for block in re.split(r"(?m)^\$\$\$\$.*\n?", source.text()) if block.strip()]
    records, faults = [], {}
    with chem.rdBase.BlockLogs():
        for position, block in enumerate(blocks):
            try:
                fields = _fields(chem, block)
            except (ValueError, RuntimeError) as error:
                fields, faults[position] = {}, f"is not a valid molecule ({str(error).strip().splitlines()[0]})."
            records.append(fields | {"molecule name": block.partition("\n")[0], "structure": fields.get("structure")})
    return Sheet.of_records(records, faults=faults, x={"structure": "molecule"})


def _fields(chem: Any, block: str) -> dict[str, str]:
    # Editors add and strip blank lines, but the line of counts must be the fourth.
    lines = block.split("\n")
    counts = next((i for i, line in enumerate(lines) if line.rstrip().endswith(("V2000", "V3000"))), 3)
    supplier = chem.SDMolSupplier()
    supplier.SetData("\n".join(["", "", "", *lines[counts:], "$$$$\n"]), sanitize=False, removeHs=False)
    molecule = next(supplier, None)
    if molecule is None:
        raise ValueError("its atom or bond block does not parse")
    if molecule.GetNumAtoms() > MAX_MOLECULE:
        raise ValueError(f"it is over the limit of {MAX_MOLECULE:,} atoms")
    fields = {name: molecule.GetProp(name) for name in molecule.GetPropNames()}
    chem.SanitizeMol(molecule)
    return fields | {"structure": chem.MolToSmiles(chem.RemoveHs(molecule))}
