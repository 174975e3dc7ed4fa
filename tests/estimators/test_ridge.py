import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import LinAlgWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import mean_absolute_error, roc_auc_score
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.utils.estimator_checks import check_estimator

import structkern as sk
from structkern import KernelRidgeClassifier, KernelRidgeRegressor
from tests import generators as make
from tests import ridge_oracles as oracle

X, Y, WEIGHTS = oracle.problem(40)
QUERIES = make.points(7, seed=5)
KERNEL = sk.Gaussian(1.5)
K, CROSS = KERNEL(X), KERNEL(QUERIES, X)
#: With every sample a landmark, all three solve the same problem.
WAYS = {"gram": {"solver": "gram"}, "matrix_free": {"solver": "matrix_free"}, "landmarks": {"n_landmarks": 1000}}
GRID = np.logspace(-2, 1, 13)
every_way = pytest.mark.parametrize("way", WAYS.values(), ids=WAYS)
leaving_one_out = pytest.mark.parametrize("way", [{}, WAYS["landmarks"]], ids=["gram", "landmarks"])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", [KernelRidgeRegressor, KernelRidgeClassifier])
@pytest.mark.parametrize("options", [{}, {"kernel": "precomputed"}, WAYS["matrix_free"], WAYS["landmarks"]], ids=str)
def test_scikit_learn_checks(kind, options):
    check_estimator(kind(**options))


@every_way
@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("kernel", [KERNEL, "precomputed", lambda a, b: KERNEL(a, b)], ids=["ours", "given", "called"])
def test_fit_and_deviations_equal_the_definition(kernel, fit_intercept, way):
    given = isinstance(kernel, str)
    model = KernelRidgeRegressor(kernel, alpha=0.2, fit_intercept=fit_intercept, **way)
    model.fit(K if given else X, Y, sample_weight=WEIGHTS)
    c, b = oracle.fit(K, Y, 0.2, WEIGHTS, fit_intercept)
    means, deviations = model.predict(CROSS if given else QUERIES, True, diag=np.ones(7) if given else None)
    assert model.solver_ == way.get("solver", "landmarks")
    assert_allclose(means, CROSS @ c + b, rtol=1e-7)
    assert_allclose(model.intercept_, b, atol=1e-7)
    assert_allclose(model.rkhs_norm_, np.sqrt(np.diag(c.T @ K @ c)), rtol=1e-7)
    assert_allclose(deviations, oracle.deviations(K, CROSS, np.ones(7), Y, 0.2, WEIGHTS, fit_intercept), rtol=1e-6)
    if "solver" in way:
        assert_allclose(model.dual_coef_, c, atol=1e-7)


def test_deviations_equal_a_gaussian_process_with_its_scale_optimised():
    prior = ConstantKernel() * (RBF(1.5, "fixed") + WhiteKernel(0.2, "fixed"))
    expected = GaussianProcessRegressor(prior, alpha=0).fit(X, Y[:, 0]).predict(QUERIES, return_std=True)
    model = KernelRidgeRegressor(KERNEL, alpha=0.2, fit_intercept=False).fit(X, Y[:, 0])
    assert_allclose(model.predict(QUERIES, return_std=True), expected, rtol=1e-4)


@every_way
@pytest.mark.parametrize("kernel", [sk.Spectrum((1, 2), weighting="tfidf"), sk.Subsequence(2)], ids=repr)
def test_strings_with_and_without_features(kernel, way):
    texts, queries = make.strings(40), make.strings(6, seed=1)
    c, b = oracle.fit(kernel.fit_transform(texts), Y, 0.5, np.ones(40))
    model = KernelRidgeRegressor(kernel, alpha=0.5, **way).fit(pd.Series(texts, index=range(40, 0, -1)), Y)
    assert_allclose(model.predict(queries), kernel.transform(queries) @ c + b, rtol=1e-7)
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(queries, True), model.predict(queries, True))


@leaving_one_out
@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("seed", range(3))
def test_alpha_is_the_best_by_leave_one_out(seed, fit_intercept, way):
    X, Y, weights = oracle.problem(30, seed=seed)
    weights **= 3
    model = KernelRidgeRegressor(KERNEL, alpha_grid=GRID, fit_intercept=fit_intercept, **way).fit(X, Y, weights)
    assert model.alpha_ == oracle.best_alpha(KERNEL(X), Y, GRID, weights, fit_intercept)
    c, b = oracle.fit(KERNEL(X), Y, model.alpha_, weights, fit_intercept)
    assert_allclose(model.predict(X), KERNEL(X) @ c + b, rtol=1e-7)


@leaving_one_out
def test_scoring_chooses_alpha(way):
    y = Y[:, :1] + 6 * (np.arange(40) == 7)[:, None]
    errors = [mean_absolute_error(y, oracle.leave_one_out(K, y, a, WEIGHTS), sample_weight=WEIGHTS) for a in GRID]
    model = KernelRidgeRegressor(KERNEL, alpha_grid=GRID, scoring="neg_mean_absolute_error", **way).fit(X, y, WEIGHTS)
    assert model.alpha_ == GRID[np.argmin(errors)] != oracle.best_alpha(K, y, GRID, WEIGHTS)


@leaving_one_out
def test_a_scorer_sees_labels_and_sample_weights_but_not_class_weights(way):
    positive, calls = Y[:, 0] > 5.5, []

    def scorer(model, samples, labels, sample_weight):
        calls.append((labels, sample_weight))
        return roc_auc_score(labels, model.decision_function(samples), sample_weight=sample_weight)

    model = KernelRidgeClassifier(KERNEL, alpha_grid=GRID, class_weight={"yes": 4}, scoring=scorer, **way)
    model.fit(X, labels := np.where(positive, "yes", "no"), WEIGHTS)
    assert_array_equal(calls[0][0], labels[WEIGHTS > 0])
    assert_allclose(calls[0][1], WEIGHTS[WEIGHTS > 0])
    signs, weights = np.where(positive, 1.0, -1.0)[:, None], WEIGHTS * np.where(positive, 4, 1)
    areas = {
        a: roc_auc_score(positive, oracle.leave_one_out(K, signs, a, weights), sample_weight=WEIGHTS) for a in GRID
    }
    assert areas[model.alpha_] == pytest.approx(max(areas.values()))
    assert min(areas.values()) < areas[model.alpha_]


@every_way
def test_the_automatic_grid_follows_the_scale_and_reaches_far_down(way):
    alphas = [KernelRidgeRegressor(s * KERNEL, alpha_grid="auto", **way).fit(X, Y).alpha_ for s in (1, 1e9)]
    assert 0.003 < alphas[0] < 4
    assert alphas[1] == pytest.approx(1e9 * alphas[0])
    line = np.linspace(0, 3, 40)[:, None]
    noiseless = KernelRidgeRegressor(KERNEL, alpha_grid="auto", **way).fit(line, np.sin(line[:, 0]))
    assert noiseless.alpha_ == pytest.approx(1e-6)


@pytest.mark.parametrize("scoring", [None, "r2"])
def test_a_flat_error_does_not_blow_up_the_deviations_where_samples_repeat(scoring):
    rng = np.random.default_rng(0)
    points = rng.normal(size=(60, 40))
    points[1] = points[0]
    y = points[:, 0] + 0.5 * (np.arange(60) == 0)
    model = KernelRidgeRegressor(sk.Matern(0.5, bandwidth=8.0), alpha_grid="auto", scoring=scoring).fit(points, y)
    assert model.predict(rng.normal(size=(5, 40)), return_std=True)[1].max() < 2 * y.std()


@every_way
@pytest.mark.parametrize("class_weight", [None, "balanced", {1: 3.0}])
@pytest.mark.parametrize("cuts", [[5.4], [4.5, 5.4]])
def test_the_linear_classifier_equals_scikit_learns(cuts, class_weight, way):
    labels = np.digitize(Y[:, 0], cuts)
    expected = RidgeClassifier(2.0, class_weight=class_weight).fit(X, labels)
    model = KernelRidgeClassifier(sk.Linear(), alpha=2.0, class_weight=class_weight, **way).fit(X, labels)
    assert_allclose(model.decision_function(QUERIES), expected.decision_function(QUERIES), atol=1e-8)
    assert_array_equal(model.predict(X), expected.predict(X))


@every_way
def test_large_targets_only_move_the_intercept(way):
    far = np.vstack([QUERIES, np.full(3, 100.0)])
    small, large = (KernelRidgeRegressor(KERNEL, alpha_grid=GRID, **way).fit(X, Y + s) for s in (0, 1e9))
    assert_allclose(large.predict(far) - 1e9, small.predict(far), atol=1e-4)
    assert_allclose(large.predict(far, True)[1], small.predict(far, True)[1], rtol=1e-4)


@every_way
@pytest.mark.parametrize("texts", [["ab"], ["", "", ""], ["ab", "ab", "ab"]])
def test_degenerate_samples_give_the_mean(texts, way):
    y = np.arange(len(texts)) + 3.0
    model = KernelRidgeRegressor(sk.Spectrum(2), alpha_grid="auto" if len(y) > 1 else None, **way).fit(texts, y)
    means, deviations = model.predict(["ab", "zz", ""], return_std=True)
    assert_allclose(means, y.mean())
    assert np.isfinite(deviations).all()


@pytest.mark.parametrize("solver", ["gram", "matrix_free"])
def test_a_singular_gram_without_a_penalty_gives_least_squares(solver):
    with pytest.warns(LinAlgWarning, match="singular"):
        model = KernelRidgeRegressor(sk.Linear(), alpha=0, solver=solver).fit(X, Y)
    design = np.column_stack([X, np.ones(40)])
    assert_allclose(model.predict(X), design @ np.linalg.lstsq(design, Y, rcond=None)[0], atol=1e-3)


@pytest.mark.filterwarnings("error")
def test_a_regular_gram_without_a_penalty_interpolates():
    model = KernelRidgeRegressor(sk.Gaussian(0.5), alpha=0).fit(X[1:], Y[1:])
    assert model.alpha_ == 0
    assert_allclose(model.predict(X[1:], return_std=True), [Y[1:], np.zeros((39, 2))], atol=1e-6)


def test_an_indefinite_gram_raises_alpha_or_is_refused():
    indefinite = K - 2 * np.eye(40)
    with pytest.warns(LinAlgWarning, match=r"not positive definite \(eigenvalue -2\).*using alpha=4"):
        model = KernelRidgeRegressor("precomputed").fit(indefinite, Y)
    assert_allclose(model.dual_coef_, oracle.fit(indefinite, Y, model.alpha_, np.ones(40))[0], atol=1e-9)
    assert KernelRidgeRegressor("precomputed", alpha_grid=[0.1, 1, 3]).fit(indefinite, Y).alpha_ == 3
    for way in ("matrix_free", "landmarks"):
        with pytest.raises(ValueError, match="not positive definite"):
            KernelRidgeRegressor("precomputed", **WAYS[way]).fit(indefinite, Y)


def test_a_precomputed_gram_is_left_as_it_was():
    given = K.copy()
    KernelRidgeRegressor("precomputed", alpha_grid="auto").fit(given, Y).predict(CROSS, True, diag=np.ones(7))
    assert_array_equal(given, K)


def test_the_budget_chooses_the_solver():
    with sk.config_context(memory=8 * 40 * 40):
        assert KernelRidgeRegressor(KERNEL, alpha_grid="auto").fit(X, Y).solver_ == "gram"
    with sk.config_context(memory=8 * 40 * 40 - 1):
        assert KernelRidgeRegressor(KERNEL).fit(X, Y).solver_ == "matrix_free"
        with pytest.raises(MemoryError, match=r"12.8 kB.*gram\(out=...\).*n_landmarks"):
            KernelRidgeRegressor(KERNEL, solver="gram").fit(X, Y)
        with pytest.raises(MemoryError, match="30 landmarks need"):
            KernelRidgeRegressor(KERNEL, n_landmarks=30).fit(X, Y)


@pytest.mark.parametrize(
    ("options", "share"),
    [({"alpha_grid": "auto"}, 1), ({}, 1), ({"solver": "matrix_free"}, 0.5), ({"n_landmarks": 400}, 0.8)],
    ids=str,
)
def test_working_storage_keeps_to_the_budget(options, share):
    X, Y, _ = oracle.problem(1000)
    model, budget = KernelRidgeRegressor(KERNEL, **options), share * 8 * 1000**2
    model.fit(X[:30], Y[:30])  # loads compiled code
    with sk.config_context(memory=budget, n_threads=1):
        tracemalloc.start()
        model.fit(X, Y)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < 1.4 * budget  # tiles and panels do not shrink with so small a budget


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kernel": sk.Tricube()}, "not positive definite"),
        ({"alpha": -1}, "alpha must be"),
        ({"alpha_grid": []}, "alpha_grid must be"),
        ({"alpha_grid": [1, np.nan]}, "alpha_grid must be"),
        ({"scoring": "auc"}, "scorer"),
        ({"alpha_grid": "auto", "scoring": "neg_log_loss"}, "probabilities"),
        ({"solver": "cg"}, "matrix_free"),
        ({"n_landmarks": 0}, "n_landmarks must be"),
        ({"class_weight": {0: -1}}, "class_weight must be"),
    ],
    ids=str,
)
def test_bad_parameters(options, message):
    with pytest.raises(ValueError, match=message):
        KernelRidgeClassifier(**options).fit(X, np.arange(40) % 2)


def test_bad_data():
    with pytest.raises(ValueError, match="at least 2 samples"):
        KernelRidgeRegressor(KERNEL, alpha_grid="auto").fit(X[:2], Y[:2], [1, 0])
    with pytest.raises(ValueError, match="overflow"), np.errstate(all="ignore"):
        KernelRidgeRegressor(KERNEL).fit(X, Y * 1e200)
    given = KernelRidgeRegressor("precomputed").fit(K, Y)
    for diag in (None, np.ones(3), np.full(7, np.nan)):
        with pytest.raises(ValueError, match=r"needs diag=.* 7 queries"):
            given.predict(CROSS, return_std=True, diag=diag)
    with pytest.raises(ValueError, match="only for kernel='precomputed'"):
        KernelRidgeRegressor(rbf_kernel).fit(X, Y).predict(X, return_std=True, diag=np.ones(40))
