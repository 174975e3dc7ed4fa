"""Each kernel's definition, typed out. Slow, obviously right, and sharing no code with the package."""

import math
import re
from collections import Counter
from itertools import combinations, product

import networkx as nx
import numpy as np
import scipy.linalg
import scipy.special


def gram(function, X, Y=None):
    return np.array([[function(x, y) for y in (X if Y is None else Y)] for x in X], dtype=float)


def normalised(function):
    def value(x, y):
        norms = math.sqrt(function(x, x)) * math.sqrt(function(y, y))
        return function(x, y) / norms if norms else 0.0

    return value


def meet(a, b, match):
    if match == "product":
        return sum(a[key] * b[key] for key in a)
    low, high = sum(min(a[key], b[key]) for key in a), sum(max(a[key], b[key]) for key in {*a, *b})
    return low if match == "min" else low / high if high else 0.0


# Strings


def lengths(k):
    return range(k[0], k[1] + 1) if isinstance(k, tuple) else [k]


def words(text):
    return re.findall(r"\w+|\S", text)


def kgrams(x, k):
    return Counter(tuple(x[i : i + n]) for n in lengths(k) for i in range(len(x) - n + 1))


def spectrum(x, y, k=3, weighting="count", match="product", training=()):
    def weight(gram, count):
        if weighting != "tfidf":
            return count if weighting == "count" else 1
        frequency = sum(gram in kgrams(document, k) for document in training)
        return (1 + math.log(count)) * (1 + math.log((1 + len(training)) / (1 + frequency)))

    return meet(*(Counter({g: weight(g, c) for g, c in kgrams(s, k).items()}) for s in (x, y)), match)


def subsequence(x, y, k=3, decay=0.5):
    def features(s):
        weights = Counter()
        for n in lengths(k):
            for places in combinations(range(len(s)), n):
                weights[tuple(s[i] for i in places)] += decay ** (places[-1] - places[0] + 1)
        return weights

    return meet(features(x), features(y), "product")


def windows(x, width, alphabet):
    x = x.upper()
    return [x[i : i + width] for i in range(len(x) - width + 1) if set(x[i : i + width]) <= set(alphabet)]


def hamming(a, b):
    return sum(p != q for p, q in zip(a, b, strict=True))


def mismatch(x, y, k=5, mismatches=1, alphabet="ACGT"):
    kmers = np.array(list(product(alphabet, repeat=k)))

    def features(s):
        return sum((kmers != list(w)).sum(axis=1) <= mismatches for w in windows(s, k, alphabet))

    return np.sum(features(x) * features(y))


def gapped_kmer(x, y, window=10, k=6, reverse_complement=False, alphabet="ACGT"):
    strands = [y, y.upper()[::-1].translate(str.maketrans("ACGT", "TGCA"))] if reverse_complement else [y]
    theirs = [w for strand in strands for w in windows(strand, window, alphabet)]
    return sum(math.comb(window - hamming(a, b), k) for a in windows(x, window, alphabet) for b in theirs)


def weighted_degree(x, y, degree=8, alphabet="ACGT"):
    x, y = x.upper(), y.upper()
    return sum(
        2 * (degree - k + 1) / (degree * (degree + 1))
        for k in range(1, degree + 1)
        for i in range(min(len(x), len(y)) - k + 1)
        if x[i : i + k] == y[i : i + k] and set(x[i : i + k]) <= set(alphabet)
    )


# Graphs


def labels_and_arcs(graph, node_label, edge_label):
    arcs = [(u, v, data.get(edge_label)) for u, v, data in graph.edges(data=True)]
    if not graph.is_directed():
        arcs += [(v, u, label) for u, v, label in arcs if u != v]
    return {node: data.get(node_label) for node, data in graph.nodes(data=True)}, arcs


def weisfeiler_lehman(g, h, iterations=3, match="product", node_label="label", edge_label="label"):
    def features(graph):
        colours, arcs = labels_and_arcs(graph, node_label, edge_label)
        counts = Counter((0, colour) for colour in colours.values())
        for step in range(1, iterations + 1):
            colours = {
                node: (
                    colour,
                    frozenset(Counter((label, colours[v]) for u, v, label in arcs if u == node).items()),
                    frozenset(Counter((label, colours[u]) for u, v, label in arcs if v == node).items()),
                )
                for node, colour in colours.items()
            }
            counts.update((step, colour) for colour in colours.values())
        return counts

    return meet(features(g), features(h), match)


def shortest_path(g, h, match="product", node_label="label"):
    def features(graph):
        labels, _ = labels_and_arcs(graph, node_label, None)
        rows = nx.all_pairs_shortest_path_length(graph)
        return Counter((labels[u], labels[v], hops) for u, row in rows for v, hops in row.items() if u != v)

    return meet(features(g), features(h), match)


def product_graph(g, h, node_label="label", edge_label="label"):
    (ours, our_arcs), (theirs, their_arcs) = (labels_and_arcs(x, node_label, edge_label) for x in (g, h))
    number = {pair: i for i, pair in enumerate((u, v) for u in ours for v in theirs if ours[u] == theirs[v])}
    adjacency = np.zeros((len(number), len(number)))
    for (u, w, a), (v, z, b) in product(our_arcs, their_arcs):
        if a == b and (u, v) in number and (w, z) in number:
            adjacency[number[u, v], number[w, z]] += 1
    return adjacency


def random_walk(g, h, steps=4, decay=0.1, series="geometric", node_label="label", edge_label="label"):
    W = decay * product_graph(g, h, node_label, edge_label)
    if len(W) == 0:
        return 0.0
    if steps is None:
        return (np.linalg.inv(np.eye(len(W)) - W) if series == "geometric" else scipy.linalg.expm(W)).sum()
    divisor = math.factorial if series == "exponential" else lambda _: 1
    return sum(np.linalg.matrix_power(W, n).sum() / divisor(n) for n in range(steps + 1))


# Trees


def subset_tree(x, y, decay=0.4):
    def read(tokens):
        if (token := next(tokens)) != "(":
            return None if token == ")" else (token, [])
        return next(tokens), list(iter(lambda: read(tokens), None))

    def nodes(tree):
        return [tree, *(node for child in tree[1] for node in nodes(child))]

    def delta(a, b):
        if not a[1] or (a[0], [c[0] for c in a[1]]) != (b[0], [c[0] for c in b[1]]):
            return 0.0
        return decay * math.prod(1 + delta(c, d) for c, d in zip(a[1], b[1], strict=True))

    ours, theirs = (nodes(read(iter(text.replace("(", " ( ").replace(")", " ) ").split()))) for text in (x, y))
    return sum(delta(a, b) for a in ours for b in theirs)


# Vectors


def scaled_distance(x, y, bandwidth=1.0):
    return math.hypot(*((np.asarray(x) - np.asarray(y)) / bandwidth))


def induced_distance(function, x, y):
    return math.sqrt(max(0.0, function(x, x) + function(y, y) - 2 * function(x, y)))


def gaussian(t):
    return math.exp(-t * t / 2)


def matern(t, nu):
    z = math.sqrt(2 * nu) * t
    return 2 ** (1 - nu) / math.gamma(nu) * z**nu * scipy.special.kv(nu, z) if t else 1.0


def epanechnikov(t):
    return 0.75 * (1 - t**2) if t <= 1 else 0.0


def tricube(t):
    return (1 - t**3) ** 3 if t <= 1 else 0.0


def uniform(t):
    return 0.5 if t <= 1 else 0.0


def categorical(x, y, similarity=0.0):
    return math.prod(1.0 if a == b else similarity for a, b in zip(x, y, strict=True))
