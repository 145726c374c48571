import numpy as np
import pytest

from raterlab.algorithms import segmentation as measures
from raterlab.algorithms.segmentation import conditions
from raterlab.algorithms.segmentation.density import Smoothing
from raterlab.algorithms.segmentation.presses import pack, random_bins, random_times, take, to_bins
from tests.algorithms.segmentation.groups import DURATION, compiled_only, some_group

OPTIONS = {"duration": DURATION, "adjust": 0.2}
SMOOTHING = Smoothing(float(DURATION), 0.2)


def pool_of(*viewers):
    movies = [pack(some_group(1 + 3 * i, len(people))) for i, people in enumerate(viewers)]
    return conditions.make_pools(movies, [np.array(people) for people in viewers])[0]


@pytest.mark.parametrize("paper", [False, True])
def test_same_is_the_public_measures_of_the_draw(paper):
    pool = pool_of(range(6))
    drawn = conditions.draw(pool, 3, SMOOTHING, np.random.default_rng(1), paper=paper)
    assert (len({*drawn.people, *drawn.second}) < 6) == paper
    group, second = (take(pool.presses, rows).split() for rows in (drawn.people, drawn.second))
    found = conditions.same(drawn)
    assert found["peakiness"] == measures.peakiness(group, **OPTIONS)
    assert found["peak_to_peak"] == measures.peak_to_peak(group, second, **OPTIONS)
    assert found["surprise_index"] == pytest.approx(
        measures.surprise_index(group, **OPTIONS).mean()
    )
    index = measures.agreement_index(group, duration=DURATION)
    assert found["agreement_index"] == pytest.approx(index.mean())


def test_two_groups_need_twice_the_people():
    drawn = conditions.draw(pool_of(range(5)), 3, SMOOTHING, np.random.default_rng(0), paper=False)
    assert "peak_to_peak" not in conditions.same(drawn)


@compiled_only
@pytest.mark.parametrize("elsewhere", [range(8), range(4, 12)])
def test_nobody_meets_themself_on_the_other_movie(elsewhere):
    # Each person presses in bins of their own whatever the movie, so only a self could agree.
    viewers = [np.arange(8), np.array(elsewhere)]
    movies = [pack([[3.0 * who, 50 + 3.0 * who] for who in people]) for people in viewers]
    pool, rng = conditions.make_pools(movies, viewers)[0], np.random.default_rng(0)

    def agreement(paper):
        draws = [conditions.draw(pool, 4, SMOOTHING, rng, paper=paper) for _ in range(30)]
        return max(conditions.cross(drawn, rng)["agreement_index"] for drawn in draws)

    assert agreement(paper=False) == 0 < agreement(paper=True)


def test_twins_press_as_often_and_anywhere():
    presses, rng = pack([[1, 2, 3], [], [4.1, 4.9]]), np.random.default_rng(0)
    people = np.tile([0, 1, 2], 400)
    times, bins = (
        random_times(presses, people, 5.0, rng),
        random_bins(to_bins(presses), people, 5, rng),
    )
    assert np.array_equal(times.counts, presses.counts[people])
    assert all((np.diff(own) > 0).all() for own in times.split())
    assert np.histogram(times.values, 5, (0, 5))[0] == pytest.approx([400] * 5, abs=60)
    assert [len(set(own)) for own in bins.split()] == [3, 0, 1] * 400
    assert np.bincount(bins.values) == pytest.approx([320] * 5, abs=45)


def test_an_undefined_measure_says_why():
    pool = conditions.make_pools([pack([[], [], []])], [np.arange(3)])[0]
    rng = np.random.default_rng(0)
    drawn = conditions.draw(pool, 2, SMOOTHING, rng, paper=False)
    assert conditions.same(drawn) == conditions.random(drawn, rng)
    assert conditions.same(drawn)["peakiness"] == "no bandwidth"
    assert set(conditions.cross(drawn, rng).values()) == {"there is no other movie"}
