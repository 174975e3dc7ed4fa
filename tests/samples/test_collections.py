import os
import subprocess
import sys
from decimal import Decimal
from fractions import Fraction

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.model_selection import train_test_split

from structkern import Spectrum, WeisfeilerLehman
from structkern.samples.collection import Collection
from structkern.samples.kinds import column_kinds, kind_of
from structkern.samples.labels import label_id
from structkern.samples.molecules import molecule_table

SMILES = ["CCO", "c1ccccc1", "C", "CC(=O)[O-].[Na+]", "N#N"]


@pytest.mark.parametrize("bare", ["text", b"text", nx.path_graph(2)], ids=type)
def test_a_bare_sample_is_refused(bare):
    with pytest.raises(ValueError, match="Put it in a list"):
        Spectrum()(bare)


@pytest.mark.parametrize("missing", [None, np.nan, pd.NA])
def test_a_missing_sample_is_named_by_position(missing):
    with pytest.raises(ValueError, match="Sample 1 is missing"):
        Spectrum()(pd.Series(["a", missing], index=[7, 9], dtype=object))


@pytest.mark.parametrize("sample", [5, nx.path_graph(2), [["a"]], {"a": 1}], ids=type)
def test_a_sample_that_is_no_string_is_named(sample):
    with pytest.raises(ValueError, match="Sample 1 "):
        Spectrum()(["a", sample])


def test_labels_are_compared_by_equality():
    groups = [
        [1, 1.0, True, np.int8(1), np.float32(1), Fraction(1), Decimal(1)],
        [0.5, Fraction(1, 2)],
        ["1", np.str_("1")],
        [("a", 1), ("a", 1.0)],
        [frozenset([1, 9]), frozenset([9, 1])],
        *([value] for value in (-1, -2, 49, b"1", "11", None, "None", 2**64 + 1, (1, "a"), np.inf, object(), object())),
    ]
    ids = [set(map(label_id, group)) for group in groups]
    assert all(len(same) == 1 for same in ids)
    assert len(set.union(*ids)) == len(groups)


def test_label_ids_are_the_same_in_every_process():
    label = "('word', frozenset({'x1', 'y2', 'z3'}), 2.5)"
    code = f"from structkern.samples.labels import label_id; print(label_id({label}))"
    printed = subprocess.check_output([sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": "7"})
    assert int(printed) == label_id(("word", frozenset({"x1", "y2", "z3"}), 2.5))


def test_a_collection_stays_packed_and_reads_as_samples():
    X = Collection("graph", graphs=molecule_table(SMILES))
    part, _, index, _ = train_test_split(X, np.arange(len(X)), random_state=0)
    assert isinstance(part, Collection)
    expected = WeisfeilerLehman(normalize=False)([SMILES[i] for i in index])
    for form in (part, list(part), np.asarray(part), X[list(index)]):
        assert_array_equal(WeisfeilerLehman(normalize=False)(form), expected)
    assert list(X[-1].edges(data="label")) == [(0, 1, "triple")]


@pytest.mark.parametrize(
    ("X", "kind"),
    [
        (SMILES, "text"),
        (Collection("molecule", SMILES), "molecule"),
        ([[], ["a", "b"]], "text"),
        ([[1, 2], [3, 4]], "vector"),
        ([[1, 2, 3], [3, 4]], "text"),
        (np.zeros((4, 3, 3)), "graph"),
        ([nx.Graph()], "graph"),
        (pd.DataFrame({"a": [1]}), "vector"),
        (pd.DataFrame({"a": [1], "b": ["x"]}), "table"),
    ],
)
def test_kind_of(X, kind):
    assert kind_of(X) == kind


def test_column_kinds():
    frame = pd.DataFrame({"n": range(4), "site": list("abab"), "note": list("wxyz"), "smiles": SMILES[:4]})
    frame.attrs["kinds"] = {"smiles": "molecule"}
    assert column_kinds(frame) == {"n": "vector", "site": "category", "note": "text", "smiles": "molecule"}
