"""Kernel ridge regression and classification."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin, MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from structkern.arrays import Array, Floats, Samples
from structkern.caching import cached_property
from structkern.engine import tiles
from structkern.engine.cluster import is_partitioned
from structkern.engine.encoding import Encoding
from structkern.engine.memory import fits_budget
from structkern.engine.operator import HeldGram, LazyGram
from structkern.errors import InputError
from structkern.estimators.base import KernelLike
from structkern.estimators.classes import CLASS_WEIGHT, class_factors, squeezed, winners
from structkern.estimators.partitions import by_partition
from structkern.estimators.ridge_base import RidgeEstimator
from structkern.estimators.ridge_partitions import Partitions, fit_partitions
from structkern.estimators.ridge_targets import Classes, Numbers
from structkern.estimators.targets import class_targets, numeric_targets, sample_weights
from structkern.solvers.ridge_system import RidgeSystem, Solution
from structkern.solvers.ridge_variance import Variances, landmark_variances


class KernelRidgeRegressor(MultiOutputMixin, RegressorMixin, RidgeEstimator):
    """Minimises Σ w (y − h(x) − b)² + alpha ‖h‖², for one target or many.

    With the Gram held, a fit on n samples takes O(n³) time and one n × n matrix, for any number of alphas.

    Args:
        kernel: A kernel, ``"precomputed"``, a function from two collections to their matrix, or ``None``
            for one that suits the data.
        alpha: The penalty. It is m λ for the form that takes the mean loss over m samples.
        alpha_grid: A list of alphas, or ``"auto"``, to choose from by exact leave-one-out. The matrix-free
            solver chooses on one validation split instead. Among near ties, ``"auto"`` takes the larger alpha.
        fit_intercept: Whether to fit b, which is not penalised.
        scoring: The scikit-learn scorer that chooses from ``alpha_grid``; by default the squared error.
        solver: ``"gram"`` holds the Gram, and ``"matrix_free"`` solves the same problem by conjugate gradients.
            ``"auto"`` holds the Gram if it fits the memory budget.
        n_landmarks: Approximate the kernel from this many samples. Time is then linear in n, and ``fit`` also
            takes Dask collections.
        random_state: Draws the landmarks or the validation split.

    Attributes:
        alpha_: The alpha used.
        dual_coef_: The coefficients of h, with a row for each training sample or landmark.
        intercept_: b, for each target.
        rkhs_norm_: ‖h‖, for each target.
        solver_: ``"gram"``, ``"matrix_free"`` or ``"landmarks"``.

    >>> from structkern import Linear
    >>> model = KernelRidgeRegressor(Linear(), alpha_grid="auto").fit([[0], [1], [2], [3]], [10, 12, 14, 16])
    >>> model.predict([[5]]).round(2)
    array([20.])
    """

    def fit(self, X: Samples, y: Any, sample_weight: Any = None) -> Self:
        """``y`` has shape (samples,) or (samples, targets). A sample of weight 0 has no part in the fit."""
        if is_partitioned(X):
            fit_partitions(self, Partitions(self, X, y, sample_weight), self._coding(y))
            return self
        X = self._start_fit(X)
        y = numeric_targets(y, self.n_samples_fit_)
        self._fit(X, y, sample_weights(sample_weight, len(y)), self._coding(y))
        return self

    def _coding(self, y: Any) -> Numbers:
        return Numbers(self.scoring, flat=y.ndim == 1, automatic=isinstance(self.alpha_grid, str))

    @by_partition
    def predict(self, X: Samples, return_std: bool = False, *, diag: Any = None) -> Any:
        """The predictions and, with ``return_std``, the Gaussian-process deviations of new observations.

        The process has covariance σ² k and noise σ² alpha, with σ² fitted by maximum likelihood. With
        ``kernel="precomputed"``, deviations need ``diag``: k(x, x) for each query.
        """
        check_is_fitted(self)
        if not return_std:
            return self._expand(X, self.dual_coef_) + self.intercept_
        queries = self._encode(X)
        means = tiles.matvec(queries, self._basis, self.dual_coef_) + self.intercept_
        diagonal = self._query_diagonal(queries, diag)
        if self.solver_ == "landmarks":
            variances = landmark_variances(self.posterior_, queries, self._basis, diagonal)
        else:
            variances = self._variances(queries, self._weighted_basis, diagonal)
        variances = np.maximum(variances, 0) + self.posterior_["noise"]
        return means, np.sqrt(np.outer(variances, self.posterior_["scales"])).reshape(means.shape)

    def _query_diagonal(self, queries: Encoding, diag: Any) -> Floats:
        if not isinstance(self.kernel_, str):
            if diag is not None:
                raise InputError("diag= is only for kernel='precomputed'; other kernels compute their own.")
            return queries.diag
        if np.shape(diag) != (len(queries),) or not np.isfinite(diag).all():
            raise InputError(
                f"With kernel='precomputed', return_std needs diag=: a finite k(x, x) for each of the {len(queries)} "
                "queries, as kernel.diag(X) gives."
            )
        return np.asarray(diag, dtype=np.float64)

    def _keep_posterior(self, solution: Solution, total_weight: float, arrays: Callable[[], dict[str, Any]]) -> None:
        noise = solution.alpha * (1 + self.fit_intercept / total_weight)
        self.posterior_: dict[str, Any] = arrays() | {"scales": solution.variances, "noise": float(noise)}

    @cached_property
    def _weighted_basis(self) -> Encoding:
        weights = self.posterior_["weights"]
        return self._basis if weights.all() else self._basis.take(np.flatnonzero(weights))

    @cached_property
    def _variances(self) -> Variances:
        used = np.flatnonzero(self.posterior_["weights"])
        gram = HeldGram(self.posterior_["gram"], used) if "gram" in self.posterior_ else LazyGram(self._weighted_basis)
        system = RidgeSystem(gram, self.posterior_["weights"][used], self.fit_intercept)
        return Variances(system, self.alpha_, held=self.solver_ == "gram" and fits_budget(len(used)))


class KernelRidgeClassifier(ClassifierMixin, RidgeEstimator):
    """Kernel ridge regression on a target of ±1 for each class, all from one factorisation.

    The other parameters and the attributes are those of ``KernelRidgeRegressor``.

    Args:
        class_weight: ``"balanced"``, or a dict from a class to the factor on its samples' weights.
        scoring: The scikit-learn scorer that chooses from ``alpha_grid``, such as ``"roc_auc"``. It sees decision
            values, not probabilities. By default, and between equal scores, the squared error decides.

    >>> from structkern import Spectrum
    >>> model = KernelRidgeClassifier(Spectrum(3)).fit(["win a prize", "see you soon"], ["spam", "ham"])
    >>> model.predict(["a prize for you"]).tolist()
    ['spam']
    """

    _rules = {"class_weight": CLASS_WEIGHT}

    def __init__(
        self,
        kernel: KernelLike = None,
        *,
        alpha: float = 1.0,
        alpha_grid: Sequence[float] | str | None = None,
        fit_intercept: bool = True,
        class_weight: Mapping[Any, float] | str | None = None,
        scoring: Any = None,
        solver: str = "auto",
        n_landmarks: int | None = None,
        random_state: Any = None,
    ) -> None:
        super().__init__(
            kernel,
            alpha=alpha,
            alpha_grid=alpha_grid,
            fit_intercept=fit_intercept,
            scoring=scoring,
            solver=solver,
            n_landmarks=n_landmarks,
            random_state=random_state,
        )
        self.class_weight = class_weight

    def fit(self, X: Samples, y: Any, sample_weight: Any = None) -> Self:
        """A sample of weight 0 has no part in the fit."""
        if is_partitioned(X):
            partitions = Partitions(self, X, y, sample_weight)
            coding = self._coding(*partitions.class_totals())
            fit_partitions(self, partitions, coding)
        else:
            X = self._start_fit(X)
            classes, codes = class_targets(y, self.n_samples_fit_)
            weights = sample_weights(sample_weight, len(codes))
            coding = self._coding(classes, np.bincount(codes, weights))
            self._fit(X, classes[codes], weights, coding)
        self.classes_ = coding.classes
        return self

    def _coding(self, classes: Array, totals: Array) -> Classes:
        return Classes(self.scoring, classes, class_factors(self.class_weight, classes, totals))

    def _scores(self, X: Samples) -> Floats:
        check_is_fitted(self)
        coefficients, intercepts = self._expansion()
        return self._expand(X, coefficients) + intercepts

    @by_partition
    def decision_function(self, X: Samples) -> Floats:
        """A score for each class; for two classes one score, which is positive for ``classes_[1]``."""
        return squeezed(self._scores(X))

    @by_partition
    def predict(self, X: Samples) -> Array:
        """The class with the highest score."""
        best = winners(self._scores(X))
        return self.classes_[best]
