"""Pairwise comparisons on arrays: estimators, designs, measures and simulated raters."""

from raterlab.algorithms.pairwise.adaptive import collect_adaptively, next_pairs
from raterlab.algorithms.pairwise.counting import mean_wins, net_wins
from raterlab.algorithms.pairwise.designs import (
    graph_design,
    random_design,
    regular_design,
    small_world_design,
)
from raterlab.algorithms.pairwise.diagnostics import Diagnostics, design_graph, diagnose
from raterlab.algorithms.pairwise.fit import Fit, fit_bradley_terry, fit_thurstone
from raterlab.algorithms.pairwise.raters import SimulatedRater, true_scores
from raterlab.algorithms.pairwise.shape import ShapeFit, fit_shape

__all__ = [
    "Diagnostics",
    "Fit",
    "ShapeFit",
    "SimulatedRater",
    "collect_adaptively",
    "design_graph",
    "diagnose",
    "fit_bradley_terry",
    "fit_shape",
    "fit_thurstone",
    "graph_design",
    "mean_wins",
    "net_wins",
    "next_pairs",
    "random_design",
    "regular_design",
    "small_world_design",
    "true_scores",
]
