"""One kernel for a table of SMILES, text, numbers and categories, with a part and a weight tuned together."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.metrics import r2_score
from sklearn.model_selection import GridSearchCV, train_test_split

from structkern import Categorical, Gaussian, KernelRidgeRegressor, Spectrum, WeisfeilerLehman

# Generated experiments, whose outcome depends on every column.
rng = np.random.default_rng(0)
molecules = pd.read_csv(Path(__file__).parents[1] / "datasets" / "molecules.csv")
n = len(molecules)
table = molecules[["smiles"]].assign(
    note=rng.choice(["stirred well", "stirred overnight", "turned cloudy", "cloudy, then stirred"], n),
    temperature=rng.uniform(20, 100, n),
    solvent=rng.choice(["water", "ethanol", "toluene"], n),
)
outcome = (
    molecules["logp"]
    - 1.5 * table["note"].str.contains("cloudy")
    + 1.5 * np.sin(table["temperature"] / 10)
    + table["solvent"].map({"water": -1, "ethanol": 0, "toluene": 1})
    + rng.normal(0, 0.2, n)
)
train, test, y_train, y_test = train_test_split(table, outcome, random_state=0)

# Each part of the sum is named after its column.
kernel = (
    WeisfeilerLehman(1, normalize="mean").on("smiles")
    + Spectrum(1, analyzer="word").on("note")
    + Gaussian().on("temperature")
    + Categorical().on("solvent")
)
bandwidths, weights = [1, 4, 16, 64], [0.01, 0.1, 1, 10]
grid = {"kernel__temperature__kernel__bandwidth": bandwidths, "kernel__weights__smiles": weights}
search = GridSearchCV(KernelRidgeRegressor(kernel, alpha=0.1), grid, cv=3).fit(train, y_train)
predicted = search.predict(test)
r2 = r2_score(y_test, predicted)
print(f"{search.best_params_}: test R² {r2:.2f}")

figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4.5), layout="constrained")
for weight, scores in zip(weights, search.cv_results_["mean_test_score"].reshape(4, 4).T, strict=True):
    left.semilogx(bandwidths, scores, "o-", label=f"{weight:g}")
left.set_xticks(bandwidths, bandwidths)
left.minorticks_off()
left.set(title="The grid search", xlabel="bandwidth on temperature", ylabel="cross-validated R²")
left.legend(title="weight on SMILES", ncols=2, frameon=False)
right.axline((0, 0), slope=1, color="0.7", zorder=0)
right.scatter(y_test, predicted)
right.set(title=f"Test rows: R² = {r2:.2f}", xlabel="true outcome", ylabel="predicted")
figure.savefig("mixed_table.png")
