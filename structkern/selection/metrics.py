"""The scores that an evaluation reports."""

import warnings
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn import metrics

from structkern.arrays import Array, Floats

#: These rank samples, and the outputs of different models are on different scales, so folds are scored apart.
_RANKING = {"roc_auc": metrics.roc_auc_score, "average_precision": metrics.average_precision_score}


@dataclass(frozen=True)
class Answers:
    """A model's answers beside the truth. With two classes, ``decision`` is its evidence for ``positive``."""

    y: Array
    predicted: Array
    positive: Array | None = None
    decision: Floats | None = None

    def take(self, index: Array) -> Self:
        return replace(self, **{name: column[index] for name, column in vars(self).items() if column is not None})


def recall_by_class(answers: Answers) -> dict[Any, float]:
    return {
        label: float(np.mean(answers.predicted[answers.y == label] == label)) for label in np.unique(answers.y).tolist()
    }


def _scores(task: str, answers: Answers) -> dict[str, Any]:
    y, predicted = answers.y, answers.predicted
    if task == "regression":
        return {
            "rmse": metrics.root_mean_squared_error(y, predicted),
            "mae": metrics.mean_absolute_error(y, predicted),
            "r2": metrics.r2_score(y, predicted) if np.ptp(y) else None,
        }
    with warnings.catch_warnings(action="ignore"):  # of folds in which a class is never predicted, or never true
        scores = {
            "accuracy": metrics.accuracy_score(y, predicted),
            "balanced_accuracy": metrics.balanced_accuracy_score(y, predicted),
            "f1_macro": metrics.f1_score(y, predicted, average="macro"),
        }
    if answers.positive is not None:
        defined = answers.positive.any() and not answers.positive.all()
        scores |= {name: of(answers.positive, answers.decision) if defined else None for name, of in _RANKING.items()}
    return scores


def summarise(task: str, answers: Answers, folds: Array) -> tuple[dict[str, float | None], dict[str, float]]:
    """The scores of all the answers together, and the standard deviation of each over the folds."""
    scores, spread = _scores(task, answers), {}
    by_fold = [_scores(task, answers.take(folds == fold)) for fold in np.unique(folds)]
    for name in scores:
        values = [fold[name] for fold in by_fold if fold[name] is not None]
        if name in _RANKING and values:
            scores[name] = np.mean(values)
        if len(values) > 1:
            spread[name] = float(np.std(values, ddof=1))
    return {name: None if score is None else float(score) for name, score in scores.items()}, spread
