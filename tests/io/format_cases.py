"""The models behind the committed files of format 1, with queries for each. Never change a case; add one.

``python -m tests.io.format_cases`` writes the files that are missing from ``format1/``, and what they predict.
"""

import json
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import scipy.sparse
from rdkit import Chem
from sklearn.base import clone, is_classifier
from sklearn.model_selection import StratifiedKFold

import structkern as sk
from structkern.samples.collection import Collection, take
from structkern.samples.molecules import molecule_table

FOLDER = Path(__file__).parent / "format1"

TEXTS = [
    "red wine",
    "Wine list",
    "green tea",
    "tea time",
    "thé vert 😀",
    "",
    "a red tea",
    "list\0",
    "green wine",
    "Tea",
]
TOKENS = [[*text.split(), len(text), (1.5, None, b"x")] for text in TEXTS]
DNA = ["ACGTTGCA", "TTGACGTA", "GGGCATCA", "ACNTTGCA", "acgtacgt", "CATCATCA", "GT", "TGCATGCA", "ACGTTGAA", "GGGCACGT"]
SMILES = ["CCO", "c1ccccc1O", "CC(=O)[O-].[Na+]", "C1CCNC1", "c1cc[nH]c1", "C", "OCCO", "N#CC=C", "CCCO", "c1ccccc1N"]
TREES = [f"(S (N {noun}) (VP (V {verb}) (N cats)))" for noun in ("dogs", "cats") for verb in ("a", "b", "c", "a", "d")]
POINTS = np.sin(np.arange(20.0) ** 2).reshape(10, 2)
TABLE = pd.DataFrame({"note": TEXTS, "smiles": SMILES, "x": POINTS[:, 0], "n": range(10), "shade": list("rgbrgbrgrr")})
MATRICES = [np.tri(size, k=-1) if size % 2 else scipy.sparse.csr_array(np.eye(size)[::-1]) for size in range(1, 11)]
Y, CLASSES = np.cos(np.arange(8.0)), np.array(list("abcabcab"))


def _graph(size):
    graph = [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph][size % 4]()
    graph.add_nodes_from((("n", i), {"label": ["C", 7][i * size % 3 % 2]}) for i in range(size))
    graph.add_edges_from((("n", 3 * i % size), ("n", i * i % size), {"label": i % 2}) for i in range(size + 2, 0, -1))
    return graph


GRAPHS = [_graph(size) for size in range(1, 11)]
PACKED = Collection("graph", graphs=molecule_table(SMILES))
TFIDF = sk.Spectrum((1, 2), weighting="tfidf", lowercase=True)
MIXED = (
    0.5 * TFIDF.on("note")
    + sk.WeisfeilerLehman(1, normalize="mean").on("smiles")
    + (sk.Gaussian("median").on(["x", "n"]) * sk.Categorical(0.3).on("shade") ** 2)
)

#: A model, and ten samples: eight to fit and all to predict.
CASES = {
    "spectrum-tfidf": (TFIDF, TEXTS),
    "spectrum-tokens": (sk.Spectrum((1, 2), weighting="tfidf", match="minmax"), TOKENS),
    "subsequence-bytes": (sk.Subsequence(2, normalize="mean"), [text.encode() for text in TEXTS]),
    "mismatch": (sk.Mismatch(3), np.array(DNA)),
    "gapped-kmer": (sk.GappedKmer(4, k=2, reverse_complement=True), pd.Series(DNA)),
    "weighted-degree": (sk.WeightedDegree(3), Collection("sequence", DNA)),
    "weisfeiler-lehman": (sk.WeisfeilerLehman(2, match="min"), [Chem.MolFromSmiles(smiles) for smiles in SMILES]),
    "random-walk": (sk.RandomWalk(3), GRAPHS),
    "shortest-path": (sk.ShortestPath(), MATRICES),
    "subset-tree": (sk.SubsetTree(), TREES),
    "vectors": (sk.Linear() + sk.Polynomial(2) + sk.Matern(np.inf, bandwidth=[1.0, 2.0]) + sk.Matern(0.7), POINTS),
    "windows": (sk.Epanechnikov("median") + sk.Tricube(2.0) + sk.Uniform(), POINTS.tolist()),
    "table": (MIXED, TABLE),
    "ridge": (sk.KernelRidgeRegressor(MIXED, alpha_grid=[0.1, 1.0]), TABLE),
    "ridge-landmarks": (sk.KernelRidgeRegressor(sk.Gaussian(), n_landmarks=4, random_state=0), POINTS),
    "ridge-matrix-free": (sk.KernelRidgeRegressor(sk.ShortestPath(), solver="matrix_free"), PACKED),
    "ridge-precomputed": (sk.KernelRidgeRegressor("precomputed"), POINTS @ POINTS[:8].T),
    "ridge-classifier": (sk.KernelRidgeClassifier(TFIDF, class_weight={"a": 2.0}), TEXTS),
    "svc": (sk.KernelSVC(sk.WeisfeilerLehman(1), C_grid=[1, 10], cv=StratifiedKFold(2)), PACKED),
    "svc-pairs": (sk.KernelSVC(sk.Gaussian(), multiclass="ovo"), TABLE[["x", "n"]]),
    "svr": (sk.KernelSVR(), Collection("molecule", SMILES, molecule_table(SMILES))),
    "nadaraya-watson": (sk.NadarayaWatsonRegressor(sk.Gaussian(), bandwidth_grid="auto", local_degree=1), POINTS),
    "nadaraya-watson-classifier": (sk.NadarayaWatsonClassifier(sk.Tricube(over=TFIDF), n_neighbors=3), TEXTS),
    "density": (sk.KernelDensityEstimator(sk.Epanechnikov([3.0, 4.0])), POINTS),
    "feature-map": (sk.FeatureMap(TFIDF + sk.Spectrum(1, match="min")), TEXTS),
    "feature-map-graphs": (sk.FeatureMap(sk.WeisfeilerLehman(1) + sk.ShortestPath()), GRAPHS),
    "feature-map-dna": (sk.FeatureMap(sk.Mismatch(2) + sk.GappedKmer(2, k=1) + sk.WeightedDegree(1)), DNA),
    "feature-map-linear": (sk.FeatureMap(sk.Linear()), TABLE[["x", "n"]]),
    "nystroem": (sk.NystroemFeatures(sk.Subsequence(2), n_components=4, random_state=0), TEXTS),
    "auto-classifier": (sk.AutoKernelClassifier(2, kernel=[TFIDF, sk.Spectrum(2)]), TEXTS),
    "auto-regressor": (sk.AutoKernelRegressor(2), POINTS),
}


def fitted(name):
    model, X = CASES[name]
    return clone(model).fit(take(X, slice(8)), CLASSES if is_classifier(model) else Y)


def outputs(model, X):
    """All that a fitted model can say about X, as plain lists."""
    methods = ("predict", "decision_function", "predict_proba", "score_samples", "transform")
    found = {method: getattr(model, method)(X) for method in methods if hasattr(model, method)}
    if isinstance(model, sk.KernelRidgeRegressor | sk.AutoKernelRegressor):
        diagonal = {"diag": (POINTS**2).sum(axis=1)} if isinstance(model.kernel, str) else {}
        found["std"] = model.predict(X, return_std=True, **diagonal)[1]
    return {key: (value.toarray() if scipy.sparse.issparse(value) else value).tolist() for key, value in found.items()}


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for name, (_, X) in CASES.items():
        if not (path := FOLDER / f"{name}.model").exists():
            sk.save_model(model := fitted(name), path)
            # A few rows pin the format as well as all would.
            expected = {method: values[-3:] for method, values in outputs(model, X).items()}
            path.with_suffix(".json").write_text(json.dumps(expected) + "\n")
