"""Imports of optional dependencies."""

from importlib import import_module
from typing import Any


def require(module: str, *, extra: str, purpose: str) -> Any:
    """Import ``module``, or say which extra provides it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise ImportError(
            f"{purpose} needs {module.partition('.')[0]}, which comes with the '{extra}' extra: "
            f'install structkern[{extra}] (from a checkout, pip install ".[{extra}]").'
        ) from error
