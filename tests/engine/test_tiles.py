import io
import sys
import threading
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from threadpoolctl import threadpool_info

from structkern import Gaussian, Spectrum, config_context, set_config
from structkern.engine import config, threads, tiles
from structkern.engine.config import get_config
from structkern.engine.operator import HeldGram, LazyGram, hold
from tests import generators as make

TEXTS = make.strings(40, "abc")


@pytest.fixture
def small_tiles(monkeypatch):
    monkeypatch.setattr(threads, "QUICK", 0)
    monkeypatch.setattr(tiles, "_tile_shape", lambda *_: (7, 3))


@pytest.mark.parametrize(
    "kernel", [Spectrum(2) + 2 * Spectrum(1), Gaussian(over=Spectrum(2))], ids=["features", "tiles"]
)
def test_operators_agree_with_the_matrix(kernel, small_tiles):
    K, index = kernel(TEXTS), np.array([30, 2, 2, 17, 5])
    part, v = K[np.ix_(index, index)], np.array([[1.0, 2], [0, 0], [3, 0], [-1, 1], [0, 5]])
    for gram in (HeldGram(K).take(index), LazyGram(kernel._encode(TEXTS)).take(index)):
        assert_allclose(gram.dense(), part)
        assert_allclose(gram.diag, part.diagonal())
        assert_allclose(gram.rows(np.array([3, 0])), part[[3, 0]])
        assert_allclose(gram.matvec(v), part @ v, atol=1e-14)
        assert_allclose(gram.matvec(v[:, 0]), part @ v[:, 0], atol=1e-14)


def test_row_blocks_come_in_order(small_tiles):
    encoding = Spectrum(2)._encode(TEXTS)
    assert_allclose(np.vstack(tiles.map_rows(encoding, encoding, lambda _, block: block)), Spectrum(2)(TEXTS))


def test_a_gram_too_big_is_refused_before_any_work():
    with pytest.raises(MemoryError, match=r"8\.0 TB.*gram\(out=\.\.\.\).*n_landmarks"):
        Spectrum()([None] * 10**6)
    with config_context(memory=1000), pytest.raises(MemoryError, match=r"12\.8 kB.*budget"):
        hold(Spectrum()._encode(TEXTS))


def test_a_gram_needs_little_more_than_itself():
    X = make.points(2000)
    Gaussian()(X[:50])
    tracemalloc.start()
    with config_context(n_threads=2):
        size = Gaussian()(X).nbytes
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.25 * size


def test_the_earliest_failure_is_raised_and_blas_is_restored():
    before = threadpool_info()
    with pytest.raises(KeyError, match="3"):
        threads.run_tasks({0: 0, 1: 1, 2: 2}.__getitem__, range(50))
    assert threadpool_info() == before


def test_a_pool_has_the_configured_threads():
    everyone = threading.Barrier(3, timeout=60)
    with config_context(n_threads=3):
        assert_array_equal(sorted(threads.run_tasks(lambda _: everyone.wait(), range(3))), [0, 1, 2])


def test_a_context_is_local_and_set_config_is_not(monkeypatch):
    monkeypatch.setattr(config, "_process_wide", {})
    set_config(memory=1e6)
    seen = []
    with config_context(memory=5):
        thread = threading.Thread(target=lambda: seen.append(get_config().memory))
        thread.start()
        thread.join()
        seen.append(get_config().memory)
    assert [*seen, get_config().memory] == [10**6, 5, 10**6]
    with pytest.raises(ValueError, match="n_threads must be"):
        set_config(n_threads=0)


@pytest.mark.parametrize(("terminal", "asked"), [(True, True), (True, False), (False, True)])
def test_progress_shows_only_on_a_terminal_when_asked(terminal, asked, small_tiles, monkeypatch):
    stream = io.StringIO()
    stream.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("TTY_INTERACTIVE", "1")
    with config_context(progress=asked):
        Spectrum()(TEXTS)
    assert ("Gram" in stream.getvalue()) == (terminal and asked)
