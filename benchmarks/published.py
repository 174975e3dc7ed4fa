"""Published accuracies: the kernel rows of the TUDataset paper (Morris et al., 2020), and FastSK's EP300 figure.

The TUDataset protocol is ten runs of ten folds. A tenth of each training part is held out to choose C and the
number of rounds, and the model that did best there is scored. Kernels are normalised and ignore edge labels.
"""

import time
from collections.abc import Iterator
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import KFold, train_test_split

import structkern as sk
from benchmarks.harness import Row, seconds
from structkern.arrays import Floats, Ints, Samples
from structkern.engine.operator import HeldGram
from structkern.engine.threads import run_tasks
from structkern.solvers.smo import svm_path
from structkern.solvers.smo_problem import Problem


def with_empty_paths(graphs: Samples) -> Floats:
    """``ShortestPath`` leaves out the path from a node to itself. Those paths are the counts of node labels."""
    raw = (sk.ShortestPath(normalize=False) + sk.WeisfeilerLehman(0, normalize=False))(graphs)
    return raw / np.sqrt(np.outer(raw.diagonal(), raw.diagonal()))


CS = 10.0 ** np.arange(-3, 4)
SETS = ("ENZYMES", "PROTEINS", "NCI1", "IMDB-BINARY")
KERNELS = {
    "Weisfeiler-Lehman": ([sk.WeisfeilerLehman(h, edge_label=None) for h in range(6)], (50.8, 72.6, 84.2, 72.4)),
    "optimal assignment": (
        [sk.WeisfeilerLehman(h, match="min", edge_label=None) for h in range(6)],
        (56.4, 73.4, 85.0, 73.3),
    ),
    "shortest path": ([sk.ShortestPath()], (39.3, 75.6, 74.2, 58.4)),
    "the same with paths of length 0": ([with_empty_paths], (39.3, 75.6, 74.2, 58.4)),
}


def rows(data: Path) -> Iterator[Row]:
    yield ep300(data)
    for column, name in enumerate(SETS):
        dataset = sk.read_dataset(data / "graphs" / name)
        y = np.unique(dataset.y, return_inverse=True)[1]
        splits = [
            (*train_test_split(train, test_size=0.1, random_state=10 * run + fold), test)
            for run in range(10)
            for fold, (train, test) in enumerate(KFold(10, shuffle=True, random_state=run).split(y))
        ]
        for label, (kernels, published) in KERNELS.items():
            start = time.perf_counter()
            # Indexed by split, then by kernel and C together, then by validation or test.
            scores = np.hstack([run_tasks(partial(accuracies, HeldGram(k(dataset.X)), y), splits) for k in kernels])
            runs = 100 * scores[np.arange(len(splits)), scores[..., 0].argmax(axis=1), 1].reshape(10, -1).mean(axis=1)
            measured = f"**{runs.mean():.1f}** ± {runs.std():.1f}, in {seconds(time.perf_counter() - start)}"
            margin = 3 if name == "ENZYMES" else 1.5
            met = bool(abs(runs.mean() - published[column]) <= margin)
            yield Row(f"{label}, {name}", f"published, {published[column]}", measured, f"within {margin}", met)


def accuracies(gram: HeldGram, y: Ints, split: tuple[Ints, Ints, Ints]) -> Floats:
    """For each C, the accuracy on the validation and the test part. Pairs of classes vote, as in LIBSVM.

    Samples of weight 0 take no part in a solve but get decision values, so one path serves all three parts.
    """
    train, *held_out = split
    trains = np.isin(np.arange(len(y)), train)
    votes = np.zeros((len(CS), len(y), y.max() + 1))
    for first, second in combinations(range(y.max() + 1), 2):
        problem = Problem.classification(y == first, 1.0 * (trains & np.isin(y, (first, second))))
        wins = np.array([solution.values > 0 for solution in svm_path(gram, problem, CS)])
        votes[..., first] += wins
        votes[..., second] += ~wins
    right = votes.argmax(axis=2) == y
    return np.column_stack([right[:, part].mean(axis=1) for part in held_out])


def ep300(data: Path) -> Row:
    train, test = (sk.read_dataset(data / f"sequences/EP300.{part}.fasta") for part in ("train", "test"))
    start = time.perf_counter()
    model = sk.KernelSVC(sk.GappedKmer(10, k=6), C_grid=CS, scoring="roc_auc").fit(train.X, train.y)
    auc = roc_auc_score(test.y, model.decision_function(test.X))
    measured = f"AUC **{auc:.3f}**, in {seconds(time.perf_counter() - start)}"
    return Row("`GappedKmer(10, k=6)`, EP300", "FastSK, 0.991", measured, "0.985", auc >= 0.985)
