"""Threads, processes, Ctrl-C and the compiler's cache. Time limits here only guard against hanging."""

import multiprocessing
import os
import pickle
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import structkern as sk
from structkern.engine import threads
from tests import generators as make

PATIENCE = 300
TEXT, GRAPHS, POINTS = make.strings(90, longest=30), make.graphs(90), make.points(90)
TARGETS = POINTS[:, 0]
posix = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")


@pytest.fixture(autouse=True)
def pools_even_for_small_work(monkeypatch):
    monkeypatch.setattr(threads, "QUICK", 0)


@pytest.fixture(scope="module")
def calls():
    """Methods of fitted kernels and models, each with its samples."""
    return [
        (sk.Spectrum((1, 3), weighting="tfidf").fit(TEXT).transform, TEXT),
        (sk.Subsequence(3).fit(TEXT).transform, TEXT),
        (sk.KernelSVC(sk.WeisfeilerLehman(2)).fit(GRAPHS, TARGETS > 0).decision_function, GRAPHS),
        (sk.KernelRidgeRegressor(sk.Spectrum(2), n_landmarks=20).fit(TEXT, TARGETS).predict, TEXT),
        (sk.NadarayaWatsonRegressor(sk.Epanechnikov(2.0)).fit(POINTS, TARGETS).predict, POINTS),
    ]


def test_many_threads_share_one_fitted_object(calls):
    together = threading.Barrier(8, timeout=PATIENCE)
    for call, samples in calls:
        # A copy has yet to build its indexes, and the threads race to do so.
        fresh = pickle.loads(pickle.dumps(call))

        def share(number, fresh=fresh, samples=samples):
            together.wait()
            with sk.config_context(n_threads=1 + number % 3):
                return fresh(samples[number::8])

        with ThreadPoolExecutor(8) as pool:
            for number, result in enumerate(pool.map(share, range(8))):
                assert_allclose(result, call(samples)[number::8], atol=1e-12)


@pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork:DeprecationWarning")
@pytest.mark.parametrize("method", [pytest.param("fork", marks=posix), "spawn"])
def test_a_child_process_gives_the_same_results(calls, method):
    expected = [call(samples) for call, samples in calls]
    with multiprocessing.get_context(method).Pool(1) as pool:
        for (call, samples), wanted in zip(calls, expected, strict=True):
            assert_allclose(pool.apply_async(call, [samples]).get(PATIENCE), wanted, atol=1e-12)


@posix
@pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork:DeprecationWarning")
def test_a_child_forked_while_a_pool_runs_can_start_its_own():
    kernel, inside, release = sk.Spectrum(2), threading.Event(), threading.Event()
    expected = kernel(TEXT)
    busy = threading.Thread(target=threads.run_tasks, args=(lambda _: (inside.set(), release.wait(PATIENCE)), [0]))
    busy.start()
    try:
        inside.wait(PATIENCE)
        with multiprocessing.get_context("fork").Pool(1) as pool:
            assert_allclose(pool.apply_async(kernel, [TEXT]).get(PATIENCE), expected)
    finally:
        release.set()
        busy.join()


def python(script, **options):
    return subprocess.Popen(
        [sys.executable, "-c", script], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options
    )


def finish(process):
    try:
        return process.communicate(timeout=PATIENCE)
    finally:
        process.kill()


#: At its full size each job would outlast the time limit; a small run first compiles it.
INTERRUPTED = """
import os, signal, threading, warnings
import numpy as np, structkern as sk
signal.signal(signal.SIGINT, signal.default_int_handler)
warnings.simplefilter("ignore")
rng = np.random.default_rng(0)
texts, points = ["".join(rng.choice(list("abcdefgh"), 400))] * 5000, rng.normal(size=(200_000, 2))
noise = rng.random(len(points)) < 0.5

def long_gram(full):
    sk.Subsequence(8)(texts if full else texts[:9])

def long_svm(full):
    sk.KernelSVC(sk.Linear(), C=1e12, tol=1e-12, max_iter=10**15 if full else 9).fit(points[:200], noise[:200])

def long_ridge(full):
    n = None if full else 9
    sk.KernelRidgeRegressor(sk.Gaussian(0.01), alpha=1e-9, solver="matrix_free").fit(points[:n], noise[:n])

def interrupt(job):
    job(False)
    threading.Timer(0.7, os.kill, [os.getpid(), signal.SIGINT]).start()
    job(True)

for job in long_svm, long_ridge:
    try:
        interrupt(job)
    except KeyboardInterrupt:
        print(job.__name__, sk.Spectrum(1, normalize=False)(["aa"])[0, 0], flush=True)
interrupt(long_gram)
"""


@posix
def test_ctrl_c_stops_long_work_and_leaves_the_process_sound():
    process = python(INTERRUPTED)
    output, errors = finish(process)
    assert output.splitlines() == ["long_svm 4.0", "long_ridge 4.0"], errors
    assert errors.endswith("KeyboardInterrupt\n")
    assert process.returncode == -signal.SIGINT


SMALL_GRAM = "import structkern as sk; print(sk.Gaussian()([[0.0], [2.0]])[0, 1]); print(sk.__file__)"


def check_small_gram(process):
    output, errors = finish(process)
    assert (process.returncode, errors) == (0, "")
    assert float(output.splitlines()[0]) == pytest.approx(np.exp(-2))
    return output


def test_two_processes_compile_into_one_empty_cache_that_a_third_can_use(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    for process in [python(SMALL_GRAM, env=environment) for _ in range(2)]:
        check_small_gram(process)
    cached = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.nb?")}
    assert cached
    check_small_gram(python(SMALL_GRAM, env=environment))
    assert {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.nb?")} == cached


def test_an_install_with_nowhere_to_cache_still_runs(tmp_path):
    """Permissions do not bind root, so a plain file stands wherever a cache folder could be made."""
    package = tmp_path / "structkern"
    shutil.copytree(Path(sk.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    for module in list(package.rglob("__init__.py")):
        (module.parent / "__pycache__").touch()
    blocked = str(package / "__pycache__")
    environment = os.environ | dict.fromkeys(["NUMBA_CACHE_DIR", "HOME", "XDG_CACHE_HOME"], blocked)
    assert str(package) in check_small_gram(python(SMALL_GRAM, env=environment, cwd=tmp_path))
    assert not list(tmp_path.rglob("*.nb?"))
