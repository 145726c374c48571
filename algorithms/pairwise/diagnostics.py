"""Describe a design as a graph, with NetworkX."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from raterlab.algorithms.pairwise.wins import item_pairs

if TYPE_CHECKING:
    import networkx as nx

CLUSTERING_SAMPLE = 300
PATH_SAMPLE = 30


@dataclass(frozen=True)
class Diagnostics:
    """Degrees count repeated pairs; the rest do not. Paths lie in the largest component.

    Algebraic connectivity is the Laplacian's second eigenvalue: the smaller it is, the worse the
    design ties distant items together, and it is 0 if it does not at all.
    """

    components: int
    min_degree: int
    mean_degree: float
    max_degree: int
    clustering: float
    path_length: float
    algebraic_connectivity: float


def design_graph(pairs: np.ndarray, n_items: int) -> "nx.Graph":
    """A node for every item and an edge for every distinct pair."""
    import networkx as nx

    first, second = item_pairs(pairs[:, 0], pairs[:, 1], n_items)
    graph = nx.empty_graph(n_items)
    graph.add_edges_from(zip(first.tolist(), second.tolist(), strict=True))
    return graph


def diagnose(pairs: np.ndarray, n_items: int) -> Diagnostics:
    """Clustering is averaged over at most 300 items, and path lengths from at most 30."""
    import networkx as nx

    graph, rng = design_graph(pairs, n_items), np.random.default_rng(0)
    parts = list(nx.connected_components(graph))
    largest = sorted(max(parts, key=len))
    sources = rng.permutation(largest)[:PATH_SAMPLE].tolist()
    steps = sum(sum(nx.single_source_shortest_path_length(graph, s).values()) for s in sources)
    degrees = np.bincount(pairs.ravel(), minlength=n_items)
    return Diagnostics(
        components=len(parts),
        min_degree=int(degrees.min()),
        mean_degree=float(degrees.mean()),
        max_degree=int(degrees.max()),
        clustering=nx.average_clustering(
            graph, rng.permutation(n_items)[:CLUSTERING_SAMPLE].tolist()
        ),
        path_length=steps / len(sources) / max(len(largest) - 1, 1),
        algebraic_connectivity=(
            float(nx.algebraic_connectivity(graph, method="lanczos", tol=1e-6, seed=0))
            if len(parts) == 1 and n_items > 1
            else 0.0
        ),
    )
