import _thread
import threading
import time
import tracemalloc

import numpy as np
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import make_classification
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV, GroupKFold, ShuffleSplit, StratifiedGroupKFold
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

from structkern import Epanechnikov, Gaussian, KernelSVC, Linear, Spectrum, config_context

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")

KERNEL, GAMMA = Gaussian(2.0), 1 / 8
GRID = [10.0, 0.1, 1.0, 100.0]


def data(classes=2, n=160):
    shares = np.arange(1, classes + 1) / np.arange(1, classes + 1).sum()
    X, y = make_classification(
        n + 40, 5, n_informative=4, n_redundant=0, n_classes=classes, weights=list(shares), flip_y=0.1, random_state=0
    )
    return X[:n], np.array(list("pqrs"))[y[:n]], X[n:]


def assert_same_values(ours, theirs, queries, atol=1e-4):
    np.testing.assert_allclose(ours.decision_function(queries), theirs.decision_function(queries), atol=atol)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kernel", [None, "precomputed"])
def test_scikit_learn_checks(kernel):
    check_estimator(KernelSVC(kernel))


@pytest.mark.parametrize(("C", "class_weight"), [(0.001, None), (1.0, "balanced"), (1.0, {"p": 3.0}), (50.0, None)])
def test_two_classes_equal_libsvm(C, class_weight):
    X, y, queries = data()
    weights = None if class_weight == "balanced" else np.random.default_rng(0).uniform(0.5, 2, len(y))
    ours = KernelSVC(KERNEL, C=C, class_weight=class_weight, tol=1e-9).fit(X, y, weights)
    theirs = SVC(gamma=GAMMA, C=C, class_weight=class_weight, tol=1e-9).fit(X, y, weights)
    np.testing.assert_array_equal(ours.support_, theirs.support_)
    np.testing.assert_array_equal(ours.n_support_, theirs.n_support_)
    np.testing.assert_allclose(ours.dual_coef_, theirs.dual_coef_, atol=1e-3 * C)
    np.testing.assert_allclose(ours.intercept_, theirs.intercept_, atol=1e-4)
    np.testing.assert_array_equal(ours.predict(queries), theirs.predict(queries))
    np.testing.assert_array_equal(ours.basis_, X[theirs.support_])
    assert_same_values(ours, theirs, queries)


def test_with_every_sample_at_its_bound_the_intercept_is_central():
    """Any intercept from about −1 to 1 is optimal here, and a rounding error left in a coefficient picks an end."""
    X, y, _ = data()
    model = KernelSVC(KERNEL, C=0.001, class_weight="balanced").fit(X, y)
    values = model.decision_function(X)
    assert len(model.support_) == len(y)
    assert values[y == "q"].max() == pytest.approx(-values[y == "p"].min())


@pytest.mark.parametrize("multiclass", ["ovr", "ovo"])
def test_many_classes_equal_scikit_learn(multiclass):
    X, y, queries = data(4)
    theirs = SVC(gamma=GAMMA, tol=1e-9, break_ties=True)
    theirs = (OneVsRestClassifier(theirs) if multiclass == "ovr" else theirs).fit(X, y)
    ours = KernelSVC(KERNEL, multiclass=multiclass, tol=1e-9).fit(X, y)
    assert_same_values(ours, theirs, queries)
    np.testing.assert_array_equal(ours.predict(queries), theirs.predict(queries))


def test_every_form_of_kernel_gives_one_model():
    X, y, queries = data(3)
    expected = KernelSVC(KERNEL, tol=1e-9).fit(X, y)
    assert_same_values(KernelSVC(lambda A, B: KERNEL(A, B), tol=1e-9).fit(X, y), expected, queries)
    precomputed = KernelSVC("precomputed", tol=1e-9).fit(KERNEL(X), y)
    np.testing.assert_allclose(
        precomputed.decision_function(KERNEL(queries, X)), expected.decision_function(queries), atol=1e-6
    )
    with pytest.raises(ValueError, match=r"\(40, 160\)"):
        precomputed.predict(KERNEL(queries))


def wrong_on_the_left(model, X, y):
    return -np.mean((model.predict(X) != y) & (X[:, 0] < 0))


@pytest.mark.parametrize(
    ("classes", "scoring", "cv"),
    [
        (2, None, 3),
        (2, "roc_auc", ShuffleSplit(2, test_size=0.3, random_state=0)),
        (2, wrong_on_the_left, GroupKFold(3)),
        (3, "f1_macro", [(np.arange(200) % 90, np.arange(100, 160))]),
    ],
)
def test_the_grid_equals_a_grid_search(classes, scoring, cv):
    X, y, queries = data(classes)
    groups = np.arange(len(y)) % 7 if isinstance(cv, GroupKFold) else None
    ours = KernelSVC(KERNEL, C_grid=GRID, cv=cv, scoring=scoring, multiclass="ovo", tol=1e-8).fit(X, y, groups=groups)
    search = GridSearchCV(SVC(gamma=GAMMA, tol=1e-8, break_ties=True), {"C": sorted(GRID)}, cv=cv, scoring=scoring)
    search.fit(X, y, groups=groups)
    np.testing.assert_allclose(ours.cv_scores_, search.cv_results_["mean_test_score"])
    assert search.best_params_["C"] == ours.C_
    assert_same_values(ours, search, queries)


def test_a_number_of_folds_keeps_groups_whole():
    X, y, _ = data()
    groups = np.arange(len(y)) % 9
    by_count, by_splitter = (
        KernelSVC(KERNEL, C_grid=GRID, cv=cv).fit(X, y, groups=groups) for cv in (3, StratifiedGroupKFold(3))
    )
    np.testing.assert_array_equal(by_count.cv_scores_, by_splitter.cv_scores_)


def test_weights_count_as_repeats_in_the_scores_too():
    X, y, _ = data()
    weights = np.arange(len(y)) % 3
    rows = np.arange(len(y)).repeat(weights)

    def scores(rows, weights):
        cv = [(np.flatnonzero(rows < 100), np.flatnonzero(rows >= 100))]
        model = KernelSVC(KERNEL, C_grid=GRID, cv=cv, class_weight="balanced", tol=1e-8)
        return model.fit(X[rows], y[rows], weights).cv_scores_

    np.testing.assert_allclose(scores(np.arange(len(y)), weights), scores(rows, None))


def test_ties_go_to_the_smallest_C():
    model = KernelSVC(Linear(), C_grid=[100, 1, 10], cv=2).fit([[-5], [-6], [5], [6]], [0, 0, 1, 1])
    assert model.cv_scores_.tolist() == [1, 1, 1]
    assert model.C_ == 1


@pytest.mark.parametrize("scale", [1e-200, 1e6, 1e200])
def test_the_automatic_grid_follows_the_scale_of_the_gram(scale):
    X, y, _ = data()
    plain, scaled = (KernelSVC("precomputed", C_grid="auto").fit(size * KERNEL(X), y) for size in (1, scale))
    np.testing.assert_allclose(scaled.C_, plain.C_ / scale)


@pytest.mark.filterwarnings("ignore:The least populated|Only one class")
@pytest.mark.parametrize("multiclass", ["ovr", "ovo"])
def test_a_class_may_be_missing_from_a_fold(multiclass):
    X, y, _ = data()
    y[:2] = "r", "s"
    model = KernelSVC(KERNEL, C_grid=GRID, cv=[(np.arange(60, 160), np.arange(60))], multiclass=multiclass).fit(X, y)
    assert model.cv_scores_.max() > 0.7


def test_threads_do_not_change_the_model():
    X, y, _ = data(3)
    found = []
    for n_threads in (1, 3):
        with config_context(n_threads=n_threads):
            found.append(KernelSVC(KERNEL, C_grid=GRID).fit(X, y).dual_coef_)
    np.testing.assert_array_equal(*found)


def test_past_the_budget_the_model_is_the_same_and_the_gram_is_never_held():
    X, y, queries = data(n=1500)
    held = KernelSVC(KERNEL, tol=1e-6).fit(X, y)
    with config_context(memory=2e6, n_threads=1):
        tracemalloc.start()
        free = KernelSVC(KERNEL, tol=1e-6).fit(X, y)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        with pytest.raises(MemoryError, match="n_landmarks"):
            KernelSVC(KERNEL, solver="gram").fit(X, y)
    assert (held.solver_, free.solver_) == ("gram", "matrix_free")
    assert peak < 8 * 1500**2 / 3
    assert_same_values(free, held, queries)


@pytest.mark.parametrize(("n", "splits"), [(160, 2), (4000, 1)])
def test_without_a_held_gram_a_large_set_uses_one_split(n, splits):
    X, y = np.arange(n)[:, None] % 2 * 2.0, np.arange(n) % 2
    seen = []
    KernelSVC(Linear(), C_grid=[1], cv=2, solver="matrix_free", scoring=lambda *_: seen.append(1) or 0).fit(X, y)
    assert len(seen) == splits


@pytest.mark.parametrize("solver", ["auto", "matrix_free"])
def test_landmarks_that_span_the_features_are_exact(solver):
    X, y, queries = data(3)
    model = KernelSVC(Linear(), C=0.1, tol=1e-8, n_landmarks=12, random_state=0, solver=solver).fit(X, y)
    assert (model.solver_, len(model.basis_)) == ("landmarks", 12)
    assert_same_values(model, KernelSVC(Linear(), C=0.1, tol=1e-8).fit(X, y), queries)


def test_too_many_landmark_features_point_to_ridge():
    X, y, _ = data()
    with config_context(memory=10_000), pytest.raises(MemoryError, match="KernelRidgeClassifier"):
        KernelSVC(KERNEL, n_landmarks=10).fit(X, y)


def test_a_badly_scaled_gram_ends_with_a_warning():
    X, y, queries = data(n=60)
    with pytest.warns(ConvergenceWarning, match="scale the data"):
        model = KernelSVC(Linear()).fit(X * 1e6, y)
    assert np.isfinite(model.decision_function(queries)).all()


def test_max_iter_is_kept():
    X, y, _ = data()
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        assert KernelSVC(KERNEL, max_iter=7).fit(X, y).n_iter_.tolist() == [7]


@pytest.mark.parametrize("spoil", [np.negative, np.tanh, lambda K: K - np.diag(K.diagonal())])
def test_an_indefinite_gram_ends_with_a_warning(spoil):
    X, y, _ = data()
    with pytest.warns(ConvergenceWarning, match="indefinite"):
        model = KernelSVC("precomputed").fit(spoil(X @ X.T), y)
    assert np.isfinite(model.dual_coef_).all()


@pytest.mark.parametrize("solver", ["gram", "matrix_free"])
def test_an_interrupt_ends_the_solve_and_its_threads(solver):
    X, y, _ = data(n=300)
    KernelSVC(Linear(), solver=solver).fit(X, y)  # compiles
    before = set(threading.enumerate())
    threading.Timer(0.2, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        KernelSVC(Linear(), solver=solver, max_iter=10**15).fit(X * 1e5, y)
    deadline = time.monotonic() + 30
    while set(threading.enumerate()) - before and time.monotonic() < deadline:
        time.sleep(0.01)
    assert not set(threading.enumerate()) - before


def test_texts_without_features_and_calibration():
    texts, y = ["", "a", "free prize", "free entry", "at lunch", "at noon"] * 2, [0, 1, 1, 1, 0, 0] * 2
    model = CalibratedClassifierCV(KernelSVC(Spectrum(3)), cv=2).fit(texts, y)
    spam, ham = model.predict_proba(["free prize", "at lunch"])[:, 1]
    assert spam > 0.5 > ham


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"C": 0}, "C must be"),
        ({"C_grid": []}, "C_grid must be"),
        ({"cv": 1}, "cv must be"),
        ({"max_iter": 0}, "max_iter must be"),
        ({"multiclass": "all"}, "multiclass must be"),
        ({"kernel": Epanechnikov()}, "positive definite"),
        ({"class_weight": {"p": 0}}, "two classes"),
        ({"C_grid": GRID, "cv": []}, "no split"),
        ({"C_grid": GRID, "scoring": "neg_log_loss"}, "probabilities"),
        ({"C_grid": GRID, "scoring": lambda *_: np.nan}, "undefined"),
    ],
)
def test_bad_options_are_named(options, words):
    with pytest.raises(ValueError, match=words):
        KernelSVC(**options).fit(*data()[:2])
