import csv
import io
import json
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

from structkern import KernelRidgeRegressor, KernelSVC, Polynomial, Spectrum, load_model, save_model
from structkern.cli.app import main
from structkern.cli.options import parse_size
from tests.selection.samples import messages, noisy_curve

QUICK = ("--kernel", "Spectrum(3)", "--model", "svm")


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    @property
    def rows(self):
        assert self.status == 0, self.err
        return list(csv.DictReader(io.StringIO(self.out, newline="")))


def write(name, header, rows):
    with open(name, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write("texts.csv", ["text", "label"], zip(*messages(36), strict=True))
    X, y = noisy_curve(40)
    write("curve.csv", ["time", "target"], zip(X[:, 0], y, strict=True))

    def run(*arguments):
        with pytest.raises(SystemExit) as ending:
            main(arguments)
        return Result(ending.value.code or 0, *capsys.readouterr())

    return run


def test_help_imports_neither_numba_nor_scikit_learn():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "structkern", "--help"], capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numba", "sklearn", "pandas"}
    assert all(command in done.stdout for command in ("demo", "evaluate", "train", "predict", "explain", "gram"))


def test_the_demo_learns_text_and_graphs_without_extras(run, monkeypatch):
    for extra in ("rdkit", "matplotlib", "dask", "Bio"):
        monkeypatch.setitem(sys.modules, extra, None)
    result = run("demo")
    accuracies = [float(line.split()[1]) for line in result.out.splitlines() if line.startswith("accuracy")]
    assert (result.status, len(accuracies)) == (0, 2)
    assert min(accuracies) > 0.85


def test_evaluate_prints_one_object_and_says_what_it_took(run):
    with open("texts.csv", "a") as file:
        file.write("no label on this one,\n")
    result = run("evaluate", "texts.csv", "--json", "--folds", "3", "--report", "report.html", *QUICK)
    found = result.json
    assert [found[key] for key in ("task", "n_samples", "n_skipped", "kernel")] == [
        "classification",
        36,
        1,
        "Spectrum()",
    ]
    assert set(found["scores"]) == {"accuracy", "balanced_accuracy", "f1_macro", "roc_auc", "average_precision"}
    assert found["scores"]["accuracy"] > 0.9 > found["baseline"]["accuracy"]
    assert all(words in result.err for words in ("x is 'text'; y is 'label'", "Task: classification", "Row 38 has no"))
    assert "texts.csv" in Path("report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("options", "model"),
    [
        (["--model", "svm", "--kernel", "Gaussian()"], "svm"),
        (["--kernel", "Epanechnikov()"], "nw"),
        (["--kernel", "Gaussian().on('time')", "--landmarks", "8", "--memory", "10MB"], "ridge"),
    ],
)
def test_evaluate_regression(run, options, model):
    found = run("evaluate", "curve.csv", "--json", "--folds", "2", *options).json
    assert (found["task"], found["model"], set(found["scores"])) == ("regression", model, {"rmse", "mae", "r2"})
    assert found["scores"]["r2"] > 0.6


def test_a_test_file_is_scored_by_its_own_labels(run):
    texts, labels = messages(12, seed=1)
    write(
        "test.csv",
        ["label", "text"],
        [("ham" if y == "spam" else "spam", t) for t, y in zip(texts, labels, strict=True)],
    )
    found = run("evaluate", "texts.csv", "--test", "test.csv", "--json", *QUICK).json
    assert (found["n_scored"], found["scores"]["accuracy"]) == (12, 0)


def test_groups_and_scaffolds_keep_copies_in_one_fold(run):
    pytest.importorskip("rdkit")
    rings = [
        ("C1" + "C" * size + "1" + tail, size, size + 0.5) for size in range(2, 8) for tail in ("O", "N", "O", "N")
    ]
    write("rings.csv", ["smiles", "series", "target"], rings)
    command = ("evaluate", "rings.csv", "--json", "--folds", "3", "--kernel", "WeisfeilerLehman(1)")
    assert "have a duplicate" in run(*command).err
    assert run(*command, "--split", "scaffold").json["n_duplicates"] == 0
    assert run(*command, "--group", "series").json["n_duplicates"] == 0


def test_predict_writes_every_row_in_order_and_keeps_text_as_text(run):
    texts, labels = messages(30)
    write(
        "train.csv",
        ["text", "label"],
        [(t, "=SPAM()" if y == "spam" else "-1") for t, y in zip(texts, labels, strict=True)],
    )
    assert run("train", "train.csv", "-o", "model", *QUICK).status == 0
    ids = ["=1+1", "-7", "@home", "+x", "-2+3", "007", "007", "-1.5e3"]
    write("new.csv", ["id", "text"], zip(ids, texts, strict=False))
    rows = run("predict", "model", "new.csv").rows
    assert list(rows[0]) == ["id", "prediction", "probability_-1", "probability_=SPAM()"]
    assert [row["id"] for row in rows] == ["'=1+1", "-7", "'@home", "'+x", "'-2+3", "007", "007", "-1.5e3"]
    assert [row["prediction"] for row in rows[:3]] == ["'=SPAM()", "-1", "-1"]
    assert [float(row["probability_-1"]) for row in rows] == load_model("model").predict_proba(texts[:8])[:, 0].tolist()


def test_a_row_that_cannot_be_predicted_keeps_its_place_with_the_reason(run):
    assert run("train", "curve.csv", "-o", "model", "--kernel", repr(Polynomial(5))).status == 0
    write("new.csv", ["id", "time"], [("a", 4.7), ("b", "n/a"), ("c", 1e200), ("d", 1.6)])
    assert "Predicted 2 of 4 rows" in run("predict", "model", "new.csv", "-o", "out.csv").err
    rows = Result(0, Path("out.csv").read_text(), "").rows
    assert [row["id"] for row in rows] == list("abcd")
    assert [float(rows[i]["prediction"]) for i in (0, 3)] == pytest.approx([-1, 1], abs=0.3)
    assert [bool(row["std"]) for row in rows] == [not row["reason"] for row in rows] == [True, False, False, True]
    assert rows[1]["reason"].startswith("Row 3 has 'n/a'")
    assert rows[2]["reason"].startswith("Row 4 overflows")


def test_predict_takes_models_saved_from_python(run):
    texts, labels = messages(36)
    save_model(KernelSVC(Spectrum()).fit(texts, labels), "model")
    assert [row["prediction"] for row in run("predict", "model", "texts.csv").rows] == labels
    X, y = noisy_curve(40)
    save_model(KernelRidgeRegressor().fit(X, np.column_stack([y, -y])), "model")
    (row, *_) = run("predict", "model", "curve.csv", "--x", "time").rows
    assert list(row) == ["id", "prediction_1", "prediction_2", "std_1", "std_2"]
    assert float(row["prediction_1"]) == -float(row["prediction_2"])
    save_model(Spectrum().fit(texts), "model")
    assert "no fitted classifier or regressor" in run("predict", "model", "texts.csv").err


def test_a_kernel_on_columns_says_which_to_read(run):
    texts, kernel = messages(12)[0], ("--kernel", "Spectrum().on('remark')")
    write("table.csv", ["ID", "remark", "pIC50"], [(f"r{i}", text, len(text) / 7) for i, text in enumerate(texts)])
    assert "x is 'remark' (text); y is 'pIC50'" in run("train", "table.csv", "-o", "model", *kernel).err
    assert run("gram", "table.csv", "-o", "gram.npy", *kernel).status == 0
    np.testing.assert_allclose(np.load("gram.npy"), Spectrum()(texts))


def test_gram_minds_an_unclear_target_only_where_it_matters(run):
    texts = messages(12)[0]
    write("table.csv", ["text", "a", "b"], [(text, i / 7, i / 9) for i, text in enumerate(texts)])
    assert run("gram", "table.csv", "-o", "gram.npy", "--kernel", "Spectrum()").status == 0
    np.testing.assert_allclose(np.load("gram.npy"), Spectrum()(texts))
    assert "could be the target" in run("gram", "table.csv", "-o", "gram.svm").err
    write("numbers.csv", ["a", "b", "c"], np.random.default_rng(0).random((12, 3)))
    assert "could be the target" in run("gram", "numbers.csv", "-o", "numbers.npy").err


def test_markup_and_escapes_in_a_file_reach_the_terminal_as_text(run):
    texts, labels = messages(30)
    names = {"ham": "[/bold]x[red]", "spam": "\x1b[2Jgone"}
    write("odd.csv", ["text", "label"], zip(texts, map(names.get, labels), strict=True))
    result = run("evaluate", "odd.csv", "--folds", "2", *QUICK)
    assert all(shown in result.out for shown in ("[/bold]x[red]", r"\x1b[2Jgone"))
    assert "\x1b" not in result.out + result.err


@pytest.mark.parametrize(
    ("values", "options", "task"),
    [
        ([1, 2, 3] * 8, [], "classification"),
        ([0.5, 1.5] * 12, [], "classification"),
        (range(24), [], "regression"),
        ([0.5, 1, 1.5] * 8, [], "regression"),
        ([1, 2, 3] * 8, ["--task", "regression"], "regression"),
        ([0.5, 1, 1.5] * 8, ["--task", "classification"], "classification"),
    ],
)
def test_the_task_follows_the_targets(run, values, options, task):
    write("data.csv", ["text", "target"], zip(messages(24)[0], values, strict=True))
    result = run("train", "data.csv", "-o", "model", *QUICK, *options)
    assert (result.status, f"Task: {task}" in result.err) == (0, True)


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("evaluate missing.csv", "missing.csv"),
        ("evaluate texts.csv --kernel Spectrun()", "Did you mean Spectrum?"),
        ("evaluate texts.csv --kernel Gaussian()", "reads vector samples"),
        ("evaluate texts.csv --kernel SubsetTree()", "texts.csv: Row 2 "),
        ("gram curve.csv --kernel Spectrum() -o gram.csv", "reads string samples"),
        ("evaluate texts.csv --task regression", "regression needs numbers"),
        ("evaluate texts.csv --split scaffold", "one column of molecules"),
        ("evaluate texts.csv --split scaffold --test texts.csv", "give only one"),
        ("evaluate texts.csv --folds 50", "at least 50 samples"),
        ("evaluate texts.csv --x label --y text", "too few of each"),
        ("evaluate texts.csv --memory 4", "like 4GB"),
        ("evaluate texts.csv --scoring r2", "'r2' does not suit"),
        ("evaluate curve.csv --scoring accuracy", "'accuracy' does not suit"),
        ("evaluate curve.csv --class-weight balanced", "task is regression"),
        ("evaluate curve.csv --kernel Uniform() --model ridge", "not positive definite"),
        ("evaluate texts.csv --report ./texts.csv", "would be lost"),
        ("train texts.csv -o texts.csv", "would be lost"),
        ("train . -o texts.csv", "would be lost"),
        ("train texts.csv -o nowhere/model", "no folder nowhere"),
        ("predict texts.csv curve.csv", "Cannot load the model file"),
        ("predict texts.csv curve.csv -o texts.csv", "would be lost"),
    ],
)
def test_bad_input_gives_one_message_and_status_2(run, command, words):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = run(*command.split())
    assert (result.status, result.out, result.err.count("Error: ")) == (2, "", 1)
    assert words in result.err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize(
    ("text", "size"), [("4GB", 4e9), ("512 MiB", 2**29), ("1.5g", 1.5e9), ("2e9", 2e9), ("100000", 1e5)]
)
def test_sizes(text, size):
    assert parse_size(text) == size
