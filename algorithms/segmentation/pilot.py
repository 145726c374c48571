"""Fit the simulator to a pilot, by matching how alike two different viewers are.

A handful of viewers cannot say where a movie's boundaries are, and treating their own presses as
boundaries would flatter them. They can say how well two people correlate, without bias, and that is
what decides how many are needed. It is matched twice: in one-second bins, and after smoothing.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d, zoom
from scipy.special import stdtrit

from raterlab.algorithms.segmentation.compare import correlation
from raterlab.algorithms.segmentation.presses import DEBOUNCE, Presses
from raterlab.algorithms.segmentation.simulate import Movie, Viewers, simulate_movie, watch

SMOOTHING = 1.0
JITTERS = np.geomspace(0.1, 6.4, 7)
HIT_RATES = np.linspace(0, 1, 5)


class Population(NamedTuple):
    """Viewers who press `presses` times on average, the share `hit_rate` of them at a boundary."""

    duration: float
    presses: float
    hit_rate: float
    jitter: float
    rate_spread: float

    def build(self) -> tuple[Movie, Viewers]:
        """The simulator's settings. The layout is always the same, so a fit to it holds."""
        before_debounce = self.presses * math.exp(DEBOUNCE * self.presses / self.duration)
        events = max(1, round(before_debounce))
        movie = simulate_movie(
            np.random.default_rng(events),
            duration=self.duration,
            events=events,
            miss=1 - self.hit_rate,
        )
        false_rate = 60 * before_debounce * (1 - self.hit_rate) / self.duration
        return movie, Viewers(
            jitter=self.jitter,
            lag=0,
            lag_spread=0,
            false_rate=false_rate,
            rate_spread=self.rate_spread,
        )


def stability(first: Presses, second: Presses, duration: float) -> float:
    """The correlation of two groups' presses per second, smoothed with an SD of one second."""
    counts = [
        np.bincount(one.values.astype(int), minlength=math.ceil(duration))
        for one in (first, second)
    ]
    return correlation(*gaussian_filter1d(np.array(counts, float), SMOOTHING))


def fit_pilot(presses: Presses, duration: float, rng: Generator) -> dict[str, Population]:
    """The population that is `fitted` to a pilot, and the `weak` and `strong` 95% limits of it."""
    counts, people = presses.counts, len(presses.counts)
    # Presses at boundaries vary less than Poisson counts; about half their mean is not personal.
    excess = max(counts.var(ddof=1) - counts.mean() / 2, 0) / counts.mean() ** 2
    spread = min(math.sqrt(math.log1p(excess)), 1.5)
    base = Population(duration, float(counts.mean()), 0.0, 1.0, spread)
    between, within = _products(presses, duration)
    observed = between.sum(axis=1) / (within.sum(axis=1) * (people - 1))
    # The jackknife, unlike the bootstrap, never sets a person beside a copy of themself.
    left_out = (between.sum(axis=1) - 2 * between.T) / (within.sum(axis=1) - within.T)
    margin = (
        stdtrit(people - 1, 0.975) * left_out.std(axis=0) * math.sqrt(people - 1) / (people - 2)
    )
    hit_rates, jitters, table = _likeness_table(base, rng)
    fits = {}
    for name, sign in (("fitted", 0), ("weak", -1), ("strong", 1)):
        wanted = np.sqrt(np.maximum(observed + sign * margin, 0))
        best = np.argmin(((table - wanted) ** 2).sum(axis=1))
        fits[name] = base._replace(hit_rate=float(hit_rates[best]), jitter=float(jitters[best]))
    return fits


def _products(presses: Presses, duration: float) -> tuple[np.ndarray, np.ndarray]:
    """Each person's centred series times the others' sum, and times itself: binned and smoothed."""
    people, bins = len(presses.counts), math.ceil(duration)
    cells = np.repeat(presses.everyone * bins, presses.counts) + presses.values.astype(int)
    counts = np.bincount(cells, minlength=people * bins).reshape(people, bins).astype(float)
    between, within = np.empty((2, 2, people))
    for scale, series in enumerate((np.minimum(counts, 1), gaussian_filter1d(counts, SMOOTHING))):
        series -= series.mean(axis=1, keepdims=True)
        within[scale] = np.einsum("ij,ij->i", series, series)
        between[scale] = series @ series.sum(axis=0) - within[scale]
    return between, within


def _likeness_table(base: Population, rng: Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Hit rates, jitters and the roots of their correlations, which are nearly linear in them."""
    people = int(np.clip(200_000 / base.duration, 50, 1000))
    table = np.zeros((len(HIT_RATES), len(JITTERS), 2))
    for i, j in np.ndindex(table.shape[:2]):
        if i:
            movie, viewers = base._replace(
                hit_rate=float(HIT_RATES[i]), jitter=float(JITTERS[j])
            ).build()
            between, within = _products(watch(movie, people, viewers, rng), base.duration)
            table[i, j] = between.sum(axis=1) / (within.sum(axis=1) * (people - 1))
    fine = zoom(np.sqrt(np.maximum(table, 0)), (40, 10, 1), order=1, mode="nearest")
    hit_rates, jitters = np.meshgrid(
        np.linspace(0, 1, fine.shape[0]),
        np.geomspace(JITTERS[0], JITTERS[-1], fine.shape[1]),
        indexing="ij",
    )
    return hit_rates.ravel(), jitters.ravel(), fine.reshape(-1, 2)
