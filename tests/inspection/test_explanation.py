import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.exceptions import NotFittedError

import structkern as sk
from structkern.estimators.terms import Term
from tests import generators as make

N = 12
TEXT, DNA, GRAPHS, POINTS = make.strings(N, "abİΣ é😀", 15), make.dna(N), make.graphs(N), make.points(N)
SMILES = ["CCO", "c1ccccc1O", "CC(=O)O", "C1CCNC1", "c1cc[nH]c1", "C", "OCCO", "N#CC", "CCCO", "CN", "OCCN", "[Na+].O"]
TABLE = pd.DataFrame({"text": TEXT, "smiles": SMILES, "x": POINTS[:, 0], "y": POINTS[:, 1]})
Y, THREE, TWO = POINTS[:, 2], np.array(list("abc") * 4), np.array([3, 7] * 6)
WORDS = sk.Spectrum((1, 2), analyzer="word", lowercase=True)


def assert_adds_up(found, score):
    assert_allclose([found.score, found.contributions.sum() + found.bias], score, atol=1e-10)
    assert len(found.units) == len(found.contributions)


FEATURE_KERNELS = [
    *(
        (sk.Spectrum((1, 3), match=match, normalize=normalize, weighting=weighting), TEXT, len)
        for match in ("product", "min", "minmax")
        for normalize, weighting in [(True, "tfidf"), (False, "count"), ("mean", "binary")]
    ),
    (sk.Spectrum(2, lowercase=True), TEXT, len),
    (sk.Spectrum(2) + 0.4 * WORDS + 0 * sk.Subsequence(), TEXT, len),
    (sk.Spectrum(1, analyzer=str.split) + sk.Spectrum(1), TEXT, len),
    (sk.Spectrum(1, analyzer=lambda text: [len(text)]) + sk.Spectrum(1), TEXT[1:] + TEXT[1:2], len),
    (sk.Spectrum(1, analyzer=str.split), TEXT, lambda text: len(text.split())),
    (sk.Spectrum(2) + WORDS, [text.encode() for text in TEXT], len),
    (sk.Spectrum(2) + WORDS, [[*text, 5] for text in TEXT], len),
    (sk.Mismatch(3) + sk.WeightedDegree(3), DNA, len),
    (sk.GappedKmer(8, k=5, reverse_complement=True, normalize="mean"), DNA, len),
    (sk.WeisfeilerLehman(2, match="minmax") + sk.ShortestPath(normalize="mean"), GRAPHS, len),
    (sk.WeisfeilerLehman(1), [nx.to_numpy_array(graph) for graph in GRAPHS], len),
    (sk.Linear(), POINTS, len),
]


@pytest.mark.parametrize(("kernel", "X", "size"), FEATURE_KERNELS)
def test_contributions_and_features_add_up_to_the_prediction(kernel, X, size):
    model = sk.KernelRidgeRegressor(kernel).fit(X[2:9], Y[2:9])
    for sample, score in zip(X, model.predict(X), strict=True):
        found = sk.explain(model, sample, top=10**6)
        assert_adds_up(found, score)
        assert len(found.contributions) == size(sample)
        for pairs in (found.features, found.neighbors):
            values = np.array([value for _, value in pairs])
            assert_allclose(values.sum() + found.bias, score, atol=1e-10)
            assert (np.diff(np.abs(values)) <= 0).all()


def test_a_long_basis_of_sequences_is_summed_in_blocks():
    X = make.dna(70)
    model = sk.KernelRidgeClassifier(sk.GappedKmer(4, k=2)).fit(X, np.arange(70) % 3)
    for target in (0, 1, 0):
        assert_adds_up(sk.explain(model, X[5], target), model.decision_function(X[5:6])[0, target])


@pytest.mark.parametrize("y", [TWO, THREE])
@pytest.mark.parametrize(
    "model",
    [
        sk.KernelRidgeClassifier(WORDS + sk.Spectrum(1)),
        sk.KernelRidgeClassifier(sk.Spectrum(1), n_landmarks=5, random_state=0),
        sk.KernelSVC(sk.Spectrum(1)),
        sk.KernelSVC(sk.Spectrum(1), multiclass="ovo"),
        sk.AutoKernelClassifier(2, kernel=sk.Spectrum(1)),
    ],
)
def test_the_score_is_the_decision_value_of_the_target(model, y):
    model.fit(TEXT, y)
    sample, classes = "ab éΣa", model.classes_.tolist()
    values, prediction = model.decision_function([sample])[0], model.predict([sample])[0]
    for target in (None, *classes):
        found = sk.explain(model, sample, target)
        expected = classes[1] if len(classes) == 2 else target or prediction
        assert (found.prediction, found.target) == (prediction, expected)
        assert_adds_up(found, values if len(classes) == 2 else values[classes.index(expected)])


def test_between_pairs_the_bias_is_the_votes_and_the_squashed_intercepts():
    model = sk.KernelSVC(sk.Spectrum(1), multiclass="ovo").fit(TEXT, THREE)
    found = sk.explain(model, "ab éΣa", "b")
    votes, (a_over_b, _, b_over_c) = round(found.score), model.intercept_
    assert found.bias == pytest.approx(votes + (b_over_c - a_over_b) * (1 / 3 - abs(found.score - votes)))


def test_a_share_goes_evenly_to_what_its_feature_covers():
    def explained(kernel, training, sample):
        """With one training sample whose coefficient is 1."""
        model = sk.KernelRidgeRegressor(kernel, fit_intercept=False).fit([training], [1 + kernel.diag([training])[0]])
        return sk.explain(model, sample)

    found = explained(sk.Spectrum(2, normalize=False), "ababc", "xabcab")
    assert_allclose(found.contributions, [0, 1, 1.5, 0.5, 1, 1])
    assert found.features == [("ab", pytest.approx(4)), ("bc", pytest.approx(1))]

    words = sk.Spectrum(1, analyzer="word", lowercase=True, normalize=False)
    assert explained(words, "tea", "Green TEA!").units == ["green", "tea", "!"]
    mixed = explained(words + sk.Spectrum(1, normalize=False), "tea", "İİ TEa!")
    assert_allclose(mixed.contributions, [0, 0, 0, 1 / 3, 1 / 3, 4 / 3, 0], atol=1e-12)

    atoms = explained(sk.WeisfeilerLehman(1, node_label="element", normalize=False), "CO", "NCCO")
    assert atoms.units == ["N", "C", "C", "O"]
    assert_allclose(atoms.contributions, [0, 1, 1.5, 1.5])


@pytest.mark.parametrize("row", [TABLE.iloc[4], TABLE.iloc[[4]], TABLE.iloc[4].to_dict()])
def test_a_row_of_a_table_is_explained_column_after_column(row):
    kernel = sk.Spectrum(1).on("text") + sk.WeisfeilerLehman(1).on("smiles") + sk.Linear().on(["x", "y"])
    model = sk.KernelSVR(kernel).fit(TABLE, Y)
    found = sk.explain(model, row, top=100)
    assert_adds_up(found, model.predict(TABLE)[4])
    assert found.units == [*TEXT[4], *"CCCNC", "x", "y"]
    assert {name.partition(":")[0] for name, _ in found.features} == {"text", "smiles", "x", "y"}


@pytest.mark.parametrize(
    ("kernel", "X"),
    [
        (sk.Subsequence(2), TEXT),
        (sk.Spectrum(1) + sk.Subsequence(2), TEXT),
        (sk.Spectrum(1) * sk.Spectrum(2), TEXT),
        (sk.Gaussian(over=sk.WeisfeilerLehman()), SMILES),
        (sk.Gaussian(), POINTS),
        (lambda A, B: np.array(A) @ np.array(B).T, POINTS),
        ("precomputed", POINTS @ POINTS.T),
    ],
)
def test_without_features_there_are_still_neighbours(kernel, X):
    model = sk.KernelSVC(kernel).fit(X, TWO)
    found = sk.explain(model, X[3])
    assert found.contributions is None
    assert found.score == pytest.approx(model.decision_function(X)[3])
    row = (X if kernel == "precomputed" else kernel(X, X))[3]
    weights = dict(zip(model.support_, model.dual_coef_[0] * row[model.support_], strict=True))
    assert dict(found.neighbors) == pytest.approx({index: weight for index, weight in weights.items() if weight})
    assert "Training samples" in found.to_html()


def test_an_average_is_explained_around_the_training_mean():
    kernel, weights = sk.Spectrum(1, match="minmax"), np.arange(N) % 3
    model = sk.NadarayaWatsonRegressor(kernel).fit(TEXT, Y, sample_weight=weights)
    found, shares = sk.explain(model, "ab é"), weights * kernel(["ab é"], TEXT)[0]
    assert_adds_up(found, shares @ Y / shares.sum())
    assert found.bias == pytest.approx(np.average(Y, weights=weights))
    assert dict(found.neighbors) == pytest.approx({i: share / shares.sum() for i, share in enumerate(shares) if share})
    with pytest.warns(UserWarning, match="training mean"):
        assert_adds_up(sk.explain(model, "zzz"), found.bias)


def test_averaging_classifiers():
    two, three = (sk.NadarayaWatsonClassifier(sk.Spectrum(1)).fit(TEXT, y) for y in (TWO, THREE))
    assert_adds_up(sk.explain(two, "ab"), two.predict_proba(["ab"])[0] @ [-1, 1])
    assert_adds_up(sk.explain(three, "ab", "c"), three.predict_proba(["ab"])[0, 2])
    automatic = sk.AutoKernelClassifier(2, kernel=sk.Spectrum(1), model="nw").fit(TEXT, THREE)
    assert sk.explain(automatic, "ab", "b").score == pytest.approx(automatic.decision_function(["ab"])[0, 1])


def test_one_of_several_targets():
    model = sk.KernelRidgeRegressor(sk.Spectrum(1)).fit(TEXT, POINTS)
    assert_adds_up(sk.explain(model, "ab", 2), model.predict(["ab"])[0, 2])
    for target in (None, 3, "a"):
        with pytest.raises(ValueError, match="one of the model's 3 targets"):
            sk.explain(model, "ab", target)


def test_a_model_without_support_vectors():
    found = sk.explain(sk.KernelSVR(sk.Spectrum(1) + sk.Mismatch(2), epsilon=100).fit(DNA, Y), "ACGT")
    assert (found.contributions.tolist(), found.features, found.neighbors) == ([0] * 4, [], [])


def test_the_basis_is_read_once_for_each_fit(monkeypatch):
    sizes, features = [], Term.features
    monkeypatch.setattr(Term, "features", lambda term, X: sizes.append(len(X)) or features(term, X))
    model = sk.KernelRidgeRegressor(sk.Spectrum(1))
    for X in (TEXT, TEXT[::-1]):
        model.fit(X, Y)
        for sample in TEXT[2:5]:
            assert_adds_up(sk.explain(model, sample), model.predict([sample])[0])
    assert sizes.count(N) == 2


def test_bad_use():
    model = sk.KernelSVC(sk.Spectrum(1).on("text")).fit(TABLE, THREE)
    with pytest.raises(ValueError, match=r"one of the classes \['a', 'b', 'c'\]"):
        sk.explain(model, TABLE.iloc[0], "d")
    with pytest.raises(ValueError, match="12 rows"):
        sk.explain(model, TABLE)
    with pytest.raises(NotFittedError):
        sk.explain(sk.KernelSVC(), "text")
    with pytest.raises(ValueError, match="Cannot explain a KernelDensityEstimator"):
        sk.explain(sk.KernelDensityEstimator().fit(POINTS), POINTS[0])
