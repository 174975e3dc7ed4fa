import re
from functools import partial

import networkx as nx
import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose
from rdkit import Chem

from structkern import RandomWalk, ShortestPath, WeisfeilerLehman
from structkern.kernels.graph import walk_encoding
from tests import generators as make
from tests import oracles

close = partial(assert_allclose, rtol=1e-10)
every_kind = pytest.mark.parametrize("kind", [WeisfeilerLehman, RandomWalk, ShortestPath])


def labelled(graph, labels):
    nx.set_node_attributes(graph, dict(zip(graph, labels, strict=True)), "label")
    return graph


@every_kind
def test_all_forms_of_a_graph_agree(kind):
    graphs = [nx.path_graph(4), nx.star_graph(3), nx.DiGraph([(0, 1), (1, 2), (2, 2), (3, 0)])]
    K, matrices = kind()(graphs), np.array([5 * nx.to_numpy_array(g) for g in graphs])
    for form in (
        matrices,
        matrices.tolist(),
        [scipy.sparse.csr_array(m) for m in matrices],
        [graphs[0], *matrices[1:]],
    ):
        close(kind()(form), K)
    close(kind()([g.to_directed() for g in graphs]), K)
    close(kind()([nx.subgraph_view(g, filter_node=lambda _: True) for g in graphs]), K)


@every_kind
def test_molecules(kind):
    smiles = ["C", "CC", "C=C", "c1ccccc1O", " Oc1ccccc1 ", "C[C@H](N)O", "C[C@@H](N)O", "CC.[Na+]", ""]
    K = kind(normalize=False)(smiles)
    close(kind(normalize=False)([Chem.MolFromSmiles(s.strip()) for s in smiles]), K)
    close(K[3], K[4])
    close(K[5], K[6])
    assert kind()(["CC", "C=C"])[0, 1] < 1


def test_atom_labels_and_bond_types():
    atoms = ["C", "[CH3-]", "[CH3]", "C1CC1", "CCC", "c1ccccc1", "C1=CC1"]
    assert np.linalg.matrix_rank(WeisfeilerLehman(0)(atoms)) == len(atoms)
    close(WeisfeilerLehman(0, node_label="element")(atoms), 1)
    close(WeisfeilerLehman(node_label="element", edge_label=None)(["CC", "C=C"]), 1)
    assert WeisfeilerLehman(node_label="element")(["CC", "C=C"])[0, 1] < 1


def test_direction_matters_to_colours():
    inward, outward = nx.DiGraph([(1, 0), (2, 0)]), nx.DiGraph([(0, 1), (0, 2)])
    assert WeisfeilerLehman(1, normalize=False)([inward], [outward])[0, 0] == 9


@pytest.mark.parametrize(
    ("sample", "message"),
    [
        ("C1CC", "not valid SMILES"),
        ("C(C)(C)(C)(C)C", "valence"),
        ("I agree", "holds a space"),
        (np.ones((2, 3)), r"shape \(2, 3\)"),
        (np.array([[0, np.nan], [1, 0]]), "NaN"),
        (3, "type int"),
        (None, "missing"),
        (labelled(nx.path_graph(2), [[1], [2]]), "not hashable"),
    ],
)
def test_a_bad_graph_is_named_by_position(sample, message):
    with pytest.raises(ValueError, match=f"Sample 2 .*{message}"):
        WeisfeilerLehman()([nx.path_graph(2), "CC", sample])


def test_a_missing_attribute_lists_those_present():
    graph = nx.Graph()
    graph.add_node(0, colour="red", size=1)
    with pytest.raises(ValueError, match=r"Sample 0 .*'label'.*\['colour', 'size'\]"):
        WeisfeilerLehman()([graph])
    with pytest.raises(ValueError, match=r"\['element', 'label'\]"):
        WeisfeilerLehman(node_label="symbol")(["CC"])


def test_shortest_paths_of_a_graph_searched_in_blocks():
    n = 700
    counts = 2.0 * np.arange(n - 1, 0, -1)
    K = ShortestPath(normalize=False)([nx.path_graph(2), nx.path_graph(n), nx.path_graph(3)])
    close(K[1], [2 * counts[0], counts @ counts, 4 * counts[0] + 2 * counts[1]])


@pytest.mark.parametrize("has_labels", [True, False])
@pytest.mark.parametrize("limits", [{}, {"MAX_TERMS": -1, "MAX_WALKS": 0}], ids=["explicit", "pairs"])
@pytest.mark.parametrize("series", ["geometric", "exponential"])
@pytest.mark.parametrize("steps", [0, 3, None])
def test_each_walk_algorithm_equals_the_oracle(steps, series, limits, has_labels, monkeypatch):
    for name, value in limits.items():
        monkeypatch.setattr(walk_encoding, name, value)
    graphs, parameters = make.graphs(7, seed=3, labelled=has_labels), {"steps": steps, "series": series, "decay": 0.02}
    close(
        RandomWalk(**parameters, normalize=False)(graphs),
        oracles.gram(partial(oracles.random_walk, **parameters), graphs),
    )


def test_a_sparse_graph_against_a_dense_one_keeps_every_term():
    edge, clique = [nx.path_graph(2)], [nx.complete_graph(21)]
    kernel, expected = RandomWalk(60, decay=0.1, normalize=False), 42 * (2.0**61 - 1)
    close([kernel(edge, clique), kernel(clique, edge)], expected)


def test_hydrogens_given_as_atoms_are_counted_in_the_labels():
    close(WeisfeilerLehman()([Chem.AddHs(Chem.MolFromSmiles("CCO")), "[H]OCC", "CCO"]), 1)


def test_graphs_of_one_label_each_meet_only_if_it_is_the_same():
    carbon, oxygen = (labelled(nx.path_graph(3), letter * 3) for letter in "CO")
    assert RandomWalk(None)([carbon], [oxygen])[0, 0] == 0


@pytest.mark.parametrize(
    ("graph", "decay"), [(nx.complete_graph(5), 0.1), (nx.complete_graph(5), 1 / 16), (nx.cycle_graph(300), 0.25)]
)
def test_divergence_names_the_graph_and_a_safe_decay(graph, decay):
    graphs = [nx.path_graph(2), graph]
    with pytest.raises(ValueError, match=r"Sample 1 .*diverges") as error:
        RandomWalk(None, decay=decay)(graphs)
    safe = float(re.search(r"decay=([\d.e-]+),", str(error.value))[1])
    assert np.isfinite(RandomWalk(None, decay=safe)(graphs)).all()


@pytest.mark.parametrize(
    "graph",
    [
        nx.star_graph(4),
        nx.path_graph(12),
        labelled(nx.complete_graph(5), "aabbc"),
        labelled(nx.barbell_graph(4, 8), "ab" * 8),
        labelled(nx.DiGraph([(0, 1), (1, 2), (2, 0), (1, 0), (2, 3)]), "aaba"),
    ],
)
def test_divergence_begins_exactly_at_the_spectral_radius(graph):
    critical = 1 / np.abs(np.linalg.eigvals(oracles.product_graph(graph, graph))).max()
    below = critical * 0.9999
    assert_allclose(
        RandomWalk(None, decay=below, normalize=False)([graph]), oracles.random_walk(graph, graph, None, below), 1e-9
    )
    with pytest.raises(ValueError, match="diverges"):
        RandomWalk(None, decay=critical * 1.0001)([graph])


def test_an_acyclic_graph_never_diverges():
    path = nx.path_graph(50, nx.DiGraph)
    close(RandomWalk(None, decay=3, normalize=False)([path]), sum(3.0**n * (50 - n) ** 2 for n in range(50)))


@pytest.mark.parametrize(
    "kernel", [RandomWalk(400, decay=1), RandomWalk(None, decay=9, series="exponential")], ids=repr
)
@pytest.mark.parametrize("labels", ["a" * 20, "ab" * 10])
def test_walk_overflow_is_an_error(kernel, labels):
    with pytest.raises(ValueError, match="Sample 1 overflows"):
        kernel([labelled(nx.path_graph(2), "aa"), labelled(nx.complete_graph(20), labels)])
