"""Nyström features, and landmark ridge in memory and on Dask."""

import os

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import structkern as sk
from structkern.estimators import ridge_partitions, sizing
from tests import generators as make
from tests import ridge_oracles as oracle

TEXTS = make.strings(60, longest=15)
POINTS, Y, WEIGHTS = oracle.problem(60)
FRAME = pd.DataFrame({"text": TEXTS, "a": Y[:, 0], "b": Y[:, 1], "weight": WEIGHTS}, index=range(100, 700, 10))
FRAME["label"] = ["x"] * 20 + ["z" if "a" in text else "y" for text in TEXTS[20:]]
FRAME.iloc[7:12, 3] = 0
KERNEL = sk.Spectrum((1, 2))


@pytest.mark.filterwarnings("ignore")
def test_scikit_learn_checks():
    check_estimator(sk.NystroemFeatures())


@pytest.mark.parametrize(
    ("kernel", "X"),
    [
        (sk.Spectrum(2, weighting="tfidf"), TEXTS),
        (sk.Subsequence(2), TEXTS[:6] * 5),
        (sk.WeisfeilerLehman(2, match="minmax"), make.graphs(30)),
        (sk.Linear(), POINTS),
        (sk.Spectrum(2), [""] * 20),
    ],
    ids=["learned", "repeats", "graphs", "low rank", "zero"],
)
def test_features_are_the_projection_onto_the_landmarks(kernel, X):
    with sk.config_context(memory=10_000):
        model = sk.NystroemFeatures(kernel, n_components=12, random_state=0)
        features = model.fit_transform(X)
    cross = clone(kernel).fit_transform(X)[:, model.basis_index_]
    assert features.shape == (len(X), 12) == (len(X), len(model.get_feature_names_out()))
    expected = cross @ np.linalg.pinv(cross[model.basis_index_], 1e-11) @ cross.T
    assert_allclose(features @ features.T, expected, atol=1e-9)


def test_the_noise_in_a_float32_gram_makes_no_features():
    gram = (POINTS @ POINTS.T).astype(np.float32)
    features = sk.NystroemFeatures("precomputed", n_components=30, random_state=0).fit_transform(gram)
    assert np.count_nonzero(features.any(axis=0)) == 3
    assert_allclose(features @ features.T, gram, atol=1e-5)


def test_landmark_ridge_is_linear_ridge_on_the_features():
    pipeline = make_pipeline(sk.NystroemFeatures(KERNEL, n_components=10, random_state=3), Ridge(0.1)).fit(TEXTS, Y)
    model = sk.KernelRidgeRegressor(KERNEL, alpha=0.1, n_landmarks=10, random_state=3).fit(TEXTS, Y)
    assert_allclose(model.predict(TEXTS), pipeline.predict(TEXTS))
    assert_allclose(model.rkhs_norm_, np.linalg.norm(pipeline[-1].coef_, axis=1))
    assert not np.array_equal(model.basis_index_, model.set_params(random_state=4).fit(TEXTS, Y).basis_index_)


def test_few_landmarks_still_give_honest_intervals():
    X, Y, _ = oracle.problem(1500, targets=1)
    model = sk.KernelRidgeRegressor(sk.Gaussian(), alpha=1e-3, n_landmarks=15, random_state=0).fit(X[:1000], Y[:1000])
    means, deviations = model.predict(X[1000:], return_std=True)
    assert 0.8 < np.mean(np.abs(Y[1000:] - means) < 1.645 * deviations) < 0.95


def test_samples_are_encoded_in_blocks_and_errors_keep_their_position(monkeypatch):
    monkeypatch.setattr(sizing, "_QUERY_BLOCK", 7)
    sizes = []

    class Watched(sk.Spectrum):
        def _build(self, X, learn):
            sizes.append(len(X))
            return super()._build(X, learn)

    model = sk.KernelRidgeRegressor(Watched(2), alpha_grid="auto", n_landmarks=5, random_state=0)
    with sk.config_context(memory=5000):
        predictions = model.fit(TEXTS, Y).predict(TEXTS)
        assert max(sizes) < 10
        assert_allclose(predictions, model.predict(TEXTS, return_std=True)[0])
        with pytest.raises(ValueError, match="Sample 50 is missing"):
            model.fit([*TEXTS[:50], None, *TEXTS[51:]], Y)


@pytest.fixture(scope="module")
def partitioned():
    """Cuts a frame unevenly: one partition is empty, one has no weight, and most lack some class."""
    dd = pytest.importorskip("dask.dataframe")
    runs = [(0, 7), (7, 7), (7, 12), (12, 45), (45, 60)]
    return lambda frame: dd.from_map(lambda run: frame.iloc[slice(*run)], runs, meta=frame.iloc[:0])


@pytest.mark.parametrize(
    ("model", "x", "y"),
    [
        (sk.KernelRidgeRegressor(KERNEL, alpha_grid=np.logspace(-2, 3, 40)), "text", ["a", "b"]),
        (sk.KernelRidgeRegressor(sk.Spectrum(2, weighting="tfidf"), fit_intercept=False), "text", "a"),
        (sk.KernelRidgeRegressor(), ["a"], "b"),
        (sk.KernelRidgeRegressor(lambda a, b: KERNEL(a, b)), "text", "a"),
        (sk.KernelRidgeClassifier(KERNEL, alpha_grid="auto", class_weight="balanced"), "text", "label"),
    ],
    ids=["tuned", "learned", "default", "callable", "classes"],
)
def test_a_fit_on_partitions_equals_the_fit_in_memory(partitioned, model, x, y):
    # A kernel that learns sees only the samples with weight on Dask.
    frame = FRAME.assign(weight=FRAME["weight"] + 1) if getattr(model.kernel, "_learns", False) else FRAME
    model, parts = clone(model).set_params(n_landmarks=9, random_state=1), partitioned(frame)
    expected = clone(model).fit(frame[x], frame[y], frame["weight"])
    model.fit(parts[x], parts[y], parts["weight"])
    assert_array_equal(model.basis_index_, expected.basis_index_)
    assert (model.solver_, model.n_samples_fit_) == ("landmarks", 60)
    assert model.alpha_ == pytest.approx(expected.alpha_)
    if y == "label":
        assert_array_equal(model.classes_, ["x", "y", "z"])
        assert_allclose(model.decision_function(frame[x]), expected.decision_function(frame[x]), atol=1e-8)
    else:
        assert_allclose(model.predict(frame[x], True), expected.predict(frame[x], True), rtol=1e-6)


def test_on_a_cluster_only_landmarks_reach_the_caller(partitioned, client):
    here, seen = os.getpid(), set()

    def letters(text):
        if os.getpid() == here:
            seen.add(text)
        return list(text)

    model = sk.KernelRidgeRegressor(sk.Spectrum(2, analyzer=letters), alpha_grid="auto", n_landmarks=9, random_state=1)
    parts = partitioned(FRAME)
    with client.as_current():
        model.fit(parts["text"], parts["a"])
    assert seen == set(model.basis_)
    assert_allclose(model.predict(TEXTS), clone(model).fit(TEXTS, FRAME["a"]).predict(TEXTS))


def test_learning_from_a_part_of_the_partitions_warns(partitioned, monkeypatch):
    monkeypatch.setattr(ridge_partitions, "LEARNED_FROM", 20)
    parts = partitioned(FRAME)
    with pytest.warns(UserWarning, match="from 20 of the 60"):
        sk.KernelRidgeRegressor(sk.Spectrum(weighting="tfidf"), n_landmarks=5).fit(parts["text"], parts["a"])


def test_bad_partitions(partitioned):
    parts, holed = partitioned(FRAME), partitioned(FRAME.drop(index=600).reindex(FRAME.index))
    regressor = sk.KernelRidgeRegressor(KERNEL, n_landmarks=3, random_state=0)
    classifier = sk.KernelRidgeClassifier(KERNEL, n_landmarks=3)
    for model, X, y, message in [
        (sk.KernelRidgeRegressor(KERNEL), parts["text"], parts["a"], "needs n_landmarks"),
        (regressor, parts["text"], FRAME["a"], "must be too"),
        (regressor, parts["text"], parts["a"].repartition(npartitions=2), "numbers of partitions"),
        (regressor, parts["text"], parts["a"][parts["a"] > 5], "different lengths"),
        (regressor, parts["text"], holed["a"], "partition 4: y holds NaN.* position 5"),
        (regressor, holed["text"], parts["a"], "partition 4: Sample 5 is missing"),
        (classifier, parts["text"], holed["label"], "partition 4: y is missing at position 5"),
        (classifier, parts["text"], parts["a"] > 100, "only one class"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.fit(X, y)
