"""What a search and an evaluation find."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Any, TypedDict

from structkern.arrays import Array, Floats, Ints, Samples

_BANDWIDTH = re.compile(r"bandwidth=(\[[^]]*\]|[\d.e+-]+)")


class Entry(TypedDict):
    """A row of a leaderboard: one kernel and model, at the best regularisation that was found for them."""

    #: The kernel in constructor syntax.
    kernel: str
    #: "svm", "ridge" or "nw".
    model: str
    #: What was tuned ("C", "alpha" or "bandwidth"), and its value.
    parameter: str
    value: float
    #: The cross-validated score, of which more is better, and the name of its scikit-learn scorer.
    score: float
    scoring: str
    #: The samples that it was scored on. Candidates that were dropped early saw fewer.
    n_samples: int


@dataclass(frozen=True)
class Evaluation:
    """Predictions for samples that played no part in choosing or fitting their model, and the scores of these."""

    #: "classification" or "regression".
    task: str
    #: The samples that were scored, in their given order: all of them, or those of the test set.
    samples: Samples
    y: Array
    predicted: Array
    #: The probability given to each predicted class; None for regression.
    confidence: Floats | None
    #: The fold that each sample was scored in, from 0. A test set is one fold.
    folds: Ints
    #: Each score by its name; None where the targets leave it undefined, as one class does for ``roc_auc``.
    scores: dict[str, float | None]
    #: The standard deviation over folds, of the scores that several folds define.
    spread: dict[str, float]
    #: The scores of always predicting the commonest class, or the mean, of the training samples.
    baseline: dict[str, float | None]
    #: The share of each class that was found; empty for regression.
    recall: dict[Any, float]
    #: The search of each fold, best first.
    leaderboards: list[list[Entry]]
    #: How many scored samples had a duplicate among the samples that trained their model.
    n_duplicates: int

    @property
    def agreeing(self) -> list[list[Entry]]:
        """The searches that chose what most folds chose. Bandwidths follow each fold's samples, and are set aside."""
        winners = [(_BANDWIDTH.sub("", board[0]["kernel"]), board[0]["model"]) for board in self.leaderboards]
        commonest = Counter(winners).most_common(1)[0][0]
        return [board for board, winner in zip(self.leaderboards, winners, strict=True) if winner == commonest]

    @property
    def leaderboard(self) -> list[Entry]:
        """The search of a typical fold."""
        return self.agreeing[0]
