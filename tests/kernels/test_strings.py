import math
import tracemalloc
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError

from structkern import GappedKmer, Mismatch, Spectrum, Subsequence, WeightedDegree
from structkern.engine import tiles
from structkern.kernels.string import patterns, subsequence_encoding
from structkern.kernels.string.subsequence_encoding import Subsequences
from tests import generators as make
from tests import oracles

close = partial(assert_allclose, rtol=1e-11)
TEXT_KERNELS = [Spectrum, Subsequence]


def test_lodhi_examples():
    close(Subsequence(2, decay=0.3, normalize=False)(["car"], ["cat"]), 0.3**4)
    close(Subsequence(2, decay=0.3)(["car"], ["cat"]), 1 / (2 + 0.3**2))
    pair = ["science is organized knowledge", "wisdom is organized life"]
    values = [Subsequence(k)(pair)[0, 1] for k in range(1, 7)]
    assert_allclose(values, [0.848679, 0.580, 0.478, 0.439, 0.406, 0.369156], atol=5e-4)


@pytest.fixture(params=["lanes", "sparse", "vectors"])
def each_algorithm(request, monkeypatch):
    monkeypatch.setattr(Subsequences, "_costs", lambda *_: {request.param: 1.0})


@pytest.mark.parametrize("k", [1, 3, (1, 3), (2, 4)])
def test_each_subsequence_algorithm_equals_the_oracle(each_algorithm, k):
    training, queries = make.strings(19, "abc", 12), make.strings(6, "abcxy", 14, seed=1)
    kernel, oracle = Subsequence(k, decay=0.6, normalize=False), partial(oracles.subsequence, k=k, decay=0.6)
    close(kernel(training), oracles.gram(oracle, training))
    close(kernel(queries, training), oracles.gram(oracle, queries, training))
    assert not kernel(queries, [""]).any()


def test_each_subsequence_algorithm_crosses_long_gaps(each_algorithm):
    x, y = "a" + "x" * 300 + "b" + "x" * 70 + "c", "a" + "y" * 200 + "bc"
    close(Subsequence(3, decay=0.9, normalize=False)([x], [y]), 0.9 ** (len(x) + len(y)))


@pytest.mark.parametrize(
    ("letters", "algorithm"),
    [("ACGT", "vectors"), ("abcdefghijklmnopqrstuvwxyz", "lanes"), ("".join(map(chr, range(20_000))), "sparse")],
    ids=["dna", "text", "tokens"],
)
def test_the_cost_rule_suits_the_alphabet(letters, algorithm):
    encoding = Subsequence(4)._raw(make.strings(100, letters, 200), learn=False)
    assert encoding._algorithm(encoding, encoding._coded[1])[0] == algorithm


@pytest.mark.parametrize("width", [1, 7, 100])
def test_strings_that_dwarf_the_rest_get_the_same_values(width, monkeypatch):
    monkeypatch.setattr(subsequence_encoding, "_LONG", 10)
    monkeypatch.setattr(tiles, "_tile_shape", lambda *_: (5, width))
    texts = make.strings(40, "abc", 3)
    texts[0], texts[17] = "abcab" * 12, "cabx" * 14
    kernel, expected = Subsequence(2, normalize=False), oracles.gram(partial(oracles.subsequence, k=2), texts)
    assert kernel._raw(texts, learn=False).parts[0]._by_size[1].tolist() == [0, 17]
    close(kernel(texts), expected)
    close(kernel(texts[15:20], texts), expected[15:20])


def test_subsequence_of_a_long_run():
    n = 50_000
    close(Subsequence(3, decay=1, normalize=False).diag(["A" * n, "AAAA"]), [float(math.comb(n, 3)) ** 2, 16])
    close(Subsequence(3)(["A" * n, "AAA"]), 1)
    assert Spectrum(3, normalize=False)(["A" * n])[0, 0] == (n - 2) ** 2


def test_subsequence_neither_overflows_nor_underflows_in_silence():
    with pytest.raises(ValueError, match="Sample 1 overflows"):
        Subsequence(250, decay=1)(["AB", "A" * 1500])
    text = "".join(map(chr, range(60)))
    close(Subsequence(50, decay=1e-9)([text, text[:55]])[0, 1], math.sqrt(6 / 11))
    with pytest.raises(ValueError, match="underflow"):
        Subsequence(50, decay=1e-9, normalize=False)([text])


@pytest.mark.parametrize("kind", TEXT_KERNELS)
def test_symbols_are_code_points_as_given(kind):
    texts = ["é", "è", "😀", "😁", "a", "A", "\0", "\ud800", "e"]
    close(kind(1)(texts), np.eye(len(texts)))
    K = kind((1, 2))(["a b", "a  b", "a b\0", "a\0 b"])
    assert (K[np.triu_indices(4, 1)] < 0.99).all()


@pytest.mark.parametrize("kind", TEXT_KERNELS)
def test_strings_shorter_than_k_have_norm_zero(kind):
    assert_array_equal(kind(np.int64(3))(["", "ab", "abc"]), np.diag([0, 0, 1]))


@pytest.mark.parametrize("kind", TEXT_KERNELS)
def test_analyzers_equal_token_lists(kind):
    texts = ["The cat, the hat!", "the  cat's hat", "naïve_café 42", ""]
    close(kind((1, 2), analyzer="word", lowercase=True)(texts), kind((1, 2))([oracles.words(t.lower()) for t in texts]))
    close(kind((1, 2), analyzer=str.split)(texts), kind((1, 2))([t.split() for t in texts]))
    close(kind(2)(texts, [list(t) for t in texts]), kind(2)(texts))


@pytest.mark.parametrize("match", ["product", "min", "minmax"])
def test_tfidf_is_learned_by_fit_alone(match):
    training, queries = make.strings(9, "abc"), make.strings(6, "abcz", seed=1)
    kernel = Spectrum((1, 2), weighting="tfidf", match=match)
    with pytest.raises(NotFittedError, match="fit"):
        kernel(training)
    oracle = partial(oracles.spectrum, k=(1, 2), weighting="tfidf", match=match, training=training)
    expected = oracles.gram(oracles.normalised(oracle), queries, training)
    close(kernel.fit(training).transform(queries), expected)
    close(kernel(queries, training), expected)


def test_memory_follows_the_total_length():
    texts = [*make.strings(1000, "abcdefgh", 30), "".join(np.random.default_rng(0).choice(list("abcdefgh"), 100_000))]
    for kernel in (Spectrum((1, 3)), Subsequence(3)):
        kernel(texts[:-1])
        tracemalloc.start()
        kernel(texts)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < len(texts) * 100_000  # one byte for each symbol, were all padded to the longest


@pytest.mark.parametrize("few", [0, 10**9], ids=["window pairs", "features"])
@pytest.mark.parametrize(
    ("kind", "oracle", "parameters"),
    [
        (Mismatch, oracles.mismatch, {"k": 4, "mismatches": 2}),
        (Mismatch, oracles.mismatch, {"k": 3, "mismatches": 0}),
        (Mismatch, oracles.mismatch, {"k": 2, "mismatches": 5}),
        (Mismatch, oracles.mismatch, {"k": 3, "mismatches": 1, "alphabet": "AC"}),
        (Mismatch, oracles.mismatch, {"k": 2, "mismatches": 1, "alphabet": "A"}),
        (GappedKmer, oracles.gapped_kmer, {"window": 5, "k": 3}),
        (GappedKmer, oracles.gapped_kmer, {"window": 4, "k": 4, "reverse_complement": True}),
    ],
)
@pytest.mark.filterwarnings("ignore:Most letters")
def test_both_ways_to_patterns_equal_the_oracle(kind, oracle, parameters, few, monkeypatch):
    monkeypatch.setattr(patterns, "FEW_FEATURES", few)
    sequences = make.dna(8)
    close(kind(**parameters, normalize=False)(sequences), oracles.gram(partial(oracle, **parameters), sequences))


def test_window_pairs_over_long_sequences():
    sequences = ["A" * 700, *make.dna(5, 3000)[2:]]
    kernel = GappedKmer(7, k=5, reverse_complement=True, normalize=False)
    close(kernel(sequences), tiles.matrix(kernel._features(sequences, learn=False)))


def test_a_neighbourhood_too_big_to_list_is_counted():
    kernel = Mismatch(20, mismatches=8, alphabet="protein", normalize=False)
    close(kernel(["ACDEFGHIKLMNPQRSTVWY"]), float(sum(math.comb(20, i) * 19**i for i in range(9))))
    with pytest.raises(MemoryError, match="too many to list"):
        kernel._features(["ACDEFGHIKLMNPQRSTVWY"], learn=False)


@pytest.mark.parametrize("kernel", [Mismatch(3), GappedKmer(4, k=2), WeightedDegree(3)], ids=repr)
def test_dna_is_folded_and_other_letters_are_skipped(kernel):
    close(kernel(["ACGTTGCA", "acgTTgca", "ACGTTGCANN"]), 1)
    with pytest.warns(UserWarning, match="outside the alphabet"):
        kernel(["MKVLWEEHPQ"])


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        (Spectrum(0), "k must be"),
        (Spectrum((3, 1)), "shortest, longest"),
        (Spectrum(2.5), "got 2.5"),
        (Spectrum(match="max"), "'minmax'"),
        (Subsequence(decay=1.5), r"decay must be a number in \(0, 1\]"),
        (Subsequence(decay=np.nan), "decay"),
        (Mismatch(alphabet="DNA"), "lower case"),
        (GappedKmer(4, k=5), "at most its window"),
        (GappedKmer(reverse_complement=True, alphabet="protein"), "needs alphabet='dna'"),
    ],
)
def test_bad_parameters_are_named(kernel, message):
    with pytest.raises(ValueError, match=message):
        kernel(["ACGT"])
