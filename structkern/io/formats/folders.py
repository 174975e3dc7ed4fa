"""A folder for each class, with a file for each document or GraphML graph."""

from collections.abc import Sequence

from structkern.errors import InputError
from structkern.io.formats.graphml import parse_graphs, sheet_of_graphs
from structkern.io.sheet import Sheet, listed
from structkern.io.source import Source


def read_folders(files: Sequence[Source]) -> Sheet:
    """Files outside any class have no label; a folder of only such files is one to predict."""
    shared, depth = 0, max((len(file.name.parts) for file in files), default=0)
    while shared + 2 < depth and len({file.name.parts[: shared + 1] for file in files}) == 1:
        shared += 1  # A zip usually wraps everything in one folder.
    places = [file.name.parts[shared:] for file in files]
    records = [{"file": "/".join(parts), "label": parts[0] if len(parts) > 1 else ""} for parts in places]
    splits = sorted({parts[0] for parts in places if len(parts) > 2 and parts[0].lower() in ("train", "test")})
    if splits:
        raise InputError(f"The class folders are inside {listed(splits)}; give the path of one of those.")

    if any(file.suffix == ".graphml" for file in files):
        found = [(g, r) for f, r in zip(files, records, strict=True) if f.suffix == ".graphml" for g in parse_graphs(f)]
        return sheet_of_graphs([g for g, _ in found], [g.graph | {k: v for k, v in r.items() if v} for g, r in found])
    faults = {}
    for position, (file, record) in enumerate(zip(files, records, strict=True)):
        try:
            record["text"] = file.text()
        except InputError as error:
            record["text"], faults[position] = "", f"({record['file']}) cannot be read. {error}"
    return Sheet.of_records(records, faults=faults, x={"text": "text"})
