"""The occurrences that explanations show are the ones that the kernel counts."""

from collections import Counter

import pytest

import structkern as sk
from tests import generators as make

CASES = [
    (sk.Spectrum((1, 3)), make.strings(6)),
    (sk.Spectrum(2, analyzer="word", lowercase=True), ["A b, a B"]),
    (sk.Mismatch(3), make.dna(5)),
    (sk.GappedKmer(4, k=2), make.dna(5)),
    (sk.WeisfeilerLehman(2), [*make.graphs(6), "c1ccccc1O"]),
    (sk.ShortestPath(), [*make.graphs(6), "CC=O"]),
]


@pytest.mark.parametrize(("kernel", "samples"), CASES, ids=lambda value: type(value).__name__)
def test_sites_add_up_to_features(kernel, samples):
    for sample in samples:
        features = kernel._features([sample], learn=False)
        assert Counter(site.id for site in kernel._sites(sample)) == dict(
            zip(features.ids, features.values, strict=True)
        )


@pytest.mark.parametrize(
    ("kernel", "sample", "expected"),
    [
        (sk.Spectrum(2), "abc", [("ab", [0, 1]), ("bc", [1, 2])]),
        (sk.WeightedDegree(2), "ANcg", [("A at 1", [0]), ("C at 3", [2]), ("CG at 3", [2, 3]), ("G at 4", [3])]),
        (sk.GappedKmer(2, k=1, reverse_complement=True), "AC", [("A.", [0]), (".C", [1]), ("G.", [1]), (".T", [0])]),
        (sk.ShortestPath(), "CO", [("CH3 to OH in 1", [0, 1]), ("OH to CH3 in 1", [1, 0])]),
    ],
)
def test_sites_name_what_they_cover(kernel, sample, expected):
    assert [(site.name, list(site.positions)) for site in kernel._sites(sample)] == expected
