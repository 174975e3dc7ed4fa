"""Grams, predictions and the ``gram`` command with Dask."""

import os
import signal
from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError

import structkern as sk
from structkern.cli.app import main
from structkern.engine import cluster, tiles
from structkern.engine.config import get_config
from tests import generators as make

dask = pytest.importorskip("dask")
da, dd = pytest.importorskip("dask.array"), pytest.importorskip("dask.dataframe")

TEXT, POINTS = make.strings(40, longest=15), make.points(40)
SERIES = pd.Series(TEXT, index=range(100, 500, 10))
TABLE = pd.DataFrame({"text": TEXT, "x": POINTS[:, 0]})
KERNEL = sk.Spectrum((1, 2))
close = partial(assert_allclose, rtol=1e-11, atol=1e-13)


def uneven(series):
    """In partitions of 7, 0, 23 and 10 samples."""
    return dd.from_map(lambda run: series.iloc[slice(*run)], [(0, 7), (7, 7), (7, 30), (30, 40)], meta=series.iloc[:0])


@pytest.mark.parametrize("chunks", ["auto", 9, (7, 11), (-1, 15), ((30, 10), (5, 35))])
def test_blocks_make_the_same_matrix(chunks):
    kernel = sk.Subsequence(3, decay=0.7)  # for which k(x, y) and k(y, x) round differently
    lazy = sk.lazy_gram(kernel, TEXT, chunks=chunks)
    assert lazy.chunks == da.empty((40, 40), chunks=chunks).chunks
    K = lazy.compute()
    close(K, kernel(TEXT))
    assert_array_equal(K, K.T)
    close(sk.lazy_gram(KERNEL, TEXT, TEXT[::-1], chunks=chunks).compute(), KERNEL(TEXT, TEXT[::-1]))


@pytest.mark.parametrize(
    ("kernel", "plain", "given"),
    [
        (KERNEL, TEXT, uneven(SERIES)),
        (KERNEL, TEXT, SERIES),
        (KERNEL, [(len, "x", i % 3) for i in range(40)], None),
        (sk.WeisfeilerLehman(), make.graphs(40), None),
        (sk.Spectrum(2, weighting="tfidf").fit(TEXT[:20]), TEXT, dd.from_pandas(SERIES, npartitions=3)),
        (sk.Gaussian(), POINTS, da.from_array(POINTS, chunks=(12, 2))),
        (KERNEL.on("text") * sk.Gaussian().on("x"), TABLE, dd.from_pandas(TABLE, npartitions=3)),
    ],
)
def test_every_kind_of_collection(kernel, plain, given):
    given = plain if given is None else given
    close(sk.lazy_gram(kernel, given, chunks=9).compute(), kernel(plain))
    close(sk.lazy_gram(kernel, plain[:5], given, chunks=9).compute(), kernel(plain[:5], plain))


def test_no_samples_give_an_empty_matrix():
    assert sk.lazy_gram(KERNEL, []).compute().shape == (0, 0)
    assert sk.lazy_gram(KERNEL, TEXT, []).compute().shape == (40, 0)


def test_each_sample_is_encoded_once_late_and_on_one_thread():
    seen = []
    kernel = sk.Spectrum(2, analyzer=lambda text: seen.append((text, get_config().n_threads)) or list(text))
    lazy = sk.lazy_gram(kernel, TEXT, chunks=9)
    assert not seen
    with sk.config_context(n_threads=4):
        lazy.compute(scheduler="synchronous")
    assert sorted(seen) == sorted((text, 1) for text in TEXT)


def test_later_changes_to_the_kernel_do_not_reach_the_array():
    kernel = sk.Spectrum(1) + sk.Spectrum(2)
    expected, lazy = kernel(TEXT), sk.lazy_gram(kernel, TEXT)
    kernel.set_params(**{"spectrum-1__k": 3})
    close(lazy.compute(), expected)


def test_bad_arguments_fail_at_once():
    with pytest.raises(NotFittedError, match="fit"):
        sk.lazy_gram(sk.Spectrum(weighting="tfidf"), TEXT)
    for chunks in 0, 2.5, "rows", (1, 2, 3), ((1, 2), (3,)):
        with pytest.raises(ValueError, match="chunks"):
            sk.lazy_gram(KERNEL, TEXT, chunks=chunks)


LABELS = np.array(["short", "middling", "long"])[[min(len(text) // 5, 2) for text in TEXT]]


@pytest.mark.parametrize(
    ("model", "y", "method", "options"),
    [
        ("KernelSVC", LABELS, "predict", {}),
        ("KernelSVC", LABELS, "decision_function", {}),
        ("KernelSVR", POINTS[:, 0], "predict", {}),
        ("KernelRidgeClassifier", LABELS == "long", "predict", {}),
        ("KernelRidgeRegressor", POINTS, "predict", {"return_std": True}),
        ("KernelRidgeRegressor", POINTS[:, :1], "predict", {}),
        ("NadarayaWatsonClassifier", LABELS, "predict_proba", {}),
        ("KernelDensityEstimator", None, "score_samples", {}),
    ],
)
def test_models_predict_on_partitions(model, y, method, options):
    predict = getattr(getattr(sk, model)(sk.Gaussian(over=KERNEL)).fit(TEXT, y), method)
    expected, lazy = predict(TEXT, **options), predict(uneven(SERIES), **options)
    for ours, theirs in zip(dask.compute(*lazy), expected, strict=True) if options else [(lazy.compute(), expected)]:
        wanted = (pd.Series if theirs.ndim == 1 else pd.DataFrame)(theirs, index=SERIES.index)
        assert type(ours) is type(wanted)
        pd.testing.assert_frame_equal(pd.DataFrame(ours), pd.DataFrame(wanted), check_index_type=False)


def test_prediction_is_lazy_keeps_its_fit_and_joins_its_table():
    model, read = sk.KernelRidgeRegressor(KERNEL).fit(TEXT, POINTS[:, 0]), []
    table = dd.from_pandas(TABLE, npartitions=3).map_partitions(lambda part: read.append(1) or part, meta=TABLE[:0])
    expected, lazy = model.predict(TEXT), table.assign(y=model.predict(table["text"]))
    assert not read
    model.fit(TEXT, POINTS[:, 1])
    close(lazy.compute()["y"], expected)


def test_a_precomputed_model_predicts_on_a_lazy_gram():
    model = sk.KernelRidgeRegressor("precomputed").fit(KERNEL(TEXT), POINTS[:, 0])
    close(
        model.predict(sk.lazy_gram(KERNEL, TEXT[:9], TEXT, chunks=4)).compute(), model.predict(KERNEL(TEXT[:9], TEXT))
    )
    with pytest.raises(NotFittedError):
        sk.KernelRidgeRegressor().predict(uneven(SERIES))


def test_the_model_stands_once_in_the_graph():
    import cloudpickle

    model = sk.KernelRidgeRegressor(KERNEL).fit(make.strings(300, longest=200), np.arange(300.0))
    graph = model.predict(dd.from_pandas(SERIES, npartitions=10)).optimize().__dask_graph__()
    sizes = [len(cloudpickle.dumps(task)) for task in graph.values()]
    assert sum(size > len(cloudpickle.dumps(model)) / 2 for size in sizes) == 1


def test_on_the_cluster(client):
    model = sk.KernelRidgeClassifier(KERNEL).fit(TEXT, LABELS)
    close(sk.lazy_gram(KERNEL, uneven(SERIES), chunks=9).compute(scheduler=client), KERNEL(TEXT))
    assert model.predict(uneven(SERIES)).compute(scheduler=client).tolist() == model.predict(TEXT).tolist()


def test_errors_name_the_sample_in_the_whole_collection(client):
    broken = SERIES.mask(SERIES.index == 420)
    for samples in broken, uneven(broken):
        with pytest.raises(ValueError, match="Sample 32 is missing"):
            sk.lazy_gram(KERNEL, samples, chunks=9).compute(scheduler=client)
    with pytest.raises(ValueError, match=r"Sample 2 of partition 3 \(index 420\) is missing"):
        sk.KernelRidgeClassifier(KERNEL).fit(TEXT, LABELS).predict(uneven(broken)).compute(scheduler=client)


def test_the_command_computes_on_the_cluster(client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(cluster, "_TASK_TIME", 0)
    monkeypatch.setattr(tiles, "tile", None)  # so that nothing can be computed in this process
    texts = [f"message {i} {text}." for i, text in enumerate(TEXT)]
    pd.DataFrame({"label": LABELS, "text": texts}).to_csv("train.csv", index=False)
    pd.DataFrame({"text": texts[:20]}).to_csv("test.csv", index=False)
    for name, data in ("K.npy", ["train.csv"]), ("T.npy", ["test.csv", "--against", "train.csv"]):
        with pytest.raises(SystemExit, match="0"):
            main(["gram", *data, "--kernel", "Spectrum((1, 2))", "--scheduler", client.scheduler.address, "-o", name])
    monkeypatch.undo()
    close(K := np.load(tmp_path / "K.npy"), KERNEL(texts))
    assert_array_equal(K, K.T)
    close(np.load(tmp_path / "T.npy"), K[:20])


def test_a_killed_worker_costs_only_time(client, tmp_path):
    marker = tmp_path / "killed"

    def die_once(block, block_id=None):
        if block_id == (2, 1) and not marker.exists():
            marker.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return block

    lazy = sk.lazy_gram(KERNEL, TEXT, chunks=9).map_blocks(die_once, meta=np.empty((0, 0)))
    close(lazy.compute(scheduler=client), KERNEL(TEXT))
    assert marker.exists()
