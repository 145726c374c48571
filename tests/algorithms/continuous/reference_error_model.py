"""An error model's terms at every step, from their definition."""

import numpy as np


def design(model):
    knots = np.arange(len(model.precision) - model.terms.shape[1])
    tents = np.maximum(1 - np.abs(model.place[:, None] - knots), 0)
    return np.hstack([model.terms, model.local[:, None] * tents])
