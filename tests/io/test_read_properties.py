"""Seeded random files: what is written is read back, and damage gives a sound dataset or a clear error."""

import csv
import os
from random import Random

import numpy as np
import pytest

from structkern.errors import InputError, TooLargeError
from structkern.io.dataset import Layout
from structkern.io.read import read_file
from tests.io.data_files import MESSAGES, SMILES, TU, VALUES, contents, delimited, write, write_tu, zipped_tu

#: Raise it for a longer search.
ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "100"))

SEEDS = {
    "a.csv": delimited([("label", "text"), *MESSAGES]),
    "a.txt": delimited(MESSAGES, "\t"),
    "numbers.csv": "id;u;v;y\n1;1,5;a;2\n2;2,5;b;3\n3;4;a;1\n4;0;b;1\n",
    "fasttext.txt": "".join(f"__label__{label} {text}\n" for label, text in MESSAGES),
    "a.smi": "".join(f"{smiles} name {value}\n" for smiles, value in zip(SMILES, VALUES, strict=True)),
    "a.fasta": ">a|1\nACGT\nAC\n>b|0\nGGTT\n>c|1 k=v\nTTGA\n",
    "a.libsvm": "1 1:0.5 3:1\n-1 2:4\n1 qid:1 3:1 # note\n",
    "a.jsonl": '{"text": "one two three", "label": 1}\n{"text": "four", "label": 0, "v": [1, 2]}\n',
    "a.zip": zipped_tu(),
}
PIECES = [
    *'"\t,;|\n\r\0 -.:>#=()[]%0159é\ufeff\x1c\xa0²',
    "",
    "99999999999",
    "9" * 400,
    "1e999",
    "nan",
    "__label__",
    "id",
]
LAYOUTS = [
    None,
    Layout("text", {"text": "text"}, "label"),
    Layout("vector", {"1": "vector", "2": "vector"}, "0"),
    Layout("table", {"u": "vector", "v": "category"}, "y"),
]


def damaged(rng, content):
    data = bytearray(content.encode() if isinstance(content, str) else content)
    for _ in range(rng.randint(1, 4)):
        start, other = rng.randint(0, len(data)), rng.randint(0, len(data))
        piece = rng.choice([rng.choice(PIECES).encode()] * 4 + [data[other : other + 20], rng.randbytes(1)])
        data[start : start + rng.choice([0, 1, 1, len(piece), 10, len(data)])] = piece
    return bytes(data)


def is_read_soundly(path, **options):
    try:
        reading = read_file(path, **options)
    except (InputError, TooLargeError):
        return False
    data = reading.dataset
    assert len(data.X) == len(data.ids) == len(reading.records) - len(data.skipped)
    assert data.y is None or len(data.y) == len(data.X)
    assert data.kind != "vector" or np.isfinite(data.X).all()
    if graphs := getattr(data.X, "graphs", None):
        sizes = np.repeat(np.diff(graphs.node_offsets), np.diff(graphs.arc_offsets))
        assert ((graphs.arcs >= 0) & (graphs.arcs < sizes[:, None])).all()
        assert all(len(column.codes) == graphs.node_offsets[-1] for column in graphs.node_columns.values())
        assert all(len(column.codes) == len(graphs.arcs) for column in graphs.arc_columns.values())
    return True


@pytest.mark.filterwarnings("ignore:The labels")
@pytest.mark.parametrize("name", SEEDS)
def test_a_damaged_file_is_read_soundly_or_refused(tmp_path, name):
    rng, outcomes = Random(name), set()
    for _ in range(ROUNDS):
        like = rng.choice([None, rng.choice(LAYOUTS)])
        path = write(tmp_path, name, damaged(rng, SEEDS[name]))
        outcomes.add(is_read_soundly(path, like=like, target=like is None or rng.random() < 0.5))
    assert outcomes == {True, False}


def test_no_damage_to_a_tu_folder_puts_a_node_out_of_range(tmp_path):
    rng, outcomes = Random(0), set()
    for part in rng.choices(list(TU), k=2 * ROUNDS):
        redrawn = "".join(str(rng.randrange(9)) if c.isdigit() and rng.random() < 0.1 else c for c in TU[part])
        outcomes.add(is_read_soundly(write_tu(tmp_path, **{part: rng.choice([redrawn, damaged(rng, TU[part])])})))
    assert outcomes == {True, False}


@pytest.mark.parametrize("separator", ",;\t|")
def test_whatever_a_csv_writer_writes_is_read_back(tmp_path, separator):
    rng = Random(separator)
    for _ in range(ROUNDS):
        count = rng.randint(1, 12)
        texts = ["".join(rng.choices([*"\",;| \n'\\é", "word", "NA"], k=rng.randrange(9))) + "x" for _ in range(count)]
        labels = [*rng.choices(["NA", "007", "a b"], k=count - 1), "ham"]
        order, quoting = rng.choice([1, -1]), rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
        rows = [row[::order] for row in [("label", "text"), *zip(labels, texts, strict=True)]]
        path = write(tmp_path, "a.csv", delimited(rows, separator, quoting=quoting))
        assert contents(read_file(path).dataset) == (texts, labels, [])
