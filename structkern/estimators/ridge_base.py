"""What the ridge regressor and classifier share: the way from weighted columns of targets to a solver."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from structkern.arrays import Floats, Ints, Samples
from structkern.engine.encoding import Encoding
from structkern.engine.given import Precomputed
from structkern.engine.operator import Gram, LazyGram, hold
from structkern.errors import InputError
from structkern.estimators.base import KernelLike
from structkern.estimators.ridge_targets import Classes, Numbers
from structkern.estimators.sizing import SizedEstimator, draw, in_blocks
from structkern.parameters import BOOLEAN, NON_NEGATIVE, NONE, POSITIVE, list_of, one_of
from structkern.solvers.landmarks import NystroemMap
from structkern.solvers.ridge import auto_alphas, solve_held
from structkern.solvers.ridge_iterative import solve_matrix_free
from structkern.solvers.ridge_landmarks import HeldOut, LandmarkRidge, Moments, accumulate
from structkern.solvers.ridge_system import RidgeSystem, Solution

#: With landmarks, α is chosen by leaving out each of at most this many samples, drawn at random.
LEFT_OUT = 20_000


def operator(encoding: Encoding) -> Gram:
    """Ridge factorises its own copy of a Gram, so holding another would only double the memory."""
    return hold(encoding) if isinstance(encoding, Precomputed) else LazyGram(encoding)


class RidgeEstimator(SizedEstimator):
    _rules = {
        "alpha": NON_NEGATIVE,
        "alpha_grid": NONE | one_of("auto") | list_of(POSITIVE),
        "fit_intercept": BOOLEAN,
    }

    def __init__(
        self,
        kernel: KernelLike = None,
        *,
        alpha: float = 1.0,
        alpha_grid: Sequence[float] | str | None = None,
        fit_intercept: bool = True,
        scoring: Any = None,
        solver: str = "auto",
        n_landmarks: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.kernel = kernel
        self.alpha = alpha
        self.alpha_grid = alpha_grid
        self.fit_intercept = fit_intercept
        self.scoring = scoring
        self.solver = solver
        self.n_landmarks = n_landmarks
        self.random_state = random_state

    def _expansion(self) -> tuple[Floats, Floats]:
        return self.dual_coef_.reshape(len(self.dual_coef_), -1), np.atleast_1d(self.intercept_)

    def _alphas(self, diagonal: Floats, count: int) -> Floats:
        """The candidates, for ``count`` samples whose w · k(x, x) is like ``diagonal``."""
        if self.alpha_grid is None:
            return np.array([self.alpha], dtype=np.float64)
        if count < 2:
            raise InputError("alpha_grid needs at least 2 samples that have weight, but there is only 1 sample.")
        return auto_alphas(diagonal) if isinstance(self.alpha_grid, str) else np.array(self.alpha_grid, np.float64)

    def _fit(self, X: Samples, y: Any, weights: Floats, coding: Numbers | Classes) -> None:
        targets, weights = coding.columns(y, weights)
        self._scale_default_kernel(X, weights)
        if self.n_landmarks is None:
            self._fit_exact(X, targets, weights, coding)
        else:
            self._fit_landmarks(X, targets, weights, coding)

    def _fit_exact(self, X: Samples, targets: Floats, weights: Floats, coding: Numbers | Classes) -> None:
        used = np.flatnonzero(weights)
        self._choose_solver(len(used))
        encoding = self._encode(X, learn=True)
        gram = operator(encoding if len(used) == len(weights) else encoding.take(used))
        system = RidgeSystem(gram, weights[used], self.fit_intercept)
        alphas = self._alphas(gram.diag * weights[used], len(used))
        if self.solver_ == "gram":
            solution = solve_held(system, targets[used], alphas, coding.loss)
        else:
            # An exact fit repeats, even when it is given no seed.
            random = check_random_state(0 if self.random_state is None else self.random_state)
            solution = solve_matrix_free(system, targets[used], alphas, coding.loss, random)
        coefficients = np.zeros(targets.shape)
        coefficients[used] = solution.coefficients
        self._keep_solution(solution, coefficients, coding.flat)
        given = {"gram": encoding.values} if isinstance(encoding, Precomputed) else {}
        self._keep_posterior(solution, weights.sum(), lambda: {"weights": weights} | given)
        self._keep_basis(X, encoding)

    def _fit_landmarks(self, X: Samples, targets: Floats, weights: Floats, coding: Numbers | Classes) -> None:
        index = self._choose_landmarks(weights)
        samples = in_blocks(self, X, learn=True)
        nystroem = NystroemMap.of(samples.take(index))
        origin = targets[index].mean(axis=0) * self.fit_intercept

        def leave_one_out(ridge: LandmarkRidge, alphas: Floats, ranks: Ints) -> HeldOut:
            return ridge.leave_one_out(alphas, samples, np.flatnonzero(weights)[ranks], targets, weights)

        moments = accumulate(nystroem, samples, targets, weights, origin)
        self._solve_landmarks(nystroem, moments, origin, leave_one_out, coding)
        self._keep_basis(X, samples, index)

    def _solve_landmarks(
        self,
        nystroem: NystroemMap,
        moments: Moments,
        origin: Floats,
        leave_one_out: Callable[[LandmarkRidge, Floats, Ints], HeldOut],
        coding: Numbers | Classes,
    ) -> None:
        """``leave_one_out`` is given the ranks of its samples among those that have weight."""
        ridge = LandmarkRidge(nystroem, moments, origin, self.fit_intercept)
        alphas = ridge.shifted.usable(self._alphas(np.array([moments.trace / moments.count]), moments.count))
        best = 0
        if len(alphas) > 1:
            targets, predictions, weights = leave_one_out(ridge, alphas, draw(moments.count, LEFT_OUT, 0))
            losses = [coding.loss(alpha, targets, predictions[:, i], weights) for i, alpha in enumerate(alphas)]
            best = losses.index(min(losses))
        solution = ridge.solution(alphas[best])
        self._keep_solution(solution, solution.coefficients, coding.flat)
        self._keep_posterior(solution, moments.products[-1, -1], lambda: ridge.posterior(solution.alpha))

    def _keep_solution(self, solution: Solution, coefficients: Floats, flat: bool) -> None:
        if not np.isfinite(solution.variances + solution.squared_norms).all():
            raise InputError("The fit overflows float64. Scale the targets down, or raise alpha.")
        norms = np.sqrt(solution.squared_norms)
        self.alpha_ = solution.alpha
        self.dual_coef_: Floats = np.ascontiguousarray(coefficients[:, 0] if flat else coefficients)
        self.intercept_: Any = float(solution.intercepts[0]) if flat else solution.intercepts
        self.rkhs_norm_: Any = float(norms[0]) if flat else norms

    def _keep_posterior(self, solution: Solution, total_weight: float, arrays: Callable[[], dict[str, Any]]) -> None:
        """Keep what deviations need. Only the regressor has any."""
