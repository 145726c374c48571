"""What answers say about a Gaussian belief: the probit likelihood, with ties and lapses."""

import math

import numpy as np

from raterlab.algorithms.continuous.error_model import STRETCH, STRETCH_SD
from raterlab.algorithms.continuous.traces import Floats, Integers
from raterlab.algorithms.jit import kernel

# The share of answers taken to be slips of the hand, so that one cannot outweigh the rest.
LAPSE = 0.01
# A normal rater with this much noise answers like a logistic one of scale 1.
PROBIT_PER_LOGIT = 1.7


@kernel
def likelihood(
    outcome: float, mean: float, variance: float, noise: float
) -> tuple[float, float, float]:
    """An answer's chance, if left minus right is normal, and two derivatives of it by the mean.

    A tie or other share is part of a win for each side, which is nearly a normal likelihood.
    """
    if 0 < outcome < 1:
        mean -= noise * min(max(math.log(outcome / (1 - outcome)) / PROBIT_PER_LOGIT, -2.0), 2.0)
        width = math.pi / 2 * noise * noise
        total = variance + width
        peak = (1 - LAPSE) / 2 * math.sqrt(width / total) * math.exp(-0.5 * mean * mean / total)
        return LAPSE / 2 + peak, -peak * mean / total, peak * (mean * mean / total - 1) / total
    total = variance + noise * noise
    scale = (2 * outcome - 1) / math.sqrt(total)
    chance = 0.5 * math.erfc(-mean * scale / math.sqrt(2))
    slope = (1 - LAPSE) * scale * math.exp(-0.5 * mean * mean / total) / math.sqrt(2 * math.pi)
    return LAPSE / 2 + (1 - LAPSE) * chance, slope, -slope * mean / total


@kernel
def match_sites(
    outcome: Floats, mean: Floats, variance: Floats, rough: Floats, noises: Floats, prior: Floats
) -> tuple[Floats, Floats, Floats]:
    """One step of expectation propagation, given the belief about each answer from all the others.

    Returns the precision and the pull of each answer's Gaussian stand-in, and the probability of
    each of `noises`, whose log prior is `prior`.
    """
    moments, belief = np.empty((outcome.size, noises.size, 3)), prior.copy()
    for i in range(outcome.size):
        for s in range(noises.size):
            chance, slope, bend = likelihood(outcome[i], mean[i], variance[i] + rough[i], noises[s])
            moments[i, s, 0], moments[i, s, 1], moments[i, s, 2] = chance, slope, bend
            belief[s] += math.log(chance)
    top, total = -math.inf, 0.0
    for s in range(noises.size):
        top = max(top, belief[s])
    for s in range(noises.size):
        belief[s] = math.exp(belief[s] - top)
        total += belief[s]
    for s in range(noises.size):
        belief[s] /= total
    precision, pull = np.empty(outcome.size), np.empty(outcome.size)
    for i in range(outcome.size):
        slope = bend = 0.0
        # The belief in each noise already counts this answer.
        for s in range(noises.size):
            slope += belief[s] * moments[i, s, 1] / moments[i, s, 0]
            bend += belief[s] * moments[i, s, 2] / moments[i, s, 0]
        shrink = max(slope * slope - bend, 0.0)
        remaining = max(1 - shrink * variance[i], 1e-6)
        precision[i], pull[i] = shrink / remaining, (slope + mean[i] * shrink) / remaining
    return precision, pull, belief


@kernel
def information(mean: Floats, variance: Floats, noise: float) -> Floats:
    """For each question, the noise variance of a normal measurement that would teach as much."""
    result = np.empty(mean.size)
    for i in range(mean.size):
        chance, slope, _ = likelihood(1.0, mean[i], variance[i], noise)
        result[i] = chance * (1 - chance) / max(slope * slope, 1e-12) - variance[i]
    return result


@kernel(fastmath={"reassoc"})
def log_evidence(
    spans: Integers, gaps: Floats, outcome: Floats, sums: Floats, terms: int, noise: float
) -> float:
    """How well the first few `terms` of an error model can explain the answers, taken in turn.

    `sums` is the model's, from the lag to be tried onwards. The local error counts as noise.
    """
    weights, covariance = np.zeros(terms), np.zeros((terms, terms))
    for j in range(terms):
        covariance[j, j] = 1
    row, reach, total = np.empty(terms), np.empty(terms), 0.0
    for i in range(outcome.size):
        a, b, c, d = sums[spans[i, 0]], sums[spans[i, 1]], sums[spans[i, 2]], sums[spans[i, 3]]
        left, right = 1 / max(spans[i, 1] - spans[i, 0], 1), 1 / max(spans[i, 3] - spans[i, 2], 1)
        mean = gaps[i] + left * (b[-3] - a[-3]) - right * (d[-3] - c[-3])
        variance = left * (b[-2] - a[-2] + b[-1] - a[-1]) + right * (d[-2] - c[-2] + d[-1] - c[-1])
        for j in range(terms):
            row[j] = left * (b[j] - a[j]) - right * (d[j] - c[j])
        row[STRETCH] = STRETCH_SD * gaps[i]
        for j in range(terms):
            inner = 0.0
            for k in range(terms):
                inner += covariance[j, k] * row[k]
            reach[j] = inner
            mean += row[j] * weights[j]
            variance += row[j] * inner
        chance, slope, bend = likelihood(outcome[i], mean, variance, noise)
        total += math.log(chance)
        shrink = max((slope / chance) ** 2 - bend / chance, 0.0)
        for j in range(terms):
            weights[j] += reach[j] * slope / chance
            for k in range(terms):
                covariance[j, k] -= shrink * reach[j] * reach[k]
    return total
