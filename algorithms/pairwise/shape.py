"""Bradley-Terry scores under a prior whose whole shape is learnt, by belief propagation on a grid.

This needs fewer votes than a normal prior when scores are bounded, skewed or in clusters.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from raterlab.algorithms.errors import InputError
from raterlab.algorithms.jit import kernel
from raterlab.algorithms.pairwise.connectivity import components
from raterlab.algorithms.pairwise.fit import fit_bradley_terry
from raterlab.algorithms.pairwise.links import win_chance
from raterlab.algorithms.pairwise.wins import Wins, as_wins

MAX_ROWS = 2_000_000
MOST_POINTS = 96
# The prior that a fit starts from counts as so many items, which steadies it when there are few.
ANCHOR_ITEMS = 10
MAX_SWEEPS = 60
TOLERANCE = 0.01


class TooFineError(InputError):
    """There are too many votes for a grid."""


@dataclass(frozen=True)
class ShapeFit:
    """Posterior means, standard deviations and 95% intervals, and the learnt `prior` on `grid`."""

    scores: np.ndarray
    se: np.ndarray
    low: np.ndarray
    high: np.ndarray
    component: np.ndarray
    grid: np.ndarray
    prior: np.ndarray
    converged: bool


def fit_shape(
    winner: ArrayLike,
    loser: ArrayLike,
    n_items: int,
    *,
    outcome: ArrayLike | None = None,
    weight: ArrayLike | None = None,
) -> ShapeFit:
    """Learn the distribution of scores with the scores. Arguments are as in `fit_bradley_terry`.

    It is meant for hundreds of items or more, with few votes each. `InputError` is raised where
    the votes pin the scores down more finely than the grid can follow.
    """
    wins = as_wins(winner, loser, n_items, outcome=outcome, weight=weight)
    if wins.winner.size > MAX_ROWS:
        raise TooFineError(f"A learnt shape takes at most {MAX_ROWS:,} votes. Use the default fit.")
    start = _normal_start(wins, n_items)
    if _points(start.scores, start.se) > 2 * MOST_POINTS:
        raise TooFineError(
            "These items have so many votes each that the prior's shape no longer matters, "
            "and a grid would be too coarse. Use the default fit."
        )
    return _propagate(wins, start, MAX_SWEEPS)


def refine_shape(
    winner: ArrayLike, loser: ArrayLike, n_items: int, earlier: ShapeFit | None
) -> ShapeFit:
    """A few sweeps from an earlier fit, which is enough to choose the next pairs."""
    wins = as_wins(winner, loser, n_items)
    return _propagate(wins, earlier or _normal_start(wins, n_items), 2)


def _normal_start(wins: Wins, n_items: int) -> ShapeFit:
    fit = fit_bradley_terry(wins.winner, wins.loser, n_items, weight=wins.weights())
    mean, se = fit.mean, np.sqrt(fit.posterior.variance)
    grid = np.linspace(-6, 6, 100) * fit.prior_sd
    prior = np.exp(-((grid / fit.prior_sd) ** 2) / 2)
    return ShapeFit(mean, se, mean - 2 * se, mean + 2 * se, fit.component, grid, prior, False)


def _span(mean: np.ndarray, se: np.ndarray) -> tuple[float, float]:
    return (mean - 2.5 * se).min(), (mean + 2.5 * se).max()


def _points(mean: np.ndarray, se: np.ndarray) -> int:
    """Enough for a point every standard error, in multiples of the processor's vector width."""
    low, high = _span(mean, se)
    return max(40, 8 * math.ceil((high - low) / np.quantile(se, 0.1) / 8))


def _propagate(wins: Wins, start: ShapeFit, sweeps: int) -> ShapeFit:
    n, mean, se = start.scores.size, start.scores, start.se
    grid = np.linspace(*_span(mean, se), min(_points(mean, se), MOST_POINTS))
    spacing = grid[1] - grid[0]
    prior = np.interp(grid, start.grid, start.prior) / start.prior.max() + 1e-6
    anchor = ANCHOR_ITEMS * prior / prior.sum()
    chances = np.maximum(win_chance(grid[:, None] - grid), 1e-6).astype(np.float32)
    # Smoothing keeps the prior from collapsing into spikes, more so when there are few items.
    width = max(math.sqrt(mean.var() + (se**2).mean()) * n**-0.33, 0.4 * spacing)
    smooth = np.exp(-(((grid[:, None] - grid) / width) ** 2) / 2)
    smooth /= smooth.sum(axis=0)
    belief = np.exp(-(((grid - mean[:, None]) / np.maximum(se, spacing / 2)[:, None]) ** 2) / 2)
    likelihood = np.ones_like(belief)
    messages = np.ones((wins.winner.size, 2, grid.size), np.float32)
    _sweep(wins, chances, belief, likelihood, prior, messages)
    for _ in range(sweeps):
        _sweep(wins, chances, np.empty((0, 0)), likelihood, prior, messages)
        for _ in range(3):
            counts = smooth @ (prior * (1 / (likelihood @ prior) @ likelihood))
            prior = (counts + anchor) / (n + ANCHOR_ITEMS) + 1e-12
        belief = likelihood * prior
        belief /= belief.sum(axis=1, keepdims=True)
        before, mean = mean - mean.mean(), belief @ grid
        if converged := (mean - mean.mean() - before).std() < TOLERANCE * se.mean():
            break
    se = np.sqrt(np.maximum(belief @ grid**2 - mean**2, spacing**2 / 12))
    low, high = (grid[0] + spacing * _quantile(belief, share) for share in (0.025, 0.975))
    centre = mean.mean()
    return ShapeFit(
        scores=mean - centre,
        se=se,
        low=np.minimum(low, mean) - centre,
        high=np.maximum(high, mean) - centre,
        component=components(wins.winner, wins.loser, n),
        grid=grid - centre,
        prior=prior / prior.sum(),
        converged=bool(converged),
    )


def _quantile(belief: np.ndarray, share: float) -> np.ndarray:
    """In grid steps, with each point's mass spread evenly over its step."""
    total = belief.cumsum(axis=1)
    at = np.arange(len(belief)), (total >= share).argmax(axis=1)
    return at[1] + 0.5 - (total[at] - share) / belief[at]


@kernel
def _sweep(
    wins: Wins,
    chances: np.ndarray,
    guess: np.ndarray,
    likelihood: np.ndarray,
    prior: np.ndarray,
    messages: np.ndarray,
) -> None:
    """Renew each row's two messages in turn. A first sweep takes its beliefs from `guess`."""
    winner, loser, weight, _ = wins
    points = prior.size
    tables = chances, np.ascontiguousarray(chances.T)
    cavity, fresh = np.empty(points), np.empty(points, np.float32)
    for row in range(winner.size):
        count = weight[row] if weight.size else 1.0
        for side in range(2):
            source, target = (winner[row], loser[row]) if side == 0 else (loser[row], winner[row])
            back, old, table = messages[row, 1 - side], messages[row, side], tables[side]
            own, theirs = likelihood[source], likelihood[target]
            for g in range(points):
                cavity[g] = guess[source, g] if guess.size else own[g] * prior[g] / back[g]
                fresh[g] = 0
            if count < 1 and not guess.size:
                for g in range(points):
                    cavity[g] *= back[g] ** (1 - count)
            total = 0.0
            for g in range(points):
                total += cavity[g]
            for g in range(points):
                if cavity[g] > 1e-7 * total:
                    mass, line = np.float32(cavity[g] / total), table[g]
                    for h in range(points):
                        fresh[h] += mass * line[h]
            _replace(theirs, old, fresh, count)


@kernel
def _replace(likelihood: np.ndarray, old: np.ndarray, fresh: np.ndarray, count: float) -> None:
    """Swap a message that counts so many times, and rescale the likelihood."""
    if count == 1:
        for g in range(old.size):
            likelihood[g] *= fresh[g] / old[g]
    else:
        for g in range(old.size):
            likelihood[g] = math.log(likelihood[g]) + count * math.log(fresh[g] / old[g])
        peak = likelihood.max()
        for g in range(old.size):
            likelihood[g] = math.exp(likelihood[g] - peak)
    total = 0.0
    for g in range(old.size):
        total += likelihood[g]
    for g in range(old.size):
        likelihood[g], old[g] = likelihood[g] / total + 1e-200, fresh[g]
