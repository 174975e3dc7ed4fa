"""The support vector classifier."""

from collections.abc import Callable
from functools import partial
from itertools import combinations
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin

from structkern.arrays import Array, Floats, Ints, Samples
from structkern.errors import InputError
from structkern.estimators.base import KernelLike
from structkern.estimators.classes import CLASS_WEIGHT, class_factors, squeezed, winners
from structkern.estimators.partitions import by_partition
from structkern.estimators.svm import SupportVectorMachine
from structkern.estimators.svm_validation import Validation
from structkern.estimators.targets import class_targets, sample_weights
from structkern.parameters import one_of
from structkern.solvers.smo_problem import Problem


class KernelSVC(ClassifierMixin, SupportVectorMachine):
    """Minimises ½‖h‖² + C Σ wᵢ max(0, 1 − yᵢ(h(xᵢ) + b)), through LIBSVM's dual.

    For probabilities, wrap it in scikit-learn's ``CalibratedClassifierCV``.

    Args:
        kernel: A kernel, ``"precomputed"``, a function of two collections, or ``None`` for one that suits the data.
        C: The price of a margin error.
        C_grid: Values of C to cross-validate on one Gram, or ``"auto"``. Ties go to the smallest.
        cv: A number of folds, or a scikit-learn splitter. Without a held Gram, a large set uses only the first split.
        scoring: A scikit-learn scoring that chooses C; by default accuracy.
        class_weight: ``"balanced"``, or a mapping from class to the factor on its samples' weights.
        multiclass: ``"ovr"`` trains each class against the rest. ``"ovo"`` trains each pair, and the pairs vote.
        tol: The largest violation of the optimality conditions.
        max_iter: The most steps for one machine at one C. By default the limit follows the size of the problem.
            Reaching it gives a ``ConvergenceWarning``.
        solver: ``"gram"`` holds the Gram, ``"matrix_free"`` computes it as needed, and ``"auto"`` holds it if the
            memory budget allows. All solve the same problem.
        n_landmarks: Approximate the kernel from this many training samples.
        random_state: Draws the landmarks.

    Attributes:
        C_: The C of the fitted model.
        C_grid_: With ``C_grid``, the values tried, in increasing order.
        cv_scores_: With ``C_grid``, the mean score of each.
        support_: The positions of the support vectors, class by class; with ``n_landmarks``, of the landmarks.
        n_support_: How many of them each class has.
        dual_coef_: Their signed coefficients. Two classes have one row, positive for ``classes_[1]``. More have a
            row for each class, or with ``"ovo"`` for each pair, positive for the first of the pair.
        intercept_: One for each row.
        n_iter_: The steps that each row took.
        solver_: ``"gram"``, ``"matrix_free"`` or ``"landmarks"``.

    Examples:
        >>> from structkern import KernelSVC, Spectrum
        >>> texts = ["win a free prize", "free entry, win now", "see you at lunch", "lunch is at noon"]
        >>> model = KernelSVC(Spectrum(3)).fit(texts, ["spam", "spam", "ham", "ham"])
        >>> model.predict(["a free prize", "lunch?"]).tolist()
        ['spam', 'ham']
    """

    _rules = {
        "class_weight": CLASS_WEIGHT,
        "multiclass": one_of("ovr", "ovo"),
    }

    def __init__(
        self,
        kernel: KernelLike = None,
        *,
        C: float = 1.0,
        C_grid: Any = None,
        cv: Any = 5,
        scoring: Any = None,
        class_weight: Any = None,
        multiclass: str = "ovr",
        tol: float = 1e-3,
        max_iter: int | None = None,
        solver: str = "auto",
        n_landmarks: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.C_grid = C_grid
        self.cv = cv
        self.scoring = scoring
        self.class_weight = class_weight
        self.multiclass = multiclass
        self.tol = tol
        self.max_iter = max_iter
        self.solver = solver
        self.n_landmarks = n_landmarks
        self.random_state = random_state

    def fit(self, X: Samples, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """A sample's weight multiplies its C. ``groups`` go to ``cv``; a number of folds keeps each group whole."""
        X = self._start_fit(X)
        self.classes_, codes = class_targets(y, self.n_samples_fit_)
        given = sample_weights(sample_weight, len(codes))
        weights = given * class_factors(self.class_weight, self.classes_, np.bincount(codes, given))[codes]
        if len(np.unique(codes[weights > 0])) < 2:
            raise InputError("Fewer than two classes have samples with weight; a classifier needs at least two.")
        self._fit(X, codes, weights, Validation(self, X, self.classes_[codes], given, groups))
        self.n_support_ = np.bincount(codes[self.support_], minlength=len(self.classes_))
        return self

    @property
    def _pairs(self) -> list[tuple[int, int]]:
        """The pairs of classes that vote, if any do."""
        n = len(self.classes_)
        return list(combinations(range(n), 2)) if self.multiclass == "ovo" and n > 2 else []

    def _machines(self, y: Ints, weights: Floats) -> list[Callable[[], Problem]]:
        def pose(positive: int, negative: int | None = None) -> Problem:
            among = True if negative is None else (y == positive) | (y == negative)
            return Problem.classification(y == positive, weights * among)

        if self._pairs:
            return [partial(pose, *pair) for pair in self._pairs]
        return [partial(pose, code) for code in ([1] if len(self.classes_) == 2 else range(len(self.classes_)))]

    @by_partition
    def decision_function(self, X: Samples) -> Floats:
        """For two classes one value, positive for ``classes_[1]``; for more, one value for each class.

        With ``"ovo"`` that value is the class's votes, plus less than ⅓ for their confidence, as in scikit-learn.
        """
        return squeezed(self._scores(X))

    def _scores(self, X: Samples) -> Floats:
        values = self._values(X)
        if not (pairs := self._pairs):
            return values
        first, second = np.eye(len(self.classes_))[np.transpose(pairs)]
        confidence = values @ (first - second)
        return (values >= 0) @ first + (values < 0) @ second + confidence / (3 * (np.abs(confidence) + 1))

    @by_partition
    def predict(self, X: Samples) -> Array:
        """The class with the highest decision value."""
        best = winners(self._scores(X))
        return self.classes_[best]
