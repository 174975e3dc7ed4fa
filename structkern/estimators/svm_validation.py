"""How a support vector machine's values of C are compared: the splits, and the scores on them."""

import copy
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.metrics import check_scoring
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold, check_cv

from structkern.arrays import Array, Floats, Ints, Samples
from structkern.errors import InputError
from structkern.parameters import NONE, Rule, integer
from structkern.samples.collection import take

CV = (
    integer(2)
    | NONE
    | Rule(
        "a splitter or a list of (train, test)",
        lambda cv: not isinstance(cv, str) and (hasattr(cv, "split") or isinstance(cv, Iterable)),
    )
)

#: Where splits are costly, this many validation samples tell values of C apart well enough.
_ENOUGH = 2000


@dataclass(frozen=True)
class Validation:
    model: Any
    X: Samples
    #: As the user gave them: labels and not their codes, and weights without those of the classes.
    y: Array
    sample_weight: Floats
    groups: Any

    def splits(self, few: bool) -> list[tuple[Ints, Ints]]:
        """Those of the model's ``cv``; with ``few``, only the first ones, and of a large set just one."""
        cv, classifier = self.model.cv, is_classifier(self.model)
        if self.groups is not None and isinstance(cv, Integral | None):
            cv = (StratifiedGroupKFold if classifier else GroupKFold)(cv or 5)
        positions, splits, validated = np.arange(len(self.y)), [], 0
        for train, test in check_cv(cv, self.y, classifier=classifier).split(positions, self.y, self.groups):
            if self.sample_weight[train].any() and self.sample_weight[test].any():
                splits.append((positions[train], positions[test]))
                validated += len(positions[test])
            if few and validated >= _ENOUGH:
                break
        if not splits:
            raise InputError("cv gave no split that has samples with weight on both sides, so C cannot be chosen.")
        return splits

    def mean_scores(self, splits: list[tuple[Ints, Ints]], values: Iterable[Floats]) -> Floats:
        """``values`` has an array (Cs, test samples, machines) for each split."""
        scores = np.array([self._scores(test, path) for (_, test), path in zip(splits, values, strict=True)])
        # A split can have no score at all, as when AUC meets one class.
        scores = scores[~np.isnan(scores).all(axis=1)]
        if len(scores) == 0:
            raise InputError(
                "The score is undefined on every split, so C cannot be chosen. Use fewer folds or another scoring."
            )
        return scores.mean(axis=0)

    def _scores(self, test: Ints, path: Floats) -> list[float]:
        """A scorer asks a model for its answers, so it gets a copy that knows them already."""
        scoring, answering = self.model.scoring, copy.copy(self.model)
        scorer = check_scoring(self.model, scoring)
        samples = take(self.X, test) if callable(scoring) else test
        weights = {} if np.ptp(self.sample_weight) == 0 else {"sample_weight": self.sample_weight[test]}
        scores = []
        for values in path:
            answering._values = lambda _samples, values=values: values
            try:
                scores.append(float(scorer(answering, samples, self.y[test], **weights)))
            except AttributeError as error:
                if callable(scoring):
                    raise
                raise InputError(f"scoring={scoring!r} needs probabilities, which an SVM does not give.") from error
        return scores

    @staticmethod
    def first_best(scores: Floats) -> int:
        """Scores that differ by rounding alone are tied."""
        return int(np.argmax(np.isclose(scores, np.nanmax(scores), rtol=1e-12, atol=0)))
