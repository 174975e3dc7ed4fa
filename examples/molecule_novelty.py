"""Which molecules lie outside what a model has seen? A density over a graph kernel scores their novelty."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

from structkern import Gaussian, KernelDensityEstimator, WeisfeilerLehman, read_dataset

smiles = read_dataset(Path(__file__).parents[1] / "datasets" / "molecules.csv", x="smiles", y="logp").X
strangers = {
    "paracetamol": "CC(=O)Nc1ccc(O)cc1",
    "aspirin": "CC(=O)Oc1ccccc1C(=O)O",
    "caffeine": "Cn1cnc2c1c(=O)n(C)c(=O)n2C",
    "glucose": "OCC1OC(O)C(O)C(O)C1O",
    "cubane": "C12C3C4C1C5C2C3C45",
    "table salt": "[Na+].[Cl-]",
}

model = KernelDensityEstimator(Gaussian(0.4, over=WeisfeilerLehman(2, match="minmax"))).fit(smiles[:100])
familiar = model.score_samples(smiles[100:])
scores = dict(zip(strangers, model.score_samples(list(strangers.values())), strict=True))
# Unseen molecules of the training set's own kind say how low a score may normally be.
threshold = np.quantile(familiar, 0.05)
novel = [name for name, score in scores.items() if score < threshold]
print("Novel:", ", ".join(novel))

figure, ax = plt.subplots(figsize=(8, 4), layout="constrained")
ax.plot(familiar, np.random.default_rng(0).uniform(-0.25, 0.25, len(familiar)), "o", color="0.6", ms=4)
ranked = sorted(scores, key=scores.get, reverse=True)
ax.scatter([scores[name] for name in ranked], range(1, 7), c=["C3" if name in novel else "C0" for name in ranked])
ax.axvline(threshold, color="black", ls="--", lw=1, label="5% of held-out molecules score lower")
ax.set_yticks(range(7), ["held-out molecules", *ranked])
ax.set(xlabel="log of the mean kernel value (lower is more novel)", title="Novelty against 100 training molecules")
ax.grid(axis="y", color="0.92")
ax.set_axisbelow(True)
ax.legend(frameon=False)
figure.savefig("molecule_novelty.png")
