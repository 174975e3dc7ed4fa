"""``structkern demo``."""

from pathlib import Path

from structkern.cli import options
from structkern.cli.console import show

_RUNS = (("messages.tsv", "Spectrum(k=(1, 5), weighting='binary')"), ("RINGS", "WeisfeilerLehman(3, match='minmax')"))


def datasets_folder() -> Path:
    """A wheel carries it inside the package, and a checkout beside it."""
    package = Path(__file__).resolve().parents[1]
    return package / "datasets" if (package / "datasets").is_dir() else package.parent / "datasets"


def demo() -> None:
    """Train and score a text model and a graph model, on small generated sets."""
    from structkern.cli.evaluate import evaluate

    for name, kernel in _RUNS:
        show(f'$ structkern evaluate datasets/{name} --kernel "{kernel}" --model svm --folds 3')
        evaluate(datasets_folder() / name, folds=3, kernel=kernel, model=options.ModelName.svm)
        show()
    show("On a file of your own, the kernel is chosen for you:")
    show("  structkern evaluate data.csv --report report.html")
    show("  structkern train data.csv -o model")
    show("  structkern predict model new.csv -o predictions.csv")
