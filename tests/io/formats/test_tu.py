import networkx as nx
import numpy as np
import pytest
from sklearn.model_selection import train_test_split

from structkern import WeisfeilerLehman, read_dataset
from tests.io.data_files import TU, write, write_tu, zipped_tu

EXPECTED = [
    ([0, 1, 0, 2], [(0, 1, 0), (0, 2, 0), (1, 2, 1), (2, 3, 2)]),
    ([1, 1, 3], [(0, 1, 1)]),
]


def described(data):
    return [([label for _, label in g.nodes(data="label")], sorted(g.edges(data="label"))) for g in data.X]


def test_a_folder_gives_labelled_networkx_graphs(tmp_path):
    data = read_dataset(write_tu(tmp_path))
    assert (data.kind, data.y.tolist(), described(data)) == ("graph", [1, -1], EXPECTED)
    assert {type(graph) for graph in data.X} == {nx.Graph}


def test_a_zip_gives_the_same(tmp_path):
    assert described(read_dataset(write(tmp_path, "SET.zip", zipped_tu()))) == EXPECTED


def test_arcs_listed_twice_are_one_edge(tmp_path):
    assert described(read_dataset(write_tu(tmp_path, A=TU["A"] * 2, edge_labels=TU["edge_labels"] * 2))) == EXPECTED


def test_a_graph_is_directed_if_its_matrix_is_asymmetric(tmp_path):
    data = read_dataset(write_tu(tmp_path, A="1, 2\n2, 1\n3, 3\n6, 5\n", edge_labels=None))
    assert [(g.is_directed(), list(g.edges)) for g in data.X] == [(False, [(0, 1), (2, 2)]), (True, [(1, 0)])]
    data = read_dataset(write_tu(tmp_path, A="1, 2\n2, 1\n", edge_labels="4\n5\n"))
    assert list(data.X[0].edges(data="label")) == [(0, 1, 4), (1, 0, 5)]


def test_nodes_of_graphs_may_be_interleaved(tmp_path):
    parts = {"graph_indicator": "2\n2\n1\n2\n1\n", "node_labels": "5\n6\n7\n8\n9\n", "edge_labels": "1\n1\n2\n2\n"}
    data = read_dataset(write_tu(tmp_path, A="1, 4\n4, 1\n3, 5\n5, 3\n", **parts))
    assert described(data) == [([7, 9], [(0, 1, 2)]), ([5, 6, 8], [(0, 2, 1)])]


def test_attributes_are_kept_and_may_be_the_target(tmp_path):
    parts = {"graph_attributes": "0.25\n-3.5\n", "node_attributes": "0.5, 1\n" * 7}
    data = read_dataset(write_tu(tmp_path, graph_labels=None, node_labels=None, **parts))
    assert data.y.tolist() == [0.25, -3.5]
    assert data.X[0].nodes[0] == {"label": 0, "attributes": (0.5, 1)}


def test_samples_stay_packed_when_split_and_equal_their_graphs(tmp_path):
    data = read_dataset(write_tu(tmp_path))
    train, _ = train_test_split(data.X, random_state=0)
    assert train.items is None
    kernel = WeisfeilerLehman(2, normalize=False)
    np.testing.assert_array_equal(kernel(data.X), kernel(list(data.X)))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"A": "1, 2\n\n2, 8\n"}, "Line 3 of SET_A.txt, '2, 8', names a node outside 1 to 7"),
        ({"A": "0, 1\n"}, "outside 1 to 7"),
        ({"A": "1, 999999999999\n"}, "outside 1 to 7"),
        ({"A": f"1, {-(2**63)}\n"}, "outside 1 to 7"),
        ({"A": f"1, 2\n1, {10**30}\n2, 1\n"}, "Line 2 of SET_A.txt"),
        ({"A": "1, 2\n2, 1\n3\n1, 3\n"}, "Line 3 of SET_A.txt is '3', but should hold 2 whole"),
        ({"A": "4, 5\n"}, "joins nodes of two graphs"),
        ({"A": ""}, "SET_A.txt is empty"),
        ({"A": None}, "SET_A.txt is missing"),
        ({"graph_indicator": "1\n" * 6 + "3\n"}, "Line 7 .* names a graph outside 1 to 2"),
        ({"graph_indicator": "1\n" * 6 + "999999999999\n", "graph_labels": None}, "names a graph outside"),
        ({"graph_indicator": "0\n" * 7}, "names a graph outside"),
        ({"graph_labels": "1\n2\n3\n"}, "labels for 3 graphs"),
        ({"node_labels": "1\n"}, "SET_node_labels.txt has 1 lines, but the other files call for 7"),
        ({"edge_labels": "1\n"}, "call for 10"),
    ],
)
def test_inconsistent_files_are_refused_with_the_place(tmp_path, changes, message):
    with pytest.raises(ValueError, match=message):
        read_dataset(write_tu(tmp_path, **changes))
