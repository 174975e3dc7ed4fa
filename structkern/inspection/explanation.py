"""Why a model predicts what it does for one sample."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from sklearn.utils.validation import check_is_fitted

from structkern.arrays import Floats, Samples
from structkern.engine.encoding import Encoding
from structkern.errors import InputError
from structkern.estimators.nadaraya_watson import NadarayaWatson
from structkern.estimators.terms import terms_of
from structkern.inspection.attribution import Attribution, attribution_of
from structkern.inspection.expansion import Expansion, expand
from structkern.inspection.views import Shares, View, views_of, with_contributions
from structkern.kernels.base import Kernel
from structkern.parameters import integer
from structkern.samples.collection import is_frame, take

#: By the encoding of a model's basis, so that an entry goes when its model does, or is fitted again.
_attributions: WeakKeyDictionary[Encoding, list[Attribution]] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Explanation:
    """What ``explain`` finds. A notebook shows it as ``to_html`` does.

    Attributes:
        prediction: What the model predicts.
        target: The class that a higher ``score`` speaks for, or the position of a regression target.
        score: The decision value of ``target``; for a regressor, the prediction.
        bias: The intercept; for Nadaraya-Watson, the training mean; for a one-against-one SVM, also the votes.
        contributions: One number for each of ``units``, which with ``bias`` sum to ``score``; ``None`` where no
            such split exists.
        units: The characters, tokens, nodes or numeric columns of the sample; for a table, column after column.
        features: Pairs (name, contribution) for the strongest substrings or substructures, strongest first.
        neighbors: Pairs (position in the training set, weight) for the samples that weigh most, heaviest first.
            The weight is what the sample adds to ``score``; for Nadaraya-Watson, its share in the average.
    """

    prediction: Any
    target: Any
    score: float
    bias: float
    contributions: Floats | None
    units: list[Any] | None
    features: list[tuple[str, float]]
    neighbors: list[tuple[int, float]]
    _views: list[View] = field(repr=False)
    _neighbor_views: list[list[View]] = field(repr=False)
    #: The model's classes, if it has any; and the neighbours' own targets, if it averages them.
    _classes: list[Any] = field(repr=False)
    _neighbor_targets: list[Any] | None = field(repr=False)

    def to_html(self) -> str:
        """A whole page, which needs no other file and no network."""
        from structkern.inspection.explanation_page import render_explanations

        return render_explanations([("", self)], title="Explanation")

    def _repr_html_(self) -> str:
        from structkern.inspection.page import framed

        return framed(self.to_html())


def explain(model: Any, sample: Any, target: Any = None, *, top: int = 20) -> Explanation:
    """Split a prediction among the parts of the sample, its features, and the training samples.

    Contributions exist for kernels with features (those that ``FeatureMap`` takes, but under any ``match``) and for
    their sums. A feature's share goes evenly to the characters, tokens or nodes that it covers.

    Args:
        model: A fitted ridge, SVM, Nadaraya-Watson or automatic estimator.
        sample: One sample. A row of a table is a Series, a dict, or a DataFrame of one row.
        target: The class to explain, by default the predicted one; with two classes the score is always the usual
            signed one, positive for ``classes_[1]``. For a regressor of several targets, the position of one.
        top: How many features and neighbours to list, at most.

    >>> from structkern import KernelRidgeClassifier, Spectrum
    >>> model = KernelRidgeClassifier(Spectrum(1, analyzer="word")).fit(["good film", "bad film"], ["+", "-"])
    >>> found = explain(model, "bad plot")
    >>> found.prediction, found.units, found.contributions.round(2)
    ('-', ['bad', 'plot'], array([0.33, 0.  ]))
    """
    integer(0).check("top", top)
    inner = _explainable(model)
    row = _one_row(sample, is_frame(inner.basis_))
    prediction = np.asarray(model.predict(row)).tolist()[0]
    expansion = expand(inner, row, prediction, target)
    if hasattr(model, "decision_function") and isinstance(inner, NadarayaWatson):
        # An automatic classifier has decision values of its own for an average: the logarithms of its shares.
        values = np.ravel(model.decision_function(row))
        place = model.classes_.tolist().index(expansion.target) if len(values) > 1 else 0
        expansion = expansion._replace(score=float(values[place]), bias=0.0)
    views, parts = views_of(inner.kernel_, row), _shares(inner, row, expansion)
    contributions = units = None
    if isinstance(inner.kernel_, Kernel) and parts and all(term.has_features for term in terms_of(inner.kernel_)):
        for place, view in enumerate(views):
            if own := [
                part for part in parts if (part.term.columns, part.term.kernel._kind) == (view.columns, view.kind)
            ]:
                views[place] = with_contributions(view, own)
        contributions = np.concatenate([view.values for view in views if view.values is not None])
        units = [unit for view in views for unit in view.units]
    nearest = _strongest(expansion.weights, top)
    return Explanation(
        prediction,
        expansion.target,
        expansion.score,
        expansion.bias,
        contributions,
        units,
        _strongest_features(parts, top),
        [(int(inner.basis_index_[j]), float(expansion.weights[j])) for j in nearest],
        views,
        [[] if inner.basis_ is None else views_of(inner.kernel_, take(inner.basis_, slice(j, j + 1))) for j in nearest],
        np.asarray(getattr(inner, "classes_", [])).tolist(),
        _known_targets(inner, nearest, expansion.target),
    )


def _explainable(model: Any) -> Any:
    inner = getattr(model, "best_estimator_", model)
    if hasattr(model, "fit"):
        check_is_fitted(model)
    if not (isinstance(inner, NadarayaWatson) or hasattr(inner, "_expansion")):
        raise InputError(
            f"Cannot explain a {type(inner).__name__}: explain(model, sample) takes one of structkern's ridge, SVM, "
            "Nadaraya-Watson or automatic estimators."
        )
    return inner


def _one_row(sample: Any, of_table: bool) -> Samples:
    import pandas as pd

    if of_table and isinstance(sample, pd.Series | Mapping):
        return pd.DataFrame([dict(sample)], dtype=object)
    if is_frame(sample) and len(sample) != 1:
        raise InputError(f"explain takes one sample, but this DataFrame has {len(sample)} rows. Pass frame.iloc[i].")
    return sample if is_frame(sample) else [sample]


def _shares(model: Any, row: Samples, expansion: Expansion) -> list[Shares]:
    """For the terms that have features."""
    if not isinstance(model.kernel_, Kernel):
        return []
    if model._basis not in _attributions:
        terms = [term for term in terms_of(model.kernel_) if term.has_features]
        _attributions[model._basis] = [attribution_of(term, model.basis_) for term in terms]
    parts = []
    for attribution in _attributions[model._basis]:
        term, query = attribution.term, attribution.term.features(row)
        values = expansion.scale * attribution.shares(query, expansion.coefficients)
        parts.append(Shares(term, query.ids, values, list(term.sites(row, 0))))
    return parts


def _strongest(values: Floats, top: int) -> list[int]:
    return [place for place in np.argsort(-np.abs(values), kind="stable")[:top].tolist() if values[place] != 0]


def _strongest_features(parts: list[Shares], top: int) -> list[tuple[str, float]]:
    """A substring that several terms count is one feature."""
    totals: dict[str, Any] = Counter()
    several_columns = len({part.term.columns for part in parts}) > 1
    for term, ids, values, sites in parts:
        prefix = f"{term.columns}: " if several_columns and term.kernel._kind != "vector" else ""
        names = {site.id: site.name for site in sites}
        for id_, value in zip(ids.tolist(), values.tolist(), strict=True):
            totals[prefix + names[id_]] += value
    pairs = list(totals.items())
    return [pairs[place] for place in _strongest(np.array(list(totals.values())), top)]


def _known_targets(model: Any, places: list[int], target: Any) -> list[Any] | None:
    if not isinstance(model, NadarayaWatson):
        return None
    if hasattr(model, "classes_"):
        return model.classes_[model.targets_[places]].tolist()
    return model._target_columns()[places, target or 0].tolist()
