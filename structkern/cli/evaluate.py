"""``structkern evaluate``."""

import json
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from structkern.cli import options
from structkern.cli.console import note
from structkern.errors import InputError

if TYPE_CHECKING:
    from structkern.cli.learning import Training
    from structkern.io.dataset import Reading
    from structkern.selection.auto_base import AutoKernel
    from structkern.selection.result import Evaluation

Split = StrEnum("Split", ["random", "scaffold"])


def evaluate(
    data: options.Data,
    test: Annotated[Path | None, typer.Option(metavar="FILE", help="Train on DATA and score on this file.")] = None,
    folds: Annotated[int, typer.Option(min=2, metavar="N", help="Folds to score; with --test, to tune on.")] = 5,
    split: Annotated[Split, typer.Option(help="scaffold keeps molecules of one core in one fold.")] = Split.random,
    group: options.Group = None,
    seed: options.Seed = 0,
    report: Annotated[Path | None, typer.Option(metavar="FILE.html", help="Also write a page of results.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the results as one JSON object.")] = False,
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
) -> None:
    """Score a model on samples that it was neither chosen nor trained on."""
    from structkern.cli.files import check_output, rows_of
    from structkern.cli.learning import read_training
    from structkern.cli.summary import show_evaluation
    from structkern.selection.evaluation import cross_validate

    if split == "scaffold" and (group or test):
        raise InputError(f"--split scaffold and {'--group' if group else '--test'} each set the split; give only one.")
    if report:
        check_output(report, data, test)
    with options.settings(memory):
        training = read_training(data, x, y, kind, encoding, group, kernel, task)
        estimator = training.estimator(model, class_weight, scoring=scoring, n_landmarks=landmarks, random_state=seed)
        if test:
            scored, evaluation = _on_test_file(estimator.set_params(cv=folds), training, data, test, encoding)
            scheme = f"the test file {test.name}"
        else:
            scored = training.reading
            with rows_of(data, scored):
                groups = _scaffolds(scored) if split == "scaffold" else scored.groups
                X = scored.dataset.X
                evaluation = cross_validate(estimator, X, training.y, n_folds=folds, groups=groups, seed=seed)
            scheme = f"{folds} {split} folds" if group is None else f"{folds} folds grouped by {group!r}"
    note(f"Scored {len(evaluation.y):,} samples, on {scheme}.")
    if as_json:
        print(json.dumps(_as_object(evaluation, training.reading, scored, scheme), indent=2, allow_nan=False))
    else:
        show_evaluation(evaluation)
    if report:
        _write_report(report, evaluation, data, scored, scheme)


def _scaffolds(reading: "Reading") -> list[str]:
    from structkern.selection.splits import scaffolds

    dataset, columns = reading.dataset, [name for name, kind in reading.layout.x.items() if kind == "molecule"]
    if len(columns) != 1:
        raise InputError(f"--split scaffold needs one column of molecules, but these samples are {dataset.kind}.")
    return scaffolds(dataset.X[columns[0]] if dataset.kind == "table" else dataset.X)


def _on_test_file(
    estimator: "AutoKernel", training: "Training", data: Path, test: Path, encoding: str | None
) -> tuple["Reading", "Evaluation"]:
    from structkern.cli.files import read, rows_of
    from structkern.cli.learning import as_labels, targets_for
    from structkern.selection.evaluation import check_test_classes, score_on_test

    scored = read(test, None, None, None, encoding, like=training.reading.layout)
    X, y, y_test = training.reading.dataset.X, training.y, targets_for(training.task, test, scored)
    if training.task == "classification":
        if y.dtype != y_test.dtype:
            y, y_test = as_labels(y), as_labels(y_test)
        check_test_classes(y, y_test)
    with rows_of(data, training.reading):
        estimator.fit(X, y, groups=training.reading.groups)
    with rows_of(test, scored):
        return scored, score_on_test(estimator, X, y, scored.dataset.X, y_test)


def _as_object(evaluation: "Evaluation", trained: "Reading", scored: "Reading", scheme: str) -> dict[str, Any]:
    winner = evaluation.leaderboard[0]
    facts = {
        "task": evaluation.task,
        "kind": trained.dataset.kind,
        "x": list(trained.layout.x),
        "y": trained.layout.y,
        "n_samples": len(trained.dataset),
        "n_skipped": len(trained.dataset.skipped),
        "skipped": [skipped._asdict() for skipped in trained.dataset.skipped],
        "split": scheme,
        "n_scored": len(evaluation.y),
        "n_duplicates": evaluation.n_duplicates,
        "kernel": winner["kernel"],
        "model": winner["model"],
        "scores": evaluation.scores,
        "spread": evaluation.spread,
        "baseline": evaluation.baseline,
        "recall": evaluation.recall,
        "choices": [board[0] for board in evaluation.leaderboards],
        "leaderboard": evaluation.leaderboard,
    }
    return facts if scored is trained else facts | {"test_skipped": [row._asdict() for row in scored.dataset.skipped]}


def _write_report(path: Path, evaluation: "Evaluation", data: Path, scored: "Reading", scheme: str) -> None:
    from structkern.cli.files import columns_of
    from structkern.inspection.report import render_report
    from structkern.io.atomic import replacing

    dataset = scored.dataset
    facts = {"Samples": columns_of(scored.layout), "Target": repr(scored.layout.y), "Scored on": scheme}
    title = data.resolve().name
    page = render_report(
        evaluation, title=title, ids=dataset.ids, facts=facts, skipped=dataset.skipped, kind=dataset.kind
    )
    with replacing(path) as file:
        file.write(page.encode(errors="replace"))
    note(f"Wrote {path}.")
