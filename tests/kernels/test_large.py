"""``gram`` in memory and in a file. Interruptions are in tests/engine/test_disk.py, and Dask in tests/test_dask.py."""

import io
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.exceptions import NotFittedError
from threadpoolctl import threadpool_limits

import structkern as sk
from structkern.engine import disk
from tests import generators as make

TEXT = make.strings(700, longest=20)
CASES = {
    "strips": (sk.Spectrum((1, 3)), TEXT),
    "squares": (sk.Gaussian(5.0), make.points(700, 20)),
    "pairs": (sk.Subsequence(3), TEXT[:150]),
    "graphs": (sk.WeisfeilerLehman(2) + 0.5 * sk.ShortestPath(), make.graphs(150)),
}


def saved(matrix):
    file = io.BytesIO()
    np.save(file, matrix)
    return file.getvalue()


@pytest.mark.parametrize("dtype", ["float64", np.float32])
@pytest.mark.parametrize("case", CASES)
def test_the_file_is_what_numpy_saves_of_the_kernels_own_matrix(tmp_path, monkeypatch, case, dtype):
    monkeypatch.setattr(disk, "_MIRROR_STEP", 300)
    kernel, X = CASES[case]
    for arguments, memory in [((X,), 2**30), ((X,), 1000), ((X[:40], X), 2**30), ((X, X[:40]), 1000)]:
        with threadpool_limits(1):  # A small Gram is otherwise left to BLAS's own threads, which round differently.
            expected = kernel(*arguments).astype(dtype)
        with sk.config_context(memory=memory):
            result = sk.gram(kernel, *arguments, out=tmp_path / "K.npy", dtype=dtype)
            assert saved(sk.gram(kernel, *arguments, dtype=dtype)) == saved(expected)
        assert (tmp_path / "K.npy").read_bytes() == saved(expected)
        assert isinstance(result, np.memmap)
        assert not result.flags.writeable
        assert [path.name for path in tmp_path.iterdir()] == ["K.npy"]


@pytest.mark.parametrize(("X", "Y", "shape"), [([], None, (0, 0)), ([], ["a"], (0, 1)), (["a"], [], (1, 0))])
def test_no_samples_give_an_empty_matrix(tmp_path, X, Y, shape):
    assert sk.gram(sk.Spectrum(), X, Y).shape == shape
    assert sk.gram(sk.Spectrum(), X, Y, out=str(tmp_path / "K.npy")).shape == shape


def test_streaming_keeps_to_the_budget(tmp_path):
    X, budget = make.points(2000), 4e6
    sk.gram(sk.Gaussian(), X[:5])
    tracemalloc.start()
    with sk.config_context(memory=budget, n_threads=32):
        result = sk.gram(sk.Gaussian(), X, out=tmp_path / "K.npy")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < budget < result.nbytes / 3


def test_a_matrix_too_large_for_memory_is_refused():
    with pytest.raises(MemoryError, match=r"4.0 TB.*gram\(out="):
        sk.gram(sk.Linear(), np.zeros((10**6, 1)), dtype="float32")


@pytest.mark.parametrize(("value", "fault"), [(1e30, "overflows"), (1e-30, "underflows")])
def test_values_beyond_float32_are_refused(tmp_path, value, fault):
    X = [[1.0], [0.0], [value]]
    for arguments in (X,), (X, X[:1]), (X[:1], X):
        for out in None, tmp_path / "K.npy":
            with pytest.raises(ValueError, match=f"Sample 2 {fault} float32"):
                sk.gram(sk.Linear(), *arguments, out=out, dtype="float32")
    assert not any(tmp_path.iterdir())
    assert sk.gram(sk.Linear(), X)[2, 2] == value * value


def test_a_kernel_that_learns_must_be_fitted():
    kernel = sk.Spectrum(weighting="tfidf")
    with pytest.raises(NotFittedError, match="fit"):
        sk.gram(kernel, TEXT)
    assert_array_equal(sk.gram(kernel.fit(TEXT[:50]), TEXT[50:60], TEXT[:50]), kernel.transform(TEXT[50:60]))


def test_a_link_leads_to_the_file_that_is_replaced(tmp_path):
    (tmp_path / "link.npy").symlink_to(tmp_path / "K.npy")
    sk.gram(sk.Spectrum(), TEXT[:3], out=tmp_path / "link.npy")
    assert np.load(tmp_path / "K.npy").shape == (3, 3)


def test_bad_arguments_are_named(tmp_path):
    for options, message in [
        ({"dtype": "int32"}, "dtype must be"),
        ({"dtype": "no such type"}, "dtype must be"),
        ({"dtype": None}, "dtype must be"),
        ({"out": np.empty((3, 3))}, "out must be"),
        ({"out": tmp_path}, "is a folder"),
        ({"out": tmp_path / "absent" / "K.npy"}, "there is no folder"),
        ({"kernel": "precomputed"}, "kernel must be a kernel"),
        ({"X": "text"}, "Put it in a list"),
    ]:
        with pytest.raises(ValueError, match=message):
            sk.gram(**{"kernel": sk.Spectrum(), "X": TEXT[:3]} | options)
