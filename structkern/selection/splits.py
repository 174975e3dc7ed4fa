"""Dividing samples: into folds, into a subsample, and molecules by their scaffold."""

import warnings
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold, KFold, StratifiedGroupKFold, StratifiedKFold, check_cv

from structkern.arrays import Array, Ints, Samples
from structkern.errors import InputError, SampleError
from structkern.extras import require
from structkern.samples.collection import as_list
from structkern.samples.molecules import parse_smiles

#: The positions to train on, and those to score.
Split: TypeAlias = tuple[Ints, Ints]

#: A subsample keeps at least this many samples of a class that has them.
_LEAST_PER_CLASS = 10


def group_codes(groups: Any, n: int) -> Ints | None:
    """Groups as numbers from 0. A sample whose group is missing is in a group of its own."""
    if groups is None:
        return None
    codes, known = pd.factorize(pd.Series(list(groups), dtype=object))
    if len(codes) != n:
        raise InputError(f"X and groups have inconsistent numbers of samples: {n} and {len(codes)}.")
    return np.where(codes < 0, len(known) + np.cumsum(codes < 0) - 1, codes)


def shuffled_folds(n_folds: int, y: Array, groups: Ints | None, stratify: bool, seed: int) -> list[Split]:
    """Each sample is scored once. There must be at least ``n_folds`` samples, or groups."""
    stratify = stratify and np.unique(y, return_counts=True)[1].max() >= n_folds
    kinds = (KFold, StratifiedKFold) if groups is None else (GroupKFold, StratifiedGroupKFold)
    splitter = kinds[int(stratify)](n_folds, shuffle=True, random_state=seed)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class|The number of unique classes")
        folds = list(splitter.split(y, y, groups))
    if stratify and not all(len(scored) for _, scored in folds):
        return shuffled_folds(n_folds, y, groups, False, seed)
    return folds


def tuning_splits(cv: Any, y: Array, groups: Any, stratify: bool, seed: int) -> list[Split]:
    """The splits that ``cv`` stands for. A count gives way to the data: few samples or groups get few folds."""
    if len(y) < 2:
        raise InputError("Cannot choose a model from 1 sample; give at least 2.")
    cv = 5 if cv is None else cv
    if not isinstance(cv, Integral):
        positions = np.arange(len(y))
        return [(positions[train], positions[test]) for train, test in check_cv(cv).split(positions, y, groups)]
    codes = group_codes(groups, len(y))
    if codes is None or not codes.any():
        return shuffled_folds(min(int(cv), len(y)), y, None, stratify, seed)
    return shuffled_folds(min(int(cv), codes.max() + 1), y, codes, stratify, seed)


def subsample(strata: Ints, size: int, seed: int) -> Ints:
    """About ``size`` sorted positions, with each stratum in proportion and none left out."""
    counts = np.bincount(strata)
    quotas = np.maximum(counts * size // len(strata), min(_LEAST_PER_CLASS, size // len(counts) + 1))
    order = np.random.default_rng(seed).permutation(len(strata))
    order = order[np.argsort(strata[order], kind="stable")]
    rank = np.arange(len(strata)) - (np.cumsum(counts) - counts)[strata[order]]
    return np.sort(order[rank < quotas[strata[order]]])


def restricted(splits: list[Split], kept: Ints) -> list[Split]:
    """The splits among the sorted positions ``kept``, renumbered. One that has lost a whole side is dropped."""
    sides = [(np.flatnonzero(np.isin(kept, train)), np.flatnonzero(np.isin(kept, test))) for train, test in splits]
    return [(train, test) for train, test in sides if len(train) and len(test)]


def scaffolds(molecules: Samples) -> list[str]:
    """Each molecule's Bemis-Murcko scaffold: its rings and what links them. Those without a ring share ""."""
    murcko = require("rdkit.Chem.Scaffolds.MurckoScaffold", extra="chem", purpose="A scaffold split")
    found = []
    for position, sample in enumerate(as_list(molecules)):
        try:
            molecule = parse_smiles(sample) if isinstance(sample, str) else sample
        except InputError as error:
            raise SampleError(position, str(error)) from None
        found.append(murcko.MurckoScaffoldSmiles(mol=molecule))
    return found
