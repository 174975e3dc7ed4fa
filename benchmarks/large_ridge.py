"""Ridge past the Gram that fits in memory: landmarks on a million texts, and conjugate gradients."""

import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.harness import Row, best_time, run_process, seconds
from structkern import KernelRidgeClassifier, Spectrum, read_dataset

LANDMARKS = 2000


def generated_texts(n: int, seed: int) -> tuple[list[str], np.ndarray]:
    """Twelve made-up words each: nine that all four topics share, by Zipf's law, and three of the text's topic."""
    spelling, rng = np.random.default_rng(0), np.random.default_rng(seed)
    words = ["".join(map(chr, spelling.integers(97, 123, spelling.integers(2, 9)))) for _ in range(5000)]
    topics = rng.integers(4, size=n)
    chosen = np.hstack([200 + rng.zipf(1.3, (n, 9)) % 4800, 50 * topics[:, None] + rng.integers(50, size=(n, 3))])
    return [" ".join(words[word] for word in row) for row in rng.permuted(chosen, axis=1)], topics


def train(n: int) -> None:
    """Runs in a process of its own, so that its peak memory can be measured."""
    texts, topics = generated_texts(n, seed=1)
    model = KernelRidgeClassifier(Spectrum(3), n_landmarks=LANDMARKS, random_state=0)
    start = time.perf_counter()
    model.fit(texts, topics)
    print(time.perf_counter() - start, model.score(*generated_texts(5000, seed=2)))


def growth(small: int = 100_000) -> Iterator[Row]:
    times = []
    for n in (small, 10 * small):
        run = run_process([sys.executable, "-m", "benchmarks.large_ridge", n])
        fitting, accuracy = map(float, run.stdout.split())
        times.append(fitting)
        measured = f"{seconds(fitting)}, {run.peak / 1e9:.2f} GB, accuracy {accuracy:.1%}"
        work = f"`Spectrum(3)` ridge, {LANDMARKS:,} landmarks, {n:,} generated texts"
        yield Row(work, "", measured, "15 min, 4 GB", run.seconds <= 900 and run.peak <= 4e9)
    ratio = times[1] / times[0]
    yield Row("ten times the texts", "", f"{ratio:.1f} × the time", "linear: at most 11 ×", ratio <= 11)


def r8(data: Path) -> Iterator[Row]:
    training, test = (read_dataset(data / "text" / f"r8-{part}-all-terms.txt") for part in ("train", "test"))

    def fit(**options: object) -> tuple[float, KernelRidgeClassifier]:
        return best_time(lambda: KernelRidgeClassifier(Spectrum(3), **options).fit(training.X, training.y))

    (_, exact), (_, approximate) = fit(alpha_grid="auto"), fit(alpha_grid="auto", n_landmarks=LANDMARKS, random_state=0)
    best, found = exact.score(test.X, test.y), approximate.score(test.X, test.y)
    beside, measured = f"exact, {best:.1%}", f"accuracy {found:.1%}"
    yield Row(f"R8, `Spectrum(3)` ridge, {LANDMARKS:,} landmarks", beside, measured, "1 point", best - found <= 0.01)

    (held_time, held), (free_time, free) = (fit(alpha=exact.alpha_, solver=way) for way in ("gram", "matrix_free"))
    gap = np.abs(held.decision_function(test.X) - free.decision_function(test.X)).max()
    beside, measured = f"held Gram, {seconds(held_time)}", f"{seconds(free_time)}, decision values within {gap:.0e}"
    yield Row("R8, matrix-free ridge", beside, measured, "1e-06", gap <= 1e-6)


def rows(data: Path) -> Iterator[Row]:
    yield from r8(data)
    yield from growth()


if __name__ == "__main__":
    train(int(sys.argv[1]))
