"""Which peaks are more than chance, and how close estimated boundaries are to known ones."""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from raterlab.algorithms.errors import InputError
from raterlab.algorithms.jit import kernel
from raterlab.algorithms.segmentation.density import Smoothing, check_smoothing, density
from raterlab.algorithms.segmentation.group_measures import Smoothed
from raterlab.algorithms.segmentation.presses import Group, Presses, pack

LEVEL = 0.05
MOST_DRAWS = 100_000


class Peaks(NamedTuple):
    """Every peak of a group's density. A peak with `p` at most 0.05 is above `threshold`."""

    time: np.ndarray
    height: np.ndarray
    p: np.ndarray
    threshold: float


def peak_significance(
    group: Group,
    rng: Generator,
    *,
    duration: float,
    adjust: float,
    draws: int = 999,
    step: float = 1.0,
) -> Peaks:
    """Test every peak against the highest point of the density of unrelated presses.

    Each of the `draws` turns each person's presses round the movie by a random amount. That keeps
    their number and rhythm and breaks their tie to the movie. Since the highest point is used, `p`
    allows for looking at all the peaks: pure chance gives any p below 0.05 in 5% of groups.
    """
    presses, smoothing = pack(group, duration), check_smoothing(duration, adjust, step)
    return judge_peaks(presses, Smoothed(presses, smoothing), check_draws(draws), rng)


def check_draws(draws: int, name: str = "draws") -> int:
    if not 19 <= draws <= MOST_DRAWS:
        raise InputError(f"{name} must be from 19 to {MOST_DRAWS:,}; got {draws}.")
    return int(draws)


def judge_peaks(presses: Presses, group: Smoothed, draws: int, rng: Generator) -> Peaks:
    if not group.defined:
        return Peaks(np.empty(0), np.empty(0), np.empty(0), math.nan)
    shifts = rng.uniform(0, group.smoothing.duration, (draws, len(presses.starts) - 1))
    tops = np.sort(_shifted_tops(presses, shifts, group.h, group.pad, group.smoothing))
    p = (draws + 1 - np.searchsorted(tops, group.heights)) / (draws + 1)
    return Peaks(group.times, group.heights, p, float(tops[-int(LEVEL * (draws + 1))]))


@kernel
def _shifted_tops(
    presses: Presses, shifts: np.ndarray, h: float, pad: int, smoothing: Smoothing
) -> np.ndarray:
    times, starts = presses
    moved, tops = np.empty(len(times)), np.zeros(len(shifts))
    for draw in range(len(shifts)):
        for person in range(len(starts) - 1):
            own, target = times[starts[person] : starts[person + 1]], moved[starts[person] :]
            shift = shifts[draw, person]
            for i in range(len(own)):
                time = own[i] + shift
                target[i] = time - smoothing.duration if time >= smoothing.duration else time
        top = 0.0
        for value in density(moved, h, pad, smoothing):
            top = max(top, value)
        tops[draw] = top
    return tops


def f1_score(found: np.ndarray, truth: np.ndarray, tolerance: float) -> float:
    """The share of two sorted sets of times that pair off, one to one, within `tolerance`."""
    total = len(found) + len(truth)
    return 2 * _pairs(found, truth, tolerance) / total if total else math.nan


@kernel
def _pairs(first: np.ndarray, second: np.ndarray, tolerance: float) -> int:
    i = j = pairs = 0
    while i < len(first) and j < len(second):
        gap = first[i] - second[j]
        pairs += int(abs(gap) <= tolerance)
        i, j = i + int(gap <= tolerance), j + int(gap >= -tolerance)
    return pairs
