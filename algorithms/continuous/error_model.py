"""What may be wrong with a consensus, as a Gaussian prior on the weights of a few kinds of term.

The truth at time t is the consensus at t + lag, plus

- habits that the panel shares over the whole recording: an offset, a gain, a bent scale, lasting
  and transient overshoot, and sluggishness;
- a local error, which changes as the signal moves and hardly at all while it rests. It is linear
  between knots spaced evenly in distance travelled.

An anchor's value is stretched by an unknown factor, since annotators seldom use the scale that the
anchors are on. Everything is in SDs of the consensus, on one coarse grid that runs through all the
clips. There are at most `MOST_KNOTS`, so memory is a few numbers per step and one matrix of bounded
size.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from raterlab.algorithms.continuous.comparisons import Questions
from raterlab.algorithms.continuous.consensus import Consensus
from raterlab.algorithms.continuous.rows import Rows, add_gram
from raterlab.algorithms.continuous.traces import Flags, Floats, Integers, bridge_gaps
from raterlab.algorithms.errors import InputError
from raterlab.algorithms.jit import kernel

STEP = 0.2
MOST_LAG = 6.0
MOST_KNOTS = 1500

# Prior SDs and lengths, chosen on simulated panels with a wide range of habits.
OFFSET_SD, GAIN_SD, BEND_SD = 0.7, 0.2, 0.17
BENDS = 6
OVERSHOOT_SD, OVERSHOOT_TRAVELS, OVERSHOOT_MEMORY = 0.2, (0.4, 0.9), 100.0
EVEN_MEAN, EVEN_SD, EVEN_LEVELS = 1.0, 0.6, 15
STRETCH_SD = 0.6
SMOOTHING_SD, SMOOTHING_SECONDS = 0.15, (0.8, 2.4)
ADAPTATION_SD, ADAPTATION_SECONDS = 0.12, 8.0
SHARED_SD, PERSONAL_SHARE, USUAL_SCATTER = 0.25, 0.9, 0.45
LOCAL_LENGTH, SLOW_LENGTH, SLOW_SHARE, KNOT_SPACING = 1.5, 15.0, 0.15, 0.8
SECONDS_PER_TRAVEL = 20.0
ROUGH_SD, TIMING_SD = 0.05, 0.25

# The first term stretches the anchors and is zero at every step. Those before the slope, which is
# per second, say nothing about timing.
STRETCH = 0
SLOPE = 4 + BENDS + len(OVERSHOOT_TRAVELS)


@dataclass(frozen=True)
class ErrorModel:
    """The prior. Build it with `build_error_model`; its fields are for `correct` and may change.

    Clip i has ``lengths[i]`` steps from ``firsts[i]``, and then holds its end for `MOST_LAG`.
    At each step: `base` is the prior mean, `terms` the shared habits, whose weights are standard
    normal, `place` the position among the knots, `local` the SD of what the knots explain, `rough`
    the variance that nothing does, and `heard` whether anyone rated it.
    """

    clips: Sequence[Consensus]
    centre: float
    scale: float
    step: float
    firsts: Integers
    lengths: Integers
    heard: Flags
    standard: Floats
    base: Floats
    terms: Floats
    place: Floats
    local: Floats
    rough: Floats
    precision: Floats

    @cached_property
    def sums(self) -> Floats:
        """Running sums of the terms, then of `base`, `rough` and the square of `local`."""
        columns = np.column_stack([self.terms, self.base, self.rough, self.local**2])
        return np.vstack([np.zeros(columns.shape[1]), columns]).cumsum(axis=0)

    @cached_property
    def steps(self) -> Rows:
        """A row for each step."""
        each = np.arange(self.base.size)
        return self.rows(np.column_stack([each, each + 1, 0 * each, 0 * each]))

    @cached_property
    def gram(self) -> Floats:
        """The mean product of each pair of terms, over the steps that were rated."""
        matrix = np.zeros_like(self.precision)
        add_gram(self.steps, self.heard / np.count_nonzero(self.heard), matrix)
        return matrix

    def spans(self, questions: Questions) -> Integers:
        """The first step and the stop of the left side, then of the right. An anchor has none."""
        if len(questions) and not 0 <= questions.clip.min() <= questions.clip.max() < len(
            self.clips
        ):
            raise InputError(f"A question's clip must be from 0 to {len(self.clips) - 1}.")
        seconds = np.stack([questions.start, questions.end], axis=2)
        steps = np.rint(seconds / self.step).clip(0, self.lengths[questions.clip, None] - 1)
        spans = steps.astype(np.int64) + self.firsts[questions.clip, None]
        spans[..., 1] += np.isnan(questions.anchor)
        return spans.reshape(-1, 4)

    def rows(self, spans: Integers) -> Rows:
        """The weight of each term in the left side's mean minus the right's."""
        return Rows(*_rows(spans, self.sums, self.terms.shape[1], self.place, self.local))

    def anchor_gaps(self, questions: Questions) -> Floats:
        """What anchors add to left minus right."""
        anchors = (questions.anchor - self.centre) / self.scale
        return np.where(np.isnan(anchors), 0, anchors) @ np.array([1.0, -1.0])

    def differences(self, questions: Questions, lag: int) -> tuple[Rows, Floats, Floats]:
        """Left minus right, `lag` steps on: its terms, prior mean and unexplained variance."""
        spans = self.spans(questions) + lag
        starts, stops = spans[:, ::2], spans[:, 1::2]
        base, rough = (
            (self.sums[stops, column] - self.sums[starts, column]) / np.maximum(stops - starts, 1)
            for column in (-3, -2)
        )
        rows, gaps = self.rows(spans), self.anchor_gaps(questions)
        rows.values[rows.bounds[:-1] + STRETCH] = STRETCH_SD * gaps
        return rows, base[:, 0] - base[:, 1] + gaps, rough[:, 0] + rough[:, 1]


def build_error_model(clips: Sequence[Consensus]) -> ErrorModel:
    """The prior for one or more clips that were rated on the same scale."""
    if not len(clips):
        raise InputError("clips is empty. Give the consensus of at least one panel.")
    values = np.concatenate([clip.mean for clip in clips])
    centre, scale = float(np.nanmean(values)), float(np.nanstd(values))
    if scale <= 1e-12 * abs(centre):
        scale = 1.0
    durations = np.array([(clip.mean.size - 1) / clip.rate for clip in clips])
    step = max(STEP, 0.5 * durations.sum() / values.size)
    lengths = np.rint(durations / step).astype(np.int64) + 1
    parts = [
        _on_grid(clip, centre, scale, step, length)
        for clip, length in zip(clips, lengths, strict=True)
    ]
    firsts = np.cumsum([0, *(part.shape[1] for part in parts[:-1])])
    standard, personal, heard, travel, *habits = np.hstack(parts)
    travel[firsts[1:]] = 3 * LOCAL_LENGTH
    place, precision, explained = _knots(travel.cumsum())
    variances = np.concatenate([clip.variance for clip in clips])
    even = _evening(standard, (values - centre) / scale, variances / scale**2)
    ones = np.ones(standard.size)
    scales = [0 * ones, OFFSET_SD * ones, GAIN_SD * standard, EVEN_SD * even, *_bends(standard)]
    terms = np.column_stack([*scales, *habits])
    variance = SHARED_SD**2 + PERSONAL_SHARE**2 * personal
    timing = TIMING_SD**2 * terms[:, SLOPE] ** 2
    full = np.eye(terms.shape[1] + len(precision))
    full[terms.shape[1] :, terms.shape[1] :] = precision
    return ErrorModel(
        clips=clips,
        centre=centre,
        scale=scale,
        step=step,
        firsts=firsts,
        lengths=lengths,
        heard=heard > 0,
        standard=standard,
        base=standard + EVEN_MEAN * even,
        terms=terms,
        place=place,
        local=np.sqrt(explained * variance),
        rough=ROUGH_SD**2 + (1 - explained) * variance + timing,
        precision=full,
    )


def inverse(matrix: Floats) -> Floats:
    """The inverse of a positive definite matrix."""
    from scipy.linalg.lapack import dpotrf, dpotri

    half = dpotri(dpotrf(matrix.T)[0], overwrite_c=True)[0]
    whole = np.add(half, half.T, order="C")
    whole.flat[:: len(whole) + 1] /= 2
    return whole


def _on_grid(clip: Consensus, centre: float, scale: float, step: float, length: int) -> Floats:
    """Rows: the standard value, its personal variance, whether heard, travel, then habits."""
    time = np.arange(length + math.ceil(MOST_LAG / step)) * step
    own = np.arange(clip.mean.size) / clip.rate
    value = (bridge_gaps(clip.mean) - centre) / scale
    value = np.interp(time, own, _moving_mean(value, int(step * clip.rate / 2)))
    voices = np.interp(time, own, clip.voices)
    scatter = USUAL_SCATTER if np.isnan(clip.scatter) else clip.scatter / scale
    heard = (voices > 0) & (np.arange(time.size) < length)
    # Taking out a little play keeps jitter from counting as travel.
    steady = value - _stop(value, 0.05, 1.0)
    travel = np.abs(np.diff(steady, prepend=steady[0])) + step / SECONDS_PER_TRAVEL
    fading = math.exp(-step / OVERSHOOT_MEMORY)
    overshoots = [OVERSHOOT_SD / size * _stop(value, size, fading) for size in OVERSHOOT_TRAVELS]
    half = max(0.4, step)
    slope = (np.interp(time + half, time, value) - np.interp(time - half, time, value)) / (2 * half)
    details = [
        SMOOTHING_SD * (value - _moving_mean(value, round(seconds / step)))
        for seconds in SMOOTHING_SECONDS
    ]
    recent = ADAPTATION_SD * _stop(value, math.inf, math.exp(-step / ADAPTATION_SECONDS))
    personal = np.where(voices > 0, scatter**2 / np.maximum(voices, 1), 1)
    return np.array([value, personal, heard, travel, *overshoots, slope, *details, recent])


def _moving_mean(values: Floats, reach: int) -> Floats:
    sums = values.take(np.arange(-reach - 1, values.size + reach), mode="clip").cumsum()
    return (sums[2 * reach + 1 :] - sums[: values.size]) / (2 * reach + 1)


def _evening(standard: Floats, values: Floats, variance: Floats) -> Floats:
    """What to add to the consensus for annotators to disagree equally at every level.

    They disagree less where their response saturates, as near the ends of the scale, and that
    is also where their mean understates a change.
    """
    known = ~np.isnan(variance)
    levels, spacing = np.linspace(standard.min(), standard.max(), EVEN_LEVELS, retstep=True)
    if not known.any() or min(spacing, variance[known].mean()) < 1e-9:
        return np.zeros(standard.size)
    bins = np.rint((values[known] - levels[0]) / spacing).clip(0, EVEN_LEVELS - 1).astype(int)
    near = np.exp(-0.5 * ((levels[:, None] - levels) / (1.5 * spacing)) ** 2)
    sums, counts = (near @ np.bincount(bins, w, EVEN_LEVELS) for w in (variance[known], None))
    slope = (sums / counts / variance[known].mean() + 0.1) ** -0.5
    even = np.interp(standard, levels, np.append(0, np.cumsum(slope[1:] + slope[:-1])))
    even, centred = (even - even.mean()) / even.std(), standard - standard.mean()
    return even - centred * (even @ centred) / (centred @ centred)


def _bends(standard: Floats) -> Floats:
    centres, spacing = np.linspace(standard.min(), standard.max(), BENDS, retstep=True)
    return BEND_SD * np.exp(-0.5 * ((standard - centres[:, None]) / max(spacing, 1e-9)) ** 2)


def _knots(travel: Floats) -> tuple[Floats, Floats, float]:
    """Each step's place among the knots, their precision, and the share of variance they hold."""
    spacing = max(KNOT_SPACING, travel[-1] / (MOST_KNOTS - 2))
    place = travel / spacing
    each = np.arange(int(place[-1]) + 2)
    apart = spacing * each
    near = math.sqrt(3) * apart / LOCAL_LENGTH
    alike = (1 - SLOW_SHARE) * (1 + near) * np.exp(-near) + SLOW_SHARE * np.exp(
        -apart / SLOW_LENGTH
    )
    # Far knots are as good as independent, and denormal numbers are slow.
    alike = np.maximum(alike, 1e-9)
    explained = min(0.95, LOCAL_LENGTH / spacing)
    return place, inverse(alike[np.abs(each[:, None] - each)]), explained


@kernel
def _stop(values: Floats, limit: float, fading: float) -> Floats:
    """The running sum of changes, fading, and held within the limit: a memory of direction."""
    memory = np.zeros(values.size)
    for k in range(1, values.size):
        memory[k] = min(max(memory[k - 1] * fading + values[k] - values[k - 1], -limit), limit)
    return memory


@kernel
def _rows(
    spans: Integers, sums: Floats, shared: int, place: Floats, local: Floats
) -> tuple[Integers, Integers, Floats]:
    bounds = np.zeros(len(spans) + 1, np.int64)
    for i in range(len(spans)):
        bounds[i + 1] = bounds[i] + shared
        for side in range(2):
            first, stop = spans[i, 2 * side], spans[i, 2 * side + 1]
            if stop > first:
                bounds[i + 1] += int(place[stop - 1]) - int(place[first]) + 2
    columns, values = np.empty(bounds[-1], np.int64), np.zeros(bounds[-1])
    for i in range(len(spans)):
        for term in range(shared):
            columns[bounds[i] + term] = term
        at = bounds[i] + shared
        for side in range(2):
            first, stop = spans[i, 2 * side], spans[i, 2 * side + 1]
            if stop == first:
                continue
            weight, lowest = (1 - 2 * side) / (stop - first), int(place[first])
            for term in range(shared):
                values[bounds[i] + term] += weight * (sums[stop, term] - sums[first, term])
            for k in range(first, stop):
                knot = int(place[k])
                values[at + knot - lowest] += weight * local[k] * (knot + 1 - place[k])
                values[at + knot - lowest + 1] += weight * local[k] * (place[k] - knot)
            for knot in range(lowest, int(place[stop - 1]) + 2):
                columns[at] = shared + knot
                at += 1
    return bounds, columns, values
