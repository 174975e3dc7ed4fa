"""What every kernel must do. A new kernel adds its oracle and one line to ``CASES``."""

import copy
import pickle
from functools import partial
from typing import NamedTuple

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import structkern as sk
from structkern.engine import threads, tiles
from structkern.kernels.catalogue import KERNELS
from structkern.kernels.spec import parse_spec, to_spec
from structkern.samples.collection import object_array, take
from tests import generators as make
from tests import oracles

N = 13
TEXT, DNA, GRAPHS, TREES, POINTS = make.strings(N), make.dna(N), make.graphs(N), make.trees(N), make.points(N)
PLAIN_GRAPHS, UNDIRECTED = make.graphs(N, labelled=False), make.graphs(N, kinds=(nx.Graph, nx.MultiGraph))
CATEGORIES = [[word[:1], len(word) % 3] for word in TEXT]
TABLE = pd.DataFrame({"text": TEXT, "x": POINTS[:, 0], "y": POINTS[:, 1]}, index=range(N, 0, -1))


class Case(NamedTuple):
    kernel: sk.Kernel
    oracle: object
    samples: object
    definite: bool = True


def structured(kind, oracle, samples, **parameters):
    """Normalised and raw."""
    definition = partial(oracle, **parameters)
    normalised = Case(kind(**parameters), oracles.normalised(definition), samples)
    return [normalised, Case(kind(**parameters, normalize=False), definition, samples)]


def radial(kind, profile, samples=POINTS, bandwidth=1.7, definite=True, **parameters):
    def definition(x, y):
        return profile(oracles.scaled_distance(x, y, np.array(bandwidth)), **parameters)

    return Case(kind(bandwidth=bandwidth, **parameters), definition, samples, definite)


spectrum, walk = (
    partial(structured, sk.Spectrum, oracles.spectrum),
    partial(structured, sk.RandomWalk, oracles.random_walk),
)
colours = partial(structured, sk.WeisfeilerLehman, oracles.weisfeiler_lehman)
bigrams = partial(oracles.spectrum, k=2)
CASES = [
    *spectrum(TEXT, k=2),
    *spectrum(TEXT, k=(1, 4), weighting="binary"),
    *spectrum(TEXT, k=(2, 3), match="min"),
    *spectrum(TEXT, k=(1, 2), match="minmax"),
    *spectrum([text.encode() for text in TEXT], k=2),
    *spectrum([[(letter, 1) for letter in text] for text in TEXT], k=2),
    *structured(sk.Subsequence, oracles.subsequence, TEXT, k=3, decay=0.7),
    *structured(sk.Subsequence, oracles.subsequence, TEXT, k=(1, 3), decay=1),
    *structured(sk.Mismatch, oracles.mismatch, DNA, k=3),
    *structured(
        sk.Mismatch, oracles.mismatch, make.strings(N, "ABCDEFGHI", 8), k=4, mismatches=2, alphabet="ABCDEFGHI"
    )[1:],
    *structured(sk.GappedKmer, oracles.gapped_kmer, DNA, window=4, k=2, reverse_complement=True),
    *structured(sk.GappedKmer, oracles.gapped_kmer, DNA, window=9, k=4, reverse_complement=True),
    *structured(sk.WeightedDegree, oracles.weighted_degree, DNA, degree=4),
    *colours(GRAPHS, iterations=2),
    *colours(GRAPHS, iterations=0),
    *colours(GRAPHS, iterations=2, match="min", edge_label=None),
    *colours(GRAPHS, iterations=1, match="minmax", node_label=None),
    *structured(sk.ShortestPath, oracles.shortest_path, GRAPHS),
    *structured(sk.ShortestPath, oracles.shortest_path, GRAPHS, match="min", node_label=None),
    *walk(GRAPHS, steps=3, decay=0.3),
    *walk(GRAPHS, steps=None, decay=0.03),
    *walk(UNDIRECTED, steps=None, decay=0.03),
    *walk(GRAPHS, steps=None, decay=0.4, series="exponential"),
    *walk(PLAIN_GRAPHS, steps=None, decay=0.02),
    *walk(PLAIN_GRAPHS[:7] + GRAPHS[7:], steps=2, decay=2, series="exponential"),
    *structured(sk.SubsetTree, oracles.subset_tree, TREES, decay=0.6),
    radial(sk.Gaussian, oracles.gaussian),
    radial(sk.Gaussian, oracles.gaussian, bandwidth=[0.5, 2.0, 3.0]),
    radial(sk.Gaussian, oracles.gaussian, make.points(N, 40) + 1e8, bandwidth=6.0),
    *(radial(sk.Matern, oracles.matern, nu=nu) for nu in (0.05, 0.5, 1, 1.5, 2.5, 7.3, 21, 25, 60)),
    radial(sk.Epanechnikov, oracles.epanechnikov, definite=False),
    radial(sk.Tricube, oracles.tricube, definite=False),
    radial(sk.Uniform, oracles.uniform, definite=False),
    Case(sk.Linear(), np.dot, POINTS),
    Case(sk.Polynomial(2, gamma=0.5, coef0=3), lambda x, y: (0.5 * x @ y + 3) ** 2, POINTS),
    Case(sk.Categorical(0.3), partial(oracles.categorical, similarity=0.3), CATEGORIES),
    Case(
        sk.Matern(0.5, bandwidth=3, over=sk.Spectrum(2, normalize=False)),
        lambda x, y: oracles.matern(oracles.induced_distance(bigrams, x, y) / 3, 0.5),
        TEXT,
    ),
    Case(
        0.3 * sk.Spectrum(2, normalize=False)
        + sk.Spectrum(1, normalize=False) ** 2 * sk.Subsequence(2, normalize=False),
        lambda x, y: 0.3 * bigrams(x, y) + oracles.spectrum(x, y, 1) ** 2 * oracles.subsequence(x, y, 2),
        TEXT,
    ),
    Case(
        sk.Spectrum(2, normalize=False).on("text") * sk.Gaussian().on(["y", "x"]),
        lambda a, b: bigrams(a[0], b[0]) * oracles.gaussian(oracles.scaled_distance(a[1:], b[1:])),
        TABLE,
    ),
    Case(sk.Linear().on("x"), lambda a, b: a[1] * b[1], TABLE),
]
close = partial(assert_allclose, rtol=1e-11, atol=1e-13)
every_kernel = pytest.mark.parametrize("case", CASES, ids=lambda case: to_spec(case.kernel))


def test_every_kernel_has_a_case():
    assert {type(case.kernel) for case in CASES} == set(KERNELS.values())


@every_kernel
def test_equals_its_oracle_and_is_a_gram(case):
    K = case.kernel(case.samples)
    rows = list(case.samples.itertuples(index=False)) if case.samples is TABLE else case.samples
    close(K, oracles.gram(case.oracle, rows))
    assert K.dtype == np.float64
    assert_array_equal(K, K.T)
    assert_array_equal(K.diagonal(), case.kernel.diag(case.samples))
    assert not case.definite or np.linalg.eigvalsh(K)[0] >= -1e-12 * K.max()


@every_kernel
def test_values_do_not_depend_on_the_batch(case):
    K, order = case.kernel(case.samples), np.random.default_rng(0).permutation(N)
    for queries, training in [(order, order), (order[:4], order[3:]), (order, order[:1]), (np.arange(2), order)]:
        X, Y = take(case.samples, queries), take(case.samples, training)
        close(case.kernel(X, Y), K[np.ix_(queries, training)])
        close(clone(case.kernel).fit(Y).transform(X), K[np.ix_(queries, training)])
    assert case.kernel(take(case.samples, order[:0]), case.samples).shape == (0, N)
    assert case.kernel(case.samples, take(case.samples, order[:0])).shape == (N, 0)


@every_kernel
def test_values_do_not_depend_on_tiles_or_threads(case, monkeypatch):
    K = case.kernel(case.samples)
    monkeypatch.setattr(threads, "QUICK", 0)
    monkeypatch.setattr(tiles, "_tile_shape", lambda *_: (3, 5))
    with sk.config_context(n_threads=1):
        alone = case.kernel(case.samples)
    with sk.config_context(n_threads=3):
        assert_array_equal(case.kernel(case.samples), alone)
        close(case.kernel(case.samples, copy.copy(case.samples)), K)
    assert_array_equal(alone, alone.T)
    close(alone, K)


@every_kernel
def test_encoding_can_be_sliced_and_pickled(case):
    K, encoding, index = case.kernel(case.samples), case.kernel._encode(case.samples), np.array([5, 0, 5, 2])
    part = pickle.loads(pickle.dumps(encoding.take(index)))
    close(tiles.matrix(part, encoding.take(slice(2, 9))), K[index, 2:9])
    close(part.diag, K.diagonal()[index])
    if (features := encoding.features()) is not None:
        close((features.to_sparse() @ features.to_sparse().T).toarray(), K)


@every_kernel
def test_clone_pickle_and_spec(case):
    fitted = clone(case.kernel).fit(case.samples)
    K = fitted.transform(case.samples)
    assert_array_equal(pickle.loads(pickle.dumps(fitted)).transform(case.samples), K)
    close(parse_spec(to_spec(fitted)).fit_transform(case.samples), K)
    assert not hasattr(clone(fitted), "basis_")


@every_kernel
def test_any_container_is_read_and_left_untouched(case):
    def state(samples):
        rows = samples if isinstance(samples, list) else np.asarray(samples).tolist()
        return [repr((x.adj, x.nodes(data=True)) if isinstance(x, nx.Graph) else x) for x in rows]

    before, K = state(case.samples), case.kernel(case.samples)
    assert state(case.samples) == before
    if case.kernel._kind in ("string", "graph", "tree"):
        boxed = object_array(case.samples)
        for container in (tuple(case.samples), boxed, pd.Series(boxed, index=np.arange(N)[::-1])):
            assert_array_equal(case.kernel(container), K)
