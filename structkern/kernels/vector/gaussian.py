"""The Gaussian kernel."""

from structkern.arrays import Floats
from structkern.engine.exponential import exp_negative
from structkern.engine.jit import compiled
from structkern.kernels.vector.radial import Profile, RadialKernel


class Gaussian(RadialKernel):
    """exp(−t²/2), where t = distance / bandwidth.

    A pair costs O(columns). scikit-learn's ``gamma`` is 1 / (2 · bandwidth²).

    Args:
        bandwidth: A number, one number for each column, or ``"median"``: the median distance between
            training samples, learned by ``fit`` into ``bandwidth_``.
        over: Another kernel, whose induced distance √(k(x,x) + k(y,y) − 2k(x,y)) replaces the Euclidean one.

    >>> Gaussian(2.0)([[0.0]], [[0.0], [2.0]]).round(3)
    array([[1.   , 0.607]])
    """

    def _profile(self) -> Profile:
        return gaussian


def gaussian(squared: Floats) -> None:
    _gaussian(squared)


@compiled
def _gaussian(squared: Floats) -> None:
    for i in range(len(squared)):
        squared[i] = exp_negative(-0.5 * squared[i])
