"""The chance of an answer, by numerical integration."""

import numpy as np
from scipy.stats import norm


def chance(outcome, mean, variance, noise, lapse):
    z = np.linspace(-8, 8, 4001)
    wins = norm.cdf((mean + np.sqrt(variance) * z) / noise)
    sure = np.trapezoid(norm.pdf(z) * wins**outcome * (1 - wins) ** (1 - outcome), z)
    return lapse / 2 + (1 - lapse) * sure
