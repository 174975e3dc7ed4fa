"""Scoring a candidate by its held-out outputs, those of all folds together, so that rare classes do no harm."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from sklearn.metrics import get_scorer

from structkern.arrays import Array, Floats
from structkern.errors import InputError
from structkern.estimators.ridge_targets import RidgeScores, RidgeValues
from structkern.selection.calibration import calibrate, even_odds, probabilities
from structkern.selection.models import Targets

#: Scorers that would take the codes of classes for numbers, and not complain.
_OF_NUMBERS = ("r2", "explained_variance", "neg_mean_", "neg_median_", "neg_root_", "neg_max_", "d2_absolute")


class Verdict(NamedTuple):
    score: float
    #: The calibrated log loss, or the root mean squared error.
    loss: float
    #: What calibrates a classifier's outputs.
    temperature: float = 1.0
    #: The decision value that should part two classes.
    threshold: float = 0.0


class _Calibrated(RidgeScores):
    """For a scorer, which asks an estimator: its samples are the outputs that a model has already given."""

    def __init__(self, classes: Array, temperature: float) -> None:
        super().__init__(classes)
        self.temperature = temperature

    def decision_function(self, outputs: Floats) -> Floats:
        return decision_values(outputs)

    def predict_proba(self, outputs: Floats) -> Floats:
        return probabilities(outputs, self.temperature)


def decision_values(outputs: Floats) -> Floats:
    """As scikit-learn has them: one signed value for two classes."""
    return outputs[:, 1] - outputs[:, 0] if outputs.shape[1] == 2 else outputs


def default_scoring(targets: Targets, balanced: bool) -> str:
    if targets.classes is None:
        return "neg_root_mean_squared_error"
    if targets.has_rare_class:
        return "roc_auc"
    return "balanced_accuracy" if balanced else "accuracy"


@dataclass(frozen=True)
class Judge:
    """``scoring`` is as in scikit-learn. Weights are divided by ``class_factors`` again before it sees them."""

    scoring: Any
    class_factors: Floats | None = None

    @property
    def name(self) -> str:
        return self.scoring if isinstance(self.scoring, str) else getattr(self.scoring, "__name__", repr(self.scoring))

    def __call__(self, outputs: Floats, targets: Targets, has_intercept: bool) -> Verdict:
        if targets.classes is None:
            error = targets.mean((outputs - targets.values) ** 2) ** 0.5
            return Verdict(self._score(RidgeValues(), outputs[:, None], targets.values, targets.weights), error)
        if isinstance(self.scoring, str) and self.scoring.startswith(_OF_NUMBERS):
            raise InputError(f"The scoring {self.name!r} does not suit these targets, which are classes.")
        threshold = 0.0
        if has_intercept and len(targets.classes) == 2 and self.scoring in ("roc_auc", "average_precision"):
            # These scores are blind to the threshold, and favour models that never predict a rare class.
            threshold = even_odds(decision_values(outputs), targets.values, targets.weights)
            outputs = outputs - [0, threshold]
        temperature, loss = calibrate(outputs, targets.values, targets.weights)
        # Named scorers take the label 1 for the positive class, whatever the classes are called.
        classes = np.arange(len(targets.classes)) if isinstance(self.scoring, str) else targets.classes
        weights = targets.weights / (1 if self.class_factors is None else self.class_factors[targets.values])
        score = self._score(_Calibrated(classes, temperature), outputs, classes[targets.values], weights)
        return Verdict(score, loss, temperature, threshold)

    def _score(self, model: Any, outputs: Floats, y: Array, weights: Floats) -> float:
        weighted = {} if np.allclose(weights / weights[0], 1) else {"sample_weight": weights}
        try:
            score = float(get_scorer(self.scoring)(model, outputs, y, **weighted))
        except (ValueError, AttributeError) as error:
            raise InputError(f"The scoring {self.name!r} does not suit these targets: {error}") from error
        if not np.isfinite(score):
            raise InputError(f"The scoring {self.name!r} is {score} on these targets; choose another, or other folds.")
        return score
