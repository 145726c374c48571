"""Kernels that place the knots of a trapezoid.

The least squared error up to a knot is a quadratic in the level there, held as (a, b, c) for
``a * level**2 - 2 * b * level + c``. Adding a segment turns one such quadratic into another in
constant time, from running sums of the samples. A segment owns the samples after its first knot,
up to and including its last.
"""

import math
from typing import NamedTuple

import numpy as np

from raterlab.algorithms.continuous.traces import Floats, Integers
from raterlab.algorithms.jit import kernel

Quadratic = tuple[float, float, float]
Sums = tuple[float, float, float, float, float, float]

# A price on a ramp's squared rise, too small to move a level that any sample holds.
STIFFNESS = 1e-9
SHORTEST_RAMP = 1e-4


class Candidates(NamedTuple):
    """The places where a knot may go, the running sums up to each, and levels worth trying."""

    times: Floats
    sums: Floats
    levels: Floats


def running_sums(time: Floats, value: Floats) -> Floats:
    """Row k holds the sums of 1, t, t*t, y, t*y and y*y up to and including sample k."""
    terms = [np.ones(time.size), time, time * time, value, time * value, value * value]
    return np.cumsum(np.column_stack(terms), axis=0)


@kernel
def add_segment(before: Floats, is_ramp: bool, places: Candidates) -> tuple[Floats, Integers]:
    """One step of the dynamic program: the best fits with one more segment, ending at each place.

    ``before[place, slot]`` is a quadratic. The exact answer would keep every quadratic that is
    lowest somewhere. Slot 0 keeps the one with the lowest minimum, and each other slot the
    lowest at one of the place's levels. Also gives each one's source, as ``place * slots + slot``.
    """
    times, sums, levels = places
    count, slots = before.shape[0], before.shape[1]
    after, source = np.empty((count, slots, 3)), np.empty((count, slots), np.int64)
    floor, best = np.empty(count), np.empty(slots)
    for j in range(count):
        floor[j] = _lowest((before[j, 0, 0], before[j, 0, 1], before[j, 0, 2]))
        for slot in range(slots):
            best[slot], source[j, slot] = math.inf, 0
        worst, residual = math.inf, 0.0
        # The previous place's winners go first: a good early bound prunes most of the scan.
        for turn in range(-slots if j else 0, j + 1):
            i = source[j - 1, turn + slots] // slots if turn < 0 else j - turn
            if floor[i] + residual >= worst:
                continue
            own = _between(sums, i, j)
            least = _residual(own, is_ramp)
            if turn >= 0:
                residual = least  # It only grows as the segment reaches further back.
            if residual >= worst:
                break
            if floor[i] + least < worst:
                for slot in range(slots):
                    old = (before[i, slot, 0], before[i, slot, 1], before[i, slot, 2])
                    if old[2] < math.inf:
                        new = _extend(old, own, times[i], times[j], is_ramp)
                        worst = _offer(new, i * slots + slot, j, levels, best, after, source)
        _blank_repeats(after, source, j)
    return after, source


@kernel(inline="always")
def _offer(
    new: Quadratic,
    origin: int,
    j: int,
    levels: Floats,
    best: Floats,
    after: Floats,
    source: Integers,
) -> float:
    """Put a quadratic in every slot that it wins, and give the highest score left in any."""
    worst = 0.0
    for slot in range(best.size):
        level = levels[j, slot - 1] if slot else new[1] / new[0]
        score = (new[0] * level - 2 * new[1]) * level + new[2]
        if score < best[slot]:
            best[slot], source[j, slot] = score, origin
            after[j, slot, 0], after[j, slot, 1], after[j, slot, 2] = new
        worst = max(worst, best[slot])
    return worst


@kernel(inline="always")
def _blank_repeats(after: Floats, source: Integers, j: int) -> None:
    for slot in range(1, source.shape[1]):
        for earlier in range(slot):
            if source[j, slot] == source[j, earlier]:
                after[j, slot, 2] = math.inf


@kernel
def polish(knots: Floats, first_ramp: int, time: Floats, sums: Floats) -> Floats:
    """Move the knots off the candidate places while that helps, and give the best levels.

    Each move of two neighbouring knots is scored with every level refitted, in constant time,
    from the quadratics of the stretches on either side.
    """
    last = knots.size - 1
    behind = np.empty((last + 1, 3))
    step, rounds = 2.0, 0
    while step > 1e-3:
        _sweep_back(knots, first_ramp, time, sums, behind)
        past = (1.0, sums[0, 3], sums[0, 5])
        gain = 0.0
        for k in range(1, last):
            is_ramp = (k - 1) % 2 == first_ramp
            end = min(k + 2, last)
            future = (behind[end, 0], behind[end, 1], behind[end, 2])
            gain += _move_pair(knots, k, step, is_ramp, past, future, time, sums)
            past = _across(past, knots[k - 1], knots[k], is_ramp, time, sums)
        rounds += 1
        if gain < 1e-8 or rounds == 12:
            step, rounds = step / 2, 0
    _sweep_back(knots, first_ramp, time, sums, behind)
    levels = np.empty(last + 1)
    past = (1.0, sums[0, 3], sums[0, 5])
    for k in range(last + 1):
        levels[k] = (past[1] + behind[k, 1]) / (past[0] + behind[k, 0])
        if k < last:
            past = _across(past, knots[k], knots[k + 1], k % 2 == first_ramp, time, sums)
    return levels


@kernel
def _sweep_back(knots: Floats, first_ramp: int, time: Floats, sums: Floats, behind: Floats) -> None:
    """Fill in the error of all that follows each knot, as a quadratic in the level there."""
    future = (0.0, 0.0, 0.0)
    for k in range(knots.size - 1, -1, -1):
        behind[k, 0], behind[k, 1], behind[k, 2] = future
        if k:
            future = _across(future, knots[k], knots[k - 1], (k - 1) % 2 == first_ramp, time, sums)


@kernel
def _move_pair(
    knots: Floats,
    k: int,
    step: float,
    is_ramp: bool,
    past: Quadratic,
    future: Quadratic,
    time: Floats,
    sums: Floats,
) -> float:
    """Make the best move of knots k and k + 1 by one step each, and give the error saved."""
    start, left, right, end = (
        knots[k - 1],
        knots[k],
        knots[k + 1],
        knots[min(k + 2, knots.size - 1)],
    )
    right_is_free = k + 2 < knots.size
    present = lowest = math.inf
    for move in range(9 if right_is_free else 3):
        second = min(max(right + step * ((move // 3 + 1) % 3 - 1), start), end)
        first = min(max(left + step * ((move + 1) % 3 - 1), start), second)
        total = _across(past, start, first, is_ramp, time, sums)
        total = _across(total, first, second, not is_ramp, time, sums)
        total = _across(total, second, end, is_ramp, time, sums)
        error = _lowest((total[0] + future[0], total[1] + future[1], total[2] + future[2]))
        if move == 0:
            present = lowest = error
        elif error < lowest - 1e-11:
            lowest, knots[k], knots[k + 1] = error, first, second
    return present - lowest


@kernel
def _across(
    known: Quadratic, start: float, end: float, is_ramp: bool, time: Floats, sums: Floats
) -> Quadratic:
    """`_extend` between any two times, forwards or backwards."""
    own = _between(sums, _sample_at(time, min(start, end)), _sample_at(time, max(start, end)))
    return _extend(known, own, start, end, is_ramp)


@kernel
def _sample_at(time: Floats, when: float) -> int:
    """The last sample not after `when`. Time is in usual steps, so the first guess is close."""
    k = min(max(int(when - time[0]), 0), time.size - 1)
    low, high = (k, time.size) if time[k] <= when else (0, k)
    if low == k and k + 1 < high and time[k + 1] > when:
        return k
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if time[middle] <= when else (low, middle)
    return low


@kernel(inline="always")
def _between(sums: Floats, i: int, j: int) -> Sums:
    return (
        sums[j, 0] - sums[i, 0],
        sums[j, 1] - sums[i, 1],
        sums[j, 2] - sums[i, 2],
        sums[j, 3] - sums[i, 3],
        sums[j, 4] - sums[i, 4],
        sums[j, 5] - sums[i, 5],
    )


@kernel
def _lowest(quadratic: Quadratic) -> float:
    return quadratic[2] - quadratic[1] * quadratic[1] / quadratic[0]


@kernel
def _residual(own: Sums, is_ramp: bool) -> float:
    """The error of a free line or constant: no segment over these samples does better."""
    n, t, tt, y, ty, yy = own
    if n < 3:
        return 0.0
    spread = yy - y * y / n
    return spread - (n * ty - t * y) ** 2 / (n * (n * tt - t * t)) if is_ramp else spread


@kernel
def _extend(known: Quadratic, own: Sums, start: float, end: float, is_ramp: bool) -> Quadratic:
    """From the quadratic in the level at `start` to the one in the level at `end`."""
    a, b, c = known
    n, t, tt, y, ty, yy = own
    if not is_ramp or abs(end - start) < SHORTEST_RAMP:
        return a + n, b + y, c + yy
    # Sums of each sample's weight w on the level at `end`, of w * w and of w * y.
    scale = 1 / (end - start)
    w, wy = (t - n * start) * scale, (ty - y * start) * scale
    ww = w * w if n < 2 else (tt - start * (2 * t - n * start)) * scale * scale
    pivot, cross, pull = a + n - 2 * w + ww + STIFFNESS, w - ww - STIFFNESS, b + y - wy
    return (
        max(ww + STIFFNESS - cross * cross / pivot, STIFFNESS / 1e3),
        wy - cross * pull / pivot,
        c + yy - pull * pull / pivot,
    )
