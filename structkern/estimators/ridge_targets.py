"""Ridge's view of numbers and of classes: columns to regress on, and a loss by which to choose α."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import get_scorer
from sklearn.utils.class_weight import compute_class_weight

from structkern.arrays import Array, Floats, Ints
from structkern.errors import InputError
from structkern.estimators.targets import numeric_targets
from structkern.solvers.ridge_system import squared_error


def squeezed(columns: Floats) -> Floats:
    return columns[:, 0] if columns.shape[1] == 1 else columns


def winners(scores: Floats) -> Ints:
    """The class that each row of decision values picks. One column is the score of the second of two."""
    return (scores[:, 0] > 0).astype(np.int64) if scores.shape[1] == 1 else scores.argmax(axis=1)


class RidgeValues(RegressorMixin, BaseEstimator):
    """For a scorer, which asks an estimator: its samples are predictions already made."""

    def predict(self, values: Floats) -> Floats:
        return squeezed(values)


class RidgeScores(ClassifierMixin, BaseEstimator):
    """The same, for decision values."""

    def __init__(self, classes: Array) -> None:
        self.classes = self.classes_ = classes

    def decision_function(self, scores: Floats) -> Floats:
        return squeezed(scores)

    def predict(self, scores: Floats) -> Array:
        return self.classes_[winners(scores)]


def _scored(scoring: Any, oracle: Any, targets: Floats, predictions: Floats, weights: Floats) -> float:
    if scoring is None:
        return 0.0
    options = {"sample_weight": weights} if np.ptp(weights) > 1e-12 * weights.max() else {}
    score = get_scorer(scoring)(oracle, predictions, oracle.predict(targets), **options)
    return np.inf if np.isnan(score) else -score


@dataclass(frozen=True)
class Numbers:
    scoring: Any
    #: Whether y has one dimension, as predictions then have.
    flat: bool

    def columns(self, y: Any, weights: Floats) -> tuple[Floats, Floats]:
        return numeric_targets(y, len(weights)).reshape(len(weights), -1), weights

    def loss(self, targets: Floats, predictions: Floats, weights: Floats) -> tuple[float, float]:
        """The score decides, and the squared error settles ties."""
        scored = _scored(self.scoring, RidgeValues(), targets, predictions, weights)
        return scored, squared_error(targets, predictions, weights)


@dataclass(frozen=True)
class Classes:
    """A column of ±1 for each class; for two classes, that of the second alone."""

    scoring: Any
    classes: Array
    factors: Floats

    @property
    def flat(self) -> bool:
        return len(self.classes) == 2

    @classmethod
    def weighted(cls, scoring: Any, classes: Array, totals: Floats, class_weight: Any) -> Self:
        """``totals`` is the sample weight in each class."""
        if isinstance(class_weight, str):
            factors = np.divide(totals[totals > 0].mean(), totals, out=np.ones(len(classes)), where=totals > 0)
        else:
            given = dict(class_weight) if isinstance(class_weight, Mapping) else None
            factors = compute_class_weight(given, classes=classes, y=classes)
        if not (np.isfinite(factors).all() and factors.min() >= 0 and (factors * totals).any()):
            raise InputError(f"class_weight must be finite, at least 0, and leave some weight; got {class_weight!r}.")
        return cls(scoring, classes, factors)

    def columns(self, y: Any, weights: Floats) -> tuple[Floats, Floats]:
        codes = np.searchsorted(self.classes, y)
        positive = codes[:, None] == np.arange(self.flat, len(self.classes))
        return np.where(positive, 1.0, -1.0), weights * self.factors[codes]

    def loss(self, targets: Floats, predictions: Floats, weights: Floats) -> tuple[float, float]:
        """As in scikit-learn, class weights shape the fit, but a score sees the sample weights alone."""
        own_weights = weights / self.factors[winners(targets)]
        scored = _scored(self.scoring, RidgeScores(self.classes), targets, predictions, own_weights)
        return scored, squared_error(targets, predictions, weights)
