import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor, RadiusNeighborsRegressor
from sklearn.utils.estimator_checks import check_estimator

from structkern import (
    Epanechnikov,
    Gaussian,
    Linear,
    Matern,
    NadarayaWatsonClassifier,
    NadarayaWatsonRegressor,
    Spectrum,
    Tricube,
    Uniform,
    load_model,
    save_model,
)
from tests import smoothing_oracles as oracle

pytestmark = pytest.mark.filterwarnings("error")

X, Y, W = oracle.noisy_surface(50, 2)
QUERIES = np.random.default_rng(1).random((15, 2))
LINE, STEPS = [[0.0], [1.0], [2.0]], [10.0, 20.0, 40.0]
WORDS = ["banana", "bandana", "cabana", "cherry", "berry", "merry", "sherry", "band"]


@pytest.mark.parametrize("model", [NadarayaWatsonRegressor(), NadarayaWatsonClassifier()], ids=repr)
def test_scikit_learn_conventions(model):
    check_estimator(model, on_skip=None)


@pytest.mark.parametrize("name", oracle.RADIAL)
@pytest.mark.parametrize("bandwidth", [0.5, [0.4, 0.9]])
@pytest.mark.parametrize(("k", "degree"), [(None, 0), (None, 1), (8, 0), (8, 1)])
def test_radial_kernels_follow_the_definition(name, bandwidth, k, degree):
    model = NadarayaWatsonRegressor(oracle.RADIAL[name][0](bandwidth), n_neighbors=k, local_degree=degree)
    expected = oracle.predict(name, bandwidth, X, Y, W, QUERIES, k=k, linear=degree)
    assert_allclose(model.fit(X, Y, W).predict(QUERIES), expected, atol=1e-10)
    assert_allclose(model._influences(QUERIES) @ Y, expected, atol=1e-10)
    assert_allclose(model.fit(X, Y[:, 0], W).predict(QUERIES), expected[:, 0], atol=1e-10)


@pytest.mark.parametrize("kernel", [Spectrum(2), Gaussian(0.5, over=Spectrum(2)), Spectrum(1) * Spectrum(2)])
def test_a_kernel_its_function_and_its_gram_agree(kernel):
    y, w, queries = Y[:8], np.array([1, 2, 0, 1, 3, 1, 0, 2.0]), ["bananas", "ferry"]
    weights = kernel(queries, WORDS) * w
    expected = weights @ y / weights.sum(axis=1, keepdims=True)
    for given in (kernel, lambda a, b: kernel(a, b)):
        assert_allclose(NadarayaWatsonRegressor(given).fit(WORDS, y, w).predict(queries), expected)
    model = NadarayaWatsonRegressor("precomputed").fit(kernel(WORDS), y, w)
    for scale in (1, 1e-300, 1.7e308):
        assert_allclose(model.predict(scale * kernel(queries, WORDS)), expected)


def test_uniform_windows_are_scikit_learns_neighbours():
    labels = np.array(["a", "b", "c"])[np.arange(50) % 3]
    pairs = [
        (NadarayaWatsonRegressor(Uniform(), n_neighbors=5), KNeighborsRegressor(5), Y, "predict"),
        (NadarayaWatsonRegressor(Uniform(), n_neighbors=50), KNeighborsRegressor(50), Y, "predict"),
        (NadarayaWatsonRegressor(Uniform(0.3)), RadiusNeighborsRegressor(0.3), Y, "predict"),
        (NadarayaWatsonClassifier(Uniform(), n_neighbors=7), KNeighborsClassifier(7), labels, "predict_proba"),
    ]
    for ours, theirs, y, method in pairs:
        assert_allclose(getattr(ours.fit(X, y), method)(QUERIES), getattr(theirs.fit(X, y), method)(QUERIES))


@pytest.mark.parametrize("name", oracle.RADIAL)
def test_neighbours_at_distance_zero_share_all_the_weight(name):
    model = NadarayaWatsonRegressor(oracle.RADIAL[name][0](1.0), n_neighbors=2)
    assert_allclose(model.fit([[0], [0], [0], [1]], [1, 2, 6, 100]).predict([[0]]), [3])


@pytest.mark.parametrize(
    "options",
    [{}, {"kernel": Gaussian("median")}, {"kernel": Tricube(), "n_neighbors": 6}, {"bandwidth_grid": [0.1, 0.3]}],
)
def test_a_weight_of_zero_removes_a_sample(options):
    kept = np.arange(50) % 3 > 0
    weighted = NadarayaWatsonRegressor(**options).fit(X, Y, W * kept * 1e300)
    removed = NadarayaWatsonRegressor(**options).fit(X[kept], Y[kept], W[kept])
    assert_allclose(weighted.predict(QUERIES), removed.predict(QUERIES))


class TestNeverNaN:
    @pytest.mark.parametrize("nu", [0.5, 0.8, 2.5, 21, 200, 1e6, np.inf])
    def test_far_from_the_data_the_nearest_target_remains(self, nu):
        model = NadarayaWatsonRegressor(Matern(nu, bandwidth=0.01)).fit(LINE, STEPS)
        assert_allclose(model.predict([[100.0], [-1e9], [0.5], [1.0]]), [40, 10, 15, 20])

    def test_weights_that_underflow_keep_their_ratios(self):
        prediction = NadarayaWatsonRegressor(Matern(0.5)).fit(LINE, STEPS).predict([[5000.0]])
        assert_allclose(prediction, [np.average(STEPS, weights=np.exp([0, 1, 2]))])

    @pytest.mark.parametrize("degree", [0, 1])
    def test_a_window_falls_back_to_the_nearest_samples_with_one_warning(self, degree):
        model = NadarayaWatsonRegressor(Epanechnikov(0.2), local_degree=degree).fit(LINE, STEPS, [1, 3, 1])
        with pytest.warns(UserWarning, match="2 of 3 queries .* position 1.* nearest") as caught:
            assert_allclose(model.predict([[1.0], [0.5], [9.0]]), [20, 17.5, 40])
        assert [warning.filename for warning in caught] == [__file__]

    def test_another_kernel_falls_back_to_the_training_mean(self):
        model = NadarayaWatsonRegressor(Spectrum(2)).fit(["ab", "cd"], [1, 5], [3, 1])
        with pytest.warns(UserWarning, match="training mean"):
            assert_allclose(model.predict(["xy", "", "ab"]), [2, 2, 1])

    @pytest.mark.parametrize("name", oracle.RADIAL)
    @pytest.mark.parametrize("options", [{}, {"local_degree": 1}, {"n_neighbors": 2}, {"bandwidth_grid": "auto"}])
    def test_extreme_scales(self, name, options):
        warnings.filterwarnings("ignore", "No training sample has weight")
        for scale, bandwidth in [(1e-200, 1e100), (1e-160, 1e-100), (1e60, 1e-100), (1e200, 1), (0, 1)]:
            model = NadarayaWatsonRegressor(oracle.RADIAL[name][0](bandwidth), **options)
            predictions = model.fit(X[:6] * scale, Y[:6]).predict([[0, 0], [scale, 0], [1e300, -1e300]])
            assert np.isfinite(predictions).all()


class TestLocalLinear:
    @pytest.mark.parametrize("origin", [0, 1e6])
    def test_reproduces_a_plane_whatever_the_units(self, origin):
        units, queries = np.array([1e-5, 1e4]), np.vstack([QUERIES, [[1.5, -0.5]]])
        model = NadarayaWatsonRegressor(Gaussian(0.2 * units), local_degree=1).fit((X + origin) * units, X @ [2, -3])
        assert_allclose(model.predict((queries + origin) * units), queries @ [2, -3], atol=1e-7)

    def test_extends_the_line_through_the_nearest_samples_when_one_outweighs_the_rest(self):
        model = NadarayaWatsonRegressor(Gaussian(0.2), local_degree=1).fit(LINE, STEPS)
        assert_allclose(model.predict([[5.0]]), [100])

    def test_is_level_where_samples_do_not_spread(self):
        x = X[:, :1]
        alone = NadarayaWatsonRegressor(Gaussian(0.2), local_degree=1).fit(x, Y).predict(x)
        redundant = np.hstack([0.6 * x, 0.8 * x, np.full_like(x, 0.1)])
        model = NadarayaWatsonRegressor(Gaussian(0.2), local_degree=1).fit(redundant, Y)
        assert_allclose(model.predict(redundant + np.array([0, 0, 0.3])), alone, atol=1e-9)
        assert_allclose(NadarayaWatsonRegressor(Uniform(0.3), local_degree=1).fit(LINE, STEPS).predict([[1.2]]), [20])


class TestBandwidth:
    @pytest.mark.parametrize("name", oracle.RADIAL)
    @pytest.mark.parametrize("grid", [[0.9, 0.05, 0.3], [[0.2, 0.9], [0.9, 0.2], [2, 2]]])
    def test_a_grid_is_scored_by_leaving_out_whole_rows(self, name, grid):
        tied = np.round(X, 1) if name in ("gaussian", "matern") else X
        model = NadarayaWatsonRegressor(oracle.RADIAL[name][0]([1, 3]), bandwidth_grid=grid).fit(tied, Y, W)
        errors = [oracle.leave_one_out_error(name, np.array(h), tied, Y, W) for h in grid]
        assert_allclose(model.loo_losses_, errors)
        assert_array_equal(model.bandwidth_grid_, grid)
        assert_array_equal(model.bandwidth_, grid[np.argmin(errors)])
        assert_allclose(model.predict(tied), oracle.predict(name, model.bandwidth_, tied, Y, W, tied), atol=1e-12)
        assert (model.kernel.bandwidth, model.kernel_.bandwidth) == ([1, 3], grid[np.argmin(errors)])

    @pytest.mark.parametrize(("name", "degree"), [("gaussian", 0), ("gaussian", 1), ("matern", 0), ("tricube", 0)])
    def test_auto_finds_the_least_error_to_a_thousandth(self, name, degree):
        x, y, w = oracle.noisy_surface(40, 1)
        model = NadarayaWatsonRegressor(oracle.RADIAL[name][0](1.0), bandwidth_grid="auto", local_degree=degree)
        found = model.fit(x, y, w).bandwidth_
        others = found * np.array([0.999, 1.001, 0.7, 2, 5, 50])
        least, *errors = (oracle.leave_one_out_error(name, h, x, y, w, linear=degree) for h in [found, *others])
        assert least < min(errors)
        assert model.loo_losses_.min() == pytest.approx(least)
        assert (np.diff(model.bandwidth_grid_) > 0).all()

    def test_auto_follows_the_scale_of_the_data_and_the_proportions_of_the_columns(self):
        plain = NadarayaWatsonRegressor(Gaussian(), bandwidth_grid="auto").fit(X, Y).bandwidth_
        scaled = NadarayaWatsonRegressor(Gaussian([1, 1e3]), bandwidth_grid="auto").fit(X * [1e-9, 1e-6], Y)
        assert_allclose(scaled.bandwidth_, plain * np.array([1e-9, 1e-6]), rtol=1e-3)

    def test_auto_reaches_both_ends(self):
        x = np.arange(20.0)[:, None]
        model = NadarayaWatsonRegressor(Gaussian(), bandwidth_grid="auto")
        assert model.fit(x, np.arange(20) % 2).bandwidth_ > 19
        assert model.fit(x, x[:, 0] ** 2).bandwidth_ < 0.5

    def test_over_a_kernel_that_learns(self):
        inner, y = Spectrum(2, weighting="tfidf"), Y[:8]
        model = NadarayaWatsonRegressor(Gaussian("median", over=inner), bandwidth_grid=[0.2, 1]).fit(WORDS, y)
        values, vectors = np.linalg.eigh(inner.fit_transform(WORDS))
        points, w = vectors * np.sqrt(values), np.ones(8)
        assert_allclose(model.loo_losses_, [oracle.leave_one_out_error("gaussian", h, points, y, w) for h in (0.2, 1)])
        assert_allclose(model.predict(WORDS), oracle.predict("gaussian", model.bandwidth_, points, y, w, points))

    def test_a_radial_kernel_on_a_column_is_radial(self):
        frame = pd.DataFrame({"name": "x", "a": X[:, 0]})
        model = NadarayaWatsonRegressor(Gaussian().on("a"), bandwidth_grid="auto").fit(frame, Y)
        plain = NadarayaWatsonRegressor(Gaussian(), bandwidth_grid="auto").fit(X[:, :1], Y)
        assert model.kernel_.kernel.bandwidth == plain.bandwidth_
        assert_allclose(model.predict(frame), plain.predict(X[:, :1]))

    def test_the_median_is_learned(self):
        assert NadarayaWatsonRegressor(Gaussian("median")).fit([[0], [2], [7]], STEPS).bandwidth_ == 5

    def test_without_a_kernel_repeated_rows_do_not_shrink_the_bandwidth(self):
        auto = NadarayaWatsonRegressor(Gaussian(), bandwidth_grid="auto").fit(X, Y)
        default = NadarayaWatsonRegressor().fit(np.vstack([X, X]), np.vstack([Y, Y]))
        assert default.bandwidth_ == pytest.approx(auto.bandwidth_, rel=1e-3)


class TestClassifier:
    def test_probabilities_are_shares_of_the_weight_and_the_loss_is_briers(self):
        labels = np.array(["c", "a", "b"])[(3 * X[:, 0]).astype(int)]
        indicators = (labels[:, None] == np.array(["a", "b", "c"])).astype(float)
        model = NadarayaWatsonClassifier(Gaussian(), bandwidth_grid=[0.1]).fit(X, labels, W)
        expected = oracle.predict("gaussian", 0.1, X, indicators, W, QUERIES)
        assert_allclose(model.predict_proba(QUERIES), expected)
        assert_array_equal(model.predict(QUERIES), model.classes_[expected.argmax(axis=1)])
        assert_allclose(model.loo_losses_, [oracle.leave_one_out_error("gaussian", 0.1, X, indicators, W)])

    def test_local_linear_probabilities_stay_probabilities(self):
        model = NadarayaWatsonClassifier(Gaussian(), local_degree=1).fit(LINE, [0, 0, 1])
        assert_array_equal(model.predict_proba([[-3.0], [5.0]]), np.eye(2))

    def test_text_needs_no_kernel(self):
        model = NadarayaWatsonClassifier().fit(WORDS, ["rr" in word for word in WORDS])
        assert model.predict(["ferry", "bananas"]).tolist() == [True, False]


@pytest.mark.parametrize(
    ("model", "samples"),
    [
        (NadarayaWatsonRegressor(Gaussian([1, 2]), bandwidth_grid="auto", local_degree=1), X[:8]),
        (NadarayaWatsonRegressor(Tricube("median"), n_neighbors=3), X[:8]),
        (NadarayaWatsonRegressor(Matern(bandwidth="median", over=Spectrum(2, weighting="tfidf"))), WORDS),
        (NadarayaWatsonRegressor(Gaussian().on(0), bandwidth_grid=[0.2, 0.4]), X[:8]),
        (NadarayaWatsonRegressor(), WORDS),
    ],
)
def test_a_saved_or_pickled_model_predicts_the_same(tmp_path, model, samples):
    expected = model.fit(samples, Y[:8], np.arange(8)).predict(samples)
    save_model(model, tmp_path / "model")
    for restored in (load_model(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert_array_equal(restored.predict(samples), expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kernel": Linear(), "n_neighbors": 2}, "n_neighbors needs a radial kernel"),
        ({"kernel": Linear(), "bandwidth_grid": "auto"}, "bandwidth_grid needs a radial kernel"),
        ({"kernel": Linear(), "local_degree": 1}, "local_degree=1 needs a radial kernel"),
        ({"kernel": Gaussian(over=Linear()), "local_degree": 1}, "over= gives only distances"),
        ({"n_neighbors": 2, "bandwidth_grid": [1]}, "only one of them"),
        ({"kernel": Uniform(), "n_neighbors": 4}, "at least 4 training samples.*got 3"),
        ({"kernel": Tricube(), "n_neighbors": 3}, "at least 4 training samples"),
        ({"bandwidth_grid": [1, [1]]}, "only numbers, or only lists"),
        ({"bandwidth_grid": [[1, 2]]}, "2 values, but the samples have 1 columns"),
        ({"bandwidth_grid": [1, 0]}, "bandwidth_grid must be"),
        ({"bandwidth_grid": []}, "bandwidth_grid must be"),
        ({"local_degree": 2}, "local_degree must be"),
    ],
)
def test_bad_options_are_named_and_leave_no_fit(options, message):
    model = NadarayaWatsonRegressor(**options)
    with pytest.raises(ValueError, match=message):
        model.fit(LINE, STEPS)
    with pytest.raises(NotFittedError):
        model.predict(LINE)


def test_negative_weights_are_refused():
    with pytest.raises(ValueError, match="Sample 1 has the negative kernel value -2"):
        NadarayaWatsonRegressor(Linear()).fit(LINE, STEPS).predict([[1.0], [-1.0]])
    with pytest.raises(ValueError, match="row 1, column 0"):
        NadarayaWatsonRegressor("precomputed").fit([[1, 0], [-0.5, 1]], [0, 1])
    with pytest.raises(ValueError, match="sample_weight is negative"):
        NadarayaWatsonRegressor().fit(LINE, STEPS, [1, -1, 1])
    assert NadarayaWatsonRegressor("precomputed").fit(np.eye(2), [3, 1e20]).predict([[1, -1e-17]]) == 3


def test_one_sample_cannot_be_left_out():
    with pytest.raises(ValueError, match="at least 2 samples of positive weight"):
        NadarayaWatsonRegressor(bandwidth_grid="auto").fit(LINE, STEPS, [0, 1, 0])
