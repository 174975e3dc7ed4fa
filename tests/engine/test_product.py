from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from structkern.engine import product, tiles
from structkern.engine.features import Features, extract
from structkern.engine.hashing import chain_ids


def as_features(matrix, match="product"):
    rows, columns = np.nonzero(matrix)
    return Features(chain_ids(columns), matrix[rows, columns], np.searchsorted(rows, np.arange(len(matrix) + 1)), match)


def counts(n, seed):
    """Some features are common, most are rare."""
    return np.random.default_rng(seed).poisson(3 / np.arange(1, 41) ** 1.5, (n, 40)).astype(float)


@pytest.mark.parametrize("share", [0, product.DENSE_SHARE, 2], ids=["dense", "mixed", "postings"])
@pytest.mark.parametrize("match", ["product", "min"])
@pytest.mark.parametrize(("ours", "theirs"), [(1, 1), (1, 0.1), (0.1, 1), (2**20 + 1, 1), (1, 2**20 + 1), (1001, 1001)])
def test_each_form_of_the_product_is_exact(share, match, ours, theirs, monkeypatch):
    monkeypatch.setattr(product, "DENSE_SHARE", share)
    monkeypatch.setattr(tiles, "_tile_shape", lambda *_: (7, 100))
    A, B = counts(20, 0) * ours, counts(600, 1) * theirs
    expected = A @ B.T if match == "product" else np.minimum(A[:, None], B).sum(axis=2)
    assert_allclose(tiles.matrix(as_features(A, match), as_features(B, match)), expected, rtol=1e-14)


def test_a_vocabulary_grows_and_finds():
    ids = chain_ids(np.random.default_rng(0).integers(0, 30_000, 50_000))
    features = Features.count(ids, np.array([0, len(ids)]))
    distinct, times = np.unique(ids, return_counts=True)
    assert_array_equal(features.values[features.vocabulary.find(distinct)], times)
    assert features.vocabulary.find(chain_ids(np.array([30_001])))[0] == -1


def test_extraction_in_batches_keeps_the_samples_in_order():
    whole = as_features(counts(50, 0))
    doubled = extract(lambda part: replace(part, values=2 * part.values), whole, np.full(50, 10_000))
    assert_array_equal(tiles.matrix(doubled, whole), 2 * tiles.matrix(whole))


def test_ids_of_small_tuples_do_not_collide():
    a, b, c = np.indices((60, 60, 60)).reshape(3, -1)
    ids = np.concatenate([chain_ids(a, b, c), chain_ids(b[:3600], c[:3600]), chain_ids(c[:60])])
    assert len(np.unique(ids)) == len(ids)
