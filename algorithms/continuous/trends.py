"""From each annotator's trapezoid to the stretches that the panel finds flat.

A trend is 1 for rising, -1 for falling, 0 for flat, and NaN where it is not known.
"""

import numpy as np
from numpy.typing import ArrayLike

from raterlab.algorithms.continuous.traces import (
    Floats,
    Integers,
    as_panel,
    as_trace,
    value_range,
)
from raterlab.algorithms.continuous.trapezoid import Trapezoid
from raterlab.algorithms.errors import InputError

# A ramp that rises by less than this share of the fit's range is flat.
LEAST_RISE = 1e-4


def segment_trends(fit: Trapezoid, time: ArrayLike) -> Floats:
    """The trend of the segment that starts at or before each time; NaN outside the fit."""
    times, rises = as_trace(time, "time"), np.diff(fit.knot_values)
    trends = np.sign(rises) * (np.abs(rises) > LEAST_RISE * value_range(fit.knot_values)) + 0.0
    start, end = fit.knot_times[[0, -1]]
    # The end belongs to the last segment that has any length.
    final = max(int(np.searchsorted(fit.knot_times, end)) - 1, 0)
    segment = np.clip(np.searchsorted(fit.knot_times, times, side="right") - 1, 0, final)
    return np.where((times >= start) & (times <= end), trends[segment], np.nan)


def vote_trends(trends: ArrayLike) -> Floats:
    """The commonest of ``trends[annotator, sample]``. NaN abstains, and any tie gives flat."""
    panel = as_panel(trends)
    up, flat, down = (np.count_nonzero(panel == trend, axis=0) for trend in (1, 0, -1))
    if (up + flat + down).sum() != np.count_nonzero(~np.isnan(panel)):
        raise InputError("trends must hold only -1, 0, 1 and NaN.")
    rising, falling = up > np.maximum(flat, down), down > np.maximum(flat, up)
    return np.where(up + flat + down > 0, 1.0 * rising - falling, np.nan)


def flat_regions(trend: ArrayLike) -> Integers:
    """The first and last sample of each flat run, as the rows of an array.

    Where a rise meets a fall, the first sample after the turn is a region too, or that peak or
    valley would vanish from the fused signal.
    """
    trends = as_trace(trend, "trend")
    edges = np.flatnonzero(np.diff(trends == 0, prepend=False, append=False))
    turns = np.flatnonzero(trends[:-1] * trends[1:] < 0) + 1
    regions = np.concatenate([edges.reshape(-1, 2) - [0, 1], np.column_stack([turns, turns])])
    return regions[regions[:, 0].argsort()]
