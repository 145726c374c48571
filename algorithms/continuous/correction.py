"""The Bayesian correction: a consensus, mended by answers to "which of these has more?"."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from raterlab.algorithms.continuous.comparisons import NO_QUESTIONS, Questions
from raterlab.algorithms.continuous.error_model import (
    MOST_LAG,
    SLOPE,
    STRETCH,
    STRETCH_SD,
    ErrorModel,
    inverse,
)
from raterlab.algorithms.continuous.likelihood import PROBIT_PER_LOGIT, log_evidence, match_sites
from raterlab.algorithms.continuous.rows import Rows, add_gram, quadratic, times, weighted_sum
from raterlab.algorithms.continuous.traces import Floats, as_trace, bridge_gaps
from raterlab.algorithms.errors import InputError
from raterlab.algorithms.intervals import Z95

# The rater's possible noise, in SDs of the signal: from nearly perfect to pure guessing.
NOISES = np.append(np.geomspace(0.08, 10, 11), 100)
NOISE_PRIOR = np.append(-0.5 * (np.log(NOISES[:-1] / 0.6) / 1.4) ** 2, 0.5)
GUESSING = 8.0
SCAN_NOISES = (0.25, 1.0, 100.0)
SCAN_SECONDS = 0.4
# The lag's prior: this share is near what the traces suggest, and the rest has a long tail.
NEAR, LAG_SD = 0.6, 1.0
LEAST_LAG_SD = 0.2
# In a panel that hardly agrees, the spread of the lags is mostly error in measuring them.
MOST_UNPROVEN_LAG = 1.5
ABSOLUTE_SHARE = 0.1
# Errors have longer tails than a normal's. On simulated panels this brings the band near 95%.
WIDENING = 1.12
MOST_ROUNDS, DAMPING, SETTLED = 40, 0.8, 0.02


@dataclass(frozen=True)
class Band:
    """A fused signal with its standard error. Both are NaN where nobody rated."""

    value: Floats
    se: Floats

    @property
    def low(self) -> Floats:
        """The lower edge of the 95% band."""
        return self.value - Z95 * self.se

    @property
    def high(self) -> Floats:
        """The upper edge of the 95% band."""
        return self.value + Z95 * self.se


@dataclass(frozen=True)
class Correction:
    """What is believed after the answers.

    `lag` is the seconds by which the median annotator is taken to trail the truth, and `bands` has
    the fused signal of each clip. Comparisons of excerpts cannot reveal level or scale, so unless
    some were `anchored` the signal keeps the consensus's mean and SD, as far as fits within the
    ratings' range, and the band is that of a truth with the signal's. The other fields are for
    `choose_questions` and may change.
    """

    model: ErrorModel
    asked: Questions
    lag: float
    weights: Floats
    covariance: Floats
    noise_belief: Floats

    @property
    def anchored(self) -> bool:
        return bool((np.isnan(self.asked.anchor).sum(axis=1) == 1).any())

    @property
    def standard_noise(self) -> float:
        return math.exp(self.noise_belief @ np.log(NOISES))

    @property
    def noise(self) -> float:
        """The rater's noise as a logistic scale, in the units of the signal."""
        return self.standard_noise * self._rescaling[1] * self.model.scale / PROBIT_PER_LOGIT

    @cached_property
    def standard(self) -> Floats:
        """The posterior mean at each of the model's steps."""
        return self.model.base + times(self.model.steps, self.weights)

    def loss(self, *, absolute: bool) -> Floats:
        """The matrix that turns an error in the weights into the signal's mean squared error.

        Errors of level and scale count only if `absolute`, and then for less than those of shape.
        """
        patterns, loadings = self._level_and_scale
        matrix = self.model.gram - loadings.T @ loadings
        if absolute:
            sizes = patterns @ (self.standard * self.model.heard) / self.model.heard.sum()
            errors = loadings - np.outer(sizes, self._stretching)
            matrix += ABSOLUTE_SHARE * errors.T @ errors
        return matrix

    @cached_property
    def values(self) -> list[Floats]:
        """Each clip's fused signal, which takes less time than `bands`."""
        model, (offset, gain) = self.model, self._rescaling
        signals = []
        for number, clip in enumerate(model.clips):
            time = np.arange(clip.mean.size) / clip.rate
            moved = np.interp(time + self.lag, time, bridge_gaps(clip.mean)) - model.centre
            moved += model.scale * self._at_samples(self.standard - model.standard, number)
            value = model.centre + model.scale * offset + gain * moved
            value = value if self.anchored else value.clip(*self._limits)
            signals.append(np.where(np.isnan(clip.mean), np.nan, value))
        return signals

    @cached_property
    def bands(self) -> list[Band]:
        model = self.model
        variance = quadratic(model.steps, self.covariance)
        patterns, loadings = self._rescaled_away
        reach = loadings @ self.covariance
        across = np.array([times(model.steps, row) for row in reach])
        variance += (patterns * (reach @ loadings.T @ patterns - 2 * across)).sum(axis=0)
        se = np.sqrt(np.maximum(variance, 0) + model.rough)
        se *= WIDENING * model.scale * self._rescaling[1]
        return [
            Band(value, np.where(np.isnan(value), np.nan, self._at_samples(se, number)))
            for number, value in enumerate(self.values)
        ]

    @cached_property
    def _level_and_scale(self) -> tuple[Floats, Floats]:
        """The two patterns that only anchors reveal, and how much of each is in every term."""
        heard = self.model.heard
        centred = self.standard - self.standard[heard].mean()
        patterns = np.array([np.ones(heard.size), centred / max(centred[heard].std(), 1e-6)])
        shares = patterns * (heard / np.count_nonzero(heard))
        width = self.weights.size
        return patterns, np.array([weighted_sum(self.model.steps, row, width) for row in shares])

    @property
    def _stretching(self) -> Floats:
        """By what share each weight shrinks the whole signal, through the anchors."""
        return STRETCH_SD * self._rescaling[1] * (np.arange(self.weights.size) == STRETCH)

    @property
    def _rescaled_away(self) -> tuple[Floats, Floats]:
        """The patterns that rescaling takes from the signal, and each weight's part in them."""
        if self.anchored:
            return self.standard[None], self._stretching[None]
        return self._level_and_scale

    @cached_property
    def _rescaling(self) -> tuple[float, float]:
        if self.anchored:
            return 0.0, 1 / max(1 + STRETCH_SD * self.weights[STRETCH], 0.1)
        before, after = self.model.standard[self.model.heard], self.standard[self.model.heard]
        gain = before.std() / after.std() if min(before.std(), after.std()) > 1e-6 else 1.0
        offset, ends = before.mean() - gain * after.mean(), np.array([after.min(), after.max()])
        low, high = np.clip(
            offset + gain * ends, *(self._limits - self.model.centre) / self.model.scale
        )
        if high - low > 1e-6:
            gain = (high - low) / (ends[1] - ends[0])
            offset = low - gain * ends[0]
        return offset, gain

    @cached_property
    def _limits(self) -> Floats:
        limits = np.array([clip.limits for clip in self.model.clips])
        return np.array([limits.min(), limits.max()])

    def _at_samples(self, values: Floats, number: int) -> Floats:
        model, clip = self.model, self.model.clips[number]
        steps = (np.arange(clip.mean.size) / clip.rate + self.lag) / model.step
        own = values[model.firsts[number] :][: int(model.lengths[number] + MOST_LAG / model.step)]
        return np.interp(steps, np.arange(own.size), own)


def correct(
    model: ErrorModel,
    questions: Questions = NO_QUESTIONS,
    outcome: ArrayLike = (),
    *,
    lag: float | None = None,
) -> Correction:
    """Fold answers into an error model. `outcome` is 1 if left has more, 0 if right, 0.5 a tie.

    The rater's noise is learnt from the answers, and so is the `lag` unless it is given. With no
    answers the signal is the consensus, moved to the timing of the quickest annotators.
    """
    answers = as_trace(outcome, "outcome")
    if answers.size != len(questions) or not ((answers >= 0) & (answers <= 1)).all():
        raise InputError(
            f"outcome needs a share from 0 to 1 for each of {len(questions)} questions."
        )
    if lag is None:
        lag, doubt = _learn_lag(model, questions, answers)
    elif 0 <= lag <= MOST_LAG:
        doubt = 0.0
    else:
        raise InputError(f"lag must be from 0 to {MOST_LAG:g} seconds, not {lag}.")
    prior = model.precision.copy()
    prior[SLOPE, SLOPE] = 1 / (doubt**2 + LEAST_LAG_SD**2)
    differences = model.differences(questions, round(lag / model.step))
    return Correction(model, questions, lag, *_propagate(prior, *differences, answers))


def _learn_lag(model: ErrorModel, questions: Questions, outcome: Floats) -> tuple[float, float]:
    """The shared lag in seconds, and its SD."""
    # Nobody reacts before the event, so the median annotator is at least this late.
    leads = [np.nanstd(clip.lags) for clip in model.clips]
    least = min(2 * float(np.median(leads)), MOST_UNPROVEN_LAG)
    if not outcome.size:
        return round(least / model.step) * model.step, LAG_SD
    steps = np.arange(0, int(MOST_LAG / model.step) + 1, max(round(SCAN_SECONDS / model.step), 1))
    spans, gaps = model.spans(questions), model.anchor_gaps(questions)
    fits = [
        [log_evidence(spans, gaps, outcome, model.sums[lag:], SLOPE, s) for s in SCAN_NOISES]
        for lag in steps
    ]
    lags = np.arange(steps[-1] + 1) * model.step
    fit = np.interp(lags, steps * model.step, np.logaddexp.reduce(fits, axis=1))
    near, far = (
        np.exp(-0.5 * ((lags - least) / LEAST_LAG_SD) ** 2),
        np.exp(-np.abs(lags - least) / LAG_SD),
    )
    belief = np.exp(fit - fit.max()) * (NEAR * near / near.sum() + (1 - NEAR) * far / far.sum())
    belief /= belief.sum()
    median = float(lags[np.searchsorted(belief.cumsum(), 0.5)])
    return median, math.sqrt(belief @ (lags - median) ** 2)


def _propagate(
    prior: Floats, rows: Rows, expected: Floats, rough: Floats, outcome: Floats
) -> tuple[Floats, Floats, Floats]:
    """Expectation propagation, all answers at once: the weights, their covariance, the noise."""
    precision, pull = np.zeros(outcome.size), np.zeros(outcome.size)
    before = np.full(outcome.size, np.inf)
    for done in range(MOST_ROUNDS):
        matrix = prior.copy()
        add_gram(rows, precision, matrix)
        covariance = inverse(matrix)
        weights = covariance @ weighted_sum(rows, pull - precision * expected, len(prior))
        mean, variance = expected + times(rows, weights), quadratic(rows, covariance)
        others = np.maximum(1 - precision * variance, 1e-6)
        new_precision, new_pull, belief = match_sites(
            outcome,
            (mean - pull * variance) / others,
            variance / others,
            rough,
            NOISES,
            NOISE_PRIOR,
        )
        if np.abs(mean - before).max(initial=0) < SETTLED:
            break
        # Shorter steps calm the rare case that swings to and fro.
        share = DAMPING if done < 8 else DAMPING / 2
        precision += share * (new_precision - precision)
        pull += share * (new_pull - pull)
        before = mean
    # Answers count only as far as they are shown to be more than guesses.
    return weights * belief[NOISES < GUESSING].sum(), covariance, belief
