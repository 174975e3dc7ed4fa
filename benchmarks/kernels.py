"""Each kernel's Gram beside a peer's, from ordinary Python inputs, on equal results."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import gkmsvm
import grakel
import networkx as nx
import numpy as np
import strkernels
from gkmsvm.gram import compute_gram
from gkmsvm.kernels.direct import DirectGkmKernel
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.gaussian_process.kernels import Matern as SklearnMatern
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import normalize

import structkern as sk
from benchmarks.harness import Row, best_time, equal, race, seconds
from tests import oracles


def rows(data: Path) -> Iterator[Row]:
    for group in (known_values, text, sequences, graphs, walks, vectors):
        yield from group(data)


def by_oracle(definition: Callable[[Any, Any], float], samples: Any) -> Callable[[Any, Any], None]:
    """For a peer that computes something slightly different: check some of our entries by the definition."""
    chosen = np.linspace(0, len(samples) - 1, 6).astype(int)
    expected = oracles.gram(oracles.normalised(definition), [samples[i] for i in chosen])
    return lambda ours, _: equal(ours[np.ix_(chosen, chosen)], expected)


def two_threads(work: str, function: Callable[[], Any]) -> Row:
    times = []
    for threads in (1, 2):
        with sk.config_context(n_threads=threads):
            times.append(best_time(function)[0])
    ratio = times[0] / times[1]
    return Row(
        work, f"one thread, {seconds(times[0])}", f"{seconds(times[1])}, **{ratio:.2f} ×**", "1.7 ×", ratio >= 1.7
    )


def strkernels_gram(kind: Any, strings: list[str], **options: Any) -> Any:
    array = np.array(strings)
    return kind(**options)(array, array)  # one object twice, so that it uses symmetry


def known_values(data: Path) -> Iterator[Row]:
    """K[0, 0], K[0, 1] and the sum of K on MUTAG, raw and without edge labels."""
    mutag, raw = sk.read_dataset(data / "graphs/MUTAG").X, {"edge_label": None, "normalize": False}
    cases = [
        (sk.WeisfeilerLehman(3, **raw), (374, 210, 9991994)),
        (sk.WeisfeilerLehman(3, match="min", **raw), (68, 31, 1331722)),
        (sk.ShortestPath(normalize=False), (6660, 2950, 202174524)),
        (sk.RandomWalk(None, decay=0.1, node_label=None, **raw), (637.4329157, 469.0359621)),
    ]
    for kernel, expected in cases:
        K = kernel(mutag)
        equal((K[0, 0], K[0, 1], K.sum())[: len(expected)], expected)
    yield Row(f"raw values of {len(cases)} graph kernels on MUTAG", "GraKeL 0.1.11", "equal", "equal", True)


def text(data: Path) -> Iterator[Row]:
    def counted(documents: list[str], k: int) -> Any:
        kgrams = CountVectorizer(analyzer=lambda s: [s[i : i + k] for i in range(len(s) - k + 1)])
        counts = normalize(kgrams.fit_transform(documents))
        return (counts @ counts.T).toarray()

    sms = list(sk.read_dataset(data / "text/SMSSpamCollection").X)
    r8 = list(sk.read_dataset(data / "text/r8-train-all-terms.txt").X)
    for name, documents, k, target in (("all SMS messages", sms, 3, 8), ("R8 training set", r8, 5, 6)):
        ours, peer = partial(sk.Spectrum(k), documents), partial(counted, documents, k)
        yield race(f"`Spectrum({k})`, {name}", "`CountVectorizer` and a sparse product", ours, peer, target)
    filling, ours = best_time(lambda: np.ones((len(sms), len(sms))))[0], best_time(lambda: sk.Spectrum(3)(sms))[0]
    yield Row(
        "`Spectrum(3)`, all SMS messages",
        f"filling the output, {seconds(filling)}",
        f"{ours / filling:.1f} times as long",
    )

    messages = [message for message in sms if message.isascii()][:500]
    ours = partial(sk.Subsequence((1, 5)), messages)
    peer = partial(strkernels_gram, strkernels.SubsequenceStringKernel, messages, maxlen=5, ssk_lambda=0.5)
    yield race("`Subsequence((1, 5))`, 500 ASCII messages", "strkernels", ours, peer, 30)
    yield two_threads("the same on two threads", ours)


def sequences(data: Path) -> Iterator[Row]:
    dna = list(sk.read_dataset(data / "sequences/EP300.train.fasta").X)
    ours = partial(sk.Subsequence((1, 5)), dna[:500])
    peer = partial(strkernels_gram, strkernels.SubsequenceStringKernel, dna[:500], maxlen=5, ssk_lambda=0.5)
    yield race("`Subsequence((1, 5))`, 500 EP300 sequences", "strkernels", ours, peer, 200)
    yield two_threads("the same on two threads", ours)
    yield two_threads("the same on two threads, 2,000 sequences", partial(sk.Subsequence((1, 5)), dna))
    yield race(
        "`GappedKmer(10, k=6, reverse_complement=True)`, 600 EP300 sequences",
        "gkmsvm-lite",
        lambda: sk.GappedKmer(10, k=6, reverse_complement=True)(dna[:600]),
        lambda: compute_gram(DirectGkmKernel(10, 6), gkmsvm.encode_batch(dna[:600])[0]),
        4,
        partial(np.testing.assert_allclose, rtol=1e-6),  # it works in float32
    )
    # strkernels has no mismatch kernel, and its spectrum kernel takes many minutes on these sequences.
    peer = partial(strkernels_gram, strkernels.WeightedDegreeStringKernel, dna, degree=8)
    for name, kernel, definition in (
        ("WeightedDegree(8)", sk.WeightedDegree(8), oracles.weighted_degree),
        ("Mismatch(5, mismatches=1)", sk.Mismatch(5), oracles.mismatch),
    ):
        work, check = f"`{name}`, 2,000 EP300 sequences", by_oracle(definition, dna)
        yield race(work, "strkernels' weighted degree", partial(kernel, dna), peer, 3, check)


def grakel_gram(kind: Any, samples: list[Any], **options: Any) -> Callable[[], Any]:
    """Its input is converted before the clock starts, and it gets whichever of one job or two is faster."""
    inputs = [[nx.to_numpy_array(g), dict(enumerate(label for _, label in g.nodes(data="label")))] for g in samples]

    def run(subset: list[Any], jobs: int | None) -> Any:
        return kind(normalize=True, n_jobs=jobs, **options).fit_transform(subset)

    trial = inputs[: len(inputs) // 6]
    jobs = min((None, os.cpu_count()), key=lambda jobs: best_time(partial(run, trial, jobs), patience=0.5)[0])
    return partial(run, inputs, jobs)


def graphs(data: Path) -> Iterator[Row]:
    packed = sk.read_dataset(data / "graphs/NCI1").X
    nci1, kernel = list(packed), sk.WeisfeilerLehman(5)
    peer = grakel_gram(grakel.WeisfeilerLehman, nci1, n_iter=5)
    yield race("`WeisfeilerLehman(5)`, NCI1, from networkx graphs", "GraKeL", partial(kernel, nci1), peer, 15)
    yield race("the same from a packed `Dataset.X`", "GraKeL", partial(kernel, packed), peer, 25)
    yield race(
        '`WeisfeilerLehman(5, match="min")`, 500 NCI1 graphs',
        "GraKeL's optimal assignment",
        partial(sk.WeisfeilerLehman(5, match="min"), nci1[:500]),
        grakel_gram(grakel.WeisfeilerLehmanOptimalAssignment, nci1[:500], n_iter=5),
        100,
    )
    peer = grakel_gram(grakel.ShortestPath, nci1[:1000])
    yield race("`ShortestPath()`, 1,000 NCI1 graphs", "GraKeL", partial(sk.ShortestPath(), nci1[:1000]), peer, 20)


def walks(data: Path) -> Iterator[Row]:
    mutag = list(sk.read_dataset(data / "graphs/MUTAG").X)
    ours = partial(sk.RandomWalk(None, decay=0.05, node_label=None, edge_label=None), mutag)
    peer = grakel_gram(grakel.RandomWalk, mutag, lamda=0.05)
    yield race("infinite geometric walk, decay 0.05, MUTAG, unlabelled", "GraKeL", ours, peer, 100)
    ours = partial(sk.RandomWalk(None, decay=0.05, edge_label=None), mutag)
    check = by_oracle(partial(oracles.random_walk, steps=None, decay=0.05, edge_label=None), mutag)
    yield race(
        "the same with node labels", "GraKeL", ours, grakel_gram(grakel.RandomWalkLabeled, mutag, lamda=0.05), 30, check
    )
    yield two_threads("the same on two threads", ours)


def vectors(data: Path) -> Iterator[Row]:
    for columns in (3, 300):
        X, width = np.random.default_rng(0).normal(size=(5000, columns)), columns**0.5
        work = f"5,000 samples, {columns} columns"
        ours, peer = partial(sk.Gaussian(width), X), partial(rbf_kernel, X, gamma=0.5 / columns)
        yield race(f"`Gaussian`, {work}", "scikit-learn", ours, peer, 1)
        ours, peer = partial(sk.Matern(1.5, bandwidth=width), X), partial(SklearnMatern(width, nu=1.5), X)
        yield race(f"`Matern(1.5)`, {work}", "scikit-learn", ours, peer, 1)
