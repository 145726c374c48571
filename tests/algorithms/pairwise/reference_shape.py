"""Belief propagation under a given prior, one message at a time, in logs."""

import numpy as np
from scipy.special import expit, softmax


def means(winner, loser, weight, n_items, grid, prior, sweeps=25):
    beats = expit(grid[:, None] - grid)
    to_winner, to_loser = np.zeros((2, len(winner), grid.size))

    def log_belief(item):
        won, lost = winner == item, loser == item
        return np.log(prior) + weight[won] @ to_winner[won] + weight[lost] @ to_loser[lost]

    for _ in range(sweeps):
        for row, own in enumerate(np.minimum(weight, 1)):
            to_winner[row] = np.log(beats @ softmax(log_belief(loser[row]) - own * to_loser[row]))
            to_loser[row] = np.log(softmax(log_belief(winner[row]) - own * to_winner[row]) @ beats)
    return np.array([softmax(log_belief(item)) @ grid for item in range(n_items)])
