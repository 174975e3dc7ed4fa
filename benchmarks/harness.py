"""Timing beside a peer, measuring a whole process, and the rows that both produce."""

import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import psutil


@dataclass(frozen=True)
class Row:
    """One line of a table. ``met`` is None where there is no target."""

    work: str
    beside: str
    measured: str
    target: str = ""
    met: bool | None = None


def best_time(function: Callable[[], Any], patience: float = 3.0) -> tuple[float, Any]:
    """The least seconds of up to 7 runs, stopping once ``patience`` seconds are spent, and the result."""
    times: list[float] = []
    while len(times) < 7 and sum(times) < patience:
        result = None  # so that two results are never held at once
        start = time.perf_counter()
        result = function()
        times.append(time.perf_counter() - start)
    return min(times), result


def seconds(value: float) -> str:
    return f"{value:.3g} s" if value >= 1 else f"{value * 1000:.3g} ms"


def equal(ours: Any, theirs: Any) -> None:
    np.testing.assert_allclose(ours, theirs, rtol=1e-9, atol=1e-12)


def race(
    work: str,
    peer_name: str,
    ours: Callable[[], Any],
    peer: Callable[[], Any],
    at_least: float,
    check: Callable[[Any, Any], None] = equal,
) -> Row:
    """Both sides are timed by the same rule; ``check`` raises if their results disagree."""
    ours()  # compiles
    our_time, our_result = best_time(ours)
    peer_time, peer_result = best_time(peer)
    check(our_result, peer_result)
    ratio = peer_time / our_time
    beside, measured = f"{peer_name}, {seconds(peer_time)}", f"{seconds(our_time)}, **{ratio:,.1f} ×**"
    return Row(work, beside, measured, f"{at_least:g} ×", ratio >= at_least)


@dataclass(frozen=True)
class Run:
    stdout: str
    seconds: float
    #: The most resident memory that the process and its children held at once, in bytes.
    peak: int


def run_process(command: Sequence[Any], **options: Any) -> Run:
    start, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile("w+") as stdout:
        process = psutil.Popen([str(part) for part in command], stdout=stdout, **options)
        while process.poll() is None:
            try:
                peak = max(peak, sum(p.memory_info().rss for p in (process, *process.children(recursive=True))))
            except psutil.NoSuchProcess:
                continue
            time.sleep(0.02)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, process.args)
        stdout.seek(0)
        return Run(stdout.read(), time.perf_counter() - start, peak)
