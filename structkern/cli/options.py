"""The arguments and options that commands share. Each is a type: ``def command(data: Data, x: X = None)``."""

import re
from contextlib import AbstractContextManager
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

_UNITS = {"": 0, "k": 1, "m": 2, "g": 3, "t": 4}


def parse_size(text: str) -> int:
    """Bytes, from ``4GB``, ``512 MiB`` or ``1.5g``."""
    parts = re.fullmatch(r"(\d{1,18}\.?\d*(?:e\d\d?)?) *([kmgt]?)(i?)b?", text.strip().lower())
    size = parts and int(float(parts[1]) * (1024 if parts[3] else 1000) ** _UNITS[parts[2]])
    if not size or (parts and not parts[2] and size < 10_000):
        raise typer.BadParameter(f"{text!r} is not a size with its unit; write it like 4GB or 512MB.")
    return size


def settings(memory: int | None) -> AbstractContextManager[None]:
    """What a command runs under: the budget that ``--memory`` gave, and progress bars on a terminal."""
    from structkern.engine.config import config_context

    return config_context(memory=memory, progress=True)


KindName = StrEnum("KindName", ["text", "sequence", "graph", "molecule", "tree", "vector", "table"])
TaskName = StrEnum("TaskName", ["classification", "regression"])
ModelName = StrEnum("ModelName", ["auto", "svm", "ridge", "nw"])
Balance = StrEnum("Balance", ["balanced"])

Data = Annotated[Path, typer.Argument(metavar="DATA", help="A data file or folder.")]
ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A model that `structkern train` saved.")]

X = Annotated[
    list[str] | None,
    typer.Option("--x", metavar="COLUMN", help="A column of samples, by name or position from 0. Repeatable."),
]
Y = Annotated[str | None, typer.Option("--y", metavar="COLUMN", help="The column to predict.")]
Kind = Annotated[KindName | None, typer.Option(help="What the samples are, if the file leaves it open.")]
Encoding = Annotated[str | None, typer.Option(metavar="NAME", help="The file's encoding, if it is not UTF-8.")]
Memory = Annotated[
    int | None,
    typer.Option(parser=parse_size, metavar="SIZE", help="The budget for working storage, 2GiB unless given."),
]

Kernel = Annotated[
    str | None,
    typer.Option(metavar="SPEC", help='A kernel, such as "Spectrum(k=(1,5))". Chosen for the data unless given.'),
]
Task = Annotated[TaskName | None, typer.Option(help="Judged from the targets unless given.")]
Model = Annotated[ModelName, typer.Option(help="Support vector machine, ridge or Nadaraya-Watson.")]
Scoring = Annotated[
    str | None, typer.Option(metavar="NAME", help="What tuning maximises: a scikit-learn scorer, such as f1_macro.")
]
ClassWeight = Annotated[Balance | None, typer.Option(help="Make each class count the same, however rare.")]
Landmarks = Annotated[int | None, typer.Option(min=1, metavar="N", help="Approximate the kernel with N landmarks.")]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, metavar="N", help="Seeds folds, subsamples and landmarks.")]
Group = Annotated[
    str | None, typer.Option(metavar="COLUMN", help="Keep the rows that share a value of this column in one fold.")
]
