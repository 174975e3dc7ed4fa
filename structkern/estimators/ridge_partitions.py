"""Landmark ridge on Dask collections.

Each step is one task for each partition. Only landmarks, sums and leave-one-out predictions come back, so what
the calling process holds does not grow with the data. The same seed draws the same landmarks as in memory.
"""

import warnings
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils.multiclass import check_classification_targets

from structkern.arrays import Array, Floats, Ints, Samples
from structkern.engine.cluster import as_task, is_partitioned, load_dask, send_once
from structkern.engine.given import Called
from structkern.errors import InputError, SampleError
from structkern.estimators.ridge_base import RidgeEstimator
from structkern.estimators.ridge_targets import Classes, Numbers
from structkern.estimators.sizing import Unencoded, draw
from structkern.estimators.targets import class_targets, sample_weights
from structkern.kernels.base import Kernel
from structkern.parameters import forget_fit
from structkern.samples.collection import take
from structkern.solvers.landmarks import NystroemMap
from structkern.solvers.ridge_landmarks import HeldOut, LandmarkRidge, Moments, accumulate

#: A kernel that learns, as tf-idf does, learns from at most this many samples.
LEARNED_FROM = 20_000


class Part(NamedTuple):
    samples: Samples
    y: Any
    weights: Floats


class Partitions:
    """Samples, targets and weights that are cut alike."""

    def __init__(self, model: RidgeEstimator, X: Samples, y: Any, sample_weight: Any) -> None:
        model._check_parameters()
        forget_fit(model)
        if model.n_landmarks is None or isinstance(model.kernel, str):
            raise InputError(
                "A fit on a Dask collection needs n_landmarks and a kernel that is not precomputed. "
                "For an exact fit, gather the data with .compute()."
            )
        columns = [X, y] if sample_weight is None else [X, y, sample_weight]
        if not all(is_partitioned(column) for column in columns):
            raise InputError("When X is a Dask collection, y and sample_weight must be too, in the same partitions.")
        frames = [c if hasattr(c, "map_partitions") else c.to_dask_dataframe() for c in columns]
        if len(counts := {frame.npartitions for frame in frames}) > 1:
            raise InputError(f"X, y and sample_weight have different numbers of partitions, {counts}. Cut them alike.")
        self.pieces = list(zip(*(frame.to_delayed() for frame in frames), strict=True))

    def tasks(self, function: Callable[..., Any], *each: Sequence[Any]) -> list[Any]:
        """Lazily, ``function(part, *values)`` for each partition and its own values. An empty one gives None."""
        run, shared = load_dask().delayed(_run), send_once(function)
        jobs = enumerate(zip(self.pieces, *each, strict=True))
        return [run(shared, number, pieces, *values) for number, (pieces, *values) in jobs]

    def map(self, function: Callable[..., Any], *each: Sequence[Any]) -> list[Any]:
        return list(load_dask().compute(*self.tasks(function, *each)))

    def class_totals(self) -> tuple[Array, Array]:
        found = [totals for totals in self.map(_class_totals) if totals is not None]
        if not found:
            raise InputError("Cannot fit on 0 samples.")
        labels, totals = map(np.concatenate, zip(*found, strict=True))
        classes, codes = class_targets(labels, len(labels))
        return classes, np.bincount(codes, totals)


def _run(function: Callable[..., Any], number: int, pieces: Sequence[Any], *values: Any) -> Any:
    samples, y, *given = pieces
    try:
        if len(lengths := {len(piece) for piece in pieces}) > 1:
            raise InputError(f"X, y and sample_weight have different lengths, {lengths}. Cut them alike.")
        if len(samples) == 0:
            return None
        weights = np.asarray(given[0], dtype=np.float64) if given else np.ones(len(samples))
        with as_task():
            part = Part(samples, y, sample_weights(weights, len(samples)) if weights.any() else weights)
            return function(part, *values)
    except InputError as error:
        raise InputError(f"In partition {number}: {error}") from None


def _class_totals(part: Part) -> tuple[Array, Array]:
    if part.y.ndim != 1:
        raise InputError("y must be a Series of classes, not a DataFrame.")
    if (missing := np.flatnonzero(part.y.isna())).size:
        raise InputError(f"y is missing at position {missing[0]}. Remove that sample or fill the value in.")
    check_classification_targets(np.asarray(part.y))
    labels, codes = np.unique(np.asarray(part.y), return_inverse=True)
    return labels, np.bincount(codes, part.weights)


def _counts(coding: Numbers | Classes, part: Part) -> tuple[int, int]:
    return len(part.samples), int(np.count_nonzero(coding.columns(part.y, part.weights)[1]))


def _pick(coding: Numbers | Classes, part: Part, start: int, ranks: Ints) -> tuple[Samples, Ints, Floats, Floats]:
    targets, weights = coding.columns(part.y, part.weights)
    rows = np.flatnonzero(weights)[ranks]
    return part.samples.iloc[rows], start + rows, targets[rows], weights[rows]


def _moments(coding: Numbers | Classes, encode: Any, nystroem: NystroemMap, origin: Floats, part: Part) -> Moments:
    return accumulate(nystroem, Unencoded(part.samples, encode), *coding.columns(part.y, part.weights), origin)


def _left_out(
    coding: Numbers | Classes, encode: Any, ridge: LandmarkRidge, alphas: Floats, part: Part, ranks: Ints
) -> HeldOut:
    targets, weights = coding.columns(part.y, part.weights)
    rows = np.flatnonzero(weights)[ranks]
    return ridge.leave_one_out(alphas, Unencoded(part.samples, encode), rows, targets, weights)


def _add(first: Moments | None, second: Moments | None = None) -> Moments | None:
    return first + second if first and second else first or second


def _total(tasks: list[Any]) -> Moments:
    """Added in pairs on the workers, since each is as large as the landmarks' Gram."""
    add = load_dask().delayed(_add)
    while len(tasks) > 1:
        tasks = [add(*tasks[start : start + 2]) for start in range(0, len(tasks), 2)]
    return tasks[0].compute()


def fit_partitions(model: RidgeEstimator, partitions: Partitions, coding: Numbers | Classes) -> None:
    import pandas as pd

    counts = [count or (0, 0) for count in partitions.map(partial(_counts, coding))]
    starts, firsts = np.cumsum([(0, 0), *counts], axis=0).T
    n_weighted = int(firsts[-1])
    if n_weighted == 0:
        raise InputError("Cannot fit on 0 samples, or on samples whose weights are all zero.")

    def shared_out(ranks: Ints) -> list[Ints]:
        """From ranks among all the samples that have weight, to ranks within each partition."""
        runs = np.split(ranks, np.searchsorted(ranks, firsts[1:-1]))
        return [run - first for run, first in zip(runs, firsts[:-1], strict=True)]

    def gather(ranks: Ints) -> list[Any]:
        picked = partitions.map(partial(_pick, coding), starts[:-1].tolist(), shared_out(ranks))
        samples, *arrays = zip(*filter(None, picked), strict=True)
        return [pd.concat(samples), *map(np.concatenate, arrays)]

    landmarks, positions, targets, _ = gather(model._draw_landmarks(n_weighted))
    landmarks = model._start_fit(landmarks)
    examples, places = landmarks, positions
    try:
        if getattr(model.kernel_, "_learns", False):
            if n_weighted > LEARNED_FROM:
                warnings.warn(
                    f"On Dask, the kernel learns its parameters from {LEARNED_FROM:,} of the {n_weighted:,} samples.",
                    stacklevel=3,
                )
            examples, places, _, weights = gather(draw(n_weighted, LEARNED_FROM, 0))
            model._scale_default_kernel(examples, weights)
        model._encode(examples, learn=True)
        encode = model.kernel_._encode if isinstance(model.kernel_, Kernel) else partial(Called, model.kernel_)
        places = positions
        nystroem = NystroemMap.of(encode(landmarks))
    except SampleError as error:
        raise SampleError(places[error.position], error.reason) from None

    def leave_one_out(ridge: LandmarkRidge, alphas: Floats, ranks: Ints) -> HeldOut:
        parts = partitions.map(partial(_left_out, coding, encode, ridge, alphas), shared_out(ranks))
        return HeldOut(*map(np.concatenate, zip(*filter(None, parts), strict=True)))

    origin = targets.mean(axis=0) * model.fit_intercept
    moments = _total(partitions.tasks(partial(_moments, coding, encode, nystroem, origin)))
    model._solve_landmarks(nystroem, moments, origin, leave_one_out, coding)
    model.solver_, model.n_samples_fit_ = "landmarks", int(starts[-1])
    model.basis_, model.basis_index_ = take(landmarks, np.arange(len(positions))), positions
