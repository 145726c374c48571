"""What a pilot's votes say about the population of items."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from raterlab.algorithms.errors import InputError
from raterlab.algorithms.pairwise import Fit, fit_bradley_terry, true_scores
from raterlab.algorithms.pairwise.links import win_chance
from raterlab.algorithms.pairwise.raters import Distribution

FEWEST_VOTES = 30
MAX_ROWS = 2_000_000
REFITS = 40


@dataclass(frozen=True)
class Population:
    """The scores' spread in log odds, plausible other spreads, their shape, and the tied share."""

    sd: float
    sd_draws: np.ndarray
    distribution: Distribution
    ties: float


def fit_population(votes: pd.DataFrame, draws: int, rng: np.random.Generator) -> Population:
    """Fit the decided votes, then correct and spread the estimate by refitting simulated ones."""
    tied = votes["outcome"] == 0.5
    ties = float(votes["weight"][tied].sum() / votes["weight"].sum())
    votes = votes[~tied]
    if votes["weight"].sum() < FEWEST_VOTES:
        raise InputError(
            f"A pilot needs at least {FEWEST_VOTES} votes that are not ties; this has "
            f"{votes['weight'].sum():g}. Collect more, or state score_sd with --set."
        )
    if len(votes) > MAX_ROWS:
        raise InputError(f"A pilot may have {MAX_ROWS:,} rows. Use a sample of the items.")
    ends = np.concatenate([votes[side].cat.codes for side in ("left", "right")])
    numbers, items = pd.factorize(ends, sort=True)
    (left, right), n = numbers.reshape(2, -1), len(items)
    weight = votes["weight"].to_numpy()
    fit = fit_bradley_terry(left, right, n, outcome=votes["outcome"], weight=weight)
    distribution, counts = _shape(fit), np.ceil(weight).astype(np.int64)

    def refit() -> float:
        scores = true_scores(n, rng, distribution=distribution, sd=fit.prior_sd)
        outcome = rng.binomial(counts, win_chance(scores[left] - scores[right])) / counts
        return fit_bradley_terry(left, right, n, outcome=outcome, weight=weight).prior_sd

    refits = np.array([refit() for _ in range(min(REFITS, 8 + 4_000_000 // left.size))])
    # The log of signal plus noise variance has about the same error at any signal, even at none.
    noise = 2 * n / weight.sum()
    seen, again = np.log(fit.prior_sd**2 + noise), np.log(refits**2 + noise)
    centre = 2 * seen - again.mean()
    levels = np.append(centre + again.std(ddof=1) * rng.standard_t(refits.size - 1, draws), centre)
    spreads = np.sqrt(np.maximum(np.exp(levels) - noise, 0))
    return Population(float(spreads[-1]), spreads[:-1], distribution, ties)


def _shape(fit: Fit) -> Distribution:
    """Gaussian, unless the posterior's skew or kurtosis is clearly nearer another shape's."""
    mean, variance = fit.mean, fit.posterior.variance
    second = np.mean(mean**2 + variance)
    skew = np.mean(mean**3 + 3 * mean * variance) / second**1.5
    excess = np.mean(mean**4 + 6 * mean**2 * variance + 3 * variance**2) / second**2 - 3
    if abs(skew) > max(0.25, 2 * np.sqrt(6 / mean.size)):
        return "skewed"
    return "uniform" if excess < -max(0.3, 1.3 * np.sqrt(24 / mean.size)) else "gaussian"
