"""How ridge and SVM meet a training set of any size: a held Gram, products on demand, or landmarks."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.metrics import get_scorer_names
from sklearn.utils import check_random_state

from structkern.arrays import Floats, Index, Ints, Samples
from structkern.engine import tiles
from structkern.engine.encoding import Encoding
from structkern.engine.memory import check_budget, fits_budget
from structkern.engine.operator import Gram, LazyGram, hold
from structkern.engine.threads import spans
from structkern.errors import SampleError
from structkern.estimators.base import KernelEstimator
from structkern.kernels.base import Kernel
from structkern.kernels.vector.gaussian import Gaussian
from structkern.parameters import CALLABLE, NONE, Rule, instance, integer, one_of
from structkern.samples.collection import as_collection, count, take
from structkern.samples.vectors import pack_vectors
from structkern.solvers.landmarks import check_landmark_budget

_SCORER_NAME = Rule("the name of a scikit-learn scorer", lambda v: isinstance(v, str) and v in get_scorer_names())
SCORING = NONE | _SCORER_NAME | CALLABLE
RANDOM_STATE = NONE | integer(0, 2**32 - 1) | instance(np.random.RandomState, "a RandomState")

_QUERY_BLOCK = 2**14


def draw(n: int, size: int, random_state: Any) -> Ints:
    """``size`` distinct positions below ``n``, or all of them, in order. Memory follows ``size`` alone."""
    generator = np.random.default_rng(check_random_state(random_state).randint(2**31 - 1))
    return np.sort(generator.choice(n, min(size, n), replace=False, shuffle=False))


@dataclass(frozen=True)
class Unencoded:
    """Samples that are encoded only as they are taken."""

    samples: Samples
    encode: Callable[[Samples], Encoding]

    def __len__(self) -> int:
        return count(self.samples)

    def take(self, index: Index) -> Encoding:
        try:
            return self.encode(take(self.samples, index))
        except SampleError as error:
            raise SampleError(np.arange(len(self))[index][error.position], error.reason) from None


def in_blocks(estimator: KernelEstimator, X: Samples, learn: bool = False) -> Any:
    """Stands in for ``estimator._encode(X, learn)`` where only ``len`` and ``take`` are needed.

    All the samples are encoded at once only for a kernel that must learn from them.
    """
    kernel = estimator.kernel_
    if not isinstance(kernel, Kernel) or (learn and kernel._learns) or count(X) == 0:
        return estimator._encode(X, learn)
    return Unencoded(X, lambda block: estimator._encode(block, learn))


class SizedEstimator(KernelEstimator):
    """A fit records its way in ``solver_``: ``"gram"``, ``"matrix_free"`` or ``"landmarks"``."""

    scoring: Any
    solver: str
    n_landmarks: int | None
    random_state: Any
    _rules = {
        "scoring": SCORING,
        "solver": one_of("auto", "gram", "matrix_free"),
        "n_landmarks": NONE | integer(1),
        "random_state": RANDOM_STATE,
    }

    def _scale_default_kernel(self, X: Samples, weights: Floats) -> None:
        """The root mean square distance, unlike the median, counts a weight of two as a sample given twice."""
        if self.kernel is None and isinstance(self.kernel_, Gaussian) and self.kernel_.over is None:
            points = pack_vectors(X)
            deviations = points - np.average(points, axis=0, weights=weights)
            spread = np.sqrt(2 * np.average((deviations**2).sum(axis=1), weights=weights))
            self.kernel_ = Gaussian(float(spread) if np.ptp(points[weights > 0], axis=0).any() else 1.0)

    def _expand(self, X: Samples, coefficients: Floats) -> Floats:
        """The same, encoding a long list of queries one block at a time."""
        X = as_collection(X)
        if count(X) <= _QUERY_BLOCK:
            return super()._expand(X, coefficients)
        queries, blocks = in_blocks(self, X), spans(count(X), _QUERY_BLOCK)
        return np.concatenate([tiles.matvec(queries.take(rows), self._basis, coefficients) for rows in blocks])

    def _choose_solver(self, n: int) -> None:
        """For an exact fit that would allocate the Gram of ``n`` samples; refuses ``"gram"`` if that cannot fit."""
        if self.solver == "gram":
            check_budget(n)
        self.solver_ = "gram" if self.solver != "matrix_free" and fits_budget(n) else "matrix_free"

    def _gram(self, encoding: Encoding) -> Gram:
        """The operator for an exact solver that reads it in place, so that a precomputed Gram costs nothing."""
        self._choose_solver(0 if isinstance(self.kernel_, str) else len(encoding))
        return hold(encoding) if self.solver_ == "gram" else LazyGram(encoding)

    def _choose_landmarks(self, weights: Floats) -> Ints:
        """The positions of the landmarks, drawn evenly from the samples that have weight."""
        candidates = np.flatnonzero(weights)
        return candidates[self._draw_landmarks(len(candidates))]

    def _draw_landmarks(self, n: int) -> Ints:
        assert self.n_landmarks is not None
        check_landmark_budget(min(self.n_landmarks, n))
        self.solver_ = "landmarks"
        return draw(n, self.n_landmarks, self.random_state)
