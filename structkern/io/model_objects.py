"""Kernels, estimators and splitters as plain data for a model file, and back.

A file names a class by its public name, and can name only those listed here. It holds their parameters and their
fitted attributes, which end in ``_``; whatever else an object has is derived from those when it is first needed.
"""

import inspect
import re
from typing import Any

from sklearn import model_selection

import structkern
from structkern.errors import InputError
from structkern.io.model_checks import check_fitted
from structkern.kernels.base import Kernel
from structkern.kernels.columns import OnColumns
from structkern.kernels.spec import parse_spec, to_spec
from structkern.samples.collection import is_frame

ESTIMATORS = (
    "AutoKernelClassifier",
    "AutoKernelRegressor",
    "FeatureMap",
    "KernelDensityEstimator",
    "KernelRidgeClassifier",
    "KernelRidgeRegressor",
    "KernelSVC",
    "KernelSVR",
    "NadarayaWatsonClassifier",
    "NadarayaWatsonRegressor",
    "NystroemFeatures",
)
SPLITTERS = (
    "GroupKFold",
    "GroupShuffleSplit",
    "KFold",
    "LeaveOneGroupOut",
    "LeaveOneOut",
    "LeavePGroupsOut",
    "LeavePOut",
    "PredefinedSplit",
    "RepeatedKFold",
    "RepeatedStratifiedKFold",
    "ShuffleSplit",
    "StratifiedGroupKFold",
    "StratifiedKFold",
    "StratifiedShuffleSplit",
    "TimeSeriesSplit",
)
_FITTED = re.compile(r"[a-zA-Z]\w*_")


def _class_named(name: str) -> Any:
    if name in ESTIMATORS:
        return getattr(structkern, name)
    return getattr(model_selection, name) if name in SPLITTERS else None


def is_estimator(value: object) -> bool:
    return type(value).__name__ in ESTIMATORS and is_listed(value)


def is_listed(value: object) -> bool:
    """A subclass is not, as it would come back as its parent."""
    return type(value) is _class_named(type(value).__name__)


def attributes_read(kernel: Kernel) -> set[str]:
    """The node and edge attributes that a kernel looks at."""
    own: set[Any] = {getattr(kernel, name, None) for name in ("node_label", "edge_label")}
    return own.union(*map(attributes_read, kernel._children)) - {None}


def columns_read(kernel: Any) -> list[Any]:
    """Names or positions; ``None`` among them stands for the whole table."""
    if isinstance(kernel, OnColumns):
        return kernel._names
    return [name for child in getattr(kernel, "_children", []) for name in columns_read(child)] or [None]


def _fitted(model: Any, kernel: Any) -> dict[str, Any]:
    fitted = {name: value for name, value in vars(model).items() if _FITTED.fullmatch(name)}
    if "basis_" in fitted:
        # It goes last, after the kernel that says which parts of it matter.
        basis, read = fitted.pop("basis_"), columns_read(kernel)
        by_name = is_frame(basis) and all(isinstance(name, str) for name in read)
        fitted["basis_"] = basis[list(dict.fromkeys(read))] if by_name else basis
    return fitted


def _has_learned(kernel: Kernel) -> bool:
    return kernel._learns and (hasattr(kernel, "basis_") or any(map(_has_learned, kernel._children)))


def flatten_kernel(kernel: Kernel) -> dict[str, Any]:
    spec, fitted = to_spec(kernel), _fitted(kernel, kernel)
    if any(map(_has_learned, kernel._children)):  # parts that were fitted one by one, and then combined
        fitted.setdefault("children_", kernel._children)
    return {"spec": spec, "fitted": fitted}


def build_kernel(spec: str, fitted: dict[str, Any]) -> Kernel:
    return _restore(parse_spec(spec), fitted)


def flatten_object(value: Any) -> dict[str, Any]:
    # The repeated splitters keep n_splits in ``cvargs``.
    known = vars(value) | getattr(value, "cvargs", {})
    parameters = {name: known[name] for name in inspect.signature(type(value)).parameters}
    failed = hasattr(value, "__sklearn_is_fitted__") and not value.__sklearn_is_fitted__()
    fitted = {} if failed else _fitted(value, getattr(value, "kernel_", None))  # a failed fit leaves some behind
    return {"name": type(value).__name__, "parameters": parameters, "fitted": fitted}


def build_object(name: str, parameters: dict[str, Any], fitted: dict[str, Any]) -> Any:
    if (kind := _class_named(name)) is None:
        raise InputError(f"it names the class {name!r}, which a model file cannot hold")
    return _restore(kind(**parameters), fitted)


def _restore(model: Any, fitted: dict[str, Any]) -> Any:
    for name, value in fitted.items():
        if not _FITTED.fullmatch(name) or hasattr(type(model), name):
            raise InputError(f"it sets {name!r}, which is not a fitted attribute of {type(model).__name__}")
        setattr(model, name, value)
    if fitted:
        check_fitted(model)
    return model
