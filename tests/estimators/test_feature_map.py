from collections import Counter

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import structkern as sk
from structkern.samples.collection import take
from tests import generators as make

TEXT, DNA, GRAPHS, POINTS = make.strings(12, longest=15), make.dna(12), make.graphs(12), make.points(12)
TABLE = pd.DataFrame({"text": TEXT, "graph": GRAPHS, "x": POINTS[:, 0], "y": POINTS[:, 1]}, index=range(12, 0, -1))


@pytest.mark.parametrize(
    ("kernel", "X"),
    [
        (sk.Spectrum((1, 3)), TEXT),
        (sk.Spectrum(1, analyzer="word", weighting="tfidf", normalize="mean"), TEXT),
        (sk.Spectrum((1, 2), match="min"), TEXT),
        (sk.Spectrum(2, match="min", weighting="binary", normalize=False), TEXT),
        (sk.Mismatch(3), DNA),
        (sk.GappedKmer(8, k=5, reverse_complement=True, normalize="mean"), DNA),
        (sk.WeightedDegree(3), DNA),
        (sk.WeisfeilerLehman(2, match="min", normalize="mean"), GRAPHS),
        (sk.WeisfeilerLehman(2) + 0.3 * sk.ShortestPath("min"), GRAPHS),
        (sk.Linear(), POINTS),
        (sk.Spectrum(2) ** 1 + sk.Spectrum(2) + 0 * sk.Subsequence(), TEXT),
        (
            2 * (sk.Spectrum(1, weighting="tfidf") + 3 * sk.Spectrum(2)).on("text")
            + sk.WeisfeilerLehman(1).on("graph")
            + 0.5 * sk.Linear().on(["x", "y"]),
            TABLE,
        ),
    ],
)
def test_products_of_features_are_the_gram_and_each_has_its_own_name(kernel, X):
    training = take(X, slice(7))
    features = sk.FeatureMap(kernel)
    columns = features.fit_transform(training)
    assert_allclose((features.transform(X) @ columns.T).toarray(), clone(kernel).fit(training).transform(X), atol=1e-12)
    assert (features.transform(training) != columns).nnz == 0
    assert len(set(features.get_feature_names_out())) == columns.shape[1]


def named(kernel, X):
    features = sk.FeatureMap(kernel).fit(X)
    names = features.get_feature_names_out()
    return [
        {name: value for name, value in zip(names, row, strict=True) if value}
        for row in features.transform(X).toarray()
    ]


def test_each_name_is_that_of_its_column():
    expected = [Counter(text[i : i + 2] for i in range(len(text) - 1)) for text in TEXT]
    assert named(sk.Spectrum(2, normalize=False), TEXT) == expected
    assert named(sk.Spectrum(1, match="min", normalize=False), ["aab", "b"]) == [{"a": 1, "a ≥ 2": 1, "b": 1}, {"b": 1}]
    assert named(sk.Linear(), [[1, -2]]) == [{"x0": 1, "x1": -2}]
    mixed = 4 * sk.Spectrum(1).on("text") + sk.Linear().on("size")
    assert named(mixed, pd.DataFrame({"text": ["a"], "size": [3]})) == [{"text__a": 2, "size__size": 3}]


def test_features_that_print_alike_are_told_apart():
    assert list(named(sk.Spectrum(1), [[1, "1", "1 (2)"]])[0]) == ["1", "1 (3)", "1 (2)"]


def test_a_pipeline_passes_its_names_on():
    assert sk.FeatureMap(sk.Linear()).fit([[1, 2]]).get_feature_names_out(["a", "b"]).tolist() == ["a", "b"]


def test_a_linear_model_on_the_features_is_the_kernel_model():
    y, kernel = POINTS[:, 0], sk.Spectrum((1, 2))
    linear = make_pipeline(sk.FeatureMap(kernel), Ridge(tol=1e-12)).fit(TEXT[:8], y[:8])
    assert_allclose(linear.predict(TEXT), sk.KernelRidgeRegressor(kernel).fit(TEXT[:8], y[:8]).predict(TEXT), atol=1e-8)


def test_samples_without_features():
    features = sk.FeatureMap(sk.Spectrum(3)).fit(["", "ab"])
    assert features.transform(["abc"]).shape == (1, 0)
    assert len(features.get_feature_names_out()) == 0


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        (sk.Subsequence(), "Subsequence has no exact"),
        (sk.Spectrum() + sk.Gaussian(over=sk.Spectrum()), "Gaussian has no exact"),
        (sk.Spectrum() ** 2, "Product has no exact"),
        (sk.Spectrum(match="minmax"), "match='minmax'"),
        (sk.Spectrum(match="min", weighting="tfidf"), "tf-idf"),
        (0 * sk.Spectrum(), "weight 0"),
        (sk.Spectrum(0).on("text") + sk.Linear(), "k must be"),
        ("precomputed", "must be a kernel"),
    ],
)
def test_kernels_without_features_are_refused(kernel, message):
    with pytest.raises(ValueError, match=message):
        sk.FeatureMap(kernel).fit(TEXT)


def test_bad_use():
    with pytest.raises(NotFittedError):
        sk.FeatureMap(sk.Spectrum()).transform(TEXT)
    with pytest.raises(ValueError, match="0 samples"):
        sk.FeatureMap(sk.Spectrum()).fit([])
    with pytest.raises(ValueError, match="Sample 1 holds NaN"):
        sk.FeatureMap(sk.Linear()).fit([[1.0], [np.nan]])


def test_scikit_learn_conventions():
    assert check_estimator(sk.FeatureMap(sk.Linear()), on_skip=None)
