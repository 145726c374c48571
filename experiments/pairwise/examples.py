"""Single small collections of votes, as tables for the report to draw and describe."""

from dataclasses import asdict

import numpy as np
import pandas as pd

from raterlab.algorithms.pairwise import design_graph, diagnose, fit_bradley_terry
from raterlab.experiments.pairwise.methods import Comparisons
from raterlab.experiments.pairwise.simulation import simulate
from raterlab.harness.manifest import Manifest

DRAWN = {"n_items": 40, "pairs_per_item": 3.0}
DESCRIBED = {"n_items": 300, "pairs_per_item": 8.0}


def example_tables(manifest: Manifest) -> dict[str, pd.DataFrame]:
    """For each design in the sweep: a tiny graph, and a larger one's diagnostics and scores."""
    cells = {cell["design"]: cell for cell in reversed(manifest.cells.values())}
    first = next(iter(manifest.cells.values()))
    edges, scores, diagnostics = [], [], []
    for design in sorted(cells, key=str):
        own = {name: cells[design][name] for name in ("design", "batches")}
        cell = {**first, **own, "alpha": None}
        tiny, data = (
            simulate(np.random.default_rng(manifest.identity.seed), **cell | size)
            for size in (DRAWN, DESCRIBED)
        )
        edges.append(_edges(tiny).assign(design=design))
        fit = fit_bradley_terry(data.winner, data.loser, data.n_items)
        truth = (data.truth.scores - data.truth.scores.mean()) / (data.truth.sigma or 1)
        columns = {"truth": truth, "score": fit.scores, "low": fit.low, "high": fit.high}
        scores.append(pd.DataFrame({"design": design, **columns}))
        found = diagnose(np.column_stack([data.winner, data.loser]), data.n_items)
        diagnostics.append({"design": design, **DESCRIBED, **asdict(found)})
    return {
        "example_graphs": pd.concat(edges, ignore_index=True),
        "example_scores": pd.concat(scores, ignore_index=True),
        "design_diagnostics": pd.DataFrame(diagnostics),
    }


def _edges(data: Comparisons) -> pd.DataFrame:
    """Each pair's ends in a force-directed layout, with their true scores."""
    import networkx as nx

    graph = design_graph(np.column_stack([data.winner, data.loser]), data.n_items)
    places = np.array(list(nx.spring_layout(graph, seed=0, iterations=200).values()))
    ends = {"": data.winner, "2": data.loser}
    columns = {"x": places[:, 0], "y": places[:, 1], "truth": data.truth.scores}
    return pd.DataFrame(
        {name + end: values[at] for end, at in ends.items() for name, values in columns.items()}
    )
