"""Approximate features for any positive definite kernel."""

from typing import Any, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from structkern.arrays import Floats, Samples
from structkern.engine.memory import check_available
from structkern.estimators.base import KernelEstimator, KernelLike
from structkern.estimators.sizing import RANDOM_STATE, draw, in_blocks
from structkern.parameters import integer
from structkern.samples.collection import as_collection, count
from structkern.solvers.landmarks import NystroemMap, check_landmark_budget


class NystroemFeatures(ClassNamePrefixFeaturesOutMixin, TransformerMixin, KernelEstimator):
    """Dense features whose inner products approximate a kernel, and equal it where either sample is a landmark.

    ``transform`` works through the samples in blocks, at ``n_components`` kernel values for each.

    Args:
        kernel: A kernel, ``"precomputed"``, a function from two collections to their matrix, or ``None``
            for one that suits the data.
        n_components: How many landmarks to draw, and so how many features; at most one for each training sample.
            Landmarks that repeat leave the last features at zero.
        random_state: Draws the landmarks.

    Attributes:
        basis_index_: The positions of the landmarks among the training samples.
        normalization_: The matrix that takes a sample's kernel values against the landmarks to its features.

    >>> from structkern import Spectrum
    >>> features = NystroemFeatures(Spectrum(2), n_components=3).fit_transform(["red", "reed", "blue"])
    >>> round(float(features[0] @ features[1]), 2)
    0.82
    """

    _rules = {"n_components": integer(1), "random_state": RANDOM_STATE}

    def __init__(self, kernel: KernelLike = None, *, n_components: int = 100, random_state: Any = None) -> None:
        self.kernel = kernel
        self.n_components = n_components
        self.random_state = random_state

    def fit(self, X: Samples, y: Any = None) -> Self:
        """Draw the landmarks. Only they are read, unless the kernel learns from all the samples."""
        X = self._start_fit(X)
        index = draw(self.n_samples_fit_, self.n_components, self.random_state)
        check_landmark_budget(len(index))
        samples = in_blocks(self, X, learn=True)
        whitening = NystroemMap.of(samples.take(index)).whitening
        self.normalization_ = np.pad(whitening, [(0, 0), (0, len(index) - whitening.shape[1])])
        self._keep_basis(X, samples, index)
        return self

    def transform(self, X: Samples) -> Floats:
        """The features, of shape (samples, landmarks)."""
        check_is_fitted(self)
        X = as_collection(X)
        check_available(count(X), self._n_features_out)
        return NystroemMap(self._basis, self.normalization_).features(in_blocks(self, X))

    @property
    def _n_features_out(self) -> int:
        return self.normalization_.shape[1]
