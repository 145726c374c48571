"""Pairwise comparisons on arrays: estimators, designs, measures and simulated raters."""

from raterlab.algorithms.pairwise.fit import Fit, fit_bradley_terry, fit_thurstone

__all__ = ["Fit", "fit_bradley_terry", "fit_thurstone"]
