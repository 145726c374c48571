"""Baselines that only count. They give an order, and only on designs fixed in advance."""

import numpy as np
from numpy.typing import ArrayLike

from raterlab.algorithms.pairwise.wins import as_wins, tally


def net_wins(
    winner: ArrayLike,
    loser: ArrayLike,
    n_items: int,
    *,
    outcome: ArrayLike | None = None,
    weight: ArrayLike | None = None,
) -> np.ndarray:
    """Wins minus losses. Arguments are as in `fit_bradley_terry`."""
    won, lost = tally(as_wins(winner, loser, n_items, outcome=outcome, weight=weight), n_items).T
    return won - lost


def mean_wins(
    winner: ArrayLike,
    loser: ArrayLike,
    n_items: int,
    *,
    outcome: ArrayLike | None = None,
    weight: ArrayLike | None = None,
) -> np.ndarray:
    """Net wins over the number of votes, from -1 to 1. An item with no votes gets 0."""
    won, lost = tally(as_wins(winner, loser, n_items, outcome=outcome, weight=weight), n_items).T
    return np.divide(won - lost, won + lost, out=np.zeros(n_items), where=won + lost > 0)
