"""Support vector regression."""

from collections.abc import Callable
from functools import partial
from typing import Any, Self

from sklearn.base import RegressorMixin
from sklearn.utils.validation import column_or_1d

from structkern.arrays import Floats, Samples
from structkern.estimators.base import KernelLike
from structkern.estimators.partitions import by_partition
from structkern.estimators.svm import SupportVectorMachine
from structkern.estimators.svm_validation import Validation
from structkern.estimators.targets import numeric_targets, sample_weights
from structkern.parameters import NON_NEGATIVE
from structkern.solvers.smo_problem import Problem


class KernelSVR(RegressorMixin, SupportVectorMachine):
    """Minimises ½‖h‖² + C Σ wᵢ max(0, |yᵢ − h(xᵢ) − b| − epsilon), through LIBSVM's dual.

    The parameters and attributes not listed here are those of ``KernelSVC``.

    Args:
        kernel: A kernel, ``"precomputed"``, a function of two collections, or ``None`` for one that suits the data.
        C: The price of an error beyond ``epsilon``.
        epsilon: Errors up to this size cost nothing. Like ``tol``, it is in the units of the target.
        scoring: A scikit-learn scoring that chooses C from ``C_grid``; by default R².

    Attributes:
        support_: The positions of the support vectors, in increasing order.
        dual_coef_: Their coefficients, in one row.
        intercept_: b, in an array of one.

    Examples:
        >>> from structkern import KernelSVR, Linear
        >>> model = KernelSVR(Linear(), C=100, epsilon=0.0).fit([[0], [1], [2]], [1.0, 3.0, 5.0])
        >>> model.predict([[3]]).round(3).tolist()
        [7.0]
    """

    _rules = {"epsilon": NON_NEGATIVE}

    def __init__(
        self,
        kernel: KernelLike = None,
        *,
        C: float = 1.0,
        epsilon: float = 0.1,
        C_grid: Any = None,
        cv: Any = 5,
        scoring: Any = None,
        tol: float = 1e-3,
        max_iter: int | None = None,
        solver: str = "auto",
        n_landmarks: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.epsilon = epsilon
        self.C_grid = C_grid
        self.cv = cv
        self.scoring = scoring
        self.tol = tol
        self.max_iter = max_iter
        self.solver = solver
        self.n_landmarks = n_landmarks
        self.random_state = random_state

    def fit(self, X: Samples, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """A sample's weight multiplies its C. ``groups`` go to ``cv``; a number of folds keeps each group whole."""
        X = self._start_fit(X)
        targets = column_or_1d(numeric_targets(y, self.n_samples_fit_), warn=True)
        weights = sample_weights(sample_weight, len(targets))
        self._fit(X, targets, weights, Validation(self, X, targets, weights, groups))
        return self

    def _machines(self, y: Floats, weights: Floats) -> list[Callable[[], Problem]]:
        return [partial(Problem.regression, y, weights, self.epsilon)]

    def _target_scale(self, y: Floats) -> float:
        return float(y.std()) or 1.0

    @by_partition
    def predict(self, X: Samples) -> Floats:
        """h(x) + b for each sample."""
        return self._values(X)[:, 0]
