"""Honest evaluation: each model is chosen and fitted without the samples that score it."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier

from structkern.arrays import Array, Floats, Ints, Samples
from structkern.engine.progress import track
from structkern.errors import InputError
from structkern.estimators.targets import class_targets, numeric_targets
from structkern.samples.collection import as_collection, count
from structkern.selection.auto_base import AutoKernel
from structkern.selection.calibration import probabilities
from structkern.selection.duplicates import fingerprints
from structkern.selection.grams import positions_in
from structkern.selection.judging import decision_values
from structkern.selection.metrics import Answers, recall_by_class, summarise
from structkern.selection.models import class_outputs
from structkern.selection.result import Entry, Evaluation
from structkern.selection.splits import group_codes, shuffled_folds


@dataclass(frozen=True)
class _Fold:
    """What one fitted model says of the samples at ``positions``, and what a trivial one would."""

    positions: Ints
    predicted: Array
    trivial: Array
    leaderboard: list[Entry]
    n_duplicates: int
    confidence: Floats | None = None
    decision: Floats | None = None


def cross_validate(
    model: AutoKernel, X: Samples, y: Any, *, n_folds: int = 5, groups: Any = None, seed: int = 0
) -> Evaluation:
    """Nested cross-validation over shuffled folds, stratified for classes. Each group stays in one fold."""
    X = as_collection(X)
    y, groups = _checked(model, y, count(X)), group_codes(groups, count(X))
    units, n_units = ("samples", len(y)) if groups is None else ("groups", groups.max() + 1)
    if n_units < n_folds:
        raise InputError(f"{n_folds} folds need at least {n_folds} {units}, but there are {n_units}. Use fewer folds.")
    splits = shuffled_folds(n_folds, y, groups, is_classifier(model), seed)
    for train, _ in splits:
        if is_classifier(model) and len(left := np.unique(y[train])) == 1:
            raise InputError(
                f"One fold holds every sample that is not of class {left.tolist()[0]!r}, which leaves one class to "
                f"learn from. The other classes need more {units}."
            )
    grams, prints, folds = model._grams_of(X), fingerprints(X, y), []
    with track("Evaluating", n_folds) as advance:
        for train, test in splits:
            fitted = clone(model)
            queries = fitted._fit_fold(grams, train, test, y[train], None if groups is None else groups[train])
            with positions_in(test):
                folds.append(_answer(fitted, queries, test, y[train], np.isin(prints[test], prints[train])))
            del fitted  # It holds a Gram, which the next fold may need the room of.
            advance()
    return _gather(X, y, np.unique(y) if is_classifier(model) else None, folds)


def check_test_classes(y: Array, y_test: Array) -> None:
    if len(unseen := np.setdiff1d(y_test, y)):
        listed = ", ".join(map(repr, unseen[:5].tolist())) + ", ..." * (len(unseen) > 5)
        if len(unseen) == len(np.unique(y_test)):
            raise InputError(f"No class of the test set ({listed}) occurs in training. Write the labels alike in both.")
        warnings.warn(f"The test set has classes that training lacks, which count as errors: {listed}.", stacklevel=2)


def score_on_test(fitted: AutoKernel, X: Samples, y: Array, X_test: Samples, y_test: Array) -> Evaluation:
    """Score a model that was fitted on ``X`` and ``y``."""
    fold = _answer(fitted, X_test, np.arange(len(y_test)), y, np.isin(fingerprints(X_test, y_test), fingerprints(X, y)))
    return _gather(X_test, y_test, getattr(fitted, "classes_", None), [fold])


def _checked(model: AutoKernel, y: Any, n: int) -> Array:
    if not is_classifier(model):
        return numeric_targets(y, n)
    classes, codes = class_targets(y, n)
    return classes[codes]


def _answer(fitted: Any, queries: Samples, positions: Ints, y_train: Array, duplicated: Array) -> _Fold:
    facts = fitted.leaderboard_, int(duplicated.sum())
    if not is_classifier(fitted):
        return _Fold(positions, fitted.predict(queries), np.full(len(positions), y_train.mean()), *facts)
    outputs = class_outputs(fitted.best_estimator_, queries)
    commonest = np.unique(y_train, return_counts=True)[1].argmax()
    predicted, trivial = fitted.classes_[outputs.argmax(axis=1)], fitted.classes_[np.full(len(positions), commonest)]
    confidence = probabilities(outputs, fitted.temperature_).max(axis=1)
    return _Fold(positions, predicted, trivial, *facts, confidence, decision_values(outputs) / fitted.temperature_)


def _gather(X: Samples, y: Array, classes: Array | None, folds: list[_Fold]) -> Evaluation:
    order = np.argsort(np.concatenate([fold.positions for fold in folds]))

    def joined(name: str) -> Array:
        return np.concatenate([getattr(fold, name) for fold in folds])[order]

    task = "regression" if classes is None else "classification"
    numbers = np.repeat(np.arange(len(folds)), [len(fold.positions) for fold in folds])[order]
    if classes is not None and len(classes) == 2:
        answers = Answers(y, joined("predicted"), y == classes[1], joined("decision"))
    else:
        answers = Answers(y, joined("predicted"))
    trivial = Answers(y, joined("trivial"), answers.positive, np.zeros(len(y)))
    scores, spread = summarise(task, answers, numbers)
    if n_duplicates := sum(fold.n_duplicates for fold in folds):
        warnings.warn(
            f"{n_duplicates:,} of the {len(y):,} scored samples have a duplicate among those that trained their "
            "model, which may flatter the scores. Remove duplicates, or keep them together as a group.",
            stacklevel=3,
        )
    return Evaluation(
        task=task,
        samples=X,
        y=y,
        predicted=answers.predicted,
        confidence=None if classes is None else joined("confidence"),
        folds=numbers,
        scores=scores,
        spread=spread,
        baseline=summarise(task, trivial, numbers)[0],
        recall={} if classes is None else recall_by_class(answers),
        leaderboards=[fold.leaderboard for fold in folds],
        n_duplicates=n_duplicates,
    )
