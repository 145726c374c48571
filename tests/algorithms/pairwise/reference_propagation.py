"""The exact posterior of a few items, summed over a grid of all their scores."""

import numpy as np
from scipy.special import expit


def moments(winner, loser, n_items, prior_sd):
    """Means and standard deviations of the centred scores."""
    axis = np.linspace(-5, 5, 31) * prior_sd
    scores = np.stack(np.meshgrid(*[axis] * n_items)).reshape(n_items, -1)
    mass = np.exp(-(scores**2).sum(axis=0) / (2 * prior_sd**2))
    for i, j in zip(winner, loser, strict=True):
        mass *= expit(scores[i] - scores[j])
    mass /= mass.sum()
    scores -= scores.mean(axis=0)
    mean = scores @ mass
    return mean, np.sqrt(scores**2 @ mass - mean**2)
