"""Dynamic time warping within a band, for traces on one grid."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from raterlab.algorithms.continuous.traces import Floats, Integers, as_pair, bridge_gaps
from raterlab.algorithms.errors import InputError, unknown
from raterlab.algorithms.jit import kernel

Steps = Literal["symmetric", "asymmetric", "classic"]

MOST_CELLS = 1_000_000_000


@dataclass(frozen=True)
class Warp:
    """The cheapest path, as matching sample numbers of the two traces, and its total cost."""

    x_index: Integers
    y_index: Integers
    distance: float


def dtw(x: ArrayLike, y: ArrayLike, *, band: int, steps: Steps = "symmetric") -> Warp:
    """Match two traces from end to end, never more than `band` samples apart.

    Gaps are bridged. Ties go to the diagonal, so that level stretches are left as they are.

    - "symmetric": a match costs the absolute difference, doubled after a diagonal step.
    - "asymmetric": each sample of `x` is matched once, while `y` advances by 0, 1 or 2.
    - "classic": squared differences with equal weights; the distance is the root of their sum.
    """
    first, second = as_pair(x, y)
    if steps not in ("symmetric", "asymmetric", "classic"):
        raise unknown("step pattern", steps, ("symmetric", "asymmetric", "classic"))
    if not isinstance(band, int | np.integer) or band < 0:
        raise InputError(f"band must be a whole number of samples, 0 or more, not {band!r}.")
    band = min(int(band), first.size)
    if first.size * (2 * band + 1) > MOST_CELLS:
        raise InputError(
            f"Warping {first.size:,} samples within {band:,} of each other is over the limit of "
            f"{MOST_CELLS:,} cells. Lower the rate or narrow the band."
        )
    if not first.size or math.isnan(first @ second):
        first, second = bridge_gaps(first), bridge_gaps(second)
        if not first.size or math.isnan(first[0] + second[0]):
            raise InputError("A trace with no values cannot be warped.")
    x_index, y_index, cost = _warp(first, second, band, steps == "asymmetric", steps == "classic")
    return Warp(x_index, y_index, math.sqrt(cost) if steps == "classic" else cost)


def warp_together(x: ArrayLike, y: ArrayLike, *, band: int) -> tuple[Floats, Floats]:
    """Warp two traces symmetrically, to meet half way in time. Their gaps move with them."""
    first, second = as_pair(x, y)
    warp = dtw(first, second, band=band)
    middle = (warp.x_index + warp.y_index) // 2
    visits = np.bincount(middle)
    return (
        np.bincount(middle, first[warp.x_index]) / visits,
        np.bincount(middle, second[warp.y_index]) / visits,
    )


def warp_onto(trace: ArrayLike, reference: ArrayLike, *, band: int) -> Floats:
    """Warp a trace onto the timing of a reference. Its gaps move with it."""
    moving, fixed = as_pair(trace, reference, ("trace", "reference"))
    return moving[dtw(fixed, moving, band=band, steps="asymmetric").y_index]


@kernel
def _warp(
    x: Floats, y: Floats, band: int, asymmetric: bool, squared: bool
) -> tuple[Integers, Integers, float]:
    """Cell (a, b) is in column ``b - a + band`` of a row, and rows have a wall at either end.

    The move into a cell is 0 for the diagonal, 1 from (a - 1, b), and 2 from (a, b - 1), or
    from (a - 1, b - 2) if asymmetric.
    """
    n, width = x.size, 2 * band + 1
    moves = np.empty((n, width), np.uint8)
    above, row = np.empty(width + 2), np.empty(width + 2)
    for place in range(width + 2):
        above[place] = row[place] = math.inf
    # Unsigned indices spare the inner loop a check for negative ones.
    one, two = np.uint64(1), np.uint64(2)
    doubling = 1.0 if asymmetric or squared else 2.0
    above[band + 1] = (1 - doubling) * abs(x[0] - y[0])  # The first match counts once.
    for a in range(n):
        start = max(band - a, 0)
        left, level = math.inf, x[a]
        stop = band + 1 if asymmetric and a == 0 else min(width, n + band - a)
        for place in range(start, stop):
            column, difference = np.uint64(place), level - y[np.uint64(a + place - band)]
            # Not a product: that compiles to a masked instruction, and halves the speed.
            cost = difference**2 if squared else abs(difference)
            diagonal, upright = above[column + one] + doubling * cost, above[column + two] + cost
            sideways = (above[column] if asymmetric else left) + cost
            straight = min(diagonal, upright)
            moves[a, column] = 2 if sideways < straight else upright < diagonal
            left = row[column + one] = min(straight, sideways)
        above, row = row, above
    x_index, y_index = np.empty(2 * n, np.int64), np.empty(2 * n, np.int64)
    a, b, place = n - 1, n - 1, 2 * n
    while a >= 0 and b >= 0:
        place -= 1
        x_index[place], y_index[place] = a, b
        move = moves[a, b - a + band]
        a -= 1 if asymmetric or move != 2 else 0
        b -= 0 if move == 1 else 2 if asymmetric and move == 2 else 1
    return x_index[place:], y_index[place:], above[band + 1]
