"""The short list of kernels worth trying on each kind of data. These lists may improve between releases.

The first of a list is the safest, and is never dropped early. Rules read the samples, never their targets.
"""

from typing import Any

import numpy as np

from structkern.arrays import Floats, Samples
from structkern.kernels.base import Kernel
from structkern.kernels.composition import Product, Sum
from structkern.kernels.defaults import default_kernel
from structkern.kernels.graph.shortest_path import ShortestPath
from structkern.kernels.graph.weisfeiler_lehman import WeisfeilerLehman
from structkern.kernels.string.gapped_kmer import GappedKmer
from structkern.kernels.string.mismatch import Mismatch
from structkern.kernels.string.spectrum import Spectrum
from structkern.kernels.string.weighted_degree import WeightedDegree
from structkern.kernels.tree.subset_tree import SubsetTree
from structkern.kernels.vector.categorical import Categorical
from structkern.kernels.vector.gaussian import Gaussian
from structkern.kernels.vector.matern import Matern
from structkern.samples.collection import as_list
from structkern.samples.graphs import pack_graphs
from structkern.samples.kinds import column_kinds, is_dna, kind_of
from structkern.samples.vectors import pack_vectors

#: Limits on a whole training set, which keep a candidate within about a gigabyte and a minute: features listed
#: one by one, and letters under a kernel that compares every window with every other.
_MOST_FEATURES = 3e7
_MOST_LETTERS = 1e6
#: From this mean length on, in characters, a text is a document and not a message.
_DOCUMENT = 300


def candidate_kernels(X: Samples, weights: Floats, kind: str | None = None) -> list[Kernel]:
    match kind or kind_of(X):
        case "text":
            return _for_text(as_list(X))
        case "sequence":
            return _for_sequences(as_list(X))
        case "graph":
            return _for_graphs(X)
        case "molecule":
            return _for_molecules(X)
        case "tree":
            words = Spectrum((1, 2), weighting="binary", analyzer="word")
            return [SubsetTree(), SubsetTree(0.1), SubsetTree(0.8), words, SubsetTree() + words]
        case "category":
            return [Categorical(0.5), Categorical(0.9)]
        case "table":
            return _for_table(X, weights)
    return _for_vectors(pack_vectors(X), weights)


def _lengths(samples: list[Any]) -> Floats:
    """A sample of the wrong type counts as empty; its kernel will say what is wrong with it."""
    return np.array([len(sample) if hasattr(sample, "__len__") else 0 for sample in samples], dtype=float)


def _tfidf(shortest: int, longest: int, analyzer: str = "char") -> Kernel:
    return Spectrum((shortest, longest), weighting="tfidf", analyzer=analyzer, lowercase=True)


def _for_text(texts: list[Any]) -> list[Kernel]:
    lengths = _lengths(texts)
    openings = [text[:1000] for text in texts[:: len(texts) // 200 + 1] if isinstance(text, str | bytes)]
    if sum(len(opening.split()) - 1 for opening in openings) <= sum(map(len, openings)) / 20:
        # Scripts without spaces, single words and token lists: a few symbols already mean something.
        grams = [_tfidf(1, 2), Spectrum((1, 2), weighting="binary"), _tfidf(1, 1)]
        return grams + [_tfidf(1, longest) for longest in (3, 5) if longest * lengths.sum() <= _MOST_FEATURES]
    single, paired = _tfidf(1, 1, "word"), _tfidf(1, 2, "word")
    if 5 * lengths.sum() > _MOST_FEATURES:
        return [single, paired, Spectrum((1, 2), weighting="binary", analyzer="word", lowercase=True)]
    present, letters = default_kernel(texts, "text"), _tfidf(1, 5)
    if lengths.mean() >= _DOCUMENT:
        return [letters + single, single, paired, letters, present]
    return [present, letters, paired, letters + paired, present + paired, _tfidf(1, 3)]


def _for_sequences(sequences: list[Any]) -> list[Kernel]:
    lengths, dna = _lengths(sequences), is_dna(sequences)
    alphabet = "dna" if dna else "protein"
    kernels: list[Kernel] = [Spectrum(6 if dna else 3), Spectrum(4 if dna else 2)]
    if 6 * lengths.sum() <= _MOST_FEATURES:
        kernels.append(Spectrum((1, 6 if dna else 3), match="minmax"))
    if lengths.sum() <= _MOST_LETTERS and lengths.mean() >= 10:
        gapped = default_kernel(sequences, "sequence") if dna else GappedKmer(8, k=4, alphabet=alphabet)
        kernels = [gapped, *kernels, gapped + kernels[-1]]
    if dna and 19 * lengths.sum() <= _MOST_FEATURES:  # 19 6-mers lie within one mismatch of a window
        kernels.append(Mismatch(6))
    if lengths.min() >= 0.9 * lengths.max() and 8 * lengths.sum() <= _MOST_FEATURES:
        # Sequences of one length may be aligned, and position may then be what matters.
        placed = WeightedDegree(3, alphabet=alphabet)
        kernels += [placed, WeightedDegree(8, alphabet=alphabet), placed + kernels[0]]
    return kernels


def _has_few_paths(X: Samples) -> bool:
    graphs = pack_graphs(X, None, None)
    nodes, arcs = np.diff(graphs.node_offsets), np.diff(graphs.arc_offsets)
    return bool(nodes @ nodes <= _MOST_FEATURES and nodes @ arcs <= 100 * _MOST_FEATURES)


def _for_graphs(X: Samples) -> list[Kernel]:
    near, middle, far = (WeisfeilerLehman(rounds, match="minmax") for rounds in (1, 3, 6))
    kernels, paths = [middle, near, far, near + WeisfeilerLehman(1, normalize="mean")], ShortestPath("minmax")
    return [*kernels, paths, near + paths, far + paths] if _has_few_paths(X) else kernels


def _for_molecules(X: Samples) -> list[Kernel]:
    """Sums of views win. An unnormalised one serves the targets that grow with a molecule's size."""
    views = default_kernel(X, "molecule")
    near, wide = WeisfeilerLehman(2, match="minmax"), WeisfeilerLehman(4, match="minmax", node_label="element")
    if not _has_few_paths(X):
        return [views, near, wide, near + wide]
    paths = ShortestPath("minmax") + ShortestPath("minmax", node_label="element")
    return [views + paths, views, near, wide, near + wide + paths]


def _for_vectors(points: Floats, weights: Floats) -> list[Kernel]:
    """Radial kernels on standardised columns, and one on the columns as they are, for when they share a unit."""
    points, weights = points[weights > 0], weights[weights > 0]
    variances = np.average((points - np.average(points, axis=0, weights=weights)) ** 2, axis=0, weights=weights)
    varies = np.ptp(points, axis=0) > 0
    deviations = np.where(varies, np.sqrt(variances * varies.sum()), 1.0)

    def widths(factor: float) -> list[float]:
        return [rounded(factor * deviation) for deviation in deviations]

    kernels: list[Kernel] = [Gaussian(widths(factor)) for factor in (1, 4, 0.4, 0.1)]
    kernels.append(Matern(1.5, bandwidth=widths(1.5)))
    if varies.sum() > 1:
        kernels.append(Gaussian(rounded(0.7 * np.sqrt(variances.sum()))))
    return kernels


def _for_table(frame: Any, weights: Floats) -> list[Kernel]:
    """The numeric columns make one view, the categories another, and each other column its own."""
    kinds = column_kinds(frame)
    pooled = {kind: [name for name in kinds if kinds[name] == kind] for kind in ("vector", "category")}
    columns = [(name, kind) for name, kind in kinds.items() if kind not in pooled]
    columns += [(names, kind) for kind, names in pooled.items() if names]
    views = [[kernel.on(on) for kernel in candidate_kernels(frame[on], weights, kind)] for on, kind in columns]
    if len(views) == 1:
        return views[0]
    firsts = [view[0] for view in views]
    sums = [Sum._of([(view[rank % len(view)], 1) for view in views]) for rank in range(3)]
    led = [Sum._of([(kernel, 1 if kernel is leader else 0.1) for kernel in firsts]) for leader in firsts[:4]]
    return [*sums, *led, Product._of([(kernel, 1) for kernel in firsts])]


def rounded(value: float) -> float:
    """To the three digits that a person would write."""
    return float(f"{value:.3g}")
