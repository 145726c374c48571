"""A group's density, and agreement within one group (peakiness) and between two."""

import math
from typing import NamedTuple

import numpy as np

from raterlab.algorithms.jit import kernel
from raterlab.algorithms.segmentation.bandwidth import bandwidth
from raterlab.algorithms.segmentation.density import (
    Smoothing,
    check_smoothing,
    density,
    highest,
    padding,
    peaks,
)
from raterlab.algorithms.segmentation.presses import Group, Presses, pack

# A density whose sampled area is off by more than this factor has fallen between grid points.
AREA_SLACK = 1.5


class Density(NamedTuple):
    """The density `value` at each `time`, and the smoothing `bandwidth` in seconds."""

    time: np.ndarray
    value: np.ndarray
    bandwidth: float


def group_density(group: Group, *, duration: float, adjust: float, step: float = 1.0) -> Density:
    """Smooth a group's pooled presses with `adjust` times their Sheather-Jones bandwidth.

    The times are `step` seconds apart and reach two bandwidths past each end of the movie.
    Without a bandwidth, the arrays are empty and the bandwidth is NaN.
    """
    smoothing = check_smoothing(duration, adjust, step)
    return Smoothed(pack(group, duration), smoothing).curve()


def peakiness(group: Group, *, duration: float, adjust: float, step: float = 1.0) -> float:
    """The roughness of a group's density over that of as many evenly spaced presses.

    Higher is better, but random presses score well above 1: read it beside its chance level.
    It is NaN without a bandwidth, or if the density is too narrow for `step` to sample.
    """
    smoothing = check_smoothing(duration, adjust, step)
    return Smoothed(pack(group, duration), smoothing).peakiness()


def peak_to_peak(
    group: Group, other: Group, *, duration: float, adjust: float, step: float = 1.0
) -> float:
    """The mean seconds from one group's normative boundaries to the other's nearest, both ways.

    Lower is better. It is NaN if either group has no boundaries.
    """
    smoothing = check_smoothing(duration, adjust, step)
    return Smoothed(pack(group, duration), smoothing).peak_to_peak(pack(other, duration))


class Smoothed:
    """A group with its density, which the measures share."""

    def __init__(self, presses: Presses, smoothing: Smoothing, pad: int | None = None) -> None:
        self.smoothing = smoothing
        self.size = len(presses.values)
        self.rate = self.size / (len(presses.starts) - 1)
        self.h = smoothing.adjust * bandwidth(presses.values)
        self.defined = not math.isnan(self.h)
        if self.defined:
            self.pad = padding(self.h, smoothing) if pad is None else pad
            self.y = density(presses.values, self.h, self.pad, smoothing)
            self.times, self.heights = peaks(self.y, self.pad, smoothing.step)

    def curve(self) -> Density:
        if not self.defined:
            return Density(np.empty(0), np.empty(0), math.nan)
        return Density(
            (np.arange(len(self.y)) + 1 - self.pad) * self.smoothing.step, self.y, self.h
        )

    def peakiness(self, *, keep_collapsed: bool = False) -> float:
        if not self.defined:
            return math.nan
        roughness, total = _roughness(self.y)
        if not (keep_collapsed or 1 / AREA_SLACK < total * self.smoothing.step < AREA_SLACK):
            return math.nan
        even = np.arange(self.size) * (self.smoothing.duration / (self.size - 1))
        even[-1] = self.smoothing.duration
        h = self.smoothing.adjust * bandwidth(even)
        return float(roughness / _roughness(density(even, h, self.pad, self.smoothing))[0])

    def peak_to_peak(self, presses: Presses) -> float:
        if not (self.defined and (other := Smoothed(presses, self.smoothing, self.pad)).defined):
            return math.nan
        count = min(len(self.times), len(other.times), round((self.rate + other.rate) / 2))
        if count == 0:
            return math.nan
        ours = highest(self.times, self.heights, count)
        return float(mean_distance(ours, highest(other.times, other.heights, count)))


@kernel
def _roughness(y: np.ndarray) -> tuple[float, float]:
    """The root mean square of the first differences, and the sum of the values."""
    squares, total = 0.0, y[0]
    for i in range(len(y) - 1):
        squares += (y[i + 1] - y[i]) * (y[i + 1] - y[i])
        total += y[i + 1]
    return math.sqrt(squares / (len(y) - 1)), total


@kernel
def mean_distance(first: np.ndarray, second: np.ndarray) -> float:
    """The mean distance from each of two sorted sets of times to the nearest of the other."""
    total = 0.0
    for times, targets in ((first, second), (second, first)):
        j = 0
        for time in times:
            while j + 1 < len(targets) and targets[j + 1] <= time:
                j += 1
            total += min(abs(time - targets[j]), abs(time - targets[min(j + 1, len(targets) - 1)]))
    return total / (len(first) + len(second))
