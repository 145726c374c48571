"""The t-STE loss, from its definition."""

import math


def loss(triplets, positions):
    def closeness(i, j):
        return 1 / (1 + (positions[i] - positions[j]) ** 2)

    chances = (closeness(a, j) / (closeness(a, j) + closeness(a, k)) for a, j, k in triplets)
    return -sum(map(math.log, chances))
