"""Ridge's view of numbers and of classes: columns to regress on, and a loss by which to choose α."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import get_scorer

from structkern.arrays import Array, Floats
from structkern.errors import InputError
from structkern.estimators.classes import squeezed, winners
from structkern.estimators.targets import numeric_targets
from structkern.solvers.ridge import handicap
from structkern.solvers.ridge_system import squared_error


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

    def predict_proba(self, scores: Floats) -> Floats:
        raise InputError("Ridge has no probabilities to score. Use a scoring such as 'roc_auc' or 'accuracy'.")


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
    #: Whether the grid is ours, so that a smaller α has to earn its place.
    automatic: bool

    def columns(self, y: Any, weights: Floats) -> tuple[Floats, Floats]:
        return numeric_targets(y, len(weights)).reshape(len(weights), -1), weights

    def loss(self, alpha: float, targets: Floats, predictions: Floats, weights: Floats) -> tuple[float, float]:
        """The score's distance from perfect decides, and the squared error settles ties."""
        scored, perfect = (_scored(self.scoring, RidgeValues(), targets, p, weights) for p in (predictions, targets))
        shortfall = scored - perfect if np.isfinite(perfect) else scored
        factor = handicap(alpha) if self.automatic else 1.0
        return factor * shortfall, factor * squared_error(targets, predictions, weights)


@dataclass(frozen=True)
class Classes:
    """A column of ±1 for each class; for two classes, that of the second alone."""

    scoring: Any
    classes: Array
    factors: Floats

    @property
    def flat(self) -> bool:
        return len(self.classes) == 2

    def columns(self, y: Any, weights: Floats) -> tuple[Floats, Floats]:
        codes = np.searchsorted(self.classes, y)
        positive = codes[:, None] == np.arange(self.flat, len(self.classes))
        return np.where(positive, 1.0, -1.0), weights * self.factors[codes]

    def loss(self, alpha: float, targets: Floats, predictions: Floats, weights: Floats) -> tuple[float, float]:
        """As in scikit-learn, class weights shape the fit, but a score sees the sample weights alone."""
        own_weights = weights / self.factors[winners(targets)]
        scored = _scored(self.scoring, RidgeScores(self.classes), targets, predictions, own_weights)
        return scored, squared_error(targets, predictions, weights)
