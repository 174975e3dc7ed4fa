import html

import pytest

import structkern as sk
from structkern.cli.app import main


def run(*arguments):
    with pytest.raises(SystemExit) as stopped:
        main([str(argument) for argument in arguments])
    return stopped.value.code


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [f"m{n},{'C' * n}{end},{n + len(end) / 2}" for n in range(1, 9) for end in ("", "O")]
    (tmp_path / "train.csv").write_text("\n".join(["id,smiles,logp", *rows]))
    (tmp_path / "new.csv").write_text("id,smiles\n<b>,CCN\nbroken,C1C\nlast,OCCO\n")
    assert run("train", "train.csv", "-o", "model", "--kernel", "WeisfeilerLehman(1)") == 0
    return tmp_path


def test_each_row_is_explained_or_listed_with_its_reason(folder, capsys):
    assert run("explain", "model", "new.csv", "-o", "page.html") == 0
    page = (folder / "page.html").read_text(encoding="utf-8")
    for name, prediction in zip(["<b>", "last"], sk.load_model("model").predict(["CCN", "OCCO"]), strict=True):
        assert f'{prediction:.4g}</bdi> <span class="faint">id {html.escape(name)}<' in page
    assert "is not valid SMILES" in page
    assert "Explained 2 of 3 rows" in capsys.readouterr().err


def test_a_limit_is_stated(folder, capsys):
    assert run("explain", "model", "train.csv", "-o", "page.html", "--limit", 3) == 0
    page = (folder / "page.html").read_text(encoding="utf-8")
    assert page.count("Predicted: ") == 3
    assert "the first 3 of 16 samples" in page
    assert "--limit 0" in capsys.readouterr().err


def test_a_sample_that_the_kernel_refuses_is_listed(folder):
    sk.save_model(sk.KernelSVR(sk.RandomWalk(None, decay=0.3)).fit(["CC", "CO"], [0, 1]), "walks")
    (folder / "new.csv").write_text("smiles\nCC\nC1CC1\n")
    assert run("explain", "walks", "new.csv", "-o", "page.html") == 0
    page = (folder / "page.html").read_text(encoding="utf-8")
    assert (page.count("Predicted: "), "Skipped rows: 1" in page) == (1, True)


@pytest.mark.parametrize(
    ("model", "output", "message"), [("train.csv", "page.html", "Cannot load the model"), ("model", "new.csv", "input")]
)
def test_bad_input_writes_nothing(model, output, message, folder, capsys):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert run("explain", model, "new.csv", "-o", output) == 2
    assert message in capsys.readouterr().err
    assert {path: path.read_bytes() for path in folder.iterdir()} == before
