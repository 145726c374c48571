"""Simulated annotators, who follow a signal late, overshoot it and value it inconsistently."""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from raterlab.algorithms.continuous.traces import Floats, as_panel, as_trace, positive
from raterlab.algorithms.errors import InputError
from raterlab.algorithms.jit import kernel


class Habits(NamedTuple):
    """How a population errs, on a scale from 0 to 1 and in seconds.

    The defaults match ten people who followed an unpredictable green intensity (Booth, Mundnich
    and Narayanan, 2018). Change some with ``Habits(lag=1.0)`` or ``habits._replace(lag=1.0)``.

    Attributes
    ----------
    lag, lag_spread, lag_jitter
        The median delay, and the SD of its logarithm between people and within one.
    gain, gain_spread, bias, bias_spread
        The slope and offset of the response, and their SDs between people.
    curvature
        How S-shaped the response is: 0 is straight, and at 2 it is twice as steep in the middle.
    overshoot, overshoot_spread, overshoot_travel, overshoot_memory
        The lasting error in the direction last moved, the SD of its logarithm between people, how
        far the signal moves to build it, and the time over which it fades.
    transient, transient_share
        The size of an overshoot that is soon taken back, and the share of moves that have one.
    inconsistency, inconsistency_travel
        The SD of a person's error of valuation, and how far the signal moves to renew it.
    corrections, correction_size
        Spurious corrections a minute, and their SD.
    dead_zone, hesitation, sluggishness
        The error that a resting hand ignores, its mean wait, and a moving hand's time constant.
    """

    lag: float = 1.6
    lag_spread: float = 0.17
    lag_jitter: float = 0.28
    gain: float = 1.0
    gain_spread: float = 0.038
    bias: float = 0.09
    bias_spread: float = 0.042
    curvature: float = 0.0
    overshoot: float = 0.165
    overshoot_spread: float = 0.3
    overshoot_travel: float = 0.085
    overshoot_memory: float = 81.0
    transient: float = 0.0
    transient_share: float = 0.22
    inconsistency: float = 0.093
    inconsistency_travel: float = 0.2
    corrections: float = 2.5
    correction_size: float = 0.085
    dead_zone: float = 0.026
    hesitation: float = 0.7
    sluggishness: float = 0.36


UNPREDICTABLE = Habits()
# The same people on a sum of sines, which they could anticipate.
PREDICTABLE = Habits(
    lag=0.37,
    lag_spread=0.21,
    lag_jitter=0.15,
    gain=1.3,
    gain_spread=0.25,
    bias=0.03,
    bias_spread=0.081,
    overshoot=0.14,
    overshoot_travel=0.07,
    overshoot_memory=150.0,
    inconsistency=0.11,
    inconsistency_travel=0.17,
    corrections=2.8,
    correction_size=0.073,
    dead_zone=0.068,
    hesitation=0.72,
    sluggishness=0.48,
)

JITTER_SECONDS = 10.0
TRANSIENT_SECONDS = 1.5
GAP_SECONDS = 8.0


def simulate_traces(
    truth: ArrayLike, count: int, rng: Generator, *, rate: float, habits: Habits = UNPREDICTABLE
) -> Floats:
    """A panel of `count` people who follow `truth`, which lies between 0 and 1."""
    signal = as_trace(truth, "truth")
    if not signal.size or not (signal.min() >= 0 and signal.max() <= 1):
        raise InputError("truth must lie between 0 and 1, with no gaps.")
    for name, value in habits._asdict().items():
        positive(abs(value) if name == "bias" else value, name, or_zero=True)
    traces = np.empty((int(positive(count, "count")), signal.size))
    step, floats = 1 / positive(rate, "rate"), Habits(*map(float, habits))
    for trace in traces:
        # A fixed number of draws, so that changing one habit leaves the others' luck alone.
        person, normal = rng.standard_normal(5), rng.standard_normal((signal.size, 2))
        _annotate(signal, step, floats, person, normal, rng.random((signal.size, 2)), trace)
    return traces


def add_faults(
    traces: ArrayLike,
    rng: Generator,
    *,
    rate: float,
    constant: int = 0,
    random: int = 0,
    inverted: int = 0,
    gaps: float = 0.0,
) -> Floats:
    """A crowd's faults. The last rows become, in this order, constant, random and inverted.

    A random trace wanders like a real one, with no regard to the signal. About a share `gaps` of
    every trace goes missing, in stretches of several seconds.
    """
    panel = as_panel(traces).copy()
    count, samples = panel.shape
    bounds = count - np.cumsum([0, inverted, random, constant])[::-1]
    if bounds[0] < 0 or min(constant, random, inverted) < 0 or not 0 <= gaps < 1:
        raise InputError(f"Faults must number 0 to {count} in all, and gaps be a share under 1.")
    time = np.arange(samples) / positive(rate, "rate")
    panel[bounds[0] : bounds[1]] = rng.choice([0.0, 0.5], (constant, 1))
    for row in range(bounds[1], bounds[2]):
        knots = rng.exponential(3, int(time[-1]) + 2).cumsum()
        panel[row] = np.interp(time, knots, rng.random(knots.size).repeat(2)[: knots.size]).round(2)
    panel[bounds[2] :] = 1 - panel[bounds[2] :]
    if gaps:
        stretch = ((time + rng.uniform(0, GAP_SECONDS, (count, 1))) / GAP_SECONDS).astype(int)
        lost = rng.random((count, stretch.max() + 1)) < gaps
        panel[np.take_along_axis(lost, stretch, axis=1)] = np.nan
    return panel


@kernel
def _annotate(
    truth: Floats,
    step: float,
    habits: Habits,
    person: Floats,
    normal: Floats,
    uniform: Floats,
    trace: Floats,
) -> None:
    lag = habits.lag * math.exp(habits.lag_spread * person[0]) / step
    gain = habits.gain + habits.gain_spread * person[1]
    centre = 0.5 + habits.bias + habits.bias_spread * person[2]
    overshoot = habits.overshoot * math.exp(habits.overshoot_spread * person[3])
    steady, fading = _kept(step, JITTER_SECONDS), _kept(step, habits.overshoot_memory)
    waking, closing = 1 - _kept(step, habits.hesitation), 1 - _kept(step, habits.sluggishness)
    settling, shake = _kept(step, TRANSIENT_SECONDS), math.sqrt(1 - steady * steady)
    jitter, viewed, seen = person[4], 0.0, truth[0]
    hand, direction, error, excess, moving = 0.5, 0.0, 0.0, 0.0, False
    for k in range(truth.size):
        jitter = steady * jitter + shake * normal[k, 0]
        viewed = max(viewed, k - lag * math.exp(habits.lag_jitter * jitter))
        at = int(viewed)
        now = truth[at] + (viewed - at) * (truth[min(at + 1, truth.size - 1)] - truth[at])
        change, seen = now - seen, now
        direction = direction * fading + change / max(habits.overshoot_travel, 1e-9)
        direction = min(max(direction, -1.0), 1.0)
        if uniform[k, 0] < habits.corrections * step / 60:
            error += habits.correction_size * normal[k, 1]
            moving = True
        elif change != 0:
            same = _kept(abs(change), habits.inconsistency_travel)
            error = same * error + habits.inconsistency * math.sqrt(1 - same * same) * normal[k, 1]
        felt = seen - 0.5
        if habits.curvature > 0:
            felt = 0.5 * math.tanh(2 * habits.curvature * felt) / math.tanh(habits.curvature)
        aim = centre + gain * felt + overshoot * direction + error
        excess *= settling
        miss = min(max(aim, 0.0), 1.0) - hand
        if not moving and abs(miss) > habits.dead_zone and uniform[k, 1] < waking:
            moving = True
            if uniform[k, 1] < waking * habits.transient_share:
                # Twice the size, since it has half faded by the time the hand gets there.
                excess = math.copysign(2 * habits.transient, miss)
        if moving:
            miss = min(max(aim + excess, 0.0), 1.0) - hand
            hand += miss * closing
            moving = max(abs(miss) * (1 - closing), abs(excess)) >= 0.005
        trace[k] = math.floor(100 * hand + 0.5) / 100


@kernel
def _kept(elapsed: float, constant: float) -> float:
    return math.exp(-elapsed / constant) if constant > 0 else 0.0
