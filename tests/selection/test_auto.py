import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import make_scorer, recall_score
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.utils.estimator_checks import check_estimator

from structkern import (
    AutoKernelClassifier,
    AutoKernelRegressor,
    Epanechnikov,
    Gaussian,
    KernelRidgeRegressor,
    Linear,
    Spectrum,
    WeisfeilerLehman,
    config_context,
    load_model,
    save_model,
)
from structkern.kernels.spec import parse_spec, to_spec
from structkern.samples.collection import Collection
from structkern.selection import auto_base, search
from structkern.selection.candidates import candidate_kernels
from structkern.selection.models import SupportVectors
from tests.selection.samples import messages, noisy_classes, noisy_curve


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("kind", [AutoKernelClassifier, AutoKernelRegressor])
def test_passes_the_checks_of_scikit_learn(kind, monkeypatch):
    # The checks fit a hundred times, and one candidate takes every path that six would.
    monkeypatch.setattr(auto_base, "candidate_kernels", lambda *data: candidate_kernels(*data)[:1])
    results = check_estimator(kind(2), on_fail=None)
    assert [result["check_name"] for result in results if result["status"] == "failed"] == []


def _graphs(random, y):
    return [(nx.cycle_graph if label else nx.path_graph)(random.integers(4, 12)) for label in y]


def _dna(random, y):
    letters = ["".join(random.choice(list("ACGT"), 24)) for _ in y]
    return Collection(
        "sequence", [s[:8] + "TATAAGGC" * int(label) + s[8:] for s, label in zip(letters, y, strict=True)]
    )


def _proteins(random, y):
    return Collection("sequence", ["".join(random.choice(list("LIVFMW" if label else "DEKRLI"), 20)) for label in y])


def _trees(random, y):
    return Collection(
        "tree", [f"(S (N w{random.integers(9)}) {'(V (V is) (A so))' if label else '(V go)'})" for label in y]
    )


def _tokens(random, y):
    return [[f"w{random.integers(9)}", "yes" if label else "no", f"w{random.integers(9)}"] for label in y]


def _unspaced(random, y):
    return ["".join(random.choice(list("的一是在不了有"), 12)) + ("退款" if label else "快递") for label in y]


def _molecules(random, y):
    pytest.importorskip("rdkit")
    return Collection("molecule", ["C" * random.integers(1, 9) + ("O" if label else "N") for label in y])


def _table(random, y):
    notes = [f"order {i} was {'late' if label else 'fine'}" for i, label in enumerate(y)]
    return pd.DataFrame({"note": notes, "size": 1e6 * random.random(len(y)), "shop": random.choice(["a", "b"], len(y))})


def _badly_scaled(random, y):
    return np.column_stack(
        [1e-3 * (y + 0.1 * random.normal(size=len(y))), 1e6 * random.random(len(y)), np.ones(len(y))]
    )


@pytest.mark.parametrize(
    "make", [_graphs, _dna, _proteins, _trees, _tokens, _unspaced, _molecules, _table, _badly_scaled]
)
def test_learns_each_kind_of_data(make):
    random, y = np.random.default_rng(0), np.arange(40) % 2
    model = AutoKernelClassifier(2).fit(make(random, y), y)
    assert model.score(make(random, y), y) >= 0.9
    assert to_spec(model.best_estimator_.kernel) == model.leaderboard_[0]["kernel"]
    scores = [entry["score"] for entry in model.leaderboard_]
    assert len(scores) > 3
    assert scores == sorted(scores, reverse=True)


def test_each_score_is_that_of_plain_cross_validation():
    texts, _ = messages(60)
    random, cv = np.random.default_rng(0), KFold(3, shuffle=True, random_state=1)
    y = np.array([text.count("e") for text in texts]) + random.normal(size=60)
    kernels = [Spectrum(1, normalize=False), Spectrum(2), Spectrum(2) + 0.3 * Spectrum(1, normalize=False)]
    board = AutoKernelRegressor(cv, kernel=kernels).fit(texts, y).leaderboard_
    assert len(board) == 3
    for entry in board:
        ridge = KernelRidgeRegressor(parse_spec(entry["kernel"]), alpha=entry["value"])
        assert -entry["score"] == pytest.approx(np.sqrt(np.mean((cross_val_predict(ridge, texts, y, cv=cv) - y) ** 2)))


@pytest.mark.parametrize("noise", [1e-2, 2])
def test_the_climb_ends_as_well_as_a_whole_grid(noise):
    X, y = noisy_curve(80, noise)
    cv, kernel = KFold(4, shuffle=True, random_state=0), 1e4 * Gaussian(1.5)
    errors = [
        np.sqrt(np.mean((cross_val_predict(KernelRidgeRegressor(kernel, alpha=alpha), X, y, cv=cv) - y) ** 2))
        for alpha in np.logspace(-3, 7, 21)
    ]
    assert AutoKernelRegressor(cv, kernel=kernel).fit(X, y).cv_rmse_ <= 1.02 * min(errors)


def test_weak_kernels_are_dropped_on_a_subsample_but_never_the_first(monkeypatch):
    monkeypatch.setattr(search, "SCREENING_SIZE", 50)
    X, y = noisy_curve(150)
    kernels = [Gaussian(1e-3), Gaussian(1e-2), Gaussian(1.0), Gaussian(2.0), Gaussian(3e-3)]
    seen = {e["kernel"]: e["n_samples"] for e in AutoKernelRegressor(kernel=kernels).fit(X, y).leaderboard_}
    assert [seen[to_spec(kernel)] for kernel in kernels] == [150, 50, 150, 150, 50]


def test_a_seed_repeats_on_any_number_of_threads():
    X, y = noisy_classes(250)

    def board(seed, n_threads):
        with config_context(n_threads=n_threads):
            return AutoKernelClassifier(3, kernel=Gaussian(), random_state=seed).fit(X, y).leaderboard_

    assert board(0, 1) == board(0, 2) != board(1, 2)


@pytest.mark.parametrize("model", ["svm", "ridge", "nw"])
def test_probabilities_are_calibrated_and_agree_with_predictions(model):
    fitted = AutoKernelClassifier(3, kernel=Gaussian(2.0), model=model).fit(*noisy_classes(600))
    X, _ = noisy_classes(500, seed=1)
    probabilities = fitted.predict_proba(X)
    assert np.abs(probabilities[:, 1] - 1 / (1 + np.exp(-2 * X[:, 0]))).mean() < 0.08
    np.testing.assert_array_equal(probabilities.argmax(axis=1), fitted.predict(X))
    np.testing.assert_array_equal(fitted.decision_function(X) > 0, fitted.predict(X))


def test_labels_of_pure_noise_give_no_confidence():
    texts, _ = messages(120)
    model = AutoKernelClassifier(kernel=Spectrum(4)).fit(texts, np.random.default_rng(0).integers(2, size=120))
    assert model.predict_proba(messages(50, seed=1)[0]).max(axis=1).mean() < 0.65


@pytest.mark.parametrize("model", ["auto", "svm", "nw"])
def test_deviations_cover_new_observations(model):
    fitted = AutoKernelRegressor(3, kernel=Gaussian(1.0), model=model).fit(*noisy_curve(200))
    X, y = noisy_curve(1000, seed=1)
    mean, std = fitted.predict(X, return_std=True)
    assert 0.84 < np.mean(np.abs(y - mean) < 1.645 * std) < 0.96
    assert std.mean() < 0.25


def test_a_flat_error_does_not_lead_to_an_alpha_that_spoils_deviations():
    random = np.random.default_rng(0)
    X = random.normal(size=(100, 30))
    X = np.vstack([X, X[:5]])
    y = X[:, 0] + 0.1 * random.normal(size=105)
    model = AutoKernelRegressor(kernel=Gaussian(5.0)).fit(X, y, groups=X[:, 0])
    assert model.best_estimator_.alpha > 1e-4
    assert model.predict(random.normal(size=(50, 30)), return_std=True)[1].mean() < 2 * model.cv_rmse_


def test_groups_keep_copies_from_flattering_the_search():
    random = np.random.default_rng(0)
    X, y, groups = (np.repeat(a, 4, axis=0) for a in (random.normal(size=(30, 5)), random.normal(size=30), range(30)))
    model = AutoKernelRegressor(kernel=Gaussian(0.5))
    assert model.fit(X, y).cv_rmse_ < 0.4 * y.std()
    assert model.fit(X, y, groups=groups).cv_rmse_ > 0.9 * y.std()


def test_samples_without_weight_play_no_part():
    X, y = noisy_curve(60)
    weights, spoilt = np.arange(60) % 3, np.where(np.arange(60) % 3, y, 1e3)
    first, second = (AutoKernelRegressor(3).fit(X, targets, sample_weight=weights) for targets in (y, spoilt))
    assert first.leaderboard_ == second.leaderboard_
    np.testing.assert_allclose(first.predict(X), second.predict(X))


def test_a_rare_class_is_tuned_by_auc_and_found_when_balanced():
    X, y = noisy_classes(400, shift=-4)
    plain, balanced = (
        AutoKernelClassifier(3, kernel=Linear(), class_weight=weight).fit(X, y) for weight in (None, "balanced")
    )
    assert plain.leaderboard_[0]["scoring"] == "roc_auc"
    assert recall_score(y, balanced.predict(X)) > 0.2 + recall_score(y, plain.predict(X))


def test_an_svm_that_gives_up_on_a_rare_class_answers_with_its_share():
    X, y = noisy_classes(900, shift=-4)
    fitted = AutoKernelClassifier(3, kernel=Linear(), model="svm").fit(X, y)
    assert fitted.predict_proba(X)[:, 1].mean() == pytest.approx(y.mean(), abs=0.03)


def test_ridge_can_win_from_the_svm(monkeypatch):
    monkeypatch.setattr(search, "SCREENING_SIZE", 100)
    monkeypatch.setattr(SupportVectors, "steps", range(-12, -11))
    monkeypatch.setattr(SupportVectors, "first_step", -12)
    board = AutoKernelClassifier(2, kernel=Linear()).fit(*noisy_classes(200, shift=-1)).leaderboard_
    assert [(entry["model"], entry["n_samples"]) for entry in board] == [("ridge", 200), ("svm", 200)]


def test_a_score_sees_sample_weights_but_not_class_weights():
    X, y = noisy_classes(60, shift=-1)
    weights = 1.0 + np.arange(60) % 4

    def weighted_share(_model, _X, y, sample_weight=None):
        return np.average(y, weights=sample_weight)

    model = AutoKernelClassifier(2, kernel=Linear(), scoring=weighted_share, class_weight={1: 9})
    assert model.fit(X, y, sample_weight=weights).best_score_ == pytest.approx(np.average(y, weights=weights))


def test_a_class_missing_from_a_training_fold_is_not_predicted_there():
    texts, labels = messages(29)
    assert AutoKernelClassifier(3, kernel=Spectrum()).fit([*texts, "zzz"], [*labels, "odd"]).best_score_ == 29 / 30


def test_a_rare_class_gets_probabilities_that_tell_samples_apart():
    fitted = AutoKernelClassifier(3, kernel=Linear()).fit(*noisy_classes(900, shift=-4))
    X = np.array([[-1.0, 0], [1, 0], [3, 0]])
    np.testing.assert_allclose(fitted.predict_proba(X)[:, 1], 1 / (1 + np.exp(4 - 2 * X[:, 0])), atol=0.15)
    assert fitted.predict(X).tolist() == fitted.best_estimator_.predict(X).tolist() == [0, 0, 1]


def test_scorers_of_every_sort():
    texts, labels = messages(40)
    for scoring in ("f1", "average_precision", make_scorer(recall_score, pos_label="spam")):
        assert AutoKernelClassifier(2, kernel=Spectrum(), scoring=scoring).fit(texts, labels).best_score_ > 0.8
    assert -0.4 < AutoKernelClassifier(2, kernel=Spectrum(), scoring="neg_log_loss").fit(texts, labels).best_score_ < 0


@pytest.mark.parametrize(
    ("texts", "labels"),
    [
        (["win cash", "see you"], ["spam", "ham"]),
        (["aaa", "bbb", "ccc"], [0, 1, 2]),
        (["aaa b", "aaa c", "aaa d", "aaa e", "zzz", "", ""], ["a"] * 4 + ["z", "none", "none"]),
    ],
)
def test_tiny_data_and_classes_of_one(texts, labels):
    model = AutoKernelClassifier().fit(texts, labels)
    assert model.predict(texts[:1]).tolist() == labels[:1]
    np.testing.assert_allclose(model.predict_proba(texts).sum(axis=1), 1)


def test_constant_targets_and_constant_samples():
    assert AutoKernelRegressor().fit([[0.0], [1.0], [2.0]], [7, 7, 7]).predict([[5.0]]) == pytest.approx(7)
    assert AutoKernelRegressor().fit(["", "", ""], [1, 2, 6]).predict(["x"]) == pytest.approx(3)


@pytest.mark.parametrize("kind", [AutoKernelClassifier, AutoKernelRegressor])
def test_beyond_the_budget_it_chooses_on_a_subsample_and_fits_exactly(kind):
    X, y = noisy_classes(700)
    with config_context(memory=3e6):
        model = kind(3, kernel=Gaussian(2.0)).fit(X, y)
    assert model.leaderboard_[0]["n_samples"] < 220
    assert (model.best_estimator_.solver_, model.best_estimator_.n_samples_fit_) == ("matrix_free", 700)
    assert np.mean((model.predict(X) > 0.5) == y) > 0.7


def test_landmarks_are_used_only_when_asked_for():
    X, y = noisy_classes(200)
    model = AutoKernelClassifier(3, kernel=Gaussian(2.0), n_landmarks=10).fit(X, y)
    assert (model.best_estimator_.solver_, len(model.best_estimator_.basis_)) == ("landmarks", 10)
    assert model.set_params(n_landmarks=None).fit(X, y).best_estimator_.solver_ == "gram"


def test_a_fitted_model_is_saved_whole_and_holds_no_gram(tmp_path):
    texts, labels = messages(400)
    model = AutoKernelClassifier(2, kernel=[Spectrum(2, weighting="tfidf")]).fit(texts, labels)
    save_model(model, tmp_path / "model")
    np.testing.assert_array_equal(load_model(tmp_path / "model").predict_proba(texts), model.predict_proba(texts))
    assert len(pickle.dumps(model)) < 8 * 400**2 / 2


def test_an_error_names_the_position_in_the_whole_set(monkeypatch):
    monkeypatch.setattr(search, "SCREENING_SIZE", 20)
    for position in (7, 58, 93):
        graphs = [nx.path_graph(3)] * 100
        graphs[position] = 5
        with pytest.raises(ValueError, match=f"Sample {position} "):
            AutoKernelClassifier(2, kernel=WeisfeilerLehman()).fit(graphs, np.arange(100) % 2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cv": 1}, "cv must be"),
        ({"scoring": "acuracy"}, "scorer.*got 'acuracy'"),
        ({"kernel": Epanechnikov()}, "not positive definite"),
        ({"model": "nw", "n_landmarks": 5}, "needs none"),
        ({"cv": [([0, 1], [])]}, "No split"),
    ],
)
def test_bad_parameters(options, message):
    with pytest.raises(ValueError, match=message):
        AutoKernelClassifier(**options).fit(*noisy_classes(20))
