"""From decision values to probabilities, by temperature scaling, which never changes the predicted class."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import log_softmax, softmax
from sklearn.linear_model import LogisticRegression

from structkern.arrays import Floats, Ints

_COLDEST, _HOTTEST = 1e-3, 1e3
#: Decision values that vary less than this may show nothing but the solver's tolerance.
_NOISE = 0.02


def probabilities(outputs: Floats, temperature: float) -> Floats:
    return softmax(outputs / temperature, axis=1)


def even_odds(decisions: Floats, codes: Ints, weights: Floats) -> float:
    """The decision value at which two classes are equally likely; 0 where the values tell nothing."""
    centre = np.average(decisions, weights=weights)
    spread = np.sqrt(np.average((decisions - centre) ** 2, weights=weights))
    if spread < _NOISE or np.ptp(codes) == 0:
        return 0.0
    line = LogisticRegression(C=10).fit((decisions[:, None] - centre) / spread, codes, weights / weights.mean())
    slope, intercept = line.coef_.item(), line.intercept_.item()
    return float(centre - spread * intercept / slope) if slope > 0.05 else 0.0


def calibrate(outputs: Floats, codes: Ints, weights: Floats) -> tuple[float, float]:
    """The temperature of least log loss for held-out ``outputs``, a column for each class; and that loss.

    As in Platt's method, the labels are doubted a little, so that a few samples all correct do not buy certainty.
    """
    n_classes = outputs.shape[1]
    doubt = 1 / (max(weights.sum(), len(weights)) + n_classes)
    labels = np.full(outputs.shape, doubt)
    labels[np.arange(len(codes)), codes] = 1 - doubt * (n_classes - 1)

    def slope(log_temperature: float) -> float:
        """Of the loss, which is convex in 1 / temperature."""
        return weights @ ((labels - probabilities(outputs, np.exp(log_temperature))) * outputs).sum(axis=1)

    low, high = np.log([_COLDEST, _HOTTEST])
    temperature = _HOTTEST if slope(high) <= 0 else _COLDEST if slope(low) >= 0 else np.exp(brentq(slope, low, high))
    losses = -(labels * log_softmax(outputs / temperature, axis=1)).sum(axis=1)
    return float(temperature), float(np.average(losses, weights=weights))
