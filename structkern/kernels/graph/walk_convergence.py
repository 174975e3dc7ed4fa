"""Whether the infinite geometric series of walks converges.

It converges for every pair if it does for each graph with itself, by the Cauchy-Schwarz inequality.
"""

import math
from typing import Any

import numpy as np
import scipy.sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import eigs

from structkern.arrays import Floats
from structkern.errors import SampleError
from structkern.kernels.graph.walk_product import arc_types
from structkern.samples.graphs import Graphs
from structkern.samples.ragged import owners_of

#: decay × radius is known only to rounding, so a product this near to 1 counts as 1.
_CRITICAL = 1 - 1e-10


def check_convergence(graphs: Graphs, decay: float) -> None:
    bounds = _radius_bounds(graphs, decay)
    for position in np.argsort(-bounds, kind="stable"):
        if decay * bounds[position] < _CRITICAL:
            return
        radius = _product_radius(graphs.take(np.array([position])))
        if decay * radius >= _CRITICAL:
            limit = 0.99 / bounds.max()
            unit = 10.0 ** (math.floor(math.log10(limit)) - 1)
            raise SampleError(
                position,
                f"is a graph on which the infinite geometric walk diverges: decay {decay:g} × spectral radius "
                f"{radius:.6g} is not below 1. Use decay={limit // unit * unit:.2g}, which is safe for all these "
                "graphs, or a finite number of steps, or series='exponential'.",
            )


def _radius_bounds(graphs: Graphs, decay: float) -> Floats:
    """An upper bound for each graph: labels only remove walks, and ρ(A)ˡ is at most the largest row sum of Aˡ."""
    adjacency, owners = graphs.adjacency(), owners_of(graphs.node_offsets)
    walks, bounds = np.ones(len(owners)), np.full(len(graphs), np.inf)
    for length in range(1, 33):
        walks, most = adjacency @ walks, np.zeros(len(graphs))
        np.maximum.at(most, owners, walks)
        bounds = np.minimum(bounds, most ** (2 / length))
        if decay * bounds.max(initial=0) < _CRITICAL:
            break
    return bounds


def _product_radius(graph: Graphs) -> float:
    types = arc_types(graph)
    parts = [graph.adjacency(types == kind) for kind in np.unique(types)]
    if len(parts) == 1:
        return _radius(parts[0]) ** 2
    # Pairs of nodes are renumbered, as most of them touch no arc.
    blocks = [scipy.sparse.kron(part, part, format="coo") for part in parts]
    pairs, ends = np.unique(np.hstack([block.coords for block in blocks]), return_inverse=True)
    entries = np.concatenate([block.data for block in blocks]), tuple(ends.reshape(2, -1))
    return _radius(scipy.sparse.csr_array(entries, shape=(len(pairs), len(pairs))))


def _radius(matrix: Any) -> float:
    """Arcs between strong components add no eigenvalue, and would make the largest one ill-conditioned."""
    _, component = connected_components(matrix, connection="strong")
    cyclic = matrix.tocoo()
    cyclic.data = cyclic.data * (component[cyclic.row] == component[cyclic.col])
    if not cyclic.data.any():
        return 0.0
    if matrix.shape[0] <= 100:
        return float(np.abs(np.linalg.eigvals(cyclic.toarray())).max())
    start = np.ones(matrix.shape[0])
    return float(eigs(cyclic.tocsr(), k=1, which="LR", v0=start, ncv=40, tol=1e-11, return_eigenvectors=False)[0].real)
