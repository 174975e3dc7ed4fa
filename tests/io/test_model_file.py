import enum
import json
import os
import pickle
import subprocess
import sys
import zipfile
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from rdkit import Chem
from sklearn import model_selection
from sklearn.base import BaseEstimator
from sklearn.pipeline import make_pipeline

import structkern as sk
from structkern.io import model_file
from structkern.io.model_objects import ESTIMATORS, SPLITTERS
from structkern.kernels.catalogue import KERNELS
from structkern.samples.graphs import pack_graphs
from tests import generators as make
from tests.io.format_cases import CASES, FOLDER, TABLE, TEXTS, fitted, outputs


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model"


@pytest.fixture
def reloaded(path):
    def reload(model):
        sk.save_model(model, path)
        return sk.load_model(path)

    return reload


@pytest.mark.parametrize("name", CASES)
def test_a_loaded_model_gives_the_same_bits_and_saves_the_same_bytes(name, reloaded, path):
    model, X = fitted(name), CASES[name][1]
    loaded, content = reloaded(model), path.read_bytes()
    assert outputs(loaded, X) == outputs(model, X)
    reloaded(loaded)
    assert path.read_bytes() == content


@pytest.mark.parametrize("name", CASES)
def test_an_unfitted_model_keeps_its_parameters(name, reloaded):
    model = CASES[name][0]
    loaded = reloaded(model)
    assert type(loaded) is type(model)
    assert vars(loaded).keys() == vars(model).keys()
    assert repr(loaded.get_params()) == repr(model.get_params())


@pytest.mark.parametrize("name", CASES)
def test_files_of_format_1_still_open(name):
    found = outputs(sk.load_model(FOLDER / f"{name}.model"), CASES[name][1])
    for method, expected in json.loads((FOLDER / f"{name}.json").read_text()).items():
        if isinstance(expected[0], str):
            assert found[method][-3:] == expected
        else:
            assert_allclose(found[method][-3:], expected, rtol=1e-6, atol=1e-9)


def test_the_committed_files_cover_every_public_kernel_and_estimator():
    public = {
        name for name in sk.__all__ if isinstance(kind := getattr(sk, name), type) and issubclass(kind, BaseEstimator)
    }
    assert public - {"Kernel"} == {*KERNELS, *ESTIMATORS}
    models = [sk.load_model(file) for file in FOLDER.glob("*.model")]
    assert {type(part).__name__ for m in models for part in (m, *m.get_params().values())} >= public - {"Kernel"}


def test_a_new_process_gives_the_same_bits_without_pickle(tmp_path):
    names = ["ridge", "spectrum-tokens", "svr", "auto-classifier"]
    models = {name: fitted(name) for name in names}
    for name, model in models.items():
        sk.save_model(model, tmp_path / name)
    script = f"""
import json, sys, structkern as sk
from tests.io.format_cases import CASES, outputs
events = []
sys.addaudithook(lambda event, _: events.append(event) if event.startswith("pickle") else None)
models = {{name: sk.load_model({str(tmp_path)!r} + "/" + name) for name in {names}}}
assert not events
print(json.dumps({{name: outputs(model, CASES[name][1]) for name, model in models.items()}}))
"""
    run = subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parents[2], capture_output=True, check=True)
    assert json.loads(run.stdout) == {name: outputs(model, CASES[name][1]) for name, model in models.items()}


def assert_same_graphs(ours, theirs, node_label="label"):
    packed = (vars(pack_graphs(graphs, node_label, "label")) for graphs in (ours, theirs))
    np.testing.assert_equal(*packed)


def test_graphs_keep_their_class_and_the_order_of_their_arcs(reloaded):
    graphs = make.graphs(60) + make.graphs(10, labelled=False)
    graphs += [graph.subgraph(list(graph)[1:]) for graph in graphs[:20]]
    basis = reloaded(sk.WeisfeilerLehman().fit(graphs)).basis_
    assert list(map(type, basis)) == list(map(type, graphs))
    assert_same_graphs(basis, graphs)


def test_molecules_keep_their_atoms_and_bonds_in_order(reloaded):
    smiles = ["[13CH3][C@H](N)C(=O)[O-]", "c1ccc2[nH]ccc2c1", "[CH2]C", "N->[Pt]1<-NCC1", "*C |$R1;$|", "[Fe+2]", ""]
    molecules = [Chem.MolFromSmiles(text) for text in smiles]
    molecules += [Chem.AddHs(molecules[0]), Chem.RenumberAtoms(molecules[1], [3, 1, 8, 0, 5, 2, 7, 4, 6])]
    Chem.Kekulize(kekulized := Chem.MolFromSmiles("c1ccncc1"))
    assert_same_graphs(reloaded(sk.WeisfeilerLehman().fit([*molecules, kekulized])).basis_, [*molecules, kekulized])


def test_only_what_the_kernel_reads_is_stored(reloaded, path):
    graph = nx.path_graph([object(), "private name"])
    nx.set_node_attributes(graph, "C", "element")
    nx.set_node_attributes(graph, print, "private attribute")
    table = pd.DataFrame({"graph": [graph, graph], "private column": pd.date_range("2020", periods=2, tz="UTC")})
    kernel = sk.WeisfeilerLehman(node_label="element").on("graph").fit(table)
    assert_array_equal(reloaded(kernel).transform(table), kernel.transform(table))
    assert b"private" not in path.read_bytes()


class Shade(enum.IntEnum):
    RED = 1


@pytest.mark.parametrize(
    "X",
    [
        TABLE[["shade", "n"]].astype({"shade": "category", "n": "Int64"}),
        pd.DataFrame({("a", 1): [True, False], 3: pd.date_range("2020", periods=2)}),
        [
            [Shade.RED, frozenset([1, "a"])],
            [np.float32(0.1), 2**80],
            [float("inf"), "\ud83d\ude00"],
            [b"", np.str_("$")],
        ],
    ],
)
def test_categories_of_any_plain_type(X, reloaded):
    kernel = sk.Categorical(0.5).fit(X)
    assert_array_equal(reloaded(kernel).transform(X), kernel.transform(X))


@pytest.mark.parametrize("labels", [[1, 2], [True, False], [1.0, 2.0], ["$", "é"], pd.Series(["a", "b"], dtype=object)])
def test_classes_keep_their_type(labels, reloaded):
    model = sk.KernelSVC(class_weight={labels[0]: 2.0, labels[1]: 1.0}).fit(TEXTS[:2], labels)
    loaded = reloaded(model)
    assert (loaded.classes_.dtype, loaded.class_weight) == (model.classes_.dtype, model.class_weight)
    assert loaded.predict(TEXTS[:2]).tolist() == list(labels)


def test_parts_fitted_before_they_were_added_stay_fitted(reloaded):
    kernel = sk.Spectrum(2, weighting="tfidf").fit(TEXTS[:4]) + sk.Spectrum(1)
    assert_array_equal(reloaded(kernel)(TEXTS), kernel(TEXTS))


def test_a_model_whose_fit_failed_is_saved_as_unfitted(reloaded):
    with pytest.raises(ValueError, match="one class"):
        (model := sk.KernelSVC(C=3)).fit(TEXTS, [0] * len(TEXTS))
    assert vars(reloaded(model)) == model.get_params()


def test_a_model_with_no_support_vectors(reloaded):
    model = sk.KernelSVR(sk.Spectrum(2).on("note"), epsilon=100).fit(TABLE, TABLE["x"])
    assert_array_equal(reloaded(model).predict(TABLE), model.predict(TABLE))


@pytest.mark.parametrize("name", SPLITTERS)
def test_splitters(name, reloaded):
    arguments = {"PredefinedSplit": [[0, 1, 0]], "LeavePOut": [2], "LeavePGroupsOut": [2]}.get(name, [])
    splitter = getattr(model_selection, name)(*arguments)
    assert repr(reloaded(sk.KernelSVC(cv=splitter)).cv) == repr(splitter)


def test_the_note_comes_back(path):
    note = {"x": {"$": "text"}, "y": None, "rows": [1, 2.5]}
    model_file.write_model(sk.Linear(), path, note)
    assert model_file.read_model(path)[1] == note


class Spectrum(sk.Spectrum):
    pass


def nested(depth):
    return (nested(depth - 1),) if depth else 0


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (sk.KernelSVC(np.dot), r"KernelSVC\.kernel: it is a callable \(dot\)"),
        (sk.KernelSVC(sk.Spectrum(analyzer=str.split) + sk.Spectrum()), "Spectrum's analyzer is a callable"),
        (sk.KernelSVC(scoring=len), "scoring: it is a callable"),
        (sk.KernelSVC(random_state=np.random.RandomState(0)), "random_state: .* RandomState"),
        (sk.KernelSVC(Spectrum()), "not one of structkern's own"),
        (sk.KernelSVC(sk.Spectrum(0)), "k must be"),
        (sk.Spectrum(1).fit([["a"], ["b", object()]]), r"basis_\[1\]\[1\]: .* object"),
        (sk.Spectrum(1).fit([[nested(200)]]), "nested more than 100"),
        (sk.KernelSVC().fit(TEXTS[:4], range(4)).set_params(multiclass="ovo"), "would not load again"),
        (make_pipeline(sk.Linear()), "Cannot save a Pipeline"),
    ],
)
def test_what_cannot_be_stored_is_refused_by_name(model, message, path):
    path.write_bytes(b"old")
    with pytest.raises(ValueError, match=message):
        sk.save_model(model, path)
    assert path.read_bytes() == b"old"


def test_whatever_depth_can_be_saved_can_be_loaded(path):
    for depth in range(45, 55):
        try:
            sk.save_model(sk.Spectrum(1).fit([[nested(depth)]]), path)
        except ValueError:
            break
        assert sk.load_model(path).basis_ == [[nested(depth)]]
    assert 45 < depth < 54


@pytest.mark.parametrize("failure", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_a_failed_save_leaves_the_old_file_and_nothing_else(failure, path, monkeypatch):
    def fail(_descriptor):
        raise failure

    path.write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(type(failure)):
        sk.save_model(sk.Linear(), path)
    assert [file.read_bytes() for file in path.parent.iterdir()] == [b"old"]


def test_saving_keeps_permissions_and_links(path):
    path.touch(mode=0o600)
    (link := path.with_name("link")).symlink_to(path)
    sk.save_model(sk.Linear(), link)
    assert (link.is_symlink(), path.stat().st_mode & 0o777) == (True, 0o600)
    assert isinstance(sk.load_model(path), sk.Linear)


def test_bad_paths_are_named(path):
    with pytest.raises(FileNotFoundError, match=r"Cannot write .*model/inner"):
        sk.save_model(sk.Linear(), path / "inner")
    with pytest.raises(OSError, match="folder"):
        sk.save_model(sk.Linear(), path.parent)
    with pytest.raises(FileNotFoundError):
        sk.load_model(path)


def test_every_truncation_and_every_changed_byte_is_refused(path):
    sk.save_model(sk.Linear().fit(np.eye(2)), path)
    content = path.read_bytes()
    changed = (content[:i] + bytes([content[i] ^ 1 << i % 8]) + content[i + 1 :] for i in range(len(content)))
    for damaged in [*(content[:length] for length in range(len(content))), *changed, content + b"\n"]:
        path.write_bytes(damaged)
        with pytest.raises(ValueError, match="Cannot load the model file"):
            sk.load_model(path)


@pytest.mark.parametrize("compression", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
@pytest.mark.parametrize(
    ("old", "new", "message"), [(b"k=2", b"k=4", "edited"), (b'"format":1', b'"format":2', "format 2, from a newer")]
)
def test_a_file_that_was_edited_and_zipped_again(old, new, message, compression, path):
    sk.save_model(sk.Spectrum(2), path)
    with zipfile.ZipFile(path) as archive:
        text, comment = archive.read("model.json"), archive.comment
    with zipfile.ZipFile(path, "w", compression) as archive:
        archive.writestr("model.json", text.replace(old, new))
        archive.comment = comment
    with pytest.raises(ValueError, match=message if compression == zipfile.ZIP_STORED else "edited.*newer"):
        sk.load_model(path)


def test_other_files_are_told_from_truncated_ones(path):
    sk.save_model(sk.Linear(), path)
    for content, message in [(path.read_bytes()[:100], "truncated"), (pickle.dumps(sk.Linear()), "not written by")]:
        path.write_bytes(content)
        with pytest.raises(ValueError, match=message):
            sk.load_model(path)
