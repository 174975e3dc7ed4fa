import math
from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist, pdist
from sklearn.exceptions import NotFittedError

from structkern import (
    Categorical,
    Gaussian,
    KernelSVC,
    Linear,
    Matern,
    Polynomial,
    Spectrum,
    Subsequence,
    Tricube,
    Uniform,
)
from structkern.engine import distances
from tests import generators as make

close = partial(assert_allclose, rtol=1e-12)


@pytest.mark.parametrize("blas_columns", [1, 100], ids=["products", "differences"])
def test_no_cancellation(blas_columns, monkeypatch):
    monkeypatch.setattr(distances, "BLAS_COLUMNS", blas_columns)
    close(Gaussian()([[1e8], [1e8 + 1], [0], [-1e8]])[0, 1], math.exp(-0.5))
    X = np.vstack([make.points(20, 5) + shift for shift in (0, 1e3, -1e9)])
    close(Gaussian(0.7)(X), np.exp(-cdist(X, X, "sqeuclidean") / 0.98), atol=1e-14)
    assert_array_equal(Matern(0.5)(X, X.copy()).diagonal(), 1)


def test_gaussian_is_right_down_to_the_smallest_number():
    t = np.linspace(0, 40, 20_001)
    assert_allclose(Gaussian()(t[:, None], [[0]])[:, 0], np.exp(-0.5 * t * t), rtol=5e-16, atol=5e-324)


@pytest.mark.parametrize("nu", [0.05, 0.5, 2.5, 21, 24.9, 200, 1e12, 1e300, np.inf])
def test_matern_is_finite_and_falls(nu):
    values = Matern(nu)(np.array([0, 1e-150, 1e-9, 0.1, 1, 5, 1e3, 1e200])[:, None], [[0]])[:, 0]
    assert (values[0], values[-1]) == (1, 0)
    assert (np.diff(values) <= 1e-14).all()


def test_matern_nears_the_gaussian():
    assert_allclose(Matern(200)([[0]], [[1]]), 0.605, atol=5e-4)
    assert_allclose(Matern(1e9)(make.points(5)), Gaussian()(make.points(5)), atol=1e-8)


def test_a_window_includes_its_edge():
    assert_array_equal(Uniform(5)([[0, 0]], [[3, 4], [3, 4.000001]]), [[0.5, 0]])


def test_median_bandwidth():
    X = make.points(30)
    with pytest.raises(NotFittedError, match="fit"):
        Gaussian("median")(X)
    close(Gaussian("median").fit(X).transform(X[:3] + 1), Gaussian(np.median(pdist(X)))(X[:3] + 1, X))
    assert Gaussian("median").fit([[0]] * 9 + [[4]]).bandwidth_ == 4
    assert Gaussian("median").fit([[0]]).bandwidth_ == 1


@pytest.mark.parametrize("over", [Spectrum(3), 0.5 * Spectrum(3) + 0.5 * Subsequence(3)], ids=repr)
def test_samples_of_zero_norm_are_far_from_the_rest_and_near_each_other(over):
    K = Gaussian(over=over)(["Ok", "", "hello", "world"])
    close(K[0], [1, 1, math.exp(-1), math.exp(-1)])


def test_equal_samples_are_at_induced_distance_zero():
    texts = make.strings(20, longest=50)
    assert_array_equal(Matern(0.5, bandwidth=1e-9, over=Spectrum((1, 3)))(texts, list(texts)).diagonal(), 1)


@pytest.mark.parametrize(
    ("kernel", "X", "message"),
    [
        (Gaussian(), [[0, 1], [2, np.nan]], "Sample 1 holds NaN in column 1"),
        (Linear(), [[np.inf]], "infinity"),
        (Linear(), [[1e200]], "overflows"),
        (Polynomial(500), [[1], [9]], "Sample 1 overflows"),
        (Gaussian(), [1.0, 2.0], "2D array"),
        (Gaussian([1, 2]), [[0, 1, 2]], "2 values.*3 columns"),
        (Gaussian(0), [[0]], "bandwidth must be"),
        (Gaussian(over=Gaussian() + Tricube()), [[0]], "not positive definite"),
        (Gaussian([1], over=Linear()), [[0]], "one bandwidth"),
        (Categorical(), ["a", None], "Sample 1"),
    ],
)
def test_bad_input_is_named(kernel, X, message):
    with pytest.raises(ValueError, match=message):
        kernel(X)


@pytest.mark.parametrize("kind", [Gaussian, Linear, Categorical])
def test_widths_must_agree(kind):
    with pytest.raises(ValueError, match=r"3 columns.*have 2"):
        kind()([[1, 2, 3]], [[1, 2]])


def test_rows_may_be_the_items_of_a_series():
    X = make.points(4)
    assert_array_equal(Gaussian()(pd.Series(list(X), index=[3, 1, 2, 0])), Gaussian()(X))
    with pytest.raises(ValueError, match="Sample 1 is missing"):
        Gaussian()([[0.0], None])


@pytest.mark.parametrize("kind", [Gaussian, Categorical])
def test_columns_in_another_order_are_refused(kind):
    frame = pd.DataFrame({"a": [1, 2], "b": [3, 4]})
    for compare in (
        kind().fit(frame).transform,
        partial(kind(), Y=frame),
        KernelSVC(kind()).fit(frame, [0, 1]).predict,
    ):
        with pytest.raises(ValueError, match="order"):
            compare(frame[["b", "a"]])


def test_a_fit_keeps_its_own_copy():
    X = make.points(5)
    kernel, K, queries = Linear().fit(X), Linear()(X), X.copy()
    X[:] = 0
    close(kernel.transform(queries), K)
