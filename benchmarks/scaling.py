"""How time and memory grow, how long one prediction takes, and how long the command line takes to start."""

import os
import sys
import tempfile
import tracemalloc
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np

import structkern as sk
from benchmarks.harness import Row, best_time, run_process, seconds

#: "About" ten or a hundred times allows for data that outgrows a cache.
SLACK = 1.5


def rows(data: Path) -> Iterator[Row]:
    sms, nci1 = sk.read_dataset(data / "text/SMSSpamCollection"), sk.read_dataset(data / "graphs/NCI1")
    stories = list(sk.read_dataset(data / "text/r8-train-all-terms.txt").X)
    texts, graphs = list(sms.X), list(nci1.X)

    for name, kernel, samples in (
        ("`Spectrum(3)`, SMS", sk.Spectrum(3), texts[:5500]),
        ("`Subsequence(3)`, SMS", sk.Subsequence(3), texts[:1000]),
        ("`WeisfeilerLehman(5)`, NCI1", sk.WeisfeilerLehman(5), graphs[:4100]),
    ):
        yield growth(f"{name}, {len(samples):,} samples", kernel, samples[::10], samples, 100)

    def documents(length: int) -> list[str]:
        text = " ".join(stories)
        return [text[start : start + length] for start in range(0, 100 * length, length)]

    for name, kernel in (
        ("`Spectrum(5)`", sk.Spectrum(5)),
        ("word `Spectrum((1, 2))`", sk.Spectrum((1, 2), analyzer="word")),
    ):
        yield growth(f"{name}, 100 documents of 30,000 characters", kernel, documents(3000), documents(30_000), 10)
    small, large = ([random_graph(nodes, seed) for seed in range(100)] for nodes in (100, 1000))
    for name, kernel in (
        ("`WeisfeilerLehman(5)`", sk.WeisfeilerLehman(5)),
        ("`RandomWalk(4)`", sk.RandomWalk(4)),
        ("unlabelled infinite walk", sk.RandomWalk(None, decay=0.02, node_label=None)),
    ):
        yield growth(f"{name}, 100 graphs of 1,000 nodes", kernel, small, large, 10)

    for name, kernel, samples in (
        ("`Spectrum(3)`, SMS", sk.Spectrum(3), texts),
        ("`WeisfeilerLehman(5)`, NCI1", sk.WeisfeilerLehman(5), graphs),
    ):
        tracemalloc.start()  # it sees NumPy's and Numba's arrays
        size = kernel(samples).nbytes
        ratio = tracemalloc.get_traced_memory()[1] / size
        tracemalloc.stop()
        yield Row(
            f"peak memory, {name}", f"the matrix, {size / 1e6:.0f} MB", f"**{ratio:.2f} ×**", "1.25 ×", ratio <= 1.25
        )

    for name, kernel, X, y in (
        ("SMS", sk.Spectrum((1, 5)), texts, sms.y),
        ("NCI1", sk.WeisfeilerLehman(5), graphs, nci1.y),
    ):
        for kind in (sk.KernelSVC, sk.KernelRidgeClassifier):
            model = kind(kernel).fit(X[100:], y[100:])
            model.predict(X[:1])
            time = float(np.median([best_time(partial(model.predict, [x]), patience=1e-9)[0] for x in X[:100]]))
            yield Row(
                f"one prediction, {name}, `{kind.__name__}`",
                "median of 100",
                f"**{seconds(time)}**",
                "2 ms",
                time < 2e-3,
            )

    with tempfile.TemporaryDirectory() as cache:
        for name, limit in (("first", 60), ("second", 6)):
            time = run_process(
                [sys.executable, "-m", "structkern", "demo"], env=os.environ | {"NUMBA_CACHE_DIR": cache}
            ).seconds
            yield Row(f"{name} `structkern demo`", "a new cache", f"**{seconds(time)}**", f"{limit} s", time < limit)


def random_graph(nodes: int, seed: int) -> nx.Graph:
    graph = nx.gnm_random_graph(nodes, 3 * nodes // 2, seed=seed)
    nx.set_node_attributes(
        graph, dict(enumerate(np.random.default_rng(seed).integers(4, size=nodes).tolist())), "label"
    )
    return graph


def growth(work: str, kernel: sk.Kernel, tenth: Any, whole: Any, expected: int) -> Row:
    kernel(tenth)
    before, after = best_time(partial(kernel, tenth))[0], best_time(partial(kernel, whole))[0]
    beside = f"a tenth of the {'samples' if expected == 100 else 'size'}, {seconds(before)}"
    measured = f"{seconds(after)}, **{after / before:.1f} ×**"
    return Row(work, beside, measured, f"about {expected} ×", after / before <= SLACK * expected)
