"""Saving and loading kernels and estimators, without pickle."""

import os
from typing import Any

from structkern.errors import InputError
from structkern.io.atomic import replacing
from structkern.io.model_archive import NewerFormatError, read_archive, write_archive
from structkern.io.model_objects import is_estimator
from structkern.io.model_values import UnstorableError, Writer, read_value
from structkern.kernels.base import Kernel


def save_model(model: Any, path: str | os.PathLike[str]) -> None:
    """Write a kernel or an estimator, fitted or not, to one file. If this fails, an older file stays whole.

    The file holds the training samples that predictions need, so share it only as you would share them.

    Args:
        model: One of structkern's own kernels or estimators.
        path: The file to write.

    Raises:
        ValueError: If the model holds something that a file cannot, such as a callable. The message names it.

    >>> import tempfile
    >>> from structkern import Spectrum
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save_model(Spectrum(2).fit(["banana"]), f"{folder}/model")
    ...     load_model(f"{folder}/model").transform(["ananas"]).round(2)
    array([[0.89]])
    """
    write_model(model, path, {})


def load_model(path: str | os.PathLike[str]) -> Any:
    """The kernel or estimator that ``save_model`` wrote. No code from the file is run.

    Raises:
        ValueError: If the file is truncated, edited, not a model, or of a newer format.
    """
    return read_model(path)[0]


def _is_model(value: object) -> bool:
    return isinstance(value, Kernel) or is_estimator(value)


def write_model(model: Any, path: str | os.PathLike[str], note: dict[str, Any]) -> None:
    """``save_model``, with a note of plain data in which the command line keeps how it read its input."""
    name = type(model).__name__
    if not _is_model(model):
        raise InputError(f"Cannot save a {name}: save_model(model, path) takes structkern's kernels and estimators.")
    model._check_parameters()
    writer = Writer()
    try:
        document = {"note": writer.write(note, "note"), "model": writer.write(model, name)}
    except UnstorableError as error:
        raise InputError(f"Cannot save {error}") from None
    try:
        read_value(document["model"], dict(enumerate(writer.arrays)))
    except InputError as error:
        raise InputError(f"Cannot save this {name}, as it would not load again: {error}") from None
    with replacing(path) as file:
        write_archive(file, document, writer.arrays)


def read_model(path: str | os.PathLike[str]) -> tuple[Any, dict[str, Any]]:
    """The model and its note."""
    with open(path, "rb") as file:
        try:
            document, arrays = read_archive(file)
            model, note = read_value(document["model"], arrays), read_value(document["note"], arrays)
            if not _is_model(model) or not isinstance(note, dict):
                raise InputError("it holds no kernel or estimator")
        except (ImportError, MemoryError):
            raise
        except NewerFormatError as error:
            raise InputError(f"Cannot load the model file {path}: {error}. Upgrade structkern.") from None
        # Damage can surface as nearly any error of zipfile, json, NumPy, pandas, networkx or RDKit.
        except Exception as error:
            cause = str(error) if isinstance(error, InputError) else f"it is damaged or was edited ({error!r:.200})"
            raise InputError(
                f"Cannot load the model file {path}: {cause.rstrip('.')}. Copy it again, or train and save the model."
            ) from error
    return model, note
