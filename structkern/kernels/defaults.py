"""The kernel that an estimator takes when it is given none. These choices may improve between releases."""

from structkern.arrays import Samples
from structkern.kernels.base import Kernel
from structkern.kernels.composition import Sum
from structkern.kernels.graph.weisfeiler_lehman import WeisfeilerLehman
from structkern.kernels.string.gapped_kmer import GappedKmer
from structkern.kernels.string.spectrum import Spectrum
from structkern.kernels.tree.subset_tree import SubsetTree
from structkern.kernels.vector.categorical import Categorical
from structkern.kernels.vector.gaussian import Gaussian
from structkern.samples.kinds import column_kinds, is_dna, kind_of


def default_kernel(X: Samples, kind: str | None = None) -> Kernel:
    match kind or kind_of(X):
        case "text":
            return Spectrum((1, 5), weighting="binary")
        case "sequence":
            return GappedKmer(10, k=6, reverse_complement=True) if is_dna(X) else Spectrum((1, 3))
        case "graph":
            return WeisfeilerLehman(3, match="minmax")
        case "molecule":
            # Two views of what the molecule holds, and one that keeps its size visible.
            return (
                WeisfeilerLehman(2, match="minmax")
                + WeisfeilerLehman(1, match="minmax", node_label="element")
                + WeisfeilerLehman(1, normalize="mean")
            )
        case "tree":
            return SubsetTree()
        case "category":
            return Categorical()
        case "table":
            return Sum._of([(default_kernel(X[name], kind).on(name), 1) for name, kind in column_kinds(X).items()])
    return Gaussian("median")
