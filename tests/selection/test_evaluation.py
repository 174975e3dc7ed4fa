import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.base import clone

from structkern import AutoKernelClassifier, AutoKernelRegressor, Gaussian, Spectrum, config_context
from structkern.engine import tiles
from structkern.samples.collection import Collection, take
from structkern.selection.duplicates import fingerprints
from structkern.selection.evaluation import check_test_classes, cross_validate, score_on_test
from tests.selection.samples import messages, noisy_classes, noisy_curve

LEARNING = [Spectrum(2, weighting="tfidf") + Spectrum(1, normalize="mean"), Gaussian("median", over=Spectrum(1))]


@pytest.mark.parametrize(
    ("options", "memory"),
    [
        ({"kernel": LEARNING}, 1e9),
        ({"kernel": LEARNING}, 2e4),
        ({"kernel": Spectrum(3, weighting="tfidf"), "model": "nw"}, 1e9),
        ({"kernel": Spectrum(2, weighting="tfidf"), "n_landmarks": 5}, 1e9),
    ],
)
def test_each_fold_equals_a_fit_that_never_saw_it(options, memory):
    texts = [*messages(43)[0], "a", "b"]
    y = np.array([len(text) + text.count("e") for text in texts], dtype=float)
    model = AutoKernelRegressor(2, **options)
    with config_context(memory=memory):
        evaluation = cross_validate(model, texts, y, n_folds=3)
    for fold, board in enumerate(evaluation.leaderboards):
        train, test = np.flatnonzero(evaluation.folds != fold), np.flatnonzero(evaluation.folds == fold)
        alone = clone(model).fit(take(texts, train), y[train])
        assert board[0]["score"] == pytest.approx(alone.best_score_)
        np.testing.assert_allclose(evaluation.predicted[test], alone.predict(take(texts, test)), rtol=1e-6)


def test_nothing_is_chosen_by_the_targets_of_a_scored_fold():
    X, y = noisy_curve(45)
    before = cross_validate(AutoKernelRegressor(2), X, y, n_folds=3)
    scored = before.folds == 1
    after = cross_validate(AutoKernelRegressor(2), X, np.where(scored, -50 * y, y), n_folds=3)
    np.testing.assert_array_equal(before.predicted[scored], after.predicted[scored])
    assert not np.allclose(before.predicted[~scored], after.predicted[~scored])


@pytest.mark.parametrize(("weighting", "n_grams"), [("count", 1), ("tfidf", 4)])
def test_a_gram_is_computed_again_only_if_its_kernel_learns(monkeypatch, weighting, n_grams):
    sizes, matrix = [], tiles.matrix
    monkeypatch.setattr(tiles, "matrix", lambda *encodings: sizes.append(len(encodings[0])) or matrix(*encodings))
    cross_validate(AutoKernelClassifier(2, kernel=Spectrum(weighting=weighting)), *messages(40), n_folds=4)
    assert sizes == [40] * n_grams


def test_scores_are_those_of_the_predictions():
    X, y = noisy_classes(120, shift=-1)
    found = cross_validate(AutoKernelClassifier(2, kernel=Gaussian(2.0)), X, y, n_folds=3)
    assert found.scores["accuracy"] == np.mean(found.predicted == y)
    assert found.scores["f1_macro"] == metrics.f1_score(y, found.predicted, average="macro")
    assert found.recall == dict(enumerate(metrics.recall_score(y, found.predicted, average=None)))
    folds = [found.folds == fold for fold in range(3)]
    assert found.spread["accuracy"] == pytest.approx(
        np.std([np.mean((found.predicted == y)[f]) for f in folds], ddof=1)
    )
    positive = np.where(found.predicted == 1, found.confidence, 1 - found.confidence)
    assert found.scores["roc_auc"] == pytest.approx(np.mean([metrics.roc_auc_score(y[f], positive[f]) for f in folds]))
    assert (found.baseline["accuracy"], found.baseline["roc_auc"]) == (np.mean(y == 0), 0.5)
    assert np.ptp([y[f].sum() for f in folds]) <= 1


def test_a_test_set_is_compared_with_the_training_mean():
    (X, y), (X_test, y_test) = noisy_curve(40), noisy_curve(20, seed=1)
    model = AutoKernelRegressor(2, kernel=Gaussian()).fit(X, y)
    found = score_on_test(model, X, y, X_test, y_test + 1)
    assert found.scores["mae"] == pytest.approx(np.abs(model.predict(X_test) - y_test - 1).mean())
    assert found.baseline["rmse"] == pytest.approx(np.sqrt(np.mean((y.mean() - y_test - 1) ** 2)))
    assert found.spread == {}


def test_a_score_that_one_class_leaves_undefined_is_none():
    X, y = noisy_classes(40)
    model = AutoKernelClassifier(2, kernel=Gaussian()).fit(X, y)
    assert score_on_test(model, X, y, X[y == 1] + 1, y[y == 1]).scores["roc_auc"] is None


def test_duplicates_across_folds_warn_and_groups_cure_them():
    random = np.random.default_rng(0)
    X, y, groups = (np.repeat(a, 5, axis=0) for a in (random.normal(size=(20, 5)), random.normal(size=20), range(20)))
    model = AutoKernelRegressor(3, kernel=Gaussian(0.5))
    with pytest.warns(UserWarning, match="100 of the 100 scored samples have a duplicate"):
        assert cross_validate(model, X, y).scores["r2"] > 0.9
    grouped = cross_validate(model, X, y, groups=groups)
    assert grouped.n_duplicates == 0
    assert grouped.scores["r2"] < 0.2
    assert all(board[0]["score"] < -0.7 * y.std() for board in grouped.leaderboards)


def test_a_class_of_one_is_scored_and_missed():
    texts, labels = messages(30)
    found = cross_validate(AutoKernelClassifier(2, kernel=Spectrum()), [*texts, "zzz"], [*labels, "odd"], n_folds=3)
    assert found.recall["odd"] == 0
    assert found.recall["ham"] > 0.9


@pytest.mark.parametrize(
    ("y", "groups", "message"),
    [
        ([0, 1] * 3, [0, 0, 0, 1, 1, 1], "3 folds need at least 3 groups, but there are 2"),
        ([0] * 5 + [1], None, "leaves one class"),
        ([0] * 6, None, "only one class"),
        ([0, 1] * 3, [0], "inconsistent"),
    ],
)
def test_splits_that_cannot_be_made(y, groups, message):
    with pytest.raises(ValueError, match=message):
        cross_validate(AutoKernelClassifier(), list("abcdef"), y, n_folds=3, groups=groups)


def test_classes_that_training_lacks():
    with pytest.warns(UserWarning, match="count as errors: 'c'"):
        check_test_classes(np.array(["a", "b"]), np.array(["a", "c"]))
    with pytest.raises(ValueError, match="No class of the test set"):
        check_test_classes(np.array(["a", "b"]), np.array(["A", "B"]))


@pytest.mark.parametrize(
    "X",
    [
        ["ab", "ba", "ab"],
        np.array([[1.0, 2.0], [2.0, 1.0], [1.0, 2.0]]),
        pd.DataFrame({"text": ["a", "a", "a"], "size": [1, 2, 1]}),
        [nx.path_graph(4), nx.star_graph(3), nx.path_graph([2, 0, 3, 1])],
        Collection("molecule", ["CCO", "COC", "OCC"]),
    ],
)
def test_fingerprints_follow_content_alone(X):
    if isinstance(X, Collection):
        pytest.importorskip("rdkit")
    first, other, same = fingerprints(X, np.zeros(3))
    assert first == same != other
    assert fingerprints(take(X, np.array([1])), np.zeros(1)) == [other]


def test_tied_measurements_with_their_own_targets_are_no_duplicates():
    X, y = noisy_curve(40)
    found = cross_validate(AutoKernelRegressor(2, kernel=Gaussian(), model="nw"), X.round(), y, n_folds=3)
    assert found.n_duplicates == 0
    assert len(found.agreeing) == 3
