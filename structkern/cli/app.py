"""The ``structkern`` program: its commands, and the one place where an error becomes a message.

A command imports what it needs when it runs, so that ``--help`` loads neither Numba nor scikit-learn.
"""

import sys
import warnings
from collections.abc import Sequence
from typing import Annotated, Any

import typer

from structkern import __version__
from structkern.cli.console import note
from structkern.cli.demo import demo
from structkern.cli.evaluate import evaluate
from structkern.cli.explain import explain
from structkern.cli.gram import gram
from structkern.cli.predict import predict
from structkern.cli.train import train

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (demo, evaluate, train, predict, explain, gram):
    app.command()(command)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"structkern {__version__}")
        raise typer.Exit


@app.callback()
def _program(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Exact, fast kernel methods for text, sequences, molecules, graphs and trees."""


def _describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    return str(error) or f"{type(error).__name__}."


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command and exit: with status 2 and one message, if its input was bad."""
    shown = set()

    def show_once(message: Warning | str, *_: Any, **__: Any) -> None:
        if str(message) not in shown:
            shown.add(str(message))
            note(f"Warning: {message}")

    with warnings.catch_warnings():
        warnings.showwarning = show_once
        try:
            app(arguments, prog_name="structkern")
        except (ValueError, OSError, MemoryError, ImportError) as error:
            note(f"Error: {_describe(error)}")
            sys.exit(2)
