import numpy as np
import pytest
from hypothesis import given
from numpy import nan
from numpy.testing import assert_allclose, assert_array_equal

from raterlab.algorithms.continuous import clean_traces, resample
from raterlab.algorithms.errors import InputError
from tests.algorithms.continuous.panels import SEEDS
from tests.algorithms.continuous.reference_cleaning import value_at


@pytest.mark.parametrize("gaps", ["mask", "hold"])
@given(seed=SEEDS)
def test_an_event_log_in_any_order_is_resampled_with_its_gaps(gaps, seed):
    rng = np.random.default_rng(seed)
    time, value = rng.integers(0, 80, 25) / 4, rng.integers(0, 3, 25)
    grid = np.arange(-8, 170) / 8
    expected = [value_at(when, time, value, gaps == "hold") for when in grid]
    assert_allclose(resample(time, value, grid, event_log=True, gaps=gaps), expected)


def test_in_regular_samples_empty_cells_and_missing_rows_are_gaps():
    time, value = [0, 2, 4, 6, 8, 20, 22], [0, 2, nan, 4, 4, 4, 6]
    grid = [0, 1, 2, 3, 4, 6, 7, 14, 21, 23]
    assert_array_equal(resample(time, value, grid), [0, 1, 2, nan, nan, 4, 4, nan, 5, nan])
    assert_array_equal(resample(time, value, grid, gaps="hold"), [0, 1, 2, 2, 2, 4, 4, 4, 5, nan])


@pytest.mark.parametrize("rate", [0.2, 1, 25, 29.97, 30, 60, 1000])
def test_samples_with_times_rounded_to_milliseconds_come_back_unchanged(rate):
    value = np.random.default_rng(0).random(3000)
    value[100:110] = nan
    cleaned = clean_traces(np.zeros(3000, int), np.round(7 + np.arange(3000) / rate, 3), value)
    assert cleaned.rate == pytest.approx(rate, rel=1e-5)
    assert_array_equal(cleaned.traces, [value])


def test_short_and_empty_traces_are_dropped_and_sessions_are_not_interleaved():
    rows = [(0, 0, t, 9) for t in range(4)] + [(0, 1, t, 1) for t in range(11)]
    rows += [(1, 0, 0, 5), (1, 0, 1, 5), (2, 0, 0, nan), (3, 0, 0, 2), (3, 0, 1, 3), (3, 0, 2, 4)]
    annotator, session, time, value = zip(*rows, strict=True)
    cleaned = clean_traces(annotator, time, value, session=session)
    assert_array_equal(cleaned.traces, [[1] * 11, [2, 3, 4] + [nan] * 8])
    assert cleaned.kept == [0, 3]
    assert cleaned.dropped == {1: "covers only 1 s of 10 s", 2: "has no values"}
    assert list(cleaned.notes) == [0]


def test_a_stray_time_is_refused_before_any_grid_is_made():
    with pytest.raises(InputError, match="stray time"):
        clean_traces([0] * 4, [0, 1, 2, 1e15], [1, 2, 3, 4])
