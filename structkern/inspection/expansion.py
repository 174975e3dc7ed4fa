"""One output of a model at one sample, written as bias + Σⱼ cⱼ k(x, bⱼ) over the model's basis."""

from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from structkern.arrays import Floats, Samples
from structkern.engine import tiles
from structkern.errors import InputError
from structkern.estimators.nadaraya_watson import NadarayaWatson


class Expansion(NamedTuple):
    #: The class, or the position of the regression target, that a higher score speaks for.
    target: Any
    score: float
    bias: float
    #: cⱼ is ``scale * coefficients[j]``; only the scale depends on the sample.
    coefficients: Floats
    scale: float
    #: How much each sample of the basis weighs in the score.
    weights: Floats


def expand(model: Any, row: Samples, prediction: Any, target: Any) -> Expansion:
    """``row`` is a collection of one sample."""
    target, output = _output(model, prediction, target)
    similarities = tiles.matrix(model._encode(row), model._basis)[0]
    if isinstance(model, NadarayaWatson):
        return _expand_average(model, row, similarities, target, output)
    coefficients, intercepts = model._expansion()
    if getattr(model, "_pairs", None):
        return _expand_votes(model, row, similarities, target, output)
    column = output if len(intercepts) > 1 else 0
    weights, bias = similarities * coefficients[:, column], float(intercepts[column])
    return Expansion(target, float(weights.sum()) + bias, bias, coefficients[:, column], 1.0, weights)


def _expand_votes(model: Any, row: Samples, similarities: Floats, target: Any, output: int) -> Expansion:
    """The score is votes + s / (3 (|s| + 1)), where s sums the class's machines. The votes go to the bias."""
    signs = np.array([(first == output) - (second == output) for first, second in model._pairs])
    coefficients, intercept = (part @ signs for part in model._expansion())
    scale = 1 / (3 * (abs(float(similarities @ coefficients + intercept)) + 1))
    score, weights = float(model.decision_function(row)[0, output]), scale * similarities * coefficients
    return Expansion(target, score, score - float(weights.sum()), coefficients, scale, weights)


def _expand_average(model: Any, row: Samples, similarities: Floats, target: Any, output: int) -> Expansion:
    """Around the training mean m, which it falls back to: Σ w K y / Σ w K = m + Σ w (y − m) K / Σ w K."""
    targets = model._target_columns()
    averages = model.predict_proba(row)[0] if hasattr(model, "classes_") else np.ravel(model.predict(row))
    choice = np.array([-1.0, 1.0]) if len(getattr(model, "classes_", ())) == 2 else np.arange(len(averages)) == output
    values, mass = targets @ choice, similarities @ model.sample_weight_
    mean = float(values @ model.sample_weight_)
    coefficients, scale = model.sample_weight_ * (values - mean), 1 / float(mass) if mass > 0 else 0.0
    return Expansion(target, float(averages @ choice), mean, coefficients, scale, model._influences(row)[0])


def _output(model: Any, prediction: Any, target: Any) -> tuple[Any, int]:
    if hasattr(model, "classes_"):
        classes, target = model.classes_.tolist(), prediction if target is None else target
        if np.ndim(target) or target not in classes:
            raise InputError(f"target must be one of the classes {classes}; got {target!r}.")
        output = 1 if len(classes) == 2 else classes.index(target)
        return classes[output], output
    if (n := np.size(prediction)) == 1 and target is None:
        return None, 0
    if not isinstance(target, Integral) or not 0 <= int(target) < n:
        raise InputError(f"target must be the position of one of the model's {n} targets, from 0; got {target!r}.")
    return int(target), int(target)
