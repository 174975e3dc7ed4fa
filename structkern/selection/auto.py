"""Estimators that choose their own kernel, model and regularisation."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.validation import column_or_1d

from structkern.arrays import Array, Floats, Samples
from structkern.errors import InputError
from structkern.estimators.classes import CLASS_WEIGHT, class_factors
from structkern.estimators.partitions import by_partition
from structkern.estimators.targets import class_targets, numeric_targets
from structkern.selection.auto_base import AutoKernel
from structkern.selection.calibration import probabilities
from structkern.selection.judging import Judge, decision_values, default_scoring
from structkern.selection.models import Targets, class_outputs
from structkern.selection.search import Trial


class AutoKernelClassifier(ClassifierMixin, AutoKernel):
    """Chooses a kernel, an SVM or ridge, and its regularisation, and gives calibrated probabilities.

    Candidates share their Grams, and weak ones are dropped on a subsample. Where a few Grams of all the samples
    would not fit the memory budget, the whole choice is made on a subsample; the winner is still fitted exactly,
    on all of them. What is chosen may improve between releases.

    Args:
        cv: A count of shuffled, stratified folds, or any scikit-learn splitter.
        scoring: A scikit-learn scorer, applied to the held-out outputs of all folds together. By default accuracy,
            or the area under the ROC curve where one of two classes is under a tenth of the data.
        class_weight: ``"balanced"``, or a dict from classes to weights. Probabilities are then those of a
            population with that weight on each class.
        kernel: A kernel, or a list of them, to take the place of the list that suits the data.
        model: ``"svm"``, ``"ridge"`` or ``"nw"`` (Nadaraya-Watson), to try that one alone.
        n_landmarks: Approximate the kernel with this many landmarks.
        random_state: Seeds the folds, subsamples and landmarks.

    Attributes:
        best_estimator_: The winner, fitted on all the samples.
        best_score_: Its score in the search, which flatters it a little.
        leaderboard_: A dict for each kernel and model tried, best first: ``kernel``, ``model``, the tuned
            ``parameter`` and its ``value``, ``score``, ``scoring``, and the ``n_samples`` that it was scored on.
        temperature_: What divides the decision values to make them log odds.

    >>> texts = ["red wine", "white wine", "wine list", "green tea", "black tea", "tea time"]
    >>> AutoKernelClassifier().fit(texts, ["wine"] * 3 + ["tea"] * 3).predict(["iced tea"]).tolist()
    ['tea']
    """

    _rules = {"class_weight": CLASS_WEIGHT}

    def __init__(
        self,
        cv: Any = 5,
        *,
        scoring: Any = None,
        class_weight: Any = None,
        kernel: Any = None,
        model: str = "auto",
        n_landmarks: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.cv = cv
        self.scoring = scoring
        self.class_weight = class_weight
        self.kernel = kernel
        self.model = model
        self.n_landmarks = n_landmarks
        self.random_state = random_state

    def _read_targets(self, y: Any, weights: Floats) -> tuple[Targets, Judge]:
        self.classes_, codes = class_targets(y, len(weights))
        targets = Targets(codes, weights, self.classes_)
        factors = class_factors(self.class_weight, self.classes_, np.bincount(codes, weights))
        weighted = replace(targets, weights=weights * factors[codes])
        if len(np.unique(codes[weighted.weights > 0])) < 2:
            raise InputError("Only one class has samples with weight; a classifier needs at least two.")
        if self.scoring is not None:
            return weighted, Judge(self.scoring, factors)
        if isinstance(self.class_weight, Mapping):
            return weighted, Judge(default_scoring(targets, balanced=False))
        return weighted, Judge(default_scoring(targets, balanced=self.class_weight is not None), factors)

    def _keep(self, winner: Trial) -> None:
        self.temperature_ = winner.verdict.temperature

    def predict(self, X: Samples) -> Array:
        """The winner's prediction, which is also the most probable class."""
        return self._best.predict(X)

    @by_partition
    def decision_function(self, X: Samples) -> Floats:
        """One signed value for two classes, and otherwise one for each class."""
        return decision_values(class_outputs(self._best, X))

    @by_partition
    def predict_proba(self, X: Samples) -> Floats:
        """One column for each of ``classes_``, calibrated on held-out folds."""
        return probabilities(class_outputs(self._best, X), self.temperature_)


class AutoKernelRegressor(RegressorMixin, AutoKernel):
    """Chooses a kernel and the regularisation of ridge, for one target.

    Arguments and attributes are those of ``AutoKernelClassifier``, but folds are not stratified, the default
    score is the root mean squared error, and ``cv_rmse_`` takes the place of ``temperature_``.

    >>> x = np.linspace(0, 6, 40)[:, None]
    >>> AutoKernelRegressor().fit(x, np.sin(x[:, 0])).predict([[np.pi / 2]]).round(2)
    array([1.])
    """

    def __init__(
        self,
        cv: Any = 5,
        *,
        scoring: Any = None,
        kernel: Any = None,
        model: str = "auto",
        n_landmarks: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.cv = cv
        self.scoring = scoring
        self.kernel = kernel
        self.model = model
        self.n_landmarks = n_landmarks
        self.random_state = random_state

    def _read_targets(self, y: Any, weights: Floats) -> tuple[Targets, Judge]:
        targets = Targets(column_or_1d(numeric_targets(y, len(weights)), warn=True), weights)
        return targets, Judge(self.scoring or default_scoring(targets, balanced=False))

    def _keep(self, winner: Trial) -> None:
        self.cv_rmse_ = winner.verdict.loss

    @by_partition
    def predict(self, X: Samples, return_std: bool = False) -> Any:
        """With ``return_std``, also the deviation of a new observation.

        That is the Gaussian process's for ridge on a held Gram or on landmarks, and otherwise ``cv_rmse_``.
        """
        if not return_std:
            return self._best.predict(X)
        if self.leaderboard_[0]["model"] == "ridge" and self._best.solver_ != "matrix_free":
            return self._best.predict(X, return_std=True)
        predictions = self._best.predict(X)
        return predictions, np.full(len(predictions), self.cv_rmse_)
