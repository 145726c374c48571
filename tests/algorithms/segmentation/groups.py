"""Seeded groups of presses for the tests of this folder."""

import numba
import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st

DURATION = 120
INTERPRETED = numba.config.DISABLE_JIT

seeds = st.integers(0, 2**32 - 1)
quickly = settings(max_examples=2 if INTERPRETED else 40)
compiled_only = pytest.mark.skipif(INTERPRETED, reason="too slow without the compiler")


def some_group(seed, people=None):
    """People who press near shared times, spread over the movie or bunched in its middle."""
    rng = np.random.default_rng(seed)
    shared = rng.uniform(0, DURATION, 12) if seed % 3 else 60 + 5 * rng.standard_t(2, 12)
    return [
        np.sort((rng.choice(shared, count) + rng.normal(0, 1.5, count)) % DURATION)
        for count in rng.integers(3, 12, people or rng.integers(2, 4 if INTERPRETED else 9))
    ]
