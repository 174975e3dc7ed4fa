"""Sequential minimal optimisation along a path of C.

Each *round* picks a working set, improves it by steps on pairs while shrinking it further, and then brings the
residuals of all samples up to date with one product. Only those complete residuals can end a solve, so neither
shrinking nor a small cache changes the answer.
"""

import math
from collections.abc import Iterable, Iterator

import numpy as np
import scipy.linalg

from structkern.arrays import Array, Floats, Ints
from structkern.engine.operator import Gram
from structkern.engine.threads import check_cancelled
from structkern.solvers.smo_problem import Problem, Solution
from structkern.solvers.smo_rows import rows_of
from structkern.solvers.smo_steps import optimise_pairs, slopes

#: Work is counted in Gram entries read. These are the fixed costs of a step and of a round, in the same unit.
_STEP, _ROUND = 50, 100_000
#: The work between two shrinkings, which is also how long Ctrl-C may wait.
_BURST = 1_000_000
#: Up to this many samples, solving to rounding takes a moment, and makes a weight of 2 equal to a repeated row.
_TINY, _TINY_STEPS = 100, 20_000
#: How many samples are examined for an indefinite Gram.
_PROBE = 400


def svm_path(
    gram: Gram, problem: Problem, Cs: Iterable[float], tol: float = 1e-3, max_iter: int | None = None
) -> Iterator[Solution]:
    """The solution at each C, started from the one before. Increasing C is the fastest order.

    Args:
        tol: The largest violation of the optimality conditions, as LIBSVM measures it.
        max_iter: The most steps for one C. Without it, a solve gives up after about a hundred times the usual work.
    """
    if len(problem.trainable) == 0:
        yield from (Solution(np.zeros(len(gram)), 0.0, np.zeros(len(gram)), 0, True) for _ in Cs)
        return
    solver = _Solver(gram, problem)
    patience = 2e9 + 200.0 * len(gram) ** 2 if max_iter is None else math.inf
    for C in Cs:
        solver.move_to(float(C))
        converged = solver.minimise(tol, max_iter or math.inf, patience)
        solution = solver.solution(converged)
        if not converged:
            patience /= 4  # a larger C is harder still
        elif len(problem.trainable) <= _TINY:
            gap = solver.gap()
            solver.minimise(0.0, min(solver.steps + _TINY_STEPS, max_iter or math.inf), solver.work + 20 * _BURST)
            solution = solver.solution(converged) if solver.gap() <= gap else solution
        yield solution


def seems_convex(gram: Gram, support: Ints) -> bool:
    """Whether a part of the Gram, support vectors first, is symmetric and curves up along every β that sums to 0."""
    chosen = np.concatenate([support, np.setdiff1d(np.arange(len(gram)), support)])[:_PROBE]
    block = gram.take(np.sort(chosen)).dense()
    # Wide enough for a Gram that was stored as float32.
    slack = 1e-5 * np.abs(block).max() + np.finfo(np.float64).tiny
    if np.abs(block - block.T).max() > slack:
        return False
    block -= block.mean(axis=0)
    block -= block.mean(axis=1, keepdims=True)
    block[np.diag_indices_from(block)] += slack
    return scipy.linalg.lapack.dpotrf(block.T, overwrite_a=True)[1] == 0


def _contenders(rising: Floats, falling: Floats) -> Array:
    """Leaves out the samples that are held at a bound, or at 0, by more than half the gap."""
    top, bottom = rising.max(), falling.min()
    margin = (top - bottom) / 2
    return (rising >= bottom - margin) | (falling <= top + margin)


class _Solver:
    def __init__(self, gram: Gram, problem: Problem) -> None:
        self.rows, self.problem, self.diagonal = rows_of(gram), problem, np.array(gram.diag)
        self.beta, self.residual = np.zeros(len(gram)), problem.targets.copy()
        self.C, self.lower, self.upper = 1.0, problem.lower, problem.upper
        self.working: Ints = np.arange(0)
        self.steps = self.work = 0

    def move_to(self, C: float) -> None:
        """While most coefficients are at their bounds, the solution grows with C; later it hardly moves."""
        at_lower, at_upper = self.beta == self.lower, self.beta == self.upper
        self.lower, self.upper = C * self.problem.lower, C * self.problem.upper
        support = self.beta != 0
        if C < self.C or 2 * np.count_nonzero(support & (at_lower | at_upper)) > np.count_nonzero(support):
            scaled = np.clip(self.beta * (C / self.C), self.lower, self.upper)
            self.beta = np.where(at_lower, self.lower, np.where(at_upper, self.upper, scaled))
            self.residual = self.problem.targets - (self.problem.targets - self.residual) * (C / self.C)
        self.C, self.steps, self.work = C, 0, 0

    def slopes(self) -> tuple[Floats, Floats]:
        return slopes(self.lower, self.upper, self.problem.epsilon, self.beta, self.residual)

    def gap(self) -> float:
        rising, falling = self.slopes()
        return rising.max() - falling.min()

    def rounding(self) -> float:
        """The gap below which residuals are noise."""
        size = np.abs(self.residual).max() + np.abs(self.diagonal * self.beta).max() * math.sqrt(len(self.beta))
        return 4 * np.finfo(np.float64).eps * size

    def minimise(self, tol: float, max_steps: float, max_work: float) -> bool:
        """Whether the gap came down to ``tol``."""
        while (gap := self.gap()) > (goal := max(tol, self.rounding())):
            if self.steps >= max_steps or self.work >= max_work:
                return False
            rising, falling = self.slopes()
            contenders = np.flatnonzero(_contenders(rising, falling))
            if len(contenders) > self.rows.capacity:
                self.working = self._most_urgent(contenders, rising[contenders], falling[contenders])
                goal = max(goal, gap / 10)  # more is wasted while the rest stand still
            else:
                self.working = contenders
            before = self.beta.copy()
            self._descend(0.99 * goal, max_steps - self.steps)
            change = self.beta - before
            if not change.any():
                return False
            self.residual -= self.rows.product(change)
            self.work += _ROUND + len(change) * int(np.count_nonzero(change))
        return bool(gap <= tol and goal <= tol)

    def _most_urgent(self, contenders: Ints, rising: Floats, falling: Floats) -> Ints:
        """Half are the worst violators. The last set's free samples come next, or rounds would undo each other."""
        can_rise, can_fall = np.isfinite(rising), np.isfinite(falling)
        places = [np.argsort(np.argsort(slope, kind="stable")) for slope in (-rising, falling)]
        place = np.minimum(np.where(can_rise, places[0], np.inf), np.where(can_fall, places[1], np.inf))
        stays = can_rise & can_fall & (self.beta[contenders] != 0) & np.isin(contenders, self.working)
        order = np.lexsort((place, ~stays, place >= self.rows.capacity // 4))
        return np.sort(contenders[order[: self.rows.capacity]])

    def _descend(self, goal: float, max_steps: float) -> None:
        """Steps on the working set, until its gap is ``goal`` or it is time to look at all the samples again."""
        gram = self.rows.among(self.working)
        order = np.argsort(gram.index, kind="stable")  # rows are then read from left to right
        active, index = self.working[order], gram.index[order].astype(np.uint32)
        residual, epsilon = self.residual[active], self.problem.epsilon
        last = self.steps + min(max_steps, max(10 * len(active), 10_000))
        while self.steps < last:
            check_cancelled()
            rising, falling = slopes(self.lower[active], self.upper[active], epsilon, self.beta[active], residual)
            if not rising.max() - falling.min() > goal:
                return
            kept = _contenders(rising, falling)
            # Only differences matter, and near 0 the residuals keep the most digits.
            active, index, residual = active[kept], index[kept], residual[kept] - rising.max()
            beta, bounds = self.beta[active], (self.lower[active], self.upper[active])
            burst = int(min(max(_BURST // (len(active) + _STEP), 100), last - self.steps))
            steps = optimise_pairs(
                gram.values, index, self.diagonal[active], *bounds, epsilon, beta, residual, goal, burst
            )
            self.beta[active] = beta
            self.steps, self.work = self.steps + steps, self.work + steps * (len(active) + _STEP)
            if steps < burst:
                return

    def solution(self, converged: bool) -> Solution:
        """The intercept is LIBSVM's: the mean over free samples, or the middle of the range that the others allow."""
        rising, falling = self.slopes()
        free = (self.beta != 0) & (self.lower < self.beta) & (self.beta < self.upper)
        levels = rising[free] if free.any() else np.array([rising.max(), falling.min()])
        intercept = float(levels[~np.isinf(levels)].mean())  # with one class, the range has one end
        values = self.problem.targets - self.residual + intercept
        return Solution(self.beta.copy(), intercept, values, self.steps, converged)
