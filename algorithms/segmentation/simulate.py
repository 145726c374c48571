"""Simulated viewers of a movie whose boundaries are known."""

import math
from dataclasses import asdict, dataclass

import numpy as np
from numpy.random import Generator

from raterlab.algorithms.errors import InputError
from raterlab.algorithms.segmentation.presses import DEBOUNCE, Presses, check_duration, trim

MOST_PRESSES = 50_000_000


@dataclass(frozen=True)
class Movie:
    """Boundary times, and the `salience` of each: the chance that a typical viewer marks it."""

    duration: float
    boundaries: np.ndarray
    salience: np.ndarray


@dataclass(frozen=True, kw_only=True)
class Viewers:
    """How a population presses.

    Attributes
    ----------
    jitter
        The SD, in seconds, of a press about the viewer's usual delay.
    lag, lag_spread
        The mean and SD across viewers of that delay, in seconds.
    false_rate
        Presses per minute at random times.
    rate_spread
        The SD across viewers of the log of their eagerness, which scales hits and false presses.
    careless
        The share of viewers who press as often as others, but at random.
    """

    jitter: float = 0.8
    lag: float = 0.5
    lag_spread: float = 0.2
    false_rate: float = 1.0
    rate_spread: float = 0.4
    careless: float = 0.0

    def __post_init__(self) -> None:
        for name, value in asdict(self).items():
            if not 0 <= value <= (most := {"careless": 1, "rate_spread": 3}.get(name, 1000)):
                raise InputError(f"{name} must be from 0 to {most}; got {value}.")


def simulate_movie(rng: Generator, *, duration: float, events: int, miss: float = 0.5) -> Movie:
    """A movie with `events` boundaries, of which a typical viewer misses the share `miss`.

    Events vary in length as a gamma distribution of shape 3, and salience varies evenly.
    """
    duration = check_duration(duration)
    if not (0 <= miss <= 1 and 0 <= events <= 10 * duration):
        raise InputError(
            f"miss must be from 0 to 1, and events at most ten a second; got {miss} and {events}."
        )
    ends = np.cumsum(rng.gamma(3.0, size=events + 1))
    evenly = (2 * rng.permutation(events) + 1) / max(events, 1) - 1
    salience = 1 - miss + 0.8 * min(miss, 1 - miss) * evenly
    return Movie(duration, ends[:-1] * (duration / ends[-1]), salience)


def simulate_presses(
    movie: Movie, people: int, rng: Generator, *, viewers: Viewers | None = None
) -> list[np.ndarray]:
    """One array of debounced press times for each of `people` simulated viewers."""
    return watch(movie, people, viewers or Viewers(), rng).split()


def watch(movie: Movie, people: int, viewers: Viewers, rng: Generator) -> Presses:
    strays = viewers.false_rate * movie.duration / 60
    if not (people > 0 and people * (len(movie.boundaries) + strays + 1) <= MOST_PRESSES):
        raise InputError(
            f"Simulate from 1 viewer to {MOST_PRESSES:,} presses; got {people} viewers."
        )
    spread, shape = viewers.rate_spread, (people, len(movie.boundaries))
    eagerness = rng.lognormal(-(spread**2) / 2, spread, (people, 1))
    delay = rng.normal(viewers.lag, viewers.lag_spread, (people, 1))
    hits = movie.boundaries + delay + viewers.jitter * rng.standard_normal(shape)
    if viewers.careless:
        careless = rng.random(people) < viewers.careless
        hits[careless] = rng.uniform(0, movie.duration, hits[careless].shape)
    hits[rng.random(shape) >= movie.salience * eagerness] = math.inf
    counts = rng.poisson(strays * eagerness)
    false = rng.uniform(0, movie.duration, (people, counts.max()))
    false[np.arange(false.shape[1]) >= counts] = math.inf
    times = np.sort(np.concatenate([hits, false], axis=1), axis=1)
    padded = Presses(times.ravel(), np.arange(people + 1) * times.shape[1])
    return trim(padded, float(movie.duration), DEBOUNCE)
