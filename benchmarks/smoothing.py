"""Nadaraya-Watson: the classic bandwidth of mcycle, and speed beside SciPy and statsmodels."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from sklearn.neighbors import RadiusNeighborsRegressor
from statsmodels.nonparametric.kernel_regression import KernelReg
from threadpoolctl import threadpool_limits

from benchmarks.harness import Row, race
from structkern import Gaussian, NadarayaWatsonRegressor, Uniform
from structkern.engine.config import get_config


def rows(data: Path) -> Iterator[Row]:
    yield mcycle(data)
    yield gaussian_prediction()
    yield window_prediction()
    yield bandwidth_choice()


def noisy_surface(n: int, columns: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(seed)
    X = rng.uniform(0, 6, (n, columns))
    return X, np.sin(X).sum(axis=1) + rng.normal(0, 0.3, n)


def mcycle(data: Path) -> Row:
    frame = pd.read_csv(data / "vectors" / "mcycle.csv")
    model = NadarayaWatsonRegressor(Gaussian(), bandwidth_grid="auto").fit(frame[["times"]], frame["accel"])
    measured, expected = f"{model.bandwidth_:.4f}, {model.loo_losses_.min():.2f}", "0.9138, 595.94"
    return Row("mcycle: leave-one-out bandwidth and squared error", "", measured, expected, measured == expected)


def gaussian_prediction(bandwidth: float = 0.5) -> Row:
    (X, y), (queries, _) = noisy_surface(20_000, 3), noisy_surface(5_000, 3, seed=1)
    summands = np.column_stack([y, np.ones(len(y))])

    def average(block: np.ndarray) -> np.ndarray:
        weights = cdist(block, X, "sqeuclidean")
        weights *= -0.5 / bandwidth**2
        sums = np.exp(weights, out=weights) @ summands
        return sums[:, 0] / sums[:, 1]

    def blocked() -> np.ndarray:
        with threadpool_limits(1), ThreadPoolExecutor(get_config().n_threads) as pool:
            return np.concatenate(list(pool.map(average, np.array_split(queries, len(queries) // 16))))

    return race(
        "Gaussian Nadaraya-Watson, 20,000 samples, 5,000 queries, 3 columns",
        "blocked `cdist` with `np.exp`, on as many threads",
        lambda: NadarayaWatsonRegressor(Gaussian(bandwidth)).fit(X, y).predict(queries),
        blocked,
        at_least=2,
    )


def window_prediction(radius: float = 0.1) -> Row:
    (X, y), (queries, _) = noisy_surface(200_000, 2), noisy_surface(50_000, 2, seed=1)
    peer = RadiusNeighborsRegressor(radius, n_jobs=get_config().n_threads)
    return race(
        "`Uniform` window, 200,000 samples, 50,000 queries, 2 columns",
        "`RadiusNeighborsRegressor`",
        lambda: NadarayaWatsonRegressor(Uniform(radius)).fit(X, y).predict(queries),
        lambda: peer.fit(X, y).predict(queries),
        at_least=1,
    )


def bandwidth_choice() -> Row:
    X, y = noisy_surface(2_000, 1)
    return race(
        "leave-one-out bandwidth, 2,000 points",
        "statsmodels' `KernelReg`",
        lambda: NadarayaWatsonRegressor(Gaussian(), bandwidth_grid="auto").fit(X, y).bandwidth_,
        lambda: abs(KernelReg(y, X, var_type="c", reg_type="lc", bw="cv_ls").bw[0]),
        at_least=20,
        check=lambda ours, theirs: np.testing.assert_allclose(ours, theirs, rtol=5e-3),
    )
