"""Signals for simulated annotators to follow, on a scale from 0 to 1."""

from collections.abc import Callable
from typing import Literal

import numpy as np
from numpy.random import Generator

from raterlab.algorithms.continuous.traces import Floats, positive
from raterlab.algorithms.errors import unknown

Shape = Literal["plateaus", "waves", "bursts"]


def simulate_truth(
    shape: Shape, rng: Generator, *, duration: float = 180.0, rate: float = 10.0, pace: float = 1.0
) -> Floats:
    """`duration` seconds of plateaus joined by ramps, smooth waves, or sparse bursts.

    At a `pace` of 1 a new plateau comes about every 12 s, a wave every 30 s and a burst every 30 s.
    """
    if shape not in _SHAPES:
        raise unknown("shape", shape, _SHAPES)
    samples = max(round(positive(duration, "duration") * positive(rate, "rate")), 2)
    return _SHAPES[shape](
        np.arange(samples, dtype=np.float64) * (positive(pace, "pace") / rate), rng
    )


def _plateaus(time: Floats, rng: Generator) -> Floats:
    count = int(time[-1]) + 2
    holds, ramps = rng.exponential(8, count), rng.uniform(1, 7, count)
    # The first ramp starts within the recording, so that no truth is constant.
    holds[0] = min(holds[0], time[-1] / 3)
    knots = np.column_stack([holds, ramps]).ravel().cumsum()
    return np.interp(time, knots, rng.uniform(0.1, 0.9, count + 1).repeat(2)[1:-1])


def _waves(time: Floats, rng: Generator) -> Floats:
    periods = np.array([50, 28, 14]) * rng.uniform(0.75, 1.3, 3)
    heights = np.array([1, 1, 0.4]) * rng.uniform(0.4, 1, 3)
    waves = heights @ np.sin(2 * np.pi * (time / periods[:, None] + rng.random((3, 1))))
    return 0.5 + 0.42 * waves / heights.sum()


def _bursts(time: Floats, rng: Generator) -> Floats:
    count = max(round(time[-1] / 30), 1)
    slot = time[-1] / count
    starts = slot * (np.arange(count) + rng.uniform(0.05, 0.45, count))
    phases = rng.uniform([0, 0.03, 0.02, 0.08], [0, 0.1, 0.2, 0.25], (count, 4))
    knots = starts[:, None] + slot * phases.cumsum(axis=1)
    heights = np.outer(rng.uniform(0.2, 0.8, count), [0, 1, 1, 0])
    return 0.12 + np.interp(time, knots.ravel(), heights.ravel())


_SHAPES: dict[str, Callable[[Floats, Generator], Floats]] = {
    "plateaus": _plateaus,
    "waves": _waves,
    "bursts": _bursts,
}
