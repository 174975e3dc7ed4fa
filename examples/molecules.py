"""Predict a property of molecules from their SMILES, with error bars, and classify them by it."""

from pathlib import Path

import pandas as pd
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import cross_val_score, train_test_split

from structkern import KernelRidgeRegressor, KernelSVC, WeisfeilerLehman

frame = pd.read_csv(Path(__file__).parents[1] / "datasets" / "molecules.csv")
train, test = train_test_split(frame, random_state=0)

# Min-max compares what two molecules are made of; the second part keeps their size visible.
kernel = WeisfeilerLehman(2, match="minmax") + WeisfeilerLehman(1, normalize="mean")

model = KernelRidgeRegressor(kernel, alpha_grid="auto").fit(train["smiles"], train["logp"])
predicted, std = model.predict(test["smiles"], return_std=True)
rmse = root_mean_squared_error(test["logp"], predicted)
print(f"logP: test RMSE {rmse:.2f}, against a spread of {test['logp'].std():.2f}\n")
print(test.assign(predicted=predicted, std=std).head().round(2).to_string(index=False))

oily = frame["logp"] > frame["logp"].median()
accuracy = cross_val_score(KernelSVC(kernel, C=10), frame["smiles"], oily).mean()
print(f"\nAbove the median or not: cross-validated accuracy {accuracy:.1%}")
