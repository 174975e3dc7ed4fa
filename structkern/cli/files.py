"""A command's files: reading one and saying how it was read, and guarding inputs against being overwritten."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from structkern.cli.console import note
from structkern.errors import InputError, SampleError
from structkern.io.dataset import Layout, Reading
from structkern.io.model_file import read_model, write_model
from structkern.io.model_objects import columns_read
from structkern.io.read import read_file
from structkern.kernels.base import Kernel
from structkern.samples.collection import Collection

#: How many columns, or skipped rows, a message lists.
_LISTED = 20
#: The kinds of data that each kind of kernel can read.
_READS = {
    "string": ("text", "sequence", "molecule", "tree"),
    "graph": ("graph", "molecule", "text"),
    "tree": ("tree", "text"),
    "vector": ("vector",),
    "category": ("vector", "table", "text"),
    "table": ("table", "vector"),
}


def columns_of(layout: Layout) -> str:
    names = [repr(name) if kind == layout.kind else f"{name!r} ({kind})" for name, kind in layout.x.items()]
    return ", ".join(names[:_LISTED]) + f" and {len(names) - _LISTED:,} more" * (len(names) > _LISTED)


def read(
    path: Path, x: list[str] | None, y: str | None, kind: str | None, encoding: str | None, **options: Any
) -> Reading:
    """``read_file``, and a note of the columns that it took and the rows that it skipped."""
    reading = read_file(path, x, y, kind and str(kind), encoding, **options)
    dataset, layout = reading.dataset, reading.layout
    target = "" if layout.y is None else f"; y is {layout.y!r}"
    note(f"Read {len(dataset):,} {dataset.kind} samples from {path}: x is {columns_of(layout)}{target}.")
    if dataset.skipped:
        note(f"Skipped {len(dataset.skipped):,} of {len(reading.records):,} rows:")
        for row, reason in dataset.skipped[:_LISTED]:
            note(f"  Row {row} {reason}")
        if rest := dataset.skipped[_LISTED:]:
            note(f"  Also rows {', '.join(str(row) for row, _ in rest[:200])}{', ...' * (len(rest) > 200)}")
    return reading


def read_for_kernel(
    kernel: Kernel | None,
    path: Path,
    x: list[str] | None,
    y: str | None,
    kind: str | None,
    encoding: str | None,
    **options: Any,
) -> Reading:
    """``read``, for a kernel that the user may have given. One that names its columns says what the samples are."""
    if kernel is not None and kernel._kind == "table":
        kind, named = kind or "table", list(dict.fromkeys(columns_read(kernel)))
        x = x or (named if all(isinstance(name, str) for name in named) else None)
    reading = read(path, x, y, kind, encoding, **options)
    if kernel is not None and reading.dataset.kind not in _READS[kernel._kind]:
        raise InputError(
            f"This kernel reads {kernel._kind} samples, but {path} holds {reading.dataset.kind} samples. Leave out "
            "--kernel to have one chosen, give --x or --kind, or put a kernel on a column with .on('name')."
        )
    return reading


@contextmanager
def rows_of(path: Path, reading: Reading) -> Iterator[None]:
    """An error about one of the samples names its row in the file."""
    try:
        yield
    except SampleError as error:
        rows = [record.row for record in reading.records if record.reason is None]
        raise InputError(f"{path}: Row {rows[error.position]} {error.reason}") from None


def save_with_layout(model: Any, path: Path, layout: Layout) -> None:
    write_model(model, path, {"layout": asdict(layout)})


def read_model_and_data(
    model_path: Path, path: Path, x: list[str] | None, y: str | None, kind: str | None, encoding: str | None
) -> tuple[Any, Reading]:
    """A saved model, and a file to predict, read as the model's training file was."""
    model, saved = read_model(model_path)
    if not (hasattr(model, "predict") and model.__sklearn_is_fitted__()):
        raise InputError(f"{model_path} holds no fitted classifier or regressor. Make one with `structkern train`.")
    if "layout" in saved:
        return model, read(path, x, y, kind, encoding, like=_layout(saved["layout"], model_path), target=False)
    basis = getattr(model, "best_estimator_", model).basis_
    return model, read(
        path, x, y, kind or (basis.kind if isinstance(basis, Collection) else None), encoding, target=False
    )


def _layout(saved: Any, model_path: Path) -> Layout:
    match saved:
        case {"kind": str(kind), "x": dict(x), "y": str() | None as y, "text_labels": bool(text_labels)}:
            if all(isinstance(word, str) for pair in x.items() for word in pair):
                return Layout(kind, x, y, text_labels)
    raise InputError(f"Cannot load the model file {model_path}: its record of the columns is damaged. Train it again.")


def check_output(output: Path, *inputs: Path | None) -> None:
    """Refuse, before any work is done, an output that cannot be written or that would replace an input."""
    target = output.resolve()
    for source in (path.expanduser() for path in inputs if path is not None):
        if source.exists() and target.exists() and target.samefile(source):
            raise InputError(f"{output} is an input of this command, and would be lost. Choose another name.")
        if source.is_dir() and target.exists() and target.is_relative_to(source.resolve()):
            raise InputError(f"{output} is a file of the input folder {source}, and would be lost. Write outside it.")
    if target.is_dir():
        raise InputError(f"Cannot write {output}: it is a folder. Give the name of a file.")
    if not target.parent.is_dir():
        raise InputError(f"Cannot write {output}: there is no folder {output.parent}. Create it first.")
