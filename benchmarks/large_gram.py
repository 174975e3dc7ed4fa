"""A Gram streamed to disk and killed halfway, and a Gram on Dask workers. Needs 7.2 GB in the temporary folder."""

import hashlib
import os
import signal
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from benchmarks.harness import Row, best_time, equal, run_process, seconds
from structkern import Spectrum, Subsequence, gram, lazy_gram, read_dataset, set_config

BUDGET = 512e6


def rows(data: Path) -> Iterator[Row]:
    yield from on_disk(30_000)
    yield from on_workers(list(read_dataset(data / "text" / "SMSSpamCollection").X[:3000]))


def generated_texts(n: int) -> list[str]:
    """Twelve words each, drawn by Zipf's law from a made-up vocabulary."""
    rng = np.random.default_rng(0)
    words = ["".join(rng.choice(list("abcdefghijklmnopqrstuvwxyz"), rng.integers(2, 9))) for _ in range(5000)]
    return [" ".join(words[i] for i in row) for row in rng.zipf(1.3, (n, 12)) % len(words)]


def write(n: int, out: Path) -> None:
    """What each measured process runs."""
    set_config(memory=BUDGET)
    gram(Spectrum(3), generated_texts(n), out=out)


def digest_and_delete(path: Path) -> str:
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    path.unlink()
    return digest


def on_disk(n: int) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "gram.npy")
        command = [sys.executable, "-m", "benchmarks.large_gram", str(n), str(out)]
        write(1000, out)  # compiles
        whole = run_process(command)
        texts, some = generated_texts(n), np.arange(0, n, 997)
        equal(np.load(out, mmap_mode="r")[some], Spectrum(3)([texts[i] for i in some], texts))
        expected = digest_and_delete(out)
        yield Row(
            f"{n:,} × {n:,} Gram of generated texts to disk, {8 * n * n / 1e9:.1f} GB, Spectrum(3)",
            "",
            f"{seconds(whole.seconds)}, **{whole.peak / 1e6:.0f} MB** for the whole process",
            f"{BUDGET / 1e6:.0f} MB",
            whole.peak <= BUDGET,
        )

        size = 8 * n * n
        written = sum(killed_after(command, size / 4) for _ in range(3)) + int(run_process(command).stdout)
        same, redone = digest_and_delete(out) == expected, written / int(whole.stdout) - 1
        yield Row(
            "The same, killed with SIGKILL at a quarter, half and three quarters, and resumed",
            "an unbroken run",
            f"**{'the same' if same else 'other'} bytes**, {redone / 3:.1%} written again for each kill",
            "the same bytes, under 5%",
            same and redone / 3 < 0.05,
        )


def killed_after(command: list[str], size: float) -> int:
    """Kill a run once it has written ``size`` bytes, and return how many it wrote. Linux counts them."""
    with psutil.Popen(command) as process:
        while process.io_counters().write_chars < size:
            if process.poll() is not None:
                raise RuntimeError("The run ended before it could be killed.")
            time.sleep(0.01)
        written = process.io_counters().write_chars
        process.kill()
    return written


def time_on(client: Any, matrix: Any) -> tuple[float, Any]:
    matrix.compute(scheduler=client)  # Each worker imports the package and loads its compiled code.
    return best_time(lambda: matrix.compute(scheduler=client), patience=20)


def on_workers(texts: list[str]) -> Iterator[Row]:
    from distributed import Client, LocalCluster  # not in the processes whose memory is measured

    kernel = Subsequence(5)
    matrix, expected = lazy_gram(kernel, texts), kernel(texts)
    options = {"host": "127.0.0.1", "threads_per_worker": 1, "dashboard_address": None}
    options["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, **options) as cluster, Client(cluster) as client:
        one, _ = time_on(client, matrix)
        cluster.scale(2)
        client.wait_for_workers(2)
        two, result = time_on(client, matrix)
        equal(result, expected)
        yield Row(
            f"Subsequence(5) on {len(texts):,} messages, two Dask workers of one thread",
            f"one worker, {seconds(one)}",
            f"{seconds(two)}, **{one / two:.2f} ×**",
            "1.6 ×",
            one / two >= 1.6,
        )

        victim, start = min(client.run(os.getpid).values()), time.perf_counter()
        running = client.compute(matrix)
        time.sleep(two / 2)
        if running.done():
            raise RuntimeError("The run ended before a worker could be killed.")
        os.kill(victim, signal.SIGKILL)
        same = np.array_equal(running.result(), result)
        measured = f"{seconds(time.perf_counter() - start)}, **{'the same' if same else 'another'} matrix**"
        yield Row("The same, with a worker killed at half time", "", measured, "the same matrix", same)


if __name__ == "__main__":
    write(int(sys.argv[1]), Path(sys.argv[2]))
    print(psutil.Process().io_counters().write_chars)
