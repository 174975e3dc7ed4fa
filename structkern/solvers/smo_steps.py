"""The compiled loops of sequential minimal optimisation. ``smo_problem`` states the problem.

With the residual r = targets − Kβ, raising β_k lowers the objective at the rate r_k + rise_k, and lowering it
does so at the rate −(r_k + fall_k). The offsets ``rise`` and ``fall`` hold the slope of ε|β_k|, or an infinity
where a bound forbids the move, so no scan has a branch. β is optimal when no pair gains by one rising as the
other falls: when the *gap*, max(r + rise) − min(r + fall), is not positive.
"""

import numpy as np

from structkern.arrays import Array, Floats
from structkern.engine.jit import compiled, inlined

#: Steps go past the minimum along their pair, as in successive over-relaxation. Any factor below 2 descends.
_OVERSHOOT = 1.25
#: A step this close to a bound lands on it, so that rounding leaves no false support vectors.
_REACH = 1 - 1e-10
_LEAST = -(2**63)


@inlined
def _key(value: float, position: int, mask: int) -> int:
    """An integer that sorts as ``value`` does, but with the position in its last bits, ``mask``.

    The compiler vectorises a maximum of integers, and not an argmax of floats.
    """
    bits = int(np.float64(value).view(np.int64))
    return ((bits ^ ~_LEAST if bits < 0 else bits) | mask) - position


@inlined
def _offsets(beta: float, lower: float, upper: float, epsilon: float) -> tuple[float, float]:
    rise = -np.inf if beta >= upper else (epsilon if beta < 0 else -epsilon)
    fall = np.inf if beta <= lower else (-epsilon if beta > 0 else epsilon)
    return rise, fall


@inlined
def _read_row(values: Floats, index: Array, i: int, out: Floats) -> None:
    row = values[index[i]]
    for k in range(len(out)):
        out[k] = row[index[k]]


@compiled
def slopes(lower: Floats, upper: Floats, epsilon: float, beta: Floats, residual: Floats) -> tuple[Floats, Floats]:
    """r + rise and r + fall."""
    rising, falling = np.empty(len(beta)), np.empty(len(beta))
    for k in range(len(beta)):
        rise, fall = _offsets(beta[k], lower[k], upper[k], epsilon)
        rising[k], falling[k] = residual[k] + rise, residual[k] + fall
    return rising, falling


@compiled
def optimise_pairs(
    values: Floats,
    index: Array,
    diagonal: Floats,
    lower: Floats,
    upper: Floats,
    epsilon: float,
    beta: Floats,
    residual: Floats,
    gap: float,
    limit: int,
) -> int:
    """Update ``beta`` and ``residual`` until their gap is ``gap``, or for ``limit`` steps; returns the steps taken.

    The Gram is the rows and columns ``index`` of ``values``. A step raises the steepest β_i, and lowers the β_j
    with which it gains most (Fan, Chen and Lin 2005).
    """
    n, mask = len(beta), 1
    while mask < n:
        mask += mask + 1
    rise, fall, row_i, row_j = np.empty(n), np.empty(n), np.zeros(n), np.zeros(n)
    for k in range(n):
        rise[k], fall[k] = _offsets(beta[k], lower[k], upper[k], epsilon)

    step, steps = 0.0, 0
    while True:
        highest = lowest = _LEAST
        for k in range(n):
            residual[k] = r = residual[k] - step * (row_i[k] - row_j[k])
            highest = max(highest, _key(r + rise[k], k, mask))
            lowest = max(lowest, _key(-(r + fall[k]), k, mask))
        i, j = ~highest & mask, ~lowest & mask
        top = residual[i] + rise[i]
        if steps == limit or not top - (residual[j] + fall[j]) > gap:
            return steps

        _read_row(values, index, i, row_i)
        own, best = diagonal[i], _LEAST
        # Stands in for a curvature that is zero or negative, and sends the step to a bound.
        flat = max(1e-15 * abs(own), 1e-300)
        for k in range(n):
            slope, curvature = top - (residual[k] + fall[k]), own + diagonal[k] - 2 * row_i[k]
            gain = slope * abs(slope) / (curvature if curvature > flat else flat)
            best = max(best, _key(gain, k, mask))
        j = ~best & mask
        _read_row(values, index, j, row_j)

        # |β| has a corner at 0, so a step stops there too.
        ceiling, floor = 0.0 if beta[i] < 0 else upper[i], 0.0 if beta[j] > 0 else lower[j]
        room_i, room_j = ceiling - beta[i], beta[j] - floor
        newton = (top - (residual[j] + fall[j])) / max(own + diagonal[j] - 2 * row_i[j], flat)
        step = min(_OVERSHOOT * newton, room_i, room_j)
        beta[i] = ceiling if step >= _REACH * room_i else beta[i] + step
        beta[j] = floor if step >= _REACH * room_j else beta[j] - step
        for k in (i, j):
            rise[k], fall[k] = _offsets(beta[k], lower[k], upper[k], epsilon)
        steps += 1


@compiled
def add_rows(values: Floats, rows: Array, columns: Array, weights: Floats, total: Floats) -> None:
    """total += weights @ values[rows][:, columns]. Memory delivers four rows at once faster than one by one."""
    last = len(rows) - 1
    for e in range(0, len(rows), 4):
        p, q = values[rows[e]], values[rows[min(e + 1, last)]]
        r, s = values[rows[min(e + 2, last)]], values[rows[min(e + 3, last)]]
        a, b = weights[e], weights[e + 1] if e + 1 <= last else 0.0
        c, d = weights[e + 2] if e + 2 <= last else 0.0, weights[e + 3] if e + 3 <= last else 0.0
        for k in range(len(columns)):
            column = columns[k]
            total[k] += a * p[column] + b * q[column] + c * r[column] + d * s[column]
