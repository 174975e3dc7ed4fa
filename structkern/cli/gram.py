"""``structkern gram``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from structkern.cli import options
from structkern.cli.console import note
from structkern.errors import InputError

if TYPE_CHECKING:
    from structkern.io.dataset import Reading
    from structkern.kernels.base import Kernel


def gram(
    data: options.Data,
    output: Annotated[
        Path,
        typer.Option("--output", "-o", metavar="FILE", help="NAME.npy, NAME.csv, or else LIBSVM's precomputed format."),
    ],
    against: Annotated[
        Path | None, typer.Option(metavar="DATA", help="The training data, whose samples are the columns.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Compute on the workers of this Dask scheduler.")
    ] = None,
    kernel: options.Kernel = None,
    x: options.X = None,
    y: options.Y = None,
    kind: options.Kind = None,
    encoding: options.Encoding = None,
    memory: options.Memory = None,
) -> None:
    """Write the Gram of the data: a row for each sample, and a column for each training sample.

    If the run is interrupted, the same command resumes it.
    """
    from structkern.cli.files import check_output, rows_of
    from structkern.cli.gram_files import format_of, libsvm_labels, read_queries, write_gram
    from structkern.kernels.defaults import default_kernel
    from structkern.kernels.spec import parse_spec, to_spec

    check_output(output, data, against)
    form = format_of(output)
    given = None if kernel is None else parse_spec(kernel)
    with options.settings(memory):
        training = queries = _read_training(given, against or data, x, y, kind, encoding, form == "LIBSVM")
        if against:
            queries = read_queries(data, x, y, kind, encoding, training.layout, labelled=form == "LIBSVM")
        chosen = given or default_kernel(training.dataset.X, training.dataset.kind)
        note(f"The kernel is {to_spec(chosen)}.")
        labels = libsvm_labels(queries.dataset, training.dataset) if form == "LIBSVM" else None
        with rows_of(against or data, training):
            rows = columns = chosen._encode(training.dataset.X, learn=True)
        if against:
            with rows_of(data, queries):
                rows = chosen._encode(queries.dataset.X)
        write_gram(rows, columns, output, labels, scheduler)
    note(f"Wrote a {len(rows):,} × {len(columns):,} Gram to {output}, in {form} format.")


def _read_training(
    kernel: "Kernel | None",
    path: Path,
    x: list[str] | None,
    y: str | None,
    kind: str | None,
    encoding: str | None,
    labelled: bool,
) -> "Reading":
    """An unclear target matters only if it is written, or if it would be taken for a feature."""
    from structkern.cli.files import read_for_kernel
    from structkern.io.read import read_file

    try:
        return read_for_kernel(kernel, path, x, y, kind, encoding)
    except InputError as error:
        if labelled or "could be the target" not in str(error):
            raise
        if not x and read_file(path, x, y, kind, encoding, target=False).dataset.kind in ("vector", "table"):
            raise
    return read_for_kernel(kernel, path, x, y, kind, encoding, target=False)
