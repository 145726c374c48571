"""The best trapezoid with knots on a grid, by trying every choice."""

from itertools import combinations_with_replacement

import numpy as np


def least_error(time, value, segments, grid):
    lowest = np.inf
    for inner in combinations_with_replacement(grid, segments - 1):
        knots = [time[0], *inner, time[-1]]
        for first_ramp in (0, 1):
            # A trapezoid is a constant plus any multiple of each of its ramps.
            ramps = [knots[k : k + 2] for k in range(first_ramp, segments, 2)]
            columns = [np.clip((time - a) / (b - a), 0, 1) for a, b in ramps if b > a]
            design = np.column_stack([np.ones(time.size), *columns])
            misses = value - design @ np.linalg.lstsq(design, value)[0]
            lowest = min(lowest, misses @ misses)
    return lowest
