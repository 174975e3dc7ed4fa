import json
import sys

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from rdkit import Chem

from structkern import WeisfeilerLehman, read_dataset
from tests.io.data_files import LABELS, MESSAGES, SMILES, TEXTS, VALUES, contents, write, zipped

WRITERS = {
    "data.xlsx": lambda frame, path: frame.to_excel(path, startrow=2),
    "data.parquet": lambda frame, path: frame.set_axis([9, 4, 7, 1, 2, 8]).to_parquet(path),
    "data.jsonl.gz": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "data.json": lambda frame, path: frame.to_json(path, orient="records", indent=2),
}


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize(("X", "y"), [(TEXTS, ["NA", "007"] * 3), (SMILES, VALUES)])
def test_typed_tables(tmp_path, name, X, y):
    WRITERS[name](pd.DataFrame({"first": X, "second": y}), tmp_path / name)
    assert contents(read_dataset(tmp_path / name)) == (X, y, [])


def test_a_workbook_may_have_notes_but_not_two_tables(tmp_path):
    table, path = pd.DataFrame(MESSAGES * 2, columns=["label", "text"]), tmp_path / "data.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"About": ["Exported in May"]}).to_excel(book, sheet_name="notes")
        table.to_excel(book, sheet_name="May")
    assert list(read_dataset(path).X) == TEXTS * 2
    with pd.ExcelWriter(path, mode="a") as book:
        table.to_excel(book, sheet_name="June")
    with pytest.raises(ValueError, match="'May', 'June'"):
        read_dataset(path)


def test_bad_json_lines_are_skipped_and_lists_are_vectors(tmp_path):
    lines = [json.dumps({"v": [1, 2.5], "label": "a"}), "{oops", "", "[" * 100_000, '{"V": [3, 4], "Label": "b"}', "7"]
    data = read_dataset(write(tmp_path, "data.jsonl", "\n".join(lines)))
    assert (data.X.tolist(), data.y.tolist()) == ([[1, 2.5], [3, 4]], ["a", "b"])
    assert [row for row, _ in data.skipped] == [2, 4, 6]


def test_fasttext(tmp_path):
    lines = [f"__label__{label} {text}" for label, text in MESSAGES]
    lines += ["label comes last __label__ham", "__label__a __label__b two labels", "no label", "__label__ham"]
    data = read_dataset(write(tmp_path, "train.txt", "\n".join(lines)))
    assert (list(data.X), data.y.tolist()) == ([*TEXTS, "label comes last"], [*LABELS, "ham"])
    assert [row for row, _ in data.skipped] == [8, 9, 10]


@pytest.mark.parametrize(
    ("header", "y", "ids"),
    [
        ("{label}", [1, 0, 1, 0], list("1234")),
        ("s{n}|{label}", [1, 0, 1, 0], ["s0", "s1", "s2", "s3"]),
        ("s{n} len=6 label={label}", [1, 0, 1, 0], ["s0", "s1", "s2", "s3"]),
        ("s{n}", None, ["s0", "s1", "s2", "s3"]),
        ("db|{n} a b c d e f g h i j{n}", None, ["db|0", "db|1", "db|2", "db|3"]),
    ],
)
def test_fasta(tmp_path, header, y, ids):
    text = "".join(f">{header.format(n=n, label=1 - n % 2)}\nacg\nTT{base}\n\n" for n, base in enumerate("acgn"))
    data = read_dataset(write(tmp_path, "sites.txt", text))
    assert contents(data) == (["ACGTTA", "ACGTTC", "ACGTTG", "ACGTTN"], y, [])
    assert (data.kind, data.ids.tolist()) == ("sequence", ids)


@pytest.mark.parametrize("header", ["", "smiles name logS\n"])
@pytest.mark.parametrize("separator", " \t")
def test_smiles_files(tmp_path, header, separator):
    names = ["ethanol", "carbolic acid", "acetamide", "m4", "m5", "methyl cyanide"]
    lines = [separator.join(map(str, row)) for row in zip([*SMILES, "C(C"], [*names, "x"], [*VALUES, 1], strict=True)]
    data = read_dataset(write(tmp_path, "set.smi", header.replace(" ", separator) + "\n".join(lines)))
    assert (list(data.X), data.y.tolist(), data.ids.tolist()) == (SMILES, VALUES, names)
    assert [row for row, _ in data.skipped] == [7 + bool(header)]


def test_sdf_keeps_the_records_around_a_broken_one(tmp_path):
    blocks = [Chem.MolToMolBlock(Chem.AddHs(Chem.MolFromSmiles(smiles))) for smiles in ("CCO", "CC#N", "Oc1ccccc1")]
    blocks.insert(1, blocks[0][:150] + "\n")
    blocks.insert(3, Chem.MolToMolBlock(Chem.MolFromSmiles("FC(F)(F)(F)F", sanitize=False)))
    text = "".join(f"m{n}{block}> <logS>\n{n}.5\n\n$$$$\n" for n, block in enumerate(blocks))
    data = read_dataset(write(tmp_path, "set.sdf", text))
    assert (list(data.X), data.y.tolist()) == (["CCO", "CC#N", "Oc1ccccc1"], [0.5, 2.5, 4.5])
    assert (data.ids.tolist(), [row for row, _ in data.skipped]) == (["m0", "m2", "m4"], [2, 4])
    assert "valence" in data.skipped[1].reason


def test_an_enormous_molecule_is_skipped_unparsed(tmp_path):
    data = read_dataset(write(tmp_path, "set.smi", "CCO\n" + "C" * 5001))
    assert data.skipped == [(2, "has a SMILES of 5,001 characters, over the limit of 5,000.")]


def test_graphml_files_and_folders_equal_their_graphs(tmp_path):
    graphs = [nx.path_graph("abc"), nx.DiGraph([(0, 1), (1, 1)]), nx.MultiGraph([(0, 1), (0, 1), (1, 1)])]
    writer = nx.GraphMLWriter()
    for number, graph in enumerate(graphs):
        nx.set_node_attributes(graph, dict(zip(graph, "CNC", strict=False)), "label")
        nx.write_graphml(graph, write(tmp_path, f"classes/c{number}/graph.graphml", ""))
        graph.graph["label"] = f"c{number}"
        writer.add_graph_element(graph)
    writer.dump(tmp_path / "all.graphml")
    kernel = WeisfeilerLehman(2, normalize=False)
    for name in ("all.graphml", "classes"):
        data = read_dataset(tmp_path / name)
        assert data.y.tolist() == ["c0", "c1", "c2"]
        np.testing.assert_array_equal(kernel(data.X, graphs), kernel(graphs))


def test_libsvm(tmp_path):
    data = read_dataset(write(tmp_path, "scaled", "# note\n+1 1:0.5 3:2\n-1 2:1 # note\n+1 1:nan\n-1\n"))
    assert (data.X.tolist(), data.y.tolist()) == ([[0.5, 0, 2], [0, 1, 0], [0, 0, 0]], [1, -1, -1])
    assert data.skipped == [(4, "has feature 1, which is not a finite number.")]
    assert read_dataset(write(tmp_path, "from_zero", "1 0:4 1:5\n")).X.tolist() == [[4, 5]]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("1 3:1 2:1", "Line 101"),
        ("1 2:x", "Line 101"),
        (f"1 {10**20}:1", "Line 101"),
        ("1 2000000000:1", "2,000,000,000 columns is over the limit"),
    ],
)
def test_bad_or_huge_libsvm_is_refused(tmp_path, line, message):
    with pytest.raises(ValueError, match=message):
        read_dataset(write(tmp_path, "data", "1 1:1\n" * 100 + line + "\n1 1:1\n"))


def test_a_folder_for_each_class_also_zipped(tmp_path):
    files = {"mail/ham/a.txt": "hi\r\nthere", "mail/spam/old/b": "win", "mail/spam/c.txt": b"caf\xe9"}
    files |= {"mail/.DS_Store": b"\xff", "mail/README": "About"}
    for name, content in files.items():
        write(tmp_path, name, content)
    for path in (tmp_path / "mail", write(tmp_path, "mail.zip", zipped(files))):
        data = read_dataset(path)
        assert (list(data.X), data.y.tolist()) == (["hi\nthere", "win"], ["ham", "spam"])
        assert data.ids.tolist() == ["ham/a.txt", "spam/old/b"]
        assert len(data.skipped) == 2
        assert "spam/c.txt" in data.skipped[1].reason


def test_train_and_test_folders_are_not_classes(tmp_path):
    write(tmp_path, "train/ham/a.txt", "hi")
    write(tmp_path, "test/ham/a.txt", "hi")
    with pytest.raises(ValueError, match="inside 'test', 'train'"):
        read_dataset(tmp_path)


@pytest.mark.parametrize(
    ("name", "module", "extra"),
    [
        ("a.xlsx", "openpyxl", "tables"),
        ("a.parquet", "pyarrow.parquet", "tables"),
        ("a.fasta", "Bio.SeqIO.FastaIO", "bio"),
        ("a.sdf", "rdkit.Chem", "chem"),
    ],
)
def test_a_missing_extra_is_named(tmp_path, monkeypatch, name, module, extra):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ImportError, match=f"'{extra}' extra"):
        read_dataset(write(tmp_path, name, "x"))
