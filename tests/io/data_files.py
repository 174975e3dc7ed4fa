"""Small data files for the tests of the readers."""

import csv
import io
import zipfile

MESSAGES = [
    ("ham", "See you at the station, then"),
    ("spam", "WIN a prize; reply now"),
    ("ham", 'She said "maybe" to that'),
    ("spam", "Cheap loans | no checks at all"),
    ("ham", "null"),
    ("ham", "Running late, start without me"),
]
LABELS, TEXTS = map(list, zip(*MESSAGES, strict=True))
SMILES = ["CCO", "c1ccccc1O", "CC(=O)N", "ClCCBr", "C1CCCCC1", "CC#N"]
VALUES = [0.5, -1.25, 1200.75, 3.0, -0.125, 2.5]

#: A triangle with a tail, then an edge beside an isolated node.
TU = {
    "A": "1, 2\n2, 1\n2, 3\n3, 2\n1, 3\n3, 1\n3, 4\n4, 3\n5, 6\n6, 5\n",
    "graph_indicator": "1\n1\n1\n1\n2\n2\n2\n",
    "graph_labels": "1\n-1\n",
    "node_labels": "0\n1\n0\n2\n1\n1\n3\n",
    "edge_labels": "0\n0\n1\n1\n0\n0\n2\n2\n1\n1\n",
}


def delimited(rows, separator=",", **options):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n", **options).writerows(rows)
    return text.getvalue()


def write(folder, name, content):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def write_tu(folder, **changes):
    for part, content in (TU | changes).items():
        if content is not None:
            write(folder, f"SET/SET_{part}.txt", content)
    return folder / "SET"


def zipped(members, compression=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, compression)
    return data.getvalue()


def zipped_tu():
    return zipped({f"SET/SET_{part}.txt": content for part, content in TU.items()})


def contents(dataset):
    return list(dataset.X), None if dataset.y is None else dataset.y.tolist(), dataset.skipped
