"""``structkern train``."""

from pathlib import Path
from typing import Annotated

import typer

from structkern.cli import options
from structkern.cli.console import note


def train(
    data: options.Data,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="The model file to write.")],
    x: options.X = None,
    y: options.Y = None,
    kind: options.Kind = None,
    encoding: options.Encoding = None,
    task: options.Task = None,
    kernel: options.Kernel = None,
    model: options.Model = options.ModelName.auto,
    scoring: options.Scoring = None,
    class_weight: options.ClassWeight = None,
    landmarks: options.Landmarks = None,
    memory: options.Memory = None,
    group: options.Group = None,
    seed: options.Seed = 0,
) -> None:
    """Choose and tune a model, fit it on all the data, and save it."""
    from structkern.cli import files
    from structkern.cli.learning import read_training
    from structkern.cli.summary import show_choice, show_leaderboard

    files.check_output(output, data)
    with options.settings(memory):
        training = read_training(data, x, y, kind, encoding, group, kernel, task)
        reading = training.reading
        estimator = training.estimator(model, class_weight, scoring=scoring, n_landmarks=landmarks, random_state=seed)
        with files.rows_of(data, reading):
            estimator.fit(reading.dataset.X, training.y, groups=reading.groups)
    files.save_with_layout(estimator, output, reading.layout)
    show_choice(estimator.leaderboard_[0])
    show_leaderboard(estimator.leaderboard_)
    note(f"Wrote {output}. The scores above chose the model and so flatter it; `structkern evaluate` does not.")
