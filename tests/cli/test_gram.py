import errno
import shutil
import socket
import subprocess
from unittest.mock import Mock

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import load_svmlight_file

import structkern as sk
from structkern.cli import gram_files
from structkern.cli.app import main
from structkern.engine.partial_file import PartialFile

TRAIN = [f"{words} {i}" for i in range(6) for words in ("see you at lunch", "win free cash now", "your bill is due")]
TEST = ["win cash", "your bill", "a parcel is on its way"]
SPEC = "Spectrum(k=(1, 2), weighting='tfidf')"
FITTED = sk.Spectrum(k=(1, 2), weighting="tfidf").fit(TRAIN)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table("train.csv", ["ham", "spam", "bill"] * 6, TRAIN)
    table("test.csv", ["spam", "bill", "advert"], TEST)


def table(name, labels, samples, header="label,text"):
    with open(name, "w", encoding="utf-8") as file:
        print(header, *map("{},{}".format, labels, samples), sep="\n", file=file)


def gram(*arguments):
    with pytest.raises(SystemExit) as end:
        main(["gram", *arguments])
    return end.value.code


def read_libsvm(path):
    values, labels = load_svmlight_file(path, zero_based=True)
    assert values[:, 0].toarray().ravel().tolist() == list(range(1, len(labels) + 1))
    return values[:, 1:].toarray(), labels.tolist()


@pytest.mark.parametrize(
    ("name", "load"),
    [("K.npy", np.load), ("K.CSV", lambda path: np.loadtxt(path, delimiter=",")), ("K", lambda p: read_libsvm(p)[0])],
)
def test_every_format_holds_every_bit_of_a_kernel_fitted_on_the_training_side(tmp_path, name, load):
    assert gram("train.csv", "--kernel", SPEC, "-o", name) == 0
    assert_array_equal(load(name), FITTED(TRAIN))
    assert gram("test.csv", "--against", "train.csv", "--kernel", SPEC, "-o", name) == 0
    assert_array_equal(load(name), FITTED.transform(TEST))
    assert {path.name for path in tmp_path.iterdir()} == {"train.csv", "test.csv", name}


def test_class_numbers_agree_between_the_files(capsys):
    assert gram("train.csv", "-o", "train.libsvm") == 0
    assert gram("test.csv", "--against", "train.csv", "-o", "test.libsvm") == 0
    assert read_libsvm("train.libsvm")[1][:3] == [2, 3, 1]
    assert read_libsvm("test.libsvm")[1] == [3, 1, 4]
    assert "1 for 'bill', 2 for 'ham', 3 for 'spam', 4 for 'advert'" in capsys.readouterr().err


def test_numbers_stay_as_they_are_and_no_target_is_zero(tmp_path, capsys):
    table("numbers.csv", [-1.5, 0.1, 7], TEST)
    (tmp_path / "bare.csv").write_text("\n".join(["text", *TEST]))
    assert gram("numbers.csv", "-o", "K") == 0
    assert read_libsvm("K")[1] == [-1.5, 0.1, 7]
    assert gram("bare.csv", "--against", "train.csv", "-o", "K") == 0
    assert read_libsvm("K")[1] == [0, 0, 0]
    assert gram("bare.csv", "--against", "train.csv", "--y", "label", "-o", "K.npy") == 0
    assert gram("test.csv", "--against", "numbers.csv", "-o", "K") == 2
    assert "training targets are numbers" in capsys.readouterr().err


def test_libsvm_files_hold_zeros_but_no_subnormal_numbers(tmp_path):
    table("far.csv", [1, 2], [0, 38], "label,position")
    assert 0 < sk.Gaussian()([[0], [38]])[0, 1] < 1e-308
    assert gram("far.csv", "--kernel", "Gaussian()", "-o", "K") == 0
    assert (tmp_path / "K").read_text() == "1 0:1 1:1 2:0\n2 0:2 1:0 2:1\n"


@pytest.mark.skipif(not shutil.which("svm-train"), reason="LIBSVM's programs are not installed")
def test_libsvm_trains_and_predicts(tmp_path):
    gram("train.csv", "-o", "train.libsvm")
    gram("test.csv", "--against", "train.csv", "-o", "test.libsvm")
    subprocess.run(["svm-train", "-q", "-t", "4", "train.libsvm", "model"], check=True)
    subprocess.run(["svm-predict", "-q", "test.libsvm", "model", "predicted"], check=True)
    assert (tmp_path / "predicted").read_text().split()[:2] == ["3", "1"]


def test_a_failure_while_writing_text_loses_no_work(tmp_path, monkeypatch, capsys):
    with monkeypatch.context() as patch:
        patch.setattr(np, "savetxt", Mock(side_effect=OSError(errno.ENOSPC, "No space left on device")))
        assert gram("train.csv", "--kernel", SPEC, "-o", "K.csv") == 2
    assert "No space left" in capsys.readouterr().err
    assert not (tmp_path / "K.csv").exists()
    with monkeypatch.context() as patch:
        patch.setattr(PartialFile, "__setitem__", None)
        assert gram("train.csv", "--kernel", SPEC, "-o", "K.csv") == 0
    assert_array_equal(np.loadtxt("K.csv", delimiter=","), FITTED(TRAIN))


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch, capsys):
    pytest.importorskip("distributed")
    monkeypatch.setattr(gram_files, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        assert gram("train.csv", "--scheduler", address, "-o", "K.npy") == 2
    assert f"Cannot reach a Dask scheduler at '{address}'" in capsys.readouterr().err


def test_skipped_rows_are_reported_and_queries_need_no_label(capsys):
    table("gaps.csv", ["ham", "", "spam", "ham"], [*TEST, "at lunch"])
    assert gram("gaps.csv", "--against", "gaps.csv", "-o", "K.npy") == 0
    assert np.load("K.npy").shape == (4, 3)
    assert "Row 3 has no value" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-o", "train.csv"], "is an input"),
        (["--against", "test.csv", "-o", "test.csv"], "is an input"),
        (["-o", "K.xlsx"], "cannot be written as .xlsx"),
        (["-o", "absent/K.npy"], "no folder"),
        (["-o", "K.npy", "--kernel", "Spectrun()"], "Did you mean Spectrum"),
        (["-o", "K.npy", "--kernel", "SubsetTree()"], "train.csv: Row 2"),
    ],
)
def test_bad_input_gets_a_message_and_writes_nothing(tmp_path, capsys, arguments, message):
    assert gram("train.csv", *arguments) == 2
    assert message in capsys.readouterr().err
    assert {path.name for path in tmp_path.iterdir()} == {"train.csv", "test.csv"}
