"""What the automatic estimators share: from their parameters to a search, and to the winner's fit."""

from abc import abstractmethod
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from structkern.arrays import Array, Floats, Ints, Samples
from structkern.errors import InputError
from structkern.estimators.sizing import RANDOM_STATE, SCORING
from structkern.estimators.svm_validation import CV
from structkern.estimators.targets import sample_weights
from structkern.kernels.base import KERNEL, Kernel
from structkern.parameters import NONE, Checked, forget_fit, integer, list_of, one_of
from structkern.samples.collection import as_collection, count, take
from structkern.selection.candidates import candidate_kernels
from structkern.selection.grams import SharedGrams, positions_in
from structkern.selection.judging import Judge
from structkern.selection.models import MODELS, Targets, suitable_models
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
