"""Trapezoidal segmented regression: a continuous fit whose segments alternate flat and ramp.

The problem is that of Booth and Narayanan. Their dynamic program keeps one fit per prefix and
is not optimal, since the best prefix depends on the level at which the next segment starts.
This one has the level in its state, and then polishes the knots. It is close to optimal, but
not certified.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from raterlab.algorithms.continuous.agreement import kendall_tau, sda, step_tolerance
from raterlab.algorithms.continuous.knots import Candidates, add_segment, polish, running_sums
from raterlab.algorithms.continuous.traces import Floats, Integers, as_pair, positive, value_range
from raterlab.algorithms.errors import InputError

MOST_SAMPLES = 20_000
MOST_STATES = 2_000_000
LOOK_AHEAD = (3, 20)
# Short traces get places for knots between their samples, up to about this many in all.
FIT_PLACES = 400
SEARCH_PLACES = 100
# A segment is worth having if it saves as much as one miss of this share of the scale.
SEGMENT_PRICE = 0.1


@dataclass(frozen=True)
class Trapezoid:
    """A fit, with one more knot than segments, and its sum of squared errors.

    A flat may have no length, which makes a peak, and a ramp may have no slope.
    """

    knot_times: Floats
    knot_values: Floats
    sse: float

    @property
    def segments(self) -> int:
        return self.knot_times.size - 1

    def at(self, time: ArrayLike) -> Floats:
        """The fitted values, with the end values held."""
        return np.interp(np.asarray(time, dtype=np.float64), self.knot_times, self.knot_values)


def fit_trapezoid(time: ArrayLike, value: ArrayLike, *, segments: int) -> Trapezoid:
    """The trapezoid with this many segments that has the least squared error.

    Times must rise. Samples whose value is NaN are skipped. The limits are 20,000 samples,
    5,000 segments, and two million samples times segments.
    """
    return _Search(time, value, FIT_PLACES).fit(_count(segments, "segments"))


def search_trapezoid(
    time: ArrayLike, value: ArrayLike, *, start: int | None = None, scale: float | None = None
) -> Trapezoid:
    """Fit a trapezoid, choosing the number of segments as the paper does.

    Going up from 0.8 to 1.2 times `start`, it finds the first peak of `sda` between fit and
    trace, and from there the next peak of `kendall_tau`. The paper has a person count the
    trace's features for `start`. By default the search sets out from the count that minimises
    the squared error plus, for each segment, the square of a tenth of `scale`, which is the
    trace's range unless given.
    """
    search = _Search(time, value, SEARCH_PLACES)
    scale = search.range if scale is None else positive(scale, "scale")
    if start is None:
        start = math.ceil(search.cheapest_count((SEGMENT_PRICE * scale / search.range) ** 2) * 1.25)
    least, most = max(4 * _count(start, "start") // 5, 1), -(-6 * start // 5)
    fit, tolerance = cache(search.fit), step_tolerance(search.value)

    def signs(count: int) -> float:
        return sda(search.value, fit(count).at(search.time), tolerance=tolerance)

    def order(count: int) -> float:
        return kendall_tau(search.value, fit(count).at(search.time))

    return fit(_next_peak(order, _next_peak(signs, least, most), most))


def _count(count: int, name: str) -> int:
    if not isinstance(count, int | np.integer) or count < 1:
        raise InputError(f"{name} must be a whole number, 1 or more, not {count!r}.")
    return int(count)


def _next_peak(score: Callable[[int], float], count: int, most: int) -> int:
    # A fit with no ramp has no rank correlation, and anything beats it.
    while count < most and score(count + 1) > np.nan_to_num(score(count), nan=-math.inf):
        count += 1
    return count


class _Search:
    """The dynamic program for one trace, extended by a segment whenever more are asked for."""

    def __init__(self, time: ArrayLike, value: ArrayLike, places: int) -> None:
        self.time, self.value = _samples(time, value)
        # Centred, and in units of the usual step and the range, so that the sums stay accurate.
        self.step = float(np.median(np.diff(self.time))) if self.time.size > 1 else 1.0
        self.origin = self.time[self.time.size // 2]
        self.centre, self.range = np.median(self.value), value_range(self.value) or 1.0
        self.clock = (self.time - self.origin) / self.step
        # The kernels subtract running sums of squared times, which must keep their precision.
        if self.clock @ self.clock > 1e13:
            raise InputError(
                f"time spans {np.ptp(self.clock):.3g} of its usual steps, which is too uneven to "
                "fit. Look for a stray time, or fit each side of a long gap by itself."
            )
        scaled = (self.value - self.centre) / self.range
        self.sums = running_sums(self.clock, scaled)
        self.places = _candidates(self.clock, scaled, self.sums, places)
        empty = np.tile([1.0, 0, math.inf], (self.places.times.size, len(LOOK_AHEAD) + 1, 1))
        empty[0, 0] = self.sums[0, [0, 3, 5]]
        # One chain of fits starts with a ramp, and the other with a flat.
        self.latest = [empty, empty]
        self.sources: list[list[Integers]] = [[], []]
        self.errors: list[float] = []

    def fit(self, segments: int) -> Trapezoid:
        self._reach(segments)
        return min((self._trace_back(chain, segments) for chain in (1, 0)), key=lambda f: f.sse)

    def cheapest_count(self, price: float) -> int:
        best, lowest, count = 1, math.inf, 1
        # A new peak takes four segments, so look a little beyond that before giving up.
        while count <= best + 6 and count * price < lowest:
            self._reach(count)
            if (total := self.errors[count - 1] + count * price) < lowest:
                best, lowest = count, total
            count += 1
        return best

    def _reach(self, segments: int) -> None:
        if segments > (most := MOST_STATES // max(self.time.size, FIT_PLACES)):
            raise InputError(
                f"{segments:,} segments for {self.time.size:,} samples is over the limit of "
                f"{most:,}. Lower the rate, or fit the trace in pieces."
            )
        for done in range(len(self.errors), segments):
            for chain in (0, 1):
                self.latest[chain], source = add_segment(
                    self.latest[chain], done % 2 == chain, self.places
                )
                self.sources[chain].append(source)
            self.errors.append(min(c - b * b / a for a, b, c in (q[-1, 0] for q in self.latest)))

    def _trace_back(self, chain: int, segments: int) -> Trapezoid:
        path, slot = [self.places.times.size - 1], 0
        for source in reversed(self.sources[chain][:segments]):
            place, slot = divmod(source.item(path[-1], slot), source.shape[1])
            path.append(place)
        knots = self.places.times[path[::-1]]
        levels = polish(knots, chain, self.clock, self.sums) * self.range + self.centre
        flats = np.arange(1 - chain, segments, 2)
        levels[flats + 1] = levels[flats]
        # Through the samples, so that a knot on one gets that very time back.
        times = np.interp(knots, self.clock, self.time)
        misses = self.value - np.interp(self.time, times, levels)
        return Trapezoid(times, levels, float(misses @ misses))


def _samples(time: ArrayLike, value: ArrayLike) -> tuple[Floats, Floats]:
    times, values = as_pair(time, value, ("time", "value"))
    times, values = times[~np.isnan(values)], values[~np.isnan(values)]
    if not times.size:
        raise InputError("value has no samples to fit.")
    if np.isnan(times[0]) or not (np.diff(times) > 0).all():
        raise InputError("time must rise from each sample to the next. Sort or resample the trace.")
    if times.size > MOST_SAMPLES:
        raise InputError(
            f"{times.size:,} samples is over the limit of {MOST_SAMPLES:,}. "
            "Lower the rate, or fit the trace in pieces."
        )
    return times, values


def _candidates(time: Floats, value: Floats, sums: Floats, places: int) -> Candidates:
    """Knots may go on samples and between them, but only sparsely where the value is held."""
    index, moves = np.arange(time.size), np.diff(value) != 0
    edges = np.flatnonzero(np.append(moves, True) | np.append(True, moves))
    following = np.searchsorted(edges, index)
    distance = np.minimum(edges[following] - index, index - edges[np.maximum(following - 1, 0)])
    on_samples = index[distance & (distance - 1) == 0]
    between = min(max(places // on_samples.size, 1), 8)
    inside = np.flatnonzero(moves)[:, None] + np.arange(1, between) / between
    position = np.sort(np.concatenate([on_samples, inside.ravel()]))
    last = position.astype(np.int64)
    # What follows a knot decides the level it should have, so try the means of what follows.
    ends = np.minimum(last[:, None] + LOOK_AHEAD, time.size - 1)
    starts = np.minimum(last, time.size - 2)[:, None]
    levels = (sums[ends, 3] - sums[starts, 3]) / (ends - starts)
    return Candidates(np.interp(position, index, time), sums[last], levels)
