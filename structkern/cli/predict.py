"""``structkern predict``."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from structkern.cli import options
from structkern.cli.console import note, show


def predict(
    model: options.ModelFile,
    data: options.Data,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE.csv", help="Standard output unless given.")
    ] = None,
    x: options.X = None,
    y: options.Y = None,
    kind: options.Kind = None,
    encoding: options.Encoding = None,
    memory: options.Memory = None,
) -> None:
    """Write a row of CSV for each row of the data: id, prediction, then probabilities or std.

    If any row could not be predicted, a last column gives the reason.
    """
    from structkern.cli.files import check_output, read_model_and_data
    from structkern.cli.predictions import as_csv, prediction_table
    from structkern.io.atomic import replacing

    if output:
        check_output(output, model, data)
    with options.settings(memory):
        fitted, reading = read_model_and_data(model, data, x, y, kind, encoding)
        table = prediction_table(fitted, reading)
    text = as_csv(table)
    if output:
        with replacing(output) as file:
            file.write(text.encode(errors="replace"))
    elif sys.stdout.isatty():
        show(text.replace("\r\n", "\n").removesuffix("\n"))
    else:
        sys.stdout.buffer.write(text.encode(errors="replace"))
        sys.stdout.flush()
    failed = table["reason"].count() if "reason" in table else 0
    note(f"Predicted {len(table) - failed:,} of {len(table):,} rows{f', into {output}' if output else ''}.")
