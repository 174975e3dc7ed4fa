"""What ``evaluate`` and ``train`` share: from a file and the options to a task, its targets and an estimator."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from structkern.arrays import Array
from structkern.cli.console import note
from structkern.cli.files import read_for_kernel
from structkern.engine.memory import fits_budget, readable_size
from structkern.errors import InputError
from structkern.io.dataset import Reading
from structkern.kernels.base import Kernel
from structkern.kernels.spec import parse_spec
from structkern.selection.auto import AutoKernelClassifier, AutoKernelRegressor
from structkern.selection.auto_base import AutoKernel

#: Whole numbers are classes if there are at most this many, and they repeat.
_MOST_CLASSES = 20


@dataclass(frozen=True)
class Training:
    reading: Reading
    kernel: Kernel | None
    task: str
    y: Array

    def estimator(self, model: str, class_weight: str | None, **options: Any) -> AutoKernel:
        """``options`` are ``n_landmarks`` and other parameters of the automatic estimators."""
        if model == "auto" and self.kernel is not None and not _is_definite(self.kernel):
            model = "nw"
        if model != "nw" and not options["n_landmarks"] and not fits_budget(len(self.y)):
            note(
                f"The Gram of all the samples, {readable_size(8 * len(self.y) ** 2)}, is over the memory budget: "
                "tuning takes a subsample, and a fit whose Gram cannot be held is matrix-free, and still exact."
            )
        options |= {"kernel": self.kernel, "model": str(model)}
        if self.task == "classification":
            return AutoKernelClassifier(class_weight=class_weight and str(class_weight), **options)
        if class_weight:
            raise InputError("--class-weight is for classes, but the task is regression. See --task.")
        return AutoKernelRegressor(**options)


def read_training(
    path: Path,
    x: list[str] | None,
    y: str | None,
    kind: str | None,
    encoding: str | None,
    group: str | None,
    spec: str | None,
    task: str | None,
) -> Training:
    kernel = None if spec is None else parse_spec(spec)
    reading = read_for_kernel(kernel, path, x, y, kind, encoding, group=group)
    task = str(task or _task_of(column_of(path, reading)))
    targets = targets_for(task, path, reading)
    if task == "regression":
        note(f"Task: regression, on targets from {targets.min():g} to {targets.max():g}.")
        return Training(reading, kernel, task, targets)
    classes, counts = np.unique(targets, return_counts=True)
    if len(classes) > _MOST_CLASSES and np.median(counts) == 1 and 2 * len(classes) > len(targets):
        raise InputError(
            f"{path}: the target {reading.layout.y!r} has {len(classes):,} classes in {len(targets):,} samples, too "
            "few of each to learn from. Name another column with --y, or give --task regression if it holds numbers."
        )
    listed = ", ".join(f"{label!r} ({n:,})" for label, n in zip(classes[:10].tolist(), counts, strict=False))
    note(f"Task: classification, of {listed}{f' and {len(classes) - 10} more' * (len(classes) > 10)}.")
    return Training(reading, kernel, task, targets)


def column_of(path: Path, reading: Reading) -> Array:
    if reading.dataset.y is None:
        raise InputError(f"{path}: no column of targets was found. Add one, or name it with --y.")
    return reading.dataset.y


def _task_of(y: Array) -> str:
    distinct = len(np.unique(y))
    few = y.dtype.kind == "i" and distinct <= min(_MOST_CLASSES, len(y) / 3)
    return "classification" if y.dtype == object or distinct <= 2 or few else "regression"


def targets_for(task: str, path: Path, reading: Reading) -> Array:
    y = column_of(path, reading)
    if task == "classification":
        return as_labels(y) if y.dtype.kind == "f" else y
    try:
        return y.astype(np.float64)
    except ValueError as error:
        raise InputError(
            f"{path}: regression needs numbers in {reading.layout.y!r} ({error}). Mend it, or see --y and --task."
        ) from None


def as_labels(y: Array) -> Array:
    """Classes as text, in which 1 and 1.0 are the same."""
    return np.array([str(label).removesuffix(".0" * isinstance(label, float)) for label in y.tolist()], dtype=object)


def _is_definite(kernel: Kernel) -> bool:
    try:
        kernel._check_definite("")
    except InputError:
        return False
    return True
