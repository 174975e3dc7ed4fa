"""Gaussian weights, as powers of 2: from a block of distances or, in few dimensions, straight from the points."""

import math
from dataclasses import dataclass

import numpy as np

from structkern.arrays import Floats, Ints
from structkern.caching import cached_property
from structkern.engine import lanes
from structkern.engine.distances import Euclidean
from structkern.engine.jit import compiled, inlined
from structkern.engine.threads import run_tasks, spans
from structkern.samples.vectors import check_same_width

#: exp(−t²/2) = 2^(−_RATE · t²).
_RATE = 0.5 / math.log(2)
#: Adding this rounds to an integer, and leaves its biased exponent in the low bits.
_ROUND = 1.5 * 2.0**52 + 1023
_C = tuple(math.log(2) ** k / math.factorial(k) for k in range(13))
#: The training samples that stay in the first-level cache while a batch of queries passes over them.
_CHUNK = 512


@inlined
def _exp2(x: float) -> float:
    """2ˣ for x ≤ 0. Unlike a kernel's value, a weight may drop to 0 at 2⁻¹⁰²³, which saves slow subnormals."""
    x = x if x > -1023.0 else -1023.0
    shifted = x + _ROUND
    r = x - (shifted - _ROUND)
    square = r * r
    fourth = square * square
    low = _C[0] + r * _C[1] + square * (_C[2] + r * _C[3])
    middle = _C[4] + r * _C[5] + square * (_C[6] + r * _C[7])
    high = _C[8] + r * _C[9] + square * (_C[10] + r * _C[11]) + fourth * _C[12]
    power = np.int64(np.float64(shifted).view(np.int64) << 52).view(np.float64)
    return (low + fourth * (middle + fourth * high)) * power


@compiled
def _weigh(squared: Floats, nearest: Floats, rates: Floats, out: Floats) -> None:
    for i in range(len(squared)):
        row, weights, least, rate = squared[i], out[i], nearest[i], rates[i]
        for j in range(len(row)):
            weights[j] = _exp2((least - row[j]) * rate)


class GaussianWeighing:
    """Weights relative to the nearest sample's, so that one of them is 1."""

    def weigh(self, squared: Floats, squared_radii: Floats) -> tuple[Floats, Floats]:
        nearest, weights = squared.min(axis=1), np.empty_like(squared)
        _weigh(squared, nearest, _RATE / squared_radii, weights)
        return weights, -0.5 * nearest / squared_radii

    def log_integral(self, dimension: float) -> float:
        return dimension / 2 * math.log(math.tau)


@compiled
def _sweep(queries: Floats, left_out: Ints, points: Floats, scales: Floats, summands: Floats, out: Floats) -> None:
    """``points`` and ``summands`` have the axes (chunk, column, sample); the points have 3k columns."""
    weights = np.empty(_CHUNK)
    totals = np.zeros((len(queries), summands.shape[1], lanes.WIDTH))
    for chunk in range(len(points)):
        for i in range(len(queries)):
            for c in range(0, len(scales), 3):
                xs, ys, zs = points[chunk, c], points[chunk, c + 1], points[chunk, c + 2]
                x, y, z = queries[i, c], queries[i, c + 1], queries[i, c + 2]
                u, v, w = scales[c], scales[c + 1], scales[c + 2]
                for j in range(_CHUNK):
                    squared = ((x - xs[j]) * u) ** 2 + ((y - ys[j]) * v) ** 2 + ((z - zs[j]) * w) ** 2
                    weights[j] = weights[j] - squared if c else -squared
            for j in range(_CHUNK):
                weights[j] = _exp2(weights[j])
            if left_out[i] // _CHUNK == chunk:
                weights[left_out[i] % _CHUNK] = 0.0
            for t in range(summands.shape[1]):
                terms, even, odd = summands[chunk, t], lanes.load(totals[i, t], 0), lanes.splat(0.0)
                for j in range(0, _CHUNK, 2 * lanes.WIDTH):
                    k = j + lanes.WIDTH
                    even = lanes.multiply_add(lanes.load(weights, j), lanes.load(terms, j), even)
                    odd = lanes.multiply_add(lanes.load(weights, k), lanes.load(terms, k), odd)
                lanes.store(totals[i, t], 0, lanes.add(even, odd))
    for i in range(len(queries)):
        for t in range(summands.shape[1]):
            out[i, t] = totals[i, t].sum()


def _in_chunks(rows: Floats) -> Floats:
    padded = np.pad(rows, ((0, -len(rows) % _CHUNK), (0, 0)))
    return np.ascontiguousarray(padded.reshape(-1, _CHUNK, rows.shape[1]).swapaxes(1, 2))


def _in_threes(columns: Floats) -> Floats:
    out = np.zeros((*columns.shape[:-1], -(columns.shape[-1] // -3) * 3))
    out[..., : columns.shape[-1]] = columns
    return out


@dataclass(frozen=True, eq=False)
class GaussianSweep:
    """Σ exp(−t²/2) · summands, with no block of distances or weights in between. Far sums underflow."""

    training: Euclidean
    summands: Floats

    @cached_property
    def _chunks(self) -> tuple[Floats, Floats]:
        return _in_chunks(_in_threes(self.training.points)), _in_chunks(self.summands)

    def sums(self, queries: Euclidean, radius: float, left_out: Ints | None) -> Floats:
        check_same_width(queries.points, self.training.points)
        (points, summands), own = self._chunks, _in_threes(queries.points)
        scales = _in_threes(self.training.scales * (math.sqrt(_RATE) / radius))
        out = np.empty((len(queries), self.summands.shape[1]))
        skipped = np.full(len(queries), -1) if left_out is None else left_out

        def sweep(rows: slice) -> None:
            _sweep(own[rows], skipped[rows], points, scales, summands, out[rows])

        batches = spans(len(queries), max(1, min(128, 2**23 // len(self.training))))
        run_tasks(sweep, batches, cost=2 * len(queries) * len(self.training), label="Rows")
        return out
