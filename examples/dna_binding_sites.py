"""Find a binding site planted in generated DNA, on either strand, with a gapped k-mer SVM."""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.metrics import RocCurveDisplay, roc_auc_score

from structkern import GappedKmer, KernelSVC

MOTIF, LENGTH = "TGACGTCTTAGC", 60
rng = np.random.default_rng(0)


def random_dna(length):
    return "".join(rng.choice(list("ACGT"), length))


def bound_sequence():
    """A copy of the motif with a few letters redrawn, at any place and on either strand."""
    site = "".join(random_dna(1) if rng.random() < 0.1 else base for base in MOTIF)
    if rng.random() < 0.5:
        site = site[::-1].translate(str.maketrans("ACGT", "TGCA"))
    start = rng.integers(LENGTH - len(site) + 1)
    return random_dna(start) + site + random_dna(LENGTH - len(site) - start)


labels = np.arange(600) % 2
sequences = [bound_sequence() if label else random_dna(LENGTH) for label in labels]
model = KernelSVC(GappedKmer(10, k=6, reverse_complement=True)).fit(sequences[:400], labels[:400])
decisions = model.decision_function(sequences[400:])
auc = roc_auc_score(labels[400:], decisions)
print(f"Test AUC {auc:.3f}")

# Mutate each base of a new sequence in turn: the score drops where the site is.
probe, site = random_dna(24) + MOTIF + random_dna(24), range(24, 24 + len(MOTIF))
mutants = [probe[:i] + base + probe[i + 1 :] for i in range(LENGTH) for base in "ACGT" if base != probe[i]]
drops = model.decision_function([probe]) - model.decision_function(mutants).reshape(LENGTH, 3).mean(axis=1)

figure, (left, right) = plt.subplots(1, 2, figsize=(12, 3.8), width_ratios=[1, 2.4], layout="constrained")
RocCurveDisplay.from_predictions(labels[400:], decisions, name="test set", ax=left)
left.set(title="Bound or not?", xlabel="false positive rate", ylabel="true positive rate", aspect="auto")
right.bar(range(LENGTH), drops, color=["C3" if i in site else "0.6" for i in range(LENGTH)])
right.set_xticks(range(LENGTH), probe, family="monospace")
right.set(title="The planted site (red) in a new sequence", ylabel="drop in score when mutated", xlim=(-1, LENGTH))
figure.savefig("dna_binding_sites.png")
