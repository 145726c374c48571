"""Dynamic time warping as a recursion over the whole table."""

import math
from functools import cache

# Each step's advance in x, advance in y and weight, in order of preference.
STEPS = {
    "symmetric": [(1, 1, 2), (1, 0, 1), (0, 1, 1)],
    "asymmetric": [(1, 1, 1), (1, 0, 1), (1, 2, 1)],
    "classic": [(1, 1, 1), (1, 0, 1), (0, 1, 1)],
}


def dtw(x, y, band, steps):
    power = 2 if steps == "classic" else 1

    @cache
    def best(a, b):
        if min(a, b) < 0 or abs(a - b) > band:
            return math.inf, []
        cost = abs(x[a] - y[b]) ** power
        if a == b == 0:
            return cost, [(0, 0)]
        options = [(best(a - i, b - j), weight) for i, j, weight in STEPS[steps]]
        totals = [(before + weight * cost, [*path, (a, b)]) for (before, path), weight in options]
        return min(totals, key=lambda option: option[0])

    total, path = best(len(x) - 1, len(y) - 1)
    return total ** (1 / power), path
