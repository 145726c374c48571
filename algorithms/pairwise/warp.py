"""Undo the warp that a normal prior gives to scores that are not normally distributed.

Adaptive designs compare near equals, so votes hold the scale's shape only loosely and the prior
bends it towards a bell curve. The slope of the scores' own log density is estimated as a cubic,
by score matching, and the means respond linearly to its difference from the normal prior's.
"""

import numpy as np

from raterlab.algorithms.pairwise.propagation import Posterior
from raterlab.algorithms.pairwise.variance import Precision

FEWEST_ITEMS = 100
ROUNDS = 3


def unwarped(belief: Posterior, matrix: Precision) -> np.ndarray:
    """The posterior means after the correction, which fades out for few items."""
    n, sd = belief.mean.size, belief.prior_sd
    if n <= FEWEST_ITEMS:
        return belief.mean
    mean, variance = belief.mean, belief.variance / sd**2
    for _ in range(ROUNDS):
        powers = np.ones((7, n))  # Each item's posterior moments, in units of the prior's width.
        powers[1] = mean / sd
        for k in range(2, 7):
            powers[k] = powers[1] * powers[k - 1] + (k - 1) * variance * powers[k - 2]
        moments = powers.mean(axis=1)
        products = moments[np.add.outer(np.arange(4), np.arange(4))]
        cubic = np.linalg.solve(products, -np.arange(4) * moments[[0, 0, 1, 2]])
        force = (cubic @ powers[:4] + powers[1]) / sd
        mean = belief.mean + (1 - FEWEST_ITEMS / n) * matrix.solve(force, 0.05)
    return mean
