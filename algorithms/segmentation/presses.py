"""Many people's button presses in one array, and the steps that prepare them."""

import math
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from raterlab.algorithms.errors import InputError
from raterlab.algorithms.jit import kernel

LONGEST_MOVIE = 86_400
DEBOUNCE = 0.5

Group = Iterable[ArrayLike]


class Presses(NamedTuple):
    """Person i's presses are ``values[starts[i]:starts[i + 1]]``: sorted seconds, or bins."""

    values: np.ndarray
    starts: np.ndarray

    @property
    def counts(self) -> np.ndarray:
        return self.starts[1:] - self.starts[:-1]

    @property
    def everyone(self) -> np.ndarray:
        return np.arange(len(self.starts) - 1)

    def split(self) -> list[np.ndarray]:
        """One array per person."""
        return [self.values[start:end] for start, end in pairwise(self.starts.tolist())]


def check_duration(duration: float) -> float:
    if not 2 <= duration <= LONGEST_MOVIE:
        raise InputError(
            f"The duration must be from 2 to {LONGEST_MOVIE:,} seconds; got {duration:g}."
        )
    return float(duration)


def pack(group: Group, duration: float = math.inf) -> Presses:
    """Check one array of times per person, sort each, and keep the presses before `duration`."""
    shape = "A group is one array of press times per person, such as [[1, 9], [2]]"
    try:
        people: list[Any] = list(group)
        times = np.concatenate(people, dtype=np.float64, casting="unsafe")
    except (TypeError, ValueError) as error:
        raise InputError(f"{shape}: {error}.") from None
    if times.ndim != 1:
        raise InputError(f"{shape}.")
    starts = np.array([0, *accumulate(map(len, people))])
    if not _tidy(times, starts, float(duration)):
        if len(bad := times[~np.isfinite(times) | (times < 0)]):
            raise InputError(f"Press times must be finite seconds from 0 up; got {bad[0]:g}.")
        for start, end in pairwise(starts.tolist()):
            times[start:end].sort()
        return trim(Presses(times, starts), float(duration), 0.0)
    return Presses(times, starts)


def debounce(times: ArrayLike, *, gap: float = DEBOUNCE) -> np.ndarray:
    """Drop each press that comes less than `gap` seconds after the one before, kept or not."""
    return trim(pack([times]), math.inf, float(gap)).values


@kernel
def _tidy(times: np.ndarray, starts: np.ndarray, duration: float) -> bool:
    """Whether each person's times are already in order and within the movie."""
    good = 0
    for person in range(len(starts) - 1):
        own = times[starts[person] : starts[person + 1]]
        for i in range(len(own) - 1):
            good += int(own[i] <= own[i + 1])
        good += int(len(own) > 0 and own[0] >= 0 and own[-1] < duration)
    return good == len(times)


@kernel
def trim(presses: Presses, duration: float, gap: float) -> Presses:
    """Debounce, and keep the presses from 0 up to `duration`."""
    times, starts = presses
    kept, ends = np.empty(len(times)), np.empty(len(starts), np.int64)
    size = ends[0] = 0
    for person in range(len(starts) - 1):
        previous = -math.inf
        for time in times[starts[person] : starts[person + 1]]:
            # The allowance keeps a gap of exactly 0.5 s that rounding has made a hair shorter.
            if 0 <= time < duration and time - previous >= gap - 1e-9:
                kept[size] = time
                size += 1
            previous = time
        ends[person + 1] = size
    return Presses(kept[:size], ends)


@kernel
def to_bins(presses: Presses) -> Presses:
    """The one-second bins in which each person pressed at least once."""
    times, starts = presses
    bins, ends = np.empty(len(times), np.uint32), np.empty(len(starts), np.int64)
    size = ends[0] = 0
    for person in range(len(starts) - 1):
        previous = -1
        for time in times[starts[person] : starts[person + 1]]:
            bins[size] = int(time)
            size += int(time) != previous
            previous = int(time)
        ends[person + 1] = size
    return Presses(bins[:size], ends)


@kernel
def _starts(starts: np.ndarray, people: np.ndarray) -> np.ndarray:
    ends = np.empty(len(people) + 1, np.int64)
    ends[0] = 0
    for slot, person in enumerate(people):
        ends[slot + 1] = ends[slot] + starts[person + 1] - starts[person]
    return ends


@kernel
def take(presses: Presses, people: np.ndarray) -> Presses:
    """The presses of these people, who may repeat."""
    ends = _starts(presses.starts, people)
    values = np.empty(ends[-1], presses.values.dtype)
    for slot, person in enumerate(people):
        source, target = presses.values[presses.starts[person] :], values[ends[slot] :]
        for i in range(ends[slot + 1] - ends[slot]):
            target[i] = source[i]
    return Presses(values, ends)


def random_times(presses: Presses, people: np.ndarray, duration: float, rng: Generator) -> Presses:
    """A twin of each person, who presses as often but at uniformly random times."""
    starts = _starts(presses.starts, people)
    gaps = rng.standard_exponential(starts[-1] + len(people))
    return Presses(_spread(gaps, starts, duration), starts)


@kernel
def _spread(gaps: np.ndarray, starts: np.ndarray, duration: float) -> np.ndarray:
    """Scaled running sums of exponential gaps are uniform times that need no sorting."""
    times = np.empty(starts[-1])
    for person in range(len(starts) - 1):
        own, steps = times[starts[person] : starts[person + 1]], gaps[starts[person] + person :]
        total = 0.0
        for i in range(len(own)):
            total += steps[i]
            own[i] = total
        scale = duration / (total + steps[len(own)])
        for i in range(len(own)):
            own[i] *= scale
    return times


def random_bins(bins: Presses, people: np.ndarray, duration: float, rng: Generator) -> Presses:
    """A twin of each person, who marks as many bins but at random, and in no order."""
    starts = _starts(bins.starts, people)
    deck = np.arange(math.ceil(duration), dtype=np.uint32)
    return Presses(_deal(rng.random(starts[-1]), starts, deck), starts)


@kernel
def _deal(uniform: np.ndarray, starts: np.ndarray, deck: np.ndarray) -> np.ndarray:
    bins = np.empty(starts[-1], np.uint32)
    for person in range(len(starts) - 1):
        own, draws = bins[starts[person] : starts[person + 1]], uniform[starts[person] :]
        for i in range(len(own)):
            card = np.uint32(i + draws[i] * (len(deck) - i))
            own[i] = deck[card]
            deck[card] = deck[i]
            deck[i] = own[i]
    return bins


def join(groups: Sequence[Presses]) -> Presses:
    """One group after another."""
    starts = np.cumsum(np.concatenate([[0], *(group.counts for group in groups)]))
    return Presses(np.concatenate([group.values for group in groups]), starts)
