"""Small panels for the tests."""

import numba
import numpy as np
import pytest
from hypothesis import strategies as st

SEEDS = st.integers(0, 2**32 - 1)

needs_compiler = pytest.mark.skipif(numba.config.DISABLE_JIT, reason="too large to interpret")


def stepped_panel(seed, *, annotators=4, samples=30, missing=0.15):
    """Whole-number walks that often rest, so that ties are everywhere, with scattered gaps."""
    rng = np.random.default_rng(seed)
    shared = rng.integers(-2, 3, samples) * (rng.random(samples) < 0.5)
    own = rng.integers(-1, 2, (annotators, samples)) * (rng.random((annotators, samples)) < 0.3)
    panel = (shared + own).cumsum(axis=1).astype(float)
    panel[rng.random(panel.shape) < missing] = np.nan
    return panel


def plateaus(time):
    """Five plateaus over 100 s."""
    return np.interp(time, [15, 20, 35, 40, 55, 62, 80, 85], [0.2, 0.8, 0.8, 0.4, 0.4, 1, 1, 0])
