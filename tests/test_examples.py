"""Every example runs, and shows what it says that it shows."""

import runpy
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def example(request, tmp_path, monkeypatch):
    """The variables of the script that the test is named after. A script that draws must save its figure."""
    name = request.node.name.removeprefix("test_")
    monkeypatch.chdir(tmp_path)
    variables = runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
    plt.close("all")
    assert [path.name for path in tmp_path.iterdir()] == ([f"{name}.png"] if "figure" in variables else [])
    return variables


def test_every_example_has_a_test():
    assert {f"test_{path.stem}" for path in EXAMPLES.glob("*.py")} <= set(globals())


def test_smoothing_windows(example):
    noise = 0.25**2
    assert len(example["errors"]) == 4
    assert all(noise / 2 < error < 1.5 * noise for error in example["errors"].values())


def test_rings(example):
    assert example["accuracy"]["Linear"] < 0.65
    assert example["accuracy"]["Gaussian"] > 0.98


def test_matern_smoothness(example):
    rough, middling, smooth, _ = example["roughness"].values()
    assert rough > 5 * middling > 5 * smooth


def test_molecule_novelty(example):
    assert {"glucose", "cubane", "table salt"} <= set(example["novel"])
    assert "paracetamol" not in example["novel"]


def test_dna_binding_sites(example):
    assert example["auc"] > 0.95
    assert set(example["drops"].argsort()[-8:]) <= set(example["site"])


def test_mixed_table(example):
    assert example["r2"] > 0.9
    assert example["search"].best_params_["kernel__temperature__kernel__bandwidth"] in (4, 16)
    assert example["search"].best_params_["kernel__weights__smiles"] >= 1


def test_documents(example):
    assert example["accuracy"] > 0.8
    assert example["topics"].tolist() == ["billing", "delivery", "account"]


def test_molecules(example):
    assert example["rmse"] < 0.4 * example["test"]["logp"].std()
    assert example["accuracy"] > 0.8


def test_precomputed_sklearn(example):
    assert min(example["by_hand"], example["tuned"]) > 0.75
    assert example["search"].best_params_["kernel__iterations"] > 0
