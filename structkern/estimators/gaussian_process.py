"""Our kernels inside scikit-learn's Gaussian processes."""

import copy
from typing import Any, Self

import numpy as np
from sklearn.gaussian_process.kernels import Kernel as ProcessKernel

from structkern.arrays import Floats, Samples
from structkern.errors import InputError
from structkern.kernels.base import KERNEL, Kernel
from structkern.kernels.spec import to_spec


class GaussianProcessKernel(ProcessKernel):
    """What ``as_gp_kernel`` builds. It wraps, since one class cannot be both an estimator and such a kernel."""

    def __init__(self, kernel: Kernel) -> None:
        self.kernel = kernel

    def __call__(self, X: Samples, Y: Samples = None, eval_gradient: bool = False) -> Any:
        if eval_gradient and Y is not None:
            raise InputError("The gradient can only be evaluated when Y is None.")
        gram = self.kernel(X, Y)
        return (gram, np.empty((*gram.shape, 0))) if eval_gradient else gram

    def diag(self, X: Samples) -> Floats:
        return self.kernel.diag(X)

    def is_stationary(self) -> bool:
        return False

    @property
    def requires_vector_input(self) -> bool:
        return self.kernel._kind == "vector"

    def __sklearn_clone__(self) -> Self:
        # A Gaussian process clones its kernel and never fits it, so what the kernel has learned must survive.
        return type(self)(copy.deepcopy(self.kernel))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, type(self)):
            return False
        return self.kernel is other.kernel or to_spec(self.kernel) == to_spec(other.kernel)

    def __repr__(self) -> str:
        return f"as_gp_kernel({self.kernel!r})"


def as_gp_kernel(kernel: Kernel) -> GaussianProcessKernel:
    """The kernel in the form that ``GaussianProcessRegressor`` and ``GaussianProcessClassifier`` take.

    Its own parameters stay fixed; multiply it by a ``ConstantKernel`` and add a ``WhiteKernel`` to learn a scale
    and a noise level. A kernel that learns, as tf-idf does, must be fitted first. Pass graphs and token lists in
    a pandas Series or an object array, because scikit-learn looks inside the items of a list.

    >>> from sklearn.gaussian_process import GaussianProcessRegressor
    >>> from structkern import Spectrum
    >>> process = GaussianProcessRegressor(as_gp_kernel(Spectrum(2))).fit(["red", "blue"], [1.0, 3.0])
    >>> process.predict(["reed"]).round(2)
    array([0.82])
    """
    KERNEL.check("as_gp_kernel's kernel", kernel)
    kernel._check_parameters()
    kernel._check_definite("a Gaussian process")
    return GaussianProcessKernel(kernel)
