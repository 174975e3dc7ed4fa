"""Smoothing windows: radial weights that are 0 beyond the bandwidth, and are not positive definite."""

import numpy as np

from structkern.arrays import Floats
from structkern.errors import InputError
from structkern.kernels.vector.radial import Profile, RadialKernel


class Window(RadialKernel):
    def _check_definite(self, user: str) -> None:
        raise InputError(
            f"{type(self).__name__} is a smoothing window and is not positive definite, which {user} needs. "
            "Use Gaussian or Matern here; windows suit Nadaraya-Watson and density estimation."
        )


class Epanechnikov(Window):
    """¾ (1 − t²) for t = distance / bandwidth ≤ 1, else 0. Parameters are as in ``Gaussian``.

    >>> Epanechnikov(2.0)([[0.0]], [[0.0], [1.0], [3.0]])
    array([[0.75  , 0.5625, 0.    ]])
    """

    def _profile(self) -> Profile:
        return _epanechnikov


class Tricube(Window):
    """(1 − t³)³ for t = distance / bandwidth ≤ 1, else 0. Parameters are as in ``Gaussian``.

    >>> Tricube(2.0)([[0.0]], [[0.0], [1.0], [3.0]]).round(2)
    array([[1.  , 0.67, 0.  ]])
    """

    def _profile(self) -> Profile:
        return _tricube


class Uniform(Window):
    """½ for t = distance / bandwidth ≤ 1, else 0. Parameters are as in ``Gaussian``.

    >>> Uniform(2.0)([[0.0]], [[0.0], [2.0], [3.0]])
    array([[0.5, 0.5, 0. ]])
    """

    def _profile(self) -> Profile:
        return _uniform


def _epanechnikov(squared: Floats) -> None:
    squared[:] = 0.75 * (1 - np.minimum(squared, 1))


def _tricube(squared: Floats) -> None:
    inside = np.minimum(squared, 1)
    base = 1 - inside * np.sqrt(inside)
    squared[:] = base * base * base


def _uniform(squared: Floats) -> None:
    squared[:] = 0.5 * (squared <= 1)
