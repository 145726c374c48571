"""The objectives written from their definitions, and minimised by a general optimiser."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit, log_ndtr


def loss(scores, left, right, outcome, weight, prior_sd, *, offset=0, probit=False):
    log_chance = log_ndtr if probit else log_expit
    lead = scores[left] - scores[right] + offset
    fit = outcome * log_chance(lead) + (1 - outcome) * log_chance(-lead)
    return -np.sum(weight * fit) + scores @ scores / (2 * prior_sd**2)


def tie_loss(scores, threshold, left, right, outcome, *, offset=0):
    """Rao and Kupper's model: a tie is whatever chance the two wins leave."""
    lead = scores[left] - scores[right] + offset
    win, lose = expit(lead - threshold), expit(-lead - threshold)
    return -np.log(np.select([outcome == 1, outcome == 0], [win, lose], 1 - win - lose)).sum()


def minimum(function, start):
    return minimize(function, start, method="BFGS", jac="3-point", options={"gtol": 1e-8}).x
