"""The models that a search can pair with a kernel. Each has one parameter, tuned along a geometric ladder."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.base import clone

from structkern.arrays import Array, Floats, Ints, Samples
from structkern.engine import tiles
from structkern.engine.memory import fits_budget
from structkern.estimators.nadaraya_watson import NadarayaWatsonClassifier, NadarayaWatsonRegressor
from structkern.estimators.ridge import KernelRidgeClassifier, KernelRidgeRegressor
from structkern.estimators.svc import KernelSVC
from structkern.estimators.svr import KernelSVR
from structkern.kernels.base import Kernel
from structkern.kernels.vector.gaussian import Gaussian
from structkern.kernels.vector.radial import RadialKernel, median_distance
from structkern.samples.collection import take
from structkern.selection.candidates import rounded

#: Samples enough to tell the scale of the distances.
_GLANCE = 300


@dataclass(frozen=True)
class Targets:
    """Numbers; or, with ``classes``, each sample's place among them."""

    values: Array
    weights: Floats
    classes: Array | None = None

    def take(self, index: Ints) -> Self:
        return replace(self, values=self.values[index], weights=self.weights[index])

    def mean(self, values: Array) -> float:
        return float(np.average(values, weights=self.weights))

    @property
    def has_rare_class(self) -> bool:
        """Whether one of two classes is under a tenth of the data."""
        totals = np.bincount(self.values, self.weights)
        return bool(len(totals) == 2 and totals.min() < 0.1 * totals.sum())

    @property
    def deviation(self) -> float:
        return self.mean((self.values - self.mean(self.values)) ** 2) ** 0.5 or 1.0


class Model(ABC):
    """Step s of its ladder is the value ``unit · ratio ** s``."""

    name: str
    parameter: str
    ratio = 10**0.5
    steps: range
    first_step: int

    def adapt(self, kernel: Kernel) -> Kernel:
        """The kernel that this model uses when it is given ``kernel``."""
        kernel._check_definite(f"the model {self.name!r}")
        return kernel

    def unit(self, kernel: Kernel, X: Samples, targets: Targets) -> float:
        """What frees the ladder from the kernel's scale: by default, the samples' variance in its feature space."""
        encoding, shares = clone(kernel)._encode(X, learn=True), targets.weights / targets.weights.sum()
        size = shares @ encoding.diag
        return max(size - shares @ tiles.matvec(encoding, encoding, shares), 1e-4 * size) or 1.0

    @abstractmethod
    def build(self, kernel: Kernel, value: float, targets: Targets, **sizing: Any) -> Any:
        """The unfitted estimator. ``sizing`` is ``n_landmarks`` and ``random_state``."""


class SupportVectors(Model):
    name, parameter, steps, first_step = "svm", "C", range(-5, 7), 1

    def unit(self, kernel: Kernel, X: Samples, targets: Targets) -> float:
        return (targets.deviation if targets.classes is None else 1) / super().unit(kernel, X, targets)

    def build(self, kernel: Kernel, value: float, targets: Targets, **sizing: Any) -> Any:
        if targets.classes is not None:
            return KernelSVC(kernel, C=value, **sizing)
        scale = targets.deviation
        return KernelSVR(kernel, C=value, epsilon=rounded(0.1 * scale), tol=rounded(1e-3 * scale), **sizing)


class Ridge(Model):
    name, parameter, steps, first_step = "ridge", "alpha", range(-14, 7), -2

    def build(self, kernel: Kernel, value: float, targets: Targets, **sizing: Any) -> Any:
        kind = KernelRidgeRegressor if targets.classes is None else KernelRidgeClassifier
        return kind(kernel, alpha=value, **sizing)


class LocalAverage(Model):
    """Nadaraya-Watson. Where the kernel has a bandwidth for each column, the value multiplies them all."""

    name, parameter, ratio, steps, first_step = "nw", "bandwidth", 2**0.5, range(-24, 7), -4

    def adapt(self, kernel: Kernel) -> Kernel:
        return kernel if isinstance(kernel, RadialKernel) else Gaussian(over=kernel)

    def unit(self, kernel: Any, X: Samples, targets: Targets) -> float:
        distances = clone(kernel)._distances(X, learn=True)
        return median_distance(distances.take(slice(0, None, len(distances) // _GLANCE + 1)))

    def build(self, kernel: Any, value: float, targets: Targets, **sizing: Any) -> Any:
        bandwidth = [rounded(value * width) for width in kernel.bandwidth] if np.ndim(kernel.bandwidth) else value
        kind = NadarayaWatsonRegressor if targets.classes is None else NadarayaWatsonClassifier
        return kind(clone(kernel).set_params(bandwidth=bandwidth))


MODELS = {model.name: model for model in (SupportVectors(), Ridge(), LocalAverage())}


def suitable_models(kernels: Sequence[Kernel], X: Samples, targets: Targets, landmarks: bool) -> list[str]:
    """The first screens the kernels, and the other has to beat it."""
    if targets.classes is None or landmarks:
        return ["ridge"]  # which alone gives deviations, and alone streams its landmark features
    if not fits_budget(len(targets.values)):
        glance = take(X, slice(2))
        if any(clone(kernel)._encode(glance, learn=True).features() is None for kernel in kernels):
            return ["svm"]  # which needs only some rows of the Gram, where ridge needs all of them at each step
    # An SVM solves a problem for each class, and barely ranks the samples of a class that it gives up on.
    return ["ridge", "svm"] if len(targets.classes) > 10 or targets.has_rare_class else ["svm", "ridge"]


def class_outputs(classifier: Any, X: Samples) -> Floats:
    """A column for each of its classes, on the scale of log odds; the largest is the prediction."""
    if not hasattr(classifier, "decision_function"):
        return np.log(classifier.predict_proba(X) + 1e-3)
    values = classifier.decision_function(X)
    return values if values.ndim == 2 else np.outer(values, [-0.5, 0.5])


def held_out(estimator: Any, X: Samples, targets: Targets, train: Ints, test: Ints) -> Floats:
    """Fit on ``train`` and give the predictions, or the class outputs, of ``test``."""
    known = targets.take(train)
    if targets.classes is None:
        return estimator.fit(take(X, train), known.values, sample_weight=known.weights).predict(take(X, test))
    # A rare class can be missing from a training fold, and must then come last.
    present = np.unique(known.values)
    found = np.zeros((len(test), 1))
    if len(present) > 1:
        found = class_outputs(estimator.fit(take(X, train), known.values, sample_weight=known.weights), take(X, test))
    outputs = np.repeat(found.min(axis=1, keepdims=True) - 1, len(targets.classes), axis=1)
    outputs[:, present] = found
    return outputs
