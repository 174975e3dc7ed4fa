"""The support vector machine beside LIBSVM: its published solution, and a search over C."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.svm import SVC

from benchmarks.harness import Row, race
from structkern import Gaussian, KernelSVC, WeisfeilerLehman, read_dataset


def heart_scale(data: Path) -> Row:
    heart, kernel = read_dataset(data / "vectors/heart_scale"), Gaussian(np.sqrt(13 / 2))
    model = KernelSVC(kernel).fit(heart.X, heart.y)
    beta = model.dual_coef_[0]
    objective = beta @ kernel(model.basis_) @ beta / 2 - np.abs(beta).sum()
    ours = objective, len(beta), np.count_nonzero(np.abs(beta) == 1), model.intercept_[0]
    published, form = (-100.8773, 132, 107, -0.4245), "{:.4f}, {}, {}, {:.4f}"
    return Row(
        "heart_scale: objective, support vectors, those at the bound, intercept",
        f"LIBSVM, {form.format(*published)}",
        form.format(*ours),
        "equal within 0.001",
        np.allclose(ours, published, rtol=0, atol=1e-3),
    )


def same_scores(ours: KernelSVC, theirs: GridSearchCV) -> None:
    """Both stop at a tolerance, so a few samples on the boundary may fall either way."""
    np.testing.assert_allclose(ours.cv_scores_, theirs.cv_results_["mean_test_score"], atol=2e-3)


def rows(data: Path) -> Iterator[Row]:
    yield heart_scale(data)
    nci1 = read_dataset(data / "graphs/NCI1")
    gram, grid = WeisfeilerLehman(5)(nci1.X), 10.0 ** np.arange(-3, 4)
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    yield race(
        "`KernelSVC`, 7 values of C × 5 folds, NCI1's Gram",
        "`GridSearchCV(SVC, n_jobs=2)`",
        lambda: KernelSVC("precomputed", C_grid=grid, cv=folds).fit(gram, nci1.y),
        lambda: GridSearchCV(SVC(kernel="precomputed"), {"C": grid}, cv=folds, n_jobs=2).fit(gram, nci1.y),
        at_least=4,
        check=same_scores,
    )
