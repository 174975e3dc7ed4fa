"""Seeded random samples that include the awkward cases."""

import random

import networkx as nx
import numpy as np


def strings(n, letters="abc é😀", longest=9, seed=0):
    rng = random.Random(seed)
    return ["", letters[0], *("".join(rng.choices(letters, k=rng.randint(2, longest))) for _ in range(n - 2))]


def dna(n, longest=25, seed=0):
    return strings(n, "ACGT" * 5 + "acN", longest, seed)


def graphs(n, seed=0, kinds=(nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph), labelled=True):
    """With isolated nodes, loops, parallel and unlabelled edges, tuples for names, and one graph with no nodes."""
    rng = random.Random(seed)
    samples = [nx.Graph()]
    for size in [1, *(rng.randint(2, 6) for _ in range(n - 2))]:
        graph = rng.choice(kinds)()
        names = rng.sample([(i, "x") if size % 2 else i for i in range(size)], size)
        graph.add_nodes_from((name, {"label": rng.choice(["C", 7])} if labelled else {}) for name in names)
        for _ in range(rng.randint(0, size + 2)):
            graph.add_edge(*rng.choices(names, k=2), **(rng.choice([{}, {}, {"label": 2}]) if labelled else {}))
        samples.append(graph)
    return samples


def trees(n, seed=0):
    rng = random.Random(seed)

    def grow(depth):
        if depth == 0 or (depth < 3 and rng.random() < 0.3):
            return rng.choice("ABx")
        return f"({rng.choice('AB')} {' '.join(grow(depth - 1) for _ in range(rng.randint(1, 2)))})"

    return ["(A)", *(grow(3) for _ in range(n - 1))]


def points(n, columns=3, seed=0):
    X = np.random.default_rng(seed).normal(size=(n, columns))
    X[1] = X[0]
    return X
