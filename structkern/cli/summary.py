"""Searches and evaluations as text for the terminal."""

from structkern.cli.console import show, show_table
from structkern.selection.result import Entry, Evaluation

#: A bandwidth for each of many columns makes a kernel longer than anyone reads; ``--json`` has it whole.
_LONGEST = 400


def _kernel(entry: Entry) -> str:
    return entry["kernel"][:_LONGEST] + "..." * (len(entry["kernel"]) > _LONGEST)


def _model(entry: Entry) -> str:
    return f"{entry['model']}, {entry['parameter']}={entry['value']:g}"


def number(value: float | None) -> str:
    return "-" if value is None else f"{value:.4f}" if 1e-3 <= abs(value) < 1e5 or value == 0 else f"{value:.2e}"


def show_choice(entry: Entry) -> None:
    show(f"Kernel: {_kernel(entry)}")
    show(f"Model: {_model(entry)}")


def show_leaderboard(leaderboard: list[Entry]) -> None:
    rows = [(number(entry["score"]), f"{entry['n_samples']:,}", _model(entry), _kernel(entry)) for entry in leaderboard]
    show_table((leaderboard[0]["scoring"], "samples", "model", "kernel"), rows)


def show_evaluation(evaluation: Evaluation) -> None:
    show_choice(evaluation.leaderboard[0])
    if (n_folds := len(evaluation.leaderboards)) > 1:
        show(f"Each fold was tuned apart; {len(evaluation.agreeing)} of {n_folds} took this kind of kernel and model.")
    rows = [
        (name, number(score), number(evaluation.spread.get(name)), number(evaluation.baseline[name]))
        for name, score in evaluation.scores.items()
    ]
    trivial = "always the mean" if evaluation.task == "regression" else "always the commonest class"
    show_table(("score", "held out", "spread", trivial), rows)
    if evaluation.recall:
        classes = [(label, number(r), f"{(evaluation.y == label).sum():,}") for label, r in evaluation.recall.items()]
        show_table(("class", "recall", "samples"), classes)
