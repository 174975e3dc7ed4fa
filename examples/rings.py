"""Two concentric rings: no line separates them, and Gaussian kernel ridge does."""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import make_circles
from sklearn.inspection import DecisionBoundaryDisplay
from sklearn.model_selection import train_test_split

from structkern import Gaussian, KernelRidgeClassifier, Linear

X, y = make_circles(600, noise=0.08, factor=0.45, random_state=0)
X_train, X_test, y_train, y_test = train_test_split(2 * X, y, test_size=0.5, stratify=y, random_state=0)
# alpha weighs the summed loss, so λ = 1e-3 on the mean loss of m samples is alpha = m · λ.
alpha = len(X_train) * 1e-3

figure, axes = plt.subplots(1, 2, figsize=(10, 5.5), sharey=True, layout="constrained")
accuracy = {}
for (name, kernel), ax in zip({"Linear": Linear(), "Gaussian": Gaussian(0.8)}.items(), axes, strict=True):
    model = KernelRidgeClassifier(kernel, alpha=alpha).fit(X_train, y_train)
    accuracy[name] = model.score(X_test, y_test)
    print(f"{name}: test accuracy {accuracy[name]:.1%}")

    shades = {"levels": np.linspace(-1.5, 1.5, 13), "cmap": "RdBu_r", "extend": "both", "alpha": 0.5}
    field = DecisionBoundaryDisplay.from_estimator(model, X_test, eps=0.5, ax=ax, **shades)
    ax.contour(field.xx0, field.xx1, field.response, levels=[0], colors="black")
    ax.scatter(*X_test.T, c=np.where(y_test, "firebrick", "navy"), s=14)
    ax.set(title=f"{name} kernel ridge: {accuracy[name]:.0%} test accuracy", aspect="equal")
figure.savefig("rings.png")
