"""Judging fused signals without a truth: have they settled, and do they match outside ratings?"""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from raterlab.algorithms.continuous.agreement import spearman
from raterlab.algorithms.continuous.traces import Floats, as_trace
from raterlab.algorithms.errors import InputError, unknown

AGGREGATES: dict[str, Callable[[Floats], float]] = {
    "min": np.min,
    "max": np.max,
    "mean": np.mean,
    "median": np.median,
    "sum": np.sum,
}


def stability(previous: Sequence[ArrayLike], current: Sequence[ArrayLike]) -> float:
    """The lowest Spearman correlation of any signal with its version one batch of answers ago."""
    if len(previous) != len(current) or not len(current):
        raise InputError("previous and current need the same signals, and at least one.")
    return float(np.min(list(map(spearman, previous, current))))


def has_settled(
    previous: Sequence[ArrayLike], current: Sequence[ArrayLike], *, threshold: float = 0.8
) -> bool:
    """The paper's rule for when to stop asking: `stability` is above the threshold.

    Successive fits share most of their answers, so this shows stability and not accuracy.
    """
    return stability(previous, current) > threshold


def aggregate(signals: Sequence[ArrayLike], *, by: str = "max") -> Floats:
    """Reduce each signal by "min", "max", "mean", "median" or "sum", skipping gaps."""
    if by not in AGGREGATES:
        raise unknown("aggregate", by, AGGREGATES)
    known = (signal[~np.isnan(signal)] for signal in map(as_trace, signals))
    return np.array([AGGREGATES[by](values) if values.size else np.nan for values in known])


def rating_correlation(
    signals: Sequence[ArrayLike], ratings: ArrayLike, *, by: str = "max"
) -> float:
    """Spearman's correlation between each signal's `aggregate` and its overall rating."""
    return spearman(aggregate(signals, by=by), ratings)
