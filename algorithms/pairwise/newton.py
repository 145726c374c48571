"""Inexact Newton steps with conjugate gradients, in memory linear in items and votes.

The objective is minus the log likelihood of the wins plus ``precision / 2 * |scores|^2``. Its
Hessian is `precision` times the identity plus the graph Laplacian weighted by row curvatures.
"""

import math

import numpy as np

from raterlab.algorithms.jit import kernel
from raterlab.algorithms.pairwise.links import pull
from raterlab.algorithms.pairwise.wins import Wins

# Columns of the table of items. What a pass needs of an item shares a cache line.
STRENGTH, FORCE, DIAGONAL = 0, 1, 2
LONGEST_MOVE = 8.0


@kernel
def derivatives(
    wins: Wins,
    scores: np.ndarray,
    precision: float,
    probit: bool,
    items: np.ndarray,
    curvature: np.ndarray,
    slopes: np.ndarray,
) -> None:
    """Fill in minus the gradient and the Hessian's diagonal by item, and the curvature by row.

    Rows with offsets also get their `slopes`, unless that array is empty.
    """
    winner, loser, weight, offset = wins
    plain = not probit and offset.size == 0
    table = items.reshape(-1)
    for i, score in enumerate(scores):
        plain &= abs(score) < 300
        items[i, STRENGTH] = math.exp(min(score, 300.0))
        items[i, FORCE] = -precision * score
        items[i, DIAGONAL] = precision
    three, one, two = np.uint64(3), np.uint64(1), np.uint64(2)
    if plain:  # One exponential an item, not one a row.
        for row in range(winner.size):
            a, b = three * winner[row], three * loser[row]
            upset = table[b] / (table[a] + table[b])
            slope = upset * weight[row] if weight.size else upset
            bend = slope * (1 - upset)
            curvature[row] = bend
            table[a + one] += slope
            table[a + two] += bend
            table[b + one] -= slope
            table[b + two] += bend
        return
    for row in range(winner.size):
        a, b = winner[row], loser[row]
        slope, bend = pull(scores[a] - scores[b] + (offset[row] if offset.size else 0.0), probit)
        count = weight[row] if weight.size else 1.0
        curvature[row] = count * bend
        if slopes.size:
            slopes[row] = count * slope
        items[a, FORCE] += count * slope
        items[a, DIAGONAL] += count * bend
        items[b, FORCE] -= count * slope
        items[b, DIAGONAL] += count * bend


@kernel
def solve(
    wins: Wins, curvature: np.ndarray, precision: float, items: np.ndarray, tolerance: float
) -> np.ndarray:
    """Solve Hessian @ step = force, up to a constant, with the diagonal as preconditioner."""
    winner, loser, _, _ = wins
    n = len(items)
    step, residual, scale = np.zeros(n), np.empty(n), np.empty(n)
    work = np.zeros(2 * n)  # Each item's search direction, then the Hessian times it.
    total = 0.0
    for i in range(n):
        residual[i], scale[i] = items[i, FORCE], 1 / max(items[i, DIAGONAL], 1e-100)
        total += residual[i]
    two, one = np.uint64(2), np.uint64(1)
    before = goal = math.inf
    for iteration in range(2 * n + 20):
        drift, total = total / n, 0.0
        size = shift = 0.0
        for i in range(n):
            residual[i] -= drift
            size += residual[i] ** 2 * scale[i]
            shift += residual[i] * scale[i]
        if iteration == 0:
            goal = tolerance**2 * size
        if size <= goal:
            break
        keep, shift, before = size / before, shift / n, size
        for i in range(n):
            work[2 * i] = residual[i] * scale[i] - shift + keep * work[2 * i]
            work[2 * i + 1] = precision * work[2 * i]
        for row in range(winner.size):
            a, b = two * winner[row], two * loser[row]
            flow = curvature[row] * (work[a] - work[b])
            work[a + one] += flow
            work[b + one] -= flow
        bend = 0.0
        for i in range(n):
            bend += work[2 * i] * work[2 * i + 1]
        if not bend > 0:
            break
        length = size / bend
        for i in range(n):
            step[i] += length * work[2 * i]
            residual[i] -= length * work[2 * i + 1]
            total += residual[i]
    return step


@kernel
def minimise(
    wins: Wins, scores: np.ndarray, precision: float, probit: bool, tolerance: float, steps: int
) -> tuple[int, float]:
    """Move centred `scores` to the minimum. Returns the steps taken and the residual left."""
    n = scores.size
    items, curvature = np.empty((n, 3)), np.empty(wins.winner.size, np.float32)
    no_slopes = np.empty(0)
    derivatives(wins, scores, precision, probit, items, curvature, no_slopes)
    taken = 0
    while True:
        residual = 0.0
        for i in range(n):
            if items[i, DIAGONAL] > 0 or items[i, FORCE] != 0:
                residual = max(residual, abs(items[i, FORCE]) / items[i, DIAGONAL])
        if residual <= tolerance or taken == steps:
            return taken, residual
        taken += 1
        inner = min(0.35, max(0.35 * residual, 0.3 * tolerance / residual))
        step = solve(wins, curvature, precision, items, inner)
        descent = longest = 0.0
        for i in range(n):
            descent += step[i] * items[i, FORCE]
            longest = max(longest, abs(step[i]))
        length = move = min(1.0, LONGEST_MOVE * taken / longest)
        # No logs are needed: by convexity the objective has fallen if it is still falling, and a
        # short Newton step cannot raise it. The first few steps may overshoot a little.
        for _ in range(30):
            for i in range(n):
                scores[i] += move * step[i]
            derivatives(wins, scores, precision, probit, items, curvature, no_slopes)
            ascent = 0.0
            for i in range(n):
                ascent -= step[i] * items[i, FORCE]
            if ascent <= (0.4 * descent if taken < 6 else 0.0) or length * longest < 0.5:
                break
            length /= 2
            move = -length
