"""Each way of finding the weights, forced in turn, against the definition."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from structkern import Gaussian, Linear, NadarayaWatsonRegressor, Tricube, Uniform, config_context
from structkern.solvers import smoothing, smoothing_bandwidth, smoothing_gaussian, smoothing_tree
from structkern.solvers.smoothing_tree import group_size
from tests import smoothing_oracles as oracle

pytestmark = pytest.mark.filterwarnings("error", "ignore:No training sample has weight")


@pytest.fixture(params=["tree", "blocks"])
def branch(request, monkeypatch):
    """Forces the cost rule, with groups small enough that the tree really prunes."""
    monkeypatch.setattr(smoothing_tree, "group_size", lambda *_: 4 if request.param == "tree" else None)
    asked, candidates = [], smoothing_tree.NeighbourTree.candidates
    monkeypatch.setattr(smoothing_tree.NeighbourTree, "candidates", lambda *a: asked.append(1) or candidates(*a))
    yield
    assert bool(asked) == (request.param == "tree")


@pytest.mark.usefixtures("branch")
class TestWindows:
    @pytest.mark.parametrize("name", oracle.WINDOWS)
    @pytest.mark.parametrize(("bandwidth", "k"), [(0.05, None), ([0.3, 0.04], None), (1.0, 4), ([1, 5], 1)])
    def test_predictions(self, name, bandwidth, k):
        X, y, w = oracle.noisy_surface(300, 2)
        queries = np.random.default_rng(1).uniform(-0.3, 1.3, (60, 2))
        model = NadarayaWatsonRegressor(oracle.RADIAL[name][0](bandwidth), n_neighbors=k).fit(X, y, w)
        expected = oracle.predict(name, bandwidth, X, y, w, queries, k=k)
        assert_allclose(model.predict(queries), expected, atol=1e-10)
        assert_allclose(model._influences(queries) @ y, expected, atol=1e-10)

    def test_local_linear(self):
        X, y, w = oracle.noisy_surface(300, 2)
        model = NadarayaWatsonRegressor(Tricube(), n_neighbors=20, local_degree=1).fit(X, y, w)
        expected = oracle.predict("tricube", 1, X, y, w, X[:50] + 0.01, k=20, linear=True)
        assert_allclose(model.predict(X[:50] + 0.01), expected, atol=1e-10)

    def test_leave_one_out(self):
        X, y, w = oracle.noisy_surface(80, 2)
        grid = [0.01, 0.1, 0.3]
        model = NadarayaWatsonRegressor(Tricube(), bandwidth_grid=grid).fit(X, y, w)
        assert_allclose(model.loo_losses_, [oracle.leave_one_out_error("tricube", h, X, y, w) for h in grid])

    @pytest.mark.parametrize("origin", [0, 1e12])
    def test_samples_on_the_edge_count(self, origin):
        X = origin + np.arange(400.0)[:, None]
        y = np.random.default_rng(0).random(400)
        with_edges = np.convolve(y, np.ones(7) / 7, mode="valid")
        assert_allclose(NadarayaWatsonRegressor(Uniform(3)).fit(X, y).predict(X[3:-3]), with_edges)


def test_the_tree_keeps_the_edge_when_scaled_coordinates_round(monkeypatch):
    X, y = 1e12 + 10 * np.arange(300.0)[:, None], np.random.default_rng(0).random(300)
    monkeypatch.setattr(smoothing_tree, "group_size", lambda *_: 1)
    model = NadarayaWatsonRegressor(Uniform([30.000001])).fit(X, y)
    assert_allclose(model.predict(X[3:-3]), np.convolve(y, np.ones(7) / 7, mode="valid"))


def test_the_cost_rule_takes_the_tree_only_for_narrow_windows_in_few_dimensions():
    assert group_size(5000, 100_000, 2, neighbours=50) > 1
    assert group_size(10, 10**6, 3, neighbours=50) == 1
    assert group_size(5000, 100_000, 2, neighbours=50_000) is None
    assert group_size(5000, 100_000, 20, neighbours=5) is None
    assert group_size(5000, 100_000, 5000, neighbours=5) is None
    assert group_size(10, 100, 1, neighbours=1) is None


def test_the_tree_gives_way_to_blocks_for_coordinates_that_it_cannot_square(monkeypatch):
    monkeypatch.setattr(smoothing_tree, "group_size", lambda *_: 1)
    model = NadarayaWatsonRegressor(Uniform()).fit([[0], [1e200], [-1e200]], [1, 2, 3])
    assert_allclose(model.predict([[1e200], [0.5]]), [2, 1])


@pytest.mark.parametrize("swept", [True, False])
@pytest.mark.parametrize("columns", [1, 3, 4, 8])
def test_gaussian_sweep_and_blocks(monkeypatch, swept, columns):
    monkeypatch.setattr(smoothing, "BLAS_COLUMNS", 99 if swept else 0)
    X, y, w = oracle.noisy_surface(1100, columns)
    bandwidth, queries = np.linspace(0.1, 0.4, columns), X[:140] + 0.1
    model = NadarayaWatsonRegressor(Gaussian(bandwidth)).fit(X, y, w)
    assert (model._smoother._sweep is not None) == swept
    assert_allclose(model.predict(queries), oracle.predict("gaussian", bandwidth, X, y, w, queries), atol=1e-13)


def test_leave_one_out_across_chunks_with_sums_that_underflow():
    X, y, w = oracle.noisy_surface(600, 1)
    X[[5, 590], 0] = 9, -4
    model = NadarayaWatsonRegressor(Gaussian(), bandwidth_grid=[0.05]).fit(X, y, w)
    exponents = -((X - X.T) ** 2) / (2 * 0.05**2)
    np.fill_diagonal(exponents, -np.inf)
    weights = w * np.exp(exponents - exponents.max(axis=1, keepdims=True))
    errors = (weights @ y / weights.sum(axis=1, keepdims=True) - y) ** 2
    assert_allclose(model.loo_losses_, [np.average(errors.mean(axis=1), weights=w)], rtol=1e-10)


def test_gaussian_weights_are_exact_to_rounding():
    squared = np.linspace(0, 1400, 20_001)[None]
    weights, _ = smoothing_gaussian.GaussianWeighing().weigh(squared, np.ones(1))
    assert_allclose(weights, np.exp(-squared / 2), rtol=3e-13)
    assert_allclose(weights[0, :100], np.exp(-squared[0, :100] / 2), rtol=2e-15)


@pytest.mark.parametrize("memory", [1, 2**30])
def test_dear_distances_give_the_same_losses_held_or_not(memory):
    X, y, w = oracle.noisy_surface(30, smoothing_bandwidth._DEAR_COLUMNS)
    with config_context(memory=memory):
        model = NadarayaWatsonRegressor(Gaussian(), bandwidth_grid=[0.5, 2]).fit(X, y, w)
    assert_allclose(model.loo_losses_, [oracle.leave_one_out_error("gaussian", h, X, y, w) for h in (0.5, 2)])


@pytest.mark.parametrize("kernel", [Gaussian(0.1), Tricube(0.02), Tricube(2)])
def test_predictions_are_blocked_and_the_same_on_any_threads(kernel):
    X, y, _ = oracle.noisy_surface(4000, 2)
    model = NadarayaWatsonRegressor(kernel).fit(X, y)
    with config_context(n_threads=1):
        alone = model.predict(X)
    tracemalloc.start()
    with config_context(n_threads=2):
        together = model.predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_array_equal(alone, together)
    assert peak < 8 * len(X) ** 2 / 5


@pytest.mark.parametrize("over", [None, Linear()])
def test_some_samples_are_held_out_against_all_others(over):
    X, y, w = oracle.noisy_surface(30, 2)
    held_out = np.array([3, 11, 29])
    smoother = NadarayaWatsonRegressor(Gaussian(over=over)).fit(X, y, w)._smoother
    predictions = [oracle.smooth("gaussian", 0.3, X, y, w * (np.arange(30) != i), X[i]) for i in held_out]
    expected = np.average(((predictions - y[held_out]) ** 2).mean(axis=1), weights=w[held_out])
    assert_allclose(smoothing_bandwidth.LeaveOneOut(smoother, held_out).losses(np.array([0.3])), [expected])
