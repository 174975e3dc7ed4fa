"""A Gram on disk, interrupted in every way."""

import errno
import itertools
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import structkern as sk
from structkern.engine import disk, partial_file, tiles
from structkern.engine.partial_file import PartialFile, open_partial
from tests import generators as make

pytestmark = pytest.mark.skipif(os.name != "posix", reason="files are locked with flock")

TEXT = make.strings(300, longest=20)
KERNEL = sk.Spectrum(2)


@pytest.fixture
def out(tmp_path, monkeypatch):
    """A path, with ten tiles and six mirroring steps for ``TEXT``, each recorded as it ends."""
    monkeypatch.setattr(tiles, "_TILE_ENTRIES", 30 * len(TEXT))
    monkeypatch.setattr(disk, "_MIRROR_STEP", 100)
    monkeypatch.setattr(partial_file, "_CHECKPOINT_SECONDS", 0)
    return tmp_path / "K.npy"


def interrupt(out, writes, kernel=KERNEL, samples=(TEXT,), error=KeyboardInterrupt):
    """Fail in the middle of a step, leaving rubbish where it was to write."""
    counter, write = itertools.count(), PartialFile.__setitem__

    def failing(self, place, tile):
        if next(counter) < writes:
            return write(self, place, tile)
        rows, columns = place
        above = np.arange(rows.start, rows.stop)[:, None] < np.arange(columns.start, columns.stop)
        write(self, place, np.where(above, np.nan, tile))
        raise error

    with pytest.MonkeyPatch.context() as patch, sk.config_context(n_threads=1):
        patch.setattr(PartialFile, "__setitem__", failing)
        with pytest.raises((KeyboardInterrupt, OSError)) as caught:
            sk.gram(kernel, *samples, out=out)
    return caught.value


def steps_taken(monkeypatch):
    steps, note = [], PartialFile.note
    monkeypatch.setattr(PartialFile, "note", lambda self, step: (steps.append(step), note(self, step)))
    return steps


@pytest.mark.parametrize("done", range(16))
def test_it_resumes_at_any_step_with_other_threads_and_budget(out, monkeypatch, done):
    interrupt(out, done)
    assert not out.exists()
    steps = steps_taken(monkeypatch)
    with sk.config_context(n_threads=3, memory=[1000, 2**30][done % 2]):
        assert_array_equal(sk.gram(KERNEL, TEXT, out=out), KERNEL(TEXT))
    assert sorted(steps) == list(range(done, 16))


def test_it_resumes_in_another_process_after_sigkill(tmp_path, monkeypatch):
    script = f"""
import os, signal, structkern as sk
from structkern.engine import partial_file
from tests import generators as make
note, partial_file._CHECKPOINT_SECONDS = partial_file.PartialFile.note, 0
partial_file.PartialFile.note = lambda self, step: note(self, step) if step < 3 else os.kill(os.getpid(), 9)
sk.set_config(n_threads=1)
X = make.strings(1000)
sk.gram(sk.Gaussian(over=sk.Spectrum(2, weighting="tfidf")).fit(X), X, out={str(tmp_path / "K.npy")!r})
"""
    killed = subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parents[2], timeout=300, check=False)
    assert killed.returncode == -signal.SIGKILL
    assert [path.name for path in tmp_path.iterdir()] == ["K.npy.partial"]
    with pytest.raises(ValueError, match=r"pickled|magic"):
        np.load(tmp_path / "K.npy.partial")
    X, steps = make.strings(1000), steps_taken(monkeypatch)
    kernel = sk.Gaussian(over=sk.Spectrum(2, weighting="tfidf")).fit(X)
    assert_array_equal(sk.gram(kernel, X, out=tmp_path / "K.npy"), kernel(X))
    assert min(steps) == 3


def test_it_is_not_resumed_with_other_work_and_loses_nothing(out, monkeypatch):
    def tfidf(analyzer=list, training=TEXT, **parameters):
        return sk.Spectrum(2, weighting="tfidf", analyzer=analyzer, **parameters).fit(training)

    Y = TEXT[::-1]
    interrupt(out, 4, tfidf(), (TEXT, Y))
    for kernel, samples, dtype in [
        (tfidf(match="min"), (TEXT, Y), "float64"),
        (tfidf(training=TEXT[:100]), (TEXT, Y), "float64"),
        (tfidf(analyzer=sorted), (TEXT, Y), "float64"),
        (tfidf(), ([*TEXT[:-1], "other"], Y), "float64"),
        (tfidf(), (TEXT, list(TEXT)), "float64"),
        (tfidf(), (TEXT,), "float64"),
        (tfidf(), (TEXT, Y), "float32"),
    ]:
        with pytest.raises(ValueError, match=r"K.npy.partial is an unfinished Gram of another kernel.*delete it"):
            sk.gram(kernel, *samples, out=out, dtype=dtype)
    steps = steps_taken(monkeypatch)
    assert_array_equal(sk.gram(tfidf(), TEXT, Y, out=out), tfidf()(TEXT, Y))
    assert min(steps) == 4


@pytest.mark.parametrize("keep", [0, 30, 5000])
def test_a_truncated_partial_file_is_begun_again(out, keep):
    interrupt(out, 8)
    os.truncate(f"{out}.partial", keep)
    assert_array_equal(sk.gram(KERNEL, TEXT, out=out), KERNEL(TEXT))


def test_an_older_file_stays_whole_until_the_new_one_is(out):
    older = sk.gram(KERNEL, TEXT[:5], out=out)
    interrupt(out, 12)
    assert_array_equal(np.load(out), KERNEL(TEXT[:5]))
    assert_array_equal(sk.gram(KERNEL, TEXT, out=out), KERNEL(TEXT))
    assert_array_equal(older, KERNEL(TEXT[:5]))


def test_only_an_unbroken_run_of_steps_is_recorded(out):
    def attempt(*steps):
        with open_partial(out, (2, 2), np.dtype(float), "f" * 40) as file:
            for step in steps:
                file.note(step)
            raise RuntimeError(f"{file.done} done")

    for steps, done in [((1, 0, 3, 4), 2), ((), 2), ((2,), 3)]:
        with pytest.raises(RuntimeError, match=f"{done} done"):
            attempt(*steps)


def test_a_second_writer_is_turned_away(out):
    with open_partial(out, (1, 2), np.dtype(float), "f" * 40) as first:
        first[0:1, 0:2] = np.array([[1.0, 2.0]])
        with pytest.raises(ValueError, match="Another run is writing"):
            sk.gram(KERNEL, TEXT, out=out)
        first.finish(out)
    assert np.load(out).tolist() == [[1.0, 2.0]]


def test_a_writer_that_gets_the_lock_late_leaves_the_finished_file_alone(out, monkeypatch):
    import fcntl

    def after_another_has_finished(*arguments):
        monkeypatch.undo()
        sk.gram(KERNEL, TEXT[:5], out=out)
        fcntl.flock(*arguments)

    monkeypatch.setattr(fcntl, "flock", after_another_has_finished)
    with pytest.raises(ValueError, match="Another run is writing"):
        sk.gram(KERNEL, TEXT, out=out)
    assert_array_equal(np.load(out), KERNEL(TEXT[:5]))


def test_a_disk_without_room_is_refused_at_once(out, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=500_000))
    with pytest.raises(OSError, match=r"No space left.*needs 720.0 kB of disk space, and 500.0 kB is free"):
        sk.gram(KERNEL, TEXT, out=out)
    assert not any(out.parent.iterdir())


def test_a_disk_that_fills_keeps_the_work_done(out, monkeypatch):
    error = interrupt(out, 7, error=OSError(errno.ENOSPC, "No space left on device"))
    assert error.errno == errno.ENOSPC
    assert "Make room and run again" in str(error)
    steps = steps_taken(monkeypatch)
    assert_array_equal(sk.gram(KERNEL, TEXT, out=out), KERNEL(TEXT))
    assert min(steps) == 7
