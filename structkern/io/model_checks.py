"""Whether the fitted attributes that a file gave to a model agree with one another.

A checksum tells damage, but anyone can recompute it. Compiled code checks no index, so every array that reaches it
must have the type and the length that it takes for granted.
"""

from typing import Any

import numpy as np
import scipy.sparse

from structkern.errors import InputError
from structkern.estimators.base import KernelEstimator
from structkern.kernels.base import Kernel
from structkern.samples.collection import count

#: Each array's types, and its possible shapes. A letter is one size throughout a model: n counts the basis.
_ARRAYS = {
    "basis_index_": (np.int64, ["n"]),
    "dual_coef_": (np.float64, ["n", "nt", "tn"]),
    "intercept_": (np.float64, ["", "t"]),
    "sample_weight_": (np.float64, ["n"]),
    "targets_": (np.float64 | np.int64, ["n", "nt"]),
    "normalization_": (np.float64, ["nn"]),
    "idf_ids_": (np.uint64, ["f"]),
    "idf_": (np.float64, ["g"]),
    "posterior_.weights": (np.float64, ["n"]),
    "posterior_.gram": (np.float64, ["nn"]),
    "posterior_.whitening": (np.float64, ["nr"]),
    "posterior_.mean": (np.float64, ["r"]),
    "posterior_.covariance": (np.float64, ["rr"]),
}


def _require(holds: Any, model: Any, attribute: str) -> None:
    if not holds:
        raise InputError(f"{type(model).__name__}'s {attribute} does not agree with the rest of the model")


def check_fitted(model: Any) -> None:
    model._check_parameters()
    fitted = vars(model) | {f"posterior_.{key}": value for key, value in vars(model).get("posterior_", {}).items()}
    sizes: dict[str, int] = {}
    for name, (kinds, shapes) in _ARRAYS.items():
        if name in fitted:
            _require(_has_form(fitted[name], kinds, shapes, sizes), model, name)
    _require(sizes.get("g", 0) == sizes.get("f", -1) + 1, model, "idf_")
    for ids in fitted.get("feature_ids_", []):
        _require(_has_form(ids, np.uint64, ["f"], {}), model, "feature_ids_")
    _require(not scipy.sparse.issparse(fitted.get("basis_")), model, "basis_")
    if "children_" in fitted:
        _require(list(map(type, model.children_)) == list(map(type, model._children)), model, "children_")
    if "classes_" in fitted:
        _check_classes(model, sizes.get("t", 1))
    if isinstance(model, KernelEstimator):
        _check_basis(model)


def _has_form(value: Any, kinds: Any, shapes: list[str], sizes: dict[str, int]) -> bool:
    """Records the sizes of the first shape that fits."""
    array = np.float64(value) if isinstance(value, float) else value
    if not isinstance(array, np.ndarray | np.float64) or not issubclass(array.dtype.type, kinds):
        return False
    for letters in shapes:
        found = dict(zip(letters, array.shape, strict=False)) | sizes
        if len(letters) == array.ndim and tuple(found[letter] for letter in letters) == array.shape:
            sizes.update(found)
            return bool(np.isfinite(array).all())
    return False


def _check_classes(model: Any, outputs: int) -> None:
    _require(isinstance(model.classes_, np.ndarray) and model.classes_.ndim == 1, model, "classes_")
    k = len(model.classes_)
    if hasattr(model, "dual_coef_"):
        in_pairs = k == 2 or getattr(model, "multiclass", None) == "ovo"
        _require(outputs == (k * (k - 1) // 2 if in_pairs else k), model, "classes_")


def _check_basis(model: Any) -> None:
    index, precomputed = model.basis_index_, not isinstance(model.kernel_, Kernel)
    _require(not precomputed or model.kernel_ == "precomputed", model, "kernel_")
    _require(((index >= 0) & (index < model.n_samples_fit_)).all(), model, "basis_index_")
    _require(model.basis_ is None if precomputed else count(model.basis_) == len(index), model, "basis_")
