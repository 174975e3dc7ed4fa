"""From a block of squared distances, or of kernel values, to weights that neither overflow nor all underflow.

An average does not change when its weights are scaled, so each row is scaled as suits it. Every function here
returns the scaled weights and, for each row, the logarithm of the factor that restores their true size.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from structkern.arrays import Floats, Ints
from structkern.errors import SampleError

#: A row whose weights are all below this is weighed again, in logarithms.
FAINT = 1e-100
#: Above this, a kernel's value has all its digits.
_NORMAL = 1e-250
#: A negative kernel value within this share of its row's largest is rounding error.
_NOISE = 1e-12


class Weighing(Protocol):
    """A radial profile, as a smoother uses it."""

    def weigh(self, squared: Floats, squared_radii: Floats) -> tuple[Floats, Floats]:
        """Row i has the squared bandwidth ``squared_radii[i]``. ``squared`` is left as it is."""

    def log_integral(self, dimension: float) -> float:
        """Of the profile over all space, at bandwidth 1."""


def _apply(profile: Callable[[Floats], None], squared: Floats, squared_radii: Floats) -> Floats:
    # Dividing, unlike multiplying by a reciprocal, puts a sample at the bandwidth exactly on a window's edge.
    weights = squared / squared_radii[:, None]
    profile(weights.reshape(-1))
    return weights


@dataclass(frozen=True)
class Compact:
    """A window: a profile of t² that is 0 beyond t = 1."""

    profile: Callable[[Floats], None]
    log_integral: Callable[[float], float]

    @property
    def vanishes_at_edge(self) -> bool:
        return not _apply(self.profile, np.ones((1, 1)), np.ones(1)).any()

    def weigh(self, squared: Floats, squared_radii: Floats) -> tuple[Floats, Floats]:
        return _apply(self.profile, squared, squared_radii), np.zeros(len(squared))


@dataclass(frozen=True)
class Tailed:
    """A profile of t² that is positive everywhere. ``log_tail`` is its logarithm, where it underflows."""

    profile: Callable[[Floats], None]
    log_integral: Callable[[float], float]
    log_tail: Callable[[Floats], Floats]

    def weigh(self, squared: Floats, squared_radii: Floats) -> tuple[Floats, Floats]:
        weights, log_factors = _apply(self.profile, squared, squared_radii), np.zeros(len(squared))
        faint = np.flatnonzero(weights.max(axis=1) < FAINT)
        if len(faint):
            scaled = squared[faint] / squared_radii[faint, None]
            tail = np.where(np.isfinite(scaled), self.log_tail(scaled), -np.inf)
            logs = np.where(weights[faint] > _NORMAL, np.log(weights[faint]), tail)
            log_factors[faint] = largest = logs.max(axis=1)
            weights[faint] = np.exp(logs - np.nan_to_num(largest)[:, None])
        return weights, log_factors


def weigh_values(values: Floats, positions: Ints) -> tuple[Floats, Floats]:
    """For a kernel that is not radial, whose values are the weights. ``positions`` name the rows in errors."""
    least, largest = values.min(axis=1), values.max(axis=1)
    if (negative := least < -_NOISE * largest).any():
        row = negative.argmax()
        raise SampleError(
            positions[row],
            f"has the negative kernel value {least[row]:.3g} against a training sample, but smoothing weights "
            "must be at least 0. Use a kernel that is never negative, such as Gaussian(over=kernel).",
        )
    factors = np.where(largest > 0, largest, 1.0)
    return np.maximum(values, 0, out=values) / factors[:, None], np.log(factors)
