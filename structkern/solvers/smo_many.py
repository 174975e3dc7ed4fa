"""Several problems on one Gram: the machines of a model with many classes, and their folds."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from structkern.arrays import Floats, Ints
from structkern.engine.operator import Gram, HeldGram
from structkern.engine.progress import track
from structkern.engine.threads import run_tasks
from structkern.solvers.smo import svm_path
from structkern.solvers.smo_problem import Problem


class Job(NamedTuple):
    #: Makes the problem only when its turn comes: one against one has a great many.
    pose: Callable[[], Problem]
    #: The samples to train on, of which any may repeat, and those whose values are wanted.
    train: Ints
    test: Ints


class Outcome(NamedTuple):
    """The support and its coefficients are those of the last C; the lists have an item for each C."""

    support: Ints
    coefficients: Floats
    intercept: float
    steps: int
    test_values: list[Floats]
    converged: list[bool]


Path: TypeAlias = Sequence[float] | Floats


def solve_jobs(gram: Gram, jobs: Sequence[Job], Cs: Path, tol: float, max_iter: int | None) -> list[Outcome]:
    """Jobs share a held Gram between threads. Otherwise each in turn has the whole budget and all the threads."""

    def solve(job: Job) -> Outcome:
        problem = job.pose().weighted(np.bincount(job.train, minlength=len(gram)))
        used = np.union1d(problem.trainable, job.test)
        part, test = gram if len(used) == len(gram) else gram.take(used), np.searchsorted(used, job.test)
        values, converged = [], []
        for solution in svm_path(part, problem.take(used), Cs, tol, max_iter):
            values.append(solution.values[test])
            converged.append(solution.converged)
        support = np.flatnonzero(solution.coefficients)
        last = used[support], solution.coefficients[support], solution.intercept, solution.steps
        return Outcome(*last, values, converged)

    if isinstance(gram, HeldGram):
        return run_tasks(solve, jobs, label="Support vector machines")
    outcomes = []
    with track("Support vector machines", len(jobs)) as advance:
        for job in jobs:
            outcomes.append(solve(job))
            advance()
    return outcomes
