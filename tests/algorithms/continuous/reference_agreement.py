"""Agreement measures, from their definitions."""

import math
from collections import Counter
from itertools import permutations

import numpy as np


def signs(x, y, tolerance):
    def sign(step):
        return 0 if abs(step) <= tolerance else math.copysign(1, step)

    steps = zip(np.diff(x), np.diff(y), strict=True)
    return [(sign(a), sign(b)) for a, b in steps if not (math.isnan(a) or math.isnan(b))]


def sda(x, y, tolerance):
    return np.mean([1 if a == b else -1 for a, b in signs(x, y, tolerance)])


def kappa(x, y, tolerance):
    pairs = signs(x, y, tolerance)
    first, second = Counter(a for a, _ in pairs), Counter(b for _, b in pairs)
    observed = np.mean([a == b for a, b in pairs])
    chance = sum(first[sign] * second[sign] for sign in (-1, 0, 1)) / len(pairs) ** 2
    return 0 if chance == 1 else (observed - chance) / (1 - chance)


def ccc(x, y):
    """One minus the squared difference, over what it would be for unrelated traces."""
    return 1 - np.mean((x - y) ** 2) / np.mean(np.subtract.outer(x, y) ** 2)


def cronbach(panel):
    count = len(panel)
    return count / (count - 1) * (1 - panel.var(axis=1).sum() / panel.sum(axis=0).var())


def krippendorff(panel):
    units = [unit for unit in (column[~np.isnan(column)] for column in panel.T) if len(unit) > 1]
    pooled = np.concatenate(units)
    within = sum((a - b) ** 2 / (len(unit) - 1) for unit in units for a, b in permutations(unit, 2))
    return 1 - within / len(pooled) / np.mean([(a - b) ** 2 for a, b in permutations(pooled, 2)])


def icc(panel, kind, average):
    """From the mean squares of a two-way analysis of variance."""
    k, n = panel.shape
    times, people = k * panel.mean(axis=0).var(ddof=1), n * panel.mean(axis=1).var(ddof=1)
    residual = panel - panel.mean(axis=0) - panel.mean(axis=1)[:, None] + panel.mean()
    error = (residual**2).sum() / ((n - 1) * (k - 1))
    bias = (people - error) / n if kind == "agreement" else 0
    return (times - error) / (times + bias if average else times + (k - 1) * error + k * bias)
