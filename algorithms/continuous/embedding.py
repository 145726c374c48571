"""From answers to "which has more?" to a value for each region.

An answer is two region numbers, `left` and `right`, and an `outcome`: the left one's share of the
win, which is 1 if it has more, 0 if less and 0.5 for a tie.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from raterlab.algorithms.continuous.traces import Floats, Integers, as_trace
from raterlab.algorithms.errors import InputError
from raterlab.algorithms.jit import kernel

MOST_STEPS = 5000


def draw_pairs(n_regions: int, count: int, rng: np.random.Generator) -> tuple[Integers, Integers]:
    """`count` different pairs, or all there are, drawn uniformly and with the sides at random."""
    if min(n_regions, count) < 0:
        raise InputError(f"Cannot draw {count} pairs of {n_regions} regions.")
    total = n_regions * (n_regions - 1) // 2
    drawn = rng.choice(total, min(count, total), replace=False)
    later = ((1 + np.sqrt(1 + 8 * drawn)) // 2).astype(np.int64)
    earlier = drawn - later * (later - 1) // 2
    swap = rng.random(drawn.size) < 0.5
    return np.where(swap, later, earlier), np.where(swap, earlier, later)


def pairs_to_triplets(
    left: ArrayLike, right: ArrayLike, outcome: ArrayLike, n_regions: int
) -> Integers:
    """Rows of (dummy, lesser, greater), where the dummy, numbered `n_regions`, is below them all.

    So "j has less than k" becomes "j is nearer the dummy than k is". Ties are left out.
    """
    first, second, share = _answers(left, right, outcome, n_regions)
    lesser, greater = np.where(share < 0.5, first, second), np.where(share < 0.5, second, first)
    return np.column_stack([np.full(share.size, n_regions), lesser, greater])[share != 0.5]


def fit_tste(triplets: ArrayLike, start: ArrayLike) -> Floats:
    """t-distributed stochastic triplet embedding on a line, by gradient descent from `start`.

    Each row is (anchor, nearer, farther). The kernel has one degree of freedom and there is no
    penalty, so items that the answers separate perfectly drift apart until the descent stops.
    """
    positions = as_trace(start, "start").copy()
    rows = _numbers(triplets, "triplets", positions.size)
    if rows.ndim != 2 or rows.shape[1] != 3 or np.isnan(positions).any():
        raise InputError("Give triplets as rows of three items, and a start for every item.")
    return _descend(rows, positions) if rows.size else positions


def embed_tste(left: ArrayLike, right: ArrayLike, outcome: ArrayLike, n_regions: int) -> Floats:
    """The paper's embedding: each region's distance from the dummy. NaN if it was not compared."""
    triplets = pairs_to_triplets(left, right, outcome, n_regions)
    # The likelihood cannot tell the dummy's two sides apart, so all regions start on one.
    positions = fit_tste(triplets, np.append(np.full(n_regions, 0.01), 0))
    compared = np.bincount(triplets.ravel(), minlength=n_regions + 1) > 0
    return np.where(compared, np.abs(positions - positions[-1]), np.nan)[:-1]


def embed_bradley_terry(
    left: ArrayLike, right: ArrayLike, outcome: ArrayLike, n_regions: int
) -> Floats:
    """Bradley-Terry scores under a learnt normal prior. NaN for a region that was not compared.

    This is the model of `embed_tste` on the scale ``log(1 + distance**2)``, where it is convex.
    """
    from raterlab.algorithms.pairwise import fit_bradley_terry

    first, second, share = _answers(left, right, outcome, n_regions)
    if not share.size:
        return np.full(n_regions, np.nan)
    scores = fit_bradley_terry(first, second, n_regions, outcome=share).scores
    return np.where(np.bincount(np.append(first, second), minlength=n_regions), scores, np.nan)


def _numbers(values: ArrayLike, name: str, count: int) -> Integers:
    array = np.asarray(values)
    if array.size and (array.dtype.kind not in "iu" or array.min() < 0 or array.max() >= count):
        raise InputError(f"{name} must hold whole numbers from 0 to {count - 1}.")
    return array.astype(np.int64, order="C")


def _answers(
    left: ArrayLike, right: ArrayLike, outcome: ArrayLike, n_regions: int
) -> tuple[Integers, Integers, Floats]:
    first, second = _numbers(left, "left", n_regions), _numbers(right, "right", n_regions)
    share = as_trace(outcome, "outcome")
    if not first.shape == second.shape == share.shape:
        raise InputError("left, right and outcome need one entry each per answer.")
    if not ((share >= 0) & (share <= 1)).all():
        raise InputError("outcome must be the left side's share of the win, from 0 to 1.")
    if (first == second).any():
        raise InputError(f"Region {first[first == second][0]} is compared with itself.")
    return first, second, share


@kernel
def _descend(triplets: Integers, positions: Floats) -> Floats:
    """The step grows by 1% after a gain and halves otherwise; five failures in a row end it."""
    gradient, best = np.empty(positions.size), positions.copy()
    step = 2.0 * positions.size / triplets.shape[0]
    previous = lowest = math.inf
    failures = 0
    for _ in range(MOST_STEPS):
        loss = _loss(triplets, positions, gradient)
        if loss < lowest:
            lowest, best = loss, positions.copy()
        step, failures = (step * 1.01, 0) if loss < previous - 1e-7 else (step / 2, failures + 1)
        if failures == 5:
            break
        previous = loss
        for item in range(positions.size):
            positions[item] -= step * gradient[item]
    return best


@kernel
def _loss(triplets: Integers, positions: Floats, gradient: Floats) -> float:
    """The negative log likelihood. Also fills in its gradient."""
    for item in range(positions.size):
        gradient[item] = 0.0
    loss, product = 0.0, 1.0
    for row in range(triplets.shape[0]):
        anchor, near, far = triplets[row, 0], triplets[row, 1], triplets[row, 2]
        to_near, to_far = positions[near] - positions[anchor], positions[far] - positions[anchor]
        a, b = 1 + to_near * to_near, 1 + to_far * to_far
        scale = 1 / ((a + b) * b)
        pull, push = 2 * to_near * b * scale, 2 * to_far * a * scale
        gradient[near] += pull
        gradient[far] -= push
        gradient[anchor] += push - pull
        # A running product needs one logarithm for hundreds of answers.
        product *= b * b * scale
        if product < 1e-200:
            loss, product = loss - math.log(product), 1.0
    return loss - math.log(product)
