"""A whole group's measures, and each person's, beside what random presses would give."""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from raterlab.algorithms.segmentation import conditions
from raterlab.algorithms.segmentation.compare import p_value
from raterlab.algorithms.segmentation.density import Smoothing
from raterlab.algorithms.segmentation.group_measures import Smoothed
from raterlab.algorithms.segmentation.person_measures import against_rest, bin_scores
from raterlab.algorithms.segmentation.presses import (
    Presses,
    random_bins,
    random_times,
    take,
    to_bins,
)

# A surprise index costs a density per person, so in a larger group only this many twins are judged.
MOST_TWINS_JUDGED = 64


class BesideChance(NamedTuple):
    """A value; the mean and middle 95% of chance values; and how often chance does as well."""

    value: float
    chance: float
    chance_low: float
    chance_high: float
    p: float


def group_beside_chance(
    presses: Presses, smoothing: Smoothing, draws: int, rng: Generator
) -> dict[str, BesideChance]:
    """Every measure. Peak-to-peak distance is between random halves, averaged over `draws`."""
    pool = conditions.make_pools([presses], [presses.everyone])[0]
    real = conditions.same(conditions.Draw(pool, presses.everyone, None, smoothing, False))
    chance, halves = [], []
    for _ in range(draws):
        drawn = conditions.draw(pool, pool.size, smoothing, rng, paper=False)
        sides = drawn.people[: pool.size // 2], drawn.people[pool.size // 2 :]
        first, second = (take(presses, side) for side in sides)
        halves.append(Smoothed(first, smoothing).peak_to_peak(second))
        first, second = (random_times(presses, side, smoothing.duration, rng) for side in sides)
        twins = conditions.random(drawn, rng, most_judged=MOST_TWINS_JUDGED)
        chance.append(twins | {"peak_to_peak": Smoothed(first, smoothing).peak_to_peak(second)})
    defined = _defined(halves)
    real["peak_to_peak"] = defined.mean() if len(defined) else math.nan
    return {
        name: _beside(value, _defined([one[name] for one in chance]), name == "peak_to_peak")
        for name, value in real.items()
    }


def people_beside_chance(
    presses: Presses, duration: float, draws: int, rng: Generator
) -> dict[str, np.ndarray]:
    """Each person's binned scores, with their agreement index beside their own twins'."""
    bins, panel, size = to_bins(presses), against_rest(presses.everyone), math.ceil(duration)
    index, hits, false_alarms, precision = bin_scores(bins, bins, panel, size, True)
    total, squares, as_good = np.zeros((3, len(index)))
    for _ in range(draws):
        twins = random_bins(bins, panel.people, duration, rng)
        chance = bin_scores(twins, bins, panel, size, True)[0]
        total += chance
        squares += chance**2
        as_good += chance >= index - 1e-12
    mean = total / draws
    sd = np.sqrt(np.maximum(squares / draws - mean**2, 0))
    return {
        "agreement_index": index,
        "chance": mean,
        "z": (index - mean) / np.where(sd > 0, sd, np.nan),
        "p": np.where(np.isnan(index), np.nan, (as_good + 1) / (draws + 1)),
        "hit_rate": hits,
        "false_alarm_rate": false_alarms,
        "precision": precision,
    }


def _defined(values: list[float] | list[float | str]) -> np.ndarray:
    return np.array([x for x in values if not (isinstance(x, str) or math.isnan(x))])


def _beside(value: float | str, chance: np.ndarray, lower_is_better: bool) -> BesideChance:
    value = math.nan if isinstance(value, str) else value
    if not len(chance):
        return BesideChance(value, math.nan, math.nan, math.nan, math.nan)
    sign = -1 if lower_is_better else 1
    low, high = np.quantile(chance, [0.025, 0.975])
    return BesideChance(value, chance.mean(), low, high, p_value(sign * value, sign * chance))
