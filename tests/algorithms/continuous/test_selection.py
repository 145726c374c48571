import numpy as np
import pytest
from hypothesis import given
from sklearn.cluster import spectral_clustering

from raterlab.algorithms import continuous as c
from raterlab.algorithms.errors import InputError
from tests.algorithms.continuous.panels import SEEDS, plateaus

TIME = np.arange(200) / 2
GOOD = [plateaus(TIME - lag) for lag in (0, 1, 2, 3)]


@given(SEEDS)
def test_the_split_is_that_of_scikit_learn_and_the_closer_group_wins(seed):
    rng = np.random.default_rng(seed)
    close = rng.permutation(10) < rng.integers(3, 8)
    noise = rng.uniform(-0.03, 0.03, (10, 10))
    agreement = 0.7 * np.outer(close, close) + 0.3 * np.outer(~close, ~close) + noise + noise.T
    labels = spectral_clustering(
        (agreement + 1) / 2, n_clusters=2, assign_labels="discretize", random_state=0
    )
    assert list(c.spectral_inliers(agreement)) == list(labels == labels[close][0]) == list(close)


def test_a_group_of_one_never_wins():
    agreement = [[1, -0.9, -0.9], [-0.9, 1, -0.2], [-0.9, -0.2, 1]]
    assert list(c.spectral_inliers(agreement)) == [False, True, True]


def test_constant_random_and_empty_traces_are_left_out():
    bad = [0 * TIME, 0 * TIME + 1, np.random.default_rng(0).random(200), np.nan * TIME]
    assert list(c.select_inliers(GOOD + bad, rate=2).inliers) == [True] * 4 + [False] * 4
    assert list(c.select_inliers(GOOD + bad, rate=2, keep_all=True).inliers) == [True] * 7 + [False]
    with pytest.raises(InputError, match="no values"):
        c.select_inliers(bad[-1:], rate=2)


def test_the_aligned_mean_has_the_timing_of_the_reference():
    reference = c.select_inliers(GOOD, rate=2, keep_all=True).reference
    assert c.aligned_mean(GOOD, rate=2, keep_all=True) == pytest.approx(GOOD[reference])
    assert c.Selection(np.array([False, True, True, True]), np.diag([9, 1, 2, 1])).reference == 2
