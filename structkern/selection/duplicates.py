"""Finding samples that are the same, since one that is both trained on and scored flatters a model."""

import numpy as np
import pandas as pd

from structkern.arrays import Array, Ids, Samples
from structkern.engine.hashing import chain_ids
from structkern.kernels.graph.weisfeiler_lehman import WeisfeilerLehman
from structkern.samples.collection import as_list
from structkern.samples.kinds import kind_of

#: Graphs that this many rounds of colour refinement cannot tell apart count as the same.
_ROUNDS = 6


def fingerprints(X: Samples, y: Array) -> Ids:
    """A number for each sample that depends on its content alone: not on how its atoms or nodes are ordered.

    Rows of a table can agree by chance, so there the target must agree too.
    """
    kind = kind_of(X)
    if kind in ("graph", "molecule"):
        return _of_graphs(X)
    if kind in ("vector", "table"):
        return chain_ids(_of_rows(pd.DataFrame(X)), _of_rows(pd.Series(y)))
    return _of_rows(pd.Series(list(map(repr, as_list(X))), dtype=object))


def _of_rows(table: pd.DataFrame | pd.Series) -> Ids:
    return pd.util.hash_pandas_object(table, index=False).to_numpy()


def _of_graphs(X: Samples) -> Ids:
    packed = getattr(X, "graphs", None)
    attributes = {"label"} if packed is None else set(packed.node_columns)
    node_label = "label" if "label" in attributes else min(attributes, default=None)
    colours = WeisfeilerLehman(_ROUNDS, node_label=node_label)._features(X, learn=False)
    terms = chain_ids(0, colours.ids + colours.values.astype(np.uint64))
    return np.diff(np.append(np.uint64(0), np.cumsum(terms))[colours.offsets])
