"""Choosing the comparisons whose answers should shrink the error of the fused signal most."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from raterlab.algorithms.continuous.comparisons import Questions
from raterlab.algorithms.continuous.correction import Correction
from raterlab.algorithms.continuous.likelihood import information
from raterlab.algorithms.continuous.rows import Rows, quadratic, times
from raterlab.algorithms.continuous.traces import Floats, Integers, as_trace, positive
from raterlab.algorithms.errors import InputError
from raterlab.algorithms.jit import kernel

EXCERPT = 2.0
MOST_QUESTIONS = 20_000
LEAST_CANDIDATES, CANDIDATES_EACH = 600, 6
ANCHOR_SHARE = 0.4
# Close calls alone cannot tell a guessing rater from a wrong consensus, so a few are easy.
EASY_SHARE, EASY_UNTIL = 0.15, 60


def choose_questions(
    correction: Correction,
    count: int,
    rng: Generator,
    *,
    excerpt: float = EXCERPT,
    anchors: Sequence[float] = (),
) -> Questions:
    """The next `count` comparisons, between excerpts `excerpt` seconds long.

    `anchors` are the values of references that the rater can be shown in place of an excerpt.
    Each choice allows for the rest of its batch, but several small batches do better than one.
    """
    if not 1 <= count <= MOST_QUESTIONS:
        raise InputError(f"Ask 1 to {MOST_QUESTIONS:,} questions at a time, not {count}.")
    model, references = correction.model, as_trace(anchors, "anchors")
    if np.isnan(references).any():
        raise InputError("anchors must be numbers, not NaN.")
    pool = _candidates(correction, count, positive(excerpt, "excerpt"), references, rng)
    rows, expected, rough = model.differences(pool, round(correction.lag / model.step))
    covariance = correction.covariance.copy()
    mean, variance = expected + times(rows, correction.weights), quadratic(rows, covariance)
    blur = information(mean, variance + rough, correction.standard_noise) + rough
    asked = len(correction.asked)
    easy = round(EASY_SHARE * min(asked + count, EASY_UNTIL)) - round(EASY_SHARE * asked)
    checks = np.argsort(np.abs(np.abs(mean) - 1.5))[: max(easy, 0)]
    loss = correction.loss(absolute=references.size > 0)
    gain = quadratic(rows, covariance @ loss @ covariance)
    chosen = _greedy(rows, covariance, loss, variance, gain, blur, checks, count)
    return pool.take(rng.permutation(chosen))


def _candidates(
    correction: Correction, count: int, excerpt: float, anchors: Floats, rng: Generator
) -> Questions:
    """`count` or more different pairs of rated excerpts, apart in time and mostly near in value."""
    model = correction.model
    width, lag = int(np.ceil(excerpt / model.step - 1e-9)), round(correction.lag / model.step)
    unheard = np.append(0, np.cumsum(~model.heard))
    starts = np.flatnonzero(unheard[width + 1 :] == unheard[: -width - 1])
    sums = np.append(0, correction.standard.cumsum())
    starts = starts[np.argsort(sums[starts + lag + width + 1] - sums[starts + lag], kind="stable")]
    wanted = max(LEAST_CANDIDATES, CANDIDATES_EACH * count)
    draws = 2 * wanted * bool(starts.size)
    left = rng.integers(max(starts.size, 1), size=draws)
    apart = rng.standard_normal(draws) * np.where(rng.random(draws) < 0.75, 0.1, 0.5)
    right = starts.size - 1 - np.abs(starts.size - 1 - np.abs(left + apart * starts.size))
    steps = starts[np.column_stack([left, np.abs(right).astype(int) % max(starts.size, 1)])]
    anchor = np.full((draws, 2), np.nan)
    if anchors.size:
        some = np.flatnonzero(rng.random(draws) < ANCHOR_SHARE)
        anchor[some, rng.integers(2, size=some.size)] = rng.choice(anchors, some.size)
    shown = np.isnan(anchor)
    keys = np.sort(np.where(shown, steps, -1 - np.searchsorted(np.sort(anchors), anchor)), axis=1)
    new = np.sort(np.unique(keys @ [model.base.size + anchors.size, 1], return_index=True)[1])
    usable = new[(np.abs(steps[new, 0] - steps[new, 1]) >= width) | ~shown[new].all(axis=1)]
    if usable.size < count:
        raise InputError(
            f"The traces are too short for {count:,} comparisons of {excerpt:g} s excerpts."
            " Ask for fewer, or shorter."
        )
    steps, shown = steps[usable[:wanted]], shown[usable[:wanted]]
    clip = np.searchsorted(model.firsts, steps, side="right") - 1
    start = (steps - model.firsts[clip]) * model.step
    return Questions(
        clip * shown, start * shown, (start + excerpt) * shown, anchor[usable[:wanted]]
    )


@kernel(fastmath={"reassoc"})
def _greedy(
    rows: Rows,
    covariance: Floats,
    loss: Floats,
    variance: Floats,
    gain: Floats,
    blur: Floats,
    first: Integers,
    count: int,
) -> Integers:
    """Take `first`, then each time the question that removes most variance, as if answered."""
    chosen, size = np.empty(count, np.int64), len(covariance)
    for turn in range(count):
        best, most = 0, -np.inf
        for i in range(gain.size):
            worth = gain[i] / (variance[i] + blur[i])
            if worth > most:
                best, most = i, worth
        if turn < first.size:
            best = first[turn]
        chosen[turn] = best
        reach = np.zeros(size)
        for k in range(rows.bounds[best], rows.bounds[best + 1]):
            line, value = covariance[rows.columns[k]], rows.values[k]
            for j in range(size):
                reach[j] += value * line[j]
        share, own = 1 / (variance[best] + blur[best]), gain[best]
        felt, echo = np.empty(size), np.empty(size)
        for j in range(size):
            total = 0.0
            for k in range(size):
                total += loss[j, k] * reach[k]
            felt[j] = total
        for j in range(size):
            total, scaled = 0.0, share * reach[j]
            for k in range(size):
                total += covariance[j, k] * felt[k]
                covariance[j, k] -= scaled * reach[k]
            echo[j] = total
        shared, overlap = times(rows, reach), times(rows, echo)
        for i in range(gain.size):
            variance[i] -= share * shared[i] * shared[i]
            gain[i] -= share * shared[i] * (2 * overlap[i] - share * shared[i] * own)
        gain[best] = -np.inf
    return chosen
