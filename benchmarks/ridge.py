"""Choosing ridge's alpha beside a grid search, and the coverage of its intervals."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.stats import norm
from sklearn.datasets import make_friedman1
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import GridSearchCV, KFold

from benchmarks.harness import Row, race
from structkern import Gaussian, KernelRidgeRegressor, read_dataset


def alpha_grid() -> Row:
    X, y = make_friedman1(2000, noise=1.0, random_state=0)
    alphas, bandwidth = np.logspace(-6, 3, 20), 1.0
    peer = KernelRidge(kernel="rbf", gamma=0.5 / bandwidth**2)

    def ours() -> KernelRidgeRegressor:
        return KernelRidgeRegressor(Gaussian(bandwidth), alpha_grid=alphas).fit(X, y)

    def theirs() -> GridSearchCV:
        return GridSearchCV(peer, {"alpha": alphas}, cv=5, scoring="neg_mean_squared_error", n_jobs=2).fit(X, y)

    def check(model: KernelRidgeRegressor, search: GridSearchCV) -> None:
        """The peer has folds and no intercept, so the values are checked against the definition."""
        assert abs(np.searchsorted(alphas, model.alpha_) - search.best_index_) <= 1
        residuals = y - Gaussian(bandwidth)(X) @ model.dual_coef_ - model.intercept_
        np.testing.assert_allclose(residuals, model.alpha_ * model.dual_coef_, atol=1e-8)
        assert abs(residuals.mean()) < 1e-8

    return race("ridge, 20 alphas, 2,000 samples", "5-fold `GridSearchCV(KernelRidge)`", ours, theirs, 6, check)


def coverage(data: Path) -> Row:
    esol = read_dataset(data / "molecules" / "delaney-processed.csv", y="measured log solubility in mols per litre")
    covered = []
    for training, test in KFold(5, shuffle=True, random_state=0).split(esol.y):
        model = KernelRidgeRegressor(alpha_grid="auto").fit(esol.X[training], esol.y[training])
        mean, deviation = model.predict(esol.X[test], return_std=True)
        covered.extend(np.abs(esol.y[test] - mean) <= norm.ppf(0.95) * deviation)
    share = float(np.mean(covered))
    return Row("90% intervals on unseen ESOL molecules", "", f"cover {share:.1%}", "85 to 95%", 0.85 <= share <= 0.95)


def rows(data: Path) -> Iterator[Row]:
    yield alpha_grid()
    yield coverage(data)
