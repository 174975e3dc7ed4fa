"""What the command line reaches with no kernel given, and with one, beside the usual baselines on the same splits."""

import json
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from sklearn import metrics
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestClassifier, RandomForestRegressor
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from benchmarks.harness import Row, Run, run_process
from structkern import FeatureMap, WeisfeilerLehman, read_dataset
from structkern.selection.splits import shuffled_folds

SCORES = {"accuracy": metrics.accuracy_score, "rmse": metrics.root_mean_squared_error, "roc_auc": metrics.roc_auc_score}


@dataclass(frozen=True)
class Baseline:
    name: str
    model: Any
    #: From samples to the model's input. It learns nothing, so it runs once for all folds.
    describe: Callable[[Any], Any] = list


@dataclass(frozen=True)
class Case:
    name: str
    train: Path
    test: Path | None
    score: str
    target: float
    baselines: tuple[Baseline, ...] = ()
    y: str | None = None


def _linear_svm(name: str, **options: Any) -> Baseline:
    svm = GridSearchCV(LinearSVC(random_state=0), {"C": [0.1, 1, 10]}, cv=3)
    return Baseline(f"{name} tf-idf, linear SVM", make_pipeline(TfidfVectorizer(sublinear_tf=True, **options), svm))


def _molecules(samples: Any) -> list[Any]:
    from rdkit import Chem

    return [Chem.MolFromSmiles(sample) if isinstance(sample, str) else sample for sample in samples]


def _morgan_counts(samples: Any) -> Any:
    from rdkit.Chem.rdFingerprintGenerator import GetMorganGenerator

    return np.array(list(map(GetMorganGenerator(radius=2).GetCountFingerprintAsNumPy, _molecules(samples))))


def _descriptors(samples: Any) -> Any:
    from rdkit.Chem.Descriptors import CalcMolDescriptors

    return np.array([list(CalcMolDescriptors(molecule).values()) for molecule in _molecules(samples)])


def _trec_as_table(source: Path, folder: Path) -> Path:
    lines = (line.split(" ", 1) for line in source.read_text("latin-1").splitlines())
    path = folder / f"{source.stem}.tsv"
    path.write_text("".join(f"{label.partition(':')[0]}\t{question}\n" for label, question in lines), "utf-8")
    return path


def cases(data: Path, folder: Path) -> list[Case]:
    text, molecules, dna = data / "text", data / "molecules", data / "sequences"
    linear = _linear_svm("word", ngram_range=(1, 2)), _linear_svm("character", analyzer="char", ngram_range=(1, 5))
    chemical = (
        Baseline("forest on Morgan counts", RandomForestRegressor(random_state=0, n_jobs=-1), _morgan_counts),
        Baseline("boosting on RDKit descriptors", HistGradientBoostingRegressor(random_state=0), _descriptors),
    )
    # These graphs come without SMILES; counts of colours are the nearest thing to Morgan counts.
    colours = FeatureMap(WeisfeilerLehman(2, normalize=False)).fit_transform
    forest = Baseline("forest on subtree counts", RandomForestClassifier(random_state=0, n_jobs=-1), colours)
    kmers = _linear_svm("6-mer", analyzer="char", ngram_range=(6, 6))
    trec = [_trec_as_table(text / name, folder) for name in ("train_5500.label", "TREC_10.label")]
    r8 = [text / f"r8-{part}-all-terms.txt" for part in ("train", "test")]
    sdf = [molecules / f"solubility.{part}.sdf" for part in ("train", "test")]
    solubility = "measured log solubility in mols per litre"
    return [
        Case("SMS", text / "SMSSpamCollection", None, "accuracy", 0.989, linear),
        Case("R8", *r8, "accuracy", 0.97, (_linear_svm("word"),)),
        Case("TREC", *trec, "accuracy", 0.90, linear),
        Case("NCI1", data / "graphs" / "NCI1", None, "accuracy", 0.855, (forest,)),
        Case("ESOL", molecules / "delaney-processed.csv", None, "rmse", 0.62, chemical, solubility),
        Case("solubility SDF", *sdf, "rmse", 0.60, chemical, "SOL"),
        Case("EP300", dna / "EP300.train.fasta", dna / "EP300.test.fasta", "roc_auc", 0.985, (kmers,)),
    ]


def _baseline_score(case: Case, baseline: Baseline) -> float:
    train = read_dataset(case.train, y=case.y)
    X = baseline.describe(train.X)
    if case.test is None:
        folds = shuffled_folds(5, train.y, None, stratify=case.score != "rmse", seed=0)
        return SCORES[case.score](train.y, cross_val_predict(baseline.model, X, train.y, cv=folds))
    test, model = read_dataset(case.test, y=case.y), baseline.model.fit(X, train.y)
    answer = model.decision_function if case.score == "roc_auc" else model.predict
    return SCORES[case.score](test.y, answer(baseline.describe(test.X)))


def _structkern(command: str, case: Case, *options: Any) -> Run:
    return run_process(
        [sys.executable, "-m", "structkern", command, case.train, *["--y", case.y] * bool(case.y), *options]
    )


def _cost(work: str, run: Run, minutes: int, gigabytes: int) -> Row:
    met = run.seconds < 60 * minutes and run.peak < gigabytes * 1e9
    return Row(work, "", f"{run.seconds:.0f} s, {run.peak / 1e9:.1f} GB", f"{minutes} min, {gigabytes} GB", met)


def _evaluate(case: Case, minutes: int, gigabytes: int, *options: Any) -> Iterator[Row]:
    run = _structkern("evaluate", case, "--json", *["--test", case.test] * bool(case.test), *options)
    result, sign = json.loads(run.stdout), -1 if case.score == "rmse" else 1
    ours, others = result["scores"][case.score], [(b.name, _baseline_score(case, b)) for b in case.baselines]
    beside = "; ".join(f"{name} {score:.4f}{' (better)' * bool(sign * score > sign * ours)}" for name, score in others)
    work = f"{case.name}, {case.score} on {'its test file' if case.test else result['split']}"
    yield Row(work, beside, f"**{ours:.4f}**", f"{case.target:g}", sign * ours >= sign * case.target)
    yield _cost(f"{case.name}, `evaluate`", run, minutes, gigabytes)


def rows(data: Path) -> Iterator[Row]:
    run_process([sys.executable, "-m", "structkern", "demo"])  # compiles
    for name, kernel, folds, target in (
        ("text/SMSSpamCollection", "Spectrum(k=(1,5))", 5, 0.987),
        ("graphs/NCI1", "WeisfeilerLehman(5)", 10, 0.84),
    ):
        case = Case(f"{Path(name).name} with `{kernel}`", data / name, None, "accuracy", target)
        yield from _evaluate(case, 1, 2, "--kernel", kernel, "--folds", folds)
    with tempfile.TemporaryDirectory() as folder:
        for case in cases(data, Path(folder)):
            yield from _evaluate(case, 6, 4)
            yield _cost(f"{case.name}, `train`", _structkern("train", case, "-o", Path(folder, "model")), 2, 4)
