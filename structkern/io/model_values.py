"""Python values as JSON and arrays, and back.

What JSON has is written as itself. Anything else is an object whose key ``"$"`` holds a tag from ``_BUILDERS``,
and whose other keys are the arguments of that builder. Tags and argument names are the file format.
"""

import base64
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import scipy.sparse

from structkern.arrays import Array
from structkern.errors import InputError
from structkern.io import model_objects as objects
from structkern.io import model_samples as samples
from structkern.io.model_archive import ARRAY_KINDS
from structkern.kernels.base import Kernel
from structkern.samples.collection import Collection, is_frame, is_molecule, is_networkx, object_array

MAX_DEPTH = 100

_TAG = "$"
_VERBATIM = {type(None), bool, int, str}


def _build_objects(shape: list[int], items: list[Any]) -> Array:
    array = object_array(items).reshape(shape)
    if array.ndim and len(array) > len(items):
        raise InputError(f"it holds an array of shape {array.shape} without its values")
    return array


_BUILDERS: dict[str, Callable[..., Any]] = {
    "float": lambda text: float(text),
    "bytes": lambda text: base64.b64decode(text, validate=True),
    "tuple": lambda items: tuple(items),
    "frozenset": lambda items: frozenset(items),
    "dict": lambda keys, values: dict(zip(keys, values, strict=True)),
    "objects": _build_objects,
    "adjacency": samples.build_adjacency,
    "frame": samples.build_frame,
    "graph": samples.build_graph,
    "molecule": samples.build_molecule,
    "collection": samples.build_collection,
    "kernel": objects.build_kernel,
    "object": objects.build_object,
}


class UnstorableError(InputError):
    """The message completes "Cannot save ..."."""


@dataclass
class Writer:
    arrays: list[Array] = field(default_factory=list)
    #: The graph attributes that the kernels written so far read.
    labels: set[str] = field(default_factory=set)

    def write(self, value: Any, where: str, depth: int = 0) -> Any:
        """The JSON of ``value``, which errors call ``where``."""
        if depth > MAX_DEPTH:
            raise UnstorableError(f"{where[:80]}... is nested more than {MAX_DEPTH} levels deep.")
        if isinstance(value, np.generic) and value.dtype.kind in "biufSU":
            value = value.item()
        if type(value) in _VERBATIM or (isinstance(value, float) and math.isfinite(value)):
            return value
        if isinstance(value, int | str):  # a member of an enumeration, say, which equals its value
            return int(value) if isinstance(value, int) else str.__str__(value)
        if isinstance(value, list | range):
            if set(map(type, value)) <= _VERBATIM and depth < MAX_DEPTH:
                return list(value)
            return [self.write(item, f"{where}[{place}]", depth + 1) for place, item in enumerate(value)]
        if isinstance(value, np.ndarray) and value.dtype.kind in ARRAY_KINDS:
            self.arrays.append(np.asarray(value))
            return {_TAG: "array", "number": len(self.arrays) - 1}
        if isinstance(value, Mapping) and all(type(key) is str and key != _TAG for key in value):
            return {key: self.write(item, f"{where}.{key}", depth + 1) for key, item in value.items()}
        try:
            tag, fields = self._flatten(value)
        except InputError as error:
            raise UnstorableError(f"{where}: {error}") from None
        return {_TAG: tag} | {key: self.write(item, where, depth + 1) for key, item in fields.items()}

    def _flatten(self, value: Any) -> tuple[str, dict[str, Any]]:
        match value:
            case float():
                return "float", {"text": str(value)}
            case bytes() | bytearray():
                return "bytes", {"text": base64.b64encode(value).decode()}
            case tuple():
                return "tuple", {"items": list(value)}
            case frozenset():
                return "frozenset", {"items": sorted(value, key=repr)}
            case Mapping():
                return "dict", {"keys": list(value), "values": list(value.values())}
            case np.ndarray():
                return "objects", {"shape": list(value.shape), "items": value.ravel().tolist()}
            case Collection():
                return "collection", samples.flatten_collection(value, self.labels)
            case Kernel():
                fields = objects.flatten_kernel(value)
                self.labels |= objects.attributes_read(value)
                return "kernel", fields
            case _ if objects.is_listed(value):
                return "object", objects.flatten_object(value)
            case _ if scipy.sparse.issparse(value) and value.shape == value.shape[:1] * 2:
                return "adjacency", samples.flatten_adjacency(value)
            case _ if is_frame(value):
                return "frame", samples.flatten_frame(value)
            case _ if is_networkx(value):
                return "graph", samples.flatten_graph(value, self.labels)
            case _ if is_molecule(value):
                return "molecule", samples.flatten_molecule(value)
        if callable(value):
            name = getattr(value, "__name__", type(value).__name__)
            raise InputError(f"it is a callable ({name}), and a model file holds no code. Use a built-in choice.")
        raise InputError(f"a model file cannot hold a {type(value).__name__}. Use a string, a number or a tuple.")


def read_value(node: Any, arrays: dict[int, Array], depth: int = 0) -> Any:
    """The value that ``Writer.write`` wrote. Each array is used up, so that a small file stays a small model."""
    if depth > MAX_DEPTH + 1:
        raise InputError(f"it is nested more than {MAX_DEPTH} levels deep")
    if isinstance(node, list):
        return [read_value(item, arrays, depth + 1) if isinstance(item, list | dict) else item for item in node]
    if not isinstance(node, dict):
        return node
    fields = {key: read_value(item, arrays, depth + 1) for key, item in node.items() if key != _TAG}
    if _TAG not in node:
        return fields
    return arrays.pop(fields["number"]) if node[_TAG] == "array" else _BUILDERS[node[_TAG]](**fields)
