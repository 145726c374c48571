import numpy as np
import pytest
from dtaidistance import dtw as peer
from hypothesis import given
from hypothesis import strategies as st
from numpy import nan
from numpy.testing import assert_array_equal

from raterlab.algorithms.continuous import dtw, warp_onto, warp_together
from raterlab.algorithms.errors import InputError
from tests.algorithms.continuous import reference_warping as reference
from tests.algorithms.continuous.panels import SEEDS, stepped_panel


@pytest.mark.parametrize("steps", reference.STEPS)
@given(seed=SEEDS, samples=st.integers(1, 25), band=st.integers(0, 8))
def test_distance_and_path_match_the_recursion(steps, seed, samples, band):
    x, y = stepped_panel(seed, annotators=2, samples=samples, missing=0)
    for other in (y + 1, y[::-1]):
        distance, path = reference.dtw(x, other, band, steps)
        warp = dtw(x, other, band=band, steps=steps)
        assert warp.distance == pytest.approx(distance)
        assert list(zip(warp.x_index, warp.y_index, strict=True)) == path


def test_the_classic_distance_is_that_of_dtaidistance():
    x, y = np.random.default_rng(0).normal(size=(2, 200)).cumsum(axis=1)
    expected = peer.distance(x, y, window=6)
    assert dtw(x, y, band=5, steps="classic").distance == pytest.approx(expected)


def test_a_late_step_is_met_half_way_or_moved_onto_the_reference():
    early, late = 1.0 * (np.arange(20) >= 8), 1.0 * (np.arange(20) >= 12)
    assert_array_equal(warp_together(early, late, band=5), [np.arange(20) >= 10] * 2)
    assert_array_equal(warp_onto(late, early, band=5), early)


def test_gaps_stay_gaps():
    trace = [nan, 0, 1, nan, nan, 4, 4]
    assert_array_equal(warp_onto(trace, [0, 0, 1, 2, 3, 4, 4], band=2), trace)
    assert_array_equal(warp_together(trace, trace, band=2)[0], trace)


def test_empty_and_oversized_warps_are_refused():
    with pytest.raises(InputError, match="no values"):
        dtw([nan, nan], [1, 2], band=1)
    with pytest.raises(InputError, match="limit"):
        dtw(np.zeros(10**5), np.zeros(10**5), band=10**5)
