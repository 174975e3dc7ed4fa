"""Every kernel, by the name that a spec gives it."""

from structkern.kernels.base import Kernel
from structkern.kernels.columns import OnColumns
from structkern.kernels.composition import Product, Sum
from structkern.kernels.graph.random_walk import RandomWalk
from structkern.kernels.graph.shortest_path import ShortestPath
from structkern.kernels.graph.weisfeiler_lehman import WeisfeilerLehman
from structkern.kernels.string.gapped_kmer import GappedKmer
from structkern.kernels.string.mismatch import Mismatch
from structkern.kernels.string.spectrum import Spectrum
from structkern.kernels.string.subsequence import Subsequence
from structkern.kernels.string.weighted_degree import WeightedDegree
from structkern.kernels.tree.subset_tree import SubsetTree
from structkern.kernels.vector.categorical import Categorical
from structkern.kernels.vector.gaussian import Gaussian
from structkern.kernels.vector.linear import Linear
from structkern.kernels.vector.matern import Matern
from structkern.kernels.vector.polynomial import Polynomial
from structkern.kernels.vector.windows import Epanechnikov, Tricube, Uniform

_CLASSES: tuple[type[Kernel], ...] = (
    Categorical,
    Epanechnikov,
    GappedKmer,
    Gaussian,
    Linear,
    Matern,
    Mismatch,
    OnColumns,
    Polynomial,
    Product,
    RandomWalk,
    ShortestPath,
    Spectrum,
    Subsequence,
    SubsetTree,
    Sum,
    Tricube,
    Uniform,
    WeightedDegree,
    WeisfeilerLehman,
)
KERNELS = {kind.__name__: kind for kind in _CLASSES}
