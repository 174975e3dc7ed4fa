"""The random-walk kernel."""

from structkern.arrays import Samples
from structkern.engine.encoding import Encoding
from structkern.kernels.graph.options import LABEL_RULES
from structkern.kernels.graph.walk_convergence import check_convergence
from structkern.kernels.graph.walk_encoding import Walks
from structkern.kernels.structured import StructuredKernel
from structkern.parameters import NONE, POSITIVE, integer, one_of
from structkern.samples.graphs import pack_graphs


class RandomWalk(StructuredKernel):
    """Σ over l ≤ steps of w_l × the number of pairs of l-edge walks with equal node and edge labels.

    Unlabelled graphs, and short walks on sparse ones, are encoded in linear time. Otherwise a pair costs
    O(steps × pairs of arcs with equal labels).

    Args:
        steps: The longest walk, or ``None`` for the infinite series. The infinite geometric series diverges
            when decay × the spectral radius of a graph's product with itself reaches 1; the error then names
            the graph and a safe decay.
        decay: Above 0.
        series: ``"geometric"``, w_l = decay ** l, or ``"exponential"``, w_l = decay ** l / l!.
        node_label: As in ``WeisfeilerLehman``.
        edge_label: As in ``WeisfeilerLehman``.
        normalize: As in ``Spectrum``.

    >>> import networkx as nx
    >>> RandomWalk(None, decay=0.5, normalize=False)([nx.path_graph(2)]).round(6)
    array([[8.]])
    """

    _kind = "graph"
    _rules = LABEL_RULES | {
        "steps": integer(0, 1_000_000) | NONE,
        "decay": POSITIVE,
        "series": one_of("geometric", "exponential"),
    }

    def __init__(
        self,
        steps: int | None = 4,
        *,
        decay: float = 0.1,
        series: str = "geometric",
        node_label: str | None = "label",
        edge_label: str | None = "label",
        normalize: bool | str = True,
    ) -> None:
        self.steps = steps
        self.decay = decay
        self.series = series
        self.node_label = node_label
        self.edge_label = edge_label
        self.normalize = normalize

    def _raw(self, X: Samples, learn: bool) -> Encoding:
        graphs = pack_graphs(X, self.node_label, self.edge_label)
        if self.steps is None and self.series == "geometric":
            check_convergence(graphs, float(self.decay))
        steps = None if self.steps is None else int(self.steps)
        return Walks(graphs, steps, float(self.decay), self.series == "exponential")
