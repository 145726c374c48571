"""A whole group's measures, and each person's, beside what random presses would give."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from raterlab.algorithms.jit import kernel
from raterlab.algorithms.segmentation import conditions
from raterlab.algorithms.segmentation.boundaries import LEVEL
from raterlab.algorithms.segmentation.compare import p_value
from raterlab.algorithms.segmentation.density import Smoothing
from raterlab.algorithms.segmentation.group_measures import Smoothed
from raterlab.algorithms.segmentation.person_measures import (
    Panel,
    against_rest,
    bin_scores,
    defined_means,
)
from raterlab.algorithms.segmentation.presses import (
    Presses,
    random_bins,
    random_times,
    take,
    to_bins,
)

# A surprise index costs a density per person, so in a larger group only this many twins are judged.
MOST_TWINS_JUDGED = 64
PRESSES_AT_ONCE = 100_000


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
    } | {"agreement_index": agreement_beside_chance(presses, smoothing.duration, draws, rng)}


def agreement_beside_chance(
    presses: Presses, duration: float, draws: int, rng: Generator
) -> BesideChance:
    """The mean agreement index, beside that of random presses against the real rest.

    A wholly random group is no yardstick for this index: its votes span so narrow a range that it
    scores near 0.5 when large, above many real groups. So each group, real or random, is measured
    by its gain on its own chance level.
    """
    bins = to_bins(presses)
    value, level = _mean_agreements(bins, len(bins.counts), math.ceil(duration))[:, 0]
    return _beside(value, _defined(level + _chance_gains(bins, duration, draws, rng)), False)


def beats_chance(presses: Presses, duration: float, rng: Generator) -> bool:
    """Whether `agreement_beside_chance` gives p <= 0.05, with a short cut for clear cases."""
    bins = to_bins(presses)
    value, level = _mean_agreements(bins, len(bins.counts), math.ceil(duration))[:, 0]
    gains = _chance_gains(bins, duration, 10, rng)
    if value - level > 10 * gains.std() > 0:
        return True
    return p_value(value - level, np.append(gains, _chance_gains(bins, duration, 89, rng))) <= LEVEL


def _chance_gains(bins: Presses, duration: float, draws: int, rng: Generator) -> np.ndarray:
    batch, gains = max(1, PRESSES_AT_ONCE // max(1, len(bins.values))), []
    for done in range(0, draws, batch):
        twins = random_bins(bins, np.tile(bins.everyone, min(batch, draws - done)), duration, rng)
        index, level = _mean_agreements(twins, len(bins.counts), math.ceil(duration))
        gains.append(index - level)
    return np.concatenate(gains)


@kernel
def _mean_agreements(bins: Presses, people: int, size: int) -> np.ndarray:
    """The mean agreement index of each run of `people` rows, and under it its chance level."""
    means = np.empty((2, (len(bins.starts) - 1) // people))
    rows = np.empty((1, people), np.int64)
    for i in range(means.shape[1]):
        for j in range(people):
            rows[0, j] = i * people + j
        panel = Panel(rows[0], rows, np.bool_(True))
        scores = defined_means(bin_scores(bins, bins, panel, size, np.bool_(True)))
        means[0, i], means[1, i] = scores[0], scores[4]
    return means


def people_beside_chance(
    presses: Presses, duration: float, draws: int, rng: Generator
) -> dict[str, np.ndarray]:
    """Each person's binned scores, with their agreement index beside their own twins'."""
    bins, panel, size = to_bins(presses), against_rest(presses.everyone), math.ceil(duration)
    index, hits, false_alarms, precision, level = bin_scores(bins, bins, panel, size, True)
    squares, as_good = np.zeros((2, len(index)))
    for _ in range(draws):
        twins = random_bins(bins, panel.people, duration, rng)
        chance = bin_scores(twins, bins, panel, size, True)[0]
        squares += (chance - level) ** 2
        as_good += chance >= index - 1e-12
    sd = np.sqrt(squares / draws)
    return {
        "agreement_index": index,
        "chance": level,
        "z": (index - level) / np.where(sd > 0, sd, np.nan),
        "p": np.where(np.isnan(index), np.nan, (as_good + 1) / (draws + 1)),
        "hit_rate": hits,
        "false_alarm_rate": false_alarms,
        "precision": precision,
    }


def _defined(values: Iterable[float | str]) -> np.ndarray:
    return np.array([x for x in values if not (isinstance(x, str) or math.isnan(x))])


def _beside(value: float | str, chance: np.ndarray, lower_is_better: bool) -> BesideChance:
    value = math.nan if isinstance(value, str) else value
    if not len(chance):
        return BesideChance(value, math.nan, math.nan, math.nan, math.nan)
    sign = -1 if lower_is_better else 1
    low, high = np.quantile(chance, [0.025, 0.975])
    return BesideChance(value, chance.mean(), low, high, p_value(sign * value, sign * chance))
