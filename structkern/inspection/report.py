"""The page that reports on an evaluation."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from structkern.inspection.charts import confusion_matrix, scatter
from structkern.inspection.display import in_brief
from structkern.inspection.page import Markup, bar, colour, faint, number, page, skipped_rows, table, tag
from structkern.inspection.views import plain_views
from structkern.samples.collection import take
from structkern.selection.result import Evaluation

_WORST = 15


def render_report(
    evaluation: Evaluation,
    *,
    title: str,
    ids: Any,
    facts: Mapping[str, Any] | None = None,
    skipped: Sequence[tuple[Any, str]] = (),
    kind: str | None = None,
) -> str:
    """``ids`` name the scored samples, ``skipped`` holds pairs (row, reason), and ``kind`` is the dataset's."""
    if evaluation.task == "classification":
        matrix = tag("div", tag("h2", "Confusion matrix"), confusion_matrix(evaluation.y, evaluation.predicted))
        side_by_side = {"class_": "pair"} if len(evaluation.recall) <= 5 else {}
        overview = [tag("section", _scores(evaluation)), tag("section", matrix, _recall(evaluation), **side_by_side)]
    else:
        plot = scatter(np.asarray(evaluation.y, float), np.asarray(evaluation.predicted, float))
        overview = [
            tag("section", _scores(evaluation), tag("div", tag("h2", "Predicted against true"), plot), class_="pair")
        ]
    details = _leaderboard(evaluation), _worst(evaluation, list(ids), kind), skipped_rows(skipped)
    return page(title, facts or {}, *overview, *details)


def _scores(evaluation: Evaluation) -> Markup:
    def shown(value: float | None) -> Markup:
        return number("undefined" if value is None else float(value))

    rows = []
    for name, score in evaluation.scores.items():
        spread = f"± {evaluation.spread[name]:.2g}" if name in evaluation.spread else ""
        rows.append([name, tag("b", shown(score)), number(spread), shown(evaluation.baseline.get(name))])
    folds = len(np.unique(evaluation.folds))
    trivial = "the commonest class" if evaluation.task == "classification" else "the mean"
    account = (
        f"{len(evaluation.y):,} samples{f' in {folds} folds' if folds > 1 else ''}, each scored by a model that was "
        f"chosen and fitted without it. The baseline always predicts {trivial}."
    )
    duplicates = (
        f"{evaluation.n_duplicates:,} of the scored samples had a duplicate among those that trained their model, "
        "so the scores may be higher than on new data."
    )
    return tag(
        "div",
        tag("h2", "Scores"),
        table(["Score", "Model", "Spread over folds" if evaluation.spread else "", "Baseline"], rows),
        faint(account),
        tag("p", duplicates, class_="warning") if evaluation.n_duplicates else None,
    )


def _recall(evaluation: Evaluation) -> Markup:
    sizes = Counter(evaluation.y.tolist())
    rows = (
        [label, number(f"{sizes[label]:,}"), bar(share, 1, f"{share:.1%}", fill=colour(-1))]
        for label, share in evaluation.recall.items()
    )
    return tag("div", tag("h2", "Recall by class"), table(["Class", "Samples", "Found"], rows))


def _leaderboard(evaluation: Evaluation) -> Markup | None:
    if not any(evaluation.leaderboards):
        return None
    entries = evaluation.leaderboard
    rows = (
        [
            tag("code", entry["kernel"].replace(") + ", ")\n+ ")),
            entry["model"],
            number(f"{entry['parameter']} = {entry['value']:.3g}"),
            number(entry["score"]),
            number(f"{entry['n_samples']:,}"),
        ]
        for entry in entries
    )
    return tag(
        "section",
        tag("h2", "Leaderboard"),
        table(["Kernel", "Model", "Tuned", entries[0]["scoring"], "Samples"], rows),
        faint(
            "These scores chose the model, so they flatter it. Candidates that were dropped early saw fewer samples."
        ),
    )


def _worst(evaluation: Evaluation, ids: list[Any], kind: str | None) -> Markup:
    true, predicted, confidence = evaluation.y, evaluation.predicted, evaluation.confidence
    wrong = np.flatnonzero(true != predicted)
    if evaluation.task == "classification":
        measure, sizes, form = "Confidence", np.ones(len(true)) if confidence is None else confidence, "{:.0%}"
    else:
        measure, sizes, form = "Error", predicted - true, "{:+.3g}"
    worst = wrong[np.argsort(-np.abs(sizes[wrong]), kind="stable")[:_WORST]]
    rows = (
        [
            ids[i],
            in_brief(plain_views(take(evaluation.samples, slice(i, i + 1)), kind)),
            number(true[i]),
            number(predicted[i]),
            number(form.format(sizes[i])),
        ]
        for i in worst.tolist()
    )
    listed = table(["Id", "Sample", "True", "Predicted", measure], rows) if len(worst) else faint("There were none.")
    return tag("section", tag("h2", "Worst errors"), listed)
