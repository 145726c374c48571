import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.evidence.continuous_trapezoids import refit
from raterlab.algorithms import continuous as c
from raterlab.algorithms.errors import InputError
from tests.algorithms.continuous.panels import SEEDS, needs_compiler, plateaus, stepped_panel
from tests.algorithms.continuous.reference_trapezoid import least_error


@pytest.mark.parametrize("segments", [1, 2, 3, 4, 5])
@pytest.mark.parametrize("seed", range(6))
def test_tiny_fits_are_no_worse_than_brute_force(seed, segments):
    rng = np.random.default_rng(seed)
    time, value = rng.uniform(0.5, 2, 7).cumsum(), rng.normal(size=7)
    halves = np.interp(np.arange(13) / 2, np.arange(7), time)
    fit = c.fit_trapezoid(time, value, segments=segments)
    assert fit.sse <= least_error(time, value, segments, halves) + 1e-6


@given(SEEDS, st.integers(1, 14), st.integers(1, 12))
def test_every_fit_is_a_continuous_trapezoid_with_the_error_it_states(seed, samples, segments):
    value = np.append(stepped_panel(seed, samples=samples)[0][1:], 3)
    time = 1e6 + np.arange(samples) / 10
    fit = c.fit_trapezoid(time, value, segments=segments)
    lengths, rises = np.diff(fit.knot_times), np.diff(fit.knot_values)
    assert fit.segments == segments
    assert list(fit.knot_times[[0, -1]]) == list(time[~np.isnan(value)][[0, -1]])
    assert (lengths >= 0).all()
    assert not rises[::2].any() or not rises[1::2].any()
    assert rises[lengths == 0] == pytest.approx(0, abs=1e-5)
    assert fit.sse == pytest.approx(np.nansum((value - fit.at(time)) ** 2))
    assert fit.sse <= np.nansum((value - np.nanmean(value)) ** 2) + 1e-6


def test_knots_between_samples_are_recovered():
    knots, levels = [0, 10.3, 20.6, 30.2, 41.7, 49], [1, 1, 5, 5, -2, -2]
    fit = c.fit_trapezoid(range(50), np.interp(range(50), knots, levels), segments=5)
    assert fit.knot_times == pytest.approx(knots, abs=0.01)
    assert fit.knot_values == pytest.approx(levels, abs=0.001)


def test_the_search_finds_the_count_or_stays_near_its_start():
    time = np.arange(0, 100, 2)
    assert c.search_trapezoid(time, 200 * plateaus(time)).segments == 9
    assert c.search_trapezoid(time, 0 * time).segments == 1
    assert c.search_trapezoid([3], [1]).segments == 1
    assert 4 <= c.search_trapezoid(time, plateaus(time), start=5).segments <= 6


@needs_compiler
def test_the_authors_chosen_fits_are_beaten(shared):
    fits = refit(shared / "continuous", chosen_only=True)
    assert fits["no_worse"].mean() >= 0.98
    assert fits["ratio"].median() <= 0.6


@pytest.mark.parametrize(
    ("time", "value", "segments", "message"),
    [
        ([0, 0, 1], [1, 2, 3], 2, "must rise"),
        ([0, 1], [np.nan, np.nan], 2, "no samples"),
        ([0, 1], [1, 2], 0, "whole number"),
        ([0, 1, 2, 1e9], [1, 2, 3, 4], 2, "too uneven"),
        ([0], [1], 10**6, "limit"),
        (range(30_000), range(30_000), 2, "limit"),
    ],
)
def test_bad_input_is_named(time, value, segments, message):
    with pytest.raises(InputError, match=message):
        c.fit_trapezoid(time, value, segments=segments)
