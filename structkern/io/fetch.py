"""Downloading public benchmark sets into a cache."""

import os
import re
from pathlib import Path

from structkern.errors import InputError
from structkern.extras import require
from structkern.io.dataset import Dataset
from structkern.io.read import read_dataset

TU_ADDRESS = "https://www.chrsmrrs.com/graphkerneldatasets"
MOLECULENET_ADDRESS = "https://deepchemdata.s3-us-west-1.amazonaws.com/datasets"

#: The file, SMILES column and target of each set; those with many targets have no usual one.
MOLECULENET = {
    "esol": ("delaney-processed.csv", "smiles", "measured log solubility in mols per litre"),
    "freesolv": ("SAMPL.csv", "smiles", "expt"),
    "lipophilicity": ("Lipophilicity.csv", "smiles", "exp"),
    "bace": ("bace.csv", "mol", "Class"),
    "bbbp": ("BBBP.csv", "smiles", "p_np"),
    "hiv": ("HIV.csv", "smiles", "HIV_active"),
    "clintox": ("clintox.csv.gz", "smiles", None),
    "sider": ("sider.csv.gz", "smiles", None),
    "tox21": ("tox21.csv.gz", "smiles", None),
}


def fetch_dataset(
    name: str,
    *,
    y: str | int | None = None,
    cache: str | os.PathLike[str] | None = None,
    mirror: str | None = None,
    sha256: str | None = None,
) -> Dataset:
    """Download a TU or MoleculeNet set, once, and read it. Needs the ``fetch`` extra.

    No checksums are built in. A first download is kept only if it reads as a dataset; its SHA-256 is then
    recorded beside it and checked on every later use. Pass ``sha256`` to pin the first download too.

    Args:
        name: ``"ESOL"``, ``"FreeSolv"``, ``"Lipophilicity"``, ``"BACE"``, ``"BBBP"``, ``"HIV"``, ``"ClinTox"``,
            ``"SIDER"`` or ``"Tox21"``; any other is taken for a TU set, such as ``"MUTAG"``.
        y: The target column, if not the set's usual one.
        cache: The folder for downloads; by default ``$STRUCTKERN_DATA``, or else the user's cache folder.
        mirror: The address of a folder that holds the publisher's files under the same names.
        sha256: The checksum that the file must have.
    """
    if not isinstance(name, str) or not re.fullmatch(r"\w[\w.-]*", name, re.ASCII):
        raise InputError(f"{name!r} is not the name of a data set, such as 'MUTAG'. Open files with read_dataset.")
    pooch = require("pooch", extra="fetch", purpose="Downloading data sets")
    file, x, usual_y = MOLECULENET.get(name.lower(), (f"{name}.zip", None, None))
    address = f"{(mirror or (MOLECULENET_ADDRESS if x else TU_ADDRESS)).rstrip('/')}/{file}"
    folder = Path(cache or os.environ.get("STRUCTKERN_DATA") or pooch.os_cache("structkern")).expanduser()
    path, record = folder / file, folder / f"{file}.sha256"
    recorded = record.read_text().strip() if record.exists() else None
    try:
        pooch.retrieve(address, sha256 or recorded or None, fname=file, path=folder)
    except OSError as error:
        raise OSError(
            f"{address} could not be fetched into {folder} ({error}). Check the name, whose case matters, and the "
            "connection, or download the file yourself and open it with read_dataset."
        ) from None
    except ValueError as error:
        cure = "Check sha256" if sha256 else f"If the publisher has changed the file, delete {record}"
        raise InputError(f"{address} was refused: {error} {cure}.") from None

    try:
        dataset = read_dataset(path, x, usual_y if y is None else y)
    except InputError:
        if not (recorded or sha256):  # It may be an error page, which must not be served from the cache for ever.
            path.unlink()
        raise
    if sha256 or not recorded:
        record.write_text(pooch.file_hash(path))
    return dataset
