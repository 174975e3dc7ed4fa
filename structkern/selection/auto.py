"""Estimators that choose their own kernel, model and regularisation."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, column_or_1d

from structkern.arrays import Array, Floats, Ints, Samples
from structkern.errors import InputError
from structkern.estimators.classes import CLASS_WEIGHT, class_factors
from structkern.estimators.partitions import by_partition
from structkern.estimators.sizing import RANDOM_STATE, SCORING
from structkern.estimators.svm_validation import CV
from structkern.estimators.targets import class_targets, numeric_targets, sample_weights
from structkern.kernels.base import KERNEL, Kernel
from structkern.parameters import NONE, Checked, forget_fit, integer, list_of, one_of
from structkern.samples.collection import as_collection, count, take
from structkern.selection.calibration import probabilities
from structkern.selection.candidates import candidate_kernels
from structkern.selection.grams import SharedGrams, positions_in
from structkern.selection.judging import Judge, decision_values, default_scoring
from structkern.selection.models import MODELS, Targets, class_outputs, suitable_models
from structkern.selection.search import Round, Trial, search, share
from structkern.selection.splits import tuning_splits


class AutoKernel(Checked, BaseEstimator):
    cv: Any
    scoring: Any
    kernel: Any
    model: str
    n_landmarks: int | None
    random_state: Any
    _rules = {
        "cv": CV,
        "scoring": SCORING,
        "kernel": NONE | KERNEL | list_of(KERNEL),
        "model": one_of("auto", *MODELS),
        "n_landmarks": NONE | integer(1),
        "random_state": RANDOM_STATE,
    }

    @abstractmethod
    def _read_targets(self, y: Any, weights: Floats) -> tuple[Targets, Judge]: ...

    @abstractmethod
    def _keep(self, winner: Trial) -> None:
        """Keep what the winner's cross-validation says about its own errors."""

    def fit(self, X: Samples, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Choose by cross-validation, which keeps each of ``groups`` in one fold, and fit the winner on all of X."""
        X = as_collection(X)
        winner, targets = self._choose(self._grams_of(X), np.arange(count(X)), y, sample_weight, groups)
        return self._fit_winner(winner, winner.kernel, X, targets)

    def _grams_of(self, X: Samples) -> SharedGrams:
        return SharedGrams(X, unit_norms=self.model == "nw")

    def _fit_fold(self, grams: SharedGrams, train: Ints, test: Ints, y: Array, groups: Any) -> Samples:
        """``fit`` on ``grams.X[train]``, reading the shared Grams. Returns what to predict for ``grams.X[test]``."""
        winner, targets = self._choose(grams, train, y, None, groups)
        rows = np.concatenate([train, test])
        if self.n_landmarks is None:
            kernel, samples = share(grams, winner.kernel, winner.model, train, rows)
        else:
            kernel, samples = winner.kernel, take(grams.X, rows)
        with positions_in(train):
            self._fit_winner(winner, kernel, take(samples, slice(len(train))), targets)
        return take(samples, slice(len(train), None))

    def _choose(self, grams: SharedGrams, rows: Ints, y: Any, weights: Any, groups: Any) -> tuple[Trial, Targets]:
        self._check_parameters()
        if self.model == "nw" and self.n_landmarks is not None:
            raise InputError("Landmarks serve the models 'ridge' and 'svm'; 'nw' holds no Gram and needs none.")
        forget_fit(self)
        if len(rows) == 0:
            raise InputError("Cannot fit on 0 samples.")
        targets, judge = self._read_targets(y, sample_weights(weights, len(rows)))
        X, names = take(grams.X, rows), [self.model]
        with positions_in(rows):
            kernels = self._kernels(X, targets.weights)
            if self.model == "auto":
                names = suitable_models(kernels, X, targets, landmarks=self.n_landmarks is not None)
        models = [MODELS[name] for name in names]
        kernels = [models[0].adapt(kernel) for kernel in kernels]

        self._seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        splits = tuning_splits(self.cv, targets.values, groups, targets.classes is not None, self._seed)
        everything = Round(grams, rows, targets, splits, judge, self.n_landmarks, self._seed)
        everything = everything.among(np.flatnonzero(targets.weights))
        if not everything.splits:
            raise InputError("No split of cv has samples of positive weight both to train on and to score.")
        trials = search(everything, kernels, models)
        self.leaderboard_ = [everything.entry(trial) for trial in trials]
        self.best_score_ = trials[0].verdict.score
        self._keep(trials[0])
        return trials[0], targets

    def _kernels(self, X: Samples, weights: Floats) -> list[Kernel]:
        if self.kernel is None:
            return candidate_kernels(X, weights)
        kernels = [self.kernel] if isinstance(self.kernel, Kernel) else list(self.kernel)
        for kernel in kernels:
            kernel._check_parameters()
        return kernels

    def _fit_winner(self, winner: Trial, kernel: Kernel, X: Samples, targets: Targets) -> Self:
        sizing = {} if self.n_landmarks is None else {"n_landmarks": self.n_landmarks, "random_state": self._seed}
        estimator = winner.model.build(kernel, winner.value, targets, **sizing)
        y = targets.values if targets.classes is None else targets.classes[targets.values]
        self.best_estimator_ = estimator.fit(X, y, sample_weight=targets.weights)
        if winner.verdict.threshold:
            estimator.intercept_ = estimator.intercept_ - winner.verdict.threshold
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "best_estimator_")

    @property
    def _best(self) -> Any:
        check_is_fitted(self)
        return self.best_estimator_

    @property
    def n_features_in_(self) -> int:
        return self._best.n_features_in_

    @property
    def feature_names_in_(self) -> Array:
        return self._best.feature_names_in_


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
