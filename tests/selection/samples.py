"""Generated data whose truth is known."""

import numpy as np

_WORDS = {"ham": ["lunch", "see", "home", "later", "meeting"], "spam": ["prize", "cash", "free", "winner", "claim"]}


def messages(n, seed=0):
    random, labels = np.random.default_rng(seed), ["spam" if i % 3 == 0 else "ham" for i in range(n)]
    filler = ["".join(random.choice(list("abcdefghijklmnop"), 6)) for _ in labels]
    return [" ".join([*random.choice(_WORDS[y], 3), word]) for y, word in zip(labels, filler, strict=True)], labels


def noisy_classes(n, seed=0, shift=0):
    """The log odds of class 1 are 2 x + shift, where x is the first column."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(n, 2))
    return X, (random.logistic(size=n) < 2 * X[:, 0] + shift).astype(int)


def noisy_curve(n, noise=0.2, seed=0):
    random = np.random.default_rng(seed)
    X = random.uniform(0, 6, size=(n, 1))
    return X, np.sin(X[:, 0]) + noise * random.normal(size=n)
