"""What the two support vector machines share: from samples to a Gram, to a choice of C, to support vectors."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from structkern.arrays import Array, Floats, Ints, Samples
from structkern.engine.config import config_context, get_config
from structkern.engine.dense import Dense
from structkern.engine.memory import fits_budget, readable_size
from structkern.engine.operator import Gram, HeldGram, hold
from structkern.errors import InputError, TooLargeError
from structkern.estimators.sizing import SizedEstimator, in_blocks
from structkern.estimators.svm_validation import CV, Validation
from structkern.kernels.base import Kernel
from structkern.parameters import NONE, POSITIVE, Rule, integer, list_of, one_of
from structkern.solvers.landmarks import NystroemMap
from structkern.solvers.smo import seems_convex
from structkern.solvers.smo_many import Job, Outcome, solve_jobs
from structkern.solvers.smo_problem import Problem
from structkern.solvers.smo_rows import FactoredGram

_AUTO_GRID = 10.0 ** np.arange(-2, 4)


class SupportVectorMachine(SizedEstimator, ABC):
    """A model is one or more *machines* on the same support vectors, each a row of ``dual_coef_``."""

    C: float
    C_grid: Any
    cv: Any
    tol: float
    max_iter: int | None
    support_: Ints
    dual_coef_: Floats
    _rules = {
        "C": POSITIVE,
        "C_grid": NONE | one_of("auto") | list_of(POSITIVE),
        "cv": CV,
        "tol": POSITIVE,
        "max_iter": NONE | integer(1) | Rule("-1", integer(-1, -1).allows),
    }

    @abstractmethod
    def _machines(self, y: Array, weights: Floats) -> list[Callable[[], Problem]]:
        """For each machine, a function that poses its problem."""

    def _target_scale(self, y: Array) -> float:
        """The size of the targets, with which a sensible C grows."""
        return 1.0

    def _fit(self, X: Samples, y: Array, weights: Floats, validation: Validation) -> None:
        self._scale_default_kernel(X, validation.sample_weight)
        if self.n_landmarks is not None:
            self._fit_landmarks(X, y, weights, validation)
            return
        encoding = self._encode(X, learn=True)
        gram = self._gram(encoding)
        self._solve(gram, y, weights, validation)
        if not isinstance(self.kernel_, Kernel) and not seems_convex(gram, self.support_):
            warnings.warn(
                f"The Gram is indefinite or not symmetric, so {type(self).__name__} may have stopped far from the "
                "best model. Use a positive semi-definite kernel.",
                ConvergenceWarning,
                stacklevel=3,
            )
        self._keep_basis(X, encoding, self.support_)

    def _fit_landmarks(self, X: Samples, y: Array, weights: Floats, validation: Validation) -> None:
        """A linear machine on the landmarks' features, rewritten as an expansion over the landmarks."""
        index, n, budget = self._choose_landmarks(weights), len(y), get_config().memory
        if (size := 8 * n * len(index)) >= budget:
            raise TooLargeError(
                f"An SVM holds its landmark features, and {n:,} × {len(index):,} of them need {readable_size(size)}, "
                f"over the memory budget of {readable_size(budget)}. Use ridge, which streams them "
                "(KernelRidgeClassifier or KernelRidgeRegressor), or fewer landmarks, or set_config(memory=...)."
            )
        source = in_blocks(self, X, learn=True)
        nystroem = NystroemMap.of(source.take(index))
        features = Dense(nystroem.features(source))
        with config_context(memory=budget - size):
            held = self.solver != "matrix_free" and fits_budget(n)
            self._solve(hold(features) if held else FactoredGram(features), y, weights, validation)
        self.dual_coef_ = self.dual_coef_ @ features.vectors[self.support_] @ nystroem.whitening.T
        self.support_ = index
        self._keep_basis(X, source, index)

    def _solve(self, gram: Gram, y: Array, weights: Floats, validation: Validation) -> None:
        machines = self._machines(y, weights)
        failed: set[float] = set()

        def solve(splits: list[tuple[Ints, Ints]], Cs: Floats) -> list[Outcome]:
            jobs = [Job(pose, *split) for split in splits for pose in machines]
            outcomes = solve_jobs(gram, jobs, Cs, self.tol, None if self.max_iter == -1 else self.max_iter)
            failed.update(Cs[~np.all([outcome.converged for outcome in outcomes], axis=0)])
            return outcomes

        self.C_ = float(self.C)
        if self.C_grid is not None:
            self.C_grid_ = self._grid(gram, y)
            splits = validation.splits(few=not isinstance(gram, HeldGram))
            found = iter(solve(splits, self.C_grid_))
            values = (np.stack([next(found).test_values for _ in machines], axis=-1) for _ in splits)
            self.cv_scores_ = validation.mean_scores(splits, values)
            self.C_ = float(self.C_grid_[validation.first_best(self.cv_scores_)])
        self._keep_machines(solve([(np.arange(len(y)), np.arange(0))], np.array([self.C_])), y)
        if failed:
            warnings.warn(
                f"{type(self).__name__} did not converge to tol={self.tol:g} at C = "
                f"{', '.join(f'{C:g}' for C in sorted(failed))}. The Gram's largest diagonal entry is "
                f"{gram.diag.max():.3g}: scale the data or normalise the kernel, lower C, or raise max_iter or tol.",
                ConvergenceWarning,
                stacklevel=4,
            )

    def _grid(self, gram: Gram, y: Array) -> Floats:
        if not isinstance(self.C_grid, str):
            return np.unique(np.asarray(self.C_grid, dtype=np.float64))
        scale = self._target_scale(y) / (np.abs(gram.diag).mean() or 1.0)
        return _AUTO_GRID * 10.0 ** np.round(np.log10(scale))

    def _keep_machines(self, outcomes: list[Outcome], y: Array) -> None:
        support = np.unique(np.concatenate([outcome.support for outcome in outcomes]))
        coefficients = np.zeros((len(outcomes), len(support)))
        for row, outcome in zip(coefficients, outcomes, strict=True):
            row[np.searchsorted(support, outcome.support)] = outcome.coefficients
        # scikit-learn lists support vectors class by class.
        order = np.argsort(y[support], kind="stable") if hasattr(self, "classes_") else slice(None)
        self.support_, self.dual_coef_ = support[order], coefficients[:, order]
        self.intercept_ = np.array([outcome.intercept for outcome in outcomes])
        self.n_iter_ = np.array([outcome.steps for outcome in outcomes])
        if not (np.isfinite(coefficients).all() and np.isfinite(self.intercept_).all()):
            raise InputError("The solution overflows float64. Scale the Gram, the weights or C down.")

    def _expansion(self) -> tuple[Floats, Floats]:
        return np.ascontiguousarray(self.dual_coef_.T), self.intercept_

    def _values(self, X: Samples) -> Floats:
        """The value of each machine, of shape (samples, machines)."""
        check_is_fitted(self)
        coefficients, intercepts = self._expansion()
        return self._expand(X, coefficients) + intercepts
