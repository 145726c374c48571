"""Permutation tests of whether two groups segment one movie differently."""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from raterlab.algorithms.errors import InputError
from raterlab.algorithms.segmentation.boundaries import check_draws
from raterlab.algorithms.segmentation.density import check_smoothing, density
from raterlab.algorithms.segmentation.group_measures import Smoothed
from raterlab.algorithms.segmentation.person_measures import against_rest, bin_scores, defined_means
from raterlab.algorithms.segmentation.presses import Group, Presses, join, pack, take, to_bins

# Distances can only be too large; differences can go either way.
TWO_SIDED = {
    "density_distance": False,
    "peak_to_peak": False,
    "agreement_difference": True,
    "press_difference": True,
}


class Comparison(NamedTuple):
    """A statistic, its mean when people are dealt to the groups at random, and its p value."""

    value: float
    chance: float
    p: float


def compare_groups(
    group: Group,
    other: Group,
    rng: Generator,
    *,
    duration: float,
    adjust: float,
    draws: int = 999,
    step: float = 1.0,
) -> dict[str, Comparison]:
    """Compare two groups of different people with `draws` random divisions of the same people.

    `density_distance` (1 minus the correlation of their densities) and `peak_to_peak` ask whether
    they put boundaries in different places. `agreement_difference` and `press_difference` are the
    first group's mean agreement index and number of presses, minus the other's.
    """
    smoothing = check_smoothing(duration, adjust, step)
    first, second = pack(group, duration), pack(other, duration)
    if min(len(first.counts), len(second.counts)) < 2:
        raise InputError("Comparing two groups needs at least two people in each.")
    both, size = join([first, second]), len(first.counts)
    bins, pooled = to_bins(both), Smoothed(both, smoothing)
    orders = [both.everyone, *(rng.permutation(both.everyone) for _ in range(check_draws(draws)))]
    table = np.array(
        [_statistics(both, bins, pooled, order[:size], order[size:]) for order in orders]
    )
    return {
        name: _compare(column[0], column[1:], two_sided)
        for (name, two_sided), column in zip(TWO_SIDED.items(), table.T, strict=True)
    }


def p_value(value: float, chance: np.ndarray) -> float:
    """How often chance does at least as well, counting the value itself as one of its draws."""
    chance = chance[~np.isnan(chance)]
    if math.isnan(value) or not len(chance):
        return math.nan
    return (1 + np.count_nonzero(chance >= value - 1e-12)) / (1 + len(chance))


def correlation(first: np.ndarray, second: np.ndarray) -> float:
    first, second = first - first.mean(), second - second.mean()
    scale = math.sqrt((first @ first) * (second @ second))
    return float(first @ second / scale) if scale > 0 else math.nan


def _compare(value: float, chance: np.ndarray, two_sided: bool) -> Comparison:
    p = p_value(value, chance)
    if two_sided:
        p = float(np.minimum(1.0, 2 * min(p, p_value(-value, -chance))))
    return Comparison(float(value), float(defined_means(np.array([chance]))[0]), p)


def _statistics(both: Presses, bins: Presses, pooled: Smoothed, *sides: np.ndarray) -> list[float]:
    smoothing = pooled.smoothing
    first, second = (take(both, people) for people in sides)
    distance = math.nan
    if pooled.defined and len(first.values) and len(second.values):
        curves = (density(one.values, pooled.h, pooled.pad, smoothing) for one in (first, second))
        distance = 1 - correlation(*curves)
    agreement = [
        defined_means(
            bin_scores(bins, bins, against_rest(people), math.ceil(smoothing.duration), True)
        )[0]
        for people in sides
    ]
    return [
        distance,
        Smoothed(first, smoothing).peak_to_peak(second),
        agreement[0] - agreement[1],
        len(first.values) / len(sides[0]) - len(second.values) / len(sides[1]),
    ]
