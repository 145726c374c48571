"""Expectation propagation (EP): a normal approximation of the posterior, and the prior's width.

Each row is replaced by a normal factor in its lead. Variances travel as messages along rows, as
on a tree. Means come from a Newton solve, since messages carry a change of scale too slowly
through the chain-like graphs of adaptive designs.
"""

import math
from typing import NamedTuple

import numpy as np

from raterlab.algorithms.jit import kernel
from raterlab.algorithms.pairwise.anderson import Anderson
from raterlab.algorithms.pairwise.links import pull_each
from raterlab.algorithms.pairwise.newton import DIAGONAL, FORCE, derivatives, solve
from raterlab.algorithms.pairwise.wins import Wins

# Each row's factor, for one unit of weight. Its slope is PUSH - BEND * lead.
PUSH, BEND, TO_WINNER, TO_LOSER = 0, 1, 2, 3
# The column of the table of items that sums the precisions of an item's messages.
EVIDENCE = 0
BLOCK = 256

# The width is learnt as if two more items were known to lie one unit from the mean. That matters
# only on tiny files, whose own evidence could send it to zero or to infinity.
USUAL_SD = 1.0
USUAL_ITEMS = 2.0
# With a vote or two an item, all widths beyond a clear one fit alike, and the approximation's own
# small error would carry the width off. A drag holds it, and fades as votes pin the scores down.
CLEAR_SD = 2.7
DRAG = 0.18
# Votes that never disagree would widen the prior without end.
WIDEST_SD = 20.0
# Nearly unanimous votes can defeat Anderson mixing. Plain sweeps follow, slowed if they swing.
MIXED_SWEEPS = 30
MAX_SWEEPS = 600
TOLERANCE = 3e-3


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
    n, mean, precision = start.size, start, prior_sd**-2
    items = np.empty((n, 3))
    factors = np.zeros((4, wins.winner.size), np.float32)
    curvature = np.empty(wins.winner.size, np.float32)
    # The curvature at the start is the first guess at what the votes tell of each item.
    derivatives(wins, mean, precision, probit, items, curvature, np.empty(0))
    evidence, mixer = items[:, DIAGONAL] - precision, Anderson(2 * n + 1)
    pace, before = 1.0, np.zeros(2 * n + 1)
    for sweep in range(MAX_SWEEPS):
        _sweep(wins, mean, evidence, precision, probit, pace, items, factors, curvature)
        step = solve(wins, curvature, precision, items, 0.1)
        state, move, error = _update(mean, evidence, precision, step, items, learn)
        # Few items make sweeps cheap, and a small move by luck likely.
        converged = error < TOLERANCE * (0.03 if n <= 100 and sweep < MIXED_SWEEPS else pace)
        if converged or sweep >= MIXED_SWEEPS:
            state = state + move
            pace = max(pace / 2, 0.05) if move @ before < 0 else min(pace * 1.1, 1.0)
            before = move
        else:
            state = mixer.next(state, move)
        if learn:
            precision = max(math.exp(-2 * state[-1] / n**0.5), WIDEST_SD**-2)
        mean = state[:n] - state[:n].sum() / n
        evidence = np.maximum(np.exp(2 * state[n:-1]) - precision, 0)
        if converged:
            break
    return Posterior(mean, 1 / (evidence + precision), curvature, precision**-0.5, converged)


@kernel
def _update(
    mean: np.ndarray,
    evidence: np.ndarray,
    precision: float,
    step: np.ndarray,
    items: np.ndarray,
    learn: bool,
) -> tuple[np.ndarray, np.ndarray, float]:
    """Pack means, log precisions and log width, their moves, and the moves' overall size."""
    n = mean.size
    state, move = np.empty(2 * n + 1), np.empty(2 * n + 1)
    squares, pinned, error = USUAL_ITEMS * USUAL_SD**2, USUAL_ITEMS, 0.0
    loose = 0.0
    for i in range(n):
        total = items[i, EVIDENCE] + precision
        limit = 1 + 1 / math.sqrt(total)
        state[i], move[i] = mean[i], max(-limit, min(limit, step[i]))
        squares += (mean[i] + move[i]) ** 2
        share = items[i, EVIDENCE] / total
        pinned += share * (1 - 1 / n)
        loose += share * (1 - share)
        error += move[i] ** 2 * total / 25
    # MacKay's update: the spread of the means, over the number of them that the votes pin down.
    excess = max(0.0, -math.log(precision * CLEAR_SD**2))
    learnt = max((pinned + DRAG * loose * excess) / squares, WIDEST_SD**-2) if learn else precision
    state[-1] = -math.log(precision) * n**0.5 / 2
    move[-1] = -math.log(learnt / precision) * n**0.5 / 2
    for i in range(n):
        state[n + i] = math.log(evidence[i] + precision) / 2
        move[n + i] = math.log(items[i, EVIDENCE] + learnt) / 2 - state[n + i]
        error += move[n + i] ** 2 / 4
    # The width creeps, so a small move in it can hide a long way to go.
    return state, move, math.sqrt((error + (4 * move[-1]) ** 2) / n)


@kernel(fastmath={"contract"})
def _sweep(
    wins: Wins,
    mean: np.ndarray,
    evidence: np.ndarray,
    precision: float,
    probit: bool,
    pace: float,
    items: np.ndarray,
    factors: np.ndarray,
    curvature: np.ndarray,
) -> None:
    """Refit every row's factor. Short loops over a block of rows run several rows at a time."""
    winner, loser, weight, offset = wins
    for i in range(mean.size):
        items[i, EVIDENCE], items[i, FORCE], items[i, DIAGONAL] = 0, -precision * mean[i], precision
    count, lead, without = np.ones(BLOCK), np.empty(BLOCK), np.empty(BLOCK)
    var_a, var_b, squeeze = np.empty(BLOCK), np.empty(BLOCK), np.empty(BLOCK)
    slope, bend = np.empty(BLOCK), np.empty(BLOCK)
    for first in range(0, winner.size, BLOCK):
        rows = slice(first, first + BLOCK)
        a, b, shares = winner[rows], loser[rows], curvature[rows]
        push, stiff = factors[PUSH][rows], factors[BEND][rows]
        to_a, to_b = factors[TO_WINNER][rows], factors[TO_LOSER][rows]
        for k in range(a.size):
            lead[k] = mean[a[k]] - mean[b[k]]
            var_a[k], var_b[k] = evidence[a[k]], evidence[b[k]]
        for k, value in enumerate(offset[rows]):
            lead[k] += value
        for k, value in enumerate(weight[rows]):
            count[k] = value
        for k in range(a.size):
            own = min(count[k], 1.0)  # A heavy row is so many single votes; one is left out.
            var_a[k] = 1 / (precision + max(var_a[k] - own * to_a[k], 0.0))
            var_b[k] = 1 / (precision + max(var_b[k] - own * to_b[k], 0.0))
        for k in range(a.size):
            spread = var_a[k] + var_b[k]
            without[k] = lead[k] - min(count[k], 1.0) * spread * (push[k] - stiff[k] * lead[k])
            # Doubt flattens the link: exactly so for the probit. The logistic's factor is fitted
            # to keep the learnt width unbiased; the usual pi / 8 inflates it on sparse votes.
            blur = 1.0 if probit else 0.345 + 0.06 / (1 + spread)
            squeeze[k] = 1 / math.sqrt(1 + blur * spread)
        pull_each(without[: a.size], squeeze, probit, slope, bend)
        for k in range(a.size):
            own, both = min(count[k], 1.0), bend[k] * squeeze[k] ** 2
            to_a[k] += pace * (both / (1 - own * var_a[k] * both) - to_a[k])
            to_b[k] += pace * (both / (1 - own * var_b[k] * both) - to_b[k])
        for k in range(a.size):
            spread = min(count[k], 1.0) * (var_a[k] + var_b[k])
            tilt, both = slope[k] * squeeze[k], bend[k] * squeeze[k] ** 2
            both /= 1 - spread * both
            bend[k] = stiff[k] + pace * (both - stiff[k])
            slope[k] = push[k] + pace * (tilt + both * (without[k] + spread * tilt) - push[k])
        for k in range(a.size):
            push[k], stiff[k], shares[k] = slope[k], bend[k], count[k] * bend[k]
        for k in range(a.size):
            i, j, votes = a[k], b[k], count[k]
            force, share = votes * (slope[k] - bend[k] * lead[k]), votes * bend[k]
            for_i, for_j = votes * to_a[k], votes * to_b[k]
            items[i, EVIDENCE] += for_i
            items[i, FORCE] += force
            items[i, DIAGONAL] += share
            items[j, EVIDENCE] += for_j
            items[j, FORCE] -= force
            items[j, DIAGONAL] += share
