import pytest
from numpy import nan
from numpy.testing import assert_allclose

from raterlab.algorithms import continuous as c
from raterlab.algorithms.errors import InputError


def test_regions_take_their_values_joined_by_lines_and_gaps_remain():
    baseline, regions = [9, 5, 7, 9, nan, 9, 2, 9], [[1, 2], [6, 6]]
    assert_allclose(c.region_means(baseline, regions), [6, 2])
    (plain,) = c.deform([baseline], [regions], [-50, 50], keep_shape=False)
    assert_allclose(plain, [2, 2, 2, 3, nan, 5, 6, 6])
    (shaped,) = c.deform([baseline], [regions], [-50, 50])
    assert_allclose(shaped, [5, 1, 3, 7, nan, 11, 6, 13])


def test_clips_share_one_scale_and_those_without_values_keep_their_baseline():
    baselines, regions = [[1, 1], [3, 3], [7, 8], [4, 5]], [[[0, 1]], [[0, 1]], [], [[0, 0]]]
    signals = c.deform(baselines, regions, [1, 0, nan], keep_shape=False)
    assert_allclose(signals, [[3, 3], [1, 1], [7, 8], [4, 5]])


def test_regions_out_of_order_or_range_are_refused():
    with pytest.raises(InputError, match="order of time"):
        c.deform([[1, 2, 3]], [[[2, 2], [0, 0]]], [1, 2])
    with pytest.raises(InputError, match="samples 0 to 2"):
        c.region_means([1, 2, 3], [[0, 3]])
