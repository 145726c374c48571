import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from raterlab.algorithms.errors import InputError
from raterlab.algorithms.segmentation import group_density, normative_boundaries, sheather_jones
from raterlab.algorithms.segmentation.density import highest
from tests.algorithms.segmentation import reference_bandwidth, reference_density
from tests.algorithms.segmentation.groups import DURATION, compiled_only, quickly, seeds, some_group


@quickly
@given(seeds)
def test_bandwidth_matches_the_reference(seed):
    x = np.concatenate(some_group(seed))
    assert sheather_jones(x) == pytest.approx(reference_bandwidth.bandwidth(x), rel=1e-9)


@compiled_only
@pytest.mark.parametrize("size", [2, 3, 5, 5000, 200_000])
@pytest.mark.parametrize("rounded", [False, True])
def test_bandwidth_of_tiny_huge_and_tied_samples(size, rounded):
    x = 500 + np.random.default_rng(size).laplace(0, 20, size)
    x = np.round(x) if rounded else x
    assert sheather_jones(x) == pytest.approx(reference_bandwidth.bandwidth(x), rel=1e-9)


@pytest.mark.parametrize("times", [[], [3], [3, 3], [1, 3, 3, 3, 3, 3, 9]])
def test_no_bandwidth_without_spread(times):
    assert np.isnan(sheather_jones(times))
    assert len(group_density([times], duration=10, adjust=0.1).time) == 0


@quickly
@given(seeds, st.sampled_from([0.05, 0.1, 1.0]))
def test_density_and_boundaries_match_the_reference(seed, adjust):
    group = some_group(seed)
    time, value, _ = reference_density.density(np.concatenate(group), DURATION, adjust)
    found = group_density(group, duration=DURATION, adjust=adjust)
    assert np.array_equal(found.time, time)
    assert found.value == pytest.approx(value, abs=1e-11)
    marks = normative_boundaries(group, duration=DURATION, adjust=adjust)
    assert np.array_equal(marks, reference_density.boundaries(group, DURATION, adjust))


def test_a_finer_step_approaches_the_exact_kernel_sum():
    group = some_group(1, people=3)
    time, value, h = group_density(group, duration=DURATION, adjust=0.1, step=0.05)
    bells = np.exp(-(((time[:, None] - np.concatenate(group)) / h) ** 2) / 2)
    assert value == pytest.approx(bells.mean(axis=1) / (h * np.sqrt(2 * np.pi)), abs=1e-4)


@given(st.lists(st.integers(1, 5), max_size=12), st.integers(0, 13))
def test_tied_peaks_go_to_the_earlier(heights, count):
    times, heights = np.arange(len(heights), dtype=float), np.array(heights, float)
    expected = np.sort(np.argsort(-heights, kind="stable")[:count])
    assert np.array_equal(highest(times, heights, count), expected)


@pytest.mark.parametrize(
    ("group", "options", "message"),
    [
        ([[1, -2]], {}, "got -2"),
        ([[1, np.nan]], {}, "got nan"),
        ([[1, np.inf]], {}, "got inf"),
        ([1, 2], {}, "per person"),
        ([["soon"]], {}, "soon"),
        ([], {}, "per person"),
        ([[1, 2]], {"duration": 1e15}, "duration"),
        ([[1, 2]], {"adjust": 0}, "adjust"),
        ([[1, 2]], {"step": 1e-9}, "step"),
        ([[1, 2]], {"count": -1}, "count"),
    ],
)
def test_bad_input_is_named(group, options, message):
    with pytest.raises(InputError, match=message):
        normative_boundaries(group, **{"duration": 10, "adjust": 0.1} | options)
