"""Reading one file like another, the limits on size, and the demo data."""

import dataclasses
import gzip
import json
import runpy
import zipfile
from pathlib import Path
from random import Random

import pytest

from structkern import read_dataset
from structkern.io.dataset import Layout
from structkern.io.read import read_file
from tests.io.data_files import MESSAGES, SMILES, TEXTS, VALUES, delimited, write, zipped

DATASETS = Path(__file__).parents[2] / "datasets"
TEXT = delimited([("topic", "note"), *MESSAGES])


def like(folder, training, name, content, target=False, **options):
    layout = read_file(write(folder, "training", training), **options).layout
    stored = Layout(**json.loads(json.dumps(dataclasses.asdict(layout))))
    return read_file(write(folder, name, content), like=stored, target=target)


@pytest.mark.parametrize("training", [TEXT, delimited(MESSAGES, "\t")])
@pytest.mark.parametrize(
    "content",
    [
        TEXT,
        delimited(MESSAGES, "\t"),
        delimited([("text",), *zip(TEXTS)]),
        delimited([("id", "text", "topic"), *((i, text, "") for i, text in enumerate(TEXTS))]),
        delimited(zip(TEXTS)),
    ],
)
def test_a_table_to_predict_needs_no_target(tmp_path, training, content):
    data = like(tmp_path, training, "new.csv", content).dataset
    assert (list(data.X), data.y, data.skipped) == (TEXTS, None, [])


@pytest.mark.parametrize(
    "lines",
    [
        TEXTS,
        ["Ok"],
        ["12:30"],
        ["No.", "See you at six"],
        ["Hello, how are you", "Win, win and win again"],
        ["Hi, call me", "Hi, where are you", "Hi, lunch today?", "Hi, running late"],
        ["no, thank you", "fine"],
        ["You have won 1,000"],
        ['"Quoted" from the start', '"All quoted"'],
        ["call 555 1234", "call 555 9876"],
        ["hello", "12345"],
    ],
)
def test_plain_lines_to_predict_are_kept_whole(tmp_path, lines):
    assert list(like(tmp_path, TEXT, "new.txt", "\n".join(lines)).dataset.X) == lines


def test_every_row_to_predict_has_a_record(tmp_path):
    training = delimited([("smiles", "logS"), *zip(SMILES, VALUES, strict=True)])
    reading = like(tmp_path, training, "new.csv", "ID,SMILES,logS\na,C(C,1\nb,CCN,\n\nc,,2\nd,C,oops\n")
    found = [(row, name, reason is None) for row, name, reason in reading.records]
    assert found == [(2, "a", False), (3, "b", True), (5, "c", False), (6, "d", True)]
    assert list(reading.dataset.X) == ["CCN", "C"]
    assert [r.reason is None for r in like(tmp_path, training, "new.txt", "oops\nCCO\n").records] == [False, True]
    assert len(like(tmp_path, training, "new.txt", "oops\n").dataset) == 0


def test_columns_are_matched_by_name_or_else_by_order(tmp_path):
    training = "label,u,v\na,1,2\nb,3,4\n"
    assert like(tmp_path, training, "new.csv", "V,w,U\n6,0,5\n").dataset.X.tolist() == [[5, 6]]
    assert like(tmp_path, training, "new.csv", "5,6\n").dataset.X.tolist() == [[5, 6]]
    assert like(tmp_path, "a,1,2\nb,3,4\na,0,0\n", "new.csv", "5,6\n", y=0).dataset.X.tolist() == [[5, 6]]
    with pytest.raises(ValueError, match="lacks the training data's 'v'"):
        like(tmp_path, training, "new.csv", "u,w\n5,6\n")


def test_a_table_keeps_the_names_and_kinds_of_training(tmp_path):
    X = like(
        tmp_path, "city,size,y\nOslo,1,2\nBonn,3,4\nOslo,5,6\nBonn,7,8\n", "new.csv", "Size,City\n5,12\n"
    ).dataset.X
    assert (X.to_dict("list"), X.attrs["kinds"]["city"]) == ({"city": ["12"], "size": [5]}, "category")


def test_a_test_file_has_the_target_of_training(tmp_path):
    training = "text,code,stars\nfirst of two,007,1\nsecond of two,12,2\n"
    assert like(tmp_path, training, "test.csv", "stars,CODE,text\n1,12,hi\n", True, y="code").dataset.y[0] == "12"
    with pytest.raises(ValueError, match="no column 'code'"):
        like(tmp_path, training, "test.csv", "stars,text\n1,hi\n", True, y="code")


def test_sparse_rows_get_the_width_of_training(tmp_path):
    reading = like(tmp_path, "1 1:1 3:1\n-1 2:1\n", "new", "2:5\n1 1:2\n1 4:1\n")
    assert reading.dataset.X.tolist() == [[0, 5, 0], [2, 0, 0]]
    assert reading.records[2].reason == "has feature 4, which the training data did not have."
    assert like(tmp_path, "1 0:1 1:1\n-1 1:1\n", "new", "1 1:5\n").dataset.X.tolist() == [[0, 5]]


def test_a_flat_folder_to_predict(tmp_path):
    write(tmp_path, "new/a.txt", "hello")
    reading = read_file(tmp_path / "new", like=Layout("text", {"note": "text"}, "topic"), target=False)
    assert (list(reading.dataset.X), reading.records) == (["hello"], [(1, "a.txt", None)])


@pytest.mark.parametrize("name", ["bomb.csv.gz", "bomb.zip", "bomb.xlsx"])
def test_bombs_are_refused(tmp_path, name):
    zeros = bytes(21_000_000)
    with pytest.raises(MemoryError, match="unpack it first"):
        read_dataset(write(tmp_path, name, gzip.compress(zeros) if name.endswith("gz") else zipped({"a.csv": zeros})))


def test_a_zip_whose_members_cannot_be_bounded_is_refused(tmp_path):
    with pytest.raises(ValueError, match="not compressed with deflate"):
        read_dataset(write(tmp_path, "a.zip", zipped({"a.csv": TEXT}, zipfile.ZIP_BZIP2)))


def test_a_zip_of_one_file_and_its_readme(tmp_path):
    assert list(read_dataset(write(tmp_path, "a.zip", zipped({"messages": TEXT, "readme": "About"}))).X) == TEXTS


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(10**9 + 1)
    for path in (tmp_path / "huge.csv", tmp_path):
        with pytest.raises(MemoryError, match=r"limit of 1\.0 GB"):
            read_dataset(path)


def test_a_wide_header_over_short_rows_is_refused_before_padding(tmp_path):
    text = "".join(json.dumps({f"key{i}": 1}) + "\n" for i in range(8000))
    with pytest.raises(MemoryError, match="cells"):
        read_dataset(write(tmp_path, "a.jsonl", text))


def test_a_missing_file(tmp_path):
    with pytest.raises(FileNotFoundError, match="nowhere"):
        read_dataset(tmp_path / "nowhere.csv")


@pytest.mark.parametrize(
    ("name", "writer", "kind"),
    [("messages.tsv", "messages", "text"), ("RINGS", "rings", "graph"), ("molecules.csv", "molecules", "molecule")],
)
def test_the_demo_data_reads_whole_and_comes_from_its_script(tmp_path, name, writer, kind):
    script = runpy.run_path(str(DATASETS / "generate.py"))
    script[f"write_{writer}"](tmp_path, Random(script["SEED"]))
    data, again = read_dataset(DATASETS / name), read_dataset(tmp_path / name)
    assert (data.kind, data.skipped) == (kind, [])
    assert data.y.tolist() == again.y.tolist()
