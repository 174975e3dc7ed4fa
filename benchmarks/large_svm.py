"""An exact support vector machine on more molecules than a Gram in memory allows."""

import json
import sysconfig
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.harness import Row, run_process, seconds
from structkern import KernelSVC, WeisfeilerLehman, config_context, read_dataset


def agreement(data: Path) -> Row:
    nci1 = read_dataset(data / "graphs/NCI1")
    held = KernelSVC(WeisfeilerLehman(5), C=10, solver="gram").fit(nci1.X, nci1.y)
    with config_context(memory=10e6):
        free = KernelSVC(WeisfeilerLehman(5), C=10, solver="matrix_free").fit(nci1.X, nci1.y)
    difference = np.abs(held.decision_function(nci1.X) - free.decision_function(nci1.X)).max()
    return Row(
        "`KernelSVC` on NCI1, matrix-free in 10 MB, `tol=0.001`",
        "the held Gram, 135 MB",
        f"decision values differ by at most {difference:.1g}",
        "0.005",
        difference <= 0.005,
    )


def rows(data: Path) -> Iterator[Row]:
    yield agreement(data)
    command = [Path(sysconfig.get_path("scripts")) / "structkern", "evaluate", data / "molecules/HIV.csv"]
    options = ["--x", "smiles", "--y", "HIV_active", "--kernel", "WeisfeilerLehman(2)", "--folds", 3, "--json"]
    run = run_process(command + options)
    result = json.loads(run.stdout)
    auc = result["scores"]["roc_auc"]
    yield Row(
        f"`structkern evaluate` on HIV, {result['n_samples']:,} molecules, 3 folds, tuned",
        "",
        f"AUC {auc:.3f}, {seconds(run.seconds)}, {run.peak / 1e9:.1f} GB",
        "AUC 0.79, 15 minutes, 4 GB",
        auc >= 0.79 and run.seconds <= 900 and run.peak <= 4e9,
    )
