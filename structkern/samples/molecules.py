"""RDKit molecules and SMILES as labelled graphs of their heavy atoms."""

import re
import sys
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from structkern.arrays import Ints
from structkern.errors import InputError, SampleError
from structkern.extras import require
from structkern.samples.graph_table import Column, GraphTable
from structkern.samples.ragged import offsets_of


class _Molecule(NamedTuple):
    labels: list[str]
    elements: list[str]
    bonds: Ints
    bond_types: list[str]


def _chem() -> Any:
    return require("rdkit.Chem", extra="chem", purpose="Reading molecules")


def parse_smiles(smiles: str) -> Any:
    """The RDKit molecule, or an InputError whose message completes "Sample 3 ..."."""
    chem, text = _chem(), smiles.strip()
    # RDKit would take what follows a space for a name, and so read "I agree" as hydrogen iodide.
    if not re.fullmatch(r"[!-~]*(\s+\|.*\|)?", text):
        raise InputError(f"is not valid SMILES, as it holds a space or a character outside ASCII: {text[:80]!r}.")
    with chem.rdBase.BlockLogs():
        molecule = chem.MolFromSmiles(text)
        if molecule is not None:
            return molecule
        unchecked = chem.MolFromSmiles(text, sanitize=False)
        problems = [] if unchecked is None else chem.DetectChemistryProblems(unchecked)
    cause = problems[0].Message().strip() if problems else "it does not parse"
    raise InputError(f"is not valid SMILES ({cause}): {text[:80]!r}.")


@lru_cache(maxsize=4096)
def _atom_label(element: str, charge: int, aromatic: bool, hydrogens: int, in_ring: bool) -> str:
    """A label in the manner of SMARTS: ``cH;R`` is an aromatic ring carbon with one hydrogen."""
    label = element.lower() if aromatic else element
    label += {0: "", 1: "H"}.get(hydrogens, f"H{hydrogens}")
    label += f"{charge:+d}" if charge else ""
    return label + ";R" if in_ring else label


def _read(molecule: Any) -> _Molecule:
    atoms = [molecule.GetAtomWithIdx(i) for i in range(molecule.GetNumAtoms())]
    bonds = [molecule.GetBondWithIdx(i) for i in range(molecule.GetNumBonds())]
    elements = [sys.intern(atom.GetSymbol()) for atom in atoms]
    labels = [
        _atom_label(element, a.GetFormalCharge(), a.GetIsAromatic(), a.GetTotalNumHs(True), a.IsInRing())
        for element, a in zip(elements, atoms, strict=True)
    ]
    ends = np.array([(b.GetBeginAtomIdx(), b.GetEndAtomIdx()) for b in bonds], dtype=np.int64).reshape(-1, 2)
    return _Molecule(labels, elements, ends, [sys.intern(bond.GetBondType().name.lower()) for bond in bonds])


# Each part of a sum of kernels reads the same SMILES, and parsing costs more than any of them.
@lru_cache(maxsize=2**15)
def _read_smiles(smiles: str) -> _Molecule:
    return _read(parse_smiles(smiles))


def as_molecule(sample: Any) -> Any:
    """The RDKit molecule whose atoms are the nodes. Its hydrogens are folded away, as parsing SMILES does."""
    if isinstance(sample, str):
        return parse_smiles(sample)
    with _chem().rdBase.BlockLogs():
        return sample if sample.GetNumAtoms() == sample.GetNumHeavyAtoms() else _chem().RemoveHs(sample)


def read_molecule(sample: Any) -> _Molecule:
    """Atoms and bonds of a SMILES string or RDKit molecule; errors are as in ``parse_smiles``."""
    if isinstance(sample, str):
        return _read_smiles(sample)
    try:
        return _read(as_molecule(sample))
    except (RuntimeError, _chem().MolSanitizeException):
        raise InputError("is a molecule that has not been sanitised; call Chem.SanitizeMol on it.") from None


def tabulate(molecules: Sequence[_Molecule]) -> GraphTable:
    bonds = np.concatenate([np.empty((0, 2), np.int64), *(molecule.bonds for molecule in molecules)])
    bond_types = Column.of([kind for molecule in molecules for kind in molecule.bond_types])
    return GraphTable(
        node_offsets=offsets_of([len(molecule.labels) for molecule in molecules]),
        arc_offsets=offsets_of([2 * len(molecule.bonds) for molecule in molecules]),
        arcs=np.hstack([bonds, bonds[:, ::-1]]).reshape(-1, 2),
        directed=np.zeros(len(molecules), dtype=bool),
        node_columns={
            "label": Column.of([label for molecule in molecules for label in molecule.labels]),
            "element": Column.of([element for molecule in molecules for element in molecule.elements]),
        },
        arc_columns={"label": bond_types.take(np.arange(len(bonds)).repeat(2))},
    )


def molecule_table(samples: Sequence[Any]) -> GraphTable:
    molecules = []
    for position, sample in enumerate(samples):
        try:
            molecules.append(read_molecule(sample))
        except InputError as error:
            raise SampleError(position, str(error)) from None
    return tabulate(molecules)
