"""The estimators that the pairwise study compares, what they get and what they return."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.random import Generator

from raterlab.algorithms import pairwise
from raterlab.algorithms.pairwise.shape import TooFineError

# The logistic curve is close to the normal one that is this much wider.
PROBIT_TO_LOG_ODDS = 1.7


@dataclass(frozen=True)
class Comparisons:
    """What a method gets: item `winner[k]` beat item `loser[k]`, of items 0 to ``n_items - 1``.

    `weight` is None unless real votes have ties or weights; a tie is half a win for each side.
    `truth` is for scoring and for oracles: a method must not look at it.
    """

    winner: np.ndarray
    loser: np.ndarray
    n_items: int
    weight: np.ndarray | None = None
    truth: Any = field(default=None, repr=False)


@dataclass(frozen=True)
class Estimate:
    """Scores, with 95% intervals if there are any. Without `log_odds` only their order counts."""

    scores: np.ndarray
    low: np.ndarray | None = None
    high: np.ndarray | None = None
    log_odds: bool = True


def as_estimate(result: Any, n_items: int) -> Estimate:
    """A method returns an array of scores in log odds, or anything with `scores`, like a `Fit`."""
    arrays = [getattr(result, "scores", result)]
    if getattr(result, "low", None) is not None:
        arrays += [result.low, result.high]
    arrays = [np.asarray(values, dtype=float) for values in arrays]
    for values in arrays:
        if values.shape != (n_items,):
            raise ValueError(f"Expected one score an item, shape ({n_items},); got {values.shape}.")
    if not np.isfinite(arrays[0]).all():
        raise ValueError("The scores hold NaN or infinity.")
    return Estimate(*arrays, log_odds=getattr(result, "log_odds", True))  # type: ignore[misc]


def _fit(data: Comparisons, prior_sd: float | None = None) -> pairwise.Fit:
    return pairwise.fit_bradley_terry(
        data.winner, data.loser, data.n_items, weight=data.weight, prior_sd=prior_sd
    )


def net_wins(data: Comparisons, rng: Generator) -> Estimate:
    """Wins minus losses, which reproduces the paper's results."""
    scores = pairwise.net_wins(data.winner, data.loser, data.n_items, weight=data.weight)
    return Estimate(scores, log_odds=False)


def mean_wins(data: Comparisons, rng: Generator) -> Estimate:
    """Net wins over the number of votes: the paper's baseline."""
    scores = pairwise.mean_wins(data.winner, data.loser, data.n_items, weight=data.weight)
    return Estimate(scores, log_odds=False)


def bradley_terry(data: Comparisons, rng: Generator) -> Estimate:
    """The default of `rank`: a normal prior of learnt width, with intervals."""
    fit = _fit(data)
    return Estimate(fit.scores, fit.low, fit.high)


def learnt_shape(data: Comparisons, rng: Generator) -> Estimate:
    """A prior of learnt shape, or the default fit where votes are too many for it to matter."""
    try:
        fit = pairwise.fit_shape(data.winner, data.loser, data.n_items, weight=data.weight)
    except TooFineError:
        return bradley_terry(data, rng)
    return Estimate(fit.scores, fit.low, fit.high)


def thurstone(data: Comparisons, rng: Generator) -> np.ndarray:
    """The probit link, with a prior of learnt width."""
    fit = pairwise.fit_thurstone(data.winner, data.loser, data.n_items, weight=data.weight)
    return PROBIT_TO_LOG_ODDS * fit.scores


def near_mle(data: Comparisons, rng: Generator) -> np.ndarray:
    """Maximum likelihood, with just enough of a prior to exist."""
    return _fit(data, prior_sd=1000.0).scores


def oracle_prior(data: Comparisons, rng: Generator) -> np.ndarray:
    """An oracle: it is told the spread of the true scores, and the noise down to 0.5."""
    return _fit(data, prior_sd=data.truth.score_sd / max(data.truth.sigma, 0.5)).scores


METHODS = {
    method.__name__: method
    for method in (net_wins, mean_wins, bradley_terry, learnt_shape, thurstone, near_mle)
}
