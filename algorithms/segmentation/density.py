"""A group's press density, as R's ``density`` gives it, and its peaks: the normative boundaries."""

import math
from typing import NamedTuple

import numpy as np

from raterlab.algorithms.errors import InputError
from raterlab.algorithms.jit import kernel
from raterlab.algorithms.segmentation.bandwidth import bandwidth
from raterlab.algorithms.segmentation.presses import LONGEST_MOVIE, Group, check_duration, pack

# Below this share of the highest value, a density is round-off and has no peaks.
FLOOR = 1e-12
REACH = 8.6


class Smoothing(NamedTuple):
    """How presses become a density. `old_grid` is the kernel spacing of R before 4.4."""

    duration: float
    adjust: float
    step: float = 1.0
    old_grid: bool = False


def check_smoothing(duration: float, adjust: float, step: float = 1.0) -> Smoothing:
    duration = check_duration(duration)
    if not 0.001 <= adjust <= 10:
        raise InputError(
            f"adjust must be from 0.001 to 10, and is often 0.1 or 0.05; got {adjust}."
        )
    if not duration / LONGEST_MOVIE <= step <= duration / 2:
        raise InputError(f"step must cut the movie into 2 to {LONGEST_MOVIE:,} parts; got {step}.")
    return Smoothing(duration, float(adjust), float(step))


def normative_boundaries(
    group: Group, *, duration: float, adjust: float, count: int | None = None, step: float = 1.0
) -> np.ndarray:
    """The times of the `count` highest peaks of a group's density, in order of time.

    `count` defaults to the mean number of presses per person, rounded down. There are fewer if
    the density has fewer peaks, and none if it has no bandwidth.
    """
    smoothing = check_smoothing(duration, adjust, step)
    presses = pack(group, duration)
    if count is None:
        count = len(presses.values) // (len(presses.starts) - 1)
    elif count < 0:
        raise InputError(f"count cannot be negative; got {count}.")
    return boundaries(presses.values, int(count), smoothing)[0]


@kernel
def boundaries(x: np.ndarray, count: int, smoothing: Smoothing) -> tuple[np.ndarray, bool]:
    """The normative boundaries of pooled presses, and whether they are defined."""
    if len(x) == 1:
        return x, True
    h = smoothing.adjust * bandwidth(x)
    if math.isnan(h):
        return x[:0], False
    pad = padding(h, smoothing)
    times, heights = peaks(density(x, h, pad, smoothing), pad, smoothing.step)
    return highest(times, heights, count), True


@kernel
def padding(h: float, smoothing: Smoothing) -> int:
    return math.ceil(2 * h / smoothing.step)


@kernel
def density(x: np.ndarray, h: float, pad: int, smoothing: Smoothing) -> np.ndarray:
    """Bin on a working grid, convolve, and read off the values at whole steps."""
    step = smoothing.step
    size = math.ceil(smoothing.duration / step) + 2 * pad
    points = 512
    while points < size:
        points *= 2
    low = (1 - pad) * step - 4 * h
    spacing = ((size - 1) * step + 8 * h) / (points - 1)
    tap = spacing * (2 * points - 2) / (2 * points - 1) if smoothing.old_grid else spacing
    reach = (int(min(REACH * h / tap, points)) // 4 + 1) * 4
    weights = _share(x, low, spacing, points, reach)
    z = _convolve(weights, points, reach, tap / h, 1 / (len(x) * h * math.sqrt(2 * math.pi)))
    y = np.empty(size)
    first, stride = 4 * h / spacing, step / spacing
    for i in range(size):
        position = first + i * stride
        left = np.uint32(position)
        y[i] = z[left] + (position - left) * (z[left + np.uint32(1)] - z[left])
    return y


@kernel
def _share(x: np.ndarray, low: float, spacing: float, points: int, margin: int) -> np.ndarray:
    """Split each press between its two grid points. The grid has an empty margin at each end."""
    # A count and a sum of offsets per point, side by side, make each press one update.
    sums, inverse = np.zeros((points + 1, 2)), 1 / spacing
    for i in range(len(x)):
        position = (x[i] - low) * inverse + 1
        if 0 <= position < points + 1:
            left = np.uint32(position)
            sums[left, 0] += 1.0
            sums[left, 1] += position - left
    weights = np.zeros(points + 2 * margin)
    grid = weights[margin:]
    for i in range(points):
        grid[i] = sums[i + 1, 0] - sums[i + 1, 1] + sums[i, 1]
    return weights


@kernel
def _convolve(w: np.ndarray, points: int, reach: int, tap: float, height: float) -> np.ndarray:
    """A Gaussian filter whose taps are `tap` SDs apart, four pairs of taps to a pass."""
    z = np.empty(points + 1)
    centre = w[reach:]
    for i in range(points + 1):
        z[i] = height * centre[i]
    d, fall, turn = height, math.exp(-tap * tap / 2), math.exp(-tap * tap)
    for k in range(1, reach, 4):
        a = d * fall
        b = a * fall * turn
        c = b * fall * turn * turn
        d = c * fall * turn * turn * turn
        fall *= turn * turn * turn * turn
        early, late = w[reach - k - 3 :], w[reach + k :]
        for i in range(points):
            z[i] += (a * (early[i + 3] + late[i]) + b * (early[i + 2] + late[i + 1])) + (
                c * (early[i + 1] + late[i + 2]) + d * (early[i] + late[i + 3])
            )
    return z


@kernel
def peaks(y: np.ndarray, pad: int, step: float) -> tuple[np.ndarray, np.ndarray]:
    """The times and heights of the points that are above both neighbours and the floor."""
    times, heights = np.empty(len(y)), np.empty(len(y))
    found = np.empty(len(y), np.uint32)
    size = 0
    for i in range(len(y) - 2):
        found[np.uint32(size)] = i + 1
        size += (y[i + 1] > y[i]) & (y[i + 1] > y[i + 2])
    top = max(y[0], y[-1])
    for i in range(size):
        top = max(top, y[found[i]])
    kept = 0
    for i in range(size):
        times[kept], heights[kept] = (np.int64(found[i]) + 1 - pad) * step, y[found[i]]
        kept += y[found[i]] >= FLOOR * top
    return times[:kept], heights[:kept]


@kernel
def highest(times: np.ndarray, heights: np.ndarray, count: int) -> np.ndarray:
    """The times of the `count` highest peaks, still in order. Ties go to the earlier."""
    if count >= len(times):
        return times
    # Bisect for the lowest height that is kept: counting vectorises, and sorting does not.
    low, high, higher = 0.0, math.inf, 0
    for i in range(len(heights)):
        level = heights[i]
        if low < level < high:
            above = 0
            for j in range(len(heights)):
                above += heights[j] > level
            if above < count:
                high, higher = level, above
            else:
                low = level
    chosen = np.empty(count + 1)
    size, ties = 0, count - higher
    for i in range(len(heights)):
        tied = (heights[i] == high) & (ties > 0)
        chosen[size] = times[i]
        size += (heights[i] > high) | tied
        ties -= tied
    return chosen[:size]
