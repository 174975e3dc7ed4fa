"""``structkern explain``."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from structkern.cli import options
from structkern.cli.console import note


def explain(
    model: options.ModelFile,
    data: options.Data,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE.html", help="The page to write.")],
    limit: Annotated[int, typer.Option(min=0, metavar="N", help="Explain the first N samples; 0 for all.")] = 200,
    x: options.X = None,
    y: options.Y = None,
    kind: options.Kind = None,
    encoding: options.Encoding = None,
    memory: options.Memory = None,
) -> None:
    """Write one offline page that shows why the model predicts what it does for each sample."""
    from structkern.cli.files import check_output, read_model_and_data
    from structkern.engine.progress import track
    from structkern.errors import SampleError
    from structkern.inspection.explanation import explain as explain_sample
    from structkern.inspection.explanation_page import render_explanations
    from structkern.io.atomic import replacing
    from structkern.samples.collection import is_frame

    check_output(output, model, data)
    with options.settings(memory):
        fitted, reading = read_model_and_data(model, data, x, y, kind, encoding)
        X, skipped = reading.dataset.X, [(row, reason) for row, reason in reading.dataset.skipped]
        usable = [record for record in reading.records if record.reason is None]
        chosen = usable[: limit or None]

        # One at a time, as an explanation holds far more than its part of the page does.
        def explanations(advance: Callable[[], None]) -> Iterator[tuple[str, Any]]:
            for place, record in enumerate(chosen):
                try:
                    yield f"id {record.id}", explain_sample(fitted, X.iloc[[place]] if is_frame(X) else X[place])
                except SampleError as error:
                    skipped.append((record.row, error.reason))
                    note(f"Skipped row {record.row}, which {error.reason}")
                advance()

        facts = {"Model": model.name}
        if len(chosen) < len(usable):
            facts["Shown"] = f"the first {len(chosen):,} of {len(usable):,} samples; --limit 0 explains them all"
        with track("Explanations", len(chosen)) as advance:
            title = f"Explanations for {data.name}"
            text = render_explanations(explanations(advance), title=title, facts=facts, skipped=skipped)
    with replacing(output) as file:
        file.write(text.encode())
    done = len(chosen) + len(reading.dataset.skipped) - len(skipped)
    rest = " Use --limit 0 for all." * (len(chosen) < len(usable))
    note(f"Explained {done:,} of {len(reading.records):,} rows, into {output}.{rest}")
