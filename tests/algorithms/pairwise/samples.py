"""Seeded votes for the tests."""

import os

import numpy as np
import pytest

compiled_only = pytest.mark.skipif(
    os.environ.get("NUMBA_DISABLE_JIT") == "1", reason="too big to run uncompiled"
)


def random_votes(seed, n_items, n_votes, sd=1.5):
    """Winners, losers and the centred true scores."""
    rng = np.random.default_rng(seed)
    truth = rng.normal(0, sd, n_items)
    left = rng.integers(n_items, size=n_votes)
    right = (left + rng.integers(1, n_items, size=n_votes)) % n_items
    left_wins = rng.logistic(size=n_votes) < truth[left] - truth[right]
    return np.where(left_wins, left, right), np.where(left_wins, right, left), truth - truth.mean()


def pair_counts(pairs):
    return np.unique(np.sort(pairs, axis=1), axis=0, return_counts=True)[1]
