"""Expectation propagation (EP): a normal approximation of the posterior, and the prior's width.

Each row is replaced by a normal factor in its lead. Variances travel as messages along rows, as
on a tree. Means come from a Newton solve, since messages carry a change of scale too slowly
through the chain-like graphs of adaptive designs.
"""

import math
from typing import NamedTuple

import numpy as np

from raterlab.algorithms.jit import kernel
from raterlab.algorithms.pairwise.links import blurred_pull
from raterlab.algorithms.pairwise.newton import DIAGONAL, FORCE, solve
from raterlab.algorithms.pairwise.wins import Wins

# Columns of the table of rows, for one unit of weight. The factor's slope is PUSH - BEND * lead.
PUSH, BEND, TO_WINNER, TO_LOSER = 0, 1, 2, 3
PRECISION = 0

# A log-normal belief about the prior's width, which matters only when votes say little about it.
USUAL_SD = 1.0
LOG_SD_SPREAD = 1.0
MAX_SWEEPS = 200
TOLERANCE = 2e-3


class Posterior(NamedTuple):
    """Means and approximate variances by item, and each row's share of the precision matrix."""

    mean: np.ndarray
    variance: np.ndarray
    curvature: np.ndarray
    prior_sd: float
    converged: bool


def posterior(
    wins: Wins, start: np.ndarray, *, prior_sd: float, learn: bool, probit: bool = False
) -> Posterior:
    """Run EP from `start`, scores near the mode. With `learn`, `prior_sd` is a first guess."""
    mean, precision = start.copy(), prior_sd**-2
    items = np.zeros((mean.size, 3))
    rows = np.zeros((wins.winner.size, 4), np.float32)
    curvature = np.empty(wins.winner.size, np.float32)
    # The first sweep sees no uncertainty, and so gives the Laplace approximation.
    _sweep(wins, mean, precision, probit, 0.0, items, rows, curvature)
    converged = False
    for _ in range(MAX_SWEEPS):
        _sweep(wins, mean, precision, probit, 1.0, items, rows, curvature)
        step = solve(wins, curvature, precision, items, 0.1)
        variance = 1 / (items[:, PRECISION] + precision)
        step /= max(1.0, np.abs(step).max() / 4)
        mean += step
        change = math.sqrt(step @ (step / variance) / mean.size) / 5
        if learn:
            before, precision = precision, _best_precision(mean, items[:, PRECISION], precision)
            change = max(change, abs(math.log(precision / before)) / 2)
        if converged := change < TOLERANCE:
            break
    return Posterior(mean, variance, curvature, precision**-0.5, converged)


@kernel
def _sweep(
    wins: Wins,
    mean: np.ndarray,
    precision: float,
    probit: bool,
    doubt: float,
    items: np.ndarray,
    rows: np.ndarray,
    curvature: np.ndarray,
) -> None:
    winner, loser, weight, offset = wins
    for i in range(mean.size):
        items[i, FORCE], items[i, DIAGONAL] = -precision * mean[i], precision
    for row in range(winner.size):
        a, b = winner[row], loser[row]
        count = weight[row] if weight.size else 1.0
        own = min(count, 1.0)  # A heavy row is so many single votes, of which one is left out.
        lead = mean[a] - mean[b] + (offset[row] if offset.size else 0.0)
        spread_a = doubt / (precision + max(items[a, PRECISION] - own * rows[row, TO_WINNER], 0.0))
        spread_b = doubt / (precision + max(items[b, PRECISION] - own * rows[row, TO_LOSER], 0.0))
        spread = spread_a + spread_b
        without = lead - own * spread * (rows[row, PUSH] - rows[row, BEND] * lead)
        slope, bend = blurred_pull(without, spread, probit)
        to_a = np.float32(bend / (1 - own * spread_a * bend))
        to_b = np.float32(bend / (1 - own * spread_b * bend))
        bend /= 1 - own * spread * bend
        push = slope + bend * (without + own * spread * slope)
        items[a, PRECISION] += count * to_a - count * rows[row, TO_WINNER]
        items[b, PRECISION] += count * to_b - count * rows[row, TO_LOSER]
        rows[row, PUSH], rows[row, BEND] = push, bend
        rows[row, TO_WINNER], rows[row, TO_LOSER] = to_a, to_b
        curvature[row] = count * bend
        items[a, FORCE] += count * (push - bend * lead)
        items[b, FORCE] -= count * (push - bend * lead)
        items[a, DIAGONAL] += count * bend
        items[b, DIAGONAL] += count * bend


@kernel
def _best_precision(mean: np.ndarray, evidence: np.ndarray, precision: float) -> float:
    """MacKay's update: the spread of the means, over the number of them that the votes pin down."""
    squares = pinned = 0.0
    for i in range(mean.size):
        squares += mean[i] ** 2
        pinned += evidence[i] / (evidence[i] + precision) * (1 - 1 / mean.size)
    log_sd = -math.log(precision) / 2
    for _ in range(20):
        excess = squares * math.exp(-2 * log_sd)
        slope = excess - pinned - (log_sd - math.log(USUAL_SD)) / LOG_SD_SPREAD**2
        log_sd += max(-1.0, slope / (2 * excess + LOG_SD_SPREAD**-2))
    return math.exp(-2 * log_sd)
